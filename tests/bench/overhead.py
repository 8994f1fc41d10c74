"""Measures what graphtap adds on both runtimes. Every figure compares runs made in turn."""

import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support.ggml_builds import compiled_ggml, link_with_ggml
from support.product import Daemon, Product, read_json

PRODUCT = Product(Path(os.environ["GRAPHTAP_TEST_BUILD"]))
CACHE = Path(os.environ["GRAPHTAP_TEST_CACHE"])
DECODE_SOURCES = ("bench/ggml_decode.c", "bench/bypass.c")
PROCESSES = 6


def time_of(command, environment):
    return int(subprocess.check_output(command, env={**os.environ, **environment}))


def compare(command, variants, rounds):
    """Each variant's times, from rounds that run all variants in a random order."""
    order = list(variants)
    times = {name: [] for name in order}
    for turn in range(rounds):
        random.Random(turn).shuffle(order)
        for name in order:
            times[name].append(time_of(command, variants[name]))
    return times


def added_percent(times, name):
    """The median over the rounds, and its standard error."""
    ratios = [100 * (a / b - 1) for a, b in zip(times[name], times["plain"], strict=True)]
    low, _, high = statistics.quantiles(ratios, n=4)
    return statistics.median(ratios), 0.93 * (high - low) / len(ratios) ** 0.5


def environments(daemon, common):
    return {
        "plain": common,
        "plain again (A/A)": common,
        "preloaded, no daemon": common | PRODUCT.preload(daemon.socket.with_name("none")),
        "capturing": common | PRODUCT.preload(daemon.socket),
    }


def print_comparison(times, unit):
    print(f"  {'plain':24}{statistics.median(times['plain']) / 1000:9.2f} us for each {unit}")
    for name in list(times)[1:]:
        print("  {:24}{:+9.2f}% ± {:.2f}".format(name, *added_percent(times, name)))


def totals(daemon):
    """Node timings, runs and bytes of all the daemon's captures. Nothing may be lost."""
    timings = runs = size = 0
    for capture in daemon.output.glob("*/capture.gtap"):
        dump = read_json(PRODUCT, capture)
        if dump["lost"]:
            sys.exit(f"{capture} lost {dump['lost']} runs or commands, so the figures mean nothing")
        runs += sum(graph["runs"] for graph in dump["graphs"])
        timings += sum(n.get("timed_runs", 0) for graph in dump["graphs"] for n in graph["nodes"])
        size += capture.stat().st_size
    return timings, runs, size


def binary_only_daemon(folder):
    folder.mkdir(exist_ok=True)
    return Daemon(PRODUCT, folder, "--config", "binary")


def decode(host, environment, arguments):
    """Times by way of computing, and the host's peak memory in bytes."""
    environment = {**os.environ, **environment, "LD_BIND_NOW": "1"}
    result = subprocess.run(
        [host, *arguments], env=environment, capture_output=True, text=True, check=True
    )
    rows = [map(int, line.split()) for line in result.stdout.splitlines()]
    ways = ("plain", "plain again (A/A)", "hooks", "eval callback")
    return dict(zip(ways, zip(*rows, strict=True), strict=True)), 1024 * int(
        result.stderr.split()[-2]
    )


def decode_in_turns(host, environment, rounds, arguments):
    """Several processes, since where a process's memory lies shifts its figures a little."""
    parts = [
        decode(host, environment, [f"rounds={rounds // PROCESSES}", *arguments])[0]
        for _ in range(PROCESSES)
    ]
    return {way: [time_ns for part in parts for time_ns in part[way]] for way in parts[0]}


