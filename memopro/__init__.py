"""An assistant that watches first-person video and speaks once, when something unfinished comes into view."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memopro.errors import MemoproError

if TYPE_CHECKING:
    from memopro.api import Agent, Listener, Memory
    from memopro.config import Config

__all__ = ["Agent", "Config", "Listener", "MemoproError", "Memory"]

_HOMES = {"Agent": "memopro.api", "Listener": "memopro.api", "Memory": "memopro.api", "Config": "memopro.config"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts at once.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'memopro' has no attribute {name!r}")
