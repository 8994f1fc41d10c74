"""Pictures of large graphs, as Graphviz reads them."""

import re

import pytest

from support.product import execute
from support.random_llama import Shape, write_model
from support.witnesses import laid_out


def blocks(layout):
    return [cluster["lines"][0] for name, cluster in layout.clusters.items() if "block" in name]


def test_alike_layers_fold_into_one_block_with_their_summed_times(profiled, api_host):
    run = profiled(api_host, "layers=30")
    layout = laid_out(run.file("-f", "dot", "--set", "label: [op, time_ns]"))
    assert blocks(layout) == ["x30: layers 0-29"]
    assert {name for name in layout.nodes if name[0] == "n"} == {
        f"n{i}" for i in (0, 1, 2, 3, 4, 5, 151)
    }
    assert {("n0", "n1"), ("n5", "n1"), ("n5", "n151")} <= set(layout.edges)
    summed_ns = sum(node["time_ns"] for node in run.graph["nodes"] if node["op"] == "GATE")
    assert layout.nodes["n3"]["lines"] == ["GATE", f"{summed_ns / 1e6:.1f} ms in all"]
    assert [node.get("layer") for node in run.graph["nodes"]] == [
        None,
        *(i // 5 for i in range(150)),
        None,
    ]
    assert (
        len(
            [
                name
                for name in laid_out(run.file("-f", "dot", "--set", "fold: none")).nodes
                if name[0] == "n"
            ]
        )
        == 152
    )


@pytest.mark.parametrize("place", [0, 7, 29])
@pytest.mark.parametrize("difference", ["odd", "moved"])
def test_layer_that_differs_stays_visible(profiled, api_host, difference, place):
    run = profiled(api_host, "layers=30", f"{difference}={place}")
    layout = laid_out(run.folder / "graph-0.dot")
    others = {0: "1-29", 7: "0-6, 8-29", 29: "0-28"}[place]
    assert blocks(layout) == [f"x29: layers {others}"]
    own = {f"n{node['index']}" for node in run.graph["nodes"] if node.get("layer") == place}
    assert len(own) == 5 + (difference == "odd") and own <= set(layout.nodes)
    logical = blocks(laid_out(run.file("-f", "dot", "--set", "stage: logical")))
    assert (logical == ["x30: layers 0-29"]) == (difference == "moved")


def test_views_fold_into_their_edges(profiled, ggml_host):
    layout = laid_out(profiled(ggml_host, "layers=1").file("-f", "dot", "--set", "level: off"))
    assert "n3" not in layout.nodes and ("n2", "n4") in layout.edges


def test_neighbourhood_looks_through_views_and_order_sorts(profiled, ggml_host):
    run = profiled(ggml_host)

    def listed(keys):
        return [
            int(index) for index in re.findall(r"@(\d+)_", run.text("-f", "text", "--set", keys))
        ]

    assert listed("select: {name: activated-0}, neighbours: 1") == [2, 3, 4, 5]
    assert listed("select: {name: activated-0}, neighbours: 2") == [1, 2, 3, 4, 5, 6, 11]
    times = [run.graph["nodes"][index].get("time_ns", 0) for index in listed("order: time")]
    assert times == sorted(times, reverse=True) and len(times) == 14


@pytest.mark.conda
@pytest.mark.parametrize("offloaded", [0, 12])
def test_30_layer_llama_has_at_most_150_shapes(profiled, llama_bin, tmp_path, offloaded):
    model = write_model(tmp_path / "deep.gguf", Shape(30, 64, 128, 2, 2, 512))
    command = [
        llama_bin / "llama-bench",
        "-m",
        model,
        "-p",
        64,
        "-n",
        2,
        "-r",
        1,
        "-t",
        2,
        "-ngl",
        offloaded,
    ]
    run = profiled(*command, env={"GGML_VK_VISIBLE_DEVICES": 0} if offloaded else {})
    for graph in run.dump["graphs"]:
        layout = laid_out(run.folder / f"graph-{graph['id']}.dot")
        assert len(layout.nodes) <= 150 and blocks(layout)
        named = [
            (n["layer"], int(n["name"].split("-")[1]))
            for n in graph["nodes"]
            if re.fullmatch(r"ffn_out-\d+", n["name"])
        ]
        assert named == [(layer, layer) for layer in range(30)]


@pytest.mark.conda
def test_default_text_of_thirty_layers_is_small_and_its_picture_flows_down(llama_bench, tmp_path):
    model = write_model(tmp_path / "deep.gguf", Shape(30, 96, 128, 3, 1, 512))
    run = llama_bench("-p 32 -n 4 -ngl 0", {}, model)
    for graph in run.dump["graphs"]:
        lines = (run.folder / f"graph-{graph['id']}.txt").read_text().splitlines()
        assert len(lines) <= 200 and max(map(len, lines)) <= 120
        assert any(
            line.startswith("x29: layers 0-28") for line in lines
        ) and "left out" not in "".join(lines)
        plain = execute(
            "dot", "-Tplain", run.folder / f"graph-{graph['id']}.dot", check=True
        ).stdout
        heights = {name: float(y) for name, y in re.findall(r"^node (\w+) \S+ (\S+)", plain, re.M)}
        edges = re.findall(r"^edge (\w+) (\w+) .* (\w+)$", plain, re.M)
        assert len(edges) > 50
        assert [
            (a, b) for a, b, colour in edges if colour != "gray60" and heights[a] <= heights[b]
        ] == []


def test_folded_text_keeps_the_nodes_with_the_most_time_and_cuts_long_names(
    profiled, load, api_host
):
    large = profiled(load, "unlike", 1000).text("-f", "text").splitlines()
    assert 150 < len(large) <= 200 and "took the least time are left out" in large[-2]
    hostile = profiled(api_host, "graph=hostile").text("-f", "text").splitlines()
    assert max(map(len, hostile)) <= 120 and "\u2026" in "".join(hostile)
