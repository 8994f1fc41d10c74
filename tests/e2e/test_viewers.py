"""Each format in a real reader. All agree with the JSON."""

import json
import struct
import subprocess
import sys
from collections import Counter
from xml.etree import ElementTree

import duckdb
import pytest

from support.ggml_builds import compiled_ggml, link_with_ggml
from support.perfetto import Perfetto
from support.product import Daemon, execute
from support.witnesses import laid_out

HOSTILE = '=1+1 "q" \\N <b>&amp; \\x0a\\x1b[31m \\xff, é ]]> </script><img src=x> \\'


def node_times(dump):
    return {
        (g["id"], n["index"]): n["time_ns"]
        for g in dump["graphs"]
        for n in g["nodes"]
        if "time_ns" in n
    }


def svg_lines(text):
    return [
        element.text
        for element in ElementTree.fromstring(text).iter()
        if element.tag.endswith("}text")
    ]


@pytest.fixture(params=["ggml_host", "opencl_host", "api_host"])
def any_run(request, product, profiled):
    return profiled(
        product.program(request.param), "tokens=0", profile="capture: {thread_times: true}"
    )


def test_duckdb_reads_the_csv(any_run):
    table = duckdb.read_csv(str(any_run.file("-f", "csv")))
    rows = table.project("graph, index, time_ns, op, lost, complete").fetchall()
    assert {row[:2]: row[2] for row in rows if row[2] is not None} == node_times(any_run.dump)
    assert [row[3:] for row in rows] == [
        (n["op"], 0, True) for g in any_run.dump["graphs"] for n in g["nodes"]
    ]


def test_trace_has_each_nodes_time_and_each_run(any_run):
    events, dump = json.loads(any_run.text("-f", "trace"))["traceEvents"], any_run.dump
    times, runs = Counter(), Counter()
    for event in events:
        if event.get("cat") == "node":
            times[event["args"]["graph"], event["args"]["index"]] += round(event["dur"] * 1000)
        if event.get("cat") == "run":
            runs[event["args"]["graph"]] += round(event["dur"] * 1000)
    assert (times, runs) == (
        node_times(dump),
        {graph["id"]: graph["time_ns"] for graph in dump["graphs"]},
    )
    assert "cut short" in any_run.text("-f", "trace", "--set", "events: 100")


@pytest.mark.conda
def test_perfetto_shows_tracks_flows_and_counters(
    product, profiled, installed, opencl_host, ggml_host
):
    opencl = profiled(opencl_host, "buffers=fresh", "workers=2")
    ggml = profiled(ggml_host, profile="capture: {thread_times: true}")
    with Perfetto(installed("chromium")) as perfetto:
        for run, tracks in (
            (ggml, {"runs", "splits", "nodes", "worker"}),
            (opencl, {"runs", "splits", "launches", "waits", "on"}),
        ):
            perfetto.open(run.file("-f", "trace"))
            assert (
                perfetto.ask("select name from stats where severity != 'info' and value > 0") == []
            )
            rows = perfetto.ask(
                "select extract_arg(arg_set_id, 'args.graph'),"
                " extract_arg(arg_set_id, 'args.index'), sum(dur)"
                " from slice where category = 'node' group by 1, 2"
            )
            assert {(graph, index): time_ns for graph, index, time_ns in rows} == node_times(
                run.dump
            )
            assert {
                name.split()[2]
                for (name,) in perfetto.ask("select name from thread where name like '% % %'")
            } == tracks
            assert perfetto.ask("select count(*) > 0 from counter") == [[1]]
        flows = (
            "select count(*) from flow join slice a on a.id = slice_out"
            " join slice b on b.id = slice_in where a.name = b.name and a.category = 'launch'"
        )
        assert perfetto.ask(flows) == [[2 * (30 + 2)]]
        assert perfetto.ask("select max(value) from counter") == [
            [opencl.dump["devices"][0]["peak_bytes"]]
        ]


def test_svg_has_the_nodes_of_the_dot(any_run):
    lines = svg_lines(any_run.text("-f", "svg"))
    drawn = laid_out(any_run.file("-f", "dot")).nodes.values()
    assert drawn and all(
        line.replace("  ", " \xa0") in lines for node in drawn for line in node["lines"]
    )


def test_svg_without_graphviz_says_so_and_leaves_no_file(product, profiled, api_host, tmp_path):
    result = product.graphtap(
        "dump",
        profiled(api_host).folder,
        "-f",
        "svg",
        "-o",
        tmp_path / "a.svg",
        env={"PATH": tmp_path},
    )
    assert (result.returncode, result.stderr.count("\n"), list(tmp_path.glob("a.svg*"))) == (
        1,
        1,
        [],
    ) and "Graphviz" in result.stderr


