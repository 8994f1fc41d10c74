"""The CUDA driver against a stand-in for CUPTI, judged by the mock backend's own account."""

from collections import Counter
from pathlib import Path

import pytest

from support.graphs import kernel_sums
from support.marks import judges_times
from support.mock_gpu import accounts, mock_environment
from support.product import execute
from support.reports import devices, findings

pytestmark = [pytest.mark.conda, judges_times]
# The cache outgrows 256 cells on the way, so the graph is captured twice.
GROWING = "-fa 0 -p 0 -d 250 -n 12"


@pytest.fixture
def on_cuda(product, llama_bench):
    def run(work=GROWING, fault="", library=None, model=None, **settings):
        env = mock_environment(product, "mock_cuda", **settings) | {"CUPTI_FAULT": fault}
        env["LD_LIBRARY_PATH"] = library or product.program("cupti")
        return llama_bench(work, env, **({"model": model} if model else {}))

    return run


def check_against_account(run):
    report, theirs = run.report, accounts(run.result.stderr)
    ops = {op: account for op, account in theirs.items() if "launches" in account}
    launches, time_ns = kernel_sums(run.dump)
    assert launches == Counter({op: account["launches"] for op, account in ops.items()})
    assert time_ns == Counter({op: account["time_ns"] for op, account in ops.items()})
    assert (run.dump["lost"], findings(report, "unseen")) == (0, [])
    for name, device in devices(report).items():
        if name != "CPU":
            assert device["compute_ns"] == pytest.approx(theirs[name]["compute_ns"], rel=0.1)


@pytest.mark.parametrize("settings", [{}, {"update": "new"}, {"gpus": 2}], ids=str)
def test_each_node_has_its_kernels_through_capture_replay_and_update(on_cuda, settings):
    run = on_cuda(**settings)
    graphs = accounts(run.result.stderr)["graphs"]
    assert graphs["replays"] >= 8 and graphs["updates"]
    check_against_account(run)
    nodes = [node for graph in run.dump["graphs"] for node in graph["nodes"]]
    assert {node["op"] for node in nodes if node["timing"] == "fused"} == {"MUL"}
    named = {(node["op"], kernel["name"]) for node in nodes for kernel in node.get("kernels", [])}
    assert ("MUL_MAT", "MUL_MAT<1>") in named and ("SWIGLU", "GLU<1>") in named


def test_uploads_are_the_copies_transfers(on_cuda, experts_model):
    run = on_cuda("-ncmoe 4 -p 128 -ub 64 -n 0", model=experts_model, upload_us=8000)
    check_against_account(run)
    copies = [
        node for graph in run.dump["graphs"] for node in graph["nodes"] if "transfers" in node
    ]
    assert {node["timing"] for node in copies} == {"device"}
    assert devices(run.report)["CUDA0"]["transfer_ns"] == pytest.approx(
        accounts(run.result.stderr)["CUDA0"]["upload_ns"], rel=0.1
    )


def check_stepped_down(run, cause):
    assert any(cause in finding["message"] for finding in findings(run.report, "unseen"))
    assert devices(run.report)["CUDA0"]["compute_ns"] == pytest.approx(
        accounts(run.result.stderr)["CUDA0"]["compute_ns"], rel=0.1
    )


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("taken", "another profiler"),
        ("silent", "none of the program's launches"),
        ("clock", "outside their split"),
    ],
)
def test_tracing_that_fails_steps_down_to_events(on_cuda, fault, cause):
    run = on_cuda("-p 0 -n 20", fault)
    check_stepped_down(run, cause)
    assert "device" not in {node["timing"] for node in run.graph["nodes"]}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fault": "names"}, "kernels' names"),
        ({"update": "unknown"}, "not seen in its capture"),
        ({"fault": "missing"}, "fewer kernels"),
    ],
)
def test_account_that_fails_a_check_is_a_counted_loss(on_cuda, options, cause):
    run = on_cuda(**options)
    check_stepped_down(run, cause)
    assert run.report["trust"]["lost_by_cause"]["device"] > 0
    assert "another" not in run.text("-f", "json").replace("another profiler", "")


def test_dropped_records_are_a_counted_loss(on_cuda):
    run = on_cuda(fault="drops")
    theirs = accounts(run.result.stderr)
    made = sum(account.get("launches", 0) for account in theirs.values())
    assert (
        made // 50 <= run.dump["lost"] == made - sum(kernel_sums(run.dump)[0].values()) < made / 20
    )
    assert devices(run.report)["CUDA0"]["compute_ns"] == pytest.approx(
        theirs["CUDA0"]["compute_ns"], rel=0.1
    )


def test_missing_library_is_named(on_cuda, tmp_path):
    """An empty one hides any that the machine has."""
    execute("cc", "-shared", "-o", tmp_path / "libcupti.so.13", "-xc", "-", input="", check=True)
    check_stepped_down(on_cuda("-p 0 -n 4", library=tmp_path), "libcupti.so.13")


def test_nvidias_own_library_has_every_function_and_needs_a_driver(product, on_cuda):
    library = Path(product.setting("GRAPHTAP_CUDA_PACKAGES")) / "lib"
    if Path("/dev/nvidiactl").exists():
        pytest.skip("this machine has a driver")
    check_stepped_down(on_cuda("-p 0 -n 4", library=library), "CUPTI does not start")
