"""The library, the daemon and the CLI as built for aarch64, on a prebuilt ggml, in qemu-user."""

import os
from pathlib import Path

import pytest

from support.ggml_builds import link
from support.graphs import accounted_ns, named
from support.product import Daemon, Product, execute
from support.witnesses import logged_schedules, schedule_of

EMULATOR = "qemu-aarch64"


@pytest.fixture(scope="module")
def emulated(product, tmp_path_factory):
    """The product with a script in place of each program, so that the kernel needs no set-up."""
    build = tmp_path_factory.mktemp("emulated")
    (build / "bin").mkdir()
    for name in ("graphtap", "graphtapd"):
        script = build / "bin" / name
        script.write_text(f'#!/bin/sh\nexec {EMULATOR} "{product.build}/bin/{name}" "$@"\n')
        script.chmod(0o755)
    return Product(build)


@pytest.fixture(scope="module")
def arm_host(tmp_path_factory):
    folder = Path(os.environ["GRAPHTAP_TEST_GGML"])
    flags = [*folder.glob("libggml-[bc][ap][su]*"), f"-Wl,--disable-new-dtags,-rpath,{folder}"]
    program = tmp_path_factory.mktemp("host") / "ggml_host"
    return link(program, ["support/ggml_host.c"], flags, compiler="aarch64-linux-gnu-gcc")


@pytest.fixture
def captured(product, emulated, arm_host, tmp_path):
    def run(*words):
        env = {"GGML_SCHED_DEBUG": 2}
        with Daemon(emulated, tmp_path) as daemon:
            preload = ["-E", f"LD_PRELOAD={product.library}"]
            env["GRAPHTAP_SOCKET"] = daemon.socket
            result = execute(EMULATOR, *preload, arm_host, *words, env=env, check=True)
            daemon.wait_for_log("finished")
        assert result.stdout == execute(EMULATOR, arm_host, *words, check=True).stdout != ""
        (capture,) = daemon.captures()
        assert "MUL_MAT" in (capture.parent / "summary.txt").read_text()
        return emulated.read(capture), result.stderr

    return run


@pytest.mark.parametrize("entry", ["scheduler", "backend", "plain"])
def test_every_run_is_captured_with_each_nodes_time_and_threads(captured, entry):
    dump, log = captured(f"entry={entry}", "threads=2", "rounds=7")
    (graph,) = dump["graphs"]
    assert (graph["runs"], dump["lost"], dump["complete"]) == (7, 0, True)
    product_node = named(graph, "product-0")
    assert (product_node["timing"], product_node["timed_runs"]) == ("hook", 7)
    assert 0 < accounted_ns(graph) <= graph["time_ns"]
    assert product_node["threads"] == product_node["tasks_planned"] == 2
    assert product_node["threads_active"] >= 1
    if entry == "scheduler":
        assert schedule_of(dump, graph) == logged_schedules(log)[-1]
