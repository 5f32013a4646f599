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

FORMAT = 2
BLOCK = 64  # channels rotated together
_ROTATION = (hadamard(BLOCK) / BLOCK**0.5).astype(np.float32)
_SHARED = {
    "blocks": np.array([-1, BLOCK], np.int64),
    "rotation": _ROTATION,
    "nothing": np.zeros((1, 1), np.float32),
    "tiny": np.array(1e-12, np.float32),
    "step": np.array(1 / 127, np.float32),
    "zero": np.array(128, np.uint8),
}
_WEIGHT_STEPS = 63  # 7 bits: without VNNI, x86 sums pairs of products in 16 bits, and a full byte would overflow
_ROWS_AT_ONCE = 128  # so that the passes over a weight stay in the CPU's cache


def serialized(layers: Sequence[Any]) -> bytes:
    """Its inputs are rows `x` and the number of a `layer`, whose result is the output `output(layer)`.

    The branches are not nested. ONNX Runtime lays out a weight ahead of time only if it is at most one graph away,
    and otherwise does so at every call, which on one row takes three times as long as the product.
    """
    inputs = [_value("x"), helper.make_tensor_value_info("layer", TensorProto.INT64, [])]
    nodes = [node for number in range(len(layers)) for node in _branch(number)]
    graph = helper.make_graph(nodes, "layers", inputs, [_value(output(number)) for number in range(len(layers))])
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
    model.graph.initializer.extend(_constants("", **_SHARED))
    for number, layer in enumerate(layers):
        model.graph.initializer.extend(_constants(f"{number}.", number=np.array(number, np.int64), **_numbers(layer)))
    return model.SerializeToString()


def output(number: int) -> str:
    return f"{number}.out"


def _branch(number: int) -> list[Any]:
    name = f"{number}."
    nothing = helper.make_node("Identity", ["nothing"], [name + "none"])
    skip = helper.make_graph([nothing], name + "skip", [], [_value(name + "none")])
    return [
        helper.make_node("Equal", ["layer", name + "number"], [name + "chosen"]),
        helper.make_node("If", [name + "chosen"], [output(number)], then_branch=_product(name), else_branch=skip),
    ]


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
