from dataclasses import replace
from pathlib import Path

import pytest
from fakes import NOW, new_memory, note, tell

from memopro.proposals.checks.validation import says_back
from memopro.proposals.checks.writer import Writer
from memopro.proposals.drafts import Evidence
from memopro.rl.states.targets import reminder


def remembered(*notes):
    tell(memory := new_memory(), *notes)
    return Writer(memory, NOW.date), sorted(memory.entries(), key=lambda entry: entry.order)


def heard(*notes, draft=None, part=None, thing="tap"):
    writer, entries = remembered(*notes)
    evidence = Evidence("", (replace(entries[0], part=1, text=part),) if part else tuple(entries), thing)
    return writer.faithful(draft, evidence) if draft else writer.word(evidence)


def test_no_unfaithful_draft_of_the_evaluation_passes():
    pairs = []
    for line in (Path(__file__).parents[2] / "eval" / "wording.txt").read_text("utf-8").splitlines():
        if " | " in line:
            text = line.split(" | ")[1]
        elif line.startswith("- "):
            pairs.append((line[2:], text))
    assert len(pairs) > 40 and [pair for pair in pairs if says_back(*pair)] == []


@pytest.mark.parametrize(
    ("text", "draft", "passes"),
    [
        ("Do not take the pills with alcohol", "Don’t take your pills with alcohol.", True),
        ("I need to clean my oven", "Remember to clean the oven.", True),
        ("I'm out of tea. Jo owes me £2.50", "You are out of tea; Jo owes you £2.50.", True),
        ("Take 2.5 ml", "Take 2, 5 ml.", False),
        ("Set the freezer to -18", "Set the freezer to 18.", False),
        ("Pay €20", "Pay $20.", False),
        ("Take vitamin A", "Take the vitamin.", False),
        ("No, eat the soup", "No eat the soup.", False),
        ("Sell the car?", "Sell the car.", False),
        ("I put salt in the tea", "Remember to put salt in the tea.", False),
        ("I told Jo you can keep it", "You told Jo you can keep it.", False),
        ("I need the drill", "I need the drill.", False),
    ],
)
def test_only_the_note_said_back_passes(text, draft, passes):
    assert says_back(draft, text) == passes


def test_what_an_adapter_is_taught_to_say_passes_unless_it_was_cut_short():
    short, long = "My tap drips. I was told not to touch it", f"Take the pills {'and so on ' * 13}but not with wine"
    assert [says_back(reminder(text), text) for text in (short, long)] == [True, False]


@pytest.mark.parametrize(
    ("text", "days", "source"),
    [
        ("Bins out tomorrow", 0, "note"),
        ("Bins out tomorrow", 1, "note from yesterday"),
        ("Pay within two weeks", 4, "note from Friday"),
        ("Ring Jo on Friday", 7, "note from 23 June"),
        ("It broke three days ago", 365, "note from 30 June 2025"),
        ("Take one every morning", 9, "note"),
    ],
)
def test_words_that_depend_on_their_day_are_given_it(text, days, source):
    assert heard(note(text, days)) == f"Your {source} says: “{text}.”"


def test_even_the_notes_own_tomorrow_is_not_said_days_later():
    assert heard(note("Bins out tomorrow", 3), draft="Bins out tomorrow.").startswith("Your note from Saturday")


def test_a_later_note_that_may_change_the_matter_is_read_too():
    notes = note("Mend the tap", 9), note("Still the tap, by Friday", 3), note("Still the tap", 1)
    assert heard(*notes, draft="Mend the tap.") == (
        "Your note says: “Mend the tap.” Then, on Saturday: “Still the tap, by Friday.”"
    )


def test_of_several_notes_the_one_that_the_draft_speaks_of_is_quoted():
    notes = note("Washed a cup", 2), note("Never mix the pills with wine", 1)
    assert heard(*notes, draft="Mix the pills with wine.") == "Your note says: “Never mix the pills with wine.”"


def test_a_long_note_loses_only_whole_sentences_that_bear_on_nothing():
    chatter = "We walked along the river and talked about the garden. " * 4
    said = heard(
        note(f"{chatter}Dr. Rao gave me pills. They are blue. {chatter}Never with wine. 5 mg is all."), thing="pill"
    )
    assert said.endswith("Dr. Rao gave me pills. They are blue. … Never with wine. 5 mg is all.”")
    assert said.count("river") == 1


@pytest.mark.parametrize(
    ("text", "part", "alone"),
    [
        ("Oil the hinge and return the ladder", "return the ladder", True),
        ("Gate squeaks. Tap drips.", "Tap drips", True),
        ("Pick up lemons and the tahini", "the tahini", False),
        ("Do not oil the hinge or paint the gate", "paint the gate", False),
        ("If it rains, shut the shed and cover the bike", "cover the bike", False),
        ("On Friday ring Jo and pay the rent", "pay the rent", False),
    ],
)
def test_one_matter_of_a_note_is_said_alone_only_if_the_rest_cannot_change_it(text, part, alone):
    wanted = f"Your note says: “{part}.”" if alone else f"About “{part}”, your note says: “{text}.”"
    assert heard(note(text), part=part) == wanted


def test_a_heading_and_a_speaker_are_kept_where_the_words_need_them():
    assert heard(note("grapes", heading="Never for the dog"), draft="Remember: grapes.") == (
        "Your note under “Never for the dog” says: “grapes.”"
    )
    assert heard(note("I owe Jo 5", speaker="Sam"), draft="You owe Jo 5.") == "Your note says: “Sam: I owe Jo 5.”"


def test_errands_for_one_place_are_one_list_that_loses_nothing():
    writer, (soup, bags, eggs) = remembered(
        note("Soup for tomorrow.", 1), note("Get milk and bin bags", 0.2), note("No more eggs or ham", 0.1)
    )
    entries = [replace(bags, part=2, text="bin bags"), soup, replace(eggs, part=2, text="ham")]
    assert writer.word_list("shop", entries) == (
        "At the shop: bin bags; Soup for tomorrow (noted yesterday); ham (in “No more eggs or ham”)."
    )
    assert writer.word_list("kitchen", entries[:1]) == "In the kitchen: bin bags."
