"""The size of captures and the speed of `report`, against release 0.1.0 in the same run."""

import random
import statistics
import time

from bench.ggml import DECODE_SOURCES
from bench.goals import note_figure
from bench.measure import CACHE, PRODUCT, built_release
from bench.opencl import NULL_ICD
from support.ggml_builds import compiled_ggml, link_with_ggml
from support.product import read_json

ROUNDS = 7
DISK_BYTES, TOKENS_A_SECOND = 2 << 30, 40


def capture_by(product, folder, command, env):
    profile = folder.with_suffix(".yaml")
    profile.write_text("capture: {buffer: 128MiB}\ndumps: {format: binary}\n")
    result = product.graphtap(
        "run", "-p", profile, "-o", folder, "--", *command, env=env, check=True
    )
    assert ", 0 lost" in result.stderr, result.stderr
    return next(folder.glob("*/capture.gtap"))


def timings_in(capture):
    graphs = read_json(PRODUCT, capture)["graphs"]
    return sum(node.get("timed_runs", 0) for graph in graphs for node in graph["nodes"]), sum(
        graph["runs"] for graph in graphs
    )


def captures_of(folder, command, env=None):
    """Each release reads a capture that it has made itself."""
    products = {"now": PRODUCT, "now again": PRODUCT, "release": built_release()}
    folder.mkdir()
    return {
        name: (product, capture_by(product, folder / name, command, env))
        for name, product in products.items()
    }


def compare_sizes(row, captures):
    now, again, release = (
        capture.stat().st_size / timings_in(capture)[0] for _, capture in captures.values()
    )
    print(f"  {'on disk':24}{now:9.2f} bytes for each timing; {release:.2f} in the release")
    if row:
        note_figure(row, f"{now:.2f}", f"{again:.2f}", f"0.1.0: {release:.2f}")


def compare_speeds(row, captures):
    times = {name: [] for name in captures}
    for turn in range(ROUNDS):
        for name in random.Random(turn).sample(list(captures), len(captures)):
            product, capture = captures[name]
            start_s = time.perf_counter()
            product.graphtap("report", capture, check=True)
            times[name].append(time.perf_counter() - start_s)
    gain, control = (
        statistics.median(a / b for a, b in zip(times[name], times["now"], strict=True))
        for name in ("release", "now again")
    )
    rate = timings_in(captures["now"][1])[0] / statistics.median(times["now"]) / 1e6
    print(f"  {'report':24}{rate:9.1f} million timings a second; {gain:.2f} times the release's")
    note_figure(row, f"{gain:.2f} times", f"{control:.2f} times")


def bench_sizes(folder):
    host = link_with_ggml(compiled_ggml(CACHE, "native"), folder / "decode", *DECODE_SOURCES)
    for threads in (1, 2):
        print(f"\nCaptures of 1,000 tokens of the 135M shape, on {threads} of the CPUs")
        command = [host, "shape=135m", "ways=hooked", "rounds=250", f"threads={threads}"]
        captures = captures_of(folder / str(threads), command, {"LD_BIND_NOW": 1})
        compare_sizes(threads == 1 and "node bytes", captures)
        capture = captures["now"][1]
        seconds = DISK_BYTES * timings_in(capture)[1] / capture.stat().st_size / TOKENS_A_SECOND
        print(
            f"  {'2 GiB hold':24}{seconds / 3600:9.1f} hours at {TOKENS_A_SECOND} tokens a second"
        )
    print("\nCaptures of 300,000 launches on PoCL's default device")
    command = [PRODUCT.program("opencl_launch"), "launches=300000"]
    compare_sizes(
        "launch bytes", captures_of(folder / "pocl", command, {"OCL_ICD_VENDORS": "pocl.icd"})
    )


def bench_report(folder):
    print("\n`report` on 100,000 runs of a ggml graph of 242 nodes")
    host = link_with_ggml(compiled_ggml(CACHE, "native"), folder / "host", "support/ggml_host.c")
    compare_speeds(
        "report",
        captures_of(
            folder / "ggml", [host, "layers=40", "threads=1", "rounds=1", "repeats=100000"]
        ),
    )
    print("\n`report` on a million OpenCL launches")
    command = [PRODUCT.program("opencl_launch"), "launches=1000000", "pace=150"]
    compare_speeds("commands", captures_of(folder / "opencl", command, NULL_ICD))