def bench_ggml(folder, rounds, *arguments):
    print(f"\nggml: decoding on 2 threads, {' '.join(arguments)}, {rounds} rounds", flush=True)
    host = link_with_ggml(compiled_ggml(CACHE, "native"), folder / "decode", *DECODE_SOURCES)
    with binary_only_daemon(folder / "mixed") as daemon:
        times = decode_in_turns(host, PRODUCT.preload(daemon.socket), rounds, arguments)
    totals(daemon)
    # Medians hide the daemon's bursts, so its CPU time is added: with every core busy, that is the
    # program's loss. It is taken while every token is captured, as it would be in use.
    with binary_only_daemon(folder / "hooked") as daemon:
        idle_ns = daemon.cpu_time_ns()
        _, memory = decode(
            host,
            PRODUCT.preload(daemon.socket),
            [f"rounds={rounds // 4}", "ways=hooked", *arguments],
        )
        daemon_ns = daemon.cpu_time_ns() - idle_ns
    timings, runs, size = totals(daemon)
    off = decode_in_turns(host, PRODUCT.preload(folder / "none"), rounds // 2, arguments)
    _, plain_memory = decode(host, {}, ["rounds=1", *arguments])

    daemon_percent = 100 * daemon_ns / runs / statistics.median(times["plain"])
    total = added_percent(times, "hooks")[0] + daemon_percent
    advantage = added_percent(times, "eval callback")[0] / total
    print_comparison(times, "token")
    print("  {:24}{:+9.2f}% ± {:.2f}".format("hooks with no daemon", *added_percent(off, "hooks")))
    print(f"  {'daemon CPU time':24}{daemon_percent:+9.2f}%")
    print(f"  {'hooks and daemon':24}{total:+9.2f}%, or 1/{advantage:.0f} of the eval callback")
    print(f"  {'on disk':24}{size / timings:9.1f} bytes for each timing")
    print(f"  {'memory in the host':24}{(memory - plain_memory) / 2**20:+9.1f} MiB")


def bench_start(folder):
    print("\nA program that uses neither runtime, 1,000 starts")
    times = {"plain": [], "preloaded": []}
    with binary_only_daemon(folder) as daemon:
        for turn in range(2000):
            name = list(times)[turn % 2]
            environment = PRODUCT.preload(daemon.socket) if name == "preloaded" else {}
            start_ns = time.perf_counter_ns()
            os.waitpid(os.posix_spawn("/bin/true", ["true"], environment), 0)
            times[name].append(time.perf_counter_ns() - start_ns)
    plain, preloaded = (statistics.median(series) / 1e6 for series in times.values())
    print(f"  {'plain':24}{plain:9.2f} ms\n  {'preloaded':24}{preloaded - plain:+9.2f} ms")


def bench_pocl(folder):
    print("\nOpenCL: launches on PoCL's basic device, 15 rounds of 50,000")
    command = [PRODUCT.program("opencl_launch"), "launches=50000"]
    with binary_only_daemon(folder) as daemon:
        times = compare(command, environments(daemon, {"POCL_DEVICES": "basic"}), 15)
        daemon_ns = daemon.cpu_time_ns()
    timings, runs, size = totals(daemon)
    print_comparison(times, "launch")
    print(f"  {'daemon CPU time':24}{daemon_ns / runs / 1000:9.2f} us for each launch")
    print(f"  {'on disk':24}{size / timings:9.1f} bytes for each launch")


def instructions(folder, environment, launches):
    command = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={folder}/callgrind.out"]
    command += [PRODUCT.program("opencl_launch"), f"launches={launches}", "settle=1500"]
    environment = {
        **os.environ,
        **environment,
        "OCL_ICD_VENDORS": str(PRODUCT.program("libnull_icd.so")),
    }
    report = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return int(re.search(r"Collected : (\d+)", report.stderr)[1])


def bench_null_icd(folder):
    print("\nOpenCL: instructions for each launch, on a null ICD under callgrind")
    with binary_only_daemon(folder) as daemon:
        counts = {
            name: (instructions(folder, env, 60000) - instructions(folder, env, 10000)) / 50000
            for name, env in environments(daemon, {}).items()
        }
    totals(daemon)
    plain = counts.pop("plain")
    print(f"  {'plain':24}{plain:9.0f}")
    for name, count in counts.items():
        print(f"  {name:24}{count - plain:+9.0f}")


BENCHMARKS = {
    "tiny": lambda folder: bench_ggml(folder, 2400, "shape=tiny", "burst=4"),
    "135m": lambda folder: bench_ggml(folder, 600, "shape=135m", "burst=2"),
    "changing": lambda folder: bench_ggml(folder, 600, "shape=135m", "shapes=changing"),
    "start": bench_start,
    "pocl": bench_pocl,
    "null-icd": bench_null_icd,
}


def main(names):
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"no benchmark {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}")
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            BENCHMARKS[name](Path(folder))
            sys.stdout.flush()


if __name__ == "__main__":
    main(sys.argv[1:])
