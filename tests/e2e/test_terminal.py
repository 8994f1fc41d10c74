"""Colour and progress, on a terminal and off it."""

import os
import pty
import signal
import subprocess
from contextlib import suppress

import pytest

from support.graphs import many_rounds
from support.product import environment_with


def on_terminal(*command, env=None, after_start=lambda process: None):
    ours, theirs = pty.openpty()
    environment = environment_with({"TERM": "xterm", "NO_COLOR": ""} | (env or {}))
    output = b""
    with subprocess.Popen(
        list(map(str, command)), stdout=theirs, stderr=theirs, env=environment
    ) as process:
        os.close(theirs)
        after_start(process)
        with suppress(OSError):  # the other end has closed
            while part := os.read(ours, 65536):
                output += part
    os.close(ours)
    assert process.returncode == 0, output
    return output.decode()


@pytest.mark.parametrize("verb", ["run", "report", "diff"])
def test_colour_is_only_for_a_terminal_and_follows_no_color(
    product, profiled, ggml_host, tmp_path, verb
):
    capture = profiled(ggml_host).folder
    arguments = {
        "run": ["-o", tmp_path / "out", ggml_host],
        "report": [capture],
        "diff": [capture] * 2,
    }
    command = [product.cli, verb, *arguments[verb]]
    assert "\x1b[" in on_terminal(*command)
    for env in ({"NO_COLOR": 1}, {"TERM": "dumb"}):
        assert "\x1b" not in on_terminal(*command, env=env)
    piped = product.graphtap(*command[1:])
    assert "\x1b" not in piped.stdout + piped.stderr


def test_name_cannot_steer_the_terminal(product, profiled, api_host):
    hostile, plain = (
        profiled(api_host, f"graph={graph}").folder for graph in ("hostile", "features")
    )
    for words in (["report", "--all", hostile], ["diff", plain, hostile]):
        text = product.graphtap(*words).stdout
        assert "\\x1b[31m" in text and "\x1b" not in text


def hold_up(process):
    """Makes any replay a long one, by letting it run for only a moment at a time."""
    for _ in range(100):
        if process.poll() is not None:
            return
        process.send_signal(signal.SIGSTOP)
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.02)
        process.send_signal(signal.SIGCONT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.001)


def test_long_replay_shows_progress_and_wipes_it(product, profiled, ggml_host):
    profile = "capture: {buffer: 128MiB}\ndumps: {format: binary}"
    capture = profiled(*many_rounds(ggml_host, 30000), "layers=12", profile=profile).folder
    output = on_terminal(product.cli, "report", capture, env={"NO_COLOR": 1}, after_start=hold_up)
    progress, report = output.replace("\r\n", "\n").rsplit("\r", 1)
    assert "replaying, " in progress and progress.endswith(" " * 20)
    piped = product.graphtap("report", capture)
    assert (piped.stdout, piped.stderr) == (report, "")
