"""A decision is two rounds of one conversation. Both are rendered here, so that the second begins with the first."""

from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

from memopro.agent.grammar import NO_REMINDER
from memopro.models.chat import Message
from memopro.models.prompts import render
from memopro.proposals.drafts import Evidence, Reminder
from memopro.video.frames import View

PROMPTS = Path(__file__).with_name("prompts")

Today = Callable[[], date]
"""Evidence is dated, so a model needs the date to tell last week from last spring."""


def naming_round(view: View) -> list[Message]:
    """Fixed text first, and earlier turns only ever appended, so that a server can reuse the prefix."""
    system, question = render(PROMPTS / "look.txt", [frame.image for frame in view.frames], frames=len(view.frames))
    messages = [system]
    for turn in view.earlier:
        messages += [
            Message("user", "An earlier frame.", (turn.frame.image,)),
            Message("assistant", turn.said or NO_REMINDER),
        ]
    return [*messages, question]


def deciding_round(
    view: View, objects: Sequence[str], evidence: Evidence | None, said: Sequence[Reminder], today: date
) -> list[Message]:
    named = Message("assistant", ", ".join(objects) or "nothing")
    return [
        *naming_round(view),
        named,
        *render(PROMPTS / "decide.txt", evidence=evidence, said=said, t=view.t, today=today),
    ]
