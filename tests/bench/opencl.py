"""What graphtap adds to an OpenCL launch, and how fast the daemon and the model take commands.

With INTERCEPT_LAYER set to the libOpenCL.so of a build of Intel's OpenCL Intercept Layer, that is
measured side by side.
"""

import os
import random
import subprocess
import time

from bench.goals import note_figure
from bench.measure import (
    CONTROL,
    PRODUCT,
    binary_only_daemon,
    cost_of,
    instructions_in,
    print_comparison,
    show_percent,
    status_number,
    totals,
    under_callgrind,
)
from support.product import execute
from support.reports import report_of

NULL_ICD = {"OCL_ICD_VENDORS": str(PRODUCT.program("libnull_icd.so"))}
ARMED, PEER = "armed", "peer, totals"


def variants(daemon, folder, common):
    ways = {
        "plain": {},
        CONTROL: {},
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
            PEER: timing,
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
    command = ["taskset", "-c", "0", PRODUCT.program("opencl_launch"), f"launches={launches}"]
    return times_in_turn(folder, variants(daemon, folder, common), command, rounds)


def times_in_turn(folder, ways, command, rounds):
    times = {name: [] for name in ways}
    for turn in range(rounds):
        for name in random.Random(turn).sample(list(ways), len(ways)):
            times[name].append(float(launch(folder, name, command, ways[name])[0].split()[0]))
    return times


def bench_pocl(folder):
    print("\nOpenCL: launches on PoCL's basic device, 61 rounds of 50,000 on one CPU")
    with binary_only_daemon(folder) as daemon:
        times = wall_times(
            folder, daemon, {"POCL_DEVICES": "basic", "OCL_ICD_VENDORS": "pocl.icd"}, 50000, 61
        )
        daemon_ns = daemon.cpu_time_ns()
    timings, _, _ = totals(daemon)
    print_comparison(times, "launch")
    print(f"  {'daemon CPU time':24}{daemon_ns / timings / 1000:9.2f} us for each launch")
    peer = f"Intercept Layer: {show_percent(times, PEER)}" if PEER in times else "-"
    note_figure("pocl", show_percent(times, "capturing"), show_percent(times, CONTROL), peer)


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
    peer = f"Intercept Layer: {counts[PEER] - plain:.0f}" if PEER in counts else "-"
    note_figure(
        "instructions", f"{counts['capturing'] - plain:.0f}", f"{counts[CONTROL] - plain:.0f}", peer
    )


def capture_of(folder, program, *words):
    """The capture, and the daemon's CPU seconds and peak memory in bytes."""
    folder.mkdir()
    (folder / "roomy.yaml").write_text("capture: {buffer: 64MiB}\ndumps: {format: binary}\n")
    with binary_only_daemon(folder, folder / "roomy.yaml") as daemon:
        command = [PRODUCT.program(program), *words]
        idle_ns = daemon.cpu_time_ns()
        launch(folder, "capturing", command, os.environ | NULL_ICD | PRODUCT.preload(daemon.socket))
        time.sleep(0.3)
        seconds = (daemon.cpu_time_ns() - idle_ns) / 1e9
        memory = 1024 * status_number(daemon, "VmHWM")
    if " 0 lost" not in PRODUCT.graphtap("report", daemon.captures()[0]).stdout:
        print("  (some commands were lost, or were past the limit on graphs)")
    return daemon.captures()[0], seconds, memory


def bench_opencl_daemon(folder):
    print("\nOpenCL: commands a second on one core, and the replay's peak memory")
    for launches in (10**6, 10**7):
        capture, written_s, daemon_memory = capture_of(
            folder / str(launches), "opencl_launch", f"launches={launches}", "pace=150"
        )
        replayed_s, memory = cost_of(PRODUCT.cli, "dump", capture, "-f", "summary")
        print(
            f"  {launches:>12,} commands   written {launches / written_s / 1e6:5.1f} million"
            f" in {daemon_memory / 2**20:5.1f} MiB"
            f"   replayed {launches / replayed_s / 1e6:5.1f} million   {memory / 2**20:5.1f} MiB"
        )


def hooks_percent(folder, size, is_rectangle):
    """The program's time outside the runtime's function, against that inside it."""
    count = (40 << 20) // max(size, 1024)
    words = [f"upload={size}", f"commands={count}", f"rectangle={int(is_rectangle)}"]
    output = folder / "-".join(words)
    command = [PRODUCT.cli, "run", "-p", "binary", "-o", output, PRODUCT.program("opencl_work")]
    all_ns = count * float(execute(*command, *words, env={"OCL_ICD_VENDORS": "pocl.icd"}).stdout)
    calls = report_of(PRODUCT, output)["calls"]
    return 100 * (all_ns / sum(row["time_ns"] for row in calls if "Write" in row["call"]) - 1)


def bench_transfers(folder):
    print("\nOpenCL: what the hooks add to a program that only uploads, on PoCL")
    for size in (256, 4096, 65536):
        hashed, unhashed = (hooks_percent(folder, size, flag) for flag in (False, True))
        print(f"  {size:>8} KiB each {hashed:+6.2f}%, of which hashing {hashed - unhashed:+6.2f}%")


def bench_loops(folder):
    print("\nOpenCL: the time and memory of `report` for each command, as the capture grows")
    for order, least in (("nested", 10**5), ("random", 10**4)):
        for commands in (least, 10 * least, 100 * least):
            words = [f"order={order}", f"commands={commands}"]
            capture, *_ = capture_of(folder / f"{order}-{commands}", "opencl_work", *words)
            seconds, memory = cost_of(PRODUCT.cli, "report", capture)
            each_ns = 1e9 * seconds / commands
            print(f"  {order:8}{commands:>12,} commands{each_ns:8.0f} ns{memory / 2**20:8.1f} MiB")
