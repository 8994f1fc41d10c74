"""Size, colour and progress, on a terminal and off it."""

import os
import pty
import re
import signal
import subprocess
import termios
from contextlib import suppress

import pytest

from support.graphs import many_rounds
from support.product import environment_with
from support.random_llama import Shape, write_model


def on_terminal(*command, env=None, after_start=lambda process: None, size=(0, 0)):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, size)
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


@pytest.fixture(scope="module")
def troubled_llama(llama_bin, tmp_path_factory):
    """A command for 30 layers, which has several findings."""
    model = write_model(
        tmp_path_factory.mktemp("model") / "deep.gguf", Shape(30, 96, 128, 3, 1, 512)
    )
    return [
        "taskset",
        "-c",
        min(os.sched_getaffinity(0)),
        llama_bin / "llama-bench",
        "-m",
        model,
        "-p",
        32,
        "-n",
        16,
        "-r",
        1,
        "-t",
        2,
    ]


def visible_lines(output):
    return re.sub(r"\x1b\[[\d;]*m", "", output).replace("\r\n", "\n").splitlines()


@pytest.mark.conda
@pytest.mark.parametrize("columns", [0, 80])
def test_run_adds_at_most_twelve_lines_and_ends_with_the_next_command(
    product, troubled_llama, tmp_path, columns
):
    quiet = ["sh", "-c", '"$@" >/dev/null 2>&1', "sh"]
    lines = visible_lines(
        on_terminal(
            product.cli,
            "run",
            "-o",
            tmp_path / "it's out",
            "--",
            *quiet,
            *troubled_llama,
            size=(50, columns),
        )
    )
    assert len(lines) <= 12 and "tokens/s" in lines[2] and "oversubscribed" in "".join(lines)
    next_command = lines[-1].removeprefix("Next: ")
    assert "decode" in subprocess.check_output(
        next_command, shell=True, text=True, env={"PATH": product.cli.parent}
    )


def test_run_opens_with_the_runtime_where_there_is_no_model(profiled, api_host):
    assert re.search(r"^\w+ graphs on .*: [\d.]+ runs/s$", profiled(api_host).result.stderr, re.M)


@pytest.mark.parametrize("processes", [1, 2, 7])
def test_run_of_several_processes_adds_at_most_twelve_lines(profiled, api_host, processes):
    lines = profiled("sh", "-c", f"{api_host} 2>&1; " * processes).result.stderr.splitlines()
    assert len(lines) <= 12 and sum(line.startswith("Next: ") for line in lines) == min(
        processes, 3
    )
    assert ("captures of 4 more" in lines[-1]) == (processes == 7)


@pytest.mark.conda
def test_report_fits_the_screen_with_bars_and_a_sparkline(product, profiled, troubled_llama):
    capture = profiled(*troubled_llama).folder
    for rows, columns in ((24, 80), (30, 60), (40, 100), (60, 160)):
        lines = visible_lines(on_terminal(product.cli, "report", capture, size=(rows, columns)))
        assert len(lines) < rows and max(map(len, lines)) <= columns
        assert re.search(
            r"MUL_MAT +[\d.]+%  \u2588", "\n".join(lines)
        ) and "oversubscribed:" in "".join(lines)
    assert re.search(r"runs over time: [\u2581-\u2588]{8,} ", "\n".join(lines))


def test_colour_does_not_change_how_lines_wrap(product, profiled, ggml_host):
    command = [product.cli, "report", profiled(ggml_host).folder]
    coloured, plain = (
        on_terminal(*command, env={"NO_COLOR": value}, size=(100, 60)) for value in ("", 1)
    )
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain != coloured
