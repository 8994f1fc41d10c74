"""Models, tokens a second, wall time and experts, judged by llama.cpp's own figures."""

import json
import re
import time

import pytest

from support.marks import judges_times
from support.mock_gpu import mock_environment
from support.product import Daemon, execute
from support.random_llama import Shape, write_model
from support.reports import diff_of, metric, phase, report_of

pytestmark = [pytest.mark.conda, judges_times]
THIN = Shape(layers=2, width=64, hidden=128, heads=2, kv_heads=2, vocabulary=512)


def rows_of(run):
    return [json.loads(line) for line in run.result.stdout.splitlines()]


@pytest.mark.parametrize("options", ["-ngl 0", "-ngl 0 -mmp 0", "-ngl 99"])
def test_each_model_stands_under_its_files_name(
    product, llama_bench, tiny_model, tmp_path, options
):
    (tmp_path / "other").mkdir()
    twin = write_model(tmp_path / "other/tiny.gguf")
    env = mock_environment(product) if "99" in options else {}
    run = llama_bench(f"-m {twin} -p 0 -n 24 {options}", env)
    names = ["tiny.gguf", "other/tiny.gguf"]
    assert (
        run.report["identity"]["models"]
        == [graph["model"] for graph in run.dump["graphs"]]
        == names
    )
    assert run.report["identity"]["weight_types"] == ["q8_0"]
    for name, row in zip(names, rows_of(run), strict=True):
        (own,) = (one for one in run.report["phases"] if one["model"] == name)
        assert own["tokens"] == 24 and 1 <= own["tokens_per_s"] / row["avg_ts"] < 1.5
        assert re.search(
            rf"^{name} \(q8_0\) on .*: decode at [\d.]+ tokens/s$", run.result.stderr, re.M
        )


def test_groups_are_llama_benchs_rows(product, profiled, llama_bin, tiny_model):
    words = ["-p", "0", "-n", "32", "-r", "1", "-t", "1,2", "--no-warmup", "-o", "jsonl"]
    run = profiled(llama_bin / "llama-bench", "-m", tiny_model, *words)
    groups = report_of(product, run.folder, "--by", "Threads, tokens")["groups"]
    for group, row in zip(groups, rows_of(run), strict=True):
        assert (group["threads"], group["tokens"], group["runs"]) == (row["n_threads"], 1, 32)
        assert 1 <= group["tokens_per_s"] / row["avg_ts"] < 1.5
    layers = report_of(product, run.folder, "--by", "layer")["groups"]
    assert [(row["layer"], row["time_ns"]) for row in layers if "layer" in row] == [
        (row["layer"], row["time_ns"]) for row in phase(run.report, "decode")["layers"]
    ]
    assert "tokens/s" in product.graphtap("report", run.folder, "--by", "kv_length").stdout
    assert product.graphtap("report", run.folder, "--by", "colour").returncode == 2


def test_groups_by_kernel_and_work_without_tokens(product, profiled, opencl_host):
    report = report_of(product, profiled(opencl_host, "rounds=30").folder, "--by", "kernel")
    assert {row["kernel"]: row["launches"] for row in report["groups"]} == dict.fromkeys(
        ["first", "second", "third"], 30
    )
    (own,) = report["phases"]
    assert own["runs_per_s"] > 0 and not {"tokens", "tokens_per_s", "model"} & set(own)
    assert report["wall"]["building_ns"] > 0


