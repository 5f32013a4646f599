"""Builds the parts that a config names, and joins them. Each model is loaded once, however many agents use it."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from memopro.agent.gates import Gate, LedgerGate, LlmGate, Unrepeated
from memopro.agent.generators import Generator, TwoPartGenerator, VlmGenerator
from memopro.agent.perceivers import Perceiver, Spotter, VlmPerceiver
from memopro.agent.step import Agent
from memopro.agent.wording import Writer
from memopro.config import Config
from memopro.config.models import ModelSettings
from memopro.memory.extraction import Extractor
from memopro.memory.llm_extractor import LlmExtractor
from memopro.memory.local_extractor import LocalExtractor
from memopro.memory.memory import Memory
from memopro.memory.replies import Replies
from memopro.memory.retrievers import GraphRetriever, RagRetriever, Retriever
from memopro.memory.screen import Screen
from memopro.memory.store import Store
from memopro.models.chat import ChatModel
from memopro.models.deferred import DeferredChat
from memopro.models.embedder import Embedder
from memopro.models.hub import fetch_all
from memopro.models.image_text import ImageText
from memopro.models.line_reader import LineReader
from memopro.proposals.checks import NoChecks, Once
from memopro.video.samplers import SAMPLERS, Sampler

MEMORY_ROLES = ("embedder", "extractor")


class Assembly:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.embedder = Embedder(config.memory.embedder)
        self.reader = LineReader(config.memory.reader)
        self.chats: dict[str, ChatModel] = {name: DeferredChat(settings) for name, settings in config.models.items()}
        self._local_extractor = LocalExtractor(Screen(config.memory.embedder.name), self.reader)

    def roles(self) -> dict[str, ModelSettings]:
        """The model behind each role that this config uses."""
        config, chats = self.config, self.config.models
        roles = {
            "embedder": config.memory.embedder,
            "extractor": config.memory.reader if config.memory.extractor == "local" else chats[config.memory.model],
            "perceiver": config.perceiver.spotter
            if config.perceiver.kind == "spotter"
            else chats[config.perceiver.model],
            "gate": config.memory.reader if config.gate.kind == "ledger" else chats[config.gate.model],
            "generator": chats[config.generator.model],
        }
        return roles | ({"writer": chats[config.generator.writer]} if config.generator.kind == "two-part" else {})

    def download(self, only: Collection[str] | None = None) -> None:
        fetch_all(settings for role, settings in self.roles().items() if only is None or role in only)

    def memory(self, folder: Path | None) -> Memory:
        store = Store(folder)
        return Memory(store, self.embedder, self._extractor(store), self.config.memory.ledger)

    def agent(self, memory: Memory) -> Agent:
        checks = Once() if self.config.proposals.once else NoChecks()
        retriever = self.retriever(memory)
        return Agent(self._perceiver(memory), retriever, self.gate(memory), self._generator, checks)

    def sampler(self) -> Sampler:
        return SAMPLERS[self.config.video.mode]()

    def retriever(self, memory: Memory) -> Retriever:
        memory.check_readable()
        kind = GraphRetriever if self.config.retriever.kind == "graph" else RagRetriever
        return kind(memory, self.config.retriever.k)

    def gate(self, memory: Memory) -> Gate:
        settings = self.config.gate
        gate: Gate = LedgerGate(memory, self.reader, self._local_extractor)
        if settings.kind == "llm":
            gate = LlmGate(memory, self.chats[settings.model])
        return Unrepeated(gate) if settings.reuse else gate

    @cached_property
    def image_text(self) -> ImageText:
        return ImageText(self.config.perceiver.spotter)

    def _extractor(self, store: Store) -> Extractor:
        settings = self.config.memory
        if settings.extractor == "local":
            return self._local_extractor
        model = self.config.models[settings.model]
        at_once = settings.concurrency if model.url else 1
        return LlmExtractor(Replies(store, self.chats[settings.model], model.adapter or model.name, at_once))

    def _perceiver(self, memory: Memory) -> Perceiver:
        settings = self.config.perceiver
        if settings.kind == "vlm":
            return VlmPerceiver(self.chats[settings.model])
        return Spotter(self.image_text, memory.watch_list, settings.threshold)

    @cached_property
    def _generator(self) -> Generator:
        settings = self.config.generator
        if settings.kind == "vlm":
            return VlmGenerator(self.chats[settings.model], settings.needs_evidence)
        return TwoPartGenerator(self.chats[settings.model], Writer(self.chats[settings.writer]), settings.threshold)
