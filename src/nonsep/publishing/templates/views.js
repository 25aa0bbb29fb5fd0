// The views of a search, of one member and of one roll call. Each returns the elements to show.

const MOST_FOUND = 100;

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

class Views {
  constructor(data, charts) {
    Object.assign(this, data);
    this.path = charts.find((each) => each.role == "member");
    this.voteCharts = charts.filter((each) => each.role == "vote");
    this.seats = rowsOf(data.members.rows);
    this.toMember = { name: (row) => ({ member: row.person_id }) };
    this.toVote = { roll_call_id: (row) => ({ session: this.sessions[row.s], vote: row.roll_call_id }) };
  }

  get rollCalls() {
    return (this.allRollCalls ??= (this.voteCharts[0]?.rows ?? []).map((row) => {
      const text = this.texts.map((field) => row[field]).filter(Boolean).join(" · ");
      return { ...row, text, session: this.sessions[row.s] };
    }));
  }

  get positions() {
    return (this.allPositions ??= rowsOf(this.members.positions));
  }

  rollCallTable(rows, more = {}) {
    const session = this.sessions.length > 1 ? { session: this.unit } : {};
    const columns = { ...session, roll_call_id: "Roll call", date: "Date", text: "About", ...more };
    return tableOf(rows, { ...columns, tally: "Tally", errors: "Errors" }, this.toVote);
  }

  // Every word must stand somewhere in what is known of a member or of a roll call.
  search(query) {
    const words = plain(query).split(/[\s,]+/).filter(Boolean);
    const matching = (rows, fields) =>
      rows.filter((row) => {
        row.words ??= plain(fields.map((field) => row[field] ?? "").join(" "));
        return words.every((word) => row.words.includes(word));
      });
    const seats = matching(this.seats, ["name", "party", "about"]);
    const people = [...new Map(seats.map((row) => [row.person_id, row])).values()];
    const votes = matching(this.rollCalls, ["session", "roll_call_id", "date", "text"]);
    const found = (rows, kind, table) => [
      element("h2", {}, `${rows.length.toLocaleString("en")} ${kind}${rows.length == 1 ? "" : "s"}`),
      rows.length > MOST_FOUND ? element("p", {}, `These are the first ${MOST_FOUND}.`) : null,
      rows.length ? table(rows.slice(0, MOST_FOUND)) : null,
    ];
    const columns = { name: "Name", party: "Party", about: "Details" };
    return [
      ...found(people, "member", (rows) => tableOf(rows, columns, this.toMember)),
      ...found(votes, "roll call", (rows) => this.rollCallTable(rows)),
    ];
  }

  async member(id) {
    const seats = this.seats.filter((row) => row.person_id == id);
    if (!seats.length) return [element("p", {}, "This run has no such member.")];
    const own = Map.groupBy(seats, (row) => row.s);
    const positions = this.positions.flatMap((row) => {
      const seat = own.get(row.s)?.find((each) => each.i == row.i);
      return seat ? [{ ...row, party: seat.party, session: this.sessions[row.s] }] : [];
    });
    const surprises = this.rollCalls.flatMap((row) =>
      (own.get(row.s) ?? [])
        .map((seat) => row.votes[seat.i])
        .filter((letter) => /[a-z]/.test(letter))
        .map((letter) => ({ ...row, ballot: this.ballots[letter] })),
    );
    await this.path?.pick({ member: this.path.tables.people.person_id.indexOf(id) });
    const { name, party, about } = seats.at(-1);
    const columns = { session: this.unit, party: "Party", scale: "Scale", ...this.estimate, rank: "Rank" };
    return [
      element("h2", {}, name),
      element("p", {}, [party, about].filter(Boolean).join(", ")),
      this.path?.figure,
      tableOf(positions, columns),
      folded(`Votes against the model's prediction (${surprises.length})`, () =>
        this.rollCallTable(surprises, { ballot: "Their vote" }),
      ),
    ];
  }

  async vote(session, id) {
    const s = session == null ? 0 : this.sessions.indexOf(session);
    const vote = this.rollCalls.find((row) => row.s == s && row.roll_call_id == id);
    if (!vote) return [element("p", {}, "This run has no such roll call.")];
    for (const chart of this.voteCharts) await chart.pick({ session: s, roll_call: vote.j });
    const ballots = this.seats
      .filter((row) => row.s == s && vote.votes[row.i] != ".")
      .map((row) => {
        const letter = vote.votes[row.i];
        const predicted = /[a-z]/.test(letter) ? "no" : /[YNPQ]/.test(letter) ? "yes" : null;
        return { ...row, ballot: this.ballots[letter.toLowerCase()], predicted };
      });
    const columns = { name: "Name", party: "Party", about: "Details", ballot: "Vote", predicted: "As predicted" };
    return [
      element("h2", {}, `${this.unit} ${vote.session}, roll call ${id}`),
      element("p", {}, [vote.date, vote.text].filter(Boolean).join(" · ")),
      element("p", { className: "tally" }, vote.tally),
      ...this.voteCharts.map((chart) => chart.figure),
      tableOf(ballots, columns, this.toMember),
    ];
  }
}
