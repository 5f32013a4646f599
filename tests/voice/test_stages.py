from concurrent.futures import Executor, Future

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memopro.voice.stages import Stage, Stages


class AtOnce(Executor):
    def submit(self, work, *arguments):
        (done := Future()).set_result(work(*arguments))
        return done


class Rig:
    def __init__(self):
        self.now, self.done, self.revision = 0.0, [], 0
        self.stages = Stages(self, lambda: self.now, AtOnce())

    def match(self, text):
        self.done.append("match")
        return text

    def anticipate(self, text):
        self.done.append("anticipate")
        return text

    def search(self, text):
        self.done.append("search")
        return text, self.revision

    def is_current(self, result):
        return result[1] == self.revision

    def say(self, text):
        self.stages.speech()
        self.stages.words(text)
        self.stages.silence()

    def wait(self, seconds):
        self.now += seconds
        self.stages.tick()


@pytest.mark.parametrize(
    ("silence", "stage", "steps"),
    [
        (0.199, Stage.tail, 1),
        (0.2, Stage.anticipation, 2),
        (0.399, Stage.anticipation, 2),
        (0.4, Stage.searching, 3),
    ],
)
def test_each_stage_does_its_own_work(silence, stage, steps):
    (rig := Rig()).say("where are my keys")
    rig.wait(silence)
    assert (rig.stages.stage, rig.stages.silent_s) == (stage, silence)
    assert rig.done == ["match", "anticipate", "search"][:steps]


def test_nothing_is_left_to_do_when_the_turn_ends_even_if_it_gains_a_question_mark():
    (rig := Rig()).say("where are my keys")
    rig.wait(0.5)
    rig.stages.words("Where are my keys?")
    assert (rig.stages.finish()[0], len(rig.done), rig.stages.stage) == ("where are my keys", 3, Stage.idle)


def test_speech_that_resumes_cancels_the_anticipation():
    (rig := Rig()).say("where are")
    rig.wait(0.3)
    rig.stages.speech()
    rig.wait(5)
    assert (rig.stages.stage, rig.stages.silent_s, rig.done) == (Stage.listening, 0, ["match", "anticipate"])
    rig.say("where are my keys")
    rig.wait(0.5)
    assert (rig.stages.finish()[0], rig.done[2:]) == ("where are my keys", ["match", "anticipate", "search"])


def test_words_that_arrive_late_are_still_searched():
    (rig := Rig()).say("where are my")
    rig.wait(0.6)
    rig.stages.words("where are my keys")
    assert rig.stages.finish()[0] == "where are my keys"


def test_a_memory_that_changed_during_the_turn_is_searched_again():
    (rig := Rig()).say("where are my keys")
    rig.wait(0.5)
    rig.revision = 1
    assert rig.stages.finish() == ("where are my keys", 1)


@given(st.lists(st.sampled_from(["speech", "silence", 0.1, 0.3, "", "one", "one two"])))
def test_whatever_happens_the_result_is_that_of_the_last_words(events):
    rig, last = Rig(), ""
    for event in events:
        if isinstance(event, float):
            rig.wait(event)
        elif event in ("speech", "silence"):
            getattr(rig.stages, event)()
        else:
            rig.stages.words(last := event)
    assert rig.stages.finish() == ((last, 0) if last else None)
