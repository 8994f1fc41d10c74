"""The ggml driver on other builds of ggml, compiled from source packages on PyPI."""

import functools
import os
import re
import sys

import pytest

from support.ggml_builds import (
    BINDINGS_SCRIPT,
    compiled_ggml,
    link,
    link_with_ggml,
    llama_cpp_python,
)
from support.graphs import accounted_ns, check_pool, named
from support.product import execute
from support.reports import findings
from support.witnesses import logged_schedules, schedule_of

pytestmark = pytest.mark.matrix

# The best timing that each build lets us see, and whether it shows which threads worked.
SEEN = {
    "native": ("hook", True),
    "own-thread-pool": ("hook", True),
    "clang": ("hook", False),
    "symbolic": ("hook", False),
    "static": ("hook", False),
    "may-2024": ("split", False),
    "1.0": ("hook", True),
}


@pytest.fixture(scope="module")
def host_for(product, cache, tmp_path_factory):
    """Links the tests' ggml program with a build."""

    def make(name):
        folder, program = compiled_ggml(cache, name), tmp_path_factory.mktemp(name) / "ggml_host"
        if name != "static":
            return link_with_ggml(folder, program, "support/ggml_host.c")
        wrap = execute(
            "pkg-config",
            "--libs",
            "graphtap-wrap",
            env={"PKG_CONFIG_PATH": product.build / "lib/pkgconfig"},
            check=True,
        )
        libraries = [folder / "libggml-cpu.a", folder / "libggml-base.a", "-lstdc++", "-static"]
        return link(program, ["support/ggml_host.c"], [*wrap.stdout.split(), *libraries])

    return functools.cache(make)


@pytest.mark.parametrize("build", SEEN)
@pytest.mark.parametrize("entry", ["scheduler", "backend"])
def test_graph_and_results_are_the_same_on_every_build(product, profiled, host_for, build, entry):
    host = host_for(build)
    run, reference = (
        profiled(program, f"entry={entry}") for program in (host, product.program("ggml_host"))
    )
    assert run.result.stdout == execute(host, f"entry={entry}").stdout
    assert (run.graph["runs"], run.graph["topology"]) == (10, reference.graph["topology"])
    for field in ("name", "shape", "bytes"):
        assert [o[field] for o in run.graph["operands"]] == [
            o[field] for o in reference.graph["operands"]
        ]


@pytest.mark.parametrize("build", [name for name in SEEN if name != "may-2024"])
def test_nodes_equal_the_log_and_fusion_stays_on(profiled, host_for, build):
    run = profiled(host_for(build), "callback=abort", env={"GGML_SCHED_DEBUG": 2})
    assert schedule_of(run.dump, run.graph) == logged_schedules(run.result.stderr)[-1]
    assert named(run.graph, "scaled-1")["fused_into"] == named(run.graph, "norm-1")["index"]
    assert run.result.stdout == execute(host_for(build), "callback=abort").stdout


@pytest.mark.parametrize("build", SEEN)
def test_timing_steps_down_to_what_the_build_shows_and_doctor_says_so(
    product, profiled, host_for, build, tmp_path
):
    timing, sees_threads = SEEN[build]
    graph = profiled(host_for(build), "spin=2000", "tasks=2").graph
    node = named(graph, "spin")
    assert (node["timing"], node.get("threads_active")) == (timing, 2 if sees_threads else None)
    assert 10 * 2000 * 1000 <= node.get("time_ns", accounted_ns(graph)) <= graph["time_ns"]
    report = product.graphtap(
        "doctor", "--", host_for(build), env={"GRAPHTAP_SOCKET": tmp_path / "none"}
    )
    assert report.returncode == 0 and ("remedy:" in report.stdout) != sees_threads


@pytest.mark.parametrize("build", SEEN)
@pytest.mark.parametrize("entry", ["scheduler", "backend"])
def test_first_nan_is_found_on_every_build(profiled, host_for, build, entry):
    command = [host_for(build), f"entry={entry}", "nan=3"]
    run = profiled(*command, profile="extends: nan")
    assert [f["evidence"]["node"]["name"] for f in findings(run.report, "nan")] == ["product-0"]
    assert run.result.stdout == execute(*command).stdout


