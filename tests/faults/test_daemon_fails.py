"""Whatever happens to the daemon, the program finishes with the same output and exit status."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.graphs import longest_loop, work_done, work_of
from support.product import (
    Daemon,
    daemon_with,
    environment_with,
    execute,
    read_json,
    started,
    wait_until,
)

ROUNDS, STATUS = 3000, 7
ARGUMENTS = [f"rounds={ROUNDS}", f"status={STATUS}"]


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
    def restart(_):
        wait_until(
            lambda: daemon.captures() and product.read(daemon.output)["graphs"], "it is on disk"
        )
        daemon.kill()
        daemon.start()

    assert run_with_pause([host], product.preload(daemon.socket), restart) == expected
    daemon.stop()
    (second,) = daemon.output.glob("*.1")
    dump = read_json(product, second)
    assert max(graph["runs"] for graph in dump["graphs"]) == ROUNDS - 100
    assert dump["complete"] and any("earlier daemon" in line for line in dump["warnings"])


def test_work_before_a_late_daemon_is_counted_as_lost(product, daemon, host, expected):
    def start(_):
        daemon.start()
        time.sleep(1.1)  # until the program's next attempt is due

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


def test_killed_daemon_makes_the_missing_dumps_at_its_next_start(product, daemon, host, expected):
    def kill_after_a_flush(_):
        wait_until(
            lambda: daemon.captures() and work_done(product.read(daemon.output)) >= 99,
            "the first rounds are on disk",
        )
        daemon.kill()

    assert run_with_pause([host], product.preload(daemon.socket), kill_after_a_flush) == expected
    (folder,) = daemon.output.iterdir()
    assert not (folder / "summary.txt").exists()
    daemon.start()
    daemon.stop()
    assert "incomplete" in (folder / "summary.txt").read_text()
    assert (folder / "graph-0.dot").read_text().endswith("}\n")


@pytest.fixture
def writing(product, api_host, tmp_path):
    """A daemon, and its worker, which is stopped in the middle of a dump."""
    with daemon_with(product, tmp_path, "dumps: [{format: binary}, {format: text}]") as daemon:
        execute(api_host, "layers=10000", env=product.preload(daemon.socket), check=True)
        wait_until(lambda: list(daemon.output.glob("*/*.part")), "a dump is being written")
        (part,) = daemon.output.glob("*/*.part")
        worker = int(part.name.split(".")[-2])
        os.kill(worker, signal.SIGSTOP)
        yield daemon, worker


def test_daemon_killed_while_writing_leaves_no_half_written_dump(product, writing):
    daemon, worker = writing
    daemon.kill()
    os.kill(worker, signal.SIGKILL)
    assert not list(daemon.output.glob("*/*.txt"))
    daemon.start()
    daemon.stop()
    (folder,) = daemon.output.iterdir()
    assert {file.name for file in folder.glob("[!.]*")} == {"capture.gtap", "graph-0.txt"}
    is_whole = (folder / "graph-0.txt").read_text() == product.graphtap(
        "dump", folder, "-f", "text"
    ).stdout
    assert is_whole


def test_crashed_worker_is_tried_again_and_that_is_said(writing):
    daemon, worker = writing
    os.kill(worker, signal.SIGKILL)
    daemon.wait_for_log("another tries again")
    daemon.wait_for_log("finished")
    assert {file.name for file in daemon.output.glob("*/[!.]*")} == {"capture.gtap", "graph-0.txt"}


def check_recovery(product, daemon, host, expected, harm, mend):
    def midway(process):
        harm()
        daemon.wait_for_log("cannot write the capture")
        mend()
        wait_until(lambda: daemon.row(process)["state"] == "capturing", "it writes again")

    assert run_with_pause([host], product.preload(daemon.socket), midway) == expected
    daemon.stop()
    dump = product.read(daemon.captures()[-1])
    assert longest_loop(dump) == ROUNDS - 100 and "could not write" in dump["warnings"][0]
    assert work_done(dump) + dump["lost"] == work_of(host, ROUNDS)
    assert daemon.log.read_text().count("cannot write the capture") == 1


def test_vanished_folder_is_said_once_and_the_capture_recovers(product, daemon, host, expected):
    def remove():
        wait_until(daemon.captures, "the capture exists")
        shutil.rmtree(daemon.output)

    check_recovery(product, daemon, host, expected, remove, lambda: None)


def test_full_disk_is_said_once_and_the_capture_recovers(
    product, host, expected, unshare, tmp_path
):
    script = f"mount -t tmpfs -o size=8m none {tmp_path}; echo mounted; cat"
    with started(*unshare, "sh", "-ec", script, env={"LD_PRELOAD": ""}) as holder:
        assert holder.stdout.readline() == "mounted\n"
        daemon = Daemon(product, tmp_path)
        daemon.output = Path(f"/proc/{holder.pid}/root{tmp_path}")
        filler = daemon.output / "filler"
        filler.write_bytes(bytes(8 << 20))
        with daemon:
            check_recovery(product, daemon, host, expected, lambda: None, filler.unlink)
