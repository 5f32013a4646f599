"""What a perceiver gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Sight:
    objects: tuple[str, ...] = ()
    """The clearest first."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """For the trace: the highest scores, those that fell short included."""
    margins: Mapping[str, float] = field(default_factory=dict)
    """How far each object's score is past the threshold, if the perceiver scores them."""
    why: str | None = None
    """What it came nearest to seeing, or was not looking for."""
