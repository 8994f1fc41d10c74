"""The ggml driver on a prebuilt ggml, judged by ggml's log and by the program's own account."""

import re
import sys

import pytest

from support.graphs import accounted_ns, check_pool, device_name, edges, named
from support.product import execute, read_json
from support.witnesses import logged_schedules, schedule_of

LAYER = ["RMS_NORM", "MUL", "MUL_MAT", "RESHAPE", "SILU", "ADD"]


@pytest.fixture
def ggml_host(product):
    return product.program("ggml_host")


def test_nodes_splits_and_buffers_equal_ggmls_own(profiled, ggml_host):
    run = profiled(ggml_host, "rounds=5", env={"GGML_SCHED_DEBUG": 2})
    dump, graph = run.dump, run.graph
    assert schedule_of(dump, graph) == logged_schedules(run.result.stderr)[-1]
    assert (graph["runs"], graph["runs_seen"], dump["lost"], dump["complete"]) == (5, 5, 0, True)
    reported = re.search(r"buffers: weights (\d+) state (\d+) compute (\d+)", run.result.stderr)
    expected = dict(zip(["weights", "state", "compute"], map(int, reported.groups()), strict=True))
    assert {buffer["use"]: buffer["bytes"] for buffer in dump["buffers"]} == expected
    assert {device_name(dump, buffer) for buffer in dump["buffers"]} == {"CPU"}


@pytest.mark.parametrize("entry", ["scheduler", "backend", "plain"])
def test_every_way_of_computing_gives_the_graph_as_it_was_built(profiled, ggml_host, entry):
    run = profiled(ggml_host, f"entry={entry}", "layers=1", "rounds=7")
    dump, graph = run.dump, run.graph
    assert [node["op"] for node in graph["nodes"]] == [*LAYER, "VIEW", "CPY"]
    assert edges(graph) == {(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 7), (6, 7)}
    assert {device_name(dump, node) for node in graph["nodes"]} == {"CPU"}
    assert (graph["runs"], len(graph["splits"])) == (7, 1)
    assert named(graph, "product-0")["timed_runs"] == 7
    assert 0 < accounted_ns(graph) <= graph["splits"][0]["time_ns"] <= graph["time_ns"]


def test_operands_have_roles_sizes_and_places(profiled, ggml_host):
    run = profiled(ggml_host, "layers=1", "tokens=3")
    operands = {operand["name"]: operand for operand in run.graph["operands"]}
    roles = {
        name: operands[name]["role"] for name in ("input", "matrix", "cache", "product-0", "out-0")
    }
    assert list(roles.values()) == ["input", "constant", "state", "temporary", "output"]
    product = operands["product-0"]
    assert (product["type"], product["shape"], product["strides"], product["bytes"]) == (
        "f32",
        [128, 3],
        [4, 512],
        1536,
    )
    assert operands["scale"]["offset"] == operands["matrix"]["bytes"] == 128 * 128 * 4
    buffers = run.dump["buffers"]
    assert all(o["offset"] + o["bytes"] <= buffers[o["buffer"]]["bytes"] for o in operands.values())


def test_fused_nodes_count_once_and_views_cost_nothing(profiled, ggml_host):
    graph = profiled(ggml_host).graph
    for layer in range(2):
        norm, scaled = named(graph, f"norm-{layer}"), named(graph, f"scaled-{layer}")
        assert (norm["timing"], scaled["timing"], scaled["fused_into"]) == (
            "hook",
            "fused",
            norm["index"],
        )
        assert "time_ns" not in scaled
    views = [node for node in graph["nodes"] if node["op"] in ("RESHAPE", "VIEW")]
    assert {(node["kind"], node["timing"], "time_ns" in node) for node in views} == {
        ("view", "none", False)
    }


def test_without_fusion_each_node_has_its_own_time(profiled, ggml_host):
    graph = profiled(ggml_host, env={"GGML_CPU_DISABLE_FUSION": 1}).graph
    assert {node["timing"] for node in graph["nodes"] if node["kind"] == "compute"} == {"hook"}


def test_changing_shapes_make_no_new_graph_but_the_batch_class_does(profiled, ggml_host):
    single, batch = profiled(ggml_host, "tokens=0", "rounds=20").dump["graphs"]
    assert [(g["batch"], g["runs"]) for g in (single, batch)] == [("single", 5), ("batch", 15)]
    assert single["topology"] == batch["topology"]
    assert "shape_min" not in single["operands"][0]
    assert (batch["operands"][0]["shape"], batch["operands"][0]["shape_min"]) == (
        [128, 4],
        [128, 2],
    )


def test_topology_depends_on_the_graph_alone(profiled, ggml_host):
    first, same, other = (
        profiled(ggml_host, *arguments).graph["topology"]
        for arguments in (["threads=1"], ["entry=backend", "names=hostile"], ["layers=3"])
    )
    assert first == same != other


