"""A quick command hands its work to a running `serve`, which has the models loaded already."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

from memopro.cli.options import folder_of, overrides
from memopro.cli.output import held_back, replay
from memopro.errors import InputError, MemoproError
from memopro.memory import FILE_NAME
from memopro.status.waits import waiting

if TYPE_CHECKING:
    from memopro.assembly import Assembly
    from memopro.config import Config
    from memopro.notebook.notebook import Notebook
    from memopro.web.server_state import Home

P = ParamSpec("P")
Work = Callable[Concatenate["Assembly", "Notebook", P], None]

_WORKS: dict[str, Callable[..., None]] = {}


def quick(work: Work[P]) -> Work[P]:
    """Marks work that `serve` may do. Its arguments must be JSON data, and doing it twice must be harmless."""
    _WORKS[work.__name__] = work
    return work


def handed_over(
    work: Work[P], folder: Path | None, profile: str, settings: list[str] | None, /, *args: P.args, **options: P.kwargs
) -> bool:
    """Whether a `serve` of the same memory and settings has done it. What that printed is printed here."""
    if not (offers := sorted((folder := folder_of(folder)).glob("serve-*.call"))):
        return False
    from memopro.config import Config
    from memopro.io.local_calls import call

    terms, request = _terms(Config.load(profile, overrides(settings)), folder), [work.__name__, args, options]
    with waiting("Asking the running `serve`"):
        reply = next(filter(None, (call(offer, terms, request) for offer in offers)), None)
    if reply:
        replay(reply["printed"])
        if reply["error"]:
            raise (InputError if reply["exit_code"] == InputError.exit_code else MemoproError)(reply["error"])
    return bool(reply)


@contextmanager
def taking_over(home: "Home", port: int) -> Iterator[None]:
    """The user's own code and prompts may have been edited since the server read them, so then it offers nothing."""
    from memopro.io.local_calls import offering

    config, folder = home.assembly.config, home.notebook.worktree.root.parent
    if config.has_own_parts or any(one.file for one in config.prompts.values()):
        yield
        return
    with offering(folder / f"serve-{port}.call", _terms(config, folder), partial(_do, home)):
        yield


def _do(home: "Home", request: Any) -> dict[str, Any]:
    name, args, options = request
    home.last_asked = time.monotonic()
    if home.memory.has_writer():  # a wait for that belongs in the command, where it is shown and Ctrl-C ends it
        return {}
    home.notebook.report_again()
    with held_back() as printed:
        try:
            with home.notebook.in_step():
                _WORKS[name](home.assembly, home.notebook, *args, **options)
        except MemoproError as error:
            return {"printed": printed, "error": str(error), "exit_code": error.exit_code}
        except Exception:
            return {}  # the command tries for itself, and so shows what is wrong
    return {"printed": printed, "error": None}


def _terms(config: "Config", folder: Path) -> str:
    """All that must be alike for the answer to be the command's own. A copied folder has the offer too."""
    from importlib.metadata import version

    from memopro.io.hashes import digest

    # By the file itself, which the server keeps open when it is moved away or replaced.
    files = [file.stat().st_ino for file in folder.glob(FILE_NAME)]
    return digest([version("memopro"), config.model_dump_json(), time.tzname, str(folder.resolve()), files])
