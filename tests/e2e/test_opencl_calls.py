"""What is recorded of OpenCL's calls besides the launches of a loop."""

import json
import sys
from pathlib import Path

import pytest

from support.graphs import edges, executions
from support.product import execute, go_on, paused, read_json, wait_until

RANDOM_PROGRAM = Path(__file__).parents[1] / "support/random_opencl.py"


def orderings(graph):
    return {
        (earlier, node["index"]) for node in graph["nodes"] for earlier in node.get("after", [])
    }


@pytest.mark.parametrize("seed", range(6))
def test_random_program_gives_exactly_the_edges_of_its_construction(profiled, seed):
    run = profiled(sys.executable, RANDOM_PROGRAM, seed, env={"PYOPENCL_NO_CACHE": 1})
    expected, graph = json.loads(run.result.stdout), run.graph
    assert len(expected["edges"]) > 30 and len(run.dump["devices"]) > 1
    assert edges(graph) == set(map(tuple, expected["edges"]))
    assert orderings(graph) == set(map(tuple, expected["orderings"]))


def test_svm_links_by_address_within_its_allocations(profiled, opencl_host):
    run = profiled(opencl_host, "tour=svm")
    dump, ops = run.dump, [node["op"] for node in run.graph["nodes"]]
    assert ops == [
        "svm_memcpy",
        "svm_memfill",
        "second",
        "svm_map",
        "svm_unmap",
        "svm_migrate",
        "svm_free",
    ]
    assert edges(run.graph) == {(1, 2), (2, 3), (2, 4), (4, 5)}
    assert [(b["kind"], b["bytes"], "released_ns" in b) for b in dump["buffers"]] == [
        ("svm", 1024, True),
        ("svm", 1024, False),
    ]


def test_wait_lists_order_markers_barriers_and_commands_across_queues(profiled, opencl_host):
    run = profiled(opencl_host, "tour=events")
    assert [(n["op"], n["kind"], n["queue"]) for n in run.graph["nodes"]] == [
        ("fill_buffer", "copy", 1),
        ("marker", "sync", 0),
        ("barrier", "sync", 1),
        ("migrate", "copy", 0),
    ]
    assert (orderings(run.graph), edges(run.graph)) == ({(0, 1), (0, 2), (1, 2), (2, 3)}, set())
    waits = run.dump["waits"]
    assert [(wait["call"], wait["count"]) for wait in waits] == [
        ("clWaitForEvents", 1),
        ("clFinish", 1),
    ]
    assert run.graph["nodes"][3]["blocked_ns"] == sum(wait["time_ns"] for wait in waits)


def test_clone_shows_scalars_local_memory_and_times_on_the_hosts_clock(
    product, profiled, opencl_host
):
    if product.is_sanitized:
        pytest.skip("PoCL 3.1 reads past its own block for a clone's local argument")
    run = profiled(opencl_host, "tour=arguments")
    before_ns, after_ns, local_bytes = map(int, run.result.stdout.split())
    (node,) = run.graph["nodes"]
    assert [(a["name"], a["type"], a.get("value"), a.get("bytes")) for a in node["arguments"]] == [
        ("out", "float*", None, None),
        ("room", "float*", None, 512),
        ("count", "int", -7, None),
        ("tiny", "uchar", 200, None),
        ("scale", "float", 0.1, None),
        ("wide", "float4", None, 16),
    ]
    assert [node["arguments"][0]["operand"]] == node["outputs"] and node[
        "local_bytes"
    ] == local_bytes
    stamps = [
        before_ns,
        *(node[f"{name}_ns"] for name in ("queued", "submitted", "start", "end")),
        after_ns,
    ]
    assert stamps == sorted(stamps) and node["end_ns"] - node["start_ns"] == node["time_ns"]
    assert "count=-7" in run.text("--style", "ssa")


