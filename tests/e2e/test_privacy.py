"""What a program has not allowed is in no file, and no file is for everyone."""

import os

import pytest

from support import gtap
from support.graphs import edges
from support.product import Daemon, execute


@pytest.fixture(autouse=True)
def generous_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def open_to_others(folder):
    paths = [folder, *folder.rglob("*")]
    assert len(paths) > 4
    return [path.name for path in paths if path.stat().st_mode & 0o077]


def test_captures_and_dumps_are_private_and_the_metrics_are_the_groups(
    product, profiled, ggml_host, tmp_path
):
    with Daemon(product, tmp_path, "--metrics", tmp_path / "graphtap.prom") as daemon:
        execute(ggml_host, env=product.preload(daemon.socket), check=True)
    run = profiled(ggml_host)
    assert open_to_others(daemon.output) == open_to_others(run.output) == []
    assert run.file("-f", "json").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "graphtap.prom").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("allowed", ["", "argv,contents", "Arguments, logs"])
def test_arguments_and_logs_need_consent_under_the_service(product, daemon, opencl_host, allowed):
    if product.is_sanitized:
        pytest.skip("PoCL 3.1 reads past its own block for a clone's local argument")
    env = product.preload(daemon.socket) | {"GRAPHTAP_ALLOW": allowed}
    for tour in ("arguments", "mistakes"):
        execute(opencl_host, f"tour={tour}", env=env, check=True)
    daemon.stop()
    stored = daemon.log.read_bytes() + b"".join(
        raw for file in daemon.captures() for _, raw in gtap.blocks(file.read_bytes())
    )
    minus_seven = b"\x04" + (-7).to_bytes(4, "little", signed=True)
    assert (minus_seven in stored, b"no_such_name" in stored) == 2 * ("logs" in allowed,)
    assert "logs" in allowed or "GRAPHTAP_ALLOW has the word logs" in daemon.log.read_text()


def test_withheld_arguments_leave_the_edges(product, profiled, daemon, opencl_host):
    execute(opencl_host, env=product.preload(daemon.socket), check=True)
    daemon.stop()
    served, run = (
        max(dump["graphs"], key=lambda graph: graph["runs"])
        for dump in (product.read(daemon.output), profiled(opencl_host).dump)
    )
    assert edges(served) == edges(run) != set()
