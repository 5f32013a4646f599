from datetime import date

import pytest
from fakes import WordEmbedder, new_memory, view
from listeners import KeywordNli, conversation, talk

from memopro.agent.messages import toned_round
from memopro.agent.perception.sight import Sight
from memopro.errors import InputError
from memopro.memory.collections.persona import Feeling
from memopro.proposals.drafts import Evidence
from memopro.voice.feelings import Feelings

IMPATIENT, ANXIOUS = "Hurry up.", "I'm worried about my meeting with Priya at work."


def traits(memory):
    return [node.text for node in memory.persona.traits()]


def test_a_trait_takes_three_conversations_and_the_end_of_the_third():
    talk(memory := new_memory(), IMPATIENT, IMPATIENT, IMPATIENT)
    talk(memory, IMPATIENT)
    with conversation(memory) as listening:
        assert listening.end_turn(IMPATIENT).id and traits(memory) == []
    (asked,) = talk(memory, "Where is the kettle?")
    assert [(node.text, len(node.evidence)) for node in asked.persona] == [("often impatient", 5)]


def test_anxiety_about_one_person_comes_back_only_when_they_are_named(memory):
    for _ in range(3):
        talk(memory, ANXIOUS)
    named, general = talk(memory, "When do I see Priya?", "What meetings do I have at work?")
    assert ([node.text for node in named.persona], general.persona) == (["anxious about priya"], ())
    talk(memory, "I'm worried about the rent.")
    assert traits(memory) == ["often anxious"]


def test_a_question_is_stored_only_as_the_evidence_of_a_feeling_and_is_never_an_answer():
    shown, asked = talk(new_memory(), "Will the printer hurry up?", "What of the printer?")
    assert shown.id and (asked.id, asked.answer) == (None, "I have nothing on that.")


def test_the_owner_deletes_a_node_or_its_evidence(memory):
    ids = [talk(memory, IMPATIENT, ANXIOUS)[0].id for _ in range(3)]
    persona = memory.persona
    memory.forget(ids[:1])
    assert traits(memory) == []
    persona.forget([node.id for node in persona.feelings_in("Priya")])
    assert [node.text for node in persona.nodes()] == ["impatient for a moment"]
    with pytest.raises(InputError, match="no node"):
        persona.forget(["cheerful"])
    persona.forget(None)
    talk(memory, IMPATIENT)
    assert (traits(memory), len(list(memory.entries()))) == ([], 6)


def test_another_speakers_feelings_are_not_the_wearers():
    with conversation(memory := new_memory()) as listening:
        listening.end_turn(ANXIOUS, speaker="Ann")
    assert memory.persona.nodes() == []


def test_a_feeling_has_its_object_and_cause_and_tone_decides_words_that_only_lean():
    feelings = Feelings(WordEmbedder(), KeywordNli())
    assert feelings.read("I'm worried about my boss because she never replies.", None) == Feeling(
        "anxious", "boss", "my boss because she never replies"
    )
    leaning = "Be quick."
    assert (feelings.read(leaning, 0.3), feelings.read(leaning, 0.9).emotion) == (None, "impatient")


def test_the_generator_is_told_only_of_feelings_that_bear_on_its_evidence():
    talk(memory := new_memory(), ANXIOUS, "Mend the lamp for Priya.", "Mend the tap.")
    _, lamp, tap = (Evidence(entry.text, (entry,), "thing") for entry in memory.entries())
    asked = [toned_round(memory.persona, view(), Sight(), one, [], date.min)[-1].text for one in (lamp, tap)]
    assert ["anxious about priya" in text for text in asked] == [True, False]


@pytest.mark.parametrize(
    ("text", "about"),
    [
        ("Yeah, I'm worried about the rent.", "rent"),
        ("I'm worried about Dr. Patel.", "patel"),
        ("Mark makes me worried at work.", "mark"),
        ("i'm worried about my meeting with sam at work", "sam"),
        ("Hurry up, I can't wait.", None),
    ],
)
def test_the_object_of_a_feeling(text, about):
    assert Feelings(WordEmbedder(), KeywordNli()).read(text, None).about == about


def test_a_feeling_is_found_by_a_first_name_and_a_correction_takes_out_its_words():
    (turn,) = talk(memory := new_memory(), "I'm worried about Priya Rao.")
    assert [node.about for node in memory.persona.feelings_in("Is Priya in?")] == ["priya rao"]
    memory.correct(turn.id, "I'm worried.")
    assert [(node.emotion, node.about, node.cause) for node in memory.persona.nodes()] == [("anxious", None, None)]
