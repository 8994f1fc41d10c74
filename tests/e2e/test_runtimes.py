"""What holds alike for ONNX Runtime, LiteRT and onert."""

import json
import re
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from support import onnx_models, tflite_models
from support.product import Daemon, daemon_with, execute
from support.releases import CASES, said_by
from support.reports import diff_of, findings, metric, phase, report_of, runs_of

pytestmark = pytest.mark.usefixtures("probed_runtimes")

# The package of each, and the name of a class by which its driver finds its way.
PACKAGES = {
    "onnxruntime": ("onnxruntime", b"N11onnxruntime8OpKernelE"),
    "litert": ("ai_edge_litert", b"N6tflite12ArenaPlannerE"),
    "onert": ("onert", b"N5onert4exec15TracingObserverE"),
}


@pytest.fixture(params=PACKAGES)
def runtime(request):
    return request.param


@pytest.fixture
def command_for(runtime, tmp_path):
    """For a network of four layers in which each node has a time. `scale` multiplies its work."""

    def make(runs=3, scale=1):
        path = tmp_path / f"scale-{scale}/network"
        path.parent.mkdir(exist_ok=True)
        if runtime == "onnxruntime":
            model = onnx_models.write_network(path.with_suffix(".onnx"), hidden=256 * scale**2)
        else:
            model = tflite_models.write_network(path.with_suffix(".tflite"), channels=8 * scale)
        way = ["way=bare"] if runtime == "litert" else []
        return [sys.executable, CASES, runtime, model, "sizes=" + ",".join(["1"] * runs), *way]

    return make


def test_every_dump_and_answer_is_there(profiled, product, command_for):
    run = profiled(*command_for())
    first_op = run.graph["nodes"][0]["op"]
    for words in (
        "html",
        "dot",
        "dot --style operands",
        "svg",
        "text --style table",
        "csv",
        "summary",
    ):
        assert first_op in run.text("-f", *words.split())
    assert (
        sum(event["ph"] == "X" for event in json.loads(run.text("-f", "trace"))["traceEvents"])
        >= 3 * 14
    )
    assert [row["phase"] for row in runs_of(product, run.folder)] == ["inference"] * 3
    assert {node.get("layer") for node in run.graph["nodes"]} >= {0, 1, 2, 3}
    report = run.report
    assert (
        sum("gflop_per_s" in row and "gb_per_s" in row for row in phase(report, "inference")["ops"])
        >= 1
    )
    assert report["memory"][0]["peak_bytes"] > 0


def test_diff_finds_a_slower_model(profiled, product, command_for):
    before, after = (profiled(*command_for(50, scale)).folder for scale in (1, 8))
    verdicts = {one["phase"]: one["verdict"] for one in diff_of(product, before, after)["phases"]}
    assert verdicts["inference"] == "slower"


def test_doctor_says_what_it_sees(product, runtime, command_for):
    result = product.graphtap("doctor", "--", *command_for())
    assert f"({runtime}, " in result.stdout + result.stderr
    assert "the time of each node" in result.stdout + result.stderr


def test_service_counts_runs_in_its_metrics(product, runtime, command_for, tmp_path):
    with Daemon(product, tmp_path, "--metrics", tmp_path / "graphtap.prom") as daemon:
        said_by(execute(*command_for(7), env=product.preload(daemon.socket)))
    text = (tmp_path / "graphtap.prom").read_text()
    assert metric(text, f'run_seconds_count.*runtime="{runtime}"') == 7


def test_flight_recorder_keeps_the_last_runs_of_a_program_that_dies(product, command_for, tmp_path):
    with daemon_with(product, tmp_path, "capture: {keep_runs: 20}") as daemon:
        execute(*command_for(300), "end=kill", env=product.preload(daemon.socket))
    (snapshot,) = daemon.output.glob("*/snapshot-*.gtap")
    (graph,) = product.read(snapshot)["graphs"]
    assert {node["timed_runs"] for node in graph["nodes"]} == {20}


def test_results_are_the_same_without_a_daemon(product, command_for, tmp_path):
    preloaded = execute(*command_for(), env=product.preload(tmp_path / "no-socket"))
    assert said_by(preloaded) == said_by(execute(*command_for()))


def test_profile_can_leave_a_runtime_out(profiled, command_for):
    run = profiled(*command_for(), profile="version: 1\ncapture: {runtimes: [ggml]}\n")
    assert "nothing was hooked" in run.result.stderr or run.dump["graphs"] == []


def test_build_that_fails_the_probe_is_left_alone_and_is_reported(
    profiled, product, runtime, command_for, tmp_path
):
    package, name = PACKAGES[runtime]
    copy = shutil.copytree(Path(find_spec(package).origin).parent, tmp_path / "changed" / package)
    for library in copy.rglob("*.so"):
        library.write_bytes(
            re.sub(b"(?<!_ZT[ISV])" + name + b"\0", name[:-2] + b"_E\0", library.read_bytes())
        )
    run = profiled(*command_for(), env={"PYTHONPATH": copy.parent})
    assert said_by(run.result) == said_by(execute(*command_for()))
    assert run.dump["graphs"] == []
    (unseen,) = findings(report_of(product, run.folder), "unseen")
    assert "is in use, and is not captured" in unseen["message"]
