"""What graphtap adds to a dispatch on Vulkan, and to a token on a device timed by events."""

import json
import os
import random
import re
import statistics
from pathlib import Path
from subprocess import PIPE, Popen, run

from bench.measure import (
    CACHE,
    CONTROL,
    PRODUCT,
    binary_only_daemon,
    instructions_in,
    print_comparison,
    totals,
    under_callgrind,
)
from support.mock_gpu import link_device_host, mock_environment
from support.random_llama import write_model

LLAMA = CACHE / "llama.cpp-9222"
NODES = 1000
TOKENS = 50


def bench_null_vulkan(folder):
    print(f"\nVulkan: each dispatch on a driver that does nothing, in runs of {NODES:,}")
    source = Path(PRODUCT.setting("GRAPHTAP_GGML_SOURCE"))
    # This ggml is linked with the real loader, so the other one must come before it.
    loader = PRODUCT.program("libnull_vulkan.so")
    flags = [f"-Wl,--no-as-needed,-rpath,{loader.parent}", loader]
    host = link_device_host(folder / "host", source, LLAMA / "lib", *flags)
    chain = [
        host,
        "case=chain",
        f"backend={PRODUCT.program('libmock_vulkan.so')}",
        f"nodes={NODES}",
    ]
    plain = os.environ | {"MOCK_US": "0", "GGML_DISABLE_VULKAN": "1"}

    def instructions(environment):
        def count(rounds):
            command = under_callgrind(folder, *chain, f"rounds={rounds}")
            result = run(command, env=environment, capture_output=True, text=True, check=True)
            return instructions_in(result.stderr)

        return (count(220) - count(20)) / (200 * NODES)

    def own_bytes(environment, rounds):
        command = [*chain, f"rounds={rounds + 1}", f"pause={rounds}", "pace=1000"]
        with Popen(command, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
            while process.stderr.readline() not in (b"paused\n", b""):
                continue
            status = Path(f"/proc/{process.pid}/status").read_text()
            process.communicate(b"\n")
        return 1024 * int(re.search(r"RssAnon:\s+(\d+)", status)[1])

    with binary_only_daemon(folder) as daemon:
        capturing = plain | PRODUCT.preload(daemon.socket)
        base = instructions(plain)
        print(f"  {'plain':24}{base:9.0f} instructions")
        print(f"  {'off':24}{instructions(plain | PRODUCT.preload(folder / 'none')) - base:+9.0f}")
        print(f"  {'capturing':24}{instructions(capturing) - base:+9.0f}")
        for rounds in (10, 100, 1000):
            added = own_bytes(capturing, rounds) - own_bytes(plain, rounds)
            print(
                f"  {f'{rounds * NODES:,} dispatches':24}{added / 2**20:+9.2f} MiB beside the rings"
            )
    timings, runs, _ = totals(daemon)
    print(f"  {'with a time':24}{timings / runs:9.0f} nodes in each run")


def token_ns(model, environment):
    command = [LLAMA / "bin/llama-bench", "-m", model, "-ngl", "99", "-t", "1", "-p", "0"]
    command += ["-n", "1", "-r", str(TOKENS), "-o", "jsonl"]
    result = run(command, env=environment, capture_output=True, check=True)
    return statistics.median(json.loads(result.stdout)["samples_ns"])


def bench_mock_gpu(folder):
    model = write_model(folder / "tiny.gguf")
    for gpus in (1, 3):
        print(f"\nggml: decoding on {gpus} of the mock's devices, 20 rounds of {TOKENS} tokens")
        plain = os.environ | {k: str(v) for k, v in mock_environment(PRODUCT, gpus=gpus).items()}
        with binary_only_daemon(folder / str(gpus)) as daemon:
            capturing = plain | PRODUCT.preload(daemon.socket)
            ways = {"plain": plain, CONTROL: plain, "capturing": capturing}
            times = {name: [] for name in ways}
            for turn in range(20):
                for name in random.Random(turn).sample(list(ways), len(ways)):
                    times[name].append(token_ns(model, ways[name]))
        totals(daemon)
        print_comparison(times, "token")
