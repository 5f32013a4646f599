"""Keeps the pages and the memory in step: the owner's edits flow in, and the checklist flows out.

The notebook calls the memory, and never the other way round.
"""

import logging
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from memopro.errors import InputError, MemoproError
from memopro.formats import read_text, read_typed
from memopro.formats.prose.diary import split_box
from memopro.io.hashes import digest
from memopro.memory.entry import Edit, Entry, Note, Source
from memopro.memory.extract.indexer import Progress, unwatched
from memopro.memory.forgetting import Forgetting, Left
from memopro.memory.memory import Memory
from memopro.memory.read_only import Version
from memopro.notebook import checklist, pages, recovery
from memopro.notebook.generated_lines import own_text
from memopro.notebook.git.page_diff import checklist_message
from memopro.notebook.git.repository import OWNER
from memopro.notebook.git.worktree import EditedError, Worktree
from memopro.notebook.note_edits import replaced
from memopro.notebook.pages import CHECKLIST, NOTES, OVERVIEW, WIKI, Scope
from memopro.notebook.scrub import CORRECTION, Scrub, sweep
from memopro.notebook.state import State
from memopro.status.waits import waiting

log = logging.getLogger(__name__)

FOLDER, _JOTTINGS = "notebook", f"{NOTES}/jottings.md"
_JUST_WRITTEN_NS = 3 * 10**9  # a coarse clock gives two saves in a row the same time


