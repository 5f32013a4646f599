"""What every reader is given."""

from dataclasses import dataclass, field

from memopro.memory.readers.dates import Calendar
from memopro.memory.readers.faults import Place


@dataclass(frozen=True)
class Document:
    """One pass over one decoded input. `stem` is its file's name without the suffix."""

    text: str
    stem: str
    calendar: Calendar
    warnings: dict[str, list[Place]] = field(default_factory=dict)

    def warn(self, place: Place, message: str) -> None:
        """Gather the places of each message, so that a long file gives one warning and not thousands."""
        self.warnings.setdefault(message, []).append(place)
