"""Each cause of slowness, planted in a real program, with a healthy twin that stays quiet."""

import os
import re
import signal
import sys
from contextlib import ExitStack

import pytest

from support.marks import judges_times
from support.product import daemon_with, execute, go_on, paused, started
from support.random_llama import Shape, write_model
from support.reports import findings, phase, report_of

pytestmark = judges_times
CPUS = sorted(os.sched_getaffinity(0))[:2]
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="it takes two CPUs")
DECODE = "-ngl 0 -fa 1 -p 0 -n"


def kinds(report):
    return [finding["kind"] for finding in report["findings"]]


def logged_ms(run, name):
    return float(re.search(rf" {name} time = +([\d.]+) ms", run.result.stderr)[1])


@pytest.fixture
def completed(profiled, llama_bin):
    def run(model, words):
        words += " -t 1 -p hello -no-cnv --ignore-eos --no-warmup"
        return profiled(llama_bin / "llama-completion", "-m", model, *words.split())

    return run


@pytest.mark.conda
def test_sampling_that_outweighs_the_graphs_is_host_bound(product, completed, tmp_path):
    shape = Shape(layers=1, width=64, hidden=64, heads=1, kv_heads=1, vocabulary=150000)
    model = write_model(tmp_path / "wordy.gguf", shape)
    healthy, run = completed(model, "-n 30"), completed(model, "-n 30 --top-k 0 --top-p 0.999")
    (finding,) = findings(run.report, "host_bound")
    assert finding["cost_ns"] / 1e6 == pytest.approx(logged_ms(run, "sampling"), rel=0.3)
    assert run.report["wall"]["host_ns"] >= finding["cost_ns"]
    assert kinds(run.report)[0] == "host_bound" and "host_bound" not in kinds(healthy.report)
    gate = product.graphtap("diff", healthy.folder, run.folder, "--fail-above", 50)
    assert gate.returncode == 3 and "host is slower" in gate.stderr
    assert re.search(r"\n  host .* overall .* slower\n", gate.stdout)


def test_program_that_sleeps_between_runs_is_idle_and_not_host_bound(profiled, host):
    report = profiled(host, "rounds=20", "pace=20000").report
    assert report["wall"]["idle_ns"] > 0.3e9 and "host_bound" not in kinds(report)


@pytest.mark.conda
def test_vectors_are_narrow_if_llamas_own_list_lacks_avx2(completed, tiny_model):
    run = completed(tiny_model, "-n 16")
    listed = set(
        re.findall(r"(\w+) = 1 \|", re.search("system_info.*", run.result.stderr)[0].lower())
    )
    identity = run.report["identity"]
    with open("/proc/cpuinfo") as info:
        has_avx2 = "avx2" in info.read().split()
    assert (
        set(identity["runtime_uses"]) <= listed and ("avx2" in identity["cpu_offers"]) == has_avx2
    )
    ops = [finding["evidence"]["op"] for finding in findings(run.report, "narrow_vectors")]
    assert ops == ["MUL_MAT"] * (has_avx2 and "avx2" not in listed)


def test_build_with_wide_vectors_is_no_finding(profiled, ggml_host):
    report = profiled(ggml_host, "rounds=200", "tokens=4").report
    assert report["identity"]["runtime_uses"] and "narrow_vectors" not in kinds(report)


@pytest.mark.conda
def test_weights_that_come_from_the_disk_are_page_faults(product, profiled, llama_bin, tiny_model):
    command = ["/usr/bin/time", "-f", "faults %F", llama_bin / "llama-bench", "-m", tiny_model]
    command += f"-t 1 -r 1 {DECODE} 12".split()
    preload = f'LD_PRELOAD="$LD_PRELOAD:{product.program("libpage_out.so")}" exec "$@"'
    run = profiled("sh", "-c", preload, "sh", *command, env={"PAGE_OUT": tiny_model})
    major = int(re.search(r"faults (\d+)", run.result.stderr)[1])
    if major < 1000:
        pytest.skip("the temporary folder is in memory")
    (finding,) = findings(run.report, "page_faults")
    assert finding["evidence"]["major_faults"] == pytest.approx(major, rel=0.15)
    assert "page_faults" not in kinds(profiled(*command).report)


@needs_two_cpus
@pytest.mark.parametrize("threads", [1, 2])
def test_other_work_on_a_cpu_is_descheduling_and_no_imbalance(profiled, ggml_host, threads):
    cpus = ",".join(map(str, CPUS[-threads:]))
    command = [
        "taskset",
        "-c",
        cpus,
        ggml_host,
        f"threads={threads}",
        "rounds=150",
        "steps=1000000",
        "tasks=2",
    ]
    with ExitStack() as stack:
        for cpu in CPUS[-threads:] * 3:
            stack.enter_context(
                started("taskset", "-c", cpu, sys.executable, "-c", "while True: pass")
            )
        report = profiled(*command).report
    (finding,) = findings(report, "descheduled")
    assert finding["share"] > 50
    assert not {"imbalance", "serial_nodes", "barrier_bound", "slow_op"} & set(kinds(report))


