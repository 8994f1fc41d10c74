"""What graphtap adds to a run of ONNX Runtime, LiteRT and onert, and to their memory."""

import os
import random
import statistics
import sys
from contextlib import ExitStack, contextmanager
from subprocess import DEVNULL, PIPE, Popen

from bench.measure import CACHE, CONTROL, PRODUCT, binary_only_daemon, print_comparison, totals
from support import onnx_models, tflite_models
from support.real_models import fetch_minilm

# Equal processes differ by where their memory lies, so each way is measured in several.
PROCESSES, ROUNDS, RUNS = 24, 20, 4


@contextmanager
def worker(words, environment):
    """Gives a function that makes so many runs, and returns their median time and the memory."""
    command = ["taskset", "-c", "0", sys.executable, "-m", "bench.runtime_worker", *map(str, words)]
    with Popen(
        command, env=os.environ | environment, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, text=True
    ) as process:

        def measure(runs):
            print(runs, file=process.stdin, flush=True)
            return [int(word) for word in process.stdout.readline().split()]

        yield measure


def compare_times(folder, title, words, peers=None):
    print(f"\n{title}, {PROCESSES} processes of each kind")
    with binary_only_daemon(folder) as daemon:
        ways = {
            "plain": ([], {}),
            CONTROL: ([], {}),
            "capturing": ([], PRODUCT.preload(daemon.socket)),
        } | (peers or {})
        times = {name: [] for name in ways}
        for turn in range(PROCESSES):
            order = random.Random(turn)
            with ExitStack() as stack:
                workers = {
                    name: stack.enter_context(worker([*words, *ways[name][0]], ways[name][1]))
                    for name in order.sample(list(ways), len(ways))
                }
                rounds = [
                    {name: workers[name](RUNS)[0] for name in order.sample(list(ways), len(ways))}
                    for _ in range(ROUNDS + 1)
                ][1:]
            plain = statistics.median(one["plain"] for one in rounds)
            for name in ways:
                times[name].append(
                    plain * statistics.median(one[name] / one["plain"] for one in rounds)
                )
    totals(daemon)
    print_comparison(times, "run")


def compare_memory(folder, words):
    with (
        binary_only_daemon(folder) as daemon,
        worker(words, {}) as plain,
        worker(words, PRODUCT.preload(daemon.socket)) as capturing,
    ):
        for before, runs in ((0, 1000), (1000, 100_000)):
            added = [capturing(1000)[1] - plain(1000)[1] for _ in range(before, runs, 1000)][-1]
            print(f"  {f'after {runs:,} small runs':26}{added / 2**20:+7.2f} MiB beside the rings")
    totals(daemon)


def bench_onnxruntime(folder):
    peers = {"its own profiler": ([f"account={folder}/profile"], {})}
    compare_times(
        folder / "times",
        "ONNX Runtime: all-MiniLM-L6-v2 on 16 tokens",
        ["onnxruntime", fetch_minilm(CACHE), 16],
        peers,
    )
    compare_memory(
        folder / "memory", ["onnxruntime", onnx_models.write_network(folder / "small.onnx"), 1]
    )


def bench_tflite(folder, runtime, title, channels):
    model = tflite_models.write_network(folder / "large.tflite", side=32, channels=channels)
    compare_times(folder / "times", f"{title}: a network of 14 operations", [runtime, model, 1])
    compare_memory(
        folder / "memory",
        [runtime, tflite_models.write_network(folder / "small.tflite", side=4), 1],
    )
