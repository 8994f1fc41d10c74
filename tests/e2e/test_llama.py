"""Stock llama.cpp from conda-forge, judged by its own log."""

import re

import pytest

from support.graphs import accounted_ns, device_name
from support.product import execute
from support.witnesses import logged_schedules, rendered, schedule_of

pytestmark = pytest.mark.conda

PROMPT, TOKENS, REPEATS = 64, 16, 2


@pytest.fixture
def bench(llama_bin, tiny_model):
    return [
        llama_bin / "llama-bench",
        "-m",
        tiny_model,
        "-p",
        PROMPT,
        "-n",
        TOKENS,
        "-r",
        REPEATS,
        "-t",
        2,
    ]


def test_nodes_and_splits_equal_ggmls_log(profiled, bench):
    run = profiled(*bench, "-v", env={"GGML_SCHED_DEBUG": 2})
    dump, log = run.dump, run.result.stderr
    # The log also has graphs that were only reserved; the last of each test is one that ran.
    _, prefill_log, decode_log = log.split("llama_context: constructing llama_context")
    (node_count,) = set(re.findall(r"graph nodes += (\d+)", log))
    for graph, part in zip(dump["graphs"], (prefill_log, decode_log), strict=True):
        assert schedule_of(dump, graph) == logged_schedules(part)[-1]
        assert len(graph["nodes"]) == int(node_count)
    assert {device_name(dump, split) for split in dump["graphs"][0]["splits"]} == {"CPU", "BLAS"}


def test_buffer_sizes_equal_ggmls_log(profiled, bench):
    run = profiled(*bench, "-v")
    uses = {"model": "weights", "KV": "state", "compute": "compute"}
    logged = re.findall(r"(\S+) +(model|KV|compute) buffer size = +([\d.]+) MiB", run.result.stderr)
    ours = {(b["name"], b["use"], f"{b['bytes'] / 2**20:.2f}") for b in run.dump["buffers"]}
    assert ours == {(name, uses[kind], size) for name, kind, size in logged}


def test_runs_equal_the_batches_decoded_with_the_warm_up(profiled, bench):
    dump = profiled(*bench).dump
    assert [(g["batch"], g["runs"]) for g in dump["graphs"]] == [
        ("batch", 1 + REPEATS),
        ("single", 1 + REPEATS * TOKENS),
    ]
    assert (dump["lost"], dump["complete"]) == (0, True)
    assert len({graph["topology"] for graph in dump["graphs"]}) == 1


def test_times_account_for_nine_tenths_of_each_run_and_never_more_than_all(profiled, bench):
    best = [0, 0]
    for _ in range(5):
        shares = [
            accounted_ns(graph) / graph["time_ns"] for graph in profiled(*bench).dump["graphs"]
        ]
        assert max(shares) <= 1
        best = [max(pair) for pair in zip(best, shares, strict=True)]
    assert min(best) >= 0.9


def test_run_time_agrees_with_llama_benchs_own_clock(profiled, bench):
    run = profiled(*bench, "-n", 0, "--no-warmup", "-o", "csv")
    header, *rows = (line.replace('"', "").split(",") for line in run.result.stdout.splitlines())
    own_ns = sum(int(row[header.index("avg_ns") - len(header)]) * REPEATS for row in rows)
    assert 0.5 * own_ns < sum(graph["time_ns"] for graph in run.dump["graphs"]) <= own_ns


def test_every_working_node_shows_device_tasks_sizes_and_time(profiled, bench):
    run = profiled(*bench)
    dump = run.dump
    for graph in dump["graphs"]:
        labels, _ = rendered(run.folder / f"graph-{graph['id']}.dot")
        text = (run.folder / f"graph-{graph['id']}.txt").read_text()
        for node in (node for node in graph["nodes"] if node["kind"] == "compute"):
            (line,) = (line for line in text.splitlines() if f"@{node['index']}_" in line)
            for shown in (line, " ".join(labels[f"n{node['index']}"])):
                assert device_name(dump, node) in shown and "tasks " in shown
                assert re.search(r"\d (ns|us|ms|s)\b|fused into @\d", shown)
                assert len(re.findall(r"B of \w+ \(", shown)) == len(node["inputs"]) + 1


def test_generated_text_is_the_same(profiled, llama_bin, tiny_model):
    command = [
        llama_bin / "llama-simple",
        "-m",
        tiny_model,
        "-n",
        48,
        "a prompt that is long enough for BLAS",
    ]
    plain = execute(*command)
    assert plain.returncode == 0 and len(plain.stdout) > 60
    assert profiled(*command).result.stdout == plain.stdout
