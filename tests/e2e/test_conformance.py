"""Every answer comes from one stream of runs, so all agree: also on a capture that is rotated, and
whose runs end on a device long after their calls have returned."""

import json
import os
import re
import signal

import pytest

from support.mock_gpu import accounts, mock_environment
from support.product import daemon_with, execute, started, wait_until
from support.reports import metric, report_of, runs_of

pytestmark = pytest.mark.conda
TOKENS = 120


def offloaded_decode(llama_bin, model, tokens, *more):
    return [
        llama_bin / "llama-bench",
        "-m",
        model,
        "-ngl",
        99,
        "-t",
        1,
        "-p",
        0,
        "-n",
        tokens,
        *more,
    ]


def test_all_answers_give_the_same_runs_and_the_same_time(product, llama_bin, tiny_model, tmp_path):
    profile = (
        "capture: {rotate: 1KiB}\ndumps: [{format: binary}, {format: summary}, {format: trace}]"
    )
    command = offloaded_decode(llama_bin, tiny_model, TOKENS)
    # The delay before the second test, in which nothing runs, is the time to ask `top`.
    command += ["-r", 1, "--no-warmup", "-o", "jsonl", "-n", 1, "--delay", 3]
    with daemon_with(product, tmp_path, profile, "--metrics", tmp_path / "m.prom") as daemon:
        env = product.preload(daemon.socket) | mock_environment(product, us=150)
        with started(*command, env=env) as process:
            bench = json.loads(process.stdout.readline())
            os.kill(process.pid, signal.SIGSTOP)
            top = daemon.ask("top", process.pid)
            os.kill(process.pid, signal.SIGCONT)
            log = process.communicate()[1]
    (folder,) = daemon.output.iterdir()
    assert len(list(folder.glob("*.gtap"))) > 2

    runs = runs_of(product, folder)
    time_ns = sum(run["time_ns"] for run in runs)
    device = accounts(log)["GPU0"]
    assert len(runs) == device["graphs"] == TOKENS + 1
    assert device["compute_ns"] <= time_ns <= bench["avg_ns"] + runs[-1]["time_ns"]

    (phase,) = report_of(product, folder)["phases"]
    assert (phase["count"], phase["time_ns"]) == (len(runs), time_ns)
    summary = (folder / "summary.txt").read_text()
    assert re.search(rf" {len(runs)} +\S+ ms +{time_ns / 1e9:.1f} s\n", summary), summary
    events = json.loads((folder / "trace.json").read_text())["traceEvents"]
    slices = [
        (round(e["ts"] * 1000), round(e["dur"] * 1000)) for e in events if e.get("cat") == "run"
    ]
    assert slices == [(run["start_ns"], run["time_ns"]) for run in runs]
    metrics = (tmp_path / "m.prom").read_text()
    assert metric(metrics, "run_seconds_count") == len(runs)
    assert round(metric(metrics, "run_seconds_sum") * 1e9) == time_ns
    assert (
        metric(metrics, "fallback_seconds_total") == 0
        and not report_of(product, folder)["fallbacks"]
    )
    earlier_s = (time_ns - runs[-1]["time_ns"]) / 1e9
    assert f"{TOKENS} runs so far, 0 lost; the runs took {earlier_s:.1f} s" in top


def test_trigger_sees_the_time_on_the_device(product, llama_bin, tiny_model, tmp_path):
    profile = "capture: {keep_runs: 10}\ntriggers: {slower_than: 100ms}"
    command = offloaded_decode(llama_bin, tiny_model, 3, "-r", 1)
    with daemon_with(product, tmp_path, profile) as daemon:
        execute(
            *command,
            env=product.preload(daemon.socket) | mock_environment(product, us=2000),
            check=True,
        )
        (snapshot,) = wait_until(
            lambda: list(daemon.output.glob("*/snapshot-*.gtap")), "it is written"
        )
    (run,) = runs_of(product, snapshot)
    assert f"took {run['time_ns'] / 1e6:.3f} ms" in product.read(snapshot)["reason"]
