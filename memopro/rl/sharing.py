"""Has a model read only once what the rows of a batch have in common.

A group's replies follow one prompt that is several times their length, and most of its silences are the same.
The outputs and the gradients are those of the plain batch.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import torch
from transformers.modeling_outputs import BaseModelOutputWithPast


def read_shared_tokens_once(model: Any, ends: list[int]) -> None:
    decoder, head = model.get_decoder(), model.get_output_embeddings()
    plain, plain_head = decoder.forward, head.forward

    def forward(inputs_embeds: Any, attention_mask: Any = None, cache: Any = None, **options: Any) -> Any:
        if attention_mask is None or attention_mask.dim() != 2:
            return plain(inputs_embeds=inputs_embeds, attention_mask=attention_mask, cache=cache, **options)
        if cache is None:
            return _as_a_tree(plain, inputs_embeds, attention_mask)
        enders = decoder.get_input_embeddings().weight[ends]
        has_ended = (inputs_embeds[:, -1, None] == enders).all(-1).any(-1).tolist()
        return _distinct_rows(plain, inputs_embeds, attention_mask, cache, has_ended, options)

    def forward_head(states: Any) -> Any:
        firsts, which = _distinct(_numbered(flat := states.flatten(0, -2)))
        return plain_head(flat[firsts])[which].view(*states.shape[:-1], -1)

    decoder.forward, head.forward = forward, forward_head


def _distinct_rows(plain: Any, embeds: Any, mask: Any, cache: Any, has_ended: list[bool], options: Any) -> Any:
    """In generation, the cache has one row for replies that are the same so far, and none for one that ended."""
    tokens = _numbered(torch.cat([embeds.flatten(1), mask], 1))
    earlier = getattr(cache, "row_of_reply", [0] * len(embeds))
    going = [row for row, place in enumerate(earlier) if place is not None and not has_ended[row]] or [0]
    firsts, places = _distinct([(earlier[row], tokens[row]) for row in going])
    rows, place_of = [going[first] for first in firsts], dict(zip(going, places, strict=True))
    kept = [earlier[row] or 0 for row in rows]
    if cache.get_seq_length() and kept != list(range(len(cache.layers[0].keys))):
        cache.batch_select_indices(torch.tensor(kept, device=embeds.device))
    if (positions := options.get("position_ids")) is not None:
        options["position_ids"] = positions.expand(len(embeds), -1)[rows]
    states = plain(inputs_embeds=embeds[rows], attention_mask=mask[rows], cache=cache, **options).last_hidden_state
    cache.row_of_reply = [place_of.get(row) for row in range(len(embeds))]
    return BaseModelOutputWithPast(last_hidden_state=states[[place or 0 for place in cache.row_of_reply]], cache=cache)


def _as_a_tree(plain: Any, embeds: Any, mask: Any) -> Any:
    """Rows that begin alike share a branch. All go through as one row, in which a token sees only its ancestors."""
    flat = embeds.flatten(0, 1)
    tokens = torch.tensor(_numbered(flat)).view(mask.shape).tolist()
    nodes: dict[tuple[int, int], int] = {}  # by parent and token
    sources, which = list[int](), torch.zeros(mask.shape, dtype=torch.long)
    for row, columns in enumerate(mask.bool()):
        node = -1
        for column in columns.nonzero().flatten().tolist():
            node = nodes.setdefault((node, tokens[row][column]), len(nodes))
            sources += [row * mask.shape[1] + column] * (node == len(sources))
            which[row, column] = node
    sees = torch.eye(len(nodes), dtype=torch.bool)
    for (parent, _), node in nodes.items():
        if parent >= 0:
            sees[node] |= sees[parent]
    sees = sees.to(embeds.device)
    bias = torch.zeros_like(sees, dtype=embeds.dtype).masked_fill(~sees, torch.finfo(embeds.dtype).min)
    states = plain(
        inputs_embeds=flat[sources][None],
        attention_mask=bias[None, None],
        position_ids=sees.sum(1)[None] - 1,
        use_cache=False,
    ).last_hidden_state
    return BaseModelOutputWithPast(last_hidden_state=states[0][which.to(embeds.device)])


def _numbered(rows: Any) -> list[int]:
    """Equal rows get the same number."""
    return _distinct([row.tobytes() for row in rows.detach().float().cpu().numpy()])[1]


def _distinct(keys: Sequence[Hashable]) -> tuple[list[int], list[int]]:
    """Where each different key first stands, and for every key, which of those it is."""
    firsts: dict[Hashable, tuple[int, int]] = {}
    which = [firsts.setdefault(key, (len(firsts), place))[0] for place, key in enumerate(keys)]
    return [place for _, place in firsts.values()], which
