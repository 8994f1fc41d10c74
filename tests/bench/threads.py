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
    """The instructions of the calling thread and of the others, and two counts of the writes that
    take a line from another thread's cache: from one that wrote it last, or that has read it."""
    command = ["valgrind", "--tool=lackey", "--trace-mem=yes", "--trace-sched=yes", host]
    command += ["layers=2", "rounds=1", f"threads={threads}", f"repeats={runs}"]
    instructions, holders, last_writers = Counter(), defaultdict(set), {}
    from_writer = from_reader = 0
    with Popen(command, env=environment, stdout=DEVNULL, stderr=PIPE) as process:
        for thread, kind, line in accesses_of_library(process.stderr):
            if kind == b"I":
                instructions[thread > 1] += 1
            elif kind == b"L":
                holders[line].add(thread)
            else:
                if last_writers.get(line, thread) != thread:
                    from_writer += 1
                elif holders[line] - {thread}:
                    from_reader += 1
                last_writers[line], holders[line] = thread, {thread}
    return instructions[False], instructions[True], from_writer, from_reader


def bench_threads(folder):
    print("\nggml: graphtap's instructions and shared writes for each timed node")
    print("  threads  calling thread  each other  lines from a writer  lines from a reader")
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
        caller, others, from_writer, from_reader = (
            (b - a) / nodes for a, b in zip(few, more, strict=True)
        )
        print(
            f"  {threads:7}{caller:16.0f}{others / (threads - 1):12.0f}"
            f"{from_writer:21.1f}{from_reader:21.1f}"
        )
