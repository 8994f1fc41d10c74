"""What graphtap adds to an OpenCL launch, and how fast the daemon and the model take commands.

With INTERCEPT_LAYER set to the libOpenCL.so of a build of Intel's OpenCL Intercept Layer, that is
measured side by side.
"""

import os
import random
import subprocess
import time

from bench.measure import (
    PRODUCT,
    binary_only_daemon,
    cost_of,
    instructions_in,
    print_comparison,
    totals,
    under_callgrind,
)

NULL_ICD = {"OCL_ICD_VENDORS": str(PRODUCT.program("libnull_icd.so"))}
ARMED = "armed"


def variants(daemon, folder, common):
    ways = {
        "plain": {},
        "plain again (A/A)": {},
        "off": PRODUCT.preload(daemon.socket.with_name("none")),
        ARMED: {},
        "capturing": PRODUCT.preload(daemon.socket),
    }
    if peer := os.environ.get("INTERCEPT_LAYER"):
        timing = {
            "LD_PRELOAD": peer,
            "CLI_DumpDir": str(folder / "peer"),
            "CLI_SuppressLogging": "1",
            "CLI_DevicePerformanceTiming": "1",
        }
        ways |= {
            "peer, totals": timing,
            "peer, trace": timing | {"CLI_ChromePerformanceTiming": "1"},
        }
    return {name: os.environ | common | added for name, added in ways.items()}


def launch(folder, name, command, environment):
    """The output and the errors. An armed program is one whose daemon has gone."""
    if name != ARMED:
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, check=True
        )
        return result.stdout, result.stderr
    with binary_only_daemon(folder / "armed") as daemon:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        host = subprocess.Popen(
            [*command, "pause=0"],
            env=environment | PRODUCT.preload(daemon.socket),
            text=True,
            **pipes,
        )
        while host.stderr.readline() not in ("paused\n", ""):
            continue
    time.sleep(0.4)  # until the library has noticed
    return host.communicate("\n")


def wall_times(folder, daemon, common, launches, rounds):
    ways = variants(daemon, folder, common)
    command = [PRODUCT.program("opencl_launch"), f"launches={launches}"]
    times = {name: [] for name in ways}
    for turn in range(rounds):
        for name in random.Random(turn).sample(list(ways), len(ways)):
            times[name].append(float(launch(folder, name, command, ways[name])[0].split()[0]))
    return times


def bench_pocl(folder):
    print("\nOpenCL: launches on PoCL's basic device, 15 rounds of 50,000")
    with binary_only_daemon(folder) as daemon:
        times = wall_times(
            folder, daemon, {"POCL_DEVICES": "basic", "OCL_ICD_VENDORS": "pocl.icd"}, 50000, 15
        )
        daemon_ns = daemon.cpu_time_ns()
    timings, runs, size = totals(daemon)
    print_comparison(times, "launch")
    print(f"  {'daemon CPU time':24}{daemon_ns / runs / 1000:9.2f} us for each launch")
    print(f"  {'on disk':24}{size / timings:9.1f} bytes for each launch")


def instructions(folder, name, environment, launches):
    command = [PRODUCT.program("opencl_launch"), f"launches={launches}", "settle=1500"]
    return instructions_in(launch(folder, name, under_callgrind(folder, *command), environment)[1])


def bench_null_icd(folder):
    print("\nOpenCL: each launch on a null ICD: instructions by callgrind, and wall time")
    with binary_only_daemon(folder) as daemon:
        counts = {
            name: (instructions(folder, name, env, 60000) - instructions(folder, name, env, 10000))
            / 50000
            for name, env in variants(daemon, folder, NULL_ICD).items()
        }
        times = {
            name: min(series)
            for name, series in wall_times(folder, daemon, NULL_ICD, 50000, 7).items()
        }
    totals(daemon)
    plain, plain_ns = counts.pop("plain"), times["plain"]
    print(f"  {'plain':24}{plain:9.0f}{plain_ns:9.0f} ns")
    for name, count in counts.items():
        print(f"  {name:24}{count - plain:+9.0f}{times[name] - plain_ns:+9.0f} ns")


def capture_of(folder, launches):
    """The capture, and the daemon's CPU seconds."""
    folder.mkdir()
    (folder / "roomy.yaml").write_text("capture: {buffer: 64MiB}\ndumps: {format: binary}\n")
    with binary_only_daemon(folder, folder / "roomy.yaml") as daemon:
        command = [PRODUCT.program("opencl_launch"), f"launches={launches}", "pace=150"]
        idle_ns = daemon.cpu_time_ns()
        launch(folder, "capturing", command, os.environ | NULL_ICD | PRODUCT.preload(daemon.socket))
        time.sleep(0.3)
        seconds = (daemon.cpu_time_ns() - idle_ns) / 1e9
    totals(daemon)
    return daemon.captures()[0], seconds


def bench_opencl_daemon(folder):
    print("\nOpenCL: commands a second on one core, and the replay's peak memory")
    for launches in (10**6, 10**7):
        capture, written_s = capture_of(folder / str(launches), launches)
        replayed_s, memory = cost_of(PRODUCT.cli, "dump", capture, "-f", "summary")
        print(
            f"  {launches:>12,} commands   written {launches / written_s / 1e6:5.1f} million"
            f"   replayed {launches / replayed_s / 1e6:5.1f} million   {memory / 2**20:5.1f} MiB"
        )
