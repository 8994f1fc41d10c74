"""A capture is a set of files, and readers do not see where one ends."""

import re
import shutil

import pytest

from support import gtap
from support.graphs import many_rounds, work_done, work_of
from support.product import daemon_with, execute, started, wait_until
from support.reports import diff_of, findings, metric, report_of, runs_of

ROTATING = "capture: {rotate: 64KiB}\ndumps: [{format: binary}, {format: summary}]"
STAGES = {0: ("STAGE0", 600), 1: ("STAGE1", 600), 2: ("STAGE2", 600)}


def stages_in(dump):
    return {graph["id"]: (graph["name"], graph["runs"]) for graph in dump["graphs"]}


def files_of(folder):
    numbered = sorted(folder.glob("capture-*.gtap"), key=lambda file: int(file.stem[8:]))
    return [*numbered, folder / "capture.gtap"]


@pytest.fixture(scope="module")
def original(product, tmp_path_factory):
    """Three graphs, one after the other, and what `top` said at their end."""
    folder = tmp_path_factory.mktemp("stages")
    with (
        daemon_with(product, folder, ROTATING, "--metrics", folder / "m.prom") as daemon,
        started(
            product.program("load"),
            "stages",
            3,
            600,
            1000,
            500,
            1500,
            env=product.preload(daemon.socket),
        ) as process,
    ):
        wait_until(lambda: daemon.row(process).get("recorded") == 1800, "all runs are recorded")
        (folder / "top.txt").write_text(daemon.ask("top", process.pid))
        process.wait()
    return daemon


@pytest.fixture
def stages(original, tmp_path):
    """A copy of that capture's folder."""
    return shutil.copytree(next(original.output.iterdir()), tmp_path / "stages")


def test_every_answer_has_all_files(product, original, stages):
    assert len(files_of(stages)) > 5 and stages_in(product.read(stages)) == STAGES
    for text in (stages / "summary.txt").read_text(), product.graphtap("report", stages).stdout:
        assert "3 graphs, 1800 runs, 0 lost\n" in text
    assert "graphs: 3, runs: 1800, lost: 0" in original.log.read_text()
    assert "1800 runs so far" in (original.log.parent / "top.txt").read_text()
    assert metric((original.log.parent / "m.prom").read_text(), "run_seconds_count") == 1800
    assert sorted(c["after"]["graph"] for c in diff_of(product, stages, stages)["comparisons"]) == [
        0,
        1,
        2,
    ]
    starts = [run["start_ns"] for run in runs_of(product, stages)]
    assert len(starts) == 1800 and starts == sorted(starts)


def test_each_file_alone_has_the_same_ids_and_says_that_it_is_a_part(product, stages, tmp_path):
    runs = dict.fromkeys(STAGES, 0)
    for file in files_of(stages):
        dump = product.read(shutil.copy(file, tmp_path / "alone.gtap"))
        assert dump["warnings"][0].startswith("part:") and work_done(dump) > 0
        assert sum(name == "api_run" for name, _ in gtap.records(file)) == work_done(dump)
        for number, (name, count) in stages_in(dump).items():
            assert name == STAGES[number][0]
            runs[number] += count
    assert list(runs.values()) == [600, 600, 600]


def test_deleted_start_is_a_stated_gap_and_keeps_the_ids(product, stages):
    before = runs_of(product, stages)
    for file in files_of(stages)[:-2]:
        file.unlink()
    dump, after = product.read(stages), runs_of(product, stages)
    deleted = len(before) - len(after)
    assert after == before[deleted:] and list(stages_in(dump)) == [2]
    assert (
        f"have been deleted; that is {dump['deleted_ns'] / 1e9:.1f} s with {deleted} runs"
        in dump["warnings"][0]
    )
    assert dump["deleted_ns"] == pytest.approx(after[0]["start_ns"], abs=1.5e9)


def test_file_missing_in_the_middle_is_a_loss(product, stages):
    files_of(stages)[2].unlink()
    report = report_of(product, stages)
    assert not report["complete"] and findings(report, "loss")
    assert report["lost"] > 0 and report["trust"]["runs"] + report["lost"] == 1800


def test_missing_last_file_is_said(product, stages):
    (stages / "capture.gtap").unlink()
    dump = product.read(stages)
    assert not dump["complete"] and "last file is missing" in dump["warnings"][0]


def test_files_of_two_captures_are_not_mixed(product, stages, profiled, api_host):
    shutil.copy(profiled(api_host).folder / "capture.gtap", stages)
    result = product.graphtap("report", stages)
    assert result.returncode == 1 and "one capture" in result.stderr


def test_set_holds_all_work_of_each_runtime(product, host, tmp_path):
    with daemon_with(product, tmp_path, ROTATING) as daemon:
        execute(*many_rounds(host, 20000), env=product.preload(daemon.socket), check=True)
    dump = product.read(daemon.output)
    assert (work_done(dump), dump["warnings"]) == (work_of(host, 20000), [])
    assert max(graph["runs"] for graph in dump["graphs"]) == 20000


def test_runs_and_losses_add_up_across_a_stalled_daemon(product, load, tmp_path):
    profile = "capture: {rotate: 64KiB, buffer: 1MiB}"
    with (
        daemon_with(product, tmp_path, profile, "--metrics", tmp_path / "m.prom") as daemon,
        started(
            load, "stages", 2, 1000, 2000, 500, 1500, env=product.preload(daemon.socket)
        ) as process,
    ):
        wait_until(daemon.captures, "the capture exists")
        daemon.suspend()
        process.wait()
        daemon.resume()
    (folder,) = daemon.output.iterdir()
    runs, lost = map(
        int, re.search(r"(\d+) runs, (\d+) lost", (folder / "summary.txt").read_text()).groups()
    )
    metrics = (tmp_path / "m.prom").read_text()
    assert lost > 0 and runs + lost == 2000 and len(files_of(folder)) > 2
    assert (metric(metrics, "run_seconds_count"), metric(metrics, "lost_total")) == (runs, lost)
