"""ONNX Runtime, judged by its own profile and by the models' files."""

import math
import re
from collections import Counter
from pathlib import Path

import pytest

from support import onnx_models
from support.onnx_models import LAYERS, TURNS, WIDTH
from support.product import execute
from support.real_models import fetch_minilm
from support.releases import case_runner, environment_for, releases_of
from support.reports import findings, phase

pytestmark = pytest.mark.usefixtures("probed_runtimes")

NETWORK_OPS = ["MatMul", "Erf", "MatMul", "Sub"] * LAYERS + ["Softmax"]


@pytest.fixture(params=releases_of("onnxruntime"))
def release(request):
    return request.param


@pytest.fixture
def case(profiled, cache, release):
    return case_runner(profiled, "onnxruntime", environment_for(cache, release))


@pytest.fixture
def network(tmp_path):
    return onnx_models.write_network(tmp_path / "network.onnx")


def kernels_in(account):
    return [event for event in account if event["name"].endswith("_kernel_time")]


def assert_equals_profile(graph, account):
    """The profile is of one run. It writes shapes with the outermost dimension first."""
    events = kernels_in(account)
    assert [
        (node["name"] + "_kernel_time", node["op"], node["device"]) for node in graph["nodes"]
    ] == [(event["name"], event["args"]["op_name"], event["args"]["provider"]) for event in events]
    for node, event in zip(graph["nodes"], events, strict=True):
        outputs = [graph["operands"][index] for index in node["outputs"]]
        shapes = [shape for one in event["args"]["output_type_shape"] for shape in one.values()]
        assert [output.get("shape", [])[::-1] for output in outputs] == shapes
        assert sum(output["bytes"] for output in outputs) == int(event["args"]["output_size"])
        assert 0 < node["time_ns"] <= 1000 * (event["dur"] + 2)


def test_kernels_equal_the_runtimes_profile(case, network, tmp_path):
    run = case(network, "sizes=8", f"account={tmp_path}/profile")
    assert [node["op"] for node in run.graph["nodes"]] == NETWORK_OPS
    assert (run.graph["runtime"], run.graph["phase"]) == ("onnxruntime", "inference")
    assert_equals_profile(run.graph, run.said["account"])
    weights = [one for one in run.graph["operands"] if one["role"] == "constant"]
    assert [one["bytes"] for one in weights] == [4 * WIDTH * 256] * 2 * LAYERS


@pytest.mark.conda
def test_kernels_of_a_trained_model_equal_the_profile_and_its_layers_are_found(
    case, cache, tmp_path
):
    run = case(fetch_minilm(cache), "sizes=32", f"account={tmp_path}/profile")
    assert_equals_profile(run.graph, run.said["account"])
    assert len({node["layer"] for node in run.graph["nodes"] if "layer" in node}) >= 5


@pytest.mark.conda
@pytest.mark.parametrize("is_quantized", [False, True])
def test_blocks_of_a_trained_model_agree_with_its_names(case, cache, tmp_path, is_quantized):
    model = fetch_minilm(cache)
    if is_quantized:
        model = onnx_models.write_quantized(tmp_path / "quantized.onnx", model)
    run = case(model, "sizes=32")
    blocks = {row["block"]: row["time_ns"] for row in phase(run.report, "inference")["blocks"]}
    assert {"attention", "feed-forward"} <= set(blocks) and "other" not in blocks
    for block, pattern in [("attention", "/attention/"), ("feed-forward", r"layer\.\d/(?!att)")]:
        named_ns = [
            node["time_ns"]
            for node in run.graph["nodes"]
            if re.search(pattern, node["name"]) and re.search("MatMul|Gemm", node["op"])
        ]
        assert len(named_ns) >= 12 and sum(named_ns) <= blocks[block]


def test_residual_blocks_after_a_transformer_are_not_feed_forward(case, tmp_path):
    run = case(onnx_models.write_transformer_with_tail(tmp_path / "tail.onnx"), "sizes=8")
    named_ns = Counter()
    for node in run.graph["nodes"]:
        result = run.graph["operands"][node["outputs"][0]]["name"]
        named_ns["output" if result == "y" else result.partition(":")[0]] += node["time_ns"]
    blocks = phase(run.report, "inference")["blocks"]
    assert {row["block"]: row["time_ns"] for row in blocks} == named_ns


def test_inputs_of_twenty_lengths_are_one_graph(case, network):
    run = case(network, "sizes=" + ",".join(map(str, range(1, 21))))
    assert run.graph["runs"] == 20
    assert all(node["timed_runs"] == 20 for node in run.graph["nodes"])
    (given,) = (one for one in run.graph["operands"] if one["role"] == "input")
    assert (given["name"], given["shape"], given["bytes"]) == ("x", [WIDTH, 20], 4 * WIDTH * 20)


