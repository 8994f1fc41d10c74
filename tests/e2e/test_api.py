"""graphtap.h, and through it what the styles show that ggml lacks."""

import errno
import os

from support.graphs import edges, executions
from support.product import execute, go_on, paused
from support.witnesses import laid_out


def test_example_builds_with_pkg_config_and_runs_with_and_without_a_daemon(
    product, profiled, tmp_path
):
    execute("cmake", "--install", product.build, "--prefix", tmp_path, check=True)
    (description,) = tmp_path.rglob("graphtap.pc")
    flags = execute("pkg-config", "--cflags", "--libs", description, check=True).stdout.split()
    source = os.path.join(os.path.dirname(__file__), "../../examples/own_runtime.c")
    execute(
        "cc",
        "-o",
        tmp_path / "example",
        source,
        *flags,
        f"-Wl,-rpath,{description.parents[1]}",
        "-Wl,--allow-shlib-undefined",
        check=True,
    )
    execute("c++", "-fsyntax-only", "-xc++", tmp_path / "include/graphtap.h", check=True)
    run = profiled(tmp_path / "example")
    assert (
        run.result.stdout
        == execute(tmp_path / "example", env={"GRAPHTAP_SOCKET": tmp_path / "none"}).stdout
        != ""
    )
    assert (run.graph["name"], run.graph["runs"], edges(run.graph)) == ("scaled sum", 100, {(0, 1)})
    assert sum(node["time_ns"] for node in run.graph["nodes"]) == run.graph["time_ns"]


def test_wrong_calls_are_refused_and_leave_the_graph_whole(profiled, api_host):
    run = profiled(api_host, "graph=mistakes")
    invalid = -errno.EINVAL
    expected = [*[invalid] * 3, 0, *[invalid] * 4, -errno.ENOMEM, -errno.EBUSY, 1]
    assert list(map(int, run.result.stdout.splitlines()[0].split())) == expected
    assert ([node["op"] for node in run.graph["nodes"]], run.graph["runs"]) == (["A"], 5)


def test_graph_described_anew_on_several_threads_is_one_graph(profiled, api_host):
    body, main = profiled(api_host, "graph=features", "anew=1", "workers=4", "rounds=50").dump[
        "graphs"
    ]
    assert (body["runs"], main["runs"], main["operands"][7]["subgraph"]) == (0, 200, body["id"])
    assert [(n["timing"], n["time_ns"]) for n in main["nodes"]] == [
        ("reported", 200_000 * k) for k in (1, 2, 3)
    ]


def test_operands_style_shows_lifetimes_positions_and_subgraphs(profiled, api_host):
    path = profiled(api_host, "graph=features").file("--style", "operands")
    layout = laid_out(path)
    assert path.read_text().startswith("// graph 1 (main)")
    assert {name: node["lines"] for name, node in layout.nodes.items() if name.startswith("d")} == {
        "d0": ["0 = input[0]", "F32(8x2)"],
        "d1": ["1: COPY", "I32 = 1"],
        "d2": ["2", "F32(8x2)"],
        "d3": ["3 = output[0]", "F32(8x2)"],
        "d4": ["4: REF", "F32(8x2)"],
        "d5": ["5: POINTER", "F32(8x2)"],
        "d6": ["6", "F32(8x2)"],
        "d7": ["7: SUBGRAPH"],
        "d8": ["8 = output[1]", "F32(8x2)"],
        "d10": ["10: NO"],
    }
    assert {name for name, node in layout.nodes.items() if node.get("fontcolor") == "white"} == {
        "d0",
        "d3",
        "d8",
        "g0_d0",
        "g0_d1",
    }
    assert (
        layout.nodes["n1"]["lines"] == ["1: CONV", "[NPU]", "2.0 us"]
        and layout.nodes["n1"]["ordering"] == "in"
    )
    positions = [
        layout.edges[ends].get("label", "") for ends in (("d10", "n1"), ("n0", "d3"), ("n1", "d6"))
    ]
    assert positions == ["2", "1", ""]
    assert {"g0_n0", "g0_d0", "g0_d1"} <= layout.clusters["cluster_g0"]["members"] and (
        "d7",
        "g0_top",
    ) in layout.edges


