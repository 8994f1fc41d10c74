"""Whatever happens to the daemon, the program finishes with the same output and exit status."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.graphs import work_done
from support.product import Daemon, environment_with, execute, read_json, wait_until

ROUNDS, STATUS = 3000, 7
ARGUMENTS = [f"rounds={ROUNDS}", f"status={STATUS}"]


def work_of(host, rounds):
    return rounds if host.name == "ggml_host" else 3 * rounds + 2


def outcome(result):
    return result.stdout, result.stderr, result.returncode


@pytest.fixture
def expected(host):
    plain = execute(host, *ARGUMENTS)
    assert plain.stdout.startswith("checksum") and plain.returncode == STATUS
    return outcome(plain)


def run_with_pause(command, env, midway):
    """Calls `midway` with the process while it waits after 100 rounds."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [*command, *ARGUMENTS, "pause=100"], env=environment_with(env), text=True, **pipes
    ) as process:
        assert process.stderr.readline() == "paused\n"
        try:
            midway(process)
        finally:
            stdout, stderr = process.communicate("\n", timeout=120)
    return stdout, stderr, process.returncode


def is_attached(process, daemon):
    """The daemon has mapped the very memory that the process has."""
    ours, theirs = (
        {
            line.split()[4]
            for line in Path(f"/proc/{p.pid}/maps").read_text().splitlines()
            if "memfd:graphtap" in line
        }
        for p in (process, daemon.process)
    )
    return ours & theirs


def test_program_is_the_same_with_a_daemon(product, daemon, host, expected):
    assert outcome(execute(host, *ARGUMENTS, env=product.preload(daemon.socket))) == expected
    daemon.stop()
    dump = read_json(product, daemon.output)
    assert (work_done(dump), dump["lost"], dump["warnings"]) == (work_of(host, ROUNDS), 0, [])


def test_program_is_the_same_with_no_daemon(product, host, expected, tmp_path):
    assert outcome(execute(host, *ARGUMENTS, env=product.preload(tmp_path / "none"))) == expected


def test_program_is_the_same_with_a_daemon_that_never_answers(product, daemon, host, expected):
    daemon.suspend()
    assert outcome(execute(host, *ARGUMENTS, env=product.preload(daemon.socket))) == expected
    daemon.stop()
    assert "ended before the daemon could answer" in daemon.log.read_text()


def test_program_finishes_while_the_daemon_is_stopped_and_its_loss_is_counted(
    product, host, expected, tmp_path
):
    (tmp_path / "small.yaml").write_text("capture: {buffer: 64KiB}")
    with Daemon(product, tmp_path, "--config", tmp_path / "small.yaml") as daemon:
        assert (
            run_with_pause([host], product.preload(daemon.socket), lambda _: daemon.suspend())
            == expected
        )
    dump = read_json(product, daemon.output)
    assert dump["lost"] > 0 and work_done(dump) + dump["lost"] == work_of(host, ROUNDS)
    for name in ("summary.txt", "graph-0.dot", "graph-0.txt"):
        assert f"lost: {dump['lost']} " in daemon.captures()[0].with_name(name).read_text()


def test_program_is_the_same_when_the_daemon_is_killed(product, daemon, host, expected):
    def kill_after_a_flush(_):
        wait_until(
            lambda: (
                daemon.captures()
                and work_done(read_json(product, daemon.output)) >= work_of(host, 99)
            ),
            "the first rounds are on disk",
        )
        daemon.kill()

    assert run_with_pause([host], product.preload(daemon.socket), kill_after_a_flush) == expected
    dump = read_json(product, daemon.output)
    assert not dump["complete"] and "incomplete" in dump["warnings"][0]


def test_program_is_the_same_when_the_daemon_is_shut_down(product, daemon, host, expected):
    assert (
        run_with_pause([host], product.preload(daemon.socket), lambda _: daemon.stop()) == expected
    )
    dump = read_json(product, daemon.output)
    assert dump["complete"] and "still running" in dump["warnings"][0]
    assert max(graph["runs"] for graph in dump["graphs"]) == 100


def test_program_reconnects_to_a_restarted_daemon(product, daemon, host, expected):
    def restart(process):
        wait_until(daemon.captures, "the first capture exists")
        daemon.kill()
        daemon.start()
        wait_until(lambda: is_attached(process, daemon), "the program has reconnected")

    assert run_with_pause([host], product.preload(daemon.socket), restart) == expected
    daemon.stop()
    (second,) = daemon.output.glob("*.1")
    dump = read_json(product, second)
    assert max(graph["runs"] for graph in dump["graphs"]) == ROUNDS - 100
    assert dump["complete"] and "earlier daemon" in dump["warnings"][0]


def test_work_before_a_late_daemon_is_counted_as_lost(product, daemon, host, expected):
    def start(process):
        daemon.start()
        wait_until(lambda: is_attached(process, daemon), "the program has connected")

    daemon.stop()
    assert run_with_pause([host], product.preload(daemon.socket), start) == expected
    daemon.stop()
    dump = read_json(product, daemon.output)
    assert dump["lost"] >= 100 and work_done(dump) + dump["lost"] == work_of(host, ROUNDS)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_run_outlives_its_private_daemon(product, host, expected, tmp_path, number):
    def signal_daemon(run):
        wait_until(
            lambda: [c for c in tmp_path.glob("*/capture.gtap") if read_json(product, c)["graphs"]],
            "a graph is on disk",
        )
        children = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
        (daemon,) = (
            int(pid) for pid in children if Path(f"/proc/{pid}/comm").read_text() == "graphtapd\n"
        )
        os.kill(daemon, number)

    stdout, stderr, status = run_with_pause(
        [product.cli, "run", "-o", tmp_path, "--", host], {}, signal_daemon
    )
    assert (stdout, status) == (expected[0], STATUS)
    assert ("the daemon died" in stderr) == (number == signal.SIGKILL)
    assert list(tmp_path.glob("*/graph-0.dot"))


def test_folder_that_cannot_be_written_is_said_once(product, daemon, host, expected):
    daemon.output.rmdir()
    daemon.output.touch()
    assert outcome(execute(host, *ARGUMENTS, env=product.preload(daemon.socket))) == expected
    daemon.stop()
    assert daemon.log.read_text().count("cannot write the capture") == 1
