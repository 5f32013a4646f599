"""An ONNX graph that computes any one of a group of linear layers in 8 bits.

Plain 8-bit rounding ruins small transformers, because a few channels are a hundred times larger than the rest. So
weights and inputs are first turned by the same Hadamard rotation, which leaves their product alone and spreads those
channels out, and then each row gets a scale of its own.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from scipy.linalg import hadamard

FORMAT = 1
BLOCK = 64  # channels rotated together
_ROTATION = (hadamard(BLOCK) / BLOCK**0.5).astype(np.float32)
_SHARED = {
    "blocks": np.array([-1, BLOCK], np.int64),
    "rotation": _ROTATION,
    "tiny": np.array(1e-12, np.float32),
    "step": np.array(1 / 127, np.float32),
    "zero": np.array(128, np.uint8),
}
_WEIGHT_STEPS = 63  # 7 bits: without VNNI, x86 sums pairs of products in 16 bits, and a full byte would overflow
_ROWS_AT_ONCE = 128  # so that the passes over a weight stay in the CPU's cache


def serialized(layers: Sequence[Any]) -> bytes:
    """Its inputs are rows `x` and the number of a `layer`."""
    graph = _choice(0, len(layers))
    graph.input.extend([_value("x"), helper.make_tensor_value_info("layer", TensorProto.INT64, [])])
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
    # In the outermost graph, since whatever a branch holds is copied once for each level around it.
    model.graph.initializer.extend(_constants("", **_SHARED))
    for number, layer in enumerate(layers):
        model.graph.initializer.extend(_constants(f"{number}.", **_numbers(layer)))
    return model.SerializeToString()


def _choice(first: int, end: int) -> Any:
    """A graph that finds its layer by halving."""
    if end - first == 1:
        return _product(f"{first}.")
    middle, name = (first + end) // 2, f"{first}-{end}."
    halves = {"then_branch": _choice(first, middle), "else_branch": _choice(middle, end)}
    nodes = [
        helper.make_node("Less", ["layer", name + "middle"], [name + "low"]),
        helper.make_node("If", [name + "low"], [name + "y"], **halves),
    ]
    return helper.make_graph(nodes, name, [], [_value(name + "y")], _constants(name, middle=np.array(middle, np.int64)))


def _product(name: str) -> Any:
    steps: list[tuple[str, str, str, dict[str, Any]]] = [
        ("Reshape", "x blocks", "split", {}),
        ("MatMul", "split rotation", "turned", {}),
        ("Reshape", "turned rows", "joined", {}),
        ("Abs", "joined", "sizes", {}),
        ("ReduceMax", "sizes", "largest", {"axes": [1]}),
        ("Max", "largest tiny", "peak", {}),
        ("Div", "joined peak", "unit", {}),
        ("QuantizeLinear", "unit step zero", "bytes", {}),
        ("MatMulIntegerToFloat", "bytes weights step scales zero", "product", {"domain": "com.microsoft"}),
        ("Mul", "product peak", "scaled", {}),
        ("Add", "scaled bias", "y", {}),
    ]
    nodes = []
    for kind, inputs, output, attributes in steps:
        names = [one if one in ("x", *_SHARED) else name + one for one in inputs.split()]
        nodes.append(helper.make_node(kind, names, [name + output], **attributes))
    return helper.make_graph(nodes, name, [], [_value(name + "y")])


def _numbers(layer: Any) -> dict[str, np.ndarray]:
    weights, scales = _rounded(layer.weight.detach())
    bias = np.zeros(len(scales), np.float32) if layer.bias is None else layer.bias.detach().float().numpy()
    return {"rows": np.array([-1, layer.in_features], np.int64), "weights": weights, "scales": scales, "bias": bias}


def _rounded(weight: Any) -> tuple[np.ndarray, np.ndarray]:
    """The rotated weights as whole numbers, one column for each output, and each column's scale."""
    numbers, scales = [], []
    for rows in weight.split(_ROWS_AT_ONCE):
        turned = (rows.float().reshape(-1, BLOCK) @ torch.from_numpy(_ROTATION)).view(rows.shape)
        scales.append(turned.abs().amax(1).clamp(min=1e-12) / _WEIGHT_STEPS)
        numbers.append(turned.div_(scales[-1][:, None]).round_().to(torch.int8).T.contiguous())
    return torch.cat(numbers, 1).numpy(), torch.cat(scales).numpy()


def _constants(prefix: str, **arrays: np.ndarray) -> list[Any]:
    return [numpy_helper.from_array(array, prefix + name) for name, array in arrays.items()]


def _value(name: str) -> Any:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
