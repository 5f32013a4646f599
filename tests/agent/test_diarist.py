from datetime import timedelta

import pytest
from fakes import NOW, ScriptedChat, new_finder, note, open_texts, tell
from footage import numbered
from PIL import Image

from memopro.agent.diarist import Diarist
from memopro.errors import ReplyError
from memopro.memory.entry import CAMERA
from memopro.memory.search.retrievers import GraphRetriever, RagRetriever
from memopro.video.frames import Frame

CAPTIONS = ("A mug is on the desk.", "A cat is on the sofa.", "A pan is on the stove.")


def notes(diarist, images):
    return [found for t, image in enumerate(images) if (found := diarist.note(Frame(t, image)))]


def test_each_scene_gets_one_dated_caption_and_a_flurry_is_not_many_scenes():
    scenes = [1] * 6 + [14, 112, 14, 112] + [112] * 3
    found = notes(Diarist(ScriptedChat(*CAPTIONS), "walk", NOW), map(numbered, scenes))
    assert [(one.id, one.text) for one in found] == list(zip(["walk@0", "walk@6", "walk@10"], CAPTIONS, strict=True))
    assert (found[1].time, found[1].speaker) == (NOW + timedelta(seconds=6), CAMERA)


def test_a_covered_lens_is_not_captioned():
    model = ScriptedChat(*CAPTIONS)
    assert (notes(Diarist(model, "walk", NOW), [Image.new("RGB", (64, 48))] * 9), model.asked) == ([], [])


def test_a_failed_caption_is_kept_as_a_failure_and_the_next_scene_goes_on():
    diarist = Diarist(ScriptedChat(ReplyError("Cut off."), CAPTIONS[0]), "walk", NOW)
    assert [one.id for one in notes(diarist, map(numbered, [1] * 5 + [14]))] == ["walk@5"]
    assert "0 s of walk" in str(diarist.failures[0])


def test_a_caption_can_be_searched_but_opens_settles_and_cues_nothing(memory):
    tell(memory, note("Mend the tap", 3), note("Mended the tap", 1, speaker=CAMERA))
    tell(memory, note("Mend the gate", 1, speaker=CAMERA))
    retriever = GraphRetriever(memory, 5)
    assert open_texts(memory) == ["Mend the tap"]
    assert new_finder(memory).search("gate", 1)[0].entry.text == "Mend the gate"
    assert not any(hit.entry.is_observed for hit in retriever.recall(("gate", "tap")).hits)


@pytest.mark.parametrize("retriever", [GraphRetriever, RagRetriever])
def test_no_number_of_captions_crowds_a_note_out_of_recall(memory, retriever):
    tell(
        memory,
        note("A crack runs down the mug from Ann", 9),
        *(note(f"See the mug {n}", speaker=CAMERA) for n in range(60)),
    )
    assert [hit.entry.text for hit in retriever(memory, 5).recall(("mug",)).hits] == [
        "A crack runs down the mug from Ann"
    ]


def test_the_model_is_told_what_was_spotted_and_what_it_leaves_out_is_listed():
    model = ScriptedChat(CAPTIONS[0])
    (found,) = notes(Diarist(model, "walk", NOW, lambda image: ["mug", "keys"]), [numbered(5)])
    assert "mug, keys" in model.asked[0][0][-1].text
    assert found.text == "A mug is on the desk. Perhaps also: keys."
