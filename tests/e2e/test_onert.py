"""onert, judged by its own trace and dot dumps."""

import json
import re
from itertools import pairwise

import pytest

from support import tflite_models
from support.releases import case_runner, environment_for, releases_of
from support.tflite_models import TURNS

pytestmark = pytest.mark.usefixtures("probed_runtimes")


@pytest.fixture(params=releases_of("onert"))
def case(profiled, cache, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # onert writes its dumps there
    return case_runner(profiled, "onert", environment_for(cache, request.param))


@pytest.fixture
def network(tmp_path):
    return tflite_models.write_network(tmp_path / "network.tflite")


def jobs_in(folder):
    """The number, op and backend of each job of onert's trace, in the order of their starts."""
    events = json.loads((folder / "trace.chrome.json").read_text())["traceEvents"]
    starts = sorted(
        (event for event in events if event.get("ph") == "B"), key=lambda event: int(event["ts"])
    )
    found = [
        (re.search(r"@(\d+) (\w+)", event["name"]), event["tid"].split(", ")[-1])
        for event in starts
    ]
    return [(int(job[1]), job[2], backend) for job, backend in found if job]


@pytest.mark.parametrize("executor", ["Linear", "Dataflow", "Parallel"])
def test_operations_equal_the_runtimes_trace(case, network, tmp_path, executor):
    """ruy takes products and convolutions, and refuses the rest."""
    env = {"EXECUTOR": executor, "OP_BACKEND_FullyConnected": "ruy"}
    graph = case(network, "backends=cpu;ruy", "sizes=1", env=env | {"TRACING_MODE": 1}).graph
    ours = [(node["number"], node["op"], node["device"]) for node in graph["nodes"]]
    assert sorted(ours) == sorted(jobs_in(tmp_path))
    assert [device for _, op, device in ours if op == "FullyConnected"] == ["ruy"]

    untraced = case(network, "backends=cpu;ruy", env=env).graph
    assert [(node["number"], node["op"], node["device"]) for node in untraced["nodes"]] == ours
    assert {node["timed_runs"] for node in untraced["nodes"]} == {3}


def test_ssa_text_has_the_edges_and_numbers_of_the_runtimes_dot(case, network, tmp_path):
    run = case(network, env={"GRAPH_DOT_DUMP": 2})
    dot = next(tmp_path.glob("after_lower*.dot")).read_text()
    theirs = set(re.findall(r"(opera\w+) -> (opera\w+)", dot))
    ours = set()
    for results, number, inputs in re.findall(
        r"^  (%.*) = @(\d+)_\w+\((.*?)\)", run.text("-f", "text", "--style", "ssa"), re.M
    ):
        ours |= {(f"operand{one}", f"operation{number}") for one in re.findall(r"\d+", inputs)}
        ours |= {(f"operation{number}", f"operand{one}") for one in re.findall(r"\d+", results)}
    assert ours == theirs and len(ours) > 40


def test_operands_that_live_together_do_not_overlap_in_their_arena(case, network):
    run = case(network)
    graph, (arena,) = run.graph, run.dump["buffers"]
    for node in graph["nodes"]:
        operands = [graph["operands"][index] for index in node["inputs"] + node["outputs"]]
        spans = sorted(
            (one["offset"], one["offset"] + one["bytes"]) for one in operands if "offset" in one
        )
        assert spans and spans[-1][1] <= arena["bytes"]
        assert all(first[1] <= second[0] for first, second in pairwise(spans))


def test_resized_inputs_are_one_graph_with_no_stale_shape(case, network):
    graph = case(network, "sizes=1,3,2").graph
    assert graph["runs"] == 3
    assert {one["shape"][-1] for one in graph["operands"] if one["role"] != "constant"} == {3}


@pytest.mark.parametrize("executor", ["Linear", "Parallel"])
def test_condition_and_body_of_a_loop_have_runs_of_their_own(case, tmp_path, executor):
    run = case(tflite_models.write_loop(tmp_path / "loop.tflite"), env={"EXECUTOR": executor})
    condition, body, outer = run.dump["graphs"]
    assert [one["runs"] for one in (outer, condition, body)] == [3, 3 * (TURNS + 1), 3 * TURNS]
    assert [one["phase"] for one in (outer, condition, body)] == [
        "inference",
        "subgraph",
        "subgraph",
    ]
    assert (outer["nodes"][0]["op"], outer["nodes"][0]["device"]) == ("While", "builtin")
