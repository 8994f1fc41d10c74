"""The flight recorder and its triggers. api_host reports made-up times, so none depends on luck."""

import pytest

from support.graphs import longest_loop, many_rounds, work_done
from support.product import daemon_with, execute, go_on, paused


def snapshots(product, daemon):
    return [product.read(file) for file in sorted(daemon.output.glob("*/snapshot-*.gtap"))]


def test_snapshot_holds_the_last_runs_and_stands_alone(product, ggml_host, tmp_path):
    with daemon_with(product, tmp_path, "capture: {keep_runs: 20}") as daemon:
        command = [ggml_host, "rounds=600", "pause=500", "tokens=0"]
        with paused(*command, env=product.preload(daemon.socket)) as process:
            assert not list(daemon.output.iterdir())
            daemon.ask("snapshot", process.pid)
            go_on(process)
    (dump,) = snapshots(product, daemon)
    assert (work_done(dump), dump["lost"], dump["complete"]) == (20, 0, True)
    assert list(daemon.output.glob("*/snapshot-1/graph-*.dot"))


@pytest.mark.parametrize(("end", "count"), [("kill", 1), ("abort", 1), ("return", 0)])
def test_death_is_a_trigger_and_exit_is_none(product, host, tmp_path, end, count):
    with daemon_with(product, tmp_path, "capture: {keep_runs: 20}") as daemon:
        execute(*many_rounds(host, 10000), f"end={end}", env=product.preload(daemon.socket))
    dumps = snapshots(product, daemon)
    assert len(dumps) == count
    for dump in dumps:
        assert "without exiting" in dump["reason"] and dump["lost"] == 0
        assert 20 <= longest_loop(dump) < 10000


@pytest.mark.parametrize(
    ("triggers", "misdeed", "reason"),
    [
        ("slower_than: 500ms", "slow=70", "more than the limit of 500.000 ms"),
        ("times_median: 5", "slow=70", "against a median of 1.378 ms"),
        ("events: placement", "moves=70", "other devices"),
        ("slower_than: 2s", "slow=70", None),
        ("times_median: 1000", "slow=70", None),
        ("times_median: 5, margin: 1s", "slow=70", None),
        ("events: placement, times_median: 5", "moved=1", None),
    ],
)
def test_trigger_goes_off_at_its_run_and_only_there(
    product, api_host, tmp_path, triggers, misdeed, reason
):
    profile = f"capture: {{keep_runs: 100}}\ntriggers: {{{triggers}}}"
    with daemon_with(product, tmp_path, profile) as daemon:
        execute(api_host, "rounds=90", "anew=1", misdeed, env=product.preload(daemon.socket))
    found = [(reason in dump["reason"], work_done(dump)) for dump in snapshots(product, daemon)]
    assert found == ([(True, 71)] if reason else [])


def test_snapshot_without_a_flight_recorder_says_what_is_needed(product, daemon, ggml_host):
    with paused(ggml_host, "pause=1", env=product.preload(daemon.socket)) as process:
        assert "capture.keep_runs" in daemon.ask("snapshot", process.pid, status=1)
