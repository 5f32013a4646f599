"""A memory, and all that changes it. This is the one way in: nothing outside this package touches its store."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal

from memopro.errors import InputError, ModelError
from memopro.memory import FILE_NAME
from memopro.memory.collections.examples import Examples
from memopro.memory.collections.import_log import ImportLog
from memopro.memory.collections.origins import Origins
from memopro.memory.collections.persona import Persona
from memopro.memory.collections.spoken_turns import SpokenTurns
from memopro.memory.collections.undo_log import UndoLog
from memopro.memory.collections.voices import Voices
from memopro.memory.entry import CAMERA, Entry, Ruling, Source, Tally
from memopro.memory.extract.extractor import Extractor
from memopro.memory.extract.indexer import Progress, unwatched
from memopro.memory.forgetting import Forgetting
from memopro.memory.ledger import rulings
from memopro.memory.ledger.loops import Loop
from memopro.memory.ledger.places import place_named
from memopro.memory.ledger.rulings import States
from memopro.memory.pictures.pictures import Pictures
from memopro.memory.read_only import ReadOnlyMemory
from memopro.memory.store import intake, lookup
from memopro.memory.store.database import Store, set_meta
from memopro.memory.store.edited_lines import with_part
from memopro.models.text.embedder import Embedder
from memopro.status.waits import waiting
from memopro.text.sentences import clean
from memopro.text.words import stems
from memopro.times.instants import instant_of

log = logging.getLogger(__name__)

_MOST_CUES, _CUE_CHARS = 20, 60


def file_in(folder: Path) -> Path:
    return folder / FILE_NAME


class Memory(ReadOnlyMemory):
    def __init__(self, store: Store, embedder: Embedder, extractor: Extractor, with_ledger: bool) -> None:
        super().__init__(store, embedder, extractor, with_ledger)
        self.folder = store.path and store.path.parent
        self.origins, self.imports, self.orders = Origins(store), ImportLog(store), UndoLog(store)
        self.voices, self.turns, self.persona = Voices(store), SpokenTurns(store), Persona(store)
        self.examples, self.pictures = Examples(store), Pictures(self.folder) if self.folder else None
        self.on_forget: list[Callable[[Forgetting], AbstractContextManager[object]]] = []
        """For whatever keeps an entry's words elsewhere. Each is entered once, and the entries are deleted inside."""

    def sole_writer(self) -> AbstractContextManager[None]:
        """For a caller whose writes rest on what it has just read. Other writers wait, and readers go on."""
        return self.store.sole_writer()

    def remember(
        self, inputs: Sequence[Sequence[Source]], now: datetime, progress: Progress = unwatched
    ) -> list[Tally]:
        """All the entries are on disk before any model runs, so a failure after that loses none."""
        with self.store.sole_writer():
            self._indexer.check()
            with waiting("Storing the notes"), self.store.writing() as db:
                tallies = intake.add(db, inputs, now)
            self._indexer.catch_up(progress)
        return tallies

    def forget(self, ids: Sequence[str]) -> list[Entry]:
        """Where there is a notebook, forget through that: it calls `erasing`, and takes the words out of its pages."""
        with self.erasing(gone := self.forgetting(self.named(ids))):
            return list(gone.entries)

    def forgetting(self, entries: Sequence[Entry]) -> Forgetting:
        """What would go with these entries, in the words that they have now. Nothing is changed yet."""
        with self.store.reading() as db:
            return Forgetting(db, [next(iter(self.find([entry.id])), entry) for entry in entries])

    @contextmanager
    def erasing(self, gone: Forgetting) -> Iterator[None]:
        """The entries go last, after the block, so that a failure or a kill until then is mended by another try."""
        with ExitStack() as stack:
            for listener in self.on_forget:
                stack.enter_context(listener(gone))
            if self.pictures and (scenes := [(e.id, e.time) for e in gone.entries if e.speaker == CAMERA]):
                self.pictures.forget_scenes(scenes, [one for one in self.captions() if one not in scenes])
            self.orders.forget(gone)
            yield
            with self.store.sole_writer():
                with self.store.writing() as db:
                    intake.forget(db, gone)
                self.store.scrub()
                self._relink()

    def _relink(self) -> None:
        """Forgetting must work under any config. The next `remember` mends the links if this one cannot."""
        if not (self._indexer.mismatch("extractor") or self._indexer.mismatch("embedder")):
            try:
                self._indexer.relink()
            except ModelError as error:
                log.warning("Forgotten, but the loops that it bore on were not checked again. %s", error)

    def correct(self, entry_id: str, text: str) -> Entry:
        """The entry keeps its id, time and rulings. Where there is a notebook, correct through that."""
        with self.correcting(entry_id, text) as (old, words), self.store.sole_writer():
            with self.store.writing() as db:
                intake.correct(db, lookup.by_id(db, old.id), words)
            self.store.scrub()
            self._indexer.catch_up(unwatched)
        return next(iter(self.find([old.id])), old)

    @contextmanager
    def correcting(self, entry_id: str, text: str) -> Iterator[tuple[Entry, str]]:
        """Yields the whole entry and all its new words, for the block to store. What was settled then stays so."""
        self._indexer.check()
        if part := next((entry for entry in self.find([entry_id]) if entry.part), None):
            entry_id, text = part.id, with_part(self.find([part.id])[0].text, part.text, text)
        (old,) = self.named([entry_id])
        before = self.loops_of(old)
        yield old, text
        self._keep_settled(before, self.loops_named(old.id))

    def _keep_settled(self, before: Sequence[Loop], after: Sequence[Loop]) -> None:
        """The line that settled a matter may no longer be read as settling its new words."""
        for old, new in zip(before, after, strict=True) if len(before) == len(after) else ():
            if old.closed_by and new.is_open:
                with self.store.sole_writer(), self.store.writing() as db:
                    rulings.save_about(db, new.entries, Ruling("", "closed", old.closed_by.instant))

    def rebuild(self, progress: Progress = unwatched) -> None:
        with self.store.sole_writer():
            # A model that is out of reach must not cost the old index.
            self.embedder.queries(["test"])
            self.extractor.probe()
            with waiting("Clearing the old index"):
                self._indexer.clear()
            self._indexer.catch_up(progress)

    def renew(self, progress: Progress = unwatched) -> bool:
        """Reads a memory again if the extractor has improved, or finishes doing so. Says whether there was a need."""
        if not (self._indexer.is_outdated() or self.is_renewing()):
            return False
        log.info("Reading your notes again with this version's reader, once. Your decisions are kept.")
        with self.store.sole_writer():
            try:
                if self._indexer.is_outdated():
                    self._set_renewing(True)
                    self.rebuild(progress)
                self._indexer.check()
                self._indexer.catch_up(progress)
            except (ModelError, InputError) as error:
                log.warning("That is put off until the next command. %s", error)
            else:
                self._set_renewing(False)
        return True

    def is_renewing(self) -> bool:
        return bool(self.store.meta("renewing"))

    def _set_renewing(self, is_renewing: bool) -> None:
        with self.store.writing() as db:
            set_meta(db, "renewing", is_renewing)

    def decide(self, ids: Sequence[str], is_open: bool, now: datetime) -> list[Loop]:
        """Close or reopen the loops that hold these entries. An entry in no loop becomes one."""
        return self._declare(ids, "open" if is_open else "closed", now)

    def dismiss(self, ids: Sequence[str], now: datetime) -> list[Loop]:
        """Say that these loops are no matters. They are closed, and their entries stay as plain notes."""
        return self._declare(ids, "none", now)

    def _declare(self, ids: Sequence[str], state: Literal["open", "closed", "none"], now: datetime) -> list[Loop]:
        def ruling(read: Sequence[Entry]) -> Ruling:
            # The owner has read the loop's entries, so they are outranked even if they are dated ahead.
            return Ruling("", state, max(instant_of(now), *(e.instant for e in read)))

        return self._rule(ids, ruling)

    def did(self, ids: Sequence[str], now: datetime) -> list[Loop]:
        """Close these loops. Of a routine or a rule, it settles this turn alone."""
        loops = self.loops_named(*ids)
        if not (again := [loop.id for loop in loops if loop.is_open and (loop.is_routine or loop.kind == "rule")]):
            return self.decide(ids, False, now)
        once = [loop.id for loop in loops if loop.id not in again]
        return self.decide(once, False, now) + self._rule(again, lambda _: Ruling("", "done", instant_of(now)))

    def aim(self, loop_id: str, cues: Sequence[str] | None, places: Sequence[str] | None) -> Loop:
        """The owner's cues and places replace the extractor's. None leaves them as they are."""
        if len(several := self.loops_named(loop_id)) > 1:
            raise InputError(f"That note holds several matters. Give one of: {', '.join(x.id for x in several)}.")
        lists = [_names(cues, str), _names(places, lambda name: place_named(name) or name)]
        return self._rule([loop_id], lambda _: Ruling(cues=lists[0], places=lists[1]))[0]

    def _rule(self, ids: Sequence[str], ruling: Callable[[Sequence[Entry]], Ruling]) -> list[Loop]:
        with self.store.sole_writer():
            found = [entry for one in ids for entry in self.find([one]) or self.named([one])]
            for entry in found:
                if not self.loops_of(entry):
                    self._indexer.adopt(entry)
                own = [(loop.entries, loop.closed_by) for loop in self.loops_of(entry)] or [((entry,), None)]
                with self.store.writing() as db:
                    for about, closer in own:
                        rulings.save_about(db, about, ruling([*about, *filter(None, [closer])]))
            return [loop for entry in found for loop in self.loops_of(entry)]

    def restore_states(self, entries: Iterable[Entry], before: States) -> None:
        with self.store.sole_writer(), self.store.writing() as db:
            rulings.restore(db, entries, before)

    def scrub(self) -> None:
        """Leaves no trace on disk of what has been deleted."""
        self.store.scrub()

    def check_writable(self) -> None:
        """For before slow work whose result `remember` would refuse."""
        self._indexer.check()


def _names(given: Sequence[str] | None, usual: Callable[[str], str]) -> tuple[str, ...] | None:
    if given is None:
        return None
    names = tuple(dict.fromkeys(usual(name) for one in given if (name := clean(one).lower())))
    if len(names) > _MOST_CUES or any(len(name) > _CUE_CHARS or not stems(name) for name in names):
        raise InputError(f"Give at most {_MOST_CUES} names of things or places, such as kettle or pharmacy.")
    return names
