"""The first NaN, planted in one weight of a real program."""

import math

import gguf
import numpy as np
import pytest

from support.product import Daemon, execute
from support.random_llama import TINY, write_model
from support.reports import findings, report_of

CHECKING = "extends: nan"
ENTRIES = ["scheduler", "backend", "plain"]


@pytest.mark.parametrize("entry", ENTRIES)
def test_check_changes_no_result_and_marks_the_times(profiled, ggml_host, entry):
    command = [ggml_host, f"entry={entry}", "tokens=0"]
    run = profiled(*command, profile=CHECKING)
    report = run.report
    assert run.result.stdout == execute(*command).stdout != ""
    assert report["findings"] == [] and report["trust"]["checked_runs"] == 10
    assert report["trust"]["disturbed"] and "estimated_cost_ns" not in report["trust"]
    assert all(graph["disturbed"] for graph in run.dump["graphs"])
    assert "disturbed:" in run.result.stderr and "disturbed:" in run.text("-f", "text")


@pytest.mark.parametrize("entry", ENTRIES)
def test_first_node_with_a_nan_is_named_at_each_entry(profiled, ggml_host, entry):
    run = profiled(ggml_host, f"entry={entry}", "nan=3", profile=CHECKING)
    (finding,) = run.report["findings"]
    evidence = finding["evidence"]
    assert (finding["kind"], evidence["node"]["name"]) == ("nan", "product-0")
    assert (evidence["run"], evidence["runs"], evidence["result"]["nans"]) == (3, 7, 1)
    assert [(one["name"], one["nans"]) for one in evidence["inputs"]] == [
        ("matrix", 1),
        ("scaled-0", 0),
    ]


def test_nothing_is_read_unless_the_profile_asks(profiled, ggml_host):
    report = profiled(ggml_host, "nan=0").report
    assert findings(report, "nan") == [] and report["trust"]["checked_runs"] == 0


def test_ranges_stay_out_of_a_daemons_capture_without_consent(product, ggml_host, tmp_path):
    with Daemon(product, tmp_path, "--config", "nan") as daemon:
        execute(ggml_host, "nan=0", env=product.preload(daemon.socket), check=True)
    (finding,) = report_of(product, daemon.output)["findings"]
    assert [("min" in one, one["nans"]) for one in finding["evidence"]["inputs"]] == [
        (False, 1),
        (False, 0),
    ]


@pytest.fixture
def checked_llama(profiled, conda, tmp_path):
    def run(build, options, name=None, value=None, env=None):
        model = write_model(tmp_path / "model.gguf")
        for tensor in gguf.GGUFReader(model, "r+").tensors:
            if tensor.name == name:  # a quantised block starts with its scale
                kind = np.float32 if tensor.data.dtype == np.float32 else np.float16
                tensor.data.reshape(-1).view(kind)[0] = value
        command = [conda(f"llama.cpp-{build}") / "bin/llama-bench", "-m", model]
        return profiled(*command, *f"-r 1 -t 2 {options}".split(), profile=CHECKING, env=env)

    return run


@pytest.mark.conda
@pytest.mark.parametrize(
    ("build", "options"), [(9222, "-p 0 -n 2"), (9222, "-p 64 -n 0"), (5649, "-p 0 -n 2")]
)
def test_nan_in_a_quantised_weight_of_a_llama(checked_llama, build, options):
    run = checked_llama(build, options, "blk.3.ffn_up.weight", math.nan)
    (finding,) = run.report["findings"]
    evidence = finding["evidence"]
    weight, activation = evidence["inputs"]
    assert (evidence["node"]["op"], evidence["node"]["name"]) == ("MUL_MAT", "ffn_up-3")
    assert (weight["name"], weight["nans"]) == ("blk.3.ffn_up.weight", 32)
    assert (
        weight["elements"] == TINY.width * TINY.hidden
        and -1 < weight["min"] < 0 < weight["max"] < 1
    )
    assert activation["nans"] == 0 and activation["min"] < 0 < activation["max"]
    assert "nan: MUL_MAT ffn_up-3" in run.result.stderr


@pytest.mark.conda
def test_nan_on_a_device_is_found(checked_llama):
    vulkan = {"GGML_VK_VISIBLE_DEVICES": 0}
    run = checked_llama(9222, "-p 0 -n 1 -ngl 99", "blk.2.ffn_norm.weight", math.nan, vulkan)
    node = findings(run.report, "nan")[0]["evidence"]["node"]
    assert (node["name"], node["device"]) == ("ffn_norm-2", "Vulkan0")


@pytest.mark.conda
def test_overflow_is_told_before_the_nan_that_it_causes(checked_llama):
    report = checked_llama(9222, "-p 64 -n 0", "blk.1.attn_norm.weight", math.inf).report
    assert findings(report, "infinity")[0]["evidence"]["node"]["name"] == "attn_norm-1"
    assert findings(report, "nan")[0]["evidence"]["node"]["layer"] == 1


@pytest.mark.conda
@pytest.mark.parametrize(("build", "attention"), [(9222, 0), (9222, 1), (5649, 1)])
def test_attention_mask_raises_no_alarm(checked_llama, build, attention):
    report = checked_llama(build, f"-p 16 -n 2 -fa {attention}").report
    assert (
        report["findings"] == [] and report["trust"]["checked_runs"] == report["trust"]["runs"] > 0
    )
