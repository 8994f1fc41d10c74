"""The Vulkan driver on lavapipe, judged by ggml's own loggers and by Khronos's validation layer."""

import json
import re
import signal
import sys
from collections import Counter

import pytest

from support.marks import judges_times
from support.product import execute
from support.reports import devices, findings, report_of, slices_by_track

pytestmark = [pytest.mark.conda, judges_times]
LAVAPIPE = {"GGML_VK_VISIBLE_DEVICES": 0, "GGML_NO_BACKTRACE": 1}
TOKENS = 12
DECODE = f"-fa 1 -p 0 -n {TOKENS}"


@pytest.fixture(scope="module")
def small_model(tmp_path_factory):
    from support.random_llama import Shape, write_model

    shape = Shape(layers=2, width=256, hidden=512, heads=4, kv_heads=4, vocabulary=512)
    return write_model(tmp_path_factory.mktemp("model") / "small.gguf", shape)


@pytest.fixture
def with_fault(product, llama_bench, small_model, tmp_path):
    layer = {
        "name": "VK_LAYER_TEST_faults",
        "type": "GLOBAL",
        "library_path": str(product.program("libvulkan_layer.so")),
        "api_version": "1.3.0",
        "implementation_version": "1",
        "description": "faults",
        "functions": {
            "vkGetInstanceProcAddr": "layer_of_instance",
            "vkGetDeviceProcAddr": "layer_of_device",
        },
    }
    (tmp_path / "layer.json").write_text(
        json.dumps({"file_format_version": "1.0.0", "layer": layer})
    )
    env = LAVAPIPE | {"VK_LAYER_PATH": tmp_path, "VK_INSTANCE_LAYERS": layer["name"]}
    return lambda fault, **options: llama_bench(
        DECODE, env | {"VULKAN_FAULT": fault}, model=small_model, **options
    )


def logged_groups(log):
    """The count and the nanoseconds of each op's groups, after the first run."""
    counts, time_ns = Counter(), Counter()
    for table in log.split("Vulkan Timings:")[2:]:
        for name, count, mean_us in re.findall(r"^(.*?): (\d+) x ([\d.e+]+) us", table, re.M):
            op = [word for word in re.findall(r"\b[A-Z_]{3,}\b", name) if word != "DST"][-1]
            op = op.removesuffix("_VEC")
            counts[op] += int(count)
            time_ns[op] += int(count) * float(mean_us) * 1000
    return counts, time_ns


def test_launches_and_times_agree_with_ggmls_performance_logger(llama_bench, small_model):
    run = llama_bench(DECODE, LAVAPIPE | {"GGML_VK_PERF_LOGGER": 1}, model=small_model)
    (graph,) = json.loads(run.text("-f", "json", "--skip-runs", 1))["graphs"]
    counts, time_ns = Counter(), Counter()
    for node in graph["nodes"]:
        if "kernels" in node:
            counts[node["op"].replace("SWIGLU", "GLU")] += node["timed_runs"]
            time_ns[node["op"]] += node["time_ns"]
    logged_counts, logged_ns = logged_groups(run.result.stderr)
    assert counts == logged_counts and counts["MUL_MAT"] == 15 * (TOKENS - 1)
    assert time_ns["MUL_MAT"] == pytest.approx(logged_ns["MUL_MAT"], rel=0.25)


def test_results_barriers_and_validation_are_as_without(profiled, llama_bin, small_model):
    command = [llama_bin / "llama-embedding", "-m", small_model, "-ngl", 99, "-t", 1, "-fa", "on"]
    command += ["--pooling", "mean", "--no-warmup", "-p", "abc", "--log-verbosity", 0]
    env = LAVAPIPE | {
        "GGML_VK_SYNC_LOGGER": 1,
        "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
        "VK_LOADER_DEBUG": "layer",
    }
    bare, run = execute(*command, env=env, check=True), profiled(*command, env=env)
    assert 'Insert instance layer "VK_LAYER_KHRONOS_validation"' in bare.stderr
    assert "embedding 0:" in bare.stdout and run.result.stdout == bare.stdout

    def steps(result):
        return re.findall(r"^(?:sync|\d+ [A-Z_]+ .*)$", result.stderr, re.M)

    assert steps(run.result) == steps(bare) and "sync" in steps(bare)
    nodes = [node for node in run.graph["nodes"] if node["kind"] == "compute" and "kernels" in node]
    assert len({kernel["name"] for node in nodes for kernel in node["kernels"]}) > 4

    # The logger counts from the start of the split.
    first = min(node["index"] for node in run.graph["nodes"] if node["split"] == nodes[0]["split"])
    groups = [
        [int(step.split()[0]) + first for step in group.strip().splitlines()]
        for group in "\n".join(steps(bare)).split("sync")
    ]
    launched = {node["index"] for node in nodes}
    together = {index for group in groups if len(launched & set(group)) > 1 for index in group}
    overlapping = {node["index"] for node in nodes if node.get("overlaps")}
    assert overlapping and overlapping <= together


def test_clock_with_another_period_few_bits_and_no_calibration(with_fault):
    run = with_fault("other_clock")
    tracks = slices_by_track(json.loads(run.text("-f", "trace")))
    runs = next(slices for name, slices in tracks.items() if name.endswith(" runs"))
    assert run.dump["lost"] == 0 and len(runs) == len(tracks["Vulkan0"]) == TOKENS
    for whole, split in zip(runs, tracks["Vulkan0"], strict=True):
        assert (
            whole["ts"] < split["ts"]
            and split["ts"] + split["dur"] <= whole["ts"] + whole["dur"] + 0.01
        )
    warm = report_of(run.product, run.folder, "--skip-runs", 1)
    assert devices(warm)["Vulkan0"]["busy_ns"] > 0.7 * warm["phases"][0]["time_ns"]


def test_queue_without_timestamps_steps_down_to_events(with_fault):
    run = with_fault("no_timestamps")
    assert "no timestamps" in findings(run.report, "unseen")[0]["message"]
    assert run.graph["splits"][1]["timed_runs"] == TOKENS and run.dump["lost"] == 0
    assert "device" not in {node["timing"] for node in run.graph["nodes"]}


@pytest.mark.parametrize(
    ("fault", "status"), [("failed_query", 0), ("wild_times", 0), ("lost_device", -signal.SIGABRT)]
)
def test_times_that_a_device_does_not_give_are_a_counted_loss(with_fault, fault, status):
    run = with_fault(fault, status=status)
    assert run.report["trust"]["lost_by_cause"]["device"] == run.dump["lost"] > 0
    assert (
        0
        < sum(node.get("time_ns", 0) for node in run.graph["nodes"])
        <= run.graph["time_ns"]
        < 1e11
    )


GAME = """import ctypes as c, os
vulkan, instance, info = c.CDLL("libvulkan.so.1"), c.c_void_p(), (c.c_uint64 * 8)(1)
assert vulkan.vkCreateInstance(info, None, c.byref(instance)) == 0
vulkan.vkGetInstanceProcAddr.restype = c.c_void_p
dispatch = vulkan.vkGetInstanceProcAddr(instance, b"vkCmdDispatch")
print(dispatch == c.cast(vulkan.vkCmdDispatch, c.c_void_p).value)
print(hasattr(c.CDLL(None), "vkGetInstanceProcAddr"), [key for key in os.environ if "VK" in key])"""


def test_program_without_ggml_is_left_alone(profiled):
    run = profiled(sys.executable, "-c", GAME)
    assert run.result.stdout == execute(sys.executable, "-c", GAME, check=True).stdout
    assert not run.output.exists()
