"""The Python API: a memory, and an agent that watches with it."""

from collections.abc import Iterator
from datetime import datetime
from os import PathLike
from pathlib import Path

from memopro.agent.trace import Trace
from memopro.agent.watching import report_failures, watch
from memopro.assembly import MEMORY_ROLES, Assembly
from memopro.config import Config
from memopro.memory.intake import Tally
from memopro.memory.loops import Loop
from memopro.memory.readers import read_path, read_text
from memopro.memory.retrievers import Hit
from memopro.proposals.drafts import Evidence, Reminder
from memopro.video.source import open_video


class Memory:
    """A memory kept in a folder, which is made if need be. With no folder, nothing is stored."""

    def __init__(self, folder: str | PathLike[str] | None = None, config: Config | None = None) -> None:
        self._assembly = Assembly(config or Config.load())
        self._memory = self._assembly.memory(None if folder is None else Path(folder).expanduser())
        self._retriever, self._gate = self._assembly.retriever(self._memory), self._assembly.gate(self._memory)

    def remember(self, *paths: str | PathLike[str], text: str | None = None) -> Tally:
        """Add files, folders or one typed note. The result counts what was `added`, `skipped` and `removed`."""
        sources = [source for path in paths for source in read_path(Path(path).expanduser())]
        sources += [] if text is None else [read_text(text)]
        self._assembly.download(MEMORY_ROLES)
        return self._memory.remember([sources], datetime.now())[0]

    def search(self, query: str, k: int = 5) -> list[Hit]:
        """The best entries first. A hit has a `score`, and an `entry` with an `id`, `text` and `time`."""
        return self._retriever.search(query, k) if k > 0 else []

    def cue(self, *objects: str) -> Evidence | None:
        """What seeing these objects would bring up: its dated `text`, and the ids of its `sources`."""
        names = tuple(name.strip().lower() for name in objects)
        return self._gate.choose(names, self._retriever.recall(names)).evidence

    def loops(self) -> list[Loop]:
        """The open loops, oldest first. Each has an `id`, `kind`, `text` and `cues`."""
        return [loop for loop in self._memory.loops() if loop.is_open]

    def forget(self, *ids: str) -> None:
        """Delete entries, and all that was derived from them."""
        self._memory.forget(ids)


class Agent:
    """Watches with a memory, under that memory's config unless given another."""

    def __init__(self, memory: Memory, config: Config | None = None) -> None:
        self._memory = memory._memory
        self._assembly = memory._assembly if config is None else Assembly(config)

    def watch(self, video: str | PathLike[str]) -> Iterator[Reminder]:
        """Each reminder as it is spoken, with its `t`, `text`, `objects` and `evidence`.

        Every call starts with nothing said. If any decision failed, MemoproError is raised after the last reminder.
        """
        assembly = self._assembly
        source = open_video(Path(video).expanduser(), assembly.config.video.reader)
        assembly.download()
        trace = Trace(Path(video).stem, "api", assembly.config)
        for decision in watch(assembly.agent(self._memory), assembly.sampler(), source.each_second(), trace):
            if decision.reminder:
                yield decision.reminder
        report_failures(trace)
