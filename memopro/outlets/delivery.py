"""Hands reminders to their outlets without holding up the next decision."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Protocol

from memopro.errors import MemoproError
from memopro.proposals.drafts import Reminder

log = logging.getLogger(__name__)


class Outlet(Protocol):
    def send(self, reminder: Reminder) -> None: ...


@contextmanager
def delivering(outlets: Sequence[Outlet]) -> Iterator[Callable[[Reminder], None]]:
    """Each outlet gets them in order. A failure is told at once, and raised once the rest have been tried."""
    failures: list[MemoproError] = []

    def send(outlet: Outlet, reminder: Reminder) -> None:
        try:
            outlet.send(reminder)
        except MemoproError as error:
            failures.append(error)
            log.warning("%s", error)

    with ExitStack() as stack:
        lanes = [(outlet, stack.enter_context(ThreadPoolExecutor(1))) for outlet in outlets]

        def deliver(reminder: Reminder) -> None:
            for outlet, lane in lanes:
                lane.submit(send, outlet, reminder)

        yield deliver
    if failures:
        raise MemoproError(f"{len(failures)} reminder(s) were printed but not delivered. {failures[0]}")
