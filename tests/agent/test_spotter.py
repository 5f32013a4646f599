import numpy as np
from PIL import Image

from memopro.agent.spotter import Spotter
from memopro.video.frames import Frame, View


class Redness:
    """A tap is red. Everyday things score 0 or 0.2, so a region's score is ten times its redness, less one.

    Up close, `close` scales the redness: a look-alike is less like a tap there.
    """

    def __init__(self, close=1.0):
        self.close, self.glances, self.close_looks = close, 0, 0

    def fixed_texts(self, texts):
        return np.array([[0, n % 2 * 0.2] for n in range(len(texts))])

    def texts(self, texts):
        return np.array([[float("tap" in text), 0] for text in texts])

    def regions(self, image, boxes, scale=1):
        self.glances += scale < 1
        self.close_looks += scale == 1
        crops = [image.crop([round(e * n) for e, n in zip(box, image.size * 2, strict=True)]) for box in boxes]
        return np.array([[np.asarray(c)[..., 0].mean() / 255 * (1 if scale < 1 else self.close), 1] for c in crops])


def view(t, red=0, green=0):
    """A patch in the bottom right corner, of a ninth of the picture."""
    image = Image.new("RGB", (120, 120), (0, green, 0))
    image.paste((red, 0, 0), (80, 80, 120, 120))
    return View(t, (Frame(t, image),))


def spotter(model, cues=("gate", "tap"), **options):
    return Spotter(model, lambda: list(cues), 3.5, **options)


def test_a_small_clear_object_is_found_at_a_glance():
    model = Redness()
    assert (spotter(model).name_objects(view(0, 255)).objects, model.close_looks) == (("tap",), 0)


def test_a_doubtful_one_gets_a_close_look_which_decides():
    for close, found in [(1.0, ("tap",)), (0.5, ())]:
        model = Redness(close)
        assert (spotter(model).name_objects(view(0, 130)).objects, model.close_looks) == (found, 1)


def test_a_look_alike_rests_for_longer_each_time_until_it_looks_clearer():
    model = Redness(0.5)
    eyes, looked_at = spotter(model, reuse=False), []
    for t in range(20):
        before = model.close_looks
        eyes.name_objects(view(t, 130 if t < 19 else 150))
        looked_at += [t] * (model.close_looks - before)
    assert looked_at == [0, 2, 6, 14, 19]


def test_an_unchanged_picture_is_not_looked_at_again_but_a_new_cue_is_found_in_it():
    model, cues = Redness(), ["gate"]
    eyes = Spotter(model, lambda: cues, 3.5)
    assert eyes.name_objects(view(0, 255)).objects == ()
    cues.append("tap")
    assert (eyes.name_objects(view(1, 255, green=3)).objects, model.glances) == (("tap",), 1)
    assert (eyes.name_objects(view(2, 0)).objects, model.glances) == ((), 2)


def test_a_slow_drift_counts_as_a_change():
    model = Redness()
    eyes = spotter(model)
    for t in range(6):
        eyes.name_objects(view(t, green=4 * t))
    assert model.glances == 2


def test_a_hundred_cues_need_more_certainty_and_no_more_looks():
    model = Redness()
    assert spotter(Redness()).name_objects(view(0, 125)).objects == ("tap",)
    assert spotter(model, [f"tap {n}" for n in range(100)]).name_objects(view(0, 125)).objects == ()
    assert (model.glances, model.close_looks) == (1, 1)


def test_with_nothing_to_look_for_it_does_not_look():
    model = Redness()
    assert (spotter(model, []).name_objects(view(0, 255)).objects, model.glances) == ((), 0)


def test_a_quiet_moment_gives_its_true_reason():
    resting = {"resting": lambda: {"tap": "You rejected this."}}
    assert spotter(Redness(close=0.2)).name_objects(view(0, red=120)).why == "The tap was seen too faintly to speak of."
    assert spotter(Redness(), ["gate"], **resting).name_objects(view(0, red=255)).why == (
        "The tap may be in view. You rejected this."
    )
    assert spotter(Redness(), ["gate"], **resting).name_objects(view(0)).why is None
    assert "You rejected this." in spotter(Redness(), [], **resting).name_objects(view(0)).why