@pytest.mark.parametrize("build", SEEN)
def test_too_many_threads_are_found_on_every_build(profiled, host_for, build):
    cpu = min(os.sched_getaffinity(0))
    run = profiled("taskset", "-c", cpu, host_for(build), "threads=3", "rounds=1", "layers=1")
    (finding,) = findings(run.report, "oversubscribed")
    assert (finding["evidence"]["threads"], finding["evidence"]["usable_cpus"]) == (3, 1)


@pytest.mark.parametrize("threads", [1, 7, 64, 512])
def test_ggmls_own_pool_of_any_size_gives_its_tasks(profiled, host_for, threads):
    arguments = [f"threads={threads}", "rounds=3", "layers=1", "spin=500", "tasks=3"]
    check_pool(
        profiled(
            host_for("own-thread-pool"), *arguments, profile="capture: {thread_times: on}"
        ).graph,
        threads,
    )


def test_serialized_timing_keeps_the_programs_eval_callback(profiled, host_for):
    command = [host_for("may-2024"), "spin=2000", "callback=eval"]
    run = profiled(*command, profile="capture: {serialize: true}")
    node = named(run.graph, "spin")
    assert (node["timing"], node["timed_runs"]) == ("serialized", 10) and node[
        "time_ns"
    ] >= 10 * 2000 * 1000
    assert run.result.stdout == execute(*command).stdout


LOADING_PROGRAM = """
#include "examples/ggml_api.h"
void *ggml_backend_load(const char *path);
struct ggml_backend *ggml_backend_init_by_name(const char *name, const char *parameters);
int main(int argc, char **argv) {
    ggml_backend_load(argv[1]);
    struct ggml_backend *cpu = ggml_backend_init_by_name("CPU", 0);
    struct ggml_context *nodes = ggml_init((struct ggml_init_params){1 << 20, 0, true});
    struct ggml_tensor *x = ggml_new_tensor_2d(nodes, GGML_TYPE_F32, 64, 64);
    struct ggml_cgraph *graph = ggml_new_graph_custom(nodes, 16, false);
    ggml_build_forward_expand(graph, ggml_relu(nodes, ggml_mul_mat(nodes, x, x)));
    return ggml_backend_sched_graph_compute(ggml_backend_sched_new(&cpu, 0, 1, 16, 0, 1), graph);
}
"""


def test_backend_loaded_at_run_time(profiled, cache, tmp_path):
    folder = compiled_ggml(cache, "loadable")
    (tmp_path / "loader.c").write_text(LOADING_PROGRAM)
    program = link(
        tmp_path / "loader",
        [tmp_path / "loader.c"],
        [f"-L{folder}", "-lggml", "-lggml-base", f"-Wl,-rpath,{folder}"],
    )
    run = profiled(
        program, next(folder.parent.rglob("libggml-cpu.so")), env={"GGML_SCHED_DEBUG": 2}
    )
    assert schedule_of(run.dump, run.graph) == logged_schedules(run.result.stderr)[-1]
    assert all(node["timing"] == "hook" and "busy_ns" in node for node in run.graph["nodes"])


@pytest.mark.parametrize(("build", "timing"), [("current", "hook"), ("may-2024", "split")])
def test_llama_cpp_python(profiled, cache, tiny_model, build, timing):
    command = [sys.executable, "-c", BINDINGS_SCRIPT, tiny_model, 0]
    env = {"PYTHONPATH": llama_cpp_python(cache, build)}
    run = profiled(*command, env=env)
    assert run.result.stdout == execute(*command, env=env).stdout and "True" in run.result.stdout

    dump, log = run.dump, run.result.stderr
    assert [(graph["batch"], graph["runs"]) for graph in dump["graphs"]] == [
        ("batch", 1),
        ("single", 3),
    ]
    assert len(dump["graphs"][1]["nodes"]) == int(re.search(r"graph:? nodes += (\d+)", log)[1])
    assert {node["timing"] for node in dump["graphs"][1]["nodes"] if node["op"] == "MUL_MAT"} == {
        timing
    }
    assert re.search(r"KV buffer size = +([\d.]+)", log)[1] in {
        f"{b['bytes'] / 2**20:.2f}" for b in dump["buffers"]
    }
