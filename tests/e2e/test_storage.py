"""Rotation, and the limits on size and age."""

import os
import re
import shutil

import pytest

from support.graphs import many_rounds, work_done, work_of
from support.product import Daemon, daemon_with, execute, started, wait_until
from support.reports import report_of

ROTATING = "capture: {rotate: 64KiB}\ndumps: {format: binary}"


def test_rotated_files_each_stand_alone_and_together_hold_everything(product, host, tmp_path):
    with daemon_with(product, tmp_path, ROTATING) as daemon:
        execute(*many_rounds(host, 20000), env=product.preload(daemon.socket), check=True)
    dumps = [
        product.read(shutil.copy(file, tmp_path / "alone.gtap"))
        for file in daemon.output.glob("*/*.gtap")
    ]
    assert len(dumps) > 2 and all(dump["complete"] and not dump["lost"] for dump in dumps)
    assert sum(map(work_done, dumps)) == work_of(host, 20000)
    ops = {
        frozenset(node["op"] for node in max(dump["graphs"], key=lambda g: g["runs"])["nodes"])
        for dump in dumps
        if work_done(dump) > 100
    }
    assert len(ops) == 1


def test_size_limit_deletes_the_oldest_and_only_the_daemons_own(product, ggml_host, tmp_path):
    with daemon_with(product, tmp_path, ROTATING, "--user-disk", "200KiB") as daemon:
        foreign = daemon.output / "theirs-1/capture.gtap"
        foreign.parent.mkdir()
        foreign.write_bytes(bytes(1 << 20))
        execute(*many_rounds(ggml_host, 30000), env=product.preload(daemon.socket))
    files = {file.name: file.stat().st_size for file in daemon.output.glob("ggml_host-*/*.gtap")}
    assert foreign.exists() and sum(files.values()) <= 200 << 10
    assert "capture.gtap" in files and "capture-1.gtap" not in files


def test_age_limit_deletes_old_files_and_leaves_what_people_added(product, ggml_host, tmp_path):
    with Daemon(product, tmp_path, "--max-age", "30d") as daemon:
        for _ in range(3):
            execute(ggml_host, env=product.preload(daemon.socket), check=True)
        daemon.stop()
        old, annotated, new = sorted(daemon.output.iterdir())
        (annotated / "notes.txt").touch()
        for file in (*old.iterdir(), *annotated.iterdir()):
            os.utime(file, (0, 0))
        daemon.start()
    assert not old.exists() and (new / "capture.gtap").exists()
    assert [file.name for file in annotated.iterdir()] == ["notes.txt"]


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("profile", ["binary", "default", "tables"])
def test_limit_holds_under_any_profile_and_the_latest_runs_stay(product, load, tmp_path, profile):
    with Daemon(product, tmp_path, "--user-disk", "4MiB", "--config", profile) as daemon:
        env = product.preload(daemon.socket)
        with started(load, "steady", 6000, 1000, 500, 600, env=env) as process:
            wait_until(
                lambda: (row := daemon.row(process)) and row["recorded"] + row["lost"] == 6000,
                "all runs have come",
            )
            wait_until(lambda: bytes_in(daemon.output) <= 4 << 20, "the limit holds")
    log = daemon.log.read_text()
    counts = re.search(r"runs: (\d+), lost: (\d+); .* had (\d+) more .* and (\d+) lost", log)
    assert int(counts[1]) > 500 and sum(map(int, counts.groups())) == 6000
    assert re.search(r"deleted .*capture-1\.gtap .* --user-disk", log)


def test_snapshots_summaries_and_minutes_outlive_the_captures(product, load, ggml_host, tmp_path):
    with Daemon(product, tmp_path, "--user-disk", "4MiB") as daemon:
        env = product.preload(daemon.socket)
        execute(ggml_host, "end=kill", env=env | {"GRAPHTAP_PROFILE": "flight"})
        execute(product.program("api_host"), "rounds=17", env=env, check=True)
        daemon.wait_for_log("finished", 2)
        execute(load, "steady", 6000, 1000, 500, env=env, check=True)
        (old,) = daemon.output.glob("api_host-*")
        assert "17 runs took" in daemon.ask("report", old.name.split("-")[1])
    assert list(daemon.output.glob("ggml_host-*/snapshot-1.gtap"))
    assert [path.name for path in old.glob("[!.]*")] == ["summary.txt"]
    assert sum(minute["runs"] for minute in report_of(product, old)["minutes"]) == 17
    assert "have been deleted" in product.graphtap("dump", old, "-f", "json").stderr

    (latest,) = daemon.output.glob("load-*")
    report = report_of(product, latest)
    assert report["trust"]["runs"] < 6000 and report["minutes"][0]["from_history"]
    assert sum(minute["runs"] + minute["lost"] for minute in report["minutes"]) == 6000
    assert max(minute["max_ns"] for minute in report["minutes"]) == 500_000
    deleted = product.graphtap("report", latest, "--to", "0.3s")
    assert deleted.returncode == 0 and "only the sums are left" in deleted.stdout


def test_daemon_with_no_options_has_limits(daemon):
    assert "each user can have 2.0 GiB" in daemon.ask("status")


def test_get_gives_an_unbroken_series_while_files_rotate(product, load, tmp_path):
    with (
        Daemon(product, tmp_path, "--user-disk", "8MiB") as daemon,
        started(load, "flood", 600, 2000, env=product.preload(daemon.socket)) as process,
    ):
        daemon.wait_for_log("deleted")
        for turn in range(10):
            daemon.ask("get", process.pid, "-o", tmp_path / f"got/{turn}")
    for folder in tmp_path.glob("got/*/*"):
        numbers = sorted(int(path.stem.split("-")[1]) for path in folder.glob("capture-*"))
        assert (folder / "capture.gtap").exists()
        assert not numbers or numbers == list(range(numbers[0], numbers[-1] + 1))
        assert "in the middle" not in str(product.read(folder)["warnings"])
