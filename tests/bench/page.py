"""How quickly the HTML page opens."""

import shutil
import subprocess
import sys

from bench.measure import PRODUCT, captured
from support.browser import chromium_page
from support.long_capture import spread_over_a_day
from support.product import read_json

WHEN_DRAWN = """new Promise((done) =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"""


def bench_page(folder):
    print("\nThe HTML page of a 30-layer llama's shape, with runs spread over a day")
    chromium = shutil.which("chromium") or sys.exit("this needs Chromium")
    host = [PRODUCT.program("ggml_decode"), "shape=135m", "rounds=700", "shapes=changing"]
    host += ["ways=hooked"]
    capture = captured(folder / "out", *host, env={"LD_BIND_NOW": 1})
    runs = sum(graph["runs"] for graph in read_json(PRODUCT, capture)["graphs"])
    spread_over_a_day(next(capture.glob("*/capture.gtap")), runs)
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
