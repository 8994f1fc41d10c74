"""The capture file keeps its promises: the page describes it, and stored ones keep opening."""

import json
import struct
from collections import Counter
from pathlib import Path

import pytest
import xxhash

from support import gtap
from support.graphs import executions
from support.product import execute
from support.reports import diff_of, report_of

TESTS = Path(__file__).parents[1]
SAMPLES = sorted((TESTS / "samples").glob("version-*/*.gtap"))
SAMPLES += sorted(path for path in (TESTS / "samples").glob("version-*/*") if path.is_dir())


def is_within(expected, found):
    """Later releases may add fields."""
    if isinstance(expected, dict):
        return all(key in found and is_within(value, found[key]) for key, value in expected.items())
    if isinstance(expected, list):
        return len(expected) == len(found) and all(map(is_within, expected, found))
    return expected == found


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_stored_capture_opens_whole(product, sample, tmp_path):
    assert is_within(json.loads(sample.with_suffix(".json").read_text()), product.read(sample))
    assert (
        report_of(product, sample)["phases"] and diff_of(product, sample, sample)["changes"] == []
    )
    result = product.graphtap("dump", sample, "-o", tmp_path)
    assert (
        result.returncode == 0
        and "cannot" not in result.stderr
        and (tmp_path / "summary.txt").exists()
    )


def test_there_is_a_sample_of_this_version(profiled, api_host):
    version = struct.unpack_from(
        "<I", (profiled(api_host).folder / "capture.gtap").read_bytes(), 8
    )[0]
    assert f"version-{version}" in {sample.parent.name for sample in SAMPLES}


def test_dumping_needs_neither_ggml_nor_opencl(product):
    loaded = execute(
        product.cli, "dump", SAMPLES[0], "-f", "json", env={"LD_DEBUG": "files"}
    ).stderr
    assert "libzstd" in loaded and "libggml" not in loaded and "libOpenCL" not in loaded


def test_reader_written_from_the_page_agrees_on_ggml(profiled, ggml_host):
    run = profiled(ggml_host, "layers=40")
    records, graph, times = list(gtap.records(run.folder / "capture.gtap")), run.graph, Counter()
    for name, record in records:
        timed = (
            [
                i
                for i, state in enumerate(record["states"], record["first"])
                if state["timing"] == "hook"
            ]
            if name == "ggml_nodes"
            else []
        )
        times.update(
            {
                i: row["time_ns"]
                for i, row in zip(timed, record["times"] if timed else [], strict=True)
            }
        )
    assert times == {node["index"]: node["time_ns"] for node in graph["nodes"] if "time_ns" in node}
    assert [r["name"].decode() for name, r in records if name == "ggml_tensor" and r["op"]] == [
        n["name"] for n in graph["nodes"]
    ]
    assert sum(r["time_ns"] for name, r in records if name == "ggml_run") == graph["time_ns"]
    assert dict(records)["process"]["pid"] == run.dump["process"]["pid"]
    assert dict(records)["file_start"]["number"] == 1 and records[-1][0] == "end"


def test_reader_written_from_the_page_agrees_on_opencl(profiled, opencl_host):
    run = profiled(opencl_host, "rounds=300")
    records, launches, times, sequence = (
        list(gtap.records(run.folder / "capture.gtap")),
        {},
        Counter(),
        0,
    )
    kernels = {r["kernel"]: r["name"].decode() for name, r in records if name == "opencl_kernel"}
    for name, record in records:
        if name in ("opencl_launch", "opencl_command") and record["kernel"]:
            launches[record["sequence"]] = kernels[record["kernel"]]
        sequence = 0
        for row in record["commands"] if name == "opencl_times" else ():
            sequence += row["sequence"]
            times[launches.get(sequence)] += row["time_ns"]
    assert Counter(launches.values()) == executions(run.dump, "compute")
    nodes = [
        node for graph in run.dump["graphs"] for node in graph["nodes"] if node["kind"] == "compute"
    ]
    assert all(times[node["op"]] == node["time_ns"] for node in nodes) and len(nodes) == 3


def test_claimed_sizes_are_checked_and_false_heads_do_not_take_for_ever(product, tmp_path):
    head = SAMPLES[0].read_bytes()[:32]
    huge = struct.pack("<4sIQII", b"GBLK", 3, 0, 0, 2**32 - 1)
    huge += struct.pack("<Q", xxhash.xxh3_64_intdigest(b"", xxhash.xxh3_64_intdigest(huge)))
    false = struct.pack("<4sIQIIQ", b"GBLK", 3, 0, 2**22 - 1, 1, 0)
    (tmp_path / "bad.gtap").write_bytes(head + huge + false * 2**18)
    dump = product.read(tmp_path / "bad.gtap")
    assert not dump["complete"] and "damaged" in dump["warnings"][0]


@pytest.mark.parametrize("target", ["capture", "history", "packing", "profile", "ring"])
def test_saved_inputs_of_the_fuzzers_pass(product, target):
    inputs = list((TESTS / "fuzz/inputs" / target).iterdir())
    result = execute(
        product.program(f"fuzz_{target}"), *inputs, env={"ASAN_OPTIONS": "detect_leaks=1"}
    )
    assert (result.returncode, result.stdout) == (0, f"{len(inputs)}\n") and inputs, result.stderr[
        -3000:
    ]
