"""Runs the benchmarks that are named, or all."""

import sys
import tempfile
from pathlib import Path

from bench.devices import bench_mock_gpu, bench_null_vulkan
from bench.diff import bench_diff
from bench.ggml import bench_ggml, bench_start
from bench.goals import print_goals
from bench.load import bench_crowd, bench_idle, bench_large_dump, bench_turnover
from bench.opencl import (
    bench_loops,
    bench_null_icd,
    bench_opencl_daemon,
    bench_pocl,
    bench_transfers,
)
from bench.page import bench_page
from bench.release import bench_report, bench_sizes
from bench.replay import bench_dumps, bench_graphs, bench_replay
from bench.runtimes import bench_onnxruntime, bench_tflite
from bench.threads import bench_threads

BENCHMARKS = {
    "tiny": lambda folder: bench_ggml(folder, "tiny", 2400, "shape=tiny", "burst=4"),
    "135m": lambda folder: bench_ggml(folder, "135m", 600, "shape=135m", "burst=2"),
    "changing": lambda folder: bench_ggml(folder, "changing", 600, "shape=135m", "shapes=changing"),
    "threads": bench_threads,
    "start": bench_start,
    "null-vulkan": bench_null_vulkan,
    "mock-gpu": bench_mock_gpu,
    "pocl": bench_pocl,
    "null-icd": bench_null_icd,
    "opencl-daemon": bench_opencl_daemon,
    "transfers": bench_transfers,
    "loops": bench_loops,
    "onnxruntime": bench_onnxruntime,
    "litert": lambda folder: bench_tflite(folder, "litert", "LiteRT with XNNPACK", 64),
    "onert": lambda folder: bench_tflite(folder, "onert", "onert", 32),
    "sizes": bench_sizes,
    "report": bench_report,
    "replay": bench_replay,
    "graphs": bench_graphs,
    "dumps": bench_dumps,
    "diff": bench_diff,
    "page": bench_page,
    "crowd": bench_crowd,
    "large-dump": bench_large_dump,
    "turnover": bench_turnover,
    "idle": bench_idle,
}


def main(names):
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"no benchmark {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}")
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            BENCHMARKS[name](Path(folder))
            sys.stdout.flush()
    print_goals()


if __name__ == "__main__":
    main(sys.argv[1:])
