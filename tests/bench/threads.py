"""How the work of ggml's hooks grows with the threads, from valgrind's trace of instructions."""

import os
import re
from collections import Counter, defaultdict
from subprocess import DEVNULL, PIPE, Popen

from bench.measure import PRODUCT, binary_only_daemon, totals

LINE_BYTES = 64
FEW_RUNS, MORE_RUNS = 4, 12


def accesses_of_library(trace):
    """The thread, kind and cache line of each instruction, load and store that is graphtap's."""
    begin = end = 0
    thread, is_ours, is_next = 1, False, False
    for line in trace:
        if line.startswith(b"I "):
            is_ours = begin <= int(line[3 : line.index(b",")], 16) < end
        if line.startswith((b"I ", b" L ", b" S ", b" M ")):
            if is_ours:
                yield thread, line[:2].strip(), int(line[3 : line.index(b",")], 16) // LINE_BYTES
        elif switch := re.search(rb"SCHED\[(\d+)\]:  acquired", line):
            thread = int(switch[1])
        elif is_next and (place := re.search(rb"base: (\w+) +size: (\w+)", line)):
            begin, end, is_next = int(place[1], 16), int(place[1], 16) + int(place[2], 16), False
        elif b"libgraphtap.so [0];  generating link map" in line:
            is_next = True


def count(host, environment, threads, runs):
    """The instructions of the calling thread and of the others; the writes to lines that several
    threads write; and those to lines that one writes and others read."""
    command = ["valgrind", "--tool=lackey", "--trace-mem=yes", "--trace-sched=yes", host]
    command += ["layers=2", "rounds=1", f"threads={threads}", f"repeats={runs}"]
    instructions, writes, users, writers = Counter(), Counter(), defaultdict(set), defaultdict(set)
    with Popen(command, env=environment, stdout=DEVNULL, stderr=PIPE) as process:
        for thread, kind, line in accesses_of_library(process.stderr):
            if kind == b"I":
                instructions[thread > 1] += 1
                continue
            users[line].add(thread)
            if kind != b"L":
                writers[line].add(thread)
                writes[line] += 1
    contended = sum(writes[line] for line in writers if len(writers[line]) > 1)
    handed_over = sum(
        writes[line] for line in writers if len(writers[line]) == 1 < len(users[line])
    )
    return instructions[False], instructions[True], contended, handed_over


def bench_threads(folder):
    print("\nggml: graphtap's instructions and shared writes for each timed node")
    print("  threads  calling thread  each other  several write the line  one writes, others read")
    host = PRODUCT.program("ggml_host")  # valgrind cannot run all instructions of a native build
    for threads in (2, 8, 32):
        with binary_only_daemon(folder / str(threads)) as daemon:
            environment = (
                os.environ
                | PRODUCT.preload(daemon.socket)
                | {"LD_DEBUG": "files", "OMP_WAIT_POLICY": "passive"}
            )
            few, more = (count(host, environment, threads, runs) for runs in (FEW_RUNS, MORE_RUNS))
        timings, runs, _ = totals(daemon)
        nodes = timings / runs * (MORE_RUNS - FEW_RUNS)
        caller, others, contended, handed_over = (
            (b - a) / nodes for a, b in zip(few, more, strict=True)
        )
        print(
            f"  {threads:7}{caller:16.0f}{others / (threads - 1):12.0f}"
            f"{contended:24.1f}{handed_over:25.1f}"
        )