@pytest.mark.parametrize(("threads", "tasks"), [(1, 1), (2, 1), (2, 2)])
def test_op_that_clocks_itself_gets_its_time_and_threads(profiled, ggml_host, threads, tasks):
    errors = []
    for _ in range(5):
        run = profiled(
            ggml_host,
            "spin=20000",
            f"threads={threads}",
            f"tasks={tasks}",
            env={"OMP_WAIT_POLICY": "passive"},
        )
        node = named(run.graph, "spin")
        span_ns, busy_ns = map(int, re.search(r"span (\d+) busy (\d+)", run.result.stderr).groups())
        assert (node["threads"], node["tasks_planned"], node["threads_active"]) == (
            threads,
            tasks,
            tasks,
        )
        assert node["busy_ns"] + node["wait_ns"] == threads * node["time_ns"]
        errors.append(max(abs(node["time_ns"] / span_ns - 1), abs(node["busy_ns"] / busy_ns - 1)))
        if errors[-1] < 0.05:
            break
    assert min(errors) < 0.05


def test_contexts_computing_at_once_are_kept_apart(profiled, ggml_host):
    run = profiled(ggml_host, "workers=3", "rounds=50", env={"OMP_WAIT_POLICY": "passive"})
    node = named(run.graph, "product-1")
    assert (run.graph["runs"], node["timed_runs"], node["threads"]) == (150, 150, 2)
    assert accounted_ns(run.graph) <= run.graph["time_ns"]


@pytest.mark.parametrize("callback", ["eval", "abort"])
def test_programs_own_callback_is_called_as_often_as_without(profiled, ggml_host, callback):
    run = profiled(ggml_host, f"callback={callback}")
    assert (
        run.result.stdout
        == execute(ggml_host, f"callback={callback}").stdout
        != execute(ggml_host).stdout
    )
    assert (len(run.graph["splits"]), named(run.graph, "product-0")["timed_runs"]) == (1, 10)


def test_graph_larger_than_the_buffer_is_defined_in_pieces(profiled, ggml_host):
    run = profiled(
        ggml_host,
        "layers=500",
        "rounds=60",
        "pace=10000",
        "threads=1",
        profile="capture: {buffer: 64KiB}",
    )
    assert len(run.graph["nodes"]) == 3002
    assert run.graph["runs"] > 0 and run.graph["runs"] + run.dump["lost"] == 60
    assert all("bytes" in operand for operand in run.graph["operands"])


def test_forked_child_gets_a_capture_of_its_own(product, profiled, ggml_host):
    run = profiled(ggml_host, "threads=1", "fork=4", "rounds=10")
    assert sorted(
        read_json(product, folder)["graphs"][0]["runs"] for folder in run.output.iterdir()
    ) == [6, 10]


def test_ggml_loaded_by_ctypes_out_of_the_global_scope(profiled, ggml_host):
    library = re.search(r"=> (\S*libggml-cpu\S*)", execute("ldd", ggml_host).stdout)[1]
    script = f"""
import ctypes as c
ggml = c.CDLL({library!r}, c.RTLD_LOCAL)
class Params(c.Structure):
    _fields_ = [("size", c.c_size_t), ("memory", c.c_void_p), ("no_alloc", c.c_bool)]
def call(name, *arguments):
    getattr(ggml, name).restype = c.c_void_p
    return c.c_void_p(getattr(ggml, name)(*arguments))
context = call("ggml_init", Params(1 << 24, None, False))
tensor, graph = call("ggml_new_f32", context, c.c_float(2)), call("ggml_new_graph", context)
call("ggml_build_forward_expand", graph, call("ggml_sqr", context, tensor))
for _ in range(3):
    call("ggml_graph_compute_with_ctx", context, graph, 2)
"""
    (node,) = profiled(sys.executable, "-c", script).graph["nodes"]
    assert (node["op"], node["timing"], node["timed_runs"]) == ("SQR", "hook", 3)


def test_each_threads_own_times_come_only_where_the_profile_asks(profiled, ggml_host):
    arguments = [ggml_host, "spin=3000", "threads=3", "tasks=2"]
    assert "thread_busy_ns" not in named(profiled(*arguments).graph, "spin")
    run = profiled(
        *arguments, profile="capture: {thread_times: yes}", env={"OMP_WAIT_POLICY": "passive"}
    )
    first, second, idle = named(run.graph, "spin")["thread_busy_ns"]
    assert min(first, second) >= 10 * 3000 * 1000 > idle


@pytest.mark.parametrize("threads", [1, 7, 64, 512])
def test_pool_of_any_size_gives_its_tasks(profiled, ggml_host, threads):
    arguments = [ggml_host, f"threads={threads}", "rounds=3", "layers=1", "spin=500", "tasks=3"]
    run = profiled(
        *arguments, profile="capture: {thread_times: on}", env={"OMP_WAIT_POLICY": "passive"}
    )
    check_pool(run.graph, threads)


def test_graph_that_is_reused_and_then_rebuilt_in_place_is_told_apart(profiled, ggml_host):
    single, batch = profiled(ggml_host, "tokens=0", "rounds=8", "repeats=5").dump["graphs"]
    assert (single["runs"], batch["runs"], named(batch, "product-1")["timed_runs"]) == (10, 30, 30)
    assert (batch["operands"][0]["shape"], batch["operands"][0]["shape_min"]) == (
        [128, 4],
        [128, 2],
    )


@pytest.mark.parametrize("changed_at", [1, 10])
def test_graph_that_is_renamed_by_hand_is_noticed_at_once(profiled, ggml_host, changed_at):
    graphs = profiled(ggml_host, "rounds=2", "repeats=100", f"rename={changed_at}").dump["graphs"]
    assert [graph["runs"] for graph in graphs] == [
        2 * changed_at,
        200 - 2 * changed_at,
    ]
