"""Writes the files of a data set. Each appears whole or not at all, and its folder is made if need be."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from memopro.errors import InputError, MemoproError


def write_annotations(
    folder: Path, uid: str, trigger: dict[str, Any], memory: list[Any], visibility: dict[str, Any]
) -> None:
    for part, content in (("trigger", trigger), ("memory", memory), ("visibility", visibility)):
        write_text(folder / part / f"{uid}.json", json.dumps(content) + "\n")


def write_uids(folder: Path, uids: Iterable[str], comment: str = "") -> None:
    lines = [*(f"# {line}".rstrip() for line in comment.splitlines()), *uids]
    write_text(folder / "uids.txt", "".join(f"{line}\n" for line in lines))


def write_text(path: Path, text: str) -> None:
    """Replaces a link, where writing through it would change another set's file."""
    with replacing(path) as partial:
        partial.write_bytes(text.encode("utf-8", "replace"))


def link_or_copy(source: Path, target: Path) -> None:
    """A hard link takes no space and, unlike a symbolic one, outlives its source. Across disks it has to be a copy."""
    if not (source.is_file() and os.access(source, os.R_OK)):
        raise InputError(f"{source} is missing or cannot be read. Restore it, or check its permissions.")
    if target.exists() and target.samefile(source):
        return
    with replacing(target) as partial:
        try:
            partial.hardlink_to(source.resolve())
        except OSError:
            shutil.copyfile(source, partial)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a place to write, which becomes `path` if the block ends well."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.unlink(missing_ok=True)  # a killed run may have left a link there
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise MemoproError(
            f"{path} could not be written ({error.strerror}). Free some space, or choose another place."
        ) from error
