"""The daemon with many processes, a large dump, and nothing to do."""

import os
import time
from contextlib import ExitStack

from bench.measure import PRODUCT, binary_only_daemon, status_number, totals
from support.product import Daemon, execute, paused, started


def footprint(daemon):
    descriptors = len(os.listdir(f"/proc/{daemon.process.pid}/fd"))
    return f"{status_number(daemon, 'VmRSS') / 1024:.1f} MiB, {descriptors} descriptors"


def bench_crowd(folder):
    print("\n200 processes at once, with 500 runs each")
    command = [PRODUCT.program("ggml_host"), "threads=1", "rounds=500", "pause=1"]
    with binary_only_daemon(folder) as daemon, ExitStack() as stack:
        env = PRODUCT.preload(daemon.socket)
        processes = [stack.enter_context(paused(*command, env=env)) for _ in range(200)]
        print(f"  the daemon, with all attached: {footprint(daemon)}")
        for process in processes:
            print(file=process.stdin, flush=True)
        for process in processes:
            process.wait()
    print(f"  {totals(daemon)[1]:,} runs captured, none lost")


def bench_large_dump(folder):
    print("\nA busy process, while a graph of 500,000 nodes is dumped")
    (folder / "large.yaml").write_text("match: {program: api_host}\ncapture: {buffer: 256MiB}")
    with Daemon(PRODUCT, folder, "--config", folder / "large.yaml") as daemon:
        env = PRODUCT.preload(daemon.socket)
        command = [PRODUCT.program("ggml_host"), "threads=1", "rounds=1", "repeats=1000000000"]
        with started(*command, env=env) as busy:
            execute(PRODUCT.program("api_host"), "layers=100000", env=env, check=True)
            start_s = time.perf_counter()
            daemon.wait_for_log("finished")
            row = daemon.row(busy)
            print(f"  the dump took {time.perf_counter() - start_s:.1f} s")
    print(f"  the other process had {row['recorded']:,} runs recorded and {row['lost']} lost")


def bench_turnover(folder):
    print("\n10,000 short processes, one after the other")
    with binary_only_daemon(folder) as daemon:
        for count in range(1, 10_001):
            execute(PRODUCT.program("api_host"), "layers=1", env=PRODUCT.preload(daemon.socket))
            if count in (100, 1_000, 10_000):
                daemon.wait_for_log("finished", count)
                print(f"  after {count:>6,}: {footprint(daemon)}")


def bench_idle(folder):
    print("\nAn idle daemon with no watchdog, for 10 seconds after a capture")
    with Daemon(PRODUCT, folder, "--metrics", folder / "graphtap.prom") as daemon:
        execute(PRODUCT.program("ggml_host"), env=PRODUCT.preload(daemon.socket), check=True)
        daemon.wait_for_log("finished")
        time.sleep(1)
        before = status_number(daemon, "voluntary_ctxt_switches")
        time.sleep(10)
        wakes = status_number(daemon, "voluntary_ctxt_switches") - before
        print(f"  {footprint(daemon)}, {wakes} wake-ups")
