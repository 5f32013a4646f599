import random

import pytest
from PIL import Image

from memopro.video.frames import Frame
from memopro.video.samplers import SAMPLERS, StreamingSampler, WindowSampler


def frames(times, size=(4, 3)):
    return [Frame(t, Image.new("RGB", size)) for t in times]


def uneven_frames(rng):
    """One frame for each second, often older than its second, and sometimes repeated across a gap."""
    times = [0.0]
    for second in range(1, rng.randint(1, 90)):
        times.append(times[-1] if rng.random() < 0.2 else second - rng.random())
    return frames(times)


def watch(sampler, given, say=lambda view: None):
    views = []
    for view in sampler.views(given):
        views.append(view)
        sampler.heard(view, say(view))
    return views


@pytest.mark.parametrize("seed", range(20))
def test_a_window_holds_the_last_four_seconds_floored_at_zero(seed):
    given = uneven_frames(random.Random(seed))
    views = watch(WindowSampler(), given, lambda view: "Said.")
    assert [view.t for view in views] == list(range(0, len(given), 2))
    for view in views:
        assert view.frames == tuple(given[max(0, int(view.t) - back)] for back in (3, 2, 1, 0))
        assert view.earlier == ()


@pytest.mark.parametrize("seed", range(10))
def test_streaming_context_is_the_unbroken_run_of_turns_before_the_view(seed):
    rng = random.Random(seed)
    given = uneven_frames(rng)
    said = [rng.choice([None, f"Reminder {n}."]) for n in range(len(given))]
    views = watch(StreamingSampler(), given, lambda view: said[int(view.t)])
    turns = [(frame.t, words) for frame, words in zip(given, said, strict=True)]
    assert [view.t for view in views] == list(range(len(given)))
    for second, view in enumerate(views):
        assert [frame.t for frame in view.frames] == [given[second].t]
        assert min(second, 4) <= len(view.earlier) < 30
        assert [(turn.frame.t, turn.said) for turn in view.earlier] == turns[second - len(view.earlier) : second]


def test_at_thirty_turns_the_last_four_start_a_new_chunk():
    views = watch(StreamingSampler(), frames(range(58)))
    assert [len(view.earlier) for view in views] == [*range(30), *range(4, 30), 4, 5]


@pytest.mark.parametrize(
    ("size", "shrunk"), [((1280, 720), (384, 288)), ((720, 1280), (288, 384)), ((50, 50), (384, 288))]
)
def test_streaming_frames_are_small_and_keep_their_orientation(size, shrunk):
    last = watch(StreamingSampler(), frames(range(2), size))[-1]
    assert last.frames[0].image.size == last.earlier[0].frame.image.size == shrunk


@pytest.mark.parametrize("mode", SAMPLERS)
def test_a_view_is_yielded_before_the_next_frame_is_asked_for(mode):
    arrived = []

    def live():
        for frame in frames(range(7)):
            arrived.append(frame.t)
            yield frame

    assert all(view.t == arrived[-1] for view in SAMPLERS[mode]().views(live()))


@pytest.mark.parametrize("mode", SAMPLERS)
def test_nothing_of_one_video_reaches_the_next(mode):
    sampler = SAMPLERS[mode]()
    assert watch(sampler, frames(range(5))) == watch(sampler, frames(range(5)))
    assert watch(sampler, []) == []
