"""Finds the files that memopro ships, and writes result files so that a reader never finds half of one."""

import os
import secrets
from pathlib import Path

from memopro.errors import InputError, MemoproError


def shipped(folder: str) -> Path:
    """A wheel carries such a folder inside the package; a checkout has it beside the package."""
    package = Path(__file__).parent
    return package / "shipped" / folder if (package / "shipped").is_dir() else package.parent / folder


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be made ({error.strerror}). Choose another folder.") from error


def check_writable(path: Path) -> None:
    """Called before the work, so that an hour of it is not lost to a mistyped folder."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError(f"{path} cannot be written: {path.parent} is missing or read-only. Choose another place.")


def write_whole(path: Path, content: str | bytes) -> None:
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        if path.is_symlink() or (path.exists() and not path.is_file()):  # such as /dev/stdout, which must stay
            path.write_bytes(data)
            return
        try:
            partial.write_bytes(data)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise MemoproError(
            f"{path} could not be written ({error.strerror}). Free some space, or choose another place."
        ) from error