class Notebook:
    def __init__(self, folder: Path, memory: Memory) -> None:
        """`folder` is the memory's."""
        self.worktree, self.state = Worktree(folder.resolve() / FOLDER), State(folder)
        self.memory, self.clock = memory, time.time
        self._prefix = f"{self.worktree.root}{os.sep}"  # of its pages' origins, which are the system's own paths
        self._unswept = folder / "notebook.unswept"
        self._told: set[str] = set()
        self._listed: Version | None = None
        """The memory as the checklist shows it."""

    def close(self) -> None:
        self.state.close()

    def open(self, progress: Progress = unwatched) -> None:
        """Ticks are taken in before a memory is read again, since they name its loops as they were."""
        if not self.memory.is_renewing():
            self.keep_up()
        if self.memory.renew(progress):
            self.keep_up()

    @contextmanager
    def in_step(self) -> Iterator[None]:
        """For one request: the owner's edits are taken in first, and whatever it changed is shown afterwards."""
        self.keep_up()
        before = self.memory.version()
        yield
        if self.memory.version() != before:
            self.keep_up()

    def keep_up(self) -> None:
        """A `sync` in which whatever is wrong with the notebook is told once, and stops nothing else."""
        try:
            self.sync(wait_s=5)
        except MemoproError as error:
            self.report(error)

    def sync(self, wait_s: float = 120, edit: Edit | None = None) -> None:
        with self.worktree.locked(wait_s), waiting("Bringing the notebook up to date"):
            self._follow_move()
            self._follow_memory()
            self._read_pages(edit)
            is_new = self._listed != self.memory.version()
            if is_new and recovery.hand_over(self.worktree, self.memory, datetime.fromtimestamp(self.clock())):
                self._read_pages()
            self._keep_checklist()
            self._note_memory()
            self._commit_edits()
            if self._unswept.exists():  # a forgetting was killed
                sweep(self.worktree, self.state)
                self.memory.scrub()
                self._unswept.unlink()

    def write(self, text: str, scope: Scope, topic: str | None = None) -> str:
        """Adds a note, or a list of them, to a topic's page, or with no topic to the overview. Says which."""
        boxes = {None: "", "open": "[ ] ", "ticked": "[x] "}
        lines = [f"- {boxes[note.box]}{pages.escaped(note.text)}" for note in read_typed(text, "The note").notes]
        page = scope.page(NOTES, f"{pages.slug(topic)}.md") if topic else scope.page(OVERVIEW)
        with self.worktree.locked():
            there = self.worktree.text(page).split("\n")
            if new := [line for line in lines if line not in there]:
                longer = pages.with_lines(old := self.worktree.read(page), self.worktree.path(page), new)
                self.worktree.change("Add a note", {page: old}, {page: longer})
            self.sync()
        return page

    def forget(self, ids: Sequence[str]) -> dict[Entry, Left]:
        """Forgets the entries, and says where their words still are."""
        named = self.memory.named(ids)  # before the sync, which drops a line that was just deleted by hand
        with self.worktree.locked():
            with _or_not_forgotten():
                self.sync()
            gone = self.memory.forgetting(named)
            origins = self.memory.origins.of(gone.entries)
            self.erase(gone)
        files = {entry: [one for one in own if one and not self.page_of(one)] for entry, own in origins.items()}
        return {entry: Left(files[entry], self.memory.ids_with(entry.text)) for entry in gone.entries}

    def erase(self, gone: Forgetting) -> int:
        """Says how many commits held the notes.

        The caller holds the lock, or another memopro could list them again, and made `gone` after a `sync`.
        """
        with _or_not_forgotten():
            self.worktree.repository.check()
            scrub = self._planned_scrub(gone)
        with self.memory.erasing(gone):
            with _or_not_forgotten():
                self._unswept.touch(mode=0o600)
                count = scrub.run(self.state)
            # An entry that goes with its line may be written again. One that is forgotten by name may not.
            self._read_pages()
        self._unswept.unlink()
        self.keep_up()
        return count

    def correct(self, entry_id: str, text: str) -> Entry:
        """As `Memory.correct`, but a line of the notebook is corrected in its page, as an editor would."""
        with self.in_step():
            return self._correct(entry_id, text)

    def page_of(self, origin: str | None) -> str | None:
        if not (origin and origin.startswith(self._prefix)):
            return None
        return origin.removeprefix(self._prefix).replace(os.sep, "/")

    def pages_of(self, entries: Sequence[Entry]) -> dict[Entry, list[str | None]]:
        """None stands for a file outside the notebook, or a typed note."""
        return {entry: list(map(self.page_of, origins)) for entry, origins in self.memory.origins.of(entries).items()}

    def used(self, entries: Sequence[Entry]) -> None:
        """A page that is in use is not archived."""
        with suppress(MemoproError):  # a read-only disk must not fail a search
            self.touch(page for own in self.pages_of(entries).values() for page in own if page)

    def touch(self, names: Iterable[str]) -> None:
        for page in set(names):
            self.state.rows("REPLACE INTO uses VALUES (?, ?)", page, self.clock())

    def report(self, error: MemoproError) -> None:
        if str(error) not in self._told:
            self._told.add(str(error))
            log.warning("Skipped in the notebook: %s", error)

    def report_again(self) -> None:
        """For a new listener, who has not heard what is wrong."""
        self._told.clear()

    def _follow_move(self) -> None:
        """Entries know their pages by path, and a memory's folder may be moved or restored elsewhere."""
        if (known := self.state.rows("SELECT root FROM place")) != [(root := self._prefix,)]:
            for (old,) in known:
                self.memory.origins.move(old, root)
            self.state.rows("REPLACE INTO place (rowid, root) VALUES (1, ?)", root)

    def _follow_memory(self) -> None:
        """A memory that was replaced, or restored from a backup, lacks what it has been told since."""
        now, known = self.memory.version(), self.state.rows("SELECT identity, revision FROM memory")
        if known and known[0][0] == now.identity and known[0][1] <= now.revision:
            return
        was_replaced = bool(known) or not self.memory.newest_key()
        self.state.rows("UPDATE pages SET stamp = '', digest = ''")
        for page in map(self.page_of, self.memory.origins.under(self._prefix)):
            self.state.rows("INSERT OR IGNORE INTO pages VALUES (?, '', '', 1)", page)
        self._read_pages()
        if was_replaced:
            recovery.recover(self.worktree, self.memory, datetime.fromtimestamp(self.clock()))
            self._read_pages()
        self._note_memory()

    def _note_memory(self) -> None:
        if self.state.rows("SELECT * FROM memory") != [now := self.memory.version()[:2]]:
            self.state.rows("REPLACE INTO memory (rowid, identity, revision) VALUES (1, ?, ?)", *now)

    def _read_pages(self, edit: Edit | None = None) -> None:
        known = {page: rest for page, *rest in self.state.rows("SELECT page, stamp, digest FROM pages")}
        stamps = {page: _stamp(status.st_size, status.st_mtime_ns) for page, status in pages.walk(self.worktree.root)}
        read: dict[str, tuple[str, tuple[Note, ...] | None]] = {}
        for page in (page for page, stamp in stamps.items() if not stamp or known.get(page, [None])[0] != stamp):
            try:
                mark = digest(data := self.worktree.read(page) or b"")
                read[page] = mark, None if known.get(page, [None, None])[1] == mark else self._notes(page, data)
            except InputError as error:  # its earlier entries stay, and so does its text
                self.report(error)
        gone = sorted(known.keys() - stamps.keys())
        # A folder that was moved, or is not mounted, is no wish to forget it all.
        if not stamps and any(self.memory.origins.has(str(self.worktree.root / page)) for page in gone):
            raise InputError(
                f"{self.worktree.root} has lost all its pages. Put them back, or make an empty {OVERVIEW}."
            )
        notes = {page: own for page, (_, own) in read.items() if own is not None} | dict.fromkeys(gone, ())
        sources = [
            Source(str(self.worktree.root / p), own, edit or Edit()) for p, own in notes.items() if pages.is_read(p)
        ]
        if sources := [source for source in sources if source.notes or self.memory.origins.has(source.origin)]:
            self.memory.remember([sources], datetime.fromtimestamp(self.clock()))
        for page, (mark, own) in read.items():
            query = "INSERT INTO pages VALUES (?1, ?2, ?3, 0) ON CONFLICT (page) DO UPDATE SET stamp = ?2, digest = ?3"
            self.state.rows(f"{query}, committed = committed AND ?4", page, stamps[page], mark, own is None)
        if gone:
            self.worktree.repository.check()
            self.worktree.repository.commit("Delete by hand", OWNER, dict.fromkeys(gone))
        for page in gone:
            self.state.rows("DELETE FROM pages WHERE page = ?", page)

    def _notes(self, page: str, data: bytes) -> tuple[Note, ...]:
        text = pages.text_of(data, path := self.worktree.path(page))
        if not pages.is_read(page):
            return ()
        return pages.notes_of(own_text(text) if pages.section(page) == WIKI else text, path)

    def _commit_edits(self) -> None:
        if edited := [page for (page,) in self.state.rows("SELECT page FROM pages WHERE NOT committed")]:
            self.worktree.repository.check()
            self.worktree.repository.commit("Edit by hand", OWNER, {page: self.worktree.read(page) for page in edited})
            self.state.rows("UPDATE pages SET committed = 1")

    def _keep_checklist(self) -> None:
        old = self.worktree.read(CHECKLIST)
        edits = checklist.read(pages.text_of(old or b"", self.worktree.path(CHECKLIST)))
        if old and edits == checklist.Edits() and self._listed == self.memory.version():
            return
        loose = self._obey(edits)
        self._listed, was, becomes = None, {CHECKLIST: old}, dict[str, bytes | None]()
        if loose:
            was[_JOTTINGS] = self.worktree.read(_JOTTINGS)
            becomes[_JOTTINGS] = pages.with_lines(was[_JOTTINGS], self.worktree.path(_JOTTINGS), loose)
        if not self.worktree.names():
            was[OVERVIEW], becomes[OVERVIEW] = None, pages.blank(OVERVIEW)
        version = self.memory.version()
        becomes[CHECKLIST] = pages.encoded_like(old, checklist.render(self.memory.loops()))
        try:
            changed = self.worktree.change(checklist_message(old, becomes[CHECKLIST]), was, becomes)
        except EditedError:  # the next look takes that edit in
            return
        self._listed = version
        if changed:
            self._read_pages()
        if loose:
            self._keep_checklist()

    def _obey(self, edits: checklist.Edits) -> list[str]:
        """Returns the lines that belong to no loop, which must not be lost."""
        loops = self.memory.loops() if edits.is_open or edits.reworded else []
        loose, renamed = list(edits.added), dict(self.state.rows("SELECT old, new FROM renamed"))
        for name in dict.fromkeys([*edits.reworded, *edits.is_open]):
            words = edits.reworded.get(name)
            if not (loop := checklist.find(loops, name) or checklist.find(loops, renamed.get(name, ""))):
                loose += [f"- {pages.escaped(words)}"] if words else []
                continue
            if words and words != loop.text:
                self._correct(loop.id, text := read_text(words, CHECKLIST).notes[0].text)
                # The editor that saved this still shows the old name.
                self.state.rows("REPLACE INTO renamed VALUES (?, ?)", name, pages.short(text))
            is_open, found = edits.is_open.get(name, loop.is_open), self.memory.find([loop.id])
            if found and is_open != any(one.is_open for one in self.memory.loops_of(found[0])):
                self.memory.decide([loop.id], is_open, datetime.fromtimestamp(self.clock()))
        jotted = {split_box(line.strip())[1] for line in self.worktree.text(_JOTTINGS).split("\n")} if loose else set()
        return [line for line in loose if split_box(line.strip())[1] not in jotted]

    def _planned_scrub(self, gone: Forgetting) -> Scrub:
        homes = {page for own in self.pages_of(gone.entries).values() for page in own if page}
        keys = {entry.key for entry in gone.entries}
        staying = [e.text for loop in self.memory.loops() for e in loop.entries if e.key not in keys]
        return Scrub(self.worktree, gone, homes, staying)

    def _correct(self, entry_id: str, text: str) -> Entry:
        with self.memory.correcting(entry_id, text) as (old, words):
            if not self._reword(old, words):
                self.memory.correct(old.id, words)
        return next(iter(self.memory.find([old.id])), old)

    def _reword(self, entry: Entry, text: str) -> bool:
        """Says whether the entry is now corrected, which it is if only pages held it."""
        own = self.pages_of([entry])[entry]
        was = {page: self.worktree.read(page) for page in own if page}
        note = Note(entry.text, time=entry.time, heading=entry.heading if len(was) == 1 else None)
        new = {page: replaced(self.worktree.text(page), note, text, self.worktree.path(page)) for page in was}
        with self.worktree.locked():
            done = self.worktree.change(CORRECTION, was, {p: pages.encoded_like(was[p], new[p]) for p in was}, OWNER)
            self._read_pages(Edit({text: entry.key}))
        return bool(done) and None not in own


@contextmanager
def _or_not_forgotten() -> Iterator[None]:
    try:
        yield
    except MemoproError as error:
        raise type(error)(f"It was not forgotten. {error}") from error


def _stamp(size: int, changed_ns: int) -> str:
    return "" if abs(time.time_ns() - changed_ns) < _JUST_WRITTEN_NS else f"{size} {changed_ns}"
