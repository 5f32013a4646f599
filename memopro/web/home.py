"""All that one server holds: a memory, its inbox, its watches, and the work that goes on between requests."""

import logging
import shutil
import tempfile
import threading
import time
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from memopro.agent.chores import Chore
from memopro.assembly import Assembly
from memopro.errors import MemoproError
from memopro.memory.memory import Memory
from memopro.web.events import Events
from memopro.web.notes import Notes
from memopro.web.watches import Watches

log = logging.getLogger(__name__)

_DUE_EVERY_S = 30


class Home:
    def __init__(self, assembly: Assembly, memory: Memory) -> None:
        self.assembly, self.memory, self.events = assembly, memory, Events()
        self.inbox, self.retriever = assembly.inbox(memory), assembly.retriever(memory)
        self.notes, self.watches = Notes(memory), Watches(memory)
        self.uploads = Path(tempfile.mkdtemp(prefix="memopro-"))  # its owner's alone
        self.searching = threading.Semaphore(2)  # more would only take the cores from a watch
        memory.on_forget.append(self.watches.forget)
        self._revision, self._looked, self._complaint = memory.store.revision(), -float("inf"), ""
        self._chore = Chore(self._look_around)

    def close(self) -> None:
        self._chore.close()
        self.watches.close()
        self.notes.close()
        self.inbox.record.close()
        shutil.rmtree(self.uploads, ignore_errors=True)

    def _look_around(self) -> bool:
        """Another process may have written, and a loop may have fallen due."""
        try:
            if has_changed := self._revision != (revision := self.memory.store.revision()):
                self._revision = revision
                self.events.send("memory")
            if has_changed or time.monotonic() - self._looked >= _DUE_EVERY_S:
                self._looked = time.monotonic()
                self._raise_due()
        except MemoproError as error:
            if str(error) != self._complaint:
                log.warning("%s", error)
            self._complaint = str(error)
        return False

    def _raise_due(self) -> None:
        for said in self.inbox.raise_due(asked=False) if self.assembly.config.proposals.checks else []:
            self.events.send("reminder", said.to_json() | {"watch": None, "proposal": said.proposal})
            self.events.send("inbox")


async def _home(request: Request) -> Home:
    return request.app.state.home


AtHome = Annotated[Home, Depends(_home)]
