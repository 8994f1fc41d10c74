"""LiteRT, judged by its own list of ops and by the models' files."""

import pytest

from support import tflite_models
from support.releases import case_runner, environment_for, releases_of
from support.reports import findings
from support.tflite_models import BLOCKS, TURNS

XNNPACK = "TfLiteXNNPackDelegate"


@pytest.fixture(params=releases_of("litert"))
def release(request):
    return request.param


@pytest.fixture
def case(profiled, cache, release):
    return case_runner(profiled, "litert", environment_for(cache, release))


@pytest.fixture
def network(tmp_path):
    return tflite_models.write_network(tmp_path / "network.tflite", refused_op=True)


def as_details(graph):
    """The nodes as Interpreter._get_ops_details() has them."""
    return [
        {"index": node["number"], "op_name": node["op"]}
        | {
            side: [graph["operands"][index]["number"] for index in node[side]]
            for side in ("inputs", "outputs")
        }
        for node in graph["nodes"]
    ]


def test_nodes_without_a_delegate_equal_the_op_details_and_each_has_a_time(case, network):
    run = case(network, "way=bare")
    assert as_details(run.graph) == run.said["account"]
    assert {(node["device"], node["timed_runs"]) for node in run.graph["nodes"]} == {("CPU", 3)}
    assert (run.graph["runtime"], run.graph["model"]) == ("litert", "network.tflite")
    assert not findings(run.report, "fallback")


def test_partitions_are_splits_that_keep_their_nodes(case, network):
    run = case(network)
    graph, account = run.graph, run.said["account"]
    assert as_details(graph) == [op for op in account if op["op_name"] != "DELEGATE"]
    assert [split["device"] for split in graph["splits"]] == [XNNPACK, "CPU", XNNPACK]
    last_results = [
        [
            op
            for op, node in zip(as_details(graph), graph["nodes"], strict=True)
            if node["split"] == split
        ][-1]["outputs"]
        for split in (0, 2)
    ]
    assert last_results == [op["outputs"] for op in account if op["op_name"] == "DELEGATE"]
    assert all(split["time_ns"] > 0 for split in graph["splits"])
    assert [node["op"] for node in graph["nodes"] if "time_ns" in node] == ["CUMSUM"]


@pytest.mark.parametrize("way", ["interpreter", "compiled"])
def test_refused_op_is_a_fallback_with_its_cost(case, network, release, way):
    if way == "compiled" and release and "==2.1.2" not in release:
        pytest.skip("this release has no CompiledModel")
    run = case(network, f"way={way}")
    (refused,) = (node for node in run.graph["nodes"] if "fallback" in node)
    assert (refused["op"], refused["device"], refused["timed_runs"]) == ("CUMSUM", "CPU", 3)
    (fallback,) = run.report["fallbacks"]
    assert (fallback["op"], fallback["time_ns"]) == ("CUMSUM", refused["time_ns"])


def test_operators_of_xnnpack_are_the_kernels_of_its_partition(case, tmp_path):
    model = tflite_models.write_network(tmp_path / "large.tflite", side=32, channels=32)
    (split,) = case(model, "sizes=1").graph["splits"]
    assert (
        sum(one["launches"] for one in split["kernels"] if "Convolution" in one["name"])
        == 2 * BLOCKS
    )
    assert 0 < sum(kernel["time_ns"] for kernel in split["kernels"]) <= split["time_ns"]


@pytest.mark.parametrize("way", ["interpreter", "bare"])
def test_resized_inputs_are_one_graph_with_no_stale_shape(case, network, way):
    graph = case(network, f"way={way}", "sizes=1,3,2,20").graph
    assert graph["runs"] == 4
    operands = {one["name"]: one for one in graph["operands"] if one["role"] != "constant"}
    assert operands["running_sum"]["shape"] == operands["image"]["shape"] == [8, 16, 16, 20]
    assert {one["shape"][-1] for one in operands.values() if "shape" in one} == {20}


def test_condition_and_body_of_a_loop_have_runs_of_their_own(case, tmp_path):
    condition, body, outer = case(tflite_models.write_loop(tmp_path / "loop.tflite")).dump["graphs"]
    assert [one["runs"] for one in (outer, condition, body)] == [3, 3 * (TURNS + 1), 3 * TURNS]
    assert sorted(node["op"] for node in body["nodes"]) == ["ADD", "ADD", "TANH"]
    loop = outer["nodes"][0]
    assert (loop["op"], loop.get("fallback")) == ("WHILE", None)
    assert [outer["operands"][index]["subgraph"] for index in loop["inputs"][2:]] == [
        condition["id"],
        body["id"],
    ]
