"""Runs a torch model's linear layers in 8 bits, through ONNX Runtime's CPU kernels."""

import ctypes
import logging
import mmap
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from platformdirs import user_cache_path

from memopro.config.models import ModelSettings
from memopro.errors import MemoproError
from memopro.files import write_whole
from memopro.models import int8_graph
from memopro.models.hub import identity
from memopro.models.journal import digest

log = logging.getLogger(__name__)

_SMALLEST = 256  # narrower layers gain nothing
_GROUP_WEIGHTS = 2**26  # a session has its own threads, so layers share one; making it takes three times its size
_GROUP_LAYERS = 12  # each call passes by all of them


def quantize(model: Any, settings: ModelSettings) -> None:
    """In place. What is left of the model computes in float32."""
    layers = [layer for layer in model.modules() if type(layer) is torch.nn.Linear and _is_worth_it(layer)]
    tables = [layer for layer in model.modules() if isinstance(layer, torch.nn.Embedding)]
    folder = _folder(settings, layers)
    if folder and layers and not folder.exists():
        size = sum(layer.weight.numel() for layer in layers) / 1e9
        log.info("Rounding %s to 8 bits, once: %.1f GB in %s.", settings.name, size, folder.parent)
    for place, group in enumerate(_groups(layers)):
        session = _session(group, folder and folder / f"{place}.onnx")
        for number, layer in enumerate(group):
            if not any(layer.weight.data_ptr() == table.weight.data_ptr() for table in tables):
                _page_out(layer.weight)
            layer.weight = torch.nn.Parameter(torch.empty(0), requires_grad=False)
            layer.forward = _Product(session, number)
    _widen(model, tables)


class _Product:
    def __init__(self, session: Any, number: int) -> None:
        self._session, self._number, self._outputs = session, np.array(number, np.int64), [int8_graph.output(number)]

    def __call__(self, x: Any) -> Any:
        rows = x.detach().reshape(-1, x.shape[-1]).float().contiguous().numpy()
        (y,) = self._session.run(self._outputs, {"x": rows, "layer": self._number})
        return torch.from_numpy(y).view(*x.shape[:-1], -1)


def _is_worth_it(layer: Any) -> bool:
    return min(layer.weight.shape) >= _SMALLEST and layer.in_features % int8_graph.BLOCK == 0


def _folder(settings: ModelSettings, layers: Sequence[Any]) -> Path | None:
    """Where the rounded weights are kept. An adapter's are not: every checkpoint would leave a whole model behind."""
    if settings.adapter:
        return None
    known = identity(settings)
    made_from = [known["name"], known["revision"], [list(layer.weight.shape) for layer in layers], _GROUP_WEIGHTS]
    return user_cache_path("memopro") / f"int8-v{int8_graph.FORMAT}-{digest(made_from)}"


def _groups(layers: Sequence[Any]) -> Iterator[list[Any]]:
    group: list[Any] = []
    for layer in layers:
        if len(group) == _GROUP_LAYERS or (
            group and sum(one.weight.numel() for one in (*group, layer)) > _GROUP_WEIGHTS
        ):
            yield group
            group = []
        group.append(layer)
    if group:
        yield group


def _session(layers: Sequence[Any], path: Path | None) -> Any:
    if path and path.exists():
        with suppress(Exception):  # ONNX Runtime's errors share no base. A damaged file is made again.
            return _open(str(path))
    content = int8_graph.serialized(layers)
    if path:
        with suppress(MemoproError):  # without the file, the next start is only slower
            write_whole(path, content)
            return _open(str(path))
    return _open(content)


def _open(graph: str | bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = torch.get_num_threads()
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.log_severity_level = 4
    options.add_session_config_entry("session.force_spinning_stop", "1")  # torch needs the cores between layers
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _widen(model: Any, tables: Sequence[Any]) -> None:
    """A table of embeddings stays as its file has it, so that only the rows in use are ever read."""
    weights = [table.weight.data for table in tables]
    for table in tables:
        table.weight = torch.nn.Parameter(torch.empty(0), requires_grad=False)
    model.float()
    for table, weight in zip(tables, weights, strict=True):
        table.weight.data = weight
        table.register_forward_hook(lambda _layer, _inputs, rows: rows.float())


def _page_out(weight: Any) -> None:
    """A dropped weight is part of its file's mapping, and would stay resident for as long as any other part is used."""
    if sys.platform == "linux":
        start = -(-weight.data_ptr() // mmap.PAGESIZE) * mmap.PAGESIZE
        length = (weight.data_ptr() + weight.nbytes - start) // mmap.PAGESIZE * mmap.PAGESIZE
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(length), mmap.MADV_DONTNEED)
