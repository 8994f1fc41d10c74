"""Opens a program of runtime_cases.py. For each number on its input, it makes so many runs, and
prints the median time of one in nanoseconds and its own anonymous memory in bytes."""

import re
import statistics
import sys
import time
from pathlib import Path

from support import runtime_cases


def main(runtime, model, size, *words):
    run, _ = getattr(runtime_cases, "open_" + runtime)(
        model, **dict(word.split("=") for word in words)
    )
    for line in sys.stdin:
        times = []
        for _ in range(int(line)):
            start_ns = time.perf_counter_ns()
            run(int(size))
            times.append(time.perf_counter_ns() - start_ns)
        own_kib = re.search(r"RssAnon:\s+(\d+)", Path("/proc/self/status").read_text())[1]
        print(int(statistics.median(times)), 1024 * int(own_kib), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
