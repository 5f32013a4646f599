import re

import pytest

from memopro.memory.cue_words import cues_of
from memopro.models.line_reader import Word


def cues(text, **odds):
    return cues_of(text, [Word(*word.span(), odds.get(word[0], 0)) for word in re.finditer(r"\w+", text)])


def test_neighbouring_words_are_one_cue_and_the_surest_comes_first():
    assert cues("The shed has a broken Bike pump.", shed=0.2, Bike=0.1, pump=0.9) == ("bike pump", "shed")


def test_the_likeliest_word_stands_in_where_none_is_likely():
    assert cues("Ring the plumber.", Ring=0.001, plumber=0.004) == ("plumber",)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Use up the soup in the freezer.", ("soup", "freezer")),
        ("The soup is at the back of my old freezer.", ("soup", "freezer")),
        ("Make soup, and then buy a freezer.", ("soup",)),
    ],
)
def test_an_unlikely_word_is_a_cue_only_where_the_thing_is_kept_there(text, expected):
    assert cues(text, soup=0.9, freezer=0.02) == expected


def test_a_place_that_the_reader_rules_out_is_no_cue():
    assert cues("Use up the soup in the morning.", soup=0.9, morning=0.001) == ("soup",)
