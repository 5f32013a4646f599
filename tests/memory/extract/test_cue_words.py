import re
from types import SimpleNamespace

import numpy as np
import pytest
from fakes import WordEmbedder

from memopro.memory.extract.cue_words import Namer
from memopro.memory.extract.placer import Placer
from memopro.models.text.line_reader import HEADS, Word


@pytest.fixture(autouse=True)
def few_kinds(tmp_path, monkeypatch):
    (tmp_path / "kinds.txt").write_text("# heading\nkettle\nvacuum cleaner\n")
    monkeypatch.setattr("memopro.memory.extract.cue_words.KINDS", tmp_path / "kinds.txt")


def cues(text, aliases=(), kind=None, **odds):
    words = [
        Word(*word.span(), odds.get(word[0], 0), alias=float(word[0] in aliases)) for word in re.finditer(r"\w+", text)
    ]
    reader = SimpleNamespace(concerns=lambda pairs: [0.99 if name == kind else 0.1 for _, name in pairs])
    return Namer(WordEmbedder(), reader).cues(text, words)


def test_neighbouring_words_are_one_cue_and_the_surest_comes_first():
    assert cues("The shed has a broken Bike pump.", shed=0.6, Bike=0.6, pump=0.9) == ("bike pump", "shed")


def test_an_unlikely_word_is_no_cue_whatever_comes_before_it():
    assert cues("The shoes under the desk are worn.", shoes=0.9, desk=0.1) == ("shoes",)


@pytest.mark.parametrize(("odds", "expected"), [(0.3, ("gate",)), (0.01, ())])
def test_the_likeliest_word_stands_in_only_if_it_is_possible(odds, expected):
    assert cues("See to the gate.", gate=odds) == expected


@pytest.mark.parametrize(("kind", "expected"), [("vacuum cleaner", "vacuum cleaner"), (None, "dyson")])
def test_a_brand_becomes_the_kind_that_the_reader_accepts_or_else_stays(kind, expected):
    assert cues("The Dyson won't vacuum.", aliases=["Dyson"], kind=kind, Dyson=1) == (expected,)


def test_a_room_at_home_is_a_place_only_for_a_note_that_names_it():
    placer, odds = Placer(WordEmbedder()), dict.fromkeys(HEADS["place"], 0.0)
    assert placer.places("Defrost the freezer.", odds | {"kitchen": 1.0}) == ()
    assert placer.places("Once I'm in the utility room, fold it.", odds | {"laundry room": 1.0}) == ("laundry room",)
    assert placer.places("Out of milk.", odds | {"supermarket": 1.0}) == ("supermarket",)


def test_the_embedder_cannot_overrule_the_reader_on_a_room_that_the_note_names():
    placer, odds = Placer(embedder := WordEmbedder()), dict.fromkeys(HEADS["place"], 0.0)
    for_none = 99.0 * np.eye(len(odds))[0]
    weights = np.outer(for_none, embedder.passages([note := "While in the garage, find the pegs."])[0])
    placer._fitted = {"embedder": embedder.settings.name, "trust": 1, "weights": weights, "bias": for_none}
    assert placer.places(note, odds | {"garage": 0.8, "none": 0.2}) == ("garage",)
    assert placer.places(note, odds | {"garage": 0.3, "none": 0.7}) == ()
