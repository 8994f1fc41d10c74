"""All that a program had published is in a readable capture, however it behaves."""

import signal

import pytest

from support.product import execute


def longest_loop(dump):
    return max(graph["runs"] for graph in dump["graphs"])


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
