"""How well `diff` tells change from noise, on a quiet machine and beside a busy loop."""

import dataclasses
import sys
from collections import Counter
from contextlib import nullcontext

from bench.measure import CACHE, PRODUCT, captured
from support.product import read_json, started
from support.random_llama import TINY, write_model
from support.reports import changes, diff_of

PAIRS = 20
GRAPH = ["layers=8", "tokens=4", "rounds=400"]
COLUMNS = ("equal: fail", "cannot tell", "false node", "+20%: found", "twofold: pass")


def gate(before, after):
    return PRODUCT.graphtap("diff", before, after, "--fail-above", 10).returncode


def judge_equal(counts, before, after):
    status, diff = gate(before, after), diff_of(PRODUCT, before, after)
    counts["equal: fail"] += status == 3
    counts["cannot tell"] += status == 4
    counts["false node"] += any("op" in change for change in changes(diff, "slower", "faster"))


def judge_op(counts, folder, op, amount, threads):
    def capture(name, factor):
        words = [*GRAPH, f"threads={threads}", f"{op}={round(amount * factor)}"]
        return captured(folder / name, PRODUCT.program("ggml_host"), *words)

    before = capture("before", 1)
    judge_equal(counts, before, capture("equal", 1))
    slower = changes(diff_of(PRODUCT, before, capture("slower", 1.2)), "slower")
    counts["+20%: found"] += any(change.get("op") == "MAP_CUSTOM1" for change in slower)
    (graph,) = read_json(PRODUCT, before)["graphs"]
    (node,) = (node for node in graph["nodes"] if node["op"] == "MAP_CUSTOM1")
    doubled = capture("twofold", 1 + graph["time_ns"] / node["time_ns"])
    counts["twofold: pass"] += gate(before, doubled) == 0


def judge_llama(counts, folder, models, threads):
    def capture(name, model):
        words = ["-m", model, "-p", 0, "-n", 64, "-r", 3, "-t", threads, "-fa", 1]
        return captured(folder / name, CACHE / "llama.cpp-9222/bin/llama-bench", *words)

    before = capture("before", models[0])
    judge_equal(counts, before, capture("equal", models[0]))
    counts["twofold: pass"] += gate(before, capture("twofold", models[1])) == 0


def bench_diff(folder):
    deeper = dataclasses.replace(TINY, layers=2 * TINY.layers)
    models = write_model(folder / "tiny.gguf"), write_model(folder / "deeper.gguf", deeper)
    cases = {
        "an op that waits for the clock, 2 threads": (judge_op, "spin", 200, 2),
        "an op of serial arithmetic, 2 threads": (judge_op, "steps", 100_000, 2),
        "an op of serial arithmetic, 1 thread": (judge_op, "steps", 100_000, 1),
        "llama-bench, 1 thread": (judge_llama, models, 1),
    }
    for is_busy in (False, True):
        print(f"\nOf {PAIRS} pairs of processes, {'beside a busy loop' if is_busy else 'quiet'}")
        print(f"  {'':42}" + "".join(f"{column:>15}" for column in COLUMNS))
        with started(sys.executable, "-c", "while True: pass") if is_busy else nullcontext():
            for title, (judge, *arguments) in cases.items():
                counts = Counter()
                for pair in range(PAIRS):
                    judge(counts, folder / f"{is_busy} {title} {pair}", *arguments)
                cells = (f"{counts.get(column, '-'):>15}" for column in COLUMNS)
                print(f"  {title:42}" + "".join(cells), flush=True)
