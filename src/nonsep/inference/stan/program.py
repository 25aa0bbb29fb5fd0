"""Finding CmdStan, and compiling a program with it once."""

import hashlib
from importlib import resources
from pathlib import Path

import cmdstanpy
from cmdstanpy.utils import get_logger
from filelock import FileLock

from nonsep.errors import NonsepError
from nonsep.files import writing_in
from nonsep.messages import log
from nonsep.sources import cache

HOW_TO_GET = (
    "Install it with `conda install -c conda-forge cmdstan` or `install_cmdstan`, or set CMDSTAN "
    "to its folder."
)

# It reports the start and the end of every chain. Its failures reach us as exceptions.
get_logger().disabled = True


def find_cmdstan() -> Path | None:
    try:
        return Path(cmdstanpy.cmdstan_path())
    except ValueError:
        return None


def source() -> str:
    """The text of the model's program."""
    return (resources.files("nonsep") / "stan" / "nonsep.stan").read_text(encoding="utf-8")


def compiled(text: str) -> cmdstanpy.CmdStanModel:
    """The program `text`, built in the cache, since the package's own folder may be read-only."""
    cmdstan = find_cmdstan()
    if cmdstan is None:
        raise NonsepError(f"The Stan engine needs CmdStan, which was not found. {HOW_TO_GET}")
    key = hashlib.sha256(f"{cmdstan} {cmdstanpy.cmdstan_version()} {text}".encode()).hexdigest()
    folder = cache.root() / "stan" / key[:16]
    file, done = folder / "model.stan", folder / "done"
    with writing_in(folder), FileLock(folder / "lock"):
        if fresh := not done.exists():
            log.warning("Compiling the Stan program. This takes a minute or two, and only once.")
            file.write_bytes(text.encode())
        try:
            model = cmdstanpy.CmdStanModel(file, force_compile=fresh, stanc_options={"O1": True})
        except (ValueError, RuntimeError) as error:
            raise NonsepError(
                f"CmdStan in {cmdstan} could not compile the program. It needs make and a C++ "
                f"compiler on the PATH; with conda, activate its environment. It said:\n"
                f"{str(error)[-1500:]}"
            ) from error
        done.touch()
    return model
