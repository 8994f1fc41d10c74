"""Measures what graphtap adds on both runtimes. Every figure compares runs made in turn."""

import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from support.product import Daemon, Product, read_json

PRODUCT = Product(Path(os.environ["GRAPHTAP_TEST_BUILD"]))


def time_of(command, environment):
    return int(subprocess.check_output(command, env={**os.environ, **environment}))


def compare(command, variants, rounds):
    """Each variant's times, from rounds that run all variants in a random order."""
    order = list(variants)
    times = {name: [] for name in order}
    for turn in range(rounds):
        random.Random(turn).shuffle(order)
        for name in order:
            arguments, environment = variants[name]
            times[name].append(time_of([*command, *arguments], environment))
    return times


def added_percent(times, name):
    """The median over the rounds, and its standard error."""
    ratios = [100 * (a / b - 1) for a, b in zip(times[name], times["plain"], strict=True)]
    low, _, high = statistics.quantiles(ratios, n=4)
    return statistics.median(ratios), 0.93 * (high - low) / len(ratios) ** 0.5


def common_variants(daemon, extra=None):
    extra = extra or {}
    return {
        "plain": ([], extra),
        "plain again (A/A)": ([], extra),
        "preloaded, no daemon": ([], extra | PRODUCT.preload(daemon.socket.with_name("none"))),
        "capturing": ([], extra | PRODUCT.preload(daemon.socket)),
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
    (folder / "bench.yaml").write_text("dumps: [{format: binary}]\n")
    return Daemon(PRODUCT, folder, "--config", folder / "bench.yaml")


def measure(folder, command, rounds, unit, environment=None, more_variants=None):
    with binary_only_daemon(folder) as daemon:
        variants = common_variants(daemon, environment) | (more_variants or {})
        times = compare(command, variants, rounds)
        daemon_ns = daemon.cpu_time_ns()
    timings, runs, size = totals(daemon)
    print_comparison(times, unit)
    share = 100 * daemon_ns / runs / statistics.median(times["plain"])
    print(f"  {'daemon CPU time':24}{share:9.2f}% of a {unit}; on busy cores it is in the above")
    print(f"  {'on disk':24}{size / timings:9.1f} bytes for each timing")


def bench_ggml(folder, shape, tokens, rounds):
    print(f"\nggml: decoding on 2 threads, {shape} shape, {rounds} rounds of {tokens} tokens")
    command = [PRODUCT.program("ggml_decode"), f"shape={shape}", f"tokens={tokens}"]
    measure(folder, command, rounds, "token", None, {"eval callback": (["callback=eval"], {})})


def bench_pocl(folder):
    print("\nOpenCL: launches on PoCL's basic device, 15 rounds of 50,000")
    command = [PRODUCT.program("opencl_launch"), "launches=50000"]
    measure(folder, command, 15, "launch", {"POCL_DEVICES": "basic"})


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
            for name, (_, env) in common_variants(daemon).items()
        }
    totals(daemon)
    plain = counts.pop("plain")
    print(f"  {'plain':24}{plain:9.0f}")
    for name, count in counts.items():
        print(f"  {name:24}{count - plain:+9.0f}")


BENCHMARKS = {
    "tiny": lambda folder: bench_ggml(folder, "tiny", 1000, 40),
    "135m": lambda folder: bench_ggml(folder, "135m", 80, 30),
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
