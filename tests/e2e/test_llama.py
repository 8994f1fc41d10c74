"""Stock llama.cpp from conda-forge, judged by its own log."""

import re

import pytest

from support.graphs import accounted_ns, device_name
from support.product import execute
from support.witnesses import logged_schedules, rendered, schedule_of

pytestmark = pytest.mark.conda

PROMPT, TOKENS, REPEATS = 64, 16, 2


@pytest.fixture(scope="module", params=["9222", "5649"])
def prefix(request, conda):
    return conda(f"llama.cpp-{request.param}")


def bench_command(bin_folder, model):
    return [
        bin_folder / "llama-bench",
        "-m",
        model,
        "-p",
        PROMPT,
        "-n",
        TOKENS,
        "-r",
        REPEATS,
        "-t",
        2,
    ]


@pytest.fixture
def bench(prefix, tiny_model):
    return bench_command(prefix / "bin", tiny_model)


def test_nodes_and_splits_equal_ggmls_log(profiled, bench):
    run = profiled(*bench, "-v", env={"GGML_SCHED_DEBUG": 2})
    dump, log = run.dump, run.result.stderr
    # The log also has graphs that were only reserved; the last of each test is one that ran.
    _, prefill_log, decode_log = log.split("llama_context: constructing llama_context")
    (node_count,) = set(re.findall(r"graph nodes += (\d+)", log))
    for graph, part in zip(dump["graphs"], (prefill_log, decode_log), strict=True):
        # Build 5649 logs every activation function as UNARY.
        assert schedule_of(dump, graph) == logged_schedules(part.replace("UNARY)", "SILU)"))[-1]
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
    for _ in range(20):  # a busy machine takes time between the nodes
        shares = [
            accounted_ns(graph) / graph["time_ns"] for graph in profiled(*bench).dump["graphs"]
        ]
        assert max(shares) <= 1
        best = [max(pair) for pair in zip(best, shares, strict=True)]
        if min(best) >= 0.9:
            break
    assert min(best) >= 0.9


def test_run_time_agrees_with_llama_benchs_own_clock(profiled, llama_bin, tiny_model):
    run = profiled(*bench_command(llama_bin, tiny_model), "-n", 0, "--no-warmup", "-o", "csv")
    header, *rows = (line.replace('"', "").split(",") for line in run.result.stdout.splitlines())
    own_ns = sum(int(row[header.index("avg_ns") - len(header)]) * REPEATS for row in rows)
    assert 0.5 * own_ns < sum(graph["time_ns"] for graph in run.dump["graphs"]) <= own_ns


def test_every_working_node_shows_device_tasks_sizes_and_time(profiled, bench):
    run = profiled(*bench)
    dump = run.dump
    for graph in dump["graphs"]:
        labels, _ = rendered(run.file("-f", "dot", "--set", "fold: none", "--graph", graph["id"]))
        text = run.text("--style", "ssa", "--graph", graph["id"])
        for node in (node for node in graph["nodes"] if node["kind"] == "compute"):
            (line,) = (line for line in text.splitlines() if f"@{node['index']}_" in line)
            for shown in (line, " ".join(labels[f"n{node['index']}"])):
                assert device_name(dump, node) in shown and "tasks " in shown
                assert re.search(r"\d (ns|us|ms|s)\b|fused into @\d", shown)
                assert len(re.findall(r"B of \w+ \(", shown)) == len(node["inputs"]) + 1


LOGITS_PROGRAM = """
#include <llama.h>
#include <stdio.h>
int main(int argc, char **argv) {
    struct llama_model *model = llama_model_load_from_file(argv[1], llama_model_default_params());
    struct llama_context_params params = llama_context_default_params();
    params.n_threads = params.n_threads_batch = 2;
    struct llama_context *context = llama_init_from_model(model, params);
    llama_token tokens[48];
    for (int i = 0; i < 48; i++)
        tokens[i] = 7 * i;
    for (int step = 0; step < 6; step++) {
        if (llama_decode(context, llama_batch_get_one(tokens + step, step ? 1 : 48)))
            return 1;
        for (int i = 0; i < 512; i++)
            printf("%a ", llama_get_logits_ith(context, -1)[i]);
    }
}
"""


def test_logits_are_bit_identical(profiled, prefix, tiny_model, tmp_path):
    flags = [
        f"-I{prefix}/include",
        f"-L{prefix}/lib",
        "-lllama",
        f"-Wl,--disable-new-dtags,-rpath,{prefix}/lib,--allow-shlib-undefined",
    ]
    execute("cc", "-o", tmp_path / "logits", "-xc", "-", *flags, input=LOGITS_PROGRAM, check=True)
    plain = execute(tmp_path / "logits", tiny_model, check=True)
    assert len(set(plain.stdout.split())) > 3000
    for profile in (None, "capture: {serialize: true, thread_times: true}"):
        assert (
            profiled(tmp_path / "logits", tiny_model, profile=profile).result.stdout == plain.stdout
        )


def test_fusion_stays_on(profiled, llama_bin, tiny_model):
    for graph in profiled(*bench_command(llama_bin, tiny_model)).dump["graphs"]:
        fused = [
            graph["nodes"][node["fused_into"]]["op"]
            for node in graph["nodes"]
            if node["timing"] == "fused"
        ]
        assert fused == ["RMS_NORM"] * 13  # two in each of six layers, and the last


def test_nodes_that_blas_leaves_to_the_cpu_say_why(profiled, bench):
    dump = profiled(*bench).dump
    prefill, decode = (
        [node for node in graph["nodes"] if node["kind"] == "compute"] for graph in dump["graphs"]
    )
    assert {(device_name(dump, node), node.get("fallback")) for node in prefill} == {
        ("CPU", "unsupported"),
        ("BLAS", None),
    }
    assert not any("fallback" in node for node in decode)  # no other device is in use


def test_trained_model_answers_the_same(profiled, llama_bin, cache, tmp_path):
    from support.real_models import write_smollm

    command = [
        llama_bin / "llama-simple",
        "-m",
        write_smollm(tmp_path / "smol.gguf", cache),
        "-n",
        8,
        "The capital of France is",
    ]
    run = profiled(*command, env={"GGML_SCHED_DEBUG": 2})
    assert "Paris" in run.result.stdout and run.result.stdout == execute(*command).stdout
    dump = run.dump
    assert schedule_of(dump, dump["graphs"][-1]) == logged_schedules(run.result.stderr)[-1]
    assert sum(graph["runs"] for graph in dump["graphs"]) == int(
        re.search(r"decoded (\d+) tokens", run.result.stderr)[1]
    )
    rendered(run.folder / "graph-1.dot")
