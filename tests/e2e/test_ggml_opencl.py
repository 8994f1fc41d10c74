"""llama.cpp with some layers on OpenCL: each launch belongs to one ggml node."""

import sys
from collections import Counter

import pytest

from support.ggml_builds import BINDINGS_SCRIPT, llama_cpp_python
from support.graphs import device_name, executions
from support.product import execute
from support.reports import findings
from support.witnesses import other_layers_launches, pocl_tracing, read_pocl_trace, rendered

pytestmark = pytest.mark.matrix


def kernel_sums(dump, field):
    sums = Counter()
    for graph in dump["graphs"]:
        for node in graph["nodes"]:
            sums.update({kernel["name"]: kernel[field] for kernel in node.get("kernels", [])})
    return sums


def decode_graph(dump):
    return next(graph for graph in dump["graphs"] if graph.get("batch") == "single")


def test_clblast_backend_on_pocl(profiled, cache, tiny_model, tmp_path):
    command = [sys.executable, "-c", BINDINGS_SCRIPT, tiny_model, 3]
    env = {"PYTHONPATH": llama_cpp_python(cache, "clblast")}
    run = profiled(*command, env=env | pocl_tracing(tmp_path / "trace"))
    dump, trace = run.dump, read_pocl_trace(tmp_path / "trace")
    assert run.result.stdout == execute(*command, env=env).stdout and "True" in run.result.stdout
    assert kernel_sums(dump, "launches") == trace.launches and trace.launches.total() > 50
    assert kernel_sums(dump, "time_ns") == trace.time_ns
    assert (
        executions({"graphs": [g for g in dump["graphs"] if g["runtime"] == "opencl"]}, "compute"),
        dump["lost"],
    ) == ({}, 0)

    nodes = decode_graph(dump)["nodes"]
    offloaded = [node for node in nodes if "kernels" in node]
    assert {node["op"] for node in offloaded} <= {"MUL_MAT", "MUL", "ADD"}
    assert {node["name"][-2:] for node in offloaded if node["name"].startswith("Qcur")} == {
        "-3",
        "-4",
        "-5",
    }
    for node in offloaded:
        assert (node["timing"], node["timed_runs"]) == ("device", 3)
        assert node["time_ns"] == sum(
            part["time_ns"] for part in node["kernels"] + node["transfers"]
        )
        assert any(
            part["name"] == "read_buffer" and part["copied_bytes"] for part in node["transfers"]
        )
    assert all(
        node["threads"] == 2
        for node in nodes
        if node["kind"] == "compute" and "kernels" not in node
    )


def test_opencl_backend_on_intels_runtime(product, profiled, conda, cache, tiny_model):
    runtime = conda("intel-opencl-rt-2026.2")
    env = {
        "PYTHONPATH": llama_cpp_python(cache, "opencl"),
        # The runtime needs its own libstdc++, and the bindings do not find their OpenCL backend.
        "LD_LIBRARY_PATH": f"{runtime}/lib:{llama_cpp_python(cache, 'opencl')}/lib",
        "OCL_ICD_VENDORS": runtime / "etc/OpenCL/vendors",
        "OPENCL_LAYERS": product.program("libother_layer.so"),
        "DISGUISE": 1,
        "GGML_OPENCL_OPFILTER": "SOFT_MAX",  # it gives NaN there, and this makes a real fallback
    }
    run = profiled(sys.executable, "-c", BINDINGS_SCRIPT, tiny_model, 3, env=env)
    dump, graph = run.dump, decode_graph(run.dump)
    outside = executions(
        {"graphs": [g for g in dump["graphs"] if g["runtime"] == "opencl"]}, "compute"
    )
    assert kernel_sums(dump, "launches") + outside == other_layers_launches(run.result.stderr)
    assert all("convert" in name for name in outside) and dump["lost"] == 0  # while the model loads

    by_device = {"CPU": [], "OpenCL": []}
    for node in graph["nodes"]:
        if node["kind"] == "compute":
            by_device[device_name(dump, node)].append(node)
    assert all(node["threads"] == 2 and "kernels" not in node for node in by_device["CPU"])
    assert {node["timing"] for node in by_device["OpenCL"]} == {"device", "fused"}
    for node in by_device["OpenCL"]:
        worker = graph["nodes"][node.get("fused_into", node["index"])]
        assert worker["time_ns"] == sum(kernel["time_ns"] for kernel in worker["kernels"])
        if node["timing"] == "fused":
            assert node["op"].lower() in worker["kernels"][0]["name"]
    copies = [node for node in graph["nodes"] if node["kind"] == "copy"]
    assert copies and all(
        node["transfers"][0]["copied_bytes"] == node["copied_bytes"] for node in copies
    )
    causes = [finding["evidence"] for finding in findings(run.report, "fallback")]
    assert {one["op"] for one in causes if one["reason"] == "unsupported"} == {"SOFT_MAX"}
    labels, _ = rendered(run.folder / f"graph-{graph['id']}.dot")
    assert any("kernel_rms_norm" in line for lines in labels.values() for line in lines)
