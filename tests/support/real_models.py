"""Small trained models from Hugging Face, in the formats of the runtimes."""

import json
import struct
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

from support.random_llama import Shape, finish_llama, start_llama


def download(name, cache, *files):
    return Path(
        snapshot_download(
            name,
            cache_dir=cache / "models",
            allow_patterns=["config.json", "model.safetensors", *files],
        )
    )


def fetch_minilm(cache):
    """A text encoder of six layers, in ONNX's format."""
    name = "onnx/model.onnx"
    return download("Xenova/all-MiniLM-L6-v2", cache, name) / name


def read_tensors(folder):
    """The tensors of a safetensors file, as 32-bit floats."""
    data = np.memmap(folder / "model.safetensors", mode="r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if name == "__metadata__":
            continue
        raw = data[start + entry["data_offsets"][0] : start + entry["data_offsets"][1]]
        if entry["dtype"] == "BF16":
            raw = raw.view(np.uint16).astype(np.uint32) << 16
        yield name, np.array(raw.view(np.float32)).reshape(entry["shape"])


def write_smollm(path, cache):
    folder = download("HuggingFaceTB/SmolLM2-135M-Instruct", cache, "tokenizer.json")
    config, tokenizer = (
        json.loads((folder / name).read_text()) for name in ("config.json", "tokenizer.json")
    )
    keys = (
        "num_hidden_layers",
        "hidden_size",
        "intermediate_size",
        "num_attention_heads",
        "num_key_value_heads",
        "vocab_size",
    )
    shape = Shape(*(config[key] for key in keys))
    writer = start_llama(path, shape)
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary = tokenizer["model"]["vocab"]
    special = {token["id"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types(
        [
            gguf.TokenType.CONTROL if i in special else gguf.TokenType.NORMAL
            for i in range(len(vocabulary))
        ]
    )
    writer.add_token_merges(
        [m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, shape.layers)
    q8_0 = gguf.GGMLQuantizationType.Q8_0
    for name, values in read_tensors(folder):
        if "q_proj" in name or "k_proj" in name:
            # ggml rotates neighbouring pairs, where transformers pairs a head's two halves.
            halves = values.reshape(-1, 2, shape.width // shape.heads // 2, shape.width)
            values = halves.swapaxes(1, 2).reshape(values.shape)
        name = names.get_name(name, try_suffixes=[".weight"])
        if values.ndim == 1:
            writer.add_tensor(name, values)
        else:
            writer.add_tensor(name, gguf.quantize(values, q8_0), raw_dtype=q8_0)
    return finish_llama(writer, path)


WHISPER_NAMES = [
    ("model.", ""),
    ("encoder.layer_norm", "encoder.ln_post"),
    ("decoder.layer_norm", "decoder.ln"),
    ("embed_positions.weight", "positional_embedding"),
    ("embed_tokens", "token_embedding"),
    ("layers", "blocks"),
    ("final_layer_norm", "mlp_ln"),
    ("_layer_norm", "_ln"),
    ("self_attn", "attn"),
    ("encoder_attn", "cross_attn"),
    *zip(
        ("q_proj", "k_proj", "v_proj", "out_proj", "fc1", "fc2"),
        ("query", "key", "value", "out", "mlp.0", "mlp.2"),
        strict=True,
    ),
]


def token_bytes(token):
    """Undoes GPT-2's spelling of bytes, which moves the unprintable ones to U+0100 and on."""
    moved = [byte for byte in range(256) if byte <= 32 or 127 <= byte <= 160 or byte == 173]
    return bytes(moved[code - 256] if code >= 256 else code for code in map(ord, token))


def write_whisper_tensor(file, name, values):
    for theirs, ours in WHISPER_NAMES:
        name = name.replace(theirs, ours)
    halved = values.ndim > 1 and "positional" not in name
    if "conv" in name and values.ndim == 1:
        values = values.reshape(-1, 1)
    file.write(
        struct.pack(f"<{3 + values.ndim}i", values.ndim, len(name), halved, *values.shape[::-1])
    )
    file.write(name.encode() + values.astype(np.float16 if halved else np.float32).tobytes())


def write_whisper(path, cache):
    folder = download("openai/whisper-tiny", cache, "vocab.json", "preprocessor_config.json")
    config, vocabulary, audio = (
        json.loads((folder / f"{name}.json").read_text())
        for name in ("config", "vocab", "preprocessor_config")
    )
    keys = [
        "vocab_size",
        "max_source_positions",
        "d_model",
        "encoder_attention_heads",
        "encoder_layers",
    ]
    keys += [
        "max_target_positions",
        "d_model",
        "decoder_attention_heads",
        "decoder_layers",
        "num_mel_bins",
    ]
    filters = np.array(audio["mel_filters"], dtype=np.float32)
    with path.open("wb") as file:
        file.write(struct.pack("<12i", 0x67676D6C, *(config[key] for key in keys), 1))
        file.write(struct.pack("<2i", *filters.shape) + filters.tobytes())
        file.write(struct.pack("<i", len(vocabulary)))
        for token in map(token_bytes, sorted(vocabulary, key=vocabulary.get)):
            file.write(struct.pack("<i", len(token)) + token)
        for name, values in read_tensors(folder):
            if name.startswith("model."):
                write_whisper_tensor(file, name, values)
    return path
