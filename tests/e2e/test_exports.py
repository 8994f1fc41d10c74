"""The dumps for Perfetto, pprof and Model Explorer, each judged by that viewer's own code."""

import importlib.util
import json
import re
import sys
from collections import Counter
from pathlib import Path

import dacite
import pytest

from support.perfetto import Perfetto
from support.product import execute
from support.reports import phase

HOSTILE_PART = '"q" \\N <b>&amp; \\x0a\\x1b[31m \\xff'


@pytest.fixture
def llama(llama_bench):
    return llama_bench("-p 16 -n 16 -ngl 0", {})


@pytest.mark.conda
def test_perfetto_reads_the_same_from_both_traces_and_its_own_is_a_fifth(
    installed, profiled, llama, opencl_host, api_host
):
    questions = (
        "select name from stats where severity != 'info' and value > 0",
        "select ts, dur, category, name, coalesce(extract_arg(arg_set_id, 'args.index'),"
        " extract_arg(arg_set_id, 'debug.index'))"
        " from slice order by 1, 2, 3, 4, 5",
        "select a.ts, a.category, b.ts from flow join slice a on a.id = slice_out"
        " join slice b on b.id = slice_in order by 1, 3",
        "select ts, value from counter order by 1, 2",
    )
    with Perfetto(installed("chromium")) as perfetto:
        for run in (llama, profiled(opencl_host, "rounds=200")):
            sizes, answers = [], []
            for name in ("trace", "perfetto"):
                sizes.append((file := run.file("-f", name)).stat().st_size)
                perfetto.open(file)
                answers.append([perfetto.ask(question) for question in questions])
            faults, slices, flows, counters = answers[1]
            assert answers[0] == answers[1] and 5 * sizes[1] <= sizes[0]
            assert not faults and slices and counters and bool(flows) == (run is not llama)
        tracks = {name for (name,) in perfetto.ask("select name from track")}
        assert {name.split()[0] for name in tracks if name} >= {"thread", "queue", "memory"}
        perfetto.open(profiled(api_host, "graph=hostile").file("-f", "perfetto"))
        assert any(HOSTILE_PART in name for (name,) in perfetto.ask("select name from slice"))


def test_perfetto_trace_has_no_limit_of_events(product, tmp_path):
    (tmp_path / "p.yaml").write_text("dumps: {format: perfetto, events: 100}")
    assert '"events" is only for trace' in product.graphtap("check", tmp_path / "p.yaml").stderr


@pytest.fixture
def stacks_of(cache):
    """The time of each stack, from its root on, as pprof itself prints it."""
    (pprof,) = (cache / "pprof").rglob("tool/*/pprof")

    def read(run):
        result = execute(
            pprof,
            "-symbolize=none",
            "-unit=ns",
            "-traces",
            run.file("-f", "pprof"),
            env={"LD_PRELOAD": ""},
            check=True,
        )
        stacks = Counter()
        for trace in re.split(r"-+\+-+\n", result.stdout)[1:-1]:
            time, frames = re.search(r"^ *(\d+)(?:ns)?   (.*)", trace, re.M | re.S).groups()
            stacks[tuple(frame.strip() for frame in frames.splitlines())[::-1]] += int(time)
        return stacks

    return read


@pytest.mark.conda
def test_pprof_has_the_reports_times_under_phase_layer_and_block(stacks_of, llama):
    stacks, decode = stacks_of(llama), phase(llama.report, "decode")
    own = {stack: time_ns for stack, time_ns in stacks.items() if stack[0] == "decode"}
    assert sum(own.values()) == decode["time_ns"]
    for op in decode["ops"]:
        assert (
            sum(time_ns for stack, time_ns in own.items() if stack[-1] == op["op"]) == op["time_ns"]
        )
    assert {
        ("decode", "layer 1", block, "MUL_MAT") for block in ("attention", "feed-forward")
    } <= set(own)


@pytest.mark.conda
def test_pprof_has_call_stacks_and_keeps_names(stacks_of, profiled, opencl_host, api_host):
    stacks = stacks_of(profiled(opencl_host, profile="extends: stacks"))
    assert any(
        stack[0] == "opencl" and "main" in stack[1:-1] and stack[-1] == "third" for stack in stacks
    )
    assert any(
        HOSTILE_PART in stack[-1] for stack in stacks_of(profiled(api_host, "graph=hostile"))
    )


def explorer_graphs(run):
    """Only this file of the package is loaded, since the rest starts with a web server."""
    path = Path(importlib.util.find_spec("model_explorer").origin).with_name("graph_builder.py")
    spec = importlib.util.spec_from_file_location("graph_builder", path)
    builder = sys.modules["graph_builder"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(builder)
    data = json.loads(run.text("-f", "model-explorer"))
    return dacite.from_dict(builder.GraphCollection, data, dacite.Config(strict=True)).graphs


@pytest.mark.conda
def test_model_explorer_has_a_namespace_for_each_layer_and_block(llama):
    (graph,) = (one for one in explorer_graphs(llama) if one.id.startswith("decode"))
    (own,) = (one for one in llama.dump["graphs"] if one["phase"] == "decode")
    nodes = {node.id: node for node in graph.nodes}
    for node in own["nodes"]:
        theirs = nodes[f"n{node['index']}"]
        assert theirs.label == node["op"]
        assert (
            theirs.namespace.startswith(f"layer {node['layer']}/")
            if "layer" in node
            else "layer" not in theirs.namespace
        )
        for edge in theirs.incomingEdges:
            operand = node["inputs"][int(edge.targetNodeInputId)]
            assert (
                nodes[edge.sourceNodeId].id == f"d{operand}"
                or operand in own["nodes"][int(edge.sourceNodeId[1:])]["outputs"]
            )
    assert sum(len(node.incomingEdges) for node in graph.nodes) > len(own["nodes"])
    for namespace in ("layer 1", "layer 1/attention", "layer 1/feed-forward"):
        assert set(graph.groupNodeAttributes[namespace]) == {"time", "device"}


def test_model_explorer_keeps_names_out_of_namespaces(profiled, api_host):
    (graph,) = explorer_graphs(profiled(api_host, "graph=hostile"))
    assert any(HOSTILE_PART in node.label for node in graph.nodes)
    assert all(re.fullmatch(r"(layer \d+)?/?[a-z-]*", node.namespace) for node in graph.nodes)
