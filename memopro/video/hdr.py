"""Tone-maps HDR video, which otherwise looks grey and washed out to a model trained on ordinary photographs."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.floating]  # height x width x RGB

PQ, HLG = 16, 18  # FFmpeg's numbers for the two transfer curves
HDR_TRANSFERS = (PQ, HLG)

PAPER_WHITE_NITS = 203  # ITU-R BT.2408
# Light below this share of white is kept as it is, and the rest is squeezed in above it. Chosen by eye on phone clips.
KNEE = 0.5
BT2020_LUMA = np.array([0.2627, 0.6780, 0.0593], dtype=np.float32)
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], dtype=np.float32
)


def tone_mapped(signal: Pixels, transfer: int) -> Image.Image:
    """Turn a BT.2020 signal from 0 to 1 into an ordinary picture."""
    to_nits = _pq_nits if transfer == PQ else _hlg_nits
    light = np.maximum(to_nits(signal.astype(np.float32)) @ BT2020_TO_BT709.T / PAPER_WHITE_NITS, 0)
    return Image.fromarray(np.rint(255 * _rolled_off(light) ** (1 / 2.2)).astype(np.uint8))


def _pq_nits(signal: Pixels) -> Pixels:
    """SMPTE ST 2084."""
    root = signal ** (1 / 78.84375)
    return 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)


def _hlg_nits(signal: Pixels) -> Pixels:
    """ITU-R BT.2100, on a display of 1,000 nits."""
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 * scene * (scene @ BT2020_LUMA)[..., None] ** 0.2


def _rolled_off(light: Pixels) -> Pixels:
    """Bring highlights under 1. The three channels are scaled together, so hues are kept."""
    red, green, blue = np.moveaxis(light, -1, 0)
    over = np.maximum(np.maximum(red, green), np.maximum(blue, KNEE))[..., None] - KNEE
    return light * (KNEE + (1 - KNEE) * over / (over + 1 - KNEE)) / (KNEE + over)
