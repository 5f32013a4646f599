"""Builds the parts that a config names, and joins them. Each model is loaded once, however many agents use it."""

import logging
from collections.abc import Callable, Collection
from datetime import date, datetime
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from memopro.agent.background import Chore
from memopro.agent.diarist import Diarist
from memopro.agent.gate_shortcuts import Sparing
from memopro.agent.gates import Gate, LedgerGate, LlmGate, Ungated, Unrepeated
from memopro.agent.generators import Forgetful, Generator, Patient, QuotingGenerator, TwoPartGenerator, VlmGenerator
from memopro.agent.grammar import DECISION
from memopro.agent.messages import ROUNDS, Today, deciding_round, toned_round
from memopro.agent.perception.cue_vectors import CueVectors, forgetting_cues
from memopro.agent.perception.last_seen import Sightings
from memopro.agent.perception.perceivers import Perceiver, VlmPerceiver
from memopro.agent.perception.recorder import Recorder
from memopro.agent.perception.spotter import Spotter, everyday_things
from memopro.agent.perception.taught_cues import Taught
from memopro.agent.step import Agent
from memopro.assistant.note_picker import states_something
from memopro.config import Config, own_code
from memopro.config.models import ModelSettings
from memopro.config.sections import AGENT_PARTS, Mode
from memopro.errors import BrokenPartError, InputError, ReplyError
from memopro.io.extras import has
from memopro.memory.collections.persona import Persona
from memopro.memory.extract.cue_words import Namer
from memopro.memory.extract.extractor import Extractor, NoExtractor
from memopro.memory.extract.indexer import Progress, unwatched
from memopro.memory.extract.llm_extractor import LlmExtractor
from memopro.memory.extract.local_extractor import LocalExtractor
from memopro.memory.extract.placer import Placer
from memopro.memory.extract.reply_cache import ReplyCache
from memopro.memory.extract.screen import Screen
from memopro.memory.ledger.loops import watch_list
from memopro.memory.ledger.threads import Visible
from memopro.memory.memory import Memory
from memopro.memory.pictures.pictures import Recording
from memopro.memory.search.answerer import Answerer
from memopro.memory.search.finder import Finder
from memopro.memory.search.retrievers import GraphRetriever, NoRetriever, RagRetriever, Recalls, Retriever
from memopro.memory.store.database import Store
from memopro.models.deferred_chat import DeferredChat
from memopro.models.device import share_cores
from memopro.models.downloads.hub import fetch_all, require_torch, told
from memopro.models.local.adapter import check_adapter, trained_prompt
from memopro.models.prompts import Prompts
from memopro.models.speech.recogniser import Recogniser
from memopro.models.speech.voiceprints import Voiceprints
from memopro.models.text.embedder import Embedder
from memopro.models.text.line_reader import LineReader
from memopro.models.text.nli import Nli
from memopro.models.text.pair_reader import PairReader
from memopro.models.text.reranker import Reranker
from memopro.models.vision.image_text import ImageText
from memopro.notebook.dream.comparer import Comparer
from memopro.notebook.dream.dream import Dream
from memopro.notebook.notebook import Notebook
from memopro.notebook.sources.changes import Sources
from memopro.orders.answers import Lookups
from memopro.orders.clerk import Clerk
from memopro.orders.intents import Intents
from memopro.parts import Kit, OwnPart
from memopro.proposals.checks.checks import Checks, NoChecks
from memopro.proposals.checks.writer import Writer
from memopro.proposals.inbox import Inbox
from memopro.proposals.record import Record, forgetting_in
from memopro.text.plurals import counted
from memopro.video.samplers import SAMPLERS, Sampler
from memopro.voice.audio.speakers import Speakers
from memopro.voice.feelings import Feelings

log = logging.getLogger(__name__)

_NOTEBOOK_LOOK_S = 2
MEMORY_ROLES = ("embedder", "extractor")
_RETRIEVERS: dict[str, Callable[[Memory, int], Retriever]] = {
    "graph": GraphRetriever,
    "rag": RagRetriever,
    "none": NoRetriever,
}


