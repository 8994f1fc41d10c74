"""A run is the programmer's step, and different launches are told apart. PoCL's trace judges."""

import re
from pathlib import Path

import pytest

from support.graphs import edges, executions
from support.marks import judges_times
from support.reports import changes, diff_of, phase, report_of
from support.witnesses import pocl_tracing, read_pocl_trace

CASES = Path(__file__).parents[1] / "support/opencl_cases.py"


@pytest.fixture
def traced(opencl_case, tmp_path):
    """The graphs of a case, as their runs and their nodes' ops and runs; and its launches."""

    def run(name):
        dump = opencl_case(name, env=pocl_tracing(tmp_path / "trace")).dump
        launches = read_pocl_trace(tmp_path / "trace").launches
        assert executions(dump, "compute") == launches
        return [
            (graph["runs"], [(node["op"], node["timed_runs"]) for node in graph["nodes"]])
            for graph in dump["graphs"]
        ], launches

    return run


def test_work_of_some_steps_is_a_node_with_fewer_runs(traced):
    graphs, launches = traced("chores")
    step = [("push", 1000), ("pull", 1000), ("clip", 1000)]
    chores = [("sweep", launches["sweep"]), ("probe", 20), ("read_buffer", 20)]
    assert graphs == [(1000, step + chores)] and 150 < launches["sweep"] < 250


def test_nested_loops_are_two_graphs(traced):
    graphs, launches = traced("solver")
    rounds = launches["push"]
    assert sorted(graphs) == [
        (100, [("sweep", 100), ("probe", 100)]),
        (rounds, [("push", rounds), ("pull", rounds), ("clip", rounds)]),
    ]


def test_main_loop_comes_first_and_compiling_is_in_no_graph(opencl_case):
    run = opencl_case("long_set_up")
    report = run.report
    assert "100 runs" in run.text("-f", "text").splitlines()[0] and "clip" in run.text("-f", "dot")
    built_ns = sum(build["time_ns"] for build in report["builds"])
    assert report["wall"]["building_ns"] == pytest.approx(built_ns, rel=0.02)
    set_up = min(run.dump["graphs"], key=lambda graph: graph["runs"])
    assert set_up["time_ns"] < min(build["time_ns"] for build in report["builds"])


@judges_times
def test_compiling_for_a_new_local_size_is_in_no_run(opencl_case, tmp_path):
    run = opencl_case("growing_groups", env={"POCL_CACHE_DIR": tmp_path / "pocl"})
    compiled = sorted(path.stat().st_mtime_ns for path in tmp_path.glob("pocl/**/pull.so"))
    assert len(compiled) == 4
    # Nearly all of the time between two of PoCL's files is the compiling of the second.
    (steps,) = run.report["phases"]
    assert steps["unaccounted_ns"] < (compiled[-1] - compiled[0]) / 4


def test_producer_and_consumer_on_two_threads_have_their_edge(opencl_case):
    graph = opencl_case("two_threads").graph
    assert (graph["runs"], edges(graph)) == (100, {(0, 1)})


def test_planes_of_a_picture_are_no_layers(opencl_case):
    graph = opencl_case("planes").graph
    assert (graph["runs"], len(graph["nodes"])) == (100, 13)
    assert not any("layer" in node for node in graph["nodes"])


def test_kernels_of_one_name_are_told_apart_by_their_programs(opencl_case):
    run = opencl_case("one_name")
    quick, slow = run.graph["nodes"]
    assert quick["program"] != slow["program"] and 3 * quick["time_ns"] < slow["time_ns"]
    rows = phase(run.report, "opencl")["ops"]
    assert [(row["program"], row["count"]) for row in rows] == [
        (slow["program"], 20),
        (quick["program"], 20),
    ]


def test_work_sizes_have_rows_of_their_own(opencl_case):
    rows = phase(opencl_case("tuning").report, "opencl")["shapes"]
    assert sorted((row["local_size"], row["count"]) for row in rows) == [([1], 50), ([256], 50)]


@pytest.mark.parametrize("profile", [None, "extends: stacks"])
def test_site_is_the_calling_function(product, profiled, opencl_host, profile):
    run = profiled(opencl_host, "tour=sites", profile=profile)
    groups = report_of(product, run.folder, "--by", "kernel,site")["groups"]
    assert {(row["kernel"], row["site"], row["launches"]) for row in groups} == {
        ("first", "go_forth", 50),
        ("first", "go_back", 50),
    }
    stacks = [node.get("stack", "") for node in run.graph["nodes"]]
    assert [stack.startswith("go_forth < tour_sites < main") for stack in stacks] == [
        bool(profile),
        False,
    ]


def test_site_under_pyopencl_is_the_line_of_python(opencl_case):
    lines = CASES.read_text().splitlines()
    node = opencl_case("steps", profile="extends: stacks").graph["nodes"][1]
    inner, outer = (
        lines[int(line) - 1] for line in re.findall(r"cases.py:(\d+)", node["stack"])[:2]
    )
    assert node["stack"].startswith(node["site"])
    assert "enqueue_nd_range_kernel" in inner and outer.strip() == "launch(pull, y, z)"


@judges_times
def test_diff_compares_equal_work_whatever_joins_it(product, opencl_case):
    plain, swept, heavy = (
        opencl_case(name, turns).folder
        for name, turns in [("weighed", 10), ("weighed_and_swept", 10), ("weighed", 50)]
    )
    (added,) = changes(diff_of(product, plain, swept), "added")
    assert added["op"] == "sweep" and added["after_ns"] > 0
    gates = [
        product.graphtap("diff", *pair, "--fail-above", 50).returncode
        for pair in [(plain, swept), (swept, heavy)]
    ]
    assert gates == [0, 3]
    assert changes(diff_of(product, swept, heavy), "slower")[0]["op"] == "heavy"


SOLVER = """
import numpy, pyopencl, pyopencl.array as array
queue = pyopencl.CommandQueue(pyopencl.create_some_context(False))
rest, scale = (array.to_device(queue, numpy.linspace(1, 9, 65536, dtype="f")) for _ in range(2))
guess, way, size = rest * 0, rest.copy(), array.dot(rest, rest).get()
for _ in range(20):
    image = scale * way
    length = size / array.dot(way, image).get()
    guess += way * length
    rest -= image * length
    old, size = size, array.dot(rest, rest).get()
    way = rest + way * (size / old)
"""


@pytest.mark.conda
def test_picture_of_a_solver_has_few_edges_and_marks_its_guesses(profiled, cache):
    run = profiled("/usr/bin/python3", "-c", SOLVER, env={"XDG_CACHE_HOME": cache / "programs"})
    graph = max(run.dump["graphs"], key=lambda one: one["runs"])
    drawn = [line for line in run.text("-f", "dot").splitlines() if " -> " in line]
    assert (graph["runs"], len(graph["nodes"])) == (20, 13) and run.report["findings"] == []
    assert len(drawn) <= 30 and 0 < sum("dashed" in line for line in drawn) < len(drawn) / 2
