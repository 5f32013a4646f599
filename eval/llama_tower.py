"""The spotter's picture tower in llama.cpp's library of encoders, for `eval.engines`.

That library takes a SigLIP tower only as part of a chat model, and lacks its pooling head. So the tower is given to
SmolVLM2-500M, with a projector that changes nothing and adds 3% to the work. The head runs in PyTorch.
The structures are those of the llama.cpp in llama-cpp-python 0.3.38.
"""

import ctypes as c
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

_HOST, _HOST_WIDTH, _IMAGE_CHUNK = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct", 960, 1


class _Options(c.Structure):
    """The start of mtmd's options, with room for the rest of them, or for llama's."""

    _fields_ = (
        ("use_gpu", c.c_bool),
        ("device", c.c_void_p),
        ("timings", c.c_bool),
        ("threads", c.c_int),
        ("rest", c.c_byte * 512),
    )


class _Prompt(c.Structure):
    _fields_ = (("text", c.c_char_p), ("length", c.c_size_t), ("add_special", c.c_bool), ("parse_special", c.c_bool))


class _Pointer(c.c_void_p):
    """ctypes would turn a plain one into an int, and cut it short when it is passed on."""


def llama_tower(tower: Any, libmtmd: Path, scratch: Path) -> Callable[[Any], Any]:
    from gguf_models import convert, write_projector

    library = c.CDLL(str(libmtmd))

    def call(name: str, *args: Any, gives: Any = _Pointer) -> Any:
        return c.CFUNCTYPE(gives, *map(type, args))((name, library))(*args)

    vision, file = tower.config.to_dict(), scratch / "tower.gguf"
    side, width = vision["image_size"], vision["hidden_size"]
    own = {key.removeprefix("vision_model."): value for key, value in tower.state_dict().items()}
    weights = {f"model.vision_model.{key}": value for key, value in own.items() if not key.startswith("head.")}
    both_signs = torch.cat([torch.eye(width), -torch.eye(width)])  # GELU(x) - GELU(-x) is x
    weights |= {"mm.0.weight": both_signs, "mm.1.weight": torch.eye(_HOST_WIDTH, width) @ both_signs.T}
    weights |= {"mm.0.bias": torch.zeros(2 * width), "mm.1.bias": torch.zeros(_HOST_WIDTH)}
    config = {"vision_config": vision, "text_config": {"hidden_size": _HOST_WIDTH}, "scale_factor": 1}
    write_projector(file, config, weights, side, "janus_pro")
    host = c.c_char_p(bytes(convert(_HOST, scratch)[0]))
    model = call("llama_model_load_from_file", host, call("llama_model_default_params", gives=_Options))
    options = call("mtmd_context_params_default", gives=_Options)
    options.use_gpu, options.timings, options.threads = False, False, 1
    context = call("mtmd_init_from_file", c.c_char_p(bytes(file)), model, options)
    marker = call("mtmd_default_marker", gives=c.c_char_p)
    prompt, head = _Prompt(marker, len(marker), False, True), getattr(tower, "vision_model", tower).head

    def run(pixels: Any) -> Any:
        colours, chunks = np.rint((pixels + 1) * 127.5).astype(np.uint8).tobytes(), call("mtmd_input_chunks_init")
        bitmap = call("mtmd_bitmap_init", c.c_uint32(side), c.c_uint32(side), c.c_char_p(colours))
        call("mtmd_tokenize", context, chunks, c.pointer(prompt), c.pointer(bitmap), c.c_size_t(1))
        count = call("mtmd_input_chunks_size", chunks, gives=c.c_size_t)
        found = (call("mtmd_input_chunks_get", chunks, c.c_size_t(n)) for n in range(count))
        image = next(one for one in found if call("mtmd_input_chunk_get_type", one, gives=c.c_int) == _IMAGE_CHUNK)
        call("mtmd_encode_chunk", context, image)
        patches = call("mtmd_get_output_embd", context, gives=c.POINTER(c.c_float))
        shape = (1, (side // vision["patch_size"]) ** 2, _HOST_WIDTH)
        return head(torch.tensor(np.ctypeslib.as_array(patches, shape)[..., :width])).numpy()

    return run
