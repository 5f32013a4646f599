"""The spotter's picture tower under each way to run it on a CPU: its time, and how near its vector is to the exact one.

PYTHONPATH=tests/support python -m eval.engines CLIP LIBMTMD. The rivals are not among memopro's libraries:
pip install onnx-ir openvino nncf torchao. Build llama.cpp's libmtmd on this machine, since conda-forge's has no AVX.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from PIL.Image import Resampling
from transformers import SiglipVisionModel

from eval.llama_tower import llama_tower
from memopro.config import Config
from memopro.models.downloads.hub import fetch
from memopro.models.onnx import siglip
from memopro.models.onnx.builder import Builder
from memopro.models.onnx.session import Session
from memopro.models.onnx.weights import Weights
from memopro.models.text.embedder import unit
from memopro.video.source import open_video

_FRAMES, _SIDE, _PATCH = 8, 224, 16
Engine = Callable[[Any], Any]


def _runtime(graph: bytes | Path) -> Engine:
    import onnxruntime  # after memopro.models, which turns its telemetry off

    options, across = onnxruntime.SessionOptions(), _SIDE // _PATCH
    options.intra_op_num_threads = 1
    session, hidden = onnxruntime.InferenceSession(graph, options), np.zeros((1, 1, 1, across**2), np.float32)

    def run(pixels: Any) -> Any:
        patches = pixels.reshape(across, _PATCH, across, -1).transpose(0, 2, 1, 3).reshape(across**2, -1)
        return session.run(None, {"patches": patches, "hidden": hidden})[0]

    return run


def runtimes(folder: Path, scratch: Path) -> Iterator[tuple[str, Engine]]:
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    exact = siglip.vision(Weights(folder), eight_bits=False)
    yield "ONNX Runtime, 32 bits", _runtime(exact)
    yield "ours, 8 bits", _runtime(siglip.vision(Weights(folder), eight_bits=True))
    types = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantize_dynamic(_by_matmul(exact), rounded := scratch / "8.onnx", per_channel=True, extra_options=types)
    yield "ONNX Runtime's quantize_dynamic", _runtime(rounded)
    blocks = MatMulNBitsQuantizer(_by_matmul(exact), bits=8, block_size=128, is_symmetric=True, accuracy_level=4)
    blocks.process()
    yield "ONNX Runtime's MatMulNBits, 8 bits", _runtime(blocks.model.model.SerializeToString())


def _by_matmul(graph: bytes) -> Any:
    """Its tools round MatMul, and not Gemm."""
    from onnxruntime.quantization.onnx_model import ONNXModel

    model = ONNXModel(onnx.load_from_string(graph))
    model.replace_gemm_with_matmul()
    return model.model


def others(folder: Path, libmtmd: Path, scratch: Path) -> Iterator[tuple[str, Engine]]:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # without it, neither reports to its maker
    import nncf
    import openvino
    from torchao.quantization import Int8DynamicActivationInt8WeightConfig, quantize_

    def in_torch(model: Any) -> Engine:
        return lambda pixels: model(torch.tensor(pixels, dtype=model.dtype).permute(2, 0, 1)[None])[1].float().numpy()

    def in_openvino(model: Any, **options: str) -> Engine:
        compiled = openvino.compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": 1, **options})
        return lambda pixels: compiled(pixels.transpose(2, 0, 1)[None].copy())[1]

    tower = SiglipVisionModel.from_pretrained(folder).requires_grad_(False)
    yield "torch, bfloat16", in_torch(deepcopy(tower).bfloat16())
    yield "llama.cpp, Q8_0", llama_tower(tower, libmtmd, scratch)
    quantize_(rounded := deepcopy(tower), Int8DynamicActivationInt8WeightConfig())
    yield "torchao, 8 bits, not compiled", in_torch(rounded)
    converted = openvino.convert_model(tower, example_input=torch.zeros(1, 3, _SIDE, _SIDE))
    yield "OpenVINO, its own precision", in_openvino(converted)
    options = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": "64"}
    yield "OpenVINO, 8 bits", in_openvino(nncf.compress_weights(converted), **options)


def batches(folder: Path) -> Iterator[dict[str, Any]]:
    """Whether our tower's layers are quicker on several frames at once, with all the cores."""
    weights, graph, patches = Weights(folder), Builder(eight_bits=True), (_SIDE // _PATCH) ** 2
    config = siglip._BASE | weights.config["vision_config"]
    shape = graph.op("Identity", [-1, patches, width := config["hidden_size"]])
    last = siglip._layers(graph, weights, "vision_model", config, "x", shape)
    session = Session("the layers", None, lambda: graph.serialized({"x": np.float32}, [last]))
    for size in (1, 2, 4, 8):
        rows = np.random.default_rng(0).standard_normal((size * patches, width), np.float32)
        seconds = timeit.repeat(partial(session.run, x=rows), number=1, repeat=5)
        yield {"frames_at_once": size, "wall_ms_a_frame": round(1000 * statistics.median(seconds) / size)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clip", type=Path)
    parser.add_argument("libmtmd", type=Path)
    args = parser.parse_args()
    frames = islice(open_video(args.clip).each_second(), 0, 5 * _FRAMES, 5)
    pictures = [np.asarray(f.image.resize((_SIDE, _SIDE), Resampling.BILINEAR), np.float32) / 127.5 - 1 for f in frames]
    folder, exact = fetch(Config.load().perceiver.spotter.name), None
    print(*map(json.dumps, batches(folder)), sep="\n", flush=True)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        for engines in (runtimes(folder, Path(scratch)), others(folder, args.libmtmd, Path(scratch))):
            for name, engine in engines:
                vectors, times = [], []
                for pixels in pictures:
                    start = time.process_time()
                    vectors.append(unit(engine(pixels))[0])
                    times.append(time.process_time() - start)
                exact = np.array(vectors) if exact is None else exact
                cosine, ms = float((exact * vectors).sum(1).mean()), 1000 * statistics.median(times)
                print(json.dumps({"engine": name, "cpu_ms": round(ms), "cosine": round(cosine, 4)}), flush=True)


if __name__ == "__main__":
    main()
