"""llama.cpp with some layers on an asynchronous backend: Vulkan, on Mesa's lavapipe."""

import json
import re

import pytest

from support.graphs import accounted_ns, device_name
from support.witnesses import logged_schedules, schedule_of

pytestmark = pytest.mark.conda

ENVIRONMENT = {
    "GGML_VK_VISIBLE_DEVICES": 0,
    "GGML_SCHED_DEBUG": 2,
    "GGML_VK_DISABLE_GRAPH_OPTIMIZE": 1,
}


@pytest.fixture
def offloaded(profiled, llama_bin, tiny_model):
    command = [
        llama_bin / "llama-bench",
        "-m",
        tiny_model,
        "-p",
        0,
        "-n",
        4,
        "-r",
        1,
        "-ngl",
        3,
        "-t",
        2,
        "-v",
        *("-fa", 1),
    ]
    return lambda profile=None, env=ENVIRONMENT: profiled(*command, env=env, profile=profile)


def nodes_on(dump, device, kind="compute"):
    return [
        node
        for node in dump["graphs"][0]["nodes"]
        if node["kind"] == kind and device_name(dump, node) == device
    ]


def test_placement_copies_and_buffers_equal_ggmls_log(offloaded):
    run = offloaded()
    dump, graph, log = run.dump, run.graph, run.result.stderr
    assert schedule_of(dump, graph) == logged_schedules(log)[-1]
    inputs = re.findall(r"\[(.+?) \( *\d+[KM]\)\]", re.findall(r"## SPLIT #1: Vulkan0.*", log)[-1])
    copies = nodes_on(dump, "Vulkan0", "copy")
    assert [graph["operands"][copy["inputs"][0]]["name"] for copy in copies] == inputs != []
    assert all(copy["copied_bytes"] == copy["bytes"] * graph["runs"] > 0 for copy in copies)
    assert any("time_ns" in copy for copy in copies)

    logged = set(re.findall(r"(\S+) +\w+ buffer size = +([\d.]+) MiB", log))
    assert {(b["name"], f"{b['bytes'] / 2**20:.2f}") for b in dump["buffers"]} <= logged
    assert {(b["name"], device_name(dump, b)) for b in dump["buffers"]} >= {
        ("Vulkan0", "Vulkan0"),
        ("Vulkan_Host", "CPU"),
    }


def test_backend_that_reorders_its_split_keeps_the_logged_nodes_and_the_topology(offloaded):
    run = offloaded(env={"GGML_VK_VISIBLE_DEVICES": 0, "GGML_SCHED_DEBUG": 2})
    ours, logged = schedule_of(run.dump, run.graph), logged_schedules(run.result.stderr)[-1]
    assert ours.splits == logged.splits and sorted(ours.nodes.values()) == sorted(
        logged.nodes.values()
    )
    assert run.graph["topology"] == offloaded(env={}).graph["topology"]


def test_splits_nodes_have_the_devices_times(offloaded):
    run = offloaded()
    dump, graph = run.dump, run.graph
    nodes = nodes_on(dump, "Vulkan0")
    assert {node["timing"] for node in nodes} == {"device", "fused"}
    assert all(
        node["kernels"] and node["timed_runs"] == 5 for node in nodes if node["timing"] == "device"
    )
    assert 0 < sum(node.get("time_ns", 0) for node in nodes) <= graph["splits"][1]["time_ns"]
    # The first run also compiles the shaders, which is in no node.
    (later,) = json.loads(run.text("-f", "json", "--skip-runs", 1))["graphs"]
    assert 0.5 * later["time_ns"] < accounted_ns(later) <= later["time_ns"]


def test_nodes_left_on_the_cpu_say_why(offloaded):
    dump = offloaded().dump
    reasons = {node["name"]: node["fallback"] for node in nodes_on(dump, "CPU")}
    assert (reasons["ffn_out-0"], reasons["ffn_inp-0"]) == ("weights_on_cpu", "unknown")
    assert not any("fallback" in node for node in nodes_on(dump, "Vulkan0"))


def test_serialized_timing_gives_each_node_a_time_and_says_so(offloaded):
    run = offloaded("capture: {serialize: true}")
    dump, graph = run.dump, run.graph
    assert {(node["timing"], node["timed_runs"]) for node in nodes_on(dump, "Vulkan0")} == {
        ("serialized", 5)
    }
    assert {node["timing"] for node in nodes_on(dump, "CPU")} == {"hook", "fused"}
    assert 0.9 * graph["time_ns"] < accounted_ns(graph) <= graph["time_ns"]
    assert " serialized " in (run.folder / "graph-0.txt").read_text()


def test_experts_that_are_copied_in_part_show_the_bytes_moved(profiled, llama_bin, tmp_path):
    from support.random_llama import Shape, write_model

    shape = Shape(layers=1, width=64, hidden=64, heads=1, kv_heads=1, vocabulary=512, experts=128)
    command = [
        llama_bin / "llama-embedding",
        "-m",
        write_model(tmp_path / "experts.gguf", shape),
        "-ngl",
        0,
        "-t",
        2,
    ]
    command += [
        "--pooling",
        "mean",
        "--no-warmup",
        "--no-repack",
        "-fa",
        "off",
        "-p",
        "a" * 40,
        "-v",
    ]
    run = profiled(*command, env=ENVIRONMENT)
    graph = max(run.dump["graphs"], key=lambda graph: len(graph["nodes"]))
    logged = logged_schedules(run.result.stderr)[-1]
    assert ("MUL_MAT_ID", "Vulka") in {(op, device) for op, device, _ in logged.nodes.values()}
    copies = [node for node in graph["nodes"] if node["kind"] == "copy" and "_exps" in node["name"]]
    # 43 tokens use at most a third of the experts.
    assert len(copies) == 3 and all(0 < copy["copied_bytes"] < copy["bytes"] / 2 for copy in copies)
