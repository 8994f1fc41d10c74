"""Rotation, and the limits on size and age."""

import os
import shutil

from support.graphs import many_rounds, work_done, work_of
from support.product import Daemon, daemon_with, execute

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
