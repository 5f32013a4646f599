"""Tidies the notebook: merges, marks conflicts, promotes, shortens and archives, in a copy that is checked first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from memopro.config.sections import NotebookSettings
from memopro.memory.indexer import Progress, unwatched
from memopro.models.chat import check_stop_signal
from memopro.models.journal import digest
from memopro.models.nli import Nli
from memopro.notebook import comparing, pages, topics
from memopro.notebook.candidate import MERGED, Candidate
from memopro.notebook.notebook import Notebook
from memopro.notebook.pages import ARCHIVE, CONFLICTS, NOTES, OVERVIEW, Scope, escaped, link
from memopro.notebook.statements import Statement
from memopro.notebook.weaving import weave

_NEAREST, _COMPARED = 30, 3  # rules sift the nearest, and the model reads a few
_DONE = "done"  # if both are back after a merge, the owner has undone it
_CONFLICT_HELP = (
    "Each pair cannot both be true. Correct or delete one in its page, or delete its line here to keep both."
)

Pair = tuple[Statement, Statement]


@dataclass
class Dreamt:
    merged: int = 0
    corrected: int = 0
    conflicts: int = 0
    promoted: int = 0
    moved: int = 0
    archived: list[str] = field(default_factory=list)
    change: str | None = None


class Dream:
    """One serves one dream."""

    def __init__(
        self, notebook: Notebook, nli: Nli, settings: NotebookSettings, progress: Progress = unwatched
    ) -> None:
        self._notebook, self._nli, self._settings, self._progress = notebook, nli, settings, progress
        notebook.sync()
        self._copy, self._dreamt = Candidate(notebook), Dreamt()
        self._gone: set[int] = set()
        self._settled: list[str] = []
        loops = notebook.memory.loops()
        # Taking a loop's line away would drop a reminder or a decision, and taking its closer away would reopen it.
        self._in_loops = {entry.text for loop in loops for entry in (*loop.entries, loop.closed_by) if entry}
        self._ages = {entry.text: entry.key for entry in notebook.memory.entries()}

    def run(self, publish: bool = True) -> Dreamt:
        """The slow part holds no lock. If the owner edits meanwhile, nothing is published."""
        conflicts = self._review(self._copy.statements())
        self._shorten_overviews()
        self._archive({one.page for pair in conflicts for one in pair})
        self._mark(conflicts)
        for scope in self._copy.scopes():
            found = topics.topics_of(self._copy, self._notebook, scope)
            topics.update_index(self._copy, scope, found)
            topics.update_wiki(self._copy, self._notebook, scope, found)
        self._copy.validate()
        if publish:
            self._publish()
        return self._dreamt

    def _publish(self) -> None:
        done = self._dreamt
        counts = {
            "merge": done.merged,
            "correct": done.corrected,
            "promote": done.promoted,
            "archive": len(done.archived),
        }
        message = ", ".join(f"{verb} {count}" for verb, count in counts.items() if count) or "update the topics"
        with self._notebook.shelf.locked():
            done.change = self._notebook.shelf.change(f"Dream: {message}", *self._copy.changes())
            for key in self._settled:
                self._notebook.state("REPLACE INTO verdicts VALUES (?, ?)", key, _DONE)
            self._notebook.sync()

    def _review(self, statements: Sequence[Statement]) -> list[Pair]:
        conflicts, pairs = [], list(self._near_pairs(statements))
        for done, (one, other) in enumerate(pairs):
            self._progress("Comparing notes", done, len(pairs))
            if {id(one), id(other)} & self._gone:
                continue
            # A project may well differ from another, or from its owner's habit.
            scopes, verdict = {Scope.of_page(one.page), Scope.of_page(other.page)}, self._verdict(one, other)
            if verdict == "conflict":
                conflicts += [(one, other)] * (len(scopes) == 1 and not self._correct(one, other))
            elif verdict not in ("apart", _DONE) and len(scopes) == 1:
                self._merge(one, other, verdict)
            elif verdict == "same" and Scope() not in scopes:
                self._promote(one, other)
        return [pair for pair in conflicts if not set(map(id, pair)) & self._gone]

    def _near_pairs(self, statements: Sequence[Statement]) -> Iterator[Pair]:
        """The nearest first, with the older of each first."""
        by_text = {entry.text: entry for entry in self._notebook.memory.entries()}
        known = [one for one in statements if one.text in by_text]
        known.sort(key=lambda one: self._ages[one.text])
        found = self._notebook.memory.vectors([by_text[one.text] for one in known])
        known = [one for one in known if by_text[one.text] in found]
        vectors, near = np.array([found[by_text[one.text]] for one in known]), {}
        for n in range(len(known)):
            cosines = np.einsum("nd,d->n", vectors, vectors[n])
            close = (m for m in map(int, np.argsort(-cosines)[:_NEAREST]) if m != n and cosines[m] >= comparing.NEAR)
            for m in islice((m for m in close if comparing.may_relate(known[n], known[m])), _COMPARED):
                near[min(n, m), max(n, m)] = cosines[m]
        for n, m in sorted(near, key=lambda pair: (-round(float(near[pair]), 3), pair)):
            yield known[n], known[m]

    def _verdict(self, one: Statement, other: Statement) -> str:
        """Kept, so that only what has changed since the last dream is read, and a dream that was stopped resumes."""
        check_stop_signal()
        state, key = self._notebook.state, digest([one.text, other.text])
        if rows := state(
            "SELECT verdict FROM verdicts WHERE pair IN (?, ?) ORDER BY verdict != ?", key, _key(one, other), _DONE
        ):
            return rows[0][0]
        state("REPLACE INTO verdicts VALUES (?, ?)", key, verdict := comparing.compare(self._nli, one.text, other.text))
        return verdict

    def _merge(self, one: Statement, other: Statement, verdict: str) -> None:
        options = {"same": [other, one], "first covers": [other], "second covers": [one]}[verdict]
        options.sort(key=lambda statement: pages.section(statement.page) == OVERVIEW)
        for dropped in options:
            kept = one if dropped is other else other
            # A line may go if its loop lives on in the other, or if nothing but the page is lost.
            if self._retire(
                dropped, "merged", (one, other), dropped.text == kept.text or self._share_a_loop(one, other)
            ):
                self._dreamt.merged += 1
                return

    def _correct(self, older: Statement, newer: Statement) -> bool:
        """Only a line that says that things have changed may replace another."""
        is_update = comparing.announces_change(newer.text) and not comparing.announces_change(older.text)
        if corrected := is_update and self._retire(older, "out of date", (older, newer)):
            self._dreamt.corrected += 1
        return corrected

    def _promote(self, one: Statement, other: Statement) -> None:
        home, names = f"{NOTES}/lessons.md", [Scope.of_page(own.page).name for own in (one, other)]
        if one.is_fixed or other.is_fixed or self._copy.is_protected(home):
            return
        if all(comparing.is_general(own.text, names) for own in (one, other)):
            self._copy.add(home, f"- {escaped(one.text)}")
            self._retire(one, "promoted", (one, other), True)
            self._retire(other, "promoted", (one, other), one.text == other.text or self._share_a_loop(one, other))
            self._dreamt.promoted += 1

    def _retire(self, statement: Statement, why: str, pair: Pair, loop_lives_on: bool = False) -> bool:
        archive = Scope.of_page(statement.page).page(ARCHIVE, MERGED)
        if (
            statement.is_fixed
            or self._copy.is_protected(archive)
            or (statement.text in self._in_loops and not loop_lives_on)
        ):
            return False
        self._copy.retire(statement, why)
        self._gone.add(id(statement))
        self._settled.append(_key(*pair))
        return True

    def _share_a_loop(self, one: Statement, other: Statement) -> bool:
        """Or are in two that stand the same."""
        loops = self._notebook.memory.loops()
        states = [
            {loop.is_open for loop in loops if any(e.text == own.text for e in loop.entries)} for own in (one, other)
        ]
        return bool(states[0]) and states[0] == states[1]

    def _shorten_overviews(self) -> None:
        """An overview opens every conversation. What is at its end moves into a note."""
        for scope in self._copy.scopes():
            own = [one for one in self._copy.statements() if one.page == scope.page(OVERVIEW) and not one.is_fixed]
            for one in own[self._settings.overview_lines :]:
                if not self._copy.is_protected(home := scope.page(NOTES, f"{pages.slug(one.heading or 'details')}.md")):
                    self._copy.add(home, f"- {escaped(one.text)}")
                    self._copy.remove(one)
                    self._dreamt.moved += 1

    def _archive(self, contested: set[str]) -> None:
        notebook, copy = self._notebook, self._copy
        uses = dict(notebook.state("SELECT page, time FROM uses"))
        limit = notebook.clock() - self._settings.archive_days * 86400
        for page, status in pages.walk(notebook.shelf.root):
            if pages.section(page) != NOTES or max(status.st_mtime, uses.get(page, 0)) > limit or page in contested:
                continue
            scope = Scope.of_page(page)
            home = scope.page(ARCHIVE, page.removeprefix(scope.page(NOTES) + "/"))
            if (
                page not in copy.texts
                or copy.is_protected(page)
                or home in copy.texts | copy.was
                or copy.is_linked(page)
            ):
                continue
            if not any(
                note.text in self._in_loops for note in pages.notes_of(copy.texts[page], notebook.shelf.path(page))
            ):
                copy.put(home, copy.texts[page])
                copy.put(page, "")
                self._dreamt.archived.append(page)

    def _mark(self, conflicts: Sequence[Pair]) -> None:
        homes = {one.text: one.page for one in self._copy.statements()}
        for scope in self._copy.scopes():
            page = scope.page(CONFLICTS)
            lines = [
                "- "
                + " OR: ".join(f"{escaped(own.text)} ({link(homes.get(own.text, own.page), page)})" for own in pair)
                for pair in conflicts
                if Scope.of_page(pair[0].page) == scope
            ]
            head = ["# To confirm", f"<!-- {_CONFLICT_HELP} -->"] if lines else []
            self._copy.put(page, text := weave(self._copy.texts.get(page, ""), [*head, *lines]))
            self._dreamt.conflicts += sum(line in text for line in lines)


def refresh_wiki(notebook: Notebook, scope: Scope) -> None:
    """The part of a dream that needs no model, for after a turn."""
    copy = Candidate(notebook)
    topics.update_wiki(copy, notebook, scope, topics.topics_of(copy, notebook, scope))
    notebook.shelf.change("Update the wiki", *copy.changes())


def _key(one: Statement, other: Statement) -> str:
    return digest(["settled", sorted([one.text, other.text])])
