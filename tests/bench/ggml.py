"""What graphtap adds to decoding on ggml, and to a program that uses neither runtime."""

import os
import statistics
import subprocess
import time

from bench.goals import note_figure
from bench.measure import (
    CACHE,
    CONTROL,
    PRODUCT,
    added_percent,
    binary_only_daemon,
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


def decode_in_turns(host, environment, rounds, arguments):
    """Several processes, since where a process's memory lies shifts its figures a little."""
    parts = [
        decode(host, environment, [f"rounds={rounds // PROCESSES}", *arguments])[0]
        for _ in range(PROCESSES)
    ]
    return {way: [time_ns for part in parts for time_ns in part[way]] for way in parts[0]}


def bench_ggml(folder, row, rounds, *arguments):
    print(f"\nggml: decoding on 2 threads, {' '.join(arguments)}, {rounds} rounds", flush=True)
    host = link_with_ggml(compiled_ggml(CACHE, "native"), folder / "decode", *DECODE_SOURCES)
    with binary_only_daemon(folder / "mixed") as daemon:
        times = decode_in_turns(host, PRODUCT.preload(daemon.socket), rounds, arguments)
    totals(daemon)
    # Medians hide the daemon's bursts, so its CPU time and its follower's are added: with every
    # core busy, that is the program's loss. It is taken while every token is captured.
    with binary_only_daemon(folder / "hooked") as daemon:
        env, hooked = PRODUCT.preload(daemon.socket), ["ways=hooked", *arguments]
        _, memory = decode(host, env, ["rounds=1", *hooked])
        daemon.wait_for_log("finished")
        with started(host, "rounds=1000000", *hooked, env=env | {"LD_BIND_NOW": 1}) as process:
            time.sleep(2)
            first_ns, first = daemon.cpu_time_ns(with_workers=True), daemon.row(process)["recorded"]
            time.sleep(DAEMON_SECONDS)
            daemon_ns = daemon.cpu_time_ns(with_workers=True) - first_ns
            daemon_ns /= daemon.row(process)["recorded"] - first
    timings, _, size = totals(daemon)
    off = decode_in_turns(host, PRODUCT.preload(folder / "none"), rounds // 2, arguments)
    _, plain_memory = decode(host, {}, ["rounds=1", *arguments])

    daemon_percent = 100 * daemon_ns / statistics.median(times["plain"])
    total = added_percent(times, "hooks")[0] + daemon_percent
    advantage = added_percent(times, "eval callback")[0] / total
    print_comparison(times, "token")
    print("  {:24}{:+9.2f}% ± {:.2f}".format("hooks with no daemon", *added_percent(off, "hooks")))
    print(f"  {'daemon CPU time':24}{daemon_percent:+9.2f}%")
    print(f"  {'hooks and daemon':24}{total:+9.2f}%, or 1/{advantage:.0f} of the eval callback")
    print(f"  {'on disk':24}{size / timings:9.1f} bytes for each timing")
    print(f"  {'memory in the host':24}{(memory - plain_memory) / 2**20:+9.1f} MiB")
    callback = f"eval callback: {added_percent(times, 'eval callback')[0]:+.0f}%"
    note_figure(row, f"{total:+.2f}%", show_percent(times, CONTROL), callback)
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
