"""How fast captures are replayed and dumped, and how that grows with the nodes and the runs."""

import os
import subprocess

from bench.measure import CACHE, PRODUCT, binary_only_daemon, cost_of, totals
from support.ggml_builds import compiled_ggml, link_with_ggml

FORMATS = (
    ["-f", "dot"],
    ["--style", "operands"],
    ["--style", "ssa"],
    ["--style", "table"],
    ["-f", "json"],
    ["-f", "csv"],
)


def capture_of(folder, *command):
    """The capture, and how many node timings it holds."""
    folder.mkdir()
    (folder / "roomy.yaml").write_text("capture: {buffer: 128MiB}\ndumps: {format: binary}\n")
    with binary_only_daemon(folder, folder / "roomy.yaml") as daemon:
        subprocess.run(
            command,
            env=os.environ | PRODUCT.preload(daemon.socket),
            capture_output=True,
            check=True,
        )
    return daemon.captures()[0], totals(daemon)[0]


def bench_replay(folder):
    print("\nReplay of a ggml graph of 242 nodes")
    host = link_with_ggml(compiled_ggml(CACHE, "native"), folder / "host", "support/ggml_host.c")
    for runs in (20_000, 200_000):
        capture, timings = capture_of(
            folder / str(runs), host, "layers=40", "threads=1", "rounds=1", f"repeats={runs}"
        )
        for verb, *options in (["dump", "-f", "summary"], ["report"], ["diff", capture]):
            seconds, memory = cost_of(PRODUCT.cli, verb, capture, *options)
            print(
                f"  {verb:8}{runs:>8,} runs{seconds:7.2f} s"
                f"{timings / seconds / 1e6:7.1f} million timings a second{memory / 2**20:7.1f} MiB"
            )


def bench_graphs(folder):
    print("\n`report` on 3,000 graphs of 300 nodes")
    load = PRODUCT.program("load")
    for label, *arguments in (
        ("of other ops, 1 run each", "stages", 3000, 1, 300, 1000),
        ("of other ops, 30 runs each", "stages", 3000, 30, 300, 100),
        ("of other shapes", "lengths", 3000, 300, 1000),
    ):
        capture, _ = capture_of(folder / label, load, *map(str, arguments))
        seconds, memory = cost_of(PRODUCT.cli, "report", capture)
        print(
            f"  {label:28}{seconds:7.2f} s{memory / 2**20:7.1f} MiB"
            f"{memory / 900_000:7.0f} bytes a node"
        )


def bench_dumps(folder):
    print("\nDumps of a graph of 10,000 nodes, and of 100,000")
    host = PRODUCT.program("api_host")
    captures = [
        capture_of(folder / str(layers), host, f"layers={layers}")[0] for layers in (2_000, 20_000)
    ]
    for arguments in (*FORMATS, ["-f", "dot", "--set", "fold: none"], ["-f", "trace"]):
        costs = [cost_of(PRODUCT.cli, "dump", capture, *arguments) for capture in captures]
        print(
            f"  {' '.join(arguments):24}"
            + "".join(f"{seconds:7.2f} s{memory / 2**20:6.0f} MiB" for seconds, memory in costs)
        )
