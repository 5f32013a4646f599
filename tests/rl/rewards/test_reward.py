import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny_training import state

from memopro.agent.grammar import parse_decision
from memopro.errors import ModelError, ReplyError
from memopro.models.journal import Journal
from memopro.rl.rewards.reward import Reward, Rollout
from memopro.rl.states.state import KINDS
from memopro.rl.states.targets import SILENCE, reminder, speech

MEND = "seen | Mend the tap."


class Judge:
    sees, settings = False, SimpleNamespace(url="served")

    def __init__(self, verdict=lambda words: "GOOD"):
        self.verdict, self.asked = verdict, []

    def identity(self):
        return "scripted"

    def label(self, words, memories, frames):
        self.asked.append(words)
        return self.verdict(words)


def fail(words):
    raise ReplyError("No verdict.")


@pytest.fixture
def rewarding(tmp_path):
    return lambda judge, most_failures=10: Reward(judge, None, Journal(tmp_path / "verdicts"), 4, most_failures)


def rewards(reward, *rollouts):
    return [one.reward for one in reward(rollouts)]


@pytest.mark.parametrize(("verdict", "earned"), [("GOOD", 1), ("BASIC", -1), ("BAD", -1), ("NON_MEMORY", -1)])
def test_a_timely_reminder_earns_only_if_it_is_good(rewarding, verdict, earned):
    assert rewards(rewarding(Judge(lambda words: verdict)), Rollout(state(), MEND)) == [earned]


@pytest.mark.parametrize("kind", KINDS[1:])
def test_right_silence_earns_and_a_false_fire_costs_without_the_judge(rewarding, kind):
    judge = Judge()
    assert rewards(rewarding(judge), Rollout(state(kind), SILENCE), Rollout(state(kind), MEND)) == [1, -1]
    assert judge.asked == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_malformed_or_cut_off_reply_is_never_silence_and_is_never_judged(rewarding, kind):
    judge, one = Judge(), state(kind)
    spoilt = [Rollout(one, ""), Rollout(one, "Mend the tap."), Rollout(one, SILENCE, False), Rollout(one, MEND, False)]
    assert (rewards(rewarding(judge), *spoilt), judge.asked) == ([-1] * 4, [])


def test_a_verdict_is_asked_for_once_even_after_a_restart(rewarding):
    judge = Judge()
    for _ in range(2):
        assert rewards(rewarding(judge), Rollout(state(), MEND), Rollout(state(t=2), "due | Mend the tap.")) == [1, 1]
    assert judge.asked == ["Mend the tap."]


def test_verdicts_are_asked_for_at_once(rewarding):
    together = threading.Barrier(3, timeout=20)
    judge = Judge(lambda words: "GOOD" if together.wait() >= 0 else "")
    assert rewards(rewarding(judge), *(Rollout(state(), f"due | Mend tap {n}.") for n in range(3))) == [1, 1, 1]


def test_a_judge_failure_drops_its_sample_is_counted_and_is_asked_again(rewarding):
    reward = rewarding(judge := Judge(fail))
    assert rewards(reward, Rollout(state(), MEND), Rollout(state(), SILENCE)) == [None, -1]
    judge.verdict = lambda words: "GOOD"
    assert rewards(reward, Rollout(state(), MEND)) == [1]


def test_too_many_judge_failures_stop_the_job(rewarding):
    reward = rewarding(Judge(fail), most_failures=2)
    for _ in range(2):
        reward([Rollout(state(), MEND)])
    with pytest.raises(ModelError, match="failed 3 of its last 3"):
        reward([Rollout(state(), MEND)])


def test_a_target_says_the_note_back_to_its_writer():
    note = "I was at Dr. Lee's. I'm to take my 2.5 mg pill!"
    assert reminder(note) == "Remember: you were at Dr. Lee's; you're to take your 2.5 mg pill."


@given(st.text(max_size=400), st.booleans())
def test_every_target_is_a_well_formed_reminder(note, annotated):
    from dataclasses import replace

    assert parse_decision(speech(replace(state(note=note), annotated=note), annotated)).text


def test_as_heard_the_judge_reads_the_quotation_unless_the_draft_says_the_note_back(tmp_path):
    reward, due = Reward(judge := Judge(), None, Journal(tmp_path / "v"), 1, 0, True), replace(state(), quote="Quoted.")
    scored = reward([Rollout(due, MEND), Rollout(due, speech(due))])
    assert (judge.asked, scored[0].words) == (["Quoted.", "Remember: The tap drips."], "Mend the tap.")
