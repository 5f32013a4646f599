"""Reminders as WebVTT subtitles."""

from collections.abc import Sequence
from html import escape
from typing import Any

_SECONDS_A_WORD, _SHORTEST_S = 0.35, 3.0


def subtitles(fires: Sequence[dict[str, Any]]) -> str:
    cues = ["WEBVTT"]
    for fire in fires:
        words = fire["answer"].split()
        end = fire["t"] + max(_SHORTEST_S, _SECONDS_A_WORD * len(words))
        cues.append(f"{_stamp(fire['t'])} --> {_stamp(end)}\n{escape(' '.join(words), quote=False)}")
    return "\n\n".join(cues) + "\n"


def _stamp(t: float) -> str:
    minutes, milliseconds = divmod(round(t * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
