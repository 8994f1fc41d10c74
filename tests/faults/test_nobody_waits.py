"""A busy client holds up nobody, and a slow or hung one is not kept from its metrics."""

import pytest

from support.graphs import work_done
from support.product import Daemon, daemon_with, execute, started, wait_until
from support.reports import metric


def test_others_are_served_while_a_client_floods(product, load, tmp_path):
    """The flood does not end until they have been."""
    profile = "match: {program: load}\ncapture: {rotate: 8MiB}\ndumps: {format: summary}"
    with daemon_with(product, tmp_path, profile) as daemon:
        env = product.preload(daemon.socket)
        with started(load, "flood", 600, 1, env=env) as flood:
            wait_until(lambda: daemon.row(flood).get("recorded", 0) > 100_000, "it floods")
            execute(product.program("ggml_host"), "threads=1", env=env, check=True)
            daemon.wait_for_log("finished")
            assert daemon.row(flood)["state"] == "capturing"
    (folder,) = daemon.output.glob("ggml_host-*")
    assert work_done(product.read(folder)) == 10


@pytest.mark.parametrize("way", ["finish", "flush", "poll", "hang"])
def test_metrics_have_every_opencl_round_while_the_program_idles_or_hangs(
    product, load, tmp_path, way
):
    file = tmp_path / "graphtap.prom"
    with Daemon(product, tmp_path, "--metrics", file) as daemon:
        with started(load, f"opencl-{way}", 40, 10_000, env=product.preload(daemon.socket)):
            wait_until(
                lambda: file.exists() and metric(file.read_text(), "run_seconds_count") == 40,
                "the metrics have all rounds",
            )
        daemon.wait_for_log("finished")
    assert max(graph["runs"] for graph in product.read(daemon.output)["graphs"]) == 40


@pytest.mark.parametrize(
    ("mode", "slow_round", "reason"),
    [("finish", 40, "a run of graph 0 took"), ("hang", 0, "has been waiting for a device")],
)
def test_opencl_trigger_goes_off_while_the_program_idles_or_hangs(
    product, daemon, load, mode, slow_round, reason
):
    env = product.preload(daemon.socket) | {"GRAPHTAP_PROFILE": "flight"}
    with started(load, f"opencl-{mode}", 40, 10_000, slow_round, env=env):
        daemon.wait_for_log(reason)
        assert list(daemon.output.glob("*/snapshot-1.gtap"))
