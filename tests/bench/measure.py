"""What the benchmarks share. Every figure compares runs made in turn."""

import io
import os
import re
import shutil
import statistics
import subprocess
import sys
import tarfile
import time
from pathlib import Path

from support.product import Daemon, Product, execute, read_json

PRODUCT = Product(Path(os.environ["GRAPHTAP_TEST_BUILD"]))
CACHE = Path(os.environ["GRAPHTAP_TEST_CACHE"])
RELEASE = "2ee01a1b6894287a32f2a8f08eb6fea981630c03"  # 0.1.0
CONTROL = "plain again (A/A)"


def built_release():
    source = CACHE / f"release-{RELEASE[:7]}"
    release = Product(source / "build")
    if not release.cli.exists():
        archive = subprocess.check_output(
            ["git", "archive", RELEASE], cwd=Path(__file__).parents[2]
        )
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(source)
        execute("cmake", "-GNinja", "-S", source, "-B", release.build, check=True)
        execute("cmake", "--build", release.build, check=True)
    return release


def added_percent(times, name):
    """The median over the rounds, and its standard error."""
    ratios = [100 * (a / b - 1) for a, b in zip(times[name], times["plain"], strict=True)]
    low, _, high = statistics.quantiles(ratios, n=4)
    return statistics.median(ratios), 0.93 * (high - low) / len(ratios) ** 0.5


def show_percent(times, name):
    return "{:+.2f}% ± {:.2f}".format(*added_percent(times, name))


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


def status_number(daemon, name):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(rf"\n{name}:\s+(\d+)", status)[1])


def captured(folder, *command, env=None):
    shutil.rmtree(folder, ignore_errors=True)
    execute(PRODUCT.cli, "run", "-p", "binary", "-o", folder, "--", *command, env=env, check=True)
    return folder


def binary_only_daemon(folder, profile="binary", product=PRODUCT):
    folder.mkdir(exist_ok=True)
    return Daemon(product, folder, "--config", profile)


def under_callgrind(folder, *command):
    return [
        "valgrind",
        "--tool=callgrind",
        f"--callgrind-out-file={folder}/callgrind.out",
        *command,
    ]


def instructions_in(log):
    return int(re.search(r"Collected : (\d+)", log)[1])


def cost_of(*command):
    """The seconds and the peak memory in bytes of a command, at its best of three."""
    costs = []
    for _ in range(3):
        words = ["/usr/bin/time", "-f", "%M", *map(str, command)]
        start_s = time.perf_counter()
        result = subprocess.run(
            words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
        )
        costs.append((time.perf_counter() - start_s, 1024 * int(result.stderr.split()[-1])))
    return min(costs)