def test_hostile_texts_stay_plain_text_in_every_format(profiled, api_host):
    run = profiled(api_host, "graph=hostile")
    assert f"[{HOSTILE}]" in laid_out(run.file("-f", "dot")).title
    for style in ("placement", "operands"):
        lines = svg_lines(run.text("-f", "svg", "--style", style))
        assert f"[{HOSTILE}]" in lines and any(
            line.startswith(f"graph 0 ({HOSTILE})") for line in lines
        )
    assert duckdb.read_csv(str(run.file("-f", "csv"))).project("op, name, device").fetchall() == [
        (f"'{HOSTILE}",) * 3
    ]
    names = {event["name"] for event in json.loads(run.text("-f", "trace"))["traceEvents"]}
    assert run.graph["nodes"][0]["op"] in names
    for arguments in (["-f", "summary"], ["--style", "ssa"], ["--style", "table"]):
        assert HOSTILE in run.text(*arguments) and "\x1b" not in run.text(*arguments)


def test_every_format_shows_a_loss(product, daemon, api_host):
    daemon.stop()
    command = [api_host, "rounds=400", "pace=5000", "pause=1"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=product.preload(daemon.socket), text=True, **pipes) as host:
        host.stderr.readline()
        daemon.start()
        host.communicate("\n")
    daemon.stop()
    lost = product.read(daemon.output)["lost"]
    assert lost > 0
    for arguments in (
        ["-f", "summary"],
        ["-f", "svg"],
        ["-f", "trace"],
        *(["--style", s] for s in ("placement", "operands", "ssa", "table")),
    ):
        assert f"lost: {lost} " in product.graphtap("dump", daemon.output, *arguments).stdout
    assert product.graphtap("dump", daemon.output, "-f", "csv").stdout.endswith(f",{lost},true\n")


def test_ggml_file_is_opt_in_limited_and_needs_the_programs_consent(
    product, profiled, ggml_host, tmp_path
):
    run = profiled(ggml_host, profile="extends: export")
    data = (run.folder / "graph-0.ggml").read_bytes()
    assert struct.unpack_from("4I", data) == (0x67676D6C, 2, 4, 14) and len(data) > 128 * 128 * 4
    assert (
        run.file("-f", "ggml").read_bytes() == data
        and run.result.stdout == execute(ggml_host).stdout
    )

    assert (
        "must list the format"
        in product.graphtap("dump", profiled(ggml_host).folder, "-f", "ggml").stderr
    )
    small = profiled(ggml_host, profile="dumps: [{format: binary}, {format: ggml, limit: 4KiB}]")
    assert "limit" in small.dump["warnings"][0] and not list(small.folder.glob("*.ggml"))
    with Daemon(product, tmp_path, "--config", "export") as daemon:
        execute(ggml_host, env=product.preload(daemon.socket))
    assert "GRAPHTAP_ALLOW" in product.read(daemon.output)["warnings"][0] and not list(
        daemon.output.rglob("*.ggml")
    )


IMPORTER = """
import ctypes as c, hashlib, sys
ggml = c.CDLL(sys.argv[1])
class Arena(c.Structure):
    _fields_ = [("bytes", c.c_size_t), ("memory", c.c_void_p), ("no_alloc", c.c_bool)]
def call(name, *arguments):
    getattr(ggml, name).restype = c.c_void_p
    return c.c_void_p(getattr(ggml, name)(*arguments))
work = call("ggml_init", Arena(1 << 24))
contexts = c.byref(c.c_void_p()), c.byref(c.c_void_p())
graph = call("ggml_graph_import", sys.argv[2].encode(), *contexts)
call("ggml_graph_compute_with_ctx", work, graph, 2)
result = call("ggml_graph_get_tensor", graph, b"out-1")
checksum = 0
for byte in c.string_at(call("ggml_get_data", result), 128 * 4) + bytes(8):
    checksum = ((checksum ^ byte) * 0x100000001B3 + 1) % 2**64
print(f"checksum {checksum:016x}")
"""


@pytest.mark.matrix
@pytest.mark.parametrize(("build", "version"), [("may-2024", 1), ("october-2024", 2)])
def test_importer_of_2024_loads_the_ggml_file_and_computes_the_same(
    profiled, cache, tmp_path, build, version
):
    folder = compiled_ggml(cache, build)
    host = link_with_ggml(folder, tmp_path / "host", "support/ggml_host.c")
    run = profiled(host, "rounds=1", "entry=backend", profile="extends: export")
    assert struct.unpack_from("2I", (run.folder / "graph-0.ggml").read_bytes())[1] == version
    imported = execute(
        sys.executable, "-c", IMPORTER, folder / "libggml.so", run.folder / "graph-0.ggml"
    )
    assert imported.stdout == run.result.stdout, imported.stderr[-2000:]
