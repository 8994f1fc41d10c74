"""status, top, start, stop and get, on running processes."""

import json
import os
import re
from datetime import datetime, timedelta

from support.graphs import longest_loop, work_done, work_of
from support.product import Daemon, go_on, paused, started, wait_until


def armed(product, folder):
    return Daemon(product, folder, "--config", "armed")


def start(daemon, process, *options):
    daemon.ask("start", process.pid, *options)
    wait_until(lambda: daemon.row(process)["state"] == "capturing", "the capture has begun")


def test_status_lists_the_process_its_profile_and_its_work(product, daemon, ggml_host):
    with paused(ggml_host, "pause=7", env=product.preload(daemon.socket)) as process:
        wait_until(lambda: daemon.row(process)["recorded"] == 7, "it is drained")
        row = wait_until(lambda: (r := daemon.row(process))["disk_bytes"] and r, "it is on disk")
        assert (row["program"], row["profile"]) == ("ggml_host", "default")
        assert (row["state"], row["recorded"], row["lost"]) == ("capturing", 7, 0)
        line = rf"\n{process.pid} +\d+ +ggml_host +default +capturing +7 "
        assert re.search(line, daemon.ask("status"))


def test_top_puts_the_heaviest_node_first(product, daemon, ggml_host):
    env = product.preload(daemon.socket)
    with paused(ggml_host, "pause=7", "threads=1", "spin=30000", env=env) as process:
        wait_until(daemon.captures, "the capture exists")
        first, second = daemon.ask("top", "-n", 2, "-d", 0.01).split(f"ggml_host ({process.pid})")[
            1:
        ]
    assert "7 runs so far" in first and first.splitlines()[3].split()[3:6] == ["spin", "CPU", "7"]
    assert "0 runs since the last look" in second and "spin" not in second


def test_start_captures_exactly_what_follows(product, host, tmp_path):
    with (
        armed(product, tmp_path) as daemon,
        paused(host, "pause=40", "rounds=100", env=product.preload(daemon.socket)) as process,
    ):
        assert daemon.row(process)["state"] == "armed" and not daemon.captures()
        start(daemon, process)
        go_on(process)
    dump = product.read(daemon.output)
    assert (longest_loop(dump), dump["lost"]) == (60, 0)


def test_start_for_a_number_of_runs(product, host, tmp_path):
    with (
        armed(product, tmp_path) as daemon,
        paused(host, "pause=4", "rounds=100", env=product.preload(daemon.socket)) as process,
    ):
        start(daemon, process, "--runs", 30)
        go_on(process)
    assert work_done(product.read(daemon.output)) == 30


def test_start_for_some_seconds_and_again_after_a_stop(product, host, tmp_path):
    command = [host, "rounds=1000000", "pace=1000", "threads=1", "finish=round"]
    with (
        armed(product, tmp_path) as daemon,
        started(*command, env=product.preload(daemon.socket)) as process,
    ):
        wait_until(lambda: daemon.row(process), "it is attached")
        start(daemon, process)
        wait_until(lambda: daemon.row(process)["recorded"] > 30, "it has worked")
        daemon.ask("stop", process.pid)
        daemon.wait_for_log("finished")
        daemon.ask("start", process.pid, "--seconds", 2)
        daemon.wait_for_log("finished", 2)
        assert daemon.row(process)["state"] == "armed" and process.poll() is None
    dumps = [product.read(capture) for capture in daemon.captures()]
    assert [(dump["ending"], dump["lost"]) for dump in dumps] == 2 * [("stopped", 0)]
    assert min(map(longest_loop, dumps)) > 5


def test_get_copies_every_file_also_after_the_end(product, daemon, host, tmp_path):
    with paused(host, "pause=5", env=product.preload(daemon.socket)) as process:
        go_on(process)
    daemon.wait_for_log("finished")
    daemon.ask("get", process.pid, "-o", tmp_path / "got")
    got, kept = (
        {file.relative_to(top): file.read_bytes() for file in top.glob("*/[!.]*")}
        for top in (tmp_path / "got", daemon.output)
    )
    assert got == kept and work_done(product.read(tmp_path / "got")) == work_of(host, 10)


def test_unknown_process_and_absent_daemon_get_one_line(daemon):
    for verb in ("start", "stop", "snapshot", "top", "get"):
        assert re.fullmatch(r"graphtap: .*process 1 of yours.*\n", daemon.ask(verb, 1, status=1))
    daemon.stop()
    assert re.fullmatch(r"graphtap: no answer from a daemon .*\n", daemon.ask("status", status=1))


def test_report_and_doctor_take_a_process_id_and_a_time_of_day(product, daemon, host):
    began = datetime.now() - timedelta(seconds=1)
    with paused(host, "pause=5", env=product.preload(daemon.socket)) as process:
        report = json.loads(daemon.ask("report", process.pid, "--json", "--from", f"{began:%X}"))
        assert report["process"]["pid"] == process.pid and report["trust"]["runs"] >= 5
        assert "loss" not in [finding["kind"] for finding in report["findings"]]
        date = datetime.fromisoformat(report["identity"]["started"])
        assert 0 <= date.timestamp() - int(began.timestamp()) < 60
        said = daemon.ask("doctor", process.pid)
        assert "capturing" in said and "sees:" in said
        go_on(process)
    daemon.wait_for_log("finished")
    assert "is not running" in daemon.ask("doctor", process.pid)
    for name in ("summary", "text", "dot", "json", "trace", "html"):
        assert report["identity"]["started"] in daemon.ask("dump", process.pid, "-f", name), name
    assert "there is no capture" in daemon.ask("report", os.getpid(), status=1)


def test_report_of_a_process_id_asks_a_flight_recorder_for_a_snapshot(product, daemon, ggml_host):
    env = product.preload(daemon.socket) | {"GRAPHTAP_PROFILE": "flight"}
    with paused(ggml_host, "pause=5", env=env) as process:
        assert "1 graph, 5 runs, 0 lost" in daemon.ask("report", process.pid)


def test_report_of_a_process_id_chooses_the_capture_by_the_time(product, daemon, ggml_host):
    began = f"{datetime.now() - timedelta(seconds=1):%X}"
    with paused(ggml_host, "pause=3", env=product.preload(daemon.socket)) as process:
        daemon.stop()
        daemon.start()
        go_on(process)
    daemon.wait_for_log("finished")
    assert "1 graph, 7 runs" in daemon.ask("report", process.pid)
    assert "1 graph, 3 runs" in daemon.ask("report", process.pid, "--from", began)


def test_doctor_says_why_a_process_is_not_captured(product, daemon, ggml_host, tmp_path):
    for env, cause in [
        ({}, "its LD_PRELOAD does not name it"),
        (product.preload(tmp_path / "none"), f"finds no socket at {tmp_path}/none"),
    ]:
        with paused(ggml_host, "pause=1", env=env) as process:
            assert cause in daemon.ask("doctor", process.pid, status=1)
