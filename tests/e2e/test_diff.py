"""What changed between two captures. How well it tells small changes from noise is a benchmark."""

import pytest

from support.marks import judges_times
from support.random_llama import TINY, write_model
from support.reports import changes, diff_of

pytestmark = judges_times
STRUCTURAL = ("added", "removed", "moved", "resized", "retyped")


def summed(diff, kind):
    return {change["op"]: change["nodes"] for change in changes(diff, kind)}


def test_op_that_is_several_times_slower_leads_and_fails_the_gate(product, profiled, ggml_host):
    before, after = (
        profiled(ggml_host, "rounds=40", "threads=1", f"spin={spin}").folder
        for spin in (1000, 5000)
    )
    diff = diff_of(product, before, after)
    first = diff["changes"][0]
    assert (first["kind"], first["after"]["name"]) == ("slower", "spin")
    assert (
        first["change_percent"] == pytest.approx(400, rel=0.1) and changes(diff, *STRUCTURAL) == []
    )
    assert diff_of(product, after, before)["changes"][0]["kind"] == "faster"

    failed = product.graphtap("diff", before, after, "--fail-above", "50")
    assert failed.returncode == 3 and "above the limit of 50%" in failed.stderr
    assert "slower" in failed.stdout and "MAP_CUSTOM1 spin" in failed.stdout
    for arguments in (
        [before, after],
        [before, after, "--fail-above", 1000],
        [after, before, "--fail-above=5%"],
    ):
        assert product.graphtap("diff", *arguments).returncode == 0


def test_equal_runs_pass_the_gate(product, profiled, ggml_host):
    before, after = (
        profiled(ggml_host, "rounds=40", "threads=1", "spin=5000").folder for _ in range(2)
    )
    assert diff_of(product, before, after)["changes"] == []
    assert product.graphtap("diff", before, after, "--fail-above", 5).returncode == 0


def test_gate_that_cannot_tell_says_so(product, profiled, ggml_host):
    before, after = (
        profiled(ggml_host, "rounds=1", f"spin={spin}").folder for spin in (1000, 50000)
    )
    diff = diff_of(product, before, after)
    assert [entry["verdict"] for entry in diff["phases"]] == ["unknown"] and diff["changes"] == []
    result = product.graphtap("diff", before, after, "--fail-above", 10)
    assert result.returncode == 4 and "more runs" in result.stderr


def test_gate_fails_where_there_is_nothing_to_compare(product, profiled, ggml_host, opencl_host):
    before, after = profiled(ggml_host).folder, profiled(opencl_host).folder
    result = product.graphtap("diff", before, after, "--fail-above", 5)
    assert result.returncode == 1 and "no timed graph in common" in result.stderr
    assert {c["kind"] for c in diff_of(product, before, after)["changes"]} == {"added", "removed"}


def test_added_layer_and_other_sizes(product, profiled, ggml_host):
    before = profiled(ggml_host, "layers=3", "tokens=2").folder
    longer = diff_of(product, before, profiled(ggml_host, "layers=4", "tokens=2").folder)
    assert summed(longer, "added") == dict.fromkeys(
        ["RMS_NORM", "MUL", "MUL_MAT", "SILU", "ADD"], 1
    )
    assert {change["after"]["name"][-2:] for change in changes(longer, "added")} == {"-3"}
    wider = diff_of(
        product, before, profiled(ggml_host, "layers=3", "tokens=4", "threads=1").folder
    )
    assert summed(wider, "resized")["MUL_MAT"] == 3 and changes(wider, "added", "removed") == []
    (comparison,) = wider["comparisons"]
    assert (comparison["before"]["threads"], comparison["after"]["threads"]) == (2, 1)


def test_opencl_loop_with_one_more_command(product, profiled, opencl_host):
    before, after = (
        profiled(opencl_host, "rounds=30", *more).folder for more in ([], ["upload=1"])
    )
    diff = diff_of(product, before, after)
    assert [
        (c["kind"], c.get("op")) for c in changes(diff, *STRUCTURAL) if c["extent"] == "op"
    ] == [("added", "write_buffer")]


@pytest.fixture
def decoded(profiled, conda, tiny_model):
    def run(build=9222, model=tiny_model, options="", env=None):
        command = [conda(f"llama.cpp-{build}") / "bin/llama-bench", "-m", model]
        return profiled(*command, *f"-p 0 -n 8 -r 1 -t 2 {options}".split(), env=env)

    return run


@pytest.mark.conda
def test_nodes_are_matched_across_builds(product, decoded):
    diff = diff_of(product, decoded(5649).folder, decoded(9222).folder)
    layers = TINY.layers
    assert summed(diff, "removed") == {"CPY": 2 * layers, "SILU": layers, "MUL": layers}
    assert summed(diff, "added") == {"SET_ROWS": 2 * layers, "SWIGLU": layers}
    assert changes(diff, "moved") == []


@pytest.mark.conda
def test_nodes_are_matched_across_quantisations(product, decoded, tmp_path):
    other = write_model(tmp_path / "other.gguf", types={"ffn_up": "Q5_0", "attn_k": "Q5_0"})
    diff = diff_of(product, decoded().folder, decoded(model=other).folder)
    (change,) = changes(diff, *STRUCTURAL)
    assert (change["kind"], change["op"], change["nodes"]) == (
        "retyped",
        "MUL_MAT",
        2 * TINY.layers,
    )
    assert change["before"]["name"] == change["after"]["name"]
    assert [change[side]["inputs"][0]["type"] for side in ("before", "after")] == ["q8_0", "q5_0"]


@pytest.mark.conda
def test_nodes_are_matched_across_placements(product, decoded):
    after = decoded(options="-ngl 3", env={"GGML_VK_VISIBLE_DEVICES": 0})
    diff, dump = diff_of(product, decoded().folder, after.folder), after.dump
    on_device = [
        node
        for node in after.graph["nodes"]
        if node["kind"] == "compute" and dump["devices"][node["device"]]["name"] == "Vulkan0"
    ]
    assert sum(summed(diff, "moved").values()) == len(on_device) > 0
    assert {change["kind"] for change in changes(diff, *STRUCTURAL)} == {"moved"}
    (products,) = (change for change in changes(diff, "moved") if change["op"] == "MUL_MAT")
    assert products["device"] == "Vulkan0" and products["after_ns"] > products["before_ns"] > 0
