"""Find the note files under a path, and load them."""

import logging
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from memopro.memory.readers import limits
from memopro.memory.readers.decoding import check_size
from memopro.memory.readers.faults import Fault, printable, reported_as
from memopro.memory.readers.formats import SUFFIXES

log = logging.getLogger(__name__)


def note_files(path: Path) -> list[Path]:
    """A file that is named is read whatever its suffix. In a folder, only known suffixes are."""
    with reported_as(str(path)):
        if not path.is_dir():
            return [path]
        files, others = _sort_out(path)
        if not files:
            raise Fault(None, f"this folder holds no notes. Name one with {', '.join(SUFFIXES)} files.")
    if others:
        names = ", ".join(str(other.relative_to(path)) for other in others[:5])
        more = f" and {len(others) - 5} more" if len(others) > 5 else ""
        log.warning("%s", printable(f"{path}: skipped {names}{more}, not being note files."))
    return files


def file_bytes(path: Path) -> bytes:
    with reported_as(str(path)), path.open("rb") as file:
        _check_name(path)
        check_size(os.fstat(file.fileno()).st_size)
        return file.read(limits.MAX_FILE_BYTES + 1)  # a pipe has no size to check beforehand


def _check_name(path: Path) -> None:
    """The path is stored as the notes' origin, so it has to be text."""
    try:
        str(path.resolve()).encode()
    except UnicodeEncodeError:
        raise Fault(None, "the file's name is not valid Unicode. Rename it.") from None


def _sort_out(folder: Path) -> tuple[list[Path], list[Path]]:
    files: dict[Path, Path] = {}  # by real path, so that a link to a file does not read it twice
    others = []
    if len(paths := list(islice(_walk(folder), limits.MAX_FOLDER_FILES + 1))) > limits.MAX_FOLDER_FILES:
        raise Fault(None, f"this folder holds over {limits.MAX_FOLDER_FILES:,} files. Name a smaller one.")
    for path in paths:
        if path.suffix.lower() in SUFFIXES and path.is_file():
            files.setdefault(path.resolve(), path)
        else:
            others.append(path)
    return sorted(files.values()), sorted(others)


def _walk(folder: Path) -> Iterator[Path]:
    seen: set[Path] = set()
    waiting = [folder]
    while waiting:
        current = waiting.pop()
        if (real := current.resolve()) in seen:
            continue
        seen.add(real)
        with reported_as(str(current)):
            children = sorted(child for child in current.iterdir() if not child.name.startswith("."))
        for child in children:
            if child.is_dir():
                waiting.append(child)
            else:
                yield child
