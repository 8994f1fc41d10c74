"""Writes a llama with random weights as a GGUF file, so that no test downloads a model."""

from dataclasses import dataclass

import gguf
import numpy as np


@dataclass(frozen=True)
class Shape:
    layers: int
    width: int
    hidden: int
    heads: int
    kv_heads: int
    vocabulary: int
    experts: int = 0  # of which each token uses one


TINY = Shape(layers=6, width=288, hidden=768, heads=6, kv_heads=6, vocabulary=512)


def add_vocabulary(writer, size):
    tokens = [b"<unk>", b"<s>", b"</s>"] + [b"<0x%02X>" % byte for byte in range(256)]
    kinds = [gguf.TokenType.UNKNOWN] + 2 * [gguf.TokenType.CONTROL] + 256 * [gguf.TokenType.BYTE]
    kinds += (size - len(tokens)) * [gguf.TokenType.NORMAL]
    tokens += [f"▁w{number}".encode() for number in range(size - len(tokens))]
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_scores([0.0] * size)
    writer.add_token_types(kinds)


def add_weights(writer, shape, types):
    random = np.random.default_rng(1)

    def matrix(name, *sizes):
        values = random.standard_normal(sizes, dtype=np.float32) / np.sqrt(sizes[-1])
        kind = gguf.GGMLQuantizationType[types.get(name.split(".")[-1], "Q8_0")]
        writer.add_tensor(f"{name}.weight", gguf.quantize(values, kind), raw_dtype=kind)

    def norm(name):
        writer.add_tensor(f"{name}.weight", np.ones(shape.width, dtype=np.float32))

    kv_width = shape.width // shape.heads * shape.kv_heads
    matrix("token_embd", shape.vocabulary, shape.width)
    norm("output_norm")
    for layer in range(shape.layers):
        norm(f"blk.{layer}.attn_norm")
        matrix(f"blk.{layer}.attn_q", shape.width, shape.width)
        matrix(f"blk.{layer}.attn_k", kv_width, shape.width)
        matrix(f"blk.{layer}.attn_v", kv_width, shape.width)
        matrix(f"blk.{layer}.attn_output", shape.width, shape.width)
        norm(f"blk.{layer}.ffn_norm")
        kind, count = ("_exps", [shape.experts]) if shape.experts else ("", [])
        matrix(f"blk.{layer}.ffn_gate{kind}", *count, shape.hidden, shape.width)
        matrix(f"blk.{layer}.ffn_up{kind}", *count, shape.hidden, shape.width)
        matrix(f"blk.{layer}.ffn_down{kind}", *count, shape.width, shape.hidden)
        if shape.experts:
            matrix(f"blk.{layer}.ffn_gate_inp", shape.experts, shape.width)


def start_llama(path, shape):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(2048)
    writer.add_block_count(shape.layers)
    writer.add_embedding_length(shape.width)
    writer.add_feed_forward_length(shape.hidden)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(shape.kv_heads)
    writer.add_rope_dimension_count(shape.width // shape.heads)
    writer.add_layer_norm_rms_eps(1e-5)
    if shape.experts:
        writer.add_expert_count(shape.experts)
        writer.add_expert_used_count(1)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    return writer


def finish_llama(writer, path):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def write_model(path, shape=TINY, types=None):
    """`types` gives some matrices another type than Q8_0, as in {"ffn_up": "Q4_0"}."""
    writer = start_llama(path, shape)
    add_vocabulary(writer, shape.vocabulary)
    add_weights(writer, shape, types or {})
    return finish_llama(writer, path)
