"""The manual's commands run, on real programs under the names that it uses."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from support import onnx_models, tflite_models
from support.loopback import free_port
from support.product import TIMEOUT_S, environment_with, execute, started, wait_until
from support.releases import CASES

pytestmark = pytest.mark.conda
ROOT = Path(__file__).parents[2]
SERVICE, WALK_THROUGH = ROOT / "docs/service.md", ROOT / "docs/slow-server.md"


def script_of(page):
    return "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.S))


def commands_of(page):
    """A capture of a test is too short for a time of day."""
    script = script_of(page).replace("--from 03:00 --to 03:10", "--from 0s --to 1h")
    return re.findall(r"^graphtap .*", script, re.M)


PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
    if commands_of(page) and page not in (SERVICE, WALK_THROUGH)
]


@pytest.fixture
def environment(product, llama_bin, tiny_model, opencl_host, open_folder, monkeypatch):
    monkeypatch.chdir(open_folder)
    for name, target in {
        "model.gguf": tiny_model,
        "half.gguf": tiny_model,
        "program": opencl_host,
    }.items():
        Path(name).symlink_to(target)
    folders = [product.cli.parent, Path(sys.executable).parent, llama_bin, os.environ["PATH"]]
    return {"PATH": ":".join(map(str, folders)), "LD_LIBRARY_PATH": product.library.parent}


def run_line(line, environment):
    result = execute("bash", "-c", line, env=environment)
    verdicts = (0, 3, 4) if "--fail-above" in line else (0,)
    assert result.returncode in verdicts, (line, result.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_commands_of_a_page_run(environment, page):
    is_tflite = page.stem in ("litert", "onert")
    model = (
        tflite_models.write_network(Path("app.tflite"))
        if is_tflite
        else onnx_models.write_network(Path("app.onnx"))
    )
    arguments = [str(CASES), page.stem if is_tflite else "onnxruntime", str(model)]
    Path("app.py").write_text(
        f"import runpy, sys\nsys.argv = {arguments}\n"
        "runpy.run_path(sys.argv[0], run_name='__main__')\n"
    )
    run_line("graphtap run -o out -- llama-bench -m model.gguf -p 16 -n 8 -r 1 -t 1", environment)
    for line in commands_of(page):
        if output := re.match(r"graphtap run .*?-o (\w+)", line):
            shutil.rmtree(output[1], ignore_errors=True)
        # Fewer repetitions and threads only make it quicker.
        run_line(
            re.sub(r"(llama-bench .*?)( -t \d+)?$", r"\1 -r 1 -t 1", line).replace(
                " -r 1 -r 1", " -r 1"
            ),
            environment,
        )


def test_commands_for_the_service_run(product, environment, daemon):
    command = ["llama-bench", "-m", "model.gguf", "-t", 1, "-p", 0, "-n", 16, "-r", 100000]
    with started(*command, env=environment | product.preload(daemon.socket)) as process:
        environment |= {"GRAPHTAP_SOCKET": daemon.socket}
        wait_until(
            lambda: (
                product.graphtap(
                    "report", process.pid, "--phase", "decode", env=environment
                ).returncode
                == 0
            ),
            "it has runs",
        )
        for line in commands_of(SERVICE):
            if " start " in line:
                run_line(f"graphtap stop {process.pid}", environment)
            run_line(line.replace("4711", str(process.pid)), environment)
            if " start " in line:
                wait_until(lambda: len(daemon.captures()) == 2, "the second capture has runs")


def test_walk_through_finds_the_cause(environment):
    script = script_of(WALK_THROUGH).replace("8080", str(free_port()))
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    command = ["taskset", "-c", cpus, "bash", "-e", "-c", script]
    with (
        Path("log").open("w") as log,
        subprocess.Popen(
            command,
            env=environment_with(environment),
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as shell,
    ):
        try:
            assert shell.wait(TIMEOUT_S) == 0, Path("log").read_text()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    assert re.search(r"oversubscribed: .*threads +8 +2", Path("log").read_text(), re.S)