@needs_two_cpus
def test_thread_that_sleeps_at_a_barrier_is_not_descheduled(profiled, ggml_host):
    env = {"OMP_WAIT_POLICY": "passive"}
    report = profiled(ggml_host, "threads=2", "spin=30000", "tasks=1", env=env).report
    assert "serial_nodes" in kinds(report) and "descheduled" not in kinds(report)


@needs_two_cpus
def test_cpus_that_are_taken_away_while_it_runs_are_noticed(product, daemon, ggml_host):
    command = ["taskset", "-c", ",".join(map(str, CPUS)), ggml_host, "threads=2", "rounds=60"]
    with paused(*command, "pause=10", "pace=50000", env=product.preload(daemon.socket)) as process:
        execute("taskset", "-a", "-p", "-c", CPUS[0], process.pid, check=True)
        go_on(process)
    daemon.stop()
    report = report_of(product, daemon.output)
    assert {pool["allowed_cpus"] for pool in report["threads"]} == {1, 2}
    assert "oversubscribed" in kinds(report)


@pytest.mark.conda
@needs_two_cpus
def test_threads_that_share_tiny_nodes_are_bound_by_barriers(profiled, llama_bin, tmp_path):
    shape = Shape(layers=24, width=32, hidden=32, heads=1, kv_heads=1, vocabulary=512)
    model = write_model(tmp_path / "thin.gguf", shape)

    def run(threads):
        words = f"{DECODE} 32 -r 8 -t {threads}".split()
        return kinds(profiled(llama_bin / "llama-bench", "-m", model, *words).report)

    assert "barrier_bound" in run("2") and "barrier_bound" not in run("1")


@pytest.mark.conda
def test_attention_far_below_the_other_products_is_a_slow_op(llama_bench):
    slow, healthy = (llama_bench(f"-ngl 0 -p 512 -n 0 -fa {on}", {}).report for on in (0, 1))
    (finding,) = findings(slow, "slow_op")
    assert finding["evidence"]["inputs"][0]["type"] == "f16" and "-fa on" in finding["advice"]
    assert kinds(slow)[0] == "slow_op" and not {"slow_op", "memory_peak"} & set(kinds(healthy))
    (flash,) = (op for op in phase(healthy, "prefill")["ops"] if op.get("op") == "FLASH_ATTN_EXT")
    # Six layers, each with two products of 512 queries, 512 keys and a width of 288.
    assert flash["gflop_per_s"] * flash["time_ns"] == pytest.approx(
        6 * 4 * 512 * 512 * 288, rel=1e-3
    )
    assert flash["gb_per_s"] > 0


@pytest.mark.conda
def test_longer_cache_is_named_as_the_cause_of_slowing(llama_bench):
    run = llama_bench("-ngl 0 -fa 0 -p 0 -n 24 -d 0,1024 -ub 1024", {})
    (finding,) = findings(run.report, "slows_down")
    evidence = finding["evidence"]
    assert (evidence["cause"], evidence["fast_kv_length"], evidence["slow_kv_length"]) == (
        "kv_length",
        256,
        1280,
    )
    assert "slows_down" not in kinds(llama_bench(f"{DECODE} 100", {}).report)


@pytest.mark.parametrize(("mode", "slows"), [("slowing", True), ("steady", False)])
def test_runs_that_grow_slower_are_found_and_set_off_a_snapshot(
    product, profiled, tmp_path, mode, slows
):
    command = [product.program("load"), mode, 600, 50, 1000]
    assert ("slows_down" in kinds(profiled(*command).report)) == slows
    profile = "capture: {keep_runs: 100}\ntriggers: {times_median: 1000}"
    with daemon_with(product, tmp_path, profile) as daemon:
        execute(*command, env=product.preload(daemon.socket), check=True)
    reasons = [product.read(file)["reason"] for file in daemon.output.glob("*/snapshot-*.gtap")]
    assert ["have slowed down" in reason for reason in reasons] == [True] * slows


def test_one_run_far_slower_than_the_rest_is_found(profiled, api_host):
    (finding,) = findings(profiled(api_host, "rounds=90", "slow=70").report, "slows_down")
    assert (finding["evidence"]["runs"], finding["evidence"]["cause"]) == (1, "stalls")


def test_first_run_that_pays_is_shown_apart_and_is_no_slowing(product, profiled, api_host):
    run = profiled(api_host, "rounds=90", "slow=0")
    (first,) = run.report["first_runs"]
    assert first["time_ns"] == first["typical_ns"] + first["extra_ns"] >= 1e9
    assert kinds(run.report) == []
    assert "the first run of" in product.graphtap("report", run.folder).stdout


def test_death_inside_the_first_graph_is_found(profiled, ggml_host):
    killed = ["timeout", "-s", "KILL", 1, ggml_host, "threads=1", "spin=60000000"]
    run = profiled(*killed, status=-signal.SIGKILL)
    (finding,) = run.report["findings"]
    assert finding["kind"] == "died" and f"died: {finding['message']}" in run.result.stderr
    assert "first graph" in finding["message"] and "nothing was hooked" not in run.result.stderr
    assert finding["evidence"]["nodes"] == len(profiled(ggml_host, "spin=1").graph["nodes"])


def test_death_between_runs_is_no_finding(profiled, ggml_host):
    assert "died" not in kinds(profiled(ggml_host, "end=kill", status=-signal.SIGKILL).report)
