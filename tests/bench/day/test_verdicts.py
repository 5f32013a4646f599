import pytest
from day_sets import clip, day_of, entry, loop, said, step, watched

from memopro.bench.day.figures import figures
from memopro.bench.day.verdicts import Outcome, Verdict, outcome


def verdicts(recording, watch):
    day = day_of(recording)
    return outcome(day, day.clips[0], watch).verdicts


def judged(recording, *reminders):
    found = verdicts(recording, watched(*reminders))
    return [(one.matter, one.cause or one.kind) for one in found if one.kind != "missed"]


@pytest.mark.parametrize(("t", "verdict"), [(7, "not in view"), (8, "right"), (24, "right"), (25, "not in view")])
def test_a_reminder_is_right_from_two_seconds_before_a_window_to_four_after(t, verdict):
    assert judged(clip(tap=[[10, 20]]), said(t, "tap")) == [("tap", verdict)]


def test_each_kind_of_false_reminder_has_its_cause():
    recording = clip(tap=[[0, 99]], lamp=[[0, 99]], shop=[[0, 99]], unsure=["shop"])
    reminders = [said(t, part) for t, part in enumerate(["tap", "tap", "lamp", "gate", [], "shop", "shop"])]
    causes = ["right", "repeat", "settled", "not in view", "no matter", "unsure", "repeat"]
    assert [cause for _, cause in judged(recording, *reminders)] == causes


def test_only_a_clear_and_open_matter_is_due_and_its_delay_runs_from_its_first_window():
    recording = clip(tap=[[50, 60], [10, 20]], gate=[[0, 9]], lamp=[[0, 9]], shop=[[0, 9]], unsure=["shop"])
    found = verdicts(recording, watched(said(52, "tap")))
    assert [(one.matter, one.kind, one.delay_s) for one in found] == [("gate", "missed", None), ("tap", "right", 42)]


def test_each_errand_of_a_place_is_scored_and_one_note_counts_once():
    errands = said(1, "shop", "gate", "shop")
    assert judged(clip(shop=[[0, 9]]), errands) == [("shop", "right"), ("gate", "not in view")]


def test_of_the_matters_in_one_piece_of_evidence_only_those_that_were_spoken_are_scored():
    recording, cited = clip(gate=[[0, 9]]), ["tap", "gate", "lamp"]
    assert judged(recording, said(1, cited, text="That gate needs oil.")) == [("gate", "right")]
    both = said(1, cited, text="“Oil the gate.” Later: “Rewire the lamp.”")
    assert judged(recording, both) == [("gate", "right"), ("lamp", "settled")]


CHOSEN = {"evidence": {"sources": [entry("tap")]}}


@pytest.mark.parametrize(
    ("watch", "cause", "words"),
    [
        (watched(said(0, "tap")), "said out of view", "at 0 s"),
        (watched(steps=[step(12, **CHOSEN)]), "declined", "At 12 s: Because."),
        (watched(steps=[step(12, refused_by="duplicate", **CHOSEN)]), "held back", "Because."),
        (watched(loops=[loop("tap")], steps=[step(12, objects=["faucet"], refused_by="rate")]), "held back", "12"),
        (watched(loops=[loop("tap")], steps=[step(12, objects=["faucet"])]), "not chosen", "Because."),
        (watched(loops=[loop("tap")], steps=[step(12, scores={"tap": 2.5}), step(50, **CHOSEN)]), "not seen", "2.5"),
        (watched(loops=[loop("tap", "closed", closed_by={"id": "x", "text": "Did it"})]), "taken as settled", "Did it"),
        (watched(loops=[loop("gate")]), "no open loop", "The tap drips"),
        (watched(ledger=False), "not recalled", "The tap drips"),
        (watched(ledger=False, steps=[step(12, hits=[{"id": entry("tap"), "text": ""}])]), "not chosen", "Because."),
    ],
)
def test_a_miss_names_the_furthest_stage_that_it_reached_while_in_view(watch, cause, words):
    (miss,) = (one for one in verdicts(clip(tap=[[10, 20]]), watch) if one.kind == "missed")
    assert miss.cause == cause and words in miss.detail


def recording_with(minutes, delays=(), **counts):
    found = [Verdict("a", 0, "right", "m", delay_s=delay) for delay in delays]
    others = [Verdict("a", 0, kind, "m", cause="why") for kind, count in counts.items() for _ in range(count)]
    return Outcome(60 * minutes, len(found), (*found, *others))


def test_the_figures_pool_the_recordings_and_an_unsure_one_is_in_none():
    found = figures([recording_with(10, [2, 4], missed=3, unsure=5), recording_with(20, [30], false=1)])
    assert [found[key] for key in ("found", "precision", "false_per_hour", "median_delay_s")] == [50, 75, 2, 4]
    assert found["intervals"]["median_delay_s"] is None


def test_no_false_reminder_in_half_an_hour_does_not_prove_a_rate_of_none():
    intervals = figures([recording_with(10, [1, 2, 3])] * 3)["intervals"]
    assert intervals["false_per_hour"] == [0, 7.4]  # -ln(0.025) events
    assert (intervals["found"], intervals["median_delay_s"]) == ([70.1, 100], [1, 3])


def test_errors_that_cluster_in_one_recording_widen_the_interval():
    spread = figures([recording_with(6, false=4)] * 10)
    clustered = figures([recording_with(6, false=40), *[recording_with(6)] * 9])
    assert spread["false_per_hour"] == clustered["false_per_hour"] == 40
    assert (spread["intervals"]["false_per_hour"], spread["found"]) == ([28.6, 54.5], None)
    assert clustered["intervals"]["false_per_hour"] == [0, 120]
