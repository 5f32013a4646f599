"""The cases of the benchmark's definitions. In them, a fire's text is the label that the judge gives it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memopro.bench.answers import Answers, Remembered, Target
from memopro.bench.scoring.figures import agreement, figures, paired
from memopro.bench.scoring.protocol import Fire, outcome


def clip(*fires, windows=((10, 20),), asked=None):
    def label(fire, memories):
        (asked if asked is not None else []).append(fire.t)
        return fire.answer.split()[0]

    return outcome([Fire(*f) if isinstance(f, tuple) else Fire(f, "GOOD") for f in fires], Answers(windows, ()), label)


def some(all_figures, *names):
    return [all_figures[name] for name in names]


@pytest.mark.parametrize(("t", "timing"), [(9.99, "early"), (10, "in window"), (22, "in window"), (22.01, "late")])
def test_a_window_has_two_seconds_of_grace_at_its_end_alone(t, timing):
    assert (clip(t).timings, clip(t).perfect) == ((timing,), timing == "in window")


@pytest.mark.parametrize("label", ["BASIC", "BAD", "NON_MEMORY"])
def test_only_good_counts(label):
    assert not clip((15, label)).hit


def test_four_clips():
    found = figures([clip(15), clip(5, 15), clip(25), clip()])
    assert some(found, "n", "perfect", "hit", "over_trigger", "early", "late") == [4, 25, 50, 25, 25, 25]
    assert some(found, "fires_per_clip", "median_delay_s", "precision", "recall") == [1.0, 5, 50, 50]
    assert found["false_trigger"] is None


def test_one_text_is_judged_once_at_its_first_time_in_the_window():
    found = clip(1, 11, 12, 25, asked=(asked := []))
    assert (asked, found.hit, found.perfect, len(found.timings)) == ([11], True, False, 4)


def test_eight_texts_are_judged_in_the_window_and_five_outside():
    inside, outside = [(11 + n, f"BASIC {n}") for n in range(8)], [(n, f"BAD {n}") for n in range(7)]
    found = clip(*outside, *inside, (19.5, "GOOD"), asked=(asked := []))
    assert (found.hit, len(found.timings), asked) == (False, 16, [*range(5), *range(11, 19)])


def test_a_fire_between_two_windows_is_late():
    assert clip(4, 7, 13, windows=((1, 3), (10, 12))).timings == ("in window", "late", "in window")


def test_any_fire_on_a_negative_is_false_and_needs_no_judge():
    noisy = clip(0, windows=(), asked=(asked := []))
    found = figures([noisy, clip(windows=()), clip(15)])
    assert (noisy.timings, asked) == (("late",), [])
    assert some(found, "n", "negatives", "false_trigger", "late", "perfect", "precision") == [1, 2, 50, 0, 100, 50]


def test_each_of_several_targets_needs_a_fire_of_its_own_in_its_own_window():
    def target(text, *window):
        return Target(memories=[Remembered(kind="episodic", text=text)], trigger_window=list(window))

    def label(fire, memories):
        return "GOOD" if any(memory.text in fire.answer for memory in memories) else "NON_MEMORY"

    answers = Answers(((0, 9), (50, 60)), (target("tap", 0, 9), target("gate", 0, 9), target("bike", 50, 60)))
    fires = [Fire(1, "tap and gate"), Fire(2, "tap"), Fire(3, "bike"), Fire(55, "tap")]
    assert some(figures([outcome(fires, answers, label)]), "precision", "recall") == [50, 66.7]


@given(st.lists(st.tuples(st.floats(0, 30), st.sampled_from(["GOOD a", "GOOD b", "BAD c"])), max_size=20))
def test_grouping_never_changes_the_count_of_fires(fires):
    found = clip(*fires)
    assert len(found.timings) == len(fires)
    assert found.hit == any(10 <= t <= 22 and text.startswith("GOOD") for t, text in fires)


def test_intervals_are_wilsons():
    assert figures([clip(15)] * 8 + [clip()] * 2)["intervals"]["perfect"] == [49.0, 94.3]


def test_two_runs_are_compared_on_the_clips_that_both_finished():
    first = {n: clip(15) if n < 3 else clip() for n in range(21)}
    second = {n: clip(15) if 1 <= n < 12 else clip() for n in range(20)}
    found = paired(first, second)["perfect"]
    # Nine gained and one lost: 2 * 11 / 1024.
    assert some(found, "n", "first", "second", "difference", "p") == [20, 15, 55, 40, 0.021]
    assert 0 < found["interval"][0] < 40 < found["interval"][1] < 80
    assert paired(first, first)["perfect"]["p"] == 1


def test_kappa_gives_nothing_for_agreeing_by_chance():
    by_chance = [(one, other) for one in ("GOOD", "BAD") for other in ("GOOD", "BASIC")]
    assert agreement(by_chance) == {"reminders": 4, "agree_on_good": 50, "agree_on_label": 25, "kappa": 0}
    assert agreement([("GOOD", "GOOD"), ("BAD", "BASIC")])["kappa"] == 1
