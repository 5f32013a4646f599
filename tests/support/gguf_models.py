"""Writes a SmolLM2 or SmolVLM2 model as GGUF, for llama.cpp and Ollama: python tests/support/gguf_models.py NAME FOLDER

conda-forge's llama.cpp comes without its converter.
"""

import json
import re
import sys
from pathlib import Path

import gguf
import torch
from safetensors import safe_open

from memopro.models.downloads.hub import fetch

SIDE = 256  # a picture then costs a quarter of what it does at the model's own 512
_TEXT, _VISION = "model.text_model.", ("model.vision_model.", "model.connector.")


def convert(name, folder):
    """The language model's file, and the projector's if it can see."""
    source, files = fetch(name), [folder / "model.gguf", folder / "mmproj.gguf"]
    config = json.loads((source / "config.json").read_text())
    folder.mkdir(parents=True, exist_ok=True)
    with safe_open(source / "model.safetensors", "pt") as weights:
        _write_language_model(files[0], source, config.get("text_config", config), weights)
        if "vision_config" not in config:
            return files[:1]
        seeing = {key: weights.get_tensor(key) for key in weights.keys() if key.startswith(_VISION)}  # noqa: SIM118
        write_projector(files[1], config, seeing, SIDE)
    return files


def _write_language_model(path, source, config, weights):
    writer, layers = gguf.GGUFWriter(path, "llama"), config["num_hidden_layers"]
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    _add_vocabulary(writer, source, config["vocab_size"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for key in (key for key in weights.keys() if not key.startswith(_VISION)):  # noqa: SIM118
        tensor = weights.get_tensor(key)
        if count := heads.get(key.split(".")[-2]):  # llama.cpp rotates neighbours, and transformers halves
            tensor = tensor.unflatten(0, (count, 2, -1)).transpose(1, 2).flatten(0, 2)
        _add(writer, names.get_name(key.replace(_TEXT, "model."), (".weight",)), tensor)
    _finish(writer)


def _add_vocabulary(writer, source, size):
    tokenizer = json.loads((source / "tokenizer.json").read_text())
    added = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()} | added
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens[number] for number in range(size)])
    writer.add_token_types([gguf.TokenType.CONTROL if n in added else gguf.TokenType.NORMAL for n in range(size)])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)


def write_projector(path, config, weights, side, kind=gguf.VisionProjectorType.IDEFICS3):
    layers = len({found[1] for key in weights if (found := re.search(r"layers\.(\d+)", key))})
    writer, vision = gguf.GGUFWriter(path, "clip"), config["vision_config"]
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(kind)
    writer.add_vision_image_size(side)
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(4 * vision["hidden_size"])
    writer.add_vision_block_count(layers)
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_attention_layernorm_eps(1e-6)
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, layers)
    for key in weights:
        tensor = weights[key]
        if "position_embedding" in key:
            across, step = vision["image_size"] // vision["patch_size"], vision["image_size"] // side
            tensor = tensor.unflatten(0, (across, across))[::step, ::step].flatten(0, 1)
        _add(writer, names.get_name(key, (".weight", ".bias")) or key, tensor)
    _finish(writer)


def _add(writer, name, tensor):
    values, kind = tensor.to(torch.float32).contiguous().numpy(), gguf.GGMLQuantizationType.Q8_0
    if values.ndim == 2 and "position" not in name:
        writer.add_tensor(name, gguf.quants.quantize(values, kind), raw_dtype=kind)
    else:
        writer.add_tensor(name, values)


def _finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    print(*convert(sys.argv[1], Path(sys.argv[2])))