def test_failures_builds_lifetimes_peak_and_leaks(profiled, opencl_host):
    run = profiled(opencl_host, "tour=mistakes")
    dump = run.dump
    assert (
        run.result.stdout
        == execute(opencl_host, "tour=mistakes").stdout
        == "-11 -46 -52 -52 -49\n-7\n"
    )
    assert [(f["call"], f["error"], f["count"]) for f in dump["failures"]] == [
        ("clBuildProgram", "CL_BUILD_PROGRAM_FAILURE", 1),
        ("clCreateKernel", "CL_INVALID_KERNEL_NAME", 1),
        ("clEnqueueNDRangeKernel", "CL_INVALID_KERNEL_ARGS", 2),
        ("clSetKernelArg", "CL_INVALID_ARG_INDEX", 1),
        ("clGetEventProfilingInfo", "CL_PROFILING_INFO_NOT_AVAILABLE", 1),
    ]
    assert not executions(dump, "compute")
    good, bad = dump["builds"]
    assert (
        good["name"] == "first;second;third"
        and good["time_ns"] > 0
        and "no_such_name" in bad["log"]
    )
    assert "no_such_name" in (run.folder / "summary.txt").read_text()

    lives = {b["name"]: b.get("released_ns", 0) > b["created_ns"] for b in dump["buffers"]}
    assert lives == {
        "mem1": False,
        "mem2": True,
        "mem3": False,
    }  # the first lives in its sub-buffer
    assert dump["devices"][0]["peak_bytes"] == 2048
    assert {leak["kind"]: (leak["count"], leak.get("bytes")) for leak in dump["leaks"]} == {
        "context": (1, None),
        "program": (1, None),
        "memory": (2, 2048),
        "event": (1, None),
    }


def test_commands_of_a_command_buffer_are_nodes_with_their_edges(profiled, opencl_host):
    run = profiled(opencl_host, "tour=command-buffer")
    assert [(node["op"], node["timing"]) for node in run.graph["nodes"]] == [
        ("write_buffer", "device"),
        ("fill_buffer", "none"),
        ("clEnqueueCommandBufferKHR", "none"),  # PoCL times only a marker behind the commands.
        ("read_buffer", "device"),
    ]
    assert (edges(run.graph), run.result.stdout, run.dump["warnings"]) == ({(1, 3)}, "5\n", [])


def test_profile_settles_what_a_kernel_writes(product, profiled, opencl_host, tmp_path):
    run = profiled(
        opencl_host, profile="kernels: [{name: first, reads: out}, {name: 'sec*', writes: 1}]"
    )
    (graph,) = (graph for graph in run.dump["graphs"] if graph["runs"] > 1)
    assert [(len(n["inputs"]), len(n["outputs"]), len(n["may_write"])) for n in graph["nodes"]] == [
        (2, 0, 0),
        (1, 1, 0),
        (2, 1, 1),
    ]
    assert edges(graph) == {(1, 2)}

    (tmp_path / "later.yaml").write_text("kernels: {name: '*', updates: out}")
    later = json.loads(
        product.graphtap("dump", run.folder, "-f", "json", "-p", tmp_path / "later.yaml").stdout
    )
    assert not any(node.get("may_write") for graph in later["graphs"] for node in graph["nodes"])
    assert edges(later["graphs"][graph["id"]]) == {(0, 1), (1, 2)}


def test_fork_leaves_the_parents_events_to_the_parent(profiled, opencl_host):
    graph = profiled(opencl_host, "tour=fork").graph
    assert (graph["runs"], graph["nodes"][0]["timed_runs"]) == (20, 20)


def test_million_launches_with_no_finish_are_all_accounted_for_in_bounded_memory(product, profiled):
    def launch(count):
        command = [product.program("opencl_launch"), f"launches={count}", "finish=0"]
        env = {"OCL_ICD_VENDORS": product.program("libnull_icd.so"), "NULL_ICD_NEVER_ENDS": 1}
        run = profiled(*command, env=env, profile="dumps: {format: binary}")
        dump = run.dump
        assert executions(dump, "compute")["first"] + dump["lost"] == count + 1000
        assert all(node["timing"] == "none" for graph in dump["graphs"] for node in graph["nodes"])
        return int(run.result.stdout.split()[1])

    assert launch(1_000_000) - launch(100_000) < 10 * 2**20  # the rings may fill, and nothing else


def test_launches_that_a_stalled_daemon_loses_take_no_memory(product, daemon):
    """ASan keeps freed blocks, so under it this also finds an allocation for each lost launch."""
    env = product.preload(daemon.socket) | {"OCL_ICD_VENDORS": product.program("libnull_icd.so")}

    def peak_bytes(count):
        command = [product.program("opencl_launch"), f"launches={count}", "pause=0", "settle=200"]
        with paused(*command, env=env) as process:
            wait_until(lambda: daemon.row(process), "the program is attached")
            daemon.suspend()
            output = go_on(process)
            daemon.resume()
        return int(output.split()[1])

    assert peak_bytes(1_000_000) - peak_bytes(300_000) < 2 * 2**20
    daemon.stop()
    assert [read_json(product, capture)["lost"] > 0 for capture in daemon.captures()] == [True] * 2
