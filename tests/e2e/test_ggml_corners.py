"""Tensor parallelism, unselected nodes, hints and linked-in schedulers: on llama.cpp's ggml, and in
the matrix on ggml 1.0."""

import pytest

from support.ggml_builds import VERSION_1, compiled_ggml, sources
from support.graphs import device_name, named
from support.mock_gpu import accounts, build_mock, link_device_host
from support.product import execute
from support.reports import devices, findings

ON_1 = pytest.param("1.0", marks=pytest.mark.matrix)
only_on_1 = pytest.mark.parametrize("case", [ON_1], indirect=True)


@pytest.fixture(scope="module", params=[pytest.param("9222", marks=pytest.mark.conda), ON_1])
def case(request, product, cache, tmp_path_factory):
    """Gives the command for one of device_host.c's cases."""
    folder = tmp_path_factory.mktemp("corners")
    if request.param == "1.0":
        ggml = sources(cache, VERSION_1), compiled_ggml(cache, "1.0")
        host = link_device_host(folder / "host", *ggml, "-DIS_GGML_1")
        mock = build_mock(folder / "mock.so", *ggml)
    else:
        host = link_device_host(folder / "host", *request.getfixturevalue("llama_ggml"))
        mock = product.program("libmock_gpu.so")
    return lambda name: [host, f"case={name}", f"backend={mock}"]


@pytest.mark.parametrize("profile", ["serialized", "nan"])
def test_tensor_parallel_split_is_neither_cut_nor_read(profiled, case, profile):
    run = profiled(*case("tensor_parallel"), profile=f"extends: {profile}")
    assert run.result.stdout == execute(*case("tensor_parallel"), check=True).stdout
    assert "tensor-parallel" in findings(run.report, "unseen")[0]["message"]


def test_tensor_parallel_buffers_are_per_device_and_on_their_backend(profiled, case):
    run = profiled(*case("tensor_parallel"))
    (weights,) = (buffer for buffer in run.dump["buffers"] if buffer.get("use") == "weights")
    assert weights["name"].endswith(" per device")
    assert weights["device"] == run.graph["splits"][0]["device"] and not run.report["findings"]


def test_first_nan_is_found(profiled, case):
    (finding,) = findings(profiled(*case("first_nan"), profile="extends: nan").report, "nan")
    assert finding["evidence"]["node"]["op"] == "SQRT"


def test_serialized_nodes_each_get_a_time(profiled, case):
    run = profiled(*case("chain"), profile="extends: serialized")
    assert {node["timing"] for node in run.graph["nodes"]} == {"serialized"}
    assert accounts(run.result.stderr)["GPU0"]["graphs"] == 5 * 10


@pytest.mark.parametrize("profile", [None, "extends: serialized"])
def test_unselected_node_has_no_time_and_no_copy_that_was_not_made(profiled, case, profile):
    run = profiled(*case("unselected"), profile=profile, env={"MOCK_UPLOAD_US": 1})
    skipped = named(run.graph, "skipped")
    assert (skipped["unselected"], skipped["timing"]) == (True, "none")
    assert named(run.graph, "taken")["timed_runs"] >= 4
    uploaded = accounts(run.result.stderr)["GPU0"]["uploaded_bytes"]
    assert devices(run.report)["GPU0"]["copied_bytes"] == uploaded


def test_hinted_product_has_no_rate(profiled, case):
    (phase,) = profiled(*case("hinted")).report["phases"]
    rates = {row["result"]["shape"][0]: "gflop_per_s" in row for row in phase["shapes"]}
    assert rates == {256: False, 1: True}


def test_devices_of_a_linked_in_scheduler_are_seen(profiled, case):
    run = profiled(*case("linked_scheduler"), env={"MOCK_US": 1000})
    assert (run.graph["runs"], device_name(run.dump, run.graph["splits"][0])) == (5, "GPU0")
    account = accounts(run.result.stderr)["GPU0"]
    assert devices(run.report)["GPU0"]["busy_ns"] == pytest.approx(account["compute_ns"], rel=0.1)


@only_on_1
def test_copies_through_short_lived_views_are_one_copy_of_one_graph(profiled, case):
    graph = profiled(*case("expert_cache")).graph
    (copy,) = (
        node for node in graph["nodes"] if node["kind"] == "copy" and "experts" in node["name"]
    )
    assert (graph["runs"], copy["copied_bytes"]) == (5, (1 + 2 + 3 + 4 + 5 + 5) * 1024)


@only_on_1
def test_prefetched_input_has_a_time(profiled, case):
    graph = profiled(*case("prefetch")).graph
    copy = named(graph, "CPU#early#0")
    assert copy["split"] == len(graph["splits"]) - 1
    assert copy["copied_bytes"] == 5 * 1024 and copy["timed_runs"] >= 3
