"""Where the time and the memory go."""

import json
import math
import re
from collections import Counter, defaultdict

import pytest

from support.graphs import accounted_ns
from support.random_llama import TINY, Shape, write_model
from support.reports import findings, phase

WIDTH = 128  # of ggml_host


def at_rank(values, percent):
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def test_quantiles_equal_those_of_the_timelines_slices(profiled, ggml_host):
    run = profiled(ggml_host, "rounds=200", "layers=3")
    times = defaultdict(list)
    for event in json.loads(run.text("-f", "trace"))["traceEvents"]:
        if event.get("cat") == "node" and event["ph"] == "X":
            times[event["name"]].append(round(1000 * event["dur"]))
    rows = phase(run.report, "decode")["ops"]
    assert {row["op"] for row in rows} == set(times) > {"MUL_MAT", "SILU"}
    for row in rows:
        own = times[row["op"]]
        assert (row["count"], row["time_ns"], row["max_ns"]) == (len(own), sum(own), max(own))
        assert row["median_ns"] == pytest.approx(at_rank(own, 50), rel=0.004, abs=1)
        assert row["p95_ns"] == pytest.approx(at_rank(own, 95), rel=0.004, abs=1)


def test_rates_follow_each_runs_own_shapes_and_phases_are_apart(profiled, ggml_host):
    run = profiled(ggml_host, "rounds=40", "tokens=0", "threads=1")
    report = run.report
    for name, tokens in (("decode", [1]), ("prefill", [2, 3, 4])):
        own = phase(report, name)
        (product,) = (row for row in own["ops"] if row["op"] == "MUL_MAT")
        shapes = [row for row in own["shapes"] if row["op"] == "MUL_MAT"]
        assert sorted(math.prod(row["result"]["shape"]) for row in shapes) == [
            WIDTH * n for n in tokens
        ]
        assert {row["count"] for row in shapes} == {20} and own["count"] == 10 * len(tokens)
        flops = 20 * sum(2 * WIDTH * WIDTH * n for n in tokens)
        moved = 20 * sum(4 * WIDTH * (WIDTH + 2 * n) for n in tokens)
        assert product["gflop_per_s"] == pytest.approx(flops / product["time_ns"], rel=1e-4)
        assert product["gb_per_s"] == pytest.approx(moved / product["time_ns"], rel=1e-4)
        assert not any("gflop_per_s" in row for row in own["ops"] if row is not product)
        assert own["blocks"] == []


def test_slow_op_leads_and_the_time_in_no_node_is_shown(profiled, ggml_host):
    run = profiled(ggml_host, "rounds=20", "spin=20000", "threads=1")
    decode, graph = phase(run.report, "decode"), run.graph
    assert decode["ops"][0]["op"] == "MAP_CUSTOM1" and decode["ops"][0]["median_ns"] >= 19_900_000
    assert "gb_per_s" not in decode["ops"][0]
    assert decode["unaccounted_ns"] == graph["time_ns"] - accounted_ns(graph) > 0
    assert "(in no node)" in run.product.graphtap("report", run.folder).stdout


def block_by_name(graph):
    """Follows llama.cpp's own names, which the product does not use."""
    times, block = Counter(), "input"
    ends = {"embd": "attention", "ffn_inp": "feed-forward", "l_out": "attention"}
    for node in graph["nodes"]:
        times[block] += node.get("time_ns", 0)
        block = ends.get(node["name"].split("-")[0].replace("inp_embd", "embd"), block)
        block = "output" if node["name"] == f"l_out-{TINY.layers - 1}" else block
    return times


@pytest.mark.conda
@pytest.mark.parametrize(
    ("build", "options", "experts"),
    [(9222, "", 0), (9222, "-fa 1", 0), (9222, "", 4), (5649, "", 0)],
)
def test_blocks_and_layers_agree_with_llamas_names(
    profiled, conda, tmp_path, build, options, experts
):
    model = write_model(tmp_path / "model.gguf", Shape(**vars(TINY) | {"experts": experts}))
    command = [conda(f"llama.cpp-{build}") / "bin/llama-bench", "-m", model]
    run = profiled(*command, *f"-p 0 -n 8 -r 1 -t 2 {options}".split())
    decode, graph = phase(run.report, "decode"), run.graph
    assert {row["block"]: row["time_ns"] for row in decode["blocks"]} == block_by_name(graph)
    text = run.product.graphtap("report", run.folder).stdout
    assert len(re.findall(r"blocks: .*attention .*feed-forward .*\n", text)) == 1
    assert [row["layer"] for row in decode["layers"]] == list(range(TINY.layers))
    for row in decode["layers"]:
        own = [node for node in graph["nodes"] if node.get("layer") == row["layer"]]
        assert row["time_ns"] == sum(node.get("time_ns", 0) for node in own)
        assert row["count"] == graph["runs"]
        assert (
            own[0]["name"] == f"norm-{row['layer']}" and own[-1]["name"] == f"l_out-{row['layer']}"
        )


def test_views_and_results_in_place_count_once(profiled, ggml_host):
    run = profiled(ggml_host, "layers=6", "tokens=4")
    (memory,) = run.report["memory"]
    # The layer's input, the product's input and its result.
    assert memory["peak_bytes"] == 3 * 4 * WIDTH * 4 == sum(t["bytes"] for t in memory["tensors"])
    assert len({tensor["offset"] for tensor in memory["tensors"]}) == 3
    (logged,) = re.findall(r"compute (\d+)", run.result.stderr)
    assert [buffer["highest_offset"] for buffer in memory["buffers"]] == [int(logged)]


@pytest.mark.conda
@pytest.mark.parametrize(("batch", "is_large"), [(16, False), (2048, True)])
def test_highest_offset_equals_llamas_compute_buffer_and_a_large_batch_is_found(
    profiled, llama_bin, tiny_model, batch, is_large
):
    options = f"-p {batch} -ub {batch} -n 0 -r 1 -t 2 -v --no-warmup".split()
    run = profiled(llama_bin / "llama-bench", "-m", tiny_model, *options)
    report = run.report
    logged = re.search(r"CPU compute buffer size is +([\d.]+) MiB", run.result.stderr)[1]
    (memory,) = report["memory"]
    (buffer,) = memory["buffers"]
    assert buffer["highest_offset"] / 2**20 == pytest.approx(float(logged), abs=0.001)
    assert memory["peak_bytes"] <= buffer["highest_offset"]
    assert len(findings(report, "memory_peak")) == is_large
    if is_large:
        largest = memory["tensors"][0]
        assert (largest["name"], largest["bytes"]) == ("kq-0", 4 * batch * batch * TINY.heads)
