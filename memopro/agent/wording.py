"""Words a reminder from its note, and keeps it to the note's facts."""

import re
import threading
from functools import lru_cache

from memopro.agent import grammar
from memopro.agent.conversation import PROMPTS
from memopro.errors import ReplyError
from memopro.memory.entry import Entry
from memopro.memory.wordings import Wordings
from memopro.memory.words import FUNCTION_WORDS, is_bare_verb, is_past_tense, stem, words
from memopro.models.chat import ChatModel, Form
from memopro.models.prompts import render

# Words that tell someone to act, or join a clause, and state no fact about their life.
_PLAIN_WORDS = frozenset(
    """
    address ask asked avoid back book bring buy call can cannot check clean contact ensure find finish first fix get
    give go instead keep last leave look make meant mind move need needed needs new next note noticed one pick plan
    planned prefer prevent promised put ready remember repair replace return said see send soon sort sure take tell
    time try use want wanted wants
    """.split()
)
_DIARIST = frozenset({"i", "me", "my", "mine", "myself", "we", "us", "our", "ours"})
_CONTRACTIONS = "you're you've you'd you'll it's they're don't doesn't didn't isn't hasn't haven't won't can't".split()
# What is left of a contraction when it is split into words.
_FRAGMENTS = frozenset("d ll m re s t ve don didn doesn isn aren hasn haven wasn weren couldn shouldn wouldn".split())


class Writer:
    def __init__(self, model: ChatModel, kept: Wordings | None = None) -> None:
        self._model, self._kept, self._lock = model, kept, threading.Lock()
        # At temperature 0 a note that cannot be worded never can be, so that is remembered too.
        self._once = lru_cache(maxsize=1024)(self._write)

    def word(self, name: str, entry: Entry) -> str:
        if self._kept and (ready := self._kept.get(entry, name)):
            return ready
        with self._lock:  # another thread may be wording this very note
            outcome = self._once(name, entry.text)
        if not isinstance(outcome, str):
            raise ReplyError(*outcome.args)
        if self._kept:
            self._kept.put(entry, name, outcome)
        return outcome

    def _write(self, name: str, note: str) -> str | ReplyError:
        """Free wording reads best. If it strays from the note, the second try can use no word that would."""
        messages = render(PROMPTS / "word.txt", object=name, note=note)
        for form in (grammar.SENTENCE, _closed_form(name, note)):
            try:
                sentence = grammar.parse_sentence(self._model.reply(messages, form).text)
                check(sentence, name, note)
            except ReplyError as error:
                failure = error
            else:
                return sentence
        return failure


def check(sentence: str, name: str, note: str) -> None:
    said = words(sentence)
    if _DIARIST & set(said) or (said == words(note) and len(said) > 8):
        raise ReplyError(f"The wording {sentence!r} quotes the diary instead of speaking to the wearer.")
    if _describes(said[0]):
        raise ReplyError(f"The wording {sentence!r} describes something instead of saying what to do.")
    known = {stem(word) for word in _forms(f"{name} {note}") | _PLAIN_WORDS | set(words(" ".join(_CONTRACTIONS)))}
    # The opening verb is the advice itself: a dripping tap implies "Tighten", though the note never says so.
    claims = said[1:] if is_bare_verb(said[0]) else said
    if added := [word for word in claims if word not in FUNCTION_WORDS and stem(word) not in known]:
        raise ReplyError(f"The wording {sentence!r} adds {', '.join(added)} to the note.")


def _closed_form(name: str, note: str) -> Form:
    spelt = set(re.findall(r"[^\W_]+(?:['’.:/-][^\W_]+)*", note))
    allowed = spelt | _forms(f"{name} {note}") | _PLAIN_WORDS | FUNCTION_WORDS | set(_CONTRACTIONS)
    kept = sorted(word for word in allowed - _FRAGMENTS if not _DIARIST & set(words(word)))
    openers = [word.capitalize() for word in kept if not _describes(word.lower())]
    first, later = ("|".join(word.replace(".", r"\.") for word in group) for group in (openers, kept))
    return Form(grammar.SENTENCE.max_tokens, rf"({first})(,? ({later})){{2,{grammar.MAX_WORDS - 1}}}\.")


def _forms(text: str) -> set[str]:
    """The words of a text in all their inflections: "lent" allows "lend"."""
    from lemminflect import getAllInflections, getAllLemmas

    lemmas = {lemma for word in words(text) for found in getAllLemmas(word).values() for lemma in found}
    return {*words(text), *(form for lemma in lemmas for found in getAllInflections(lemma).values() for form in found)}


def _describes(opener: str) -> bool:
    """Such as "Fixing", "Picks" or "Picked". A word in -ing that the dictionary lacks is taken for a verb."""
    from lemminflect import getAllLemmas

    is_gerund = opener.endswith("ing") and "VERB" in (getAllLemmas(opener) or ["VERB"])
    is_third_person = opener.endswith("s") and "VERB" in getAllLemmas(opener)
    return (is_gerund or is_third_person or is_past_tense(opener)) and not is_bare_verb(opener)