def test_rate_of_a_product_is_its_arithmetic_over_its_time(case, network):
    run = case(network, "sizes=8,24")
    (product,) = (row for row in phase(run.report, "inference")["ops"] if row["op"] == "MatMul")
    flops = 2 * LAYERS * 2 * (8 + 24) * WIDTH * 256
    assert math.isclose(product["gflop_per_s"], flops / product["time_ns"], rel_tol=0.01)


@pytest.mark.parametrize("way", ["bound", "async", "parallel"])
def test_each_way_to_run_is_captured(case, network, release, way):
    if way == "async" and "1.15" in release:
        pytest.skip("this release has no RunAsync")
    graph = case(network, f"way={way}").graph
    assert graph["runs"] == 3
    assert [(node["op"], node["timed_runs"]) for node in graph["nodes"]] == [
        (op, 3) for op in NETWORK_OPS
    ]


def test_concurrent_runs_of_several_sessions_are_all_counted(case, network):
    graph = case(network, "sessions=3", "callers=4", "sizes=" + ",".join(["64,8,200"] * 50)).graph
    assert graph["runs"] == 450
    assert {node["timed_runs"] for node in graph["nodes"]} == {450}


def test_nodes_without_names_are_kept(case, tmp_path):
    graph = case(onnx_models.write_network(tmp_path / "unnamed.onnx", named=False)).graph
    assert [(node["op"], node.get("name")) for node in graph["nodes"]] == [
        (op, None) for op in NETWORK_OPS
    ]


def test_body_of_a_loop_has_runs_of_its_own_within_the_node(case, tmp_path):
    run = case(onnx_models.write_loop(tmp_path / "loop.onnx"), f"account={tmp_path}/profile")
    body, outer = run.dump["graphs"]
    assert (outer["runs"], body["runs"], body["phase"]) == (3, 3 * TURNS, "subgraph")
    theirs = sorted(event["args"]["op_name"] for event in kernels_in(run.said["account"]))
    assert (
        sorted(node["op"] for one in (body, outer) for node in one["nodes"] * one["runs"]) == theirs
    )
    _, loop, _ = outer["nodes"]
    inputs = [outer["operands"][index] for index in loop["inputs"]]
    assert "outer" in [one.get("name") for one in inputs]
    assert inputs[-1]["subgraph"] == body["id"]
    assert body["time_ns"] < loop["time_ns"]


def test_errors_and_exceptions_pass_through_and_end_their_runs(case, tmp_path):
    run = case(onnx_models.write_choosy(tmp_path / "choosy.onnx"), "sizes=4,3,2,4")
    assert len(run.said["errors"]) == 2
    assert run.graph["runs"] == 4
    assert [node["timed_runs"] for node in run.graph["nodes"]] == [4, 3, 3, 2, 2]


def test_model_has_its_files_name(profiled, network):
    assert case_runner(profiled, "onnxruntime", {})(network).graph["model"] == "network.onnx"


@pytest.mark.conda
def test_op_that_a_provider_refuses_is_a_fallback(profiled, cache, tmp_path):
    case = case_runner(
        profiled, "onnxruntime", environment_for(cache, "onnxruntime-openvino==1.24.1")
    )
    model = onnx_models.write_network(tmp_path / "refused.onnx", refused_op=True)
    run = case(
        model, "provider=OpenVINOExecutionProvider", "sizes=64", f"account={tmp_path}/profile"
    )
    assert_equals_profile(run.graph, run.said["account"])
    assert [node["op"] for node in run.graph["nodes"] if "fallback" in node] == ["Det"]
    assert "Det" in run.report["fallbacks"][0]["op"]
    assert not findings(run.report, "unseen")


@pytest.mark.conda
def test_c_program_is_captured_in_each_way_to_run(profiled, conda, network, tmp_path):
    prefix, host = conda("onnxruntime-cpp-1.24.2"), tmp_path / "host"
    source = Path(__file__).parents[1] / "support/onnxruntime_host.c"
    flags = [
        f"-I{prefix}/include/onnxruntime/core/session",
        f"-L{prefix}/lib",
        f"-Wl,-rpath,{prefix}/lib",
    ]
    execute("cc", "-o", host, source, *flags, "-lonnxruntime", check=True)
    quiet = {"ORT_DISABLE_TELEMETRY": 1}
    run = profiled(host, network, 10, env=quiet)
    assert run.result.stdout == execute(host, network, 10, env=quiet).stdout
    assert (run.graph["runs"], run.graph["model"]) == (30, "network.onnx")
    assert [(node["op"], node["timed_runs"]) for node in run.graph["nodes"]] == [
        (op, 30) for op in NETWORK_OPS
    ]
