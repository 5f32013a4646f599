"""Times the page at a phone's size, with 25,000 notes and 300 open matters. It needs `chromium` on the PATH.

PYTHONPATH=tests/support python -m eval.page_speed [--notes 25000] [--matters 300] [--runs 5]

The tests' stand-ins read the notes and search them, so the figures are those of the page, the server and the store.
"""

import argparse
import importlib
import random
import shutil
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from playwright.sync_api import CDPSession, Page, sync_playwright

from memopro import Config
from memopro.assembly import Assembly
from memopro.memory.entry import Note, Source
from memopro.memory.ledger.places import PLACES
from memopro.memory.memory import Memory
from memopro.web.auth.access import Access
from memopro.web.server import Server
from memopro.web.server_state import Home
from memopro.web.sockets import listen

Times = tuple[float, float, float]
"""Milliseconds: by the clock, of the server's processor, and of the page's own thread."""

_DOINGS = "Walked past,Read about,Talked over,Photographed,Dreamt of,Wrote to Sam about,Looked for,Laughed at".split(
    ","
)
_SUBJECTS = "rivers,old trains,the weather,chess,gardens,bread,the election,birds,a concert,maps".split(",")
# Resolves in the frame after the one in which the selector first matches so many.
_SHOWN = """([act, selector, count]) => new Promise((resolve) => {
  const start = act ? performance.now() : 0;
  if (act) document.querySelector(act).click();
  const painted = () => resolve(performance.now() - start);
  const isThere = () => document.querySelectorAll(selector).length >= count;
  const look = () => (isThere() ? setTimeout(painted) : requestAnimationFrame(look));
  requestAnimationFrame(look);
})"""


def year_of_notes(notes: int, matters: int) -> list[Note]:
    """A fifth as many matters again have been done. A third of the open ones have a date."""
    chance, now = random.Random(0), datetime.now()
    texts = [f"{chance.choice(_DOINGS)} {chance.choice(_SUBJECTS)}, entry {n}" for n in range(notes - matters * 6 // 5)]
    found = [Note(text, time=now - timedelta(chance.uniform(0, 365))) for text in texts]
    for n in range(matters * 6 // 5):
        due = f" due:{(now + timedelta(chance.randrange(-10, 60))).date()}" * (n % 3 == 0)
        when = now - timedelta(chance.uniform(11, 365))
        found.append(Note(f"Repair the thing{n}{due}", time=when, box="open" if n < matters else "ticked"))
    return found


@contextmanager
def served(memory: Memory) -> Iterator[str]:
    fakes, access, assembly = importlib.import_module("fakes"), Access(), Assembly(Config.load())
    vars(assembly).update(finder=fakes.new_finder, reads_questions=False)
    with listen("127.0.0.1", 0) as listener, closing(Home(assembly, assembly.notebook(memory))) as home:
        server = Server(home, access)
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/?token={access.token}"
        finally:
            home.events.close()
            server.should_exit = True
            thread.join()


def actions(page: Page, devtools: CDPSession, address: str) -> Iterator[tuple[str, Times]]:
    def clocks() -> tuple[float, float]:
        metrics = {one["name"]: one["value"] for one in devtools.send("Performance.getMetrics")["metrics"]}
        return time.process_time(), metrics["TaskDuration"]

    def shown(act: str | None, selector: str, count: int = 1) -> Times:
        server, browser = clocks()
        if not act:
            page.goto(address, wait_until="commit")
        wall, after = page.evaluate(_SHOWN, [act, selector, count]), clocks()
        return wall, 1000 * (after[0] - server), 1000 * (after[1] - browser * bool(act))

    page.goto("about:blank")
    yield "Load the page, to Today's matters", shown(None, "#matters li")
    page.wait_for_timeout(500)
    yield "Open a matter", shown("#matters .item", "#details[open] h2")
    page.keyboard.press("Escape")
    first = page.locator("#matters li").first.get_attribute("data-id")
    yield "Tick one off, until it has gone", shown("#matters .tick", f'#matters:not(:has([data-id="{first}"]))')
    page.wait_for_timeout(1500)
    yield "Open Notes", shown('#bar [href="#notes"]', "#days li")
    yield "Earlier notes", shown("#days > .row button", "#days li", 120)
    page.get_by_label("Search your notes").fill("old trains")
    yield "Search", shown("#search button", "#found li")
    yield "Open Watch, to what it looks for", shown('#bar [href="#watch"]', "#looking li")
    yield "Open the inbox", shown('#bar [href="#inbox"]', "#proposals article")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=25_000)
    parser.add_argument("--matters", type=int, default=300)
    parser.add_argument("--runs", type=int, default=5)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        memory = importlib.import_module("fakes").new_memory(Path(scratch))
        memory.remember([[Source(None, tuple(year_of_notes(given.notes, given.matters)))]], datetime.now())
        for loop, place in zip(memory.loops()[::4], sorted(PLACES)[:12] * given.matters, strict=False):
            memory.aim(loop.id, None, [place])
        print(f"{given.notes:,} notes, {sum(loop.is_open for loop in memory.loops())} open matters")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 390, "height": 844}, service_workers="block")
        page.set_default_timeout(0)
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        times: dict[str, list[Times]] = {}
        with served(memory) as address:
            for name, ms in (one for _ in range(given.runs) for one in actions(page, devtools, address)):
                times.setdefault(name, []).append(ms)
        print(f"{'Median milliseconds':36}   clock  server    page")
        for name, own in times.items():
            print(f"{name:36}", *(f"{statistics.median(column):7.0f}" for column in zip(*own, strict=True)))


if __name__ == "__main__":
    main()
