"""The OpenCL driver on PoCL and the real loader, judged by PoCL's own trace."""

import pytest

from support.graphs import device_name, edges, executions
from support.product import execute
from support.witnesses import pocl_tracing, read_pocl_trace, rendered


def kernel_graphs(dump):
    return [
        graph
        for graph in dump["graphs"]
        if any(node["kind"] == "compute" for node in graph["nodes"])
    ]


@pytest.mark.parametrize(
    "command", [["clpeak", "--kernel-latency"], ["clblast_test_xaxpy"]], ids=lambda c: c[0]
)
def test_launches_equal_pocls_trace(profiled, installed, tmp_path, command):
    run = profiled(installed(command[0]), *command[1:], env=pocl_tracing(tmp_path / "trace"))
    dump, trace = run.dump, read_pocl_trace(tmp_path / "trace")
    assert sum(trace.launches.values()) > 100
    assert (executions(dump, "compute"), executions(dump, "copy")) == (
        trace.launches,
        trace.transfers,
    )
    assert (dump["lost"], dump["complete"]) == (0, True)

    nodes = [(graph, node) for graph in dump["graphs"] for node in graph["nodes"]]
    assert all(
        (node["timing"], node["timed_runs"]) == ("device", node.get("runs", graph["runs"]))
        for graph, node in nodes
    )
    for kernel, time_ns in trace.time_ns.items():
        assert sum(node["time_ns"] for _, node in nodes if node["op"] == kernel) == time_ns
    for picture in run.folder.glob("*.dot"):
        assert rendered(picture)[0]


@pytest.mark.parametrize("finish", ["kernel", "round", "end"])
@pytest.mark.parametrize("buffers", ["same", "swap", "fresh"])
def test_chain_run_1000_times_is_one_graph_with_its_two_edges(
    profiled, opencl_host, finish, buffers
):
    dump = profiled(opencl_host, "rounds=1000", f"finish={finish}", f"buffers={buffers}").dump
    (graph,) = kernel_graphs(dump)
    assert [node["op"] for node in graph["nodes"]] == ["first", "second", "third"]
    assert (graph["runs"], edges(graph), dump["lost"]) == (1000, {(0, 1), (1, 2)}, 0)
    assert executions(dump, "copy") == {"write_buffer": 1, "read_buffer": 1}


def test_chain_of_one_kernel_is_told_apart_by_its_edges(profiled, opencl_host):
    (graph,) = kernel_graphs(profiled(opencl_host, "rounds=100", "kernels=one").dump)
    assert (len(graph["nodes"]), graph["runs"], edges(graph)) == (3, 100, {(0, 1), (1, 2)})


def test_chains_of_several_threads_are_runs_of_one_graph(profiled, opencl_host):
    (graph,) = kernel_graphs(profiled(opencl_host, "rounds=200", "workers=4").dump)
    assert (graph["runs"], edges(graph)) == (800, {(0, 1), (1, 2)})


def test_kernel_shows_work_sizes_arguments_and_buffers(profiled, opencl_host):
    dump = profiled(opencl_host, "buffers=swap").dump
    (graph,) = kernel_graphs(dump)
    node = graph["nodes"][0]
    assert (node["work_items"], node["work_groups"], node["global_size"], node["local_size"]) == (
        256,
        8,
        [256],
        [32],
    )
    assert node["may_write"] == node["outputs"] and len(node["outputs"]) == 1
    source = graph["operands"][node["inputs"][0]]
    assert (source["name"], source["role"], source["bytes"]) == ("in", "state", 1024)
    assert dump["buffers"][source["buffer"]]["bytes"] == 1024
    assert device_name(dump, node).startswith("pthread")
    assert sum(node["time_ns"] for node in graph["nodes"]) <= graph["time_ns"]


def test_transfers_link_where_their_ranges_overlap(profiled, opencl_host):
    graph = profiled(opencl_host, "tour=transfers").graph
    ops = [node["op"] for node in graph["nodes"]]
    assert len(ops) == len(set(ops)) == 15  # the failed read is no node
    assert {(ops[a], ops[b]) for a, b in edges(graph)} == {
        ("fill_buffer", "second"),  # through a sub-buffer of the filled half
        ("write_buffer", "copy_buffer"),
        ("fill_buffer", "copy_buffer"),
        ("copy_buffer", "map_buffer"),
        ("copy_buffer", "unmap"),
        ("write_buffer_rect", "copy_buffer_rect"),
        ("copy_buffer_rect", "read_buffer_rect"),
        ("second", "copy_buffer_to_image"),
        ("copy_buffer_to_image", "copy_image"),  # the half that was not written again
        ("write_image", "copy_image"),
        ("copy_image", "copy_image_to_buffer"),
        ("fill_image", "read_image"),
    }


def test_network_on_two_devices_is_one_graph_of_two_splits(product, profiled):
    run = profiled(
        product.build / "examples/clblast_network", env={"POCL_DEVICES": "pthread basic"}
    )
    dump, graph = run.dump, run.graph
    assert {device_name(dump, split).split("-")[0] for split in graph["splits"]} == {
        "pthread",
        "basic",
    }
    assert [node["split"] for node in graph["nodes"]] == [0, 0, 0, 1, 1]
    assert (graph["runs"], edges(graph)) == (200, {(0, 1), (1, 2), (2, 3), (3, 4)})
    assert sum(split["time_ns"] for split in graph["splits"]) <= graph["time_ns"]


def test_queries_answer_as_without_graphtap(profiled, opencl_host):
    plain = execute(opencl_host, "tour=queries")
    assert "profiling query -7" in plain.stdout and "profiling query 0" in plain.stdout
    assert profiled(opencl_host, "tour=queries").result.stdout == plain.stdout


def test_command_that_never_ends_has_no_time_and_holds_up_no_other(profiled, opencl_host):
    stuck, later = profiled(opencl_host, "tour=stuck").graph["nodes"]
    assert (stuck["timing"], "time_ns" in stuck, later["timing"]) == ("none", False, "device")


def test_layers_of_the_user_stay_and_ours_is_added_once(product, profiled):
    shown = profiled("sh", "-c", "sh -c 'echo $OPENCL_LAYERS'", env={"OPENCL_LAYERS": "/theirs.so"})
    assert shown.result.stdout == f"/theirs.so:{product.library.resolve()}\n"


def test_machine_without_a_platform_behaves_as_without_graphtap(profiled, opencl_host, tmp_path):
    env = {"OCL_ICD_VENDORS": tmp_path}
    plain = execute(opencl_host, env=env)
    run = profiled(opencl_host, env=env, status=plain.returncode)
    assert run.result.stderr.startswith(plain.stderr) and "nothing was hooked" in run.result.stderr
