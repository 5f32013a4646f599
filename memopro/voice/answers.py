"""Two ways to answer a spoken question from what was recalled for it."""

import re
from datetime import date

from memopro.memory.entry import Entry
from memopro.memory.memory import Memory
from memopro.memory.relevance import bearing_on
from memopro.models.chat import ChatModel, Form
from memopro.models.prompts import render
from memopro.voice.recalling import PROMPTS, Recalled, shortened
from memopro.voice.sentences import sort_out
from memopro.voice.speakers import UNKNOWN

_ANSWER = Form(max_tokens=200)
_WHAT_IS_OPEN = re.compile(
    r"\bwhat(?: else)?(?: (?:do|have) i (?:still )?(?:have|need|got) (?:left )?to do| (?:am i forgetting|should i do)"
    r"|(?:'s| is| are) (?:still )?(?:open|unfinished|outstanding|left to do|(?:on )?my (?:to.do list|list|tasks)))"
    r"(?: today| tomorrow| next| now| this week)?\W*$",
    re.IGNORECASE,
)
_MOST_LOOPS = 3
NOTHING = "I have nothing on that."


def worded(model: ChatModel, question: str, recalled: Recalled, today: date) -> str:
    messages = render(PROMPTS / "answer.txt", question=question, context=recalled.context.splitlines(), today=today)
    return " ".join(model.reply(messages, _ANSWER).text.split())


def quoted(memory: Memory, question: str, recalled: Recalled, today: date) -> str:
    """At once, and with nothing invented: the best note, and what settled it."""
    if _WHAT_IS_OPEN.search(question):
        still_open = [loop.text for loop in reversed(memory.loops()) if loop.is_open]
        newest = " ".join(map(_sentence, still_open[:_MOST_LOOPS]))
        rest = f" And {len(still_open) - _MOST_LOOPS} older." * (len(still_open) > _MOST_LOOPS)
        return f"{len(still_open)} open. {newest}{rest}" if still_open else "Nothing is open."
    told = [hit.entry for hit in recalled.facts if sort_out(hit.entry.text).statement]
    if not (found := bearing_on(memory, question, told)):
        return NOTHING
    closers = [loop.closed_by for loop in memory.loops() if loop.closed_by and found[0] in loop.entries]
    return " ".join(_quote(entry, today) for entry in dict.fromkeys([found[0], *closers]))


def _quote(entry: Entry, today: date) -> str:
    day, year = entry.time.date(), f" {entry.time.year}" * (entry.time.year != today.year)
    when = {0: "Today", 1: "Yesterday"}.get((today - day).days, f"On {day.day} {day:%B}{year}")
    who = "someone said" if entry.speaker == UNKNOWN else f"{entry.speaker} said" if entry.speaker else "you noted"
    return f"{when} {who}: {_sentence(entry.text)}"


def _sentence(text: str) -> str:
    return (text := shortened(text)) + "." * text[-1].isalnum()
