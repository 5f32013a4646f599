import numpy as np
import pytest

from memopro.video.hdr import HLG, PQ, tone_mapped


def greys(levels, transfer):
    signal = np.repeat(np.array(levels, dtype=float)[None, :, None], 3, axis=2)
    return np.asarray(tone_mapped(signal, transfer))[0].astype(int)


@pytest.mark.parametrize(("transfer", "paper_white"), [(PQ, 0.58), (HLG, 0.75)])
def test_black_stays_black_and_paper_white_is_bright_with_room_above(transfer, paper_white):
    black, white, peak = greys([0, paper_white, 1], transfer)[:, 0]
    assert black == 0
    assert 210 < white < peak


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_greys_stay_grey_and_in_order(transfer):
    ramp = greys(np.linspace(0, 1, 100), transfer)
    assert np.ptp(ramp, axis=1).max() <= 1
    assert (np.diff(ramp[:, 0]) >= 0).all()
