"""The replies that supervised training imitates."""

import re

from memopro.agent import grammar
from memopro.errors import ReplyError
from memopro.rl.states import State

# One reason for each action. A reason that followed the state would give away what GRPO is to find out.
SILENCE = f"Not now | {grammar.NO_REMINDER}"
_TO_THE_WEARER = {
    "i am": "you are",
    "i was": "you were",
    "i'm": "you're",
    "i": "you",
    "me": "you",
    "my": "your",
    "mine": "yours",
    "myself": "yourself",
    "we": "you",
    "our": "your",
}
_OWN_WORDS = re.compile(rf"\b({'|'.join(_TO_THE_WEARER)})\b", re.IGNORECASE)


def reminder(note: str) -> str:
    """The note, said back to its writer. A small model learns to copy from a few examples, and then invents nothing."""
    text = _OWN_WORDS.sub(lambda found: _TO_THE_WEARER[found[0].lower()], note.replace("’", "'"))
    return f"Remember: {grammar.one_sentence(text) or 'this'}."


def speech(state: State, annotated: bool = False) -> str:
    """With no evidence, all that there is to say is empty."""
    if annotated and state.annotated and "<" not in state.annotated:
        try:
            return f"Due | {grammar.parse_sentence(state.annotated)}"
        except ReplyError:
            return f"Due | {reminder(state.annotated)}"
    return f"Due | {reminder(state.note)}"
