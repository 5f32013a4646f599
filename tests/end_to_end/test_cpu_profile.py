"""The default profile, with its real models."""

import json
from datetime import date, timedelta

import pytest

from memopro import Agent, Memory

pytestmark = pytest.mark.models

DIARY = [
    "The kitchen radio hisses on every station.",
    "Promised Aunt Flo I'd post her the binoculars.",
    "Borrowed a pressure washer from the Nguyens.",
    "My brother-in-law has to repaint his canoe.",
    "Meant to oil the porch swing, but I've dropped the idea.",
    "The sofa has a torn seam that I should stitch.",
    "Tried a new aerial on the radio, and it made no difference.",
    "Aunt Flo rang to say the binoculars arrived safely.",
]


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    """Eight telling lines in a thousand."""
    acts, things = (
        ["Washed", "Put away", "Picked up", "Dried", "Moved"],
        ["the plates", "a mug", "the towels", "my keys"],
    )
    lines = [
        f"{acts[n % 5]} {things[n % 4]} and {acts[n // 5 % 5].lower()} {things[n // 25 % 4]}." for n in range(1000)
    ]
    lines[100:900:100] = DIARY
    path = tmp_path_factory.mktemp("diary") / "diary.txt"
    path.write_text("".join(f"{date(2026, 1, 1) + timedelta(n // 5)} {line}\n" for n, line in enumerate(lines)))
    memory = Memory()
    assert memory.remember(path).added == 1000
    return memory


def test_only_the_wearers_own_unfinished_matters_are_open(memory):
    assert [loop.text for loop in memory.loops()] == [DIARY[0], DIARY[2], DIARY[5]]


@pytest.mark.parametrize(("seen", "word"), [("radio", "hisses"), ("couch", "seam"), ("pressure washer", "Nguyens")])
def test_an_object_or_its_synonym_cues_its_open_matter(memory, seen, word):
    assert word in memory.cue(seen).text


@pytest.mark.parametrize("seen", ["binoculars", "canoe", "porch swing", "mug", "giraffe"])
def test_anything_else_gets_silence(memory, seen):
    assert memory.cue(seen) is None


def test_a_loan_is_a_matter_though_nothing_is_said_of_its_return():
    loans = ["Borrowed a ladder from Sam.", "I lent my bike pump to the lad downstairs."]
    memory = Memory()
    for note in (*loans, "Lent a hand with the dishes.", "Lent Tom my jigsaw, got it back today."):
        memory.remember(text=note)
    assert [loop.text for loop in memory.loops()] == loans
    memory.remember(text="Took the ladder back to Sam.")
    assert [loop.text for loop in memory.loops()] == loans[1:]


def test_a_jotted_note_is_a_matter_and_a_jotted_deed_is_not():
    memory = Memory()
    for note in ("The tap drips.", "Sharpen hedge shears.", "Mow the lawn.", "Fed the cat.", "The sofa is comfy."):
        memory.remember(text=note)
    assert [loop.text for loop in memory.loops()] == ["The tap drips.", "Sharpen hedge shears.", "Mow the lawn."]
    assert "drips" in memory.cue("faucet").text


def test_a_stated_duty_is_a_matter_and_a_figure_of_speech_is_not():
    duties = [
        "The kitchen sink is clogged and I have to clear it.",
        "The porch light has gone, so I need to get a bulb.",
    ]
    others = [
        "I have to say the new sofa is really very comfortable.",
        "I must have left the window open all of last night.",
    ]
    memory = Memory()
    for note in (*duties, *others):
        memory.remember(text=note)
    assert [loop.text for loop in memory.loops()] == duties


def test_search_finds_a_line_by_its_meaning(memory):
    assert memory.search("ripped couch", k=1)[0].entry.text == DIARY[5]


def test_the_demo_speaks_once_about_the_open_matter_while_it_is_in_view(memopro, tmp_path):
    done = memopro("demo", "--json", "--trace", tmp_path / "trace.json")
    assert done.returncode == 0, done.stderr
    (said,) = map(json.loads, done.stdout.splitlines())
    assert 11 <= said["t"] <= 16 and "brake light" in said["text"]
    loops = json.loads((tmp_path / "trace.json").read_text())["loops"]
    assert [(loop["state"], "coffee cup" in loop["text"]) for loop in loops] == [("closed", True), ("open", False)]


@pytest.mark.slow
def test_once_downloaded_it_streams_with_no_network(memopro, monkeypatch):
    assert memopro("doctor").returncode == 0
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = memopro("demo", "--json", "--mode", "streaming")
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 1), done.stderr


@pytest.mark.slow
def test_on_real_footage_it_speaks_until_the_matter_is_settled(real_clips):
    memory, clip = Memory(), real_clips / "homes-laundry.mp4"
    memory.remember(text="The washing machine's filter is clogged and I have to clear it.")
    (reminder,) = Agent(memory).watch(clip)
    assert "filter" in reminder.text
    memory.remember(text="Cleared the washing machine's filter.")
    assert list(Agent(memory).watch(clip)) == []
