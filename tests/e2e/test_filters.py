"""--from, --to, --phase, --graph and --skip-runs, and the tables that programs read."""

import csv
import json
import time
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pytest

from support.reports import diff_of, findings, report_of, runs_of

OLD_CAPTURE = Path(__file__).parents[1] / "samples/version-1/ggml.gtap"


@pytest.fixture(scope="module")
def moved(product, tmp_path_factory):
    """40 runs of 1.378 ms. A layer moves to another device at run 30, and run 35 takes 1 s."""
    folder = tmp_path_factory.mktemp("moved")
    command = [product.program("api_host"), "rounds=40", "anew=1", "moves=30", "slow=35"]
    product.graphtap("run", "-p", "binary", "-o", folder, "--", *command, check=True)
    return folder


def test_runs_are_listed_in_order_from_the_start_of_the_process(profiled, ggml_host):
    before_s = time.time()
    run = profiled(ggml_host, "rounds=30", "threads=2", "workers=2")
    after_s = time.time()
    assert run.text("-f", "runs").startswith(
        "graph,start_ns,time_ns,phase,tokens,sequences,kv_length,threads\n"
    )
    runs = runs_of(run.product, run.folder)
    starts = [row["start_ns"] for row in runs]
    assert starts == sorted(starts) and 0 < starts[0] < starts[-1] < (after_s - before_s) * 1e9
    assert (len(runs), sum(row["time_ns"] for row in runs)) == (60, run.graph["time_ns"])
    assert {(row["phase"], row["threads"]) for row in runs} == {(run.graph["phase"], 2)}
    started = datetime.fromisoformat(run.report["identity"]["started"]).timestamp()
    assert before_s - 1 <= started <= after_s


def test_time_before_the_first_run_counts(profiled, api_host):
    run = profiled("sh", "-c", f"sleep 0.5; exec {api_host}")
    assert runs_of(run.product, run.folder)[0]["start_ns"] >= 490_000_000


def test_each_filter_selects_the_same_runs_in_every_answer(product, moved):
    every = runs_of(product, moved)
    window = ["--from", f"{every[10]['start_ns']}ns", "--to", f"{every[33]['start_ns']}ns"]
    for filters, expected in (
        (window, every[10:33]),
        (["--graph", 1], every[30:]),
        (["--phase", "Toy"], every),
        (["--skip-runs", 6], every[6:30] + every[36:]),
        ([*window, "--graph", 0, "--skip-runs", 12], every[12:30]),
    ):
        figures = (len(expected), sum(run["time_ns"] for run in expected))
        assert runs_of(product, moved, *filters) == expected
        (phase,) = report_of(product, moved, *filters)["phases"]
        assert (phase["count"], phase["time_ns"]) == figures
        graphs = json.loads(product.graphtap("dump", moved, "-f", "json", *filters).stdout)[
            "graphs"
        ]
        assert (sum(g["runs"] for g in graphs), sum(g["time_ns"] for g in graphs)) == figures
        events = json.loads(product.graphtap("dump", moved, "-f", "trace", *filters).stdout)[
            "traceEvents"
        ]
        assert sum(event.get("cat") == "run" for event in events) == len(expected)
        compared = diff_of(product, moved, moved, *filters)["comparisons"]
        assert {c["before"]["graph"] for c in compared} == {run["graph"] for run in expected}


def test_filter_changes_the_findings_and_is_named(product, moved):
    early = ["--to", f"{runs_of(product, moved)[30]['start_ns']}ns"]
    assert findings(report_of(product, moved), "placement_changed")
    report = report_of(product, moved, *early)
    assert report["findings"] == [] and "selects 30 of 40 runs" in report["warnings"][0]


def test_local_time_is_in_the_users_zone(profiled, load):
    run = profiled(load, "steady", 25, 2, 100_000)
    started = datetime.fromisoformat(run.report["identity"]["started"]).astimezone(UTC)
    later = (started + timedelta(seconds=2)).astimezone(timezone(timedelta(hours=5, minutes=30)))
    counts = set()
    for text in (f"{later:%H:%M:%S}", f"{later:%Y-%m-%dT%H:%M:%S}"):
        parts = [
            len(runs_of(run.product, run.folder, option, text, env={"TZ": "IST-5:30"}))
            for option in ("--to", "--from")
        ]
        assert sum(parts) == 25
        counts.add(parts[0])
    assert len(counts) == 1 and 5 <= counts.pop() <= 21


@pytest.mark.parametrize("verb", ["report", "dump", "diff"])
@pytest.mark.parametrize(
    "filters", [["--from", "1h"], ["--phase", "decode"], ["--graph", 2], ["--skip-runs", 30]]
)
def test_filter_that_selects_nothing_says_what_there_is(product, moved, verb, filters):
    result = product.graphtap(verb, *[moved] * (2 if verb == "diff" else 1), *filters)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert f"{filters[0]} {filters[1]} selects no run" in result.stderr
    assert "40 in the phase toy (graphs from 0 to 1)" in result.stderr


@pytest.mark.parametrize(
    "filters",
    [
        ["--from", "noon"],
        ["--to", "25:00"],
        ["--from", "2s", "--to", "1s"],
        ["--graph", "-1"],
        ["--skip-runs", "x"],
    ],
)
def test_value_that_cannot_be_read_is_wrong_usage(product, moved, filters):
    result = product.graphtap("report", moved, *filters)
    assert (result.returncode, result.stdout) == (2, "") and filters[1] in result.stderr


def test_old_capture_counts_from_its_first_record_and_has_no_time_of_day(product):
    runs = runs_of(product, OLD_CAPTURE)
    assert runs[0]["start_ns"] == 0 and runs_of(product, OLD_CAPTURE, "--from", "1ns") == runs[1:]
    result = product.graphtap("report", OLD_CAPTURE, "--from", "03:00")
    assert result.returncode == 1 and "no wall clock" in result.stderr
    assert report_of(product, OLD_CAPTURE)["identity"].get("started") is None


def test_csv_has_the_cells_of_the_json(product, moved):
    report = report_of(product, moved)
    ops = list(
        csv.DictReader(product.graphtap("report", moved, "--csv", "ops").stdout.splitlines())
    )
    assert [(row["phase"], row["op"], int(row["time_ns"])) for row in ops] == [
        ("toy", op["op"], op["time_ns"]) for op in report["phases"][0]["ops"]
    ]
    rows = csv.DictReader(
        product.graphtap("report", moved, "--csv", "findings").stdout.splitlines()
    )
    assert [row["message"] for row in rows] == [
        finding["message"] for finding in report["findings"]
    ]
    result = product.graphtap("report", moved, "--csv", "opps")
    assert (result.returncode, result.stdout) == (2, "") and "findings, " in result.stderr


def test_name_stays_text_in_a_table(profiled, api_host):
    run = profiled(api_host, "graph=hostile")
    (row,) = csv.DictReader(
        run.product.graphtap("report", run.folder, "--csv", "ops").stdout.splitlines()
    )
    assert all(
        cell.startswith("'=1+1")
        for cell in (row["op"], row["phase"], runs_of(run.product, run.folder)[0]["phase"])
    )


def test_json_has_every_graph_tensor_and_shape(profiled, load):
    assert len(profiled(load, "names", 100, 2, 100).report["memory"]) == 101
    assert len(profiled(load, "lengths", 21000, 1, 20).report["phases"][0]["shapes"]) == 21000
