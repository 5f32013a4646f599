"""The part of a data set that the agent may see: clips and histories. Its answers are never opened here."""

import re
from dataclasses import dataclass
from pathlib import Path

from memopro.errors import InputError


@dataclass(frozen=True)
class Sample:
    uid: str
    clip: Path
    history: Path


def samples(folder: Path) -> list[Sample]:
    listing = folder / "uids.txt"
    try:
        lines = listing.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError):
        raise InputError(
            f"{listing} is missing or is not UTF-8 text. A data set lists its uids there, one a line."
        ) from None
    found = {}
    for number, line in enumerate(lines, 1):
        if uid := line.partition("#")[0].strip():
            found[uid] = _sample(folder, uid, f"{listing} line {number}")
    if not found:
        raise InputError(f"{listing} lists no uids. Put one on each line.")
    return list(found.values())


def _sample(folder: Path, uid: str, place: str) -> Sample:
    if not re.fullmatch(r"\w[\w.-]{0,199}", uid):
        raise InputError(
            f"{place}: {uid[:60]!r} cannot name a file. Use letters, digits, dots, dashes and underscores."
        )
    sample = Sample(uid, folder / "clips" / f"{uid}.mp4", folder / "full_history" / f"{uid}.jsonl")
    for path in (sample.clip, sample.history):
        if not path.is_file():
            raise InputError(f"{place}: {path} is missing. Add it, or take the uid out.")
    return sample
