"""One conversation. Messages are only ever added, so that each request begins with the one before it."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date
from functools import partial

from memopro.assistant.asides import Aside, pick, prompt
from memopro.assistant.keeping import worth_keeping
from memopro.assistant.own_tools import OwnTools
from memopro.assistant.recall import Recollection
from memopro.assistant.toolbox import Toolbox
from memopro.config.sections import AssistantSettings
from memopro.errors import InputError, MemoproError, ReplyError
from memopro.memory.answering import ANSWERED_FROM, NOTHING, Answerer
from memopro.memory.entry import Entry
from memopro.memory.loops import Loop
from memopro.memory.persona import Persona
from memopro.memory.threads import closed_since, open_ids
from memopro.memory.words import stems, words
from memopro.models.tools import Remark, ToolModel
from memopro.notebook.changes import Sources
from memopro.notebook.dream import refresh_wiki
from memopro.notebook.pages import Scope

log = logging.getLogger(__name__)

MAX_MESSAGE_CHARS = 20_000
_CANDIDATES, _SHOWN, _ASIDE_TOKENS, _QUERY_CHARS = 12, 4, 60, 2000
_TASK_MESSAGES = 3


@dataclass(frozen=True)
class Answer:
    text: str
    sources: tuple[Entry, ...]
    tools: tuple[str, ...]
    _closed: Future[list[Loop]] = field(repr=False, compare=False)

    @property
    def closed(self) -> list[Loop]:
        """The matters that the message settled. This waits until it has been kept."""
        return self._closed.result()


class Conversation:
    """`is_capable`: the model is large enough to filter notes and to tell what is worth keeping.

    One that is not, and has no tools, is not trusted with a question about the notes: the answerer takes those.
    `question_in` gives a message's questions.
    """

    def __init__(
        self,
        model: ToolModel,
        is_capable: bool,
        answerer: Answerer,
        question_in: Callable[[str], str],
        recollection: Recollection,
        sources: Sources,
        own: OwnTools,
        toolbox: Toolbox,
        settings: AssistantSettings,
        persona: Persona | None = None,
    ) -> None:
        self._model, self._is_capable, self._recollection, self._sources = model, is_capable, recollection, sources
        self._own, self._toolbox, self._settings, self._notebook = own, toolbox, settings, recollection.notebook
        scope, self._overview = recollection.scope, recollection.overview()
        values = {
            "workspace": scope.folder and scope.name,
            "overview": self._overview,
            "traits": persona.traits() if persona else [],
            "has_tools": bool(toolbox.tools),
        }
        self._system = prompt("system", today=date.today(), **values)
        self._persona, self._answerer, self._question_in = persona, answerer, question_in
        self._remarks: list[Remark] = []
        self._task: list[str] = []
        self._keeper, self._keeping = ThreadPoolExecutor(1), Future[list[Loop]]()
        self._keeping.set_result([])

    def say(self, message: str, is_own: bool = True) -> Answer:
        """A turn that fails leaves the conversation as it was. Only the user's own words are kept."""
        if not 0 < len(message := message.strip()) <= MAX_MESSAGE_CHARS:
            raise InputError(f"A message must have 1 to {MAX_MESSAGE_CHARS:,} characters. Put a long text in a file.")
        self._keeping.result()
        self._notebook.keep_up()
        self._own.cited, self._own.wrote = [], False
        self._task = [*self._task, message[:_QUERY_CHARS]][-_TASK_MESSAGES:]
        remarks = [*self._remarks, Remark("user", message)]
        may_keep = is_own and self._toolbox.permission("remember") == "allow"
        keep = partial(self._keep, message * may_keep, open_ids(self._notebook.memory))
        if question := is_own and self._for_the_answerer(message):
            # What the message itself tells is part of the answer.
            (keeping := self._keeper.submit(keep, None)).result()
            self._keeping, found = keeping, self._quote(question, remarks)
        else:
            found = self._show_notes(message, remarks)
            try:
                self._work(remarks)
            finally:
                self._keeping = self._keeper.submit(keep, self._aside(remarks))
        tools = [remark.calls[0].name for remark in remarks[len(self._remarks) :] if remark.role == "tool"]
        self._remarks, cited = remarks, tuple(dict.fromkeys([*found, *self._own.cited]))
        self._notebook.used(cited)
        self._recollection.finder.learn(message[:_QUERY_CHARS])
        return Answer(remarks[-1].text, cited, tuple(tools), self._keeping)

    @property
    def results(self) -> list[Remark]:
        """What the tools that act have answered."""
        return self._toolbox.results

    def close(self) -> None:
        """Waits for what is being kept."""
        self._keeper.shutdown()
        self._keeping.result()

    def _for_the_answerer(self, message: str) -> str:
        """Its question, unless that names nothing ("And why?"), or a connected source has news for the model."""
        if self._is_capable or self._toolbox.tools or not stems(question := self._question_in(message)[:_QUERY_CHARS]):
            return ""
        self._sources.look(scope := self._recollection.scope)
        return "" if self._sources.untold(scope, self._task) else question

    def _quote(self, question: str, remarks: list[Remark]) -> list[Entry]:
        account = self._answerer.answer(question, self._recollection.search(question, ANSWERED_FROM), date.today())
        said = set(words(question))
        if account.text == NOTHING and said & {"you", "your"} and not said & {"i", "my", "we", "our", "know"}:
            self._work(remarks)  # it is asked of the assistant, and not of the memory
            return []
        contested = " Another note contradicts that." * bool(self._recollection.contested(account.sources))
        remarks.append(Remark("assistant", account.text + contested))
        return list(account.sources)

    def _show_notes(self, message: str, remarks: list[Remark]) -> list[Entry]:
        found, feelings = self._prefetch(message, remarks), self._persona.feelings_in(message) if self._persona else []
        if found or feelings:
            remarks.append(Remark("user", prompt("notes", lines=self._recollection.lines(found), feelings=feelings)))
        return found

    def _work(self, remarks: list[Remark]) -> None:
        told = []
        for _ in range(self._settings.max_calls):
            self._sources.look(self._recollection.scope)
            fresh = [one for one in self._sources.untold(self._recollection.scope, self._task) if one not in told]
            if changes := [*self._own.changed_files(), *fresh]:
                remarks.append(Remark("user", prompt("changed", changes=changes)))
                told += fresh
            reply = self._model.converse(self._system, remarks, self._toolbox.tools, self._settings.max_tokens)
            remarks += [reply, *map(self._toolbox.run, reply.calls)]
            if not reply.calls:
                self._sources.mark_told(told)
                return
        raise ReplyError(
            f"The model was still calling tools after {self._settings.max_calls} turns (assistant.max_calls)."
        )

    def _prefetch(self, message: str, remarks: Sequence[Remark]) -> list[Entry]:
        found = self._recollection.search(message[:_QUERY_CHARS], _CANDIDATES)
        if found and (aside := self._aside(remarks)):
            try:
                return pick(aside, prompt("filter", entries=found), found)
            except ReplyError as error:
                log.warning("The notes were filtered without the model. %s", error)
        return self._answerer.relevant(message[:_QUERY_CHARS], found)[:_SHOWN]

    def _aside(self, remarks: Sequence[Remark]) -> Aside | None:
        return partial(self._ask_aside, tuple(remarks)) if self._is_capable else None

    def _ask_aside(self, remarks: Sequence[Remark], question: str) -> Remark:
        return self._model.converse(
            self._system, [*remarks, Remark("user", question)], self._toolbox.tools, _ASIDE_TOKENS
        )

    def _keep(self, message: str, were_open: set[str], aside: Aside | None) -> list[Loop]:
        scope = self._recollection.scope
        try:
            kept = [] if self._own.wrote else worth_keeping(message, aside)
            for sentence in kept:
                log.info("Kept in %s: %s", self._notebook.write(sentence, scope, "conversations"), sentence)
            for one in {Scope(), scope} if kept or self._own.wrote else ():
                refresh_wiki(self._notebook, one)
        except MemoproError as error:
            log.warning("What you said may not have been kept. %s", error)
        closed = closed_since(self._notebook.memory, were_open)
        return [loop for loop in closed if self._recollection.own(loop.entries[:1])]
