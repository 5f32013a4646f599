"""Work that runs share: each history's memory, and each clip's model outputs. Deleting it costs only time."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from weakref import WeakValueDictionary

from memopro.assembly import MEMORY_ROLES, Assembly
from memopro.errors import InputError
from memopro.memory.entry import Source
from memopro.memory.indexer import Progress
from memopro.memory.memory import Memory
from memopro.memory.readers import read_path
from memopro.models.hub import identity
from memopro.models.journal import Journal, digest

# Every clip is taken to happen at this moment, so that a prompt's dates are the same on any day.
NOW = datetime(2026, 1, 1, 12)


class Cache:
    """Both are found by the content of their file, never by its name."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._digests: dict[Path, str] = {}
        self._journals: WeakValueDictionary[str, Journal] = WeakValueDictionary()

    def digest(self, path: Path) -> str:
        if (real := path.resolve()) not in self._digests:
            try:
                with real.open("rb") as file:
                    self._digests[real] = hashlib.file_digest(file, "sha256").hexdigest()[:32]
            except OSError as error:
                raise InputError(f"{path} cannot be read ({error.strerror}). Restore it.") from None
        return self._digests[real]

    def journal(self, clip: Path) -> Journal:
        name = self.digest(clip)
        with self._lock:
            journal = self._journals.get(name) or Journal(self._folder / "replies" / f"{name}.jsonl")
            return self._journals.setdefault(name, journal)

    def memory_folder(self, assembly: Assembly, history: Path) -> Path:
        models = {role: identity(model) for role, model in assembly.roles().items() if role in MEMORY_ROLES}
        built_from = [self.digest(history), models, assembly.config.memory.ledger, version("memopro")]
        return self._folder / "memories" / digest(built_from)

    @contextmanager
    def memory(self, assembly: Assembly, history: Path, progress: Progress) -> Iterator[Memory]:
        """Remembering is incremental, so this builds it, finishes it, or finds nothing to do."""
        wanted = reads_history(assembly)
        memory = assembly.memory(self.memory_folder(assembly, history) if wanted else None)
        with closing(memory.store):
            if wanted:
                memory.remember([_nameless(read_path(history))], NOW, progress)
            yield memory


def reads_history(assembly: Assembly) -> bool:
    return assembly.config.retriever.kind != "none" and not assembly.config.oracle.evidence


def _nameless(sources: list[Source]) -> list[Source]:
    """The file's name is the uid, which gives away where the clip lies in its video."""
    return [replace(source, origin="history") for source in sources]
