"""Recorded and lost runs add up to those that were made, whatever the daemon goes through."""

import os
import signal
from pathlib import Path

import pytest

from support.graphs import work_done
from support.product import Daemon, daemon_with, go_on, paused, started, wait_until
from support.reports import metric, report_of


def counted(product, folders):
    return sum(work_done(dump) + dump["lost"] for dump in map(product.read, folders))


def recorded(daemon, process, least):
    wait_until(lambda: daemon.row(process).get("recorded", 0) >= least, f"{least} are recorded")


@pytest.mark.parametrize("end", [Daemon.stop, Daemon.kill])
@pytest.mark.parametrize("driver", ["api", "ggml", "opencl"])
def test_runs_add_up_over_a_restart(product, daemon, load, driver, end):
    command, made = {
        "api": ([load, "steady", 2500, 50, 1000], 2500),
        "ggml": ([product.program("ggml_host"), "threads=1", "rounds=1500", "pace=1000"], 1500),
        "opencl": ([load, "opencl", 2000, 1000], 4000),
    }[driver]
    with started(*command, env=product.preload(daemon.socket)) as process:
        recorded(daemon, process, 600)
        end(daemon)
        daemon.start()
        assert process.wait() == 0
    daemon.stop()
    folders = list(daemon.output.iterdir())
    assert len(folders) == 2 and counted(product, folders) == made


def test_program_that_ends_before_its_next_graph_still_reports_what_was_lost(product, daemon, load):
    with started(load, "steady", 100, 5, 10, 3, env=product.preload(daemon.socket)) as process:
        recorded(daemon, process, 100)
        daemon.kill()
        daemon.start()
        assert process.wait() == 0
    daemon.stop()
    assert counted(product, daemon.output.iterdir()) == 100


@pytest.mark.parametrize(("end", "reason"), [(Daemon.stop, "stopped"), (Daemon.kill, "died")])
def test_flight_recorder_is_written_when_its_daemon_ends(product, daemon, ggml_host, end, reason):
    env = product.preload(daemon.socket) | {"GRAPHTAP_PROFILE": "flight"}
    with paused(ggml_host, "pause=7", env=env) as process:
        daemon.ask("top", process.pid, "--count", 1)  # its worker has read all
        end(daemon)
        (summary,) = wait_until(
            lambda: list(daemon.output.glob("*/*/summary.txt")), "it is written"
        )
    assert f"snapshot: the daemon {reason}" in summary.read_text()
    assert work_done(product.read(summary.parent.with_suffix(".gtap"))) == 7


@pytest.mark.parametrize("end", [Daemon.stop, Daemon.kill])
def test_started_capture_stays_started_and_keeps_its_limit(product, daemon, load, end):
    env = product.preload(daemon.socket) | {"GRAPHTAP_PROFILE": "armed"}
    with started(load, "steady", 100_000, 5, 1000, env=env) as process:
        wait_until(lambda: daemon.row(process), "it is attached")
        daemon.ask("start", process.pid, "--runs", 2000)
        recorded(daemon, process, 1)
        end(daemon)
        daemon.start()
        recorded(daemon, process, 1)
        wait_until(lambda: daemon.row(process)["state"] == "armed", "it has had its runs")
        daemon.stop()
        daemon.start()
        assert wait_until(lambda: daemon.row(process), "it is attached")["state"] == "armed"
    runs = sum(work_done(product.read(folder)) for folder in daemon.output.iterdir())
    assert runs == 2000 if end is Daemon.stop else 1000 < runs <= 2000


def test_idle_program_can_be_started_after_a_restart(product, daemon, ggml_host):
    env = product.preload(daemon.socket) | {"GRAPHTAP_PROFILE": "armed"}
    with paused(ggml_host, "pause=4", env=env) as process:
        daemon.stop()
        daemon.start()
        assert "when it next computes" in daemon.ask("start", process.pid)
        go_on(process)
    daemon.stop()
    dump = product.read(daemon.output)
    assert (work_done(dump), dump["lost"]) == (6, 0)


def workers_of(daemon):
    pid = daemon.process.pid
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def test_crashed_follower_is_replaced_and_counts_no_run_twice(product, load, tmp_path):
    file = tmp_path / "graphtap.prom"

    def runs():
        return metric(file.read_text(), "run_seconds_count") if file.exists() else 0

    with daemon_with(product, tmp_path, "capture: {rotate: 512KiB}", "--metrics", file) as daemon:
        with started(
            load, "stages", 3, 2500, 100, 1000, env=product.preload(daemon.socket)
        ) as process:
            wait_until(runs, "the metrics have runs")
            (follower,) = wait_until(lambda: len(w := workers_of(daemon)) == 1 and w, "it is alone")
            os.kill(follower, signal.SIGKILL)
            assert process.wait() == 0
        daemon.wait_for_log("another goes on where it stopped")
    assert runs() == 7500
    for capture in daemon.output.glob("*/*.gtap"):
        capture.unlink()
    assert sum(minute["runs"] for minute in report_of(product, daemon.output)["minutes"]) == 7500
