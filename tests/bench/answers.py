"""How well `diff` tells change from noise, and how quickly the HTML page opens."""

import shutil
import subprocess
import sys

from bench.measure import PRODUCT
from support.browser import chromium_page
from support.product import execute
from support.reports import changes, diff_of

PAIRS = 20
GRAPH = ["layers=8", "tokens=4", "rounds=200"]
WHEN_DRAWN = """new Promise((done) =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"""


def captured(folder, *command, env=None):
    shutil.rmtree(folder, ignore_errors=True)
    execute(PRODUCT.cli, "run", "-p", "binary", "-o", folder, "--", *command, env=env, check=True)
    return folder


def bench_diff(folder):
    print(f"\nOf {PAIRS} pairs of processes, those in which `diff` finds something slower")
    print(f"  {'':44}{'equal':>8}{'+20%':>8}{'3 times':>10}")
    cases = {
        "an op that waits for the clock, 2 threads": ("spin", 200, "threads=2"),
        "an op of serial arithmetic, 2 threads": ("steps", 100_000, "threads=2"),
        "an op of serial arithmetic, 1 thread": ("steps", 100_000, "threads=1"),
    }
    for title, (op, amount, threads) in cases.items():
        host, found = [PRODUCT.program("ggml_host"), *GRAPH, threads], {1: 0, 1.2: 0, 3: 0}
        for _ in range(PAIRS):
            before = captured(folder / "before", *host, f"{op}={amount}")
            for factor in found:
                after = captured(folder / "after", *host, f"{op}={round(amount * factor)}")
                slower = changes(diff_of(PRODUCT, before, after), "slower")
                found[factor] += any(factor == 1 or c.get("op") == "MAP_CUSTOM1" for c in slower)
        print("  {:44}{:8}{:8}{:10}".format(title, *found.values()))


def bench_page(folder):
    print("\nThe HTML page of a graph with the shape of a 30-layer llama")
    chromium = shutil.which("chromium") or sys.exit("this needs Chromium")
    host = [PRODUCT.program("ggml_decode"), "shape=135m", "rounds=20", "shapes=changing"]
    capture = captured(folder / "out", *host, env={"LD_BIND_NOW": 1})
    page_file, empty_file = folder / "page.html", folder / "empty.html"
    subprocess.run([PRODUCT.cli, "dump", capture, "-f", "html", "-o", page_file], check=True)
    empty_file.write_text("<!DOCTYPE html>")
    with chromium_page(chromium) as page:
        for title, file in (("an empty page", empty_file), ("the page", page_file)):
            page.goto(file.as_uri())
            drawn_ms = page.evaluate(WHEN_DRAWN)
            print(f"  {title:24}{drawn_ms:7.0f} ms{file.stat().st_size / 2**20:7.2f} MiB")
        start_ms = page.evaluate("performance.now()")
        page.click("#open-all")
        print(f"  {'opening all layers':24}{page.evaluate(WHEN_DRAWN) - start_ms:7.0f} ms")
