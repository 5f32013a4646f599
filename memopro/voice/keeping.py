"""Puts a turn into the memory: its statement as an entry, with how it sounded and what was felt."""

from dataclasses import dataclass
from datetime import datetime

from memopro.config.sections import VoiceSettings
from memopro.memory import turns
from memopro.memory.entry import Entry, Note, Source
from memopro.memory.loops import Loop
from memopro.memory.memory import Memory
from memopro.memory.persona import Feeling, Persona
from memopro.memory.store import pack
from memopro.models.journal import digest
from memopro.voice import tone
from memopro.voice.ears import Utterance
from memopro.voice.feelings import Feelings
from memopro.voice.sentences import sort_out
from memopro.voice.sound import encoded
from memopro.voice.speakers import WEARER, Speakers


@dataclass(frozen=True)
class Heard:
    t: float
    time: datetime
    text: str
    speaker: str
    utterance: Utterance | None = None
    arousal: float | None = None


@dataclass(frozen=True)
class Kept:
    entry: Entry | None = None
    feeling: Feeling | None = None
    opened: tuple[Loop, ...] = ()
    closed: tuple[Loop, ...] = ()


class Keeper:
    """For one conversation. With no `feelings`, it learns no persona."""

    def __init__(
        self, memory: Memory, conversation: str, speakers: Speakers, feelings: Feelings | None, settings: VoiceSettings
    ) -> None:
        self._memory, self._conversation, self._speakers = memory, conversation, speakers
        self._feelings, self._settings = feelings, settings

    def keep(self, heard: Heard) -> Kept:
        """A question is stored only as the evidence of a feeling. A statement is on disk before that is looked for."""
        statement = sort_out(heard.text).statement
        entry = self._store(heard, statement) if statement else None
        is_own = heard.speaker == WEARER
        feeling = self._feelings.read(heard.text, heard.arousal) if self._feelings and is_own else None
        if feeling and (entry := entry or self._store(heard, heard.text)):
            Persona(self._memory.store).feel(entry, self._conversation, feeling)
        loops = self._memory.loops() if entry else []
        opened = tuple(loop for loop in loops if loop.is_open and entry in loop.entries)
        return Kept(entry, feeling, opened, tuple(loop for loop in loops if loop.closed_by == entry))

    def _store(self, heard: Heard, text: str) -> Entry | None:
        """None if the same turn of the same dated recording was once forgotten."""
        name, is_overheard = digest([self._conversation, heard.t, text])[:8], heard.speaker != WEARER
        note = Note(text, name, heard.time, speaker=heard.speaker if is_overheard else None, overheard=is_overheard)
        self._memory.remember([[Source(None, (note,))]], heard.time)
        entry = next(iter(self._memory.find([name])), None)
        if entry and heard.utterance and heard.arousal is not None:
            sound = self._sound(heard.utterance, heard.text, heard.arousal)
            with self._memory.store.writing(announce=False) as db:
                turns.save(db, entry, sound)
        return entry

    def _sound(self, utterance: Utterance, text: str, arousal: float) -> turns.Sound:
        settings, speech = self._settings, utterance.speech
        return turns.Sound(
            self._conversation,
            tone.loudness(speech),
            tone.pace(text, speech),
            arousal,
            pack(self._speakers.voiceprint(speech)) if settings.keep_voiceprints else None,
            pack(tone.background(utterance.samples)) if settings.keep_backgrounds else None,
            encoded(utterance.samples) if settings.keep_waveforms else None,
        )
