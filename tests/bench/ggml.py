"""What graphtap adds to decoding on ggml, and to a program that uses neither runtime."""

import os
import statistics
import subprocess
import time
from collections import defaultdict

from bench.goals import note_figure
from bench.measure import (
    CACHE,
    CONTROL,
    PRODUCT,
    added_percent,
    binary_only_daemon,
    built_release,
    print_comparison,
    show_percent,
    totals,
)
from support.ggml_builds import compiled_ggml, link_with_ggml
from support.product import started

DECODE_SOURCES = ("bench/ggml_decode.c", "bench/bypass.c")
PROCESSES = 6
DAEMON_SECONDS = 8


def decode(host, environment, arguments):
    """Times by way of computing, and the host's peak memory in bytes."""
    environment = {**os.environ, **environment, "LD_BIND_NOW": "1"}
    result = subprocess.run(
        [host, *arguments], env=environment, capture_output=True, text=True, check=True
    )
    rows = [map(int, line.split()) for line in result.stdout.splitlines()]
    ways = ("plain", CONTROL, "hooks", "eval callback")
    return dict(zip(ways, zip(*rows, strict=True), strict=True)), 1024 * int(
        result.stderr.split()[-2]
    )


def decode_in_turns(host, environments, rounds, arguments):
    """The times for each environment. Each has several processes, since where a process's memory
    lies shifts its figures a little."""
    results = [defaultdict(list) for _ in environments]
    for _ in range(PROCESSES):
        for times, environment in zip(results, environments, strict=True):
            part, _ = decode(host, environment, [f"rounds={rounds // PROCESSES}", *arguments])
            for way in part:
                times[way] += part[way]
    return results


def daemon_cost(folder, product, host, arguments):
    """Medians hide the daemon's bursts, so its CPU time and its workers' are added: with every core
    busy, that is the program's loss. Gives that for each token, while every token is captured."""
    with binary_only_daemon(folder, product=product) as daemon:
        env = product.preload(daemon.socket) | {"LD_BIND_NOW": 1}
        with started(host, "rounds=1000000", "ways=hooked", *arguments, env=env) as process:
            time.sleep(2)
            first_ns, first = daemon.cpu_time_ns(with_workers=True), daemon.row(process)["recorded"]
            time.sleep(DAEMON_SECONDS)
            used_ns = daemon.cpu_time_ns(with_workers=True) - first_ns
            return used_ns / (daemon.row(process)["recorded"] - first)


def bench_ggml(folder, row, rounds, *arguments):
    print(f"\nggml: decoding on 2 threads, {' '.join(arguments)}, {rounds} rounds", flush=True)
    host = link_with_ggml(compiled_ggml(CACHE, "native"), folder / "decode", *DECODE_SOURCES)
    release = built_release()
    with (
        binary_only_daemon(folder / "now") as daemon,
        binary_only_daemon(folder / "release", product=release) as old_daemon,
    ):
        environments = [
            PRODUCT.preload(daemon.socket),
            release.preload(old_daemon.socket),
            PRODUCT.preload(folder / "none"),
        ]
        times, old_times, off = decode_in_turns(host, environments, rounds, arguments)
        memory, plain_memory = (
            decode(host, env, ["rounds=1", "ways=hooked", *arguments])[1]
            for env in (environments[0], {})
        )
    totals(daemon)
    percent_per_ns = 100 / statistics.median(times["plain"])
    daemon_percent = percent_per_ns * daemon_cost(folder / "all", PRODUCT, host, arguments)
    old_percent = percent_per_ns * daemon_cost(folder / "old", release, host, arguments)

    total = added_percent(times, "hooks")[0] + daemon_percent
    old_total = added_percent(old_times, "hooks")[0] + old_percent
    callback = added_percent(times, "eval callback")[0]
    print_comparison(times, "token")
    print("  {:24}{:+9.2f}% ± {:.2f}".format("hooks with no daemon", *added_percent(off, "hooks")))
    print("  {:24}{:+9.2f}% ± {:.2f}".format("hooks of 0.1.0", *added_percent(old_times, "hooks")))
    print(f"  {'daemon CPU time':24}{daemon_percent:+9.2f}%; {old_percent:+.2f}% in 0.1.0")
    print(f"  {'hooks and daemon':24}{total:+9.2f}%, or 1/{callback / total:.0f} of the callback")
    print(f"  {'memory in the host':24}{(memory - plain_memory) / 2**20:+9.1f} MiB")
    peers = f"eval callback: {callback:+.0f}%; 0.1.0: {old_total:+.2f}%"
    note_figure(row, f"{total:+.2f}%", show_percent(times, CONTROL), peers)
    note_figure(f"{row} off", show_percent(off, "hooks"), show_percent(off, CONTROL))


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
