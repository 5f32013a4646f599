"""Finds the weights that the `voice` extra's packages carry."""

from importlib.util import find_spec
from pathlib import Path

from memopro.errors import InputError

NEEDS_VOICE = 'Listening needs the voice extra. Install it with: pip install "memopro[voice]"'


def has_voice_extra() -> bool:
    return all(map(find_spec, ("silero_vad", "resemblyzer")))


def check_voice_extra() -> None:
    if not has_voice_extra():
        raise InputError(NEEDS_VOICE)


def bundled(package: str, name: str) -> Path:
    """The package is not imported: one sets torch to a single thread, and the other takes seconds."""
    if not ((spec := find_spec(package)) and spec.origin):
        raise InputError(NEEDS_VOICE)
    if not (path := Path(spec.origin).parent / name).is_file():
        raise InputError(f"This version of {package} has no {name}. {NEEDS_VOICE}")
    return path
