"""`dump -f html`, opened from a file in Debian's Chromium."""

import re
from itertools import combinations

import pytest

from support.browser import chromium_page
from support.graphs import named
from support.long_capture import spread_over_a_day
from support.random_llama import Shape, write_model
from support.reports import phase, report_of

pytestmark = pytest.mark.conda

BOXES = """() => [...document.querySelectorAll("#scene .node rect, #scene .box")].map((rect) =>
    ["x", "y", "width", "height"].map((name) => Number(rect.getAttribute(name))))"""


@pytest.fixture(scope="module")
def tab(installed):
    with chromium_page(installed("chromium")) as page:
        yield page


@pytest.fixture
def opened(tab):
    """Opens a capture's page, which may neither fail nor ask for anything."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.is_navigation_request() or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_page(run, *arguments):
        path = run.file("-f", "html", *arguments)
        tab.goto(path.rename(path.with_suffix(".html")).as_uri())
        return tab

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


def drawn(page):
    return {
        int(node.get_attribute("data-node")) for node in page.query_selector_all("#scene .node")
    }


def column(page, table, title):
    titles = page.locator(f"{table} th").all_text_contents()
    return page.locator(f"{table} td:nth-child({titles.index(title) + 1})").all_text_contents()


def assert_no_boxes_overlap(page):
    for (x, y, width, height), (x2, y2, width2, height2) in combinations(page.evaluate(BOXES), 2):
        assert x + width <= x2 or x2 + width2 <= x or y + height <= y2 or y2 + height2 <= y


def test_thirty_layers_fold_open_and_fit_in_five_mib(profiled, llama_bin, tmp_path, opened):
    model = write_model(tmp_path / "deep.gguf", Shape(30, 96, 128, 3, 1, 512))
    run = profiled(
        llama_bin / "llama-bench", "-m", model, *["-p", "64", "-n", "8", "-r", "1", "-t", "2"]
    )
    assert run.file("-f", "html").stat().st_size < 5 << 20
    page, graph = opened(run, "--graph", 1), run.dump["graphs"][1]
    working = [node for node in graph["nodes"] if node["kind"] != "view"]
    outside = {node["index"] for node in working if "layer" not in node}
    assert drawn(page) == outside and page.locator(".cell").count() == 30

    page.locator(".cell").nth(7).click()
    assert drawn(page) - outside == {node["index"] for node in working if node.get("layer") == 7}
    page.locator(".frame .head").click()
    assert drawn(page) == outside
    page.click("#open-all")
    assert drawn(page) == {node["index"] for node in working}
    assert_no_boxes_overlap(page)

    page.click("#close-all")
    page.fill("#search", "BLK.12.ffn_up")
    assert page.locator(".cell.match").all_text_contents()[0].startswith("layer 12")
    page.press("#search", "Enter")
    selected = page.locator("#scene .selected")
    assert selected.get_attribute("data-node") == str(named(graph, "ffn_up-12")["index"])
    assert page.locator("#picture").bounding_box()["y"] < selected.bounding_box()["y"] < 1000
    assert "blk.12.ffn_up.weight q8_0 96×128" in page.inner_text("#details")  # noqa: RUF001


def test_picture_pans_zooms_and_takes_its_colours_from_devices_or_time(profiled, api_host, opened):
    page = opened(profiled(api_host, "layers=6", "moved=2"))
    page.click("#open-all")

    def fills():
        return [rect.get_attribute("fill") for rect in page.query_selector_all("#scene .node rect")]

    by_device = fills()
    assert len(set(by_device)) == 2 == page.locator("#legend span").count()
    page.select_option("#colour", "time")
    greens = [int(fill[3:5], 16) for fill in fills() if fill.startswith("#ff")]
    assert len(set(fills())) > 2 and greens[:3] == sorted(greens[:3], reverse=True)

    node = page.locator("#scene .node").first
    start = node.bounding_box()
    page.mouse.move(start["x"] + 5, start["y"] + 5)
    page.mouse.down()
    page.mouse.move(start["x"] + 65, start["y"] + 45, steps=2)
    page.mouse.up()
    moved = node.bounding_box()
    assert (moved["x"] - start["x"], moved["y"] - start["y"]) == pytest.approx((60, 40), abs=1)
    assert page.locator("#scene .selected").count() == 0
    scale = page.get_attribute("#scene", "transform")
    page.mouse.wheel(0, -300)
    page.wait_for_function("(old) => scene.getAttribute('transform') != old", arg=scale)
    assert node.bounding_box()["width"] > 1.5 * start["width"]


def test_findings_tables_timeline_and_memory_agree_with_the_report(profiled, ggml_host, opened):
    run = profiled(ggml_host, "layers=4", "nan=0", profile="extends: nan")
    page, report, graph = opened(run), run.report, run.graph
    assert report["findings"][0]["message"] in page.inner_text("#findings")
    assert "disturbed" in page.inner_text("#warnings")
    page.click("text=Show the node")
    assert page.inner_text("#details h3") == "MUL_MAT product-0"

    ops = [row["op"] for row in report["phases"][0]["ops"]]
    assert column(page, "#times", "op") == [*ops, "(in no node)"]
    page.click("#times th >> text=count")
    assert column(page, "#times", "count") == ["40"] * 5 + ["10", ""]
    page.click("#times th >> text=count")
    assert column(page, "#times", "count") == ["10"] + ["40"] * 5 + [""]
    page.click("text=By layer")
    assert column(page, "#times", "layer") == ["0", "1", "2", "3"]

    bars = page.query_selector_all("#timeline [data-node]")
    timed = [node["index"] for node in graph["nodes"] if "time_ns" in node]
    assert {int(bar.get_attribute("data-node")) for bar in bars} <= set(timed) and len(bars) > 5
    names = [tensor["name"] for tensor in report["memory"][0]["tensors"]]
    assert column(page, "#alive", "alive at the peak") == names
    assert page.get_attribute("#memory .curve", "d").count("H") == len(graph["nodes"])


def test_opencl_graphs_have_queues_and_can_be_chosen(profiled, opencl_host, opened):
    run = profiled(opencl_host, "rounds=20")
    page = opened(run)
    titles = page.locator("#graph-choice option").all_text_contents()
    loop = max(run.dump["graphs"], key=lambda graph: graph["runs"])
    page.select_option(
        "#graph-choice", label=next(t for t in titles if f"graph {loop['id']}," in t)
    )
    assert (
        len(titles) == 3 and drawn(page) == {0, 1, 2} and "queue" in page.text_content("#timeline")
    )
    page.locator("#scene .node").nth(1).click()
    assert page.inner_text("#details h3") == "second" and "seed" in page.inner_text("#details")


def test_opencl_calls_failures_and_leaks_have_tables(profiled, opencl_host, opened):
    page = opened(profiled(opencl_host, "tour=mistakes"))
    assert column(page, "#calls", "function")[0] == "clBuildProgram"
    page.click("#call-tabs >> text=Builds")
    assert "no_such_name" in "".join(column(page, "#calls", "log"))
    page.click("#call-tabs >> text=Failures")
    assert "CL_INVALID_KERNEL_ARGS" in column(page, "#calls", "error")
    page.click("#call-tabs >> text=Never released")
    assert "memory" in column(page, "#calls", "kind of object")


def test_names_stay_text(profiled, api_host, opened):
    run = profiled(api_host, "graph=hostile")
    page, name = opened(run), run.graph["nodes"][0]["name"]
    assert "</script>" in name and "<img" in name
    page.locator("#scene .node").first.click()
    page.click("text=Nodes of graph")
    shown = re.sub(r"[\x00-\x1f\u202e]", lambda mark: f"\\x{ord(mark[0]):02x}", name)
    assert shown in page.text_content("#details h3") and shown in page.text_content("#times")
    assert page.locator("img").count() == 0 and page.locator("script").count() == 2


def test_capture_without_a_graph_says_so(profiled, ggml_host, opened):
    run = profiled(ggml_host)
    capture = run.folder / "capture.gtap"
    capture.write_bytes(capture.read_bytes()[:32])
    assert "cut short" in opened(run).inner_text("#findings")


def test_first_screen_has_the_answer(llama_bench, opened):
    run = llama_bench("-p 16 -n 32 -ngl 0", {})
    page, decode = opened(run), phase(run.report, "decode")
    cards = page.inner_text("#cards")
    assert "tiny.gguf" in cards and "machine" in cards
    assert round(decode["tokens_per_s"]) in [
        pytest.approx(float(rate), abs=1) for rate in re.findall(r"([\d.]+) tokens/s", cards)
    ]
    assert "start-up" in page.inner_text("#wall") and page.locator("#plot circle").count() > 2
    assert "CPU" in "".join(page.locator("#plot .track text").all_text_contents())
    plot = page.locator("#plot").bounding_box()
    assert plot["y"] + plot["height"] < 800


def test_page_of_a_whole_day_fits_in_five_mib(profiled, llama_bin, tmp_path, opened):
    model = write_model(tmp_path / "deep.gguf", Shape(30, 96, 128, 3, 1, 512))
    run = profiled(
        llama_bin / "llama-bench", "-m", model, *["-p", "64", "-n", "500", "-r", "4", "-t", "1"]
    )
    runs = sum(graph["runs"] for graph in run.dump["graphs"])
    spread_over_a_day(next(run.folder.glob("capture.gtap")), runs)
    assert run.file("-f", "html").stat().st_size < 5 << 20
    page = opened(run)
    assert page.locator("#plot circle").count() >= 100
    assert page.evaluate("startOfPeriod(100) - startOfPeriod(0)") > 12 * 3600e9


def test_dragging_on_the_plot_gives_the_tables_of_that_span(product, profiled, ggml_host, opened):
    run = profiled(ggml_host, "threads=1", "rounds=1", "repeats=3000")
    page = opened(run)
    plot = page.locator("#plot").bounding_box()
    page.mouse.move(plot["x"] + 0.4 * plot["width"], plot["y"] + 50)
    page.mouse.down()
    page.mouse.move(plot["x"] + 0.7 * plot["width"], plot["y"] + 50)
    page.mouse.up()
    first, end = (
        f"{ns}ns" for ns in page.evaluate("[chosenSpan.first, chosenSpan.end].map(startOfPeriod)")
    )
    (expected,) = report_of(product, run.folder, "--from", first, "--to", end)["phases"]
    assert 0 < expected["count"] < 3000 and f"in {expected['count']} runs" in page.inner_text(
        "#phase-facts"
    )
    assert column(page, "#times", "count") == [str(op["count"]) for op in expected["ops"]]
    assert page.evaluate("phaseWithin(0, chosenSpan).ops.map((op) => op.time_ns)") == [
        op["time_ns"] for op in expected["ops"]
    ]
    page.click("#plot")
    assert "in 3000 runs" in page.inner_text("#phase-facts")


def test_page_of_a_diff_colours_what_changed(product, profiled, ggml_host, opened, tmp_path):
    before, after = (
        profiled(ggml_host, "threads=1", "rounds=1", "repeats=60", f"spin={spin}")
        for spin in (300, 3000)
    )
    page = opened(after)
    assert not page.is_visible("#diff-part")
    result = product.graphtap(
        "diff",
        before.folder,
        after.folder,
        "-f",
        "html",
        "-o",
        tmp_path / "diff.html",
        "--fail-above",
        10,
    )
    assert result.returncode == 3
    page.goto((tmp_path / "diff.html").as_uri())
    assert (
        column(page, "#verdicts", "verdict")[0] == "slower"
        and page.input_value("#colour") == "change"
    )
    page.click("#open-all")
    slowest = max(after.graph["nodes"], key=lambda node: node.get("time_ns", 0))
    red = page.locator('#scene .node:has(rect[fill="#f4978e"])').all()
    assert slowest["index"] in [int(node.get_attribute("data-node")) for node in red] and len(
        red
    ) < len(drawn(page))