class Assembly:
    """Assemblies that are given the same `made` share their models."""

    def __init__(self, config: Config, made: dict[Any, Any] | None = None) -> None:
        self.config, self._made = config, {} if made is None else made
        self.prompts = Prompts(config.prompts)
        if any(model.quantize for model in config.models.values()):
            share_cores()
        self.stopping: Event = self.shared(Event)
        self.embedder: Embedder = self.shared(Embedder, config.memory.embedder)
        self.reader: LineReader = self.shared(LineReader, config.memory.reader)
        self.image_text: ImageText = self.shared(ImageText, config.perceiver.spotter)
        self.nli: Nli = self.shared(Nli, config.nli)
        self.recogniser: Recogniser = self.shared(Recogniser, config.voice.recogniser, config.voice.language)
        self.chats = {name: self.chat(settings) for name, settings in config.models.items()}
        self._screen = Screen(config.memory.embedder.name)
        namer, placer = self.shared(Namer, self.embedder, self.reader), self.shared(Placer, self.embedder)
        self._local_extractor = LocalExtractor(self._screen, self.reader, namer, placer)

    @property
    def spotter_name(self) -> str:
        """Whose vectors an example has."""
        return "@".join(filter(None, [self.config.perceiver.spotter.name, self.config.perceiver.spotter.revision]))

    def in_mode(self, mode: Mode | None) -> "Assembly":
        video = self.config.video.model_copy(update={"mode": mode or self.config.video.mode})
        return Assembly(self.config.model_copy(update={"video": video}), self._made)

    def shared(self, kind: Callable[..., Any], *settings: Any) -> Any:
        """Making a model loads nothing: that waits for its first use."""
        return self._made.setdefault((kind, *settings), kind(*settings))

    def chat(self, settings: ModelSettings) -> DeferredChat:
        return self.shared(DeferredChat, settings, self._at_once(settings), self.stopping)

    def own_code(self, role: str) -> own_code.OwnCode | None:
        settings = getattr(self.config, role)
        return own_code.load(role, settings.part, settings.options) if settings.part else None

    def own_identity(self, role: str) -> dict[str, Any] | None:
        """All that a part of the user's own may depend on, as far as that can be known. It may ask any model."""
        if not (code := self.own_code(role)):
            return None
        unasked = self.config.judge.model if role in AGENT_PARTS else None
        models = {name: told(one) for name, one in self.config.models.items() if name != unasked}
        return code.identity() | {"models": models}

    def own_or(self, role: str, builtin: Any, memory: Memory | None = None, today: Today = date.today) -> Any:
        """The user's own part for this role, if the config names one."""
        code = self.own_code(role)
        return OwnPart(role, code, Kit(builtin, self.config, self._named_chat, memory, today)) if code else builtin

    def _named_chat(self, name: str) -> DeferredChat:
        if name not in self.chats:
            raise BrokenPartError(f'Your part asks for the model "{name}". Add it to models: {", ".join(self.chats)}.')
        return self.chats[name]

    def roles(self) -> dict[str, ModelSettings]:
        """The model behind each role that this config uses in watching."""
        config, chats = self.config, self.config.models
        extractors = {"local": config.memory.reader, "llm": chats[config.memory.model]}
        perceivers = {"spotter": config.perceiver.spotter, "vlm": chats[config.perceiver.model]}
        gates = {"ledger": config.memory.reader, "llm": chats[config.gate.model], "none": None}
        roles = {
            "embedder": config.memory.embedder,
            "extractor": extractors[config.memory.extractor] if self._extracts() else None,
            "perceiver": perceivers[config.perceiver.kind],
            "gate": gates[config.gate.kind],
            "generator": None if config.only_quotes else self.generator_model,
        }
        return {role: settings for role, settings in roles.items() if settings}

    @property
    def generator_model(self) -> ModelSettings:
        model, adapter = self.config.models[self.config.generator.model], self.config.generator.adapter
        return model.model_copy(update={"adapter": adapter}) if adapter else model

    @property
    def reads_questions(self) -> bool:
        """Whoever puts the embedder on a server wants no model in this process for a search."""
        return bool(self.config.search.reranked) and not self.config.memory.embedder.url

    def check_libraries(self, only: Collection[str] | None = None) -> None:
        """Before gigabytes are fetched, or hours spent, for a model that could not run."""
        for role, model in self.roles().items():
            is_chat = model in (*self.config.models.values(), self.generator_model)
            if is_chat and not model.url and (only is None or role in only):
                require_torch(model.name)

    def download(self, only: Collection[str] | None = None) -> None:
        self.check_libraries(only)
        wanted = [settings for role, settings in self.roles().items() if only is None or role in only]
        fetch_all(wanted + [self.config.search.reranker, self.config.pair_reader] * self.reads_questions)
        if only is None and (generator := self.generator_model).adapter and not generator.url:
            check_adapter(generator.adapter, generator, self.config.generator.prompt)

    def memory(self, folder: Path | None, passed_over: Callable[[ReplyError], None] | None = None) -> Memory:
        """With `passed_over`, a line that the llm extractor fails on is reported there, and stops nothing."""
        store = Store(folder)
        memory = Memory(store, self.embedder, self._extractor(store, passed_over), self.config.memory.ledger)
        if folder:
            memory.on_forget += [partial(forgetting_in, folder), partial(forgetting_cues, folder)]
        return memory

    def inbox(self, memory: Memory) -> Inbox:
        """Its record is the caller's to close."""
        record = Record(memory.folder, lambda: memory.clock())
        return Inbox(self.config.proposals, memory, record)

    def notebook(self, memory: Memory) -> Notebook:
        assert memory.folder
        return Notebook(memory.folder, memory)

    def sources(self, notebook: Notebook) -> Sources:
        return Sources(notebook, self.embedder, self.config.notebook)

    def dream(self, notebook: Notebook, progress: Progress = unwatched) -> Dream:
        return Dream(notebook, self.comparer(), self.config.notebook, progress)

    def comparer(self) -> Comparer:
        return Comparer(self.nli, self.shared(PairReader, self.config.pair_reader, "statements"))

    def agent(
        self,
        memory: Memory,
        today: Today = date.today,
        with_answers: bool = False,
        record: Record | None = None,
    ) -> Agent:
        """With no record it starts with nothing said."""
        if (self.config.oracle.evidence or self.config.oracle.window) and not with_answers:
            raise InputError("The oracle settings need a data set's answers. Use them with `memopro bench run`.")
        settings = self.config.proposals
        checks = Checks(settings, memory, record or Record(None)) if settings.checks else NoChecks()
        retriever = self.retriever(memory, today)
        perceiver = self.own_or("perceiver", self._perceiver(memory, checks), memory, today)
        writer = Writer(memory, today)
        generator = self._generator(memory, today, writer)
        return Agent(perceiver, retriever, self.gate(memory, today), generator, checks, writer)

    def diarist(self, name: str, start: datetime) -> Diarist:
        settings, perceiver = self.config.models[self.config.diary.model], self.config.perceiver
        spot = partial(everyday_things, self.image_text) if perceiver.kind == "spotter" and not settings.url else None
        if spot and not has("local"):
            return Diarist(None, name, start, spot)
        fetch_all([settings, perceiver.spotter] if spot else [settings])
        return Diarist(self.chat(settings), name, start, spot)

    def recorder(self, memory: Memory, recording: Recording) -> Recorder | None:
        """None where no picture is to be kept."""
        if not (memory.pictures and (most_mb := self.config.diary.pictures_mb)):
            return None
        fetch_all([self.config.perceiver.spotter])
        return Recorder(self.image_text, self.spotter_name, memory.pictures, recording, most_mb * 1e6)

    def sightings(self, memory: Memory) -> Sightings | None:
        return Sightings(self.image_text, self.spotter_name, memory.pictures) if memory.pictures else None

    def sampler(self) -> Sampler:
        video = self.config.video
        return SAMPLERS[video.mode](video.stride_s, video.frames)

    def retriever(self, memory: Memory, today: Today = date.today) -> Recalls:
        return self.own_or("retriever", self._retriever(memory), memory, today)

    def _retriever(self, memory: Memory) -> Retriever:
        memory.check_readable()
        return _RETRIEVERS[self.config.retriever.kind](memory, self.config.retriever.k)

    def finder(self, memory: Memory) -> Finder:
        search, reranks = self.config.search, self.reads_questions and self.config.retriever.kind == "graph"
        reranker = self.shared(Reranker, search.reranker) if reranks else None
        return Finder(memory, self._retriever(memory), self.config.pool, reranker, search.reranked)

    def load_for_questions(self) -> None:
        if self.reads_questions:
            self.shared(Reranker, self.config.search.reranker).scores("Where?", ["Here."])
            self.shared(PairReader, self.config.pair_reader, "questions").read([("Where?", "Here.")])

    def answerer(self, memory: Memory, visible: Visible = list) -> Answerer:
        reader = self.shared(PairReader, self.config.pair_reader, "questions") if self.reads_questions else None
        return Answerer(memory, reader, visible)

    def clerk(self, memory: Memory, finder: Finder, visible: Visible = list) -> Clerk:
        """It is the caller's to close."""
        inbox, intents, sightings = self.inbox(memory), Intents(memory.embedder), self.sightings(memory)
        lookups = Lookups(inbox, intents, finder, sightings.last if sightings else lambda _: None, visible)
        # With no reader in this process, whatever keeps a conversation's notes has the last word.
        has_reader = isinstance(memory.extractor, LocalExtractor)
        is_statement = partial(states_something, self.reader) if has_reader else bool
        return Clerk(inbox, intents, lookups, self.answerer(memory).relevant, is_statement, visible)

    def persona(self, memory: Memory) -> Persona | None:
        return memory.persona if self.config.persona.use else None

    def speakers(self, memory: Memory) -> Speakers:
        return Speakers(memory.voices, self.shared(Voiceprints).of, self.config.voice.same_voice)

    def feelings(self) -> Feelings | None:
        return self.shared(Feelings, self.embedder, self.nli) if self.config.persona.learn else None

    def gate(self, memory: Memory, today: Today = date.today) -> Gate:
        return self.own_or("gate", self._gate(memory, today), memory, today)

    def _gate(self, memory: Memory, today: Today) -> Gate:
        settings = self.config.gate
        if settings.kind == "none":
            return Ungated()
        gate: Gate = LedgerGate(memory, self.reader, self._local_extractor)
        if settings.kind == "llm":
            gate = LlmGate(memory, self.chats[settings.model], today, self.prompts)
            # Without a ledger, any line might be the one.
            if settings.reuse and self.config.memory.ledger:
                return Sparing(gate, memory, self._screen, today)
        return Unrepeated(gate) if settings.reuse else gate

    def _at_once(self, model: ModelSettings) -> int:
        return self.config.memory.concurrency if model.url else 1

    def _extracts(self) -> bool:
        return self.config.memory.ledger or self.config.retriever.kind == "graph"

    def _extractor(self, store: Store, passed_over: Callable[[ReplyError], None] | None) -> Extractor:
        settings = self.config.memory
        if not self._extracts():
            return NoExtractor()
        if settings.extractor == "local":
            return self._local_extractor
        model = self.config.models[settings.model]
        replies = ReplyCache(store, self.chats[settings.model], model.adapter or model.name, self._at_once(model))
        return LlmExtractor(replies, self.prompts, passed_over)

    def _perceiver(self, memory: Memory, checks: Checks | NoChecks) -> Perceiver:
        settings = self.config.perceiver
        if settings.kind == "vlm":
            if unused := sum(lesson.in_use for lesson in memory.lessons()):
                log.warning("A VLM perceiver does not use the %s that you taught.", counted(unused, "example"))
            return VlmPerceiver(self.chats[settings.model], settings.reuse, self.prompts)
        cues, places = (
            partial(_cues, memory, checks, CueVectors(self.image_text, memory)),
            partial(_places, memory, checks),
        )
        resting = partial(_resting_cues, memory, checks)
        taught = Taught(self.image_text, self.spotter_name, memory.lessons)
        return Spotter(
            self.image_text,
            cues,
            self.config.spotting_threshold,
            settings.reuse,
            resting,
            places,
            taught,
            idles=settings.reuse,
        )

    def _generator(self, memory: Memory, today: Today, writer: Writer) -> Generator:
        settings, model = self.config.generator, self.chat(self.generator_model)
        was_flagged = settings.prompt == "brief" and trained_prompt(self.generator_model) == "flagged"
        asking = ROUNDS["flagged" if was_flagged else settings.prompt]
        if settings.prompt == "full":
            persona = None if settings.adapter else self.persona(memory)  # an adapter is asked only as it was trained
            asking = partial(partial(toned_round, persona) if persona else deciding_round, prompts=self.prompts)
        form = self.prompts.form("decide", DECISION)
        generator: Generator = VlmGenerator(model, settings.needs_evidence, today, asking, form)
        if self.config.only_quotes:
            generator = QuotingGenerator(writer)
        elif settings.only_decides:
            generator = TwoPartGenerator(model, writer, self.config.speaking_threshold, self.prompts)
        generator = self.own_or("generator", generator, memory, today)
        generator = Patient(generator, settings.wait_s) if settings.wait_s else generator
        return generator if settings.sees_said else Forgetful(generator)


def keeping_up(notebook: Notebook) -> Chore:
    """For a command that runs for long, during which the owner may edit."""
    return Chore(notebook.keep_up, _NOTEBOOK_LOOK_S)


def _resting_cues(memory: Memory, checks: Checks | NoChecks) -> dict[str, str]:
    resting = checks.resting(memory.loops())
    return {name: why.reason for loop, why in resting.items() for name in (*loop.cues, *loop.places)}


def _cues(memory: Memory, checks: Checks | NoChecks, vectors: CueVectors) -> list[str]:
    vectors.keep()
    resting = checks.resting(loops := memory.loops())
    return watch_list([loop for loop in loops if loop not in resting])


def _places(memory: Memory, checks: Checks | NoChecks) -> list[str]:
    resting = checks.resting(loops := memory.loops())
    return list(dict.fromkeys(at for loop in loops if loop.is_open and loop not in resting for at in loop.places))
