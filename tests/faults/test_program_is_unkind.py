"""All that a program had published is in a readable capture, however it behaves."""

import signal
import sys

import pytest

from support.graphs import longest_loop, work_done, work_of
from support.product import execute

# usage: LIBRARY TIMES ARGUMENT... With `callback=eval`, the first callback throws.
LOADER = """#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
extern "C" void in_callback() { static int calls; if (!calls++) throw 42; }
int main(int argc, char **argv) {
    for (int turn = 0; turn < atoi(argv[2]); turn++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        try { ((int (*)(int, char **))dlsym(library, "main"))(argc, argv); }
        catch (int caught) { printf("caught %d\\n", caught); }
        dlclose(library);
    }
}"""


@pytest.fixture
def loading(host, tmp_path):
    execute("c++", "-rdynamic", "-o", tmp_path / "loader", "-xc++", "-", input=LOADER, check=True)
    return [tmp_path / "loader", host.with_name(f"lib{host.name}_module.so")]


@pytest.mark.parametrize(
    ("end", "status"), [("abort", -signal.SIGABRT), ("kill", -signal.SIGKILL), ("_exit", 5)]
)
def test_sudden_end_loses_nothing_and_run_ends_the_same_way(profiled, host, end, status):
    dump = profiled(host, f"end={end}", "status=5", status=status).dump
    assert (longest_loop(dump), dump["lost"], dump["complete"]) == (10, 0, True)


def test_closing_every_descriptor_and_reusing_the_numbers_harms_nobody(profiled, host):
    arguments = ["rounds=60", "close=5", "pace=10000"]
    run = profiled(host, *arguments)
    assert run.result.stdout == execute(host, *arguments).stdout
    assert (longest_loop(run.dump), run.dump["lost"]) == (60, 0)


def test_exec_ends_one_capture_and_begins_another(product, profiled, host):
    run = profiled(host, "end=exec")
    assert run.result.stdout == execute(host, "end=exec").stdout
    dumps = [product.read(folder) for folder in sorted(run.output.iterdir())]
    assert [(longest_loop(dump), dump["lost"]) for dump in dumps] == [(10, 0), (20, 0)]


def test_changing_user_loses_nothing(profiled, host, as_root):
    run = profiled(host, "setuid=5")
    assert run.result.stdout == execute(host).stdout
    assert (work_done(run.dump), run.dump["lost"]) == (work_of(host, 10), 0)


# Without this ggml aborts when a C++ program loads it again: it finds its own terminate handler.
RELOADABLE = {"GGML_NO_BACKTRACE": "1"}


def test_unloading_and_reloading_the_runtime_loses_nothing(profiled, host, loading):
    run = profiled(*loading, 3, "threads=1", env=RELOADABLE)
    assert run.result.stdout == 3 * execute(host, "threads=1").stdout
    assert (work_done(run.dump), run.dump["lost"]) == (3 * work_of(host, 10), 0)


def test_exception_through_a_hook_costs_at_most_its_run(profiled, host, loading):
    arguments = ["threads=1", "callback=eval"]
    run = profiled(*loading, 2, *arguments, env=RELOADABLE)
    assert run.result.stdout == "caught 42\n" + execute(host, *arguments).stdout
    assert work_done(run.dump) == work_of(host, 10)
    assert run.dump["lost"] == (host.name == "ggml_host")


def test_ten_thousand_threads_lose_nothing(product, profiled, host):
    threads = 300 if product.is_sanitized else 10_000
    # Memory that is kept for the next thread makes it ten times as quick.
    env = {"MALLOC_MMAP_MAX_": 0, "MALLOC_TRIM_THRESHOLD_": 2**31 - 1, "MALLOC_ARENA_MAX": 1}
    words = [f"passers={threads}", "rounds=1", "threads=1"]
    run = profiled(host, *words, profile="extends: binary", env=env)
    assert run.result.stdout == execute(host, "rounds=1", "threads=1").stdout
    dump = run.dump
    assert (work_done(dump), dump["lost"]) == ((threads + 1) * work_of(host, 1), 0)


@pytest.mark.parametrize(
    "command",
    [
        ["bash", "-c", "cd /proc/$$; echo fd/*; echo a | (cat); set task/*; echo $#; exit 3"],
        ["make", "-f", "/dev/null", "--eval", "all:; @echo made; exit 3"],
        [sys.executable, "-c", "import os, ssl; print(len(os.listdir('/proc/self/task')))"],
    ],
    ids=["shell", "make", "python"],
)
def test_inherited_preload_changes_nothing_and_writes_nothing(product, daemon, command):
    plain, preloaded = (execute(*command, env=env) for env in ({}, product.preload(daemon.socket)))
    assert plain.stdout and vars(plain) == vars(preloaded)
    daemon.stop()
    assert not list(daemon.output.iterdir()) and daemon.log.read_text().count("\n") == 1


def test_main_thread_that_exits_alone_still_ends_the_program(product, profiled):
    command = [product.program("ggml_host"), "threads=1", "end=pthread_exit"]
    run = profiled(*command)
    assert run.result.stdout == execute(*command).stdout != ""
    assert longest_loop(run.dump) == 10


def test_unknown_ggml_turns_the_driver_off_with_one_message(profiled, tmp_path):
    library = "int ggml_graph_compute(void *graph, void *plan) { return 41 + (graph == plan); }"
    program = """int ggml_graph_compute(void *, void *);
    int main(int c, char **v) { ggml_graph_compute(v, v); return ggml_graph_compute(v, v); }"""
    execute(
        "cc",
        "-shared",
        "-fPIC",
        "-o",
        tmp_path / "libggml.so",
        "-xc",
        "-",
        input=library,
        check=True,
    )
    execute(
        "cc",
        "-o",
        tmp_path / "program",
        "-xc",
        "-",
        "-xnone",
        tmp_path / "libggml.so",
        input=program,
        check=True,
    )
    run = profiled(tmp_path / "program", status=42)
    assert run.result.stderr.count("\n") == 1 and "is of an unknown kind" in run.result.stderr
    assert not run.output.exists()


RELOADER = """#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) {
    for (int turn = 0; turn < 20; turn++) {
        void *plugin = dlopen(argv[1], RTLD_NOW);
        ((int (*)(int, char **))dlsym(plugin, "main"))(argc, argv);
        dlclose(plugin);
        char line[512];
        int mappings = 0;
        for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
            mappings += strstr(line, "_module.so") || strstr(line, "/libggml-cpu");
        printf("%d mappings are left\\n", mappings);
    }
}"""


def test_plugin_and_its_ggml_are_really_unloaded(product, profiled, tmp_path):
    if product.is_sanitized:
        pytest.skip("the sanitizer's dlclose comes before the library's")
    execute("cc", "-o", tmp_path / "reloader", "-xc", "-", input=RELOADER, check=True)
    command = [tmp_path / "reloader", product.program("libggml_host_module.so"), "threads=1"]
    run = profiled(*command)
    assert run.result.stdout == execute(*command).stdout and "0 mappings" in run.result.stdout
    assert (work_done(run.dump), run.dump["lost"], run.dump["warnings"]) == (200, 0, [])
    assert {node["timing"] for node in run.graph["nodes"]} >= {"hook"}
