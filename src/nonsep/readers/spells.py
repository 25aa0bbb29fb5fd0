"""Members who are listed more than once, or without an id."""

import numpy as np

from nonsep.messages import some
from nonsep.readers.notes import Notes
from nonsep.readers.part import Part, folded


def settle_blanks(part: Part, notes: Notes) -> Part:
    """Where members have ids, a row without one is kept only if it has votes."""
    if part.id is None:
        return part
    blank, voted = part.members["member_id"].is_null().to_numpy(), np.any(part.votes, axis=1)
    if count := np.count_nonzero(blank & voted):
        notes.warn(f"members with a blank {part.id} are numbered by position ({count:,} of them).")
    if count := np.count_nonzero(blank & ~voted):
        notes.warn(f"rows with no {part.id} and no votes are left out ({count:,} of them).")
    return part.keep(np.asarray(voted | ~blank))


def settle_repeats(part: Part, notes: Notes) -> Part:
    """Keep rows that never vote together as one person's spells, and drop exact copies."""
    ids, names = folded(part.members["member_id"]), part.members["name"]
    rows: dict[str, list[int]] = {}
    for row in (ids.is_duplicated() & ids.is_not_null()).arg_true():
        rows.setdefault(ids[row], []).append(row)
    kept, spells = np.ones(len(ids), bool), []
    for group in rows.values():
        # Row numbers and the like differ between copies, so only the party is compared.
        first = {(part.members["party"][n], part.votes[n].tobytes()): n for n in reversed(group)}
        kept[[n for n in group if n not in first.values()]] = False
        if shared := int(((part.votes[list(first.values())] != 0).sum(axis=0) > 1).sum()):
            raise notes.error(
                f"{names[group[0]]} is listed {len(group)} times as {part.id} "
                f"{part.members['member_id'][group[0]]!r}, in conflicting rows that both vote on "
                f"{shared:,} of the roll calls. Remove the duplicate, or give an --id or --session "
                "column that tells them apart."
            )
        if len(first) > 1:
            spells.append(names[group[0]])
    if not kept.all():
        notes.warn(f"rows that repeat another count once: {some(names.filter(~kept))}.")
    if spells:
        notes.warn(
            f"listed again with no overlap, so taken as spells of one person: {some(spells)}."
        )
    return part.keep(kept)