def test_placement_style_has_levels_stages_clusters_and_colours(profiled, api_host):
    run = profiled(api_host, "graph=features")

    def drawn(keys):
        return laid_out(run.file("-f", "dot", "--set", keys))

    usual, logical = drawn("level: non-constant"), drawn("stage: logical")
    operands = [
        {name for name in drawn(f"level: {level}").nodes if name[0] == "d"}
        for level in ("off", "non-constant", "all")
    ]
    assert operands[:2] == [set(), {"d0", "d2", "d3", "d6", "d8"}] and operands[2] - operands[
        1
    ] == {"d1", "d4", "d5", "d7"}
    assert {c["lines"][0]: c["members"] for c in usual.clusters.values()} == {
        "0 [CPU]": {"n0", "d2"},
        "1 [NPU]": {"n1", "d6"},
    }
    fills = {name: node["fillcolor"] for name, node in usual.nodes.items()}
    assert (
        fills["n0"] == fills["d2"] != fills["n1"] == fills["d6"]
        and fills["n2"] == fills["d0"] == "white"
    )
    assert {name for name, node in usual.nodes.items() if node.get("peripheries") == "2"} == {
        "d0",
        "d3",
        "d8",
    }
    assert {"[CPU]", "[NPU]"} <= set(usual.title) and any(
        "slowest" in line and "@2 CALL" in line for line in usual.title
    )
    assert not logical.clusters and "[CPU]" not in logical.nodes["n0"]["lines"] + logical.title
    greens = [int(drawn("color: time").nodes[f"n{i}"]["fillcolor"][3:5], 16) for i in range(3)]
    assert greens == sorted(set(greens), reverse=True)


def test_text_styles_show_several_outputs_omitted_operands_and_the_peak(profiled, api_host):
    run = profiled(api_host, "graph=features")
    ssa = run.text("--style", "ssa")
    assert (
        "%2, %3 = @0_SPLIT(%0, %1)" in ssa
        and "%6 = @1_CONV(%2, %4, %?, %5)" in ssa
        and "= 1" in ssa
    )
    # At each node: its passing inputs, its outputs, and the output that waits for the end.
    assert ["peak", "192"] in [line.split() for line in run.text("--style", "table").splitlines()]


def test_marks_name_and_cut_the_runs_of_an_opencl_loop(profiled, opencl_host):
    dump = profiled(opencl_host, "rounds=40", "marks=2").dump
    (graph,) = (graph for graph in dump["graphs"] if graph.get("name") == "step")
    assert ([node["op"] for node in graph["nodes"]], graph["runs"]) == (
        ["first", "second", "third"] * 2,
        20,
    )
    assert (executions(dump, "copy").total(), dump["lost"], len(dump["graphs"])) == (2, 0, 3)


def test_runs_of_other_shapes_are_one_graph_of_any_rank_with_its_splits_times(profiled, api_host):
    run = profiled(api_host, "graph=shapes", "rounds=8", "workers=2")
    graph, ops = run.graph, run.report["phases"][0]["shapes"]
    assert (graph["runs"], graph["time_ns"]) == (16, 4 * 40_000)
    assert [split["time_ns"] for split in graph["splits"]] == [4 * 10_000, 4 * 30_000]
    assert {(*o["shape"], *o["shape_min"]) for o in graph["operands"]} == {
        (8, 1, 2, 3, 1, 2, 4, 8, 1, 2, 3, 1, 2, 1)
    }
    pads = {
        len(row["result"]["shape"]) == 7 and row["result"]["shape"][6]: row["time_ns"]
        for row in ops
        if row.get("op") == "PAD"
    }
    assert pads == {False: 4000, 2: 8000, 3: 12000, 4: 16000}
    assert "u8[8,1,2,3,1,2,4]" in run.text("-f", "text")


def test_run_of_an_older_header_lacks_only_the_later_members(profiled, api_host):
    graph = profiled(api_host, "graph=shapes", "short=1").graph
    assert (graph["runs"], graph["time_ns"]) == (4, 40_000)
    assert not any("time_ns" in split for split in graph["splits"])


def test_shapes_are_sent_again_to_a_restarted_daemon(product, daemon, api_host):
    with paused(
        api_host, "graph=shapes", "rounds=6", "pause=5", env=product.preload(daemon.socket)
    ) as process:
        daemon.stop()
        daemon.start()
        go_on(process)
    daemon.stop()
    (graph,) = product.read(max(daemon.output.iterdir()))["graphs"]
    assert (graph["runs"], graph["operands"][0]["shape"][6]) == (1, 2)


def test_one_model_described_for_each_length_is_one_graph(profiled, load):
    run = profiled(load, "lengths", 300, 30, 100)
    assert (
        run.graph["runs"],
        run.graph["operands"][0]["shape"],
        run.graph["operands"][0]["shape_min"],
    ) == (300, [64, 301], [64, 2])
