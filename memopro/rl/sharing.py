"""Has a decoder read only once what the rows of a batch have in common.

A group's replies follow one prompt that is several times their length, and most of its silences are the same.
The outputs and the gradients are those of the plain batch.
"""

from typing import Any

import torch
from transformers.modeling_outputs import BaseModelOutputWithPast


def read_shared_tokens_once(decoder: Any) -> None:
    plain = decoder.forward

    def forward(inputs_embeds: Any, attention_mask: Any = None, cache: Any = None, **options: Any) -> Any:
        if attention_mask is None or attention_mask.dim() != 2 or (cache is not None and cache.get_seq_length()):
            return plain(inputs_embeds=inputs_embeds, attention_mask=attention_mask, cache=cache, **options)
        if cache is None:
            return _as_a_tree(plain, inputs_embeds, attention_mask)
        return _distinct_rows(plain, inputs_embeds, attention_mask, cache, options)

    decoder.forward = forward


def _distinct_rows(plain: Any, embeds: Any, mask: Any, cache: Any, options: dict[str, Any]) -> Any:
    """The start of generation, which needs a row of the cache for each reply."""
    firsts: list[int] = []
    which = []
    for row in range(len(embeds)):
        same = (
            n for n, first in enumerate(firsts) if embeds[first].equal(embeds[row]) and mask[first].equal(mask[row])
        )
        which.append(next(same, len(firsts)))
        firsts += [row] * (which[-1] == len(firsts))
    if (positions := options.get("position_ids")) is not None:
        options["position_ids"] = positions.expand(len(embeds), -1)[firsts]
    states = plain(inputs_embeds=embeds[firsts], attention_mask=mask[firsts], cache=cache, **options).last_hidden_state
    cache.batch_select_indices(torch.tensor(which, device=embeds.device))
    return BaseModelOutputWithPast(last_hidden_state=states[which], cache=cache)


def _as_a_tree(plain: Any, embeds: Any, mask: Any) -> Any:
    """Rows that begin alike share a branch. All go through as one row, in which a token sees only its ancestors."""
    flat = embeds.flatten(0, 1)
    tokens = torch.unique(flat.detach(), dim=0, return_inverse=True)[1].view(mask.shape).tolist()
    nodes: dict[tuple[int, int], int] = {}  # by parent and token
    sources, which = [], torch.zeros(mask.shape, dtype=torch.long)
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