def test_parts_of_the_wall_time_add_up_to_the_life_of_the_process(
    product, daemon, llama_bin, tiny_model
):
    command = [
        llama_bin / "llama-bench",
        "-m",
        tiny_model,
        *["-t", "1", "-p", "16", "-n", "8", "--delay", "1"],
    ]
    start_ns = time.monotonic_ns()
    execute(*command, env=product.preload(daemon.socket), check=True)
    elapsed_ns = time.monotonic_ns() - start_ns
    daemon.stop()
    report = report_of(product, daemon.output)
    wall = report["wall"]
    assert wall.pop("time_ns") == sum(wall.values()) == pytest.approx(elapsed_ns, rel=0.1)
    assert wall["graphs_ns"] == sum(one["time_ns"] for one in report["phases"])
    assert wall["idle_ns"] == pytest.approx(1e9, rel=0.1) and wall["start_up_ns"] > 1e9
    window = report_of(product, daemon.output, "--from", "1s", "--to", "2s", "--phase", "prefill")[
        "wall"
    ]
    assert window.pop("time_ns") == sum(window.values()) == 1e9


def test_metrics_count_tokens_by_phase_and_model(product, llama_bin, tiny_model, tmp_path):
    command = [
        llama_bin / "llama-bench",
        "-m",
        tiny_model,
        *["-t", "1", "-p", "16", "-n", "8", "-r", "1", "--no-warmup"],
    ]
    with Daemon(product, tmp_path, "--metrics", tmp_path / "metrics") as daemon:
        execute(*command, env=product.preload(daemon.socket), check=True)
    text, series = (
        (tmp_path / "metrics").read_text(),
        'tokens_total{{program="llama-bench",phase="{}",model="tiny.gguf"',
    )
    assert [metric(text, series.format(name)) for name in ("prefill", "decode")] == [16, 8]


def test_each_token_chooses_one_expert_in_each_layer(product, llama_bench, experts_model):
    def run(words, env):
        return llama_bench(
            words,
            env,
            model=experts_model,
            profile="capture: {experts: true}\ndumps: {format: binary}",
        )

    for report in (
        run("-ngl 0 -p 0 -n 20", {}).report,
        run("-p 0 -n 20", mock_environment(product)).report,
    ):
        assert [
            (row["layer"], len(row["counts"]), sum(row["counts"])) for row in report["experts"]
        ] == [(layer, 4, 20) for layer in range(4)]
    plain = llama_bench("-ngl 0 -p 0 -n 20", {}, model=experts_model).report
    (products,) = (op for op in phase(plain, "decode")["ops"] if op.get("op") == "MUL_MAT_ID")
    # A weight in Q8_0 has 34 bytes for 32 values, each of which takes two operations.
    assert products["gb_per_s"] / products["gflop_per_s"] == pytest.approx(34 / 64, rel=0.03)
    assert "experts" not in plain


def test_diff_compares_tokens_and_not_runs(product, llama_bench):
    large, small = (
        llama_bench(f"-ngl 0 -p 512 -n 0 -fa 1 -ub {size}", {}).folder for size in (64, 2)
    )
    longer = llama_bench("-ngl 0 -p 1024 -n 0 -fa 1 -ub 128 -t 2", {}).folder
    entry = diff_of(product, large, small)["phases"][0]
    assert (entry["phase"], entry["per"], entry["like_runs"]) == ("prefill", "token", False)
    assert (
        entry["change_percent"] > 0 > diff_of(product, small, large)["phases"][0]["change_percent"]
    )
    several = json.loads(product.graphtap("diff", large, small, longer, "--json").stdout)
    assert [row["phase"] for row in several["phases"]] == ["prefill", "host"] * 2
    assert [row["what"] for row in several["differences"] if "out-2" in row["capture"]] == [
        "threads"
    ]
    assert len(several["more"]) == 1


def test_diff_says_that_the_models_differ(product, llama_bench, tmp_path):
    thin = write_model(tmp_path / "thin.gguf", THIN)
    before, after = (
        llama_bench("-ngl 0 -p 0 -n 64", {}, **model).folder for model in ({"model": thin}, {})
    )
    diff = diff_of(product, before, after)
    assert [(row["what"], row["before"], row["after"]) for row in diff["differences"]] == [
        ("model", "thin.gguf", "tiny.gguf")
    ]
    assert (diff["phases"][0]["verdict"], diff["phases"][0]["like_runs"]) == ("slower", True)
