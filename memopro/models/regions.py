"""Vectors for parts of a picture, at almost no cost: SigLIP's pooling head is let see only one region's patches."""

from itertools import product
from typing import Any

import numpy as np

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the picture."""

WHOLE: Box = (0.0, 0.0, 1.0, 1.0)


def grid(side: float, across: int) -> tuple[Box, ...]:
    """Evenly spread squares that reach every edge."""
    starts = np.linspace(0, 1 - side, across).tolist()
    return tuple((x, y, x + side, y + side) for y, x in product(starts, starts))


def around(box: Box, side: float) -> Box:
    """A square with the same middle, at least this large, moved to lie inside the picture."""
    side = max(side, box[2] - box[0])
    left, top = (min(max(0.0, (box[n] + box[n + 2] - side) / 2), 1 - side) for n in (0, 1))
    return left, top, left + side, top + side


def pooled(head: Any, patches: Any, boxes: tuple[Box, ...]) -> Any:
    """One vector for each box, from the states of one picture's patches."""
    import torch

    across = round(patches.shape[1] ** 0.5)
    hidden = torch.ones(len(boxes), across, across, dtype=torch.bool, device=patches.device)
    for mask, box in zip(hidden, boxes, strict=True):
        left, top, right, bottom = (round(edge * across) for edge in box)
        mask[top:bottom, left:right] = False
    probes = head.probe.expand(1, len(boxes), -1)
    states = head.attention(probes, patches, patches, attn_mask=hidden.flatten(1), need_weights=False)[0][0]
    return states + head.mlp(head.layernorm(states))
