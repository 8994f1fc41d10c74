"""What fell back to the CPU: llama.cpp on Vulkan (lavapipe), judged by its scheduler's log."""

import pytest

from support.graphs import device_name
from support.mock_gpu import mock_environment
from support.random_llama import Shape, write_model
from support.reports import findings, phase
from support.witnesses import logged_schedules

pytestmark = pytest.mark.conda

SHAPE = Shape(layers=2, width=256, hidden=512, heads=4, kv_heads=4, vocabulary=512)


@pytest.fixture
def on_vulkan(profiled, llama_bin, tmp_path):
    def run(options, **model_options):
        model = write_model(tmp_path / "model.gguf", SHAPE, **model_options)
        command = [
            llama_bin / "llama-bench",
            "-m",
            model,
            *f"-p 0 -n 4 -r 1 -t 2 -v {options}".split(),
        ]
        return profiled(*command, env={"GGML_VK_VISIBLE_DEVICES": 0, "GGML_SCHED_DEBUG": 2})

    return run


def test_op_that_the_backend_refuses_is_named_with_its_cost(on_vulkan):
    run = on_vulkan("-ngl 99", types={"ffn_down": "TQ2_0"})
    logged = logged_schedules(run.result.stderr)[-1].nodes
    refused = [
        index for index, (op, device, _) in logged.items() if (op, device) == ("MUL_MAT", "CPU")
    ]
    (finding,) = findings(run.report, "fallback")
    evidence, graph = finding["evidence"], run.graph
    assert (evidence["op"], evidence["types"]) == ("MUL_MAT", "tq2_0, f32 -> f32")
    assert (evidence["reason"], evidence["device"]) == ("unsupported", "Vulkan0")
    assert evidence["nodes"] == len(refused) == SHAPE.layers
    assert evidence["time_ns"] == sum(graph["nodes"][index]["time_ns"] for index in refused)
    # Each takes its input from the device, and sends its result back.
    assert evidence["copied_bytes"] == graph["runs"] * SHAPE.layers * 4 * (
        SHAPE.hidden + SHAPE.width
    )
    assert finding["share"] == pytest.approx(100 * finding["cost_ns"] / graph["time_ns"], rel=1e-4)
    for words in ("MUL_MAT (tq2_0", "unsupported by Vulkan0", "% of the time", "30.0 KiB copied"):
        assert words in finding["message"]
    assert f"fallback: {finding['message']}\n" in run.result.stderr


def test_model_that_is_all_on_the_device_has_no_fallback_but_layer_times(on_vulkan):
    run = on_vulkan("-ngl 99")
    report, dump = run.report, run.dump
    assert {device_name(dump, split) for split in run.graph["splits"]} == {"CPU", "Vulkan0"}
    assert (findings(report, "fallback"), findings(report, "placement_changed")) == ([], [])
    assert all("layer" in row for row in phase(report, "decode")["layers"])
    assert "-p serialized" not in run.result.stderr


@pytest.mark.parametrize(
    ("options", "reason"), [("-ngl 2", "weights_on_cpu"), ("-ngl 99 -nkvo 1", "state_on_cpu")]
)
def test_fallback_that_the_settings_cause_has_one_reason(on_vulkan, options, reason):
    found = findings(on_vulkan(options).report, "fallback")
    assert [finding["evidence"]["reason"] for finding in found] == [reason]


def test_placement_that_changes_is_said(on_vulkan):
    (finding,) = findings(on_vulkan("-ngl 99,1").report, "placement_changed")
    evidence = finding["evidence"]
    assert (evidence["from"], evidence["to"], evidence["graph_after"]) == ("Vulkan0", "CPU", 1)


def test_blas_beside_the_cpu_is_no_fallback(profiled, llama_bin, tiny_model):
    run = profiled(
        llama_bin / "llama-bench",
        "-m",
        tiny_model,
        *["-p", "8,64", "-n", "4", "-r", "1", "-t", "1"],
    )
    assert "BLAS" in {device["name"] for device in run.dump["devices"]}
    assert findings(run.report, "fallback") == run.report["fallbacks"] == []


PROMPTS_AT_TWO_DEPTHS = "-p 31,33,30 -d 0,600 -n 0 -b 600 -ub 600 -r 1 -fa 0"


@pytest.mark.parametrize(
    ("program", "options", "taker"),
    [
        ("llama-batched-bench", "-c 2048 -npp 12 -ntg 200 -npl 4 -kvu", "BLAS"),
        ("llama-bench", PROMPTS_AT_TWO_DEPTHS, "BLAS"),
        ("llama-bench", PROMPTS_AT_TWO_DEPTHS, "GPU0"),
    ],
)
def test_batches_that_a_device_takes_by_their_tokens_are_no_change_of_placement(
    product, profiled, llama_bin, tiny_model, program, options, taker
):
    env = mock_environment(product, gpus=1, us=1) if taker == "GPU0" else {}
    run = profiled(
        llama_bin / program, "-m", tiny_model, "-t", 1, "-ngl", 0, *options.split(), env=env
    )
    assert taker in {device["name"] for device in run.dump["devices"]}
    assert findings(run.report, "placement_changed") == []
