"""The dumps: what the default profile writes, what `dump` remakes, and what a profile changes."""

import json
import re
import shutil

import pytest

from support.graphs import edges
from support.witnesses import rendered


def files_in(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def drawn_nodes(dot_file):
    return {name: lines for name, lines in rendered(dot_file)[0].items() if name.startswith("n")}


def test_default_profile_writes_capture_summary_dot_and_text(profiled, host):
    run = profiled(host)
    graphs = {
        f"graph-{graph['id']}.{kind}" for graph in run.dump["graphs"] for kind in ("dot", "txt")
    }
    assert set(files_in(run.folder)) == {"capture.gtap", "summary.txt", *graphs}
    assert run.folder.name == f"{host.name}-{run.dump['process']['pid']}"
    assert run.result.stderr.endswith(f"Next: graphtap report {run.folder}\n")


def test_graphviz_draws_every_node_and_edge(profiled, host):
    run = profiled(host, profile="dumps: [{format: binary}, {format: dot, level: off, fold: none}]")
    for graph in run.dump["graphs"]:
        labels, drawn_edges = rendered(run.folder / f"graph-{graph['id']}.dot")
        assert set(labels) == {f"n{node['index']}" for node in graph["nodes"]}
        assert drawn_edges == {(f"n{a}", f"n{b}") for a, b in edges(graph)}


def test_dump_remakes_the_daemons_files_byte_for_byte(product, profiled, host, tmp_path):
    profile = """
dumps:
  - {format: binary}
  - {format: summary}
  - {format: json}
  - {format: csv}
  - {format: trace}
  - {format: svg, style: operands}
  - {format: dot, label: [name, time_ns], level: all}
  - {format: text, select: {kind: compute}}
  - {format: text, style: table, path: "tables/{program}-{graph}.txt"}
"""
    run = profiled(host, profile=profile)
    original = files_in(run.folder)
    shutil.move(run.folder / "capture.gtap", tmp_path / "moved.gtap")
    del original["capture.gtap"]
    assert (
        product.graphtap("dump", tmp_path / "moved.gtap", "-o", tmp_path / "again").returncode == 0
    )
    assert files_in(tmp_path / "again") == original and len(original) >= 5

    for graph in json.loads(original["capture.json"])["graphs"]:
        for kind, suffix in (("dot", "dot"), ("text", "txt")):
            printed = product.graphtap(
                "dump", tmp_path / "moved.gtap", "-f", kind, "--graph", graph["id"]
            )
            assert printed.stdout.encode() == original[f"graph-{graph['id']}.{suffix}"]


def test_format_with_one_graph_takes_the_one_with_most_time(product, profiled, ggml_host):
    run = profiled(ggml_host, "tokens=0", "rounds=40")
    heaviest = max(run.dump["graphs"], key=lambda graph: graph["time_ns"])
    printed = product.graphtap("dump", run.output, "-f", "text").stdout
    assert printed == (run.folder / f"graph-{heaviest['id']}.txt").read_text()


def test_profile_chooses_the_formats(profiled, ggml_host):
    run = profiled(
        ggml_host, profile="dumps: [{format: json}, {format: text}, {format: text, style: table}]"
    )
    assert set(files_in(run.folder)) == {"capture.json", "graph-0.txt", "graph-0.3.txt"}


def test_profile_chooses_the_label(profiled, ggml_host):
    run = profiled(
        ggml_host,
        profile="dumps: [{format: dot, fold: none, label: [name, tasks_planned, device, bytes]}]",
    )
    assert drawn_nodes(run.folder / "graph-0.dot")["n2"] == [
        "product-0",
        "tasks_planned 2",
        "[CPU]",
        "512 B",
    ]


def test_only_empty_columns_at_the_end_are_left_out(profiled, ggml_host):
    profile = "dumps: [{format: text, columns: [name, kernels, kind, arguments], path: ssa.txt}]"
    text = (profiled(ggml_host, profile=profile).folder / "ssa.txt").read_text()
    (line,) = (line for line in text.splitlines() if "@2_MUL_MAT" in line)
    assert line.split(";")[1].split() == ["product-0", "-", "compute"]


def test_profile_chooses_the_columns(profiled, ggml_host):
    profile = """
dumps:
  - {format: text, columns: [name, threads, role], path: ssa.txt}
  - {format: text, columns: [timed_runs, kind], style: table, path: table.txt}
"""
    folder = profiled(ggml_host, profile=profile).folder
    ssa, table = (
        [line.split() for line in (folder / name).read_text().splitlines()]
        for name in ("ssa.txt", "table.txt")
    )
    assert [
        "%5",
        "=",
        "@2_MUL_MAT(%4,",
        "%3)",
        ";",
        "product-0",
        "threads",
        "2",
        "temporary",
    ] in ssa
    assert [row[0] for row in table[:6]] == ["magic", "version", "leafs", "nodes", "eval", "peak"]
    titles = next(row for row in table if row[:1] == ["ARG"])
    row = dict(zip(titles, next(row for row in table if "product-0" in row), strict=True))
    assert titles[-4:] == ["DATA", "NAME", "TIMED_RUNS", "KIND"]
    assert [row[title] for title in ("ARG", "OP", "NE0", "NB1", "NTASKS", "TIMED_RUNS")] == [
        "DST",
        "MUL_MAT",
        "128",
        "512",
        "2",
        "10",
    ]


@pytest.mark.parametrize(
    ("selection", "indices"),
    [
        ('{name: "*-0"}', {0, 1, 2, 4, 5}),
        ("{op: [mul_mat, ADD]}", {2, 5, 8, 11}),
        ('{op: "MUL*", name: "*-1"}', {7, 8}),
        ("{index: 3..5, kind: compute}", {4, 5}),
        ('{timing: fused, bytes: ">=0.5KiB"}', {1, 7}),
        ("{device: Vulkan0}", set()),
        ("{layer: 1, kind: compute}", {6, 7, 8, 10, 11}),
    ],
)
def test_profile_selects_nodes(profiled, ggml_host, selection, indices):
    folder = profiled(
        ggml_host,
        profile=f"dumps: [{{format: dot, fold: none, select: &s {selection}}},"
        " {format: text, select: *s}]",
    ).folder
    text = (folder / "graph-0.txt").read_text()
    assert set(drawn_nodes(folder / "graph-0.dot")) == {f"n{index}" for index in indices}
    assert set(map(int, re.findall(r"@(\d+)_", text))) == indices
    assert f"selects {len(indices)} of these nodes" in text


def test_profile_skips_and_thins_the_runs_of_each_graph(profiled, host):
    graphs = profiled(host, "rounds=23", profile="capture: {skip_runs: 2, every: 5}").dump["graphs"]
    graph = max(graphs, key=lambda graph: graph["runs_seen"])
    assert (graph["runs"], graph["runs_seen"], graph["nodes"][0]["timed_runs"]) == (5, 23, 5)


def test_another_profile_can_be_applied_afterwards(product, profiled, ggml_host, tmp_path):
    (tmp_path / "later.yaml").write_text("dumps: [{format: text, columns: op, select: {op: CPY}}]")
    printed = product.graphtap(
        "dump", profiled(ggml_host).folder, "-p", tmp_path / "later.yaml", "-f", "text"
    )
    assert re.findall(r"@\d+_(\w+).*; (.*)", printed.stdout) == [("CPY", "CPY")]


def test_hostile_name_stays_plain_text(profiled, ggml_host):
    run = profiled(
        ggml_host,
        "names=hostile",
        profile="dumps: [{format: binary}, {format: text}, {format: dot, fold: none}]",
    )
    escaped = '"q" \\n <b>&amp; \\x0a\\x1b[31m \\xff\\xc3 é {a|b} \\'
    assert run.graph["nodes"][11]["name"] == '"q" \\n <b>&amp; \n\x1b[31m \ufffd\ufffd é {a|b} \\'
    assert drawn_nodes(run.folder / "graph-0.dot")["n11"][0] == f"@11 ADD  {escaped}"
    assert escaped in (run.folder / "graph-0.txt").read_text()
