"""Users of one daemon are kept apart, and each has limits of their own."""

import json
import shutil

import pytest

from support.graphs import work_done
from support.product import Daemon, execute, go_on, paused, wait_until

OWNER, STRANGER = 60001, 60002


@pytest.fixture
def shared(product, tmp_path, as_root):
    def make(*arguments):
        daemon = Daemon(product, tmp_path, "--shared", *arguments)
        daemon.socket.parent.chmod(0o755)
        return daemon

    return make


def test_one_user_cannot_list_stop_or_read_anothers_captures(
    product, shared, ggml_host, open_folder
):
    def ask(user, *arguments):
        env = {"GRAPHTAP_SOCKET": daemon.socket, "ASAN_OPTIONS": "detect_leaks=0"}
        return execute(cli, *arguments, env=env, user=user, cwd=open_folder)

    cli = shutil.copy(product.cli, open_folder)
    with shared() as daemon:
        env = product.preload(daemon.socket)
        with paused(ggml_host, f"user={OWNER}", "pause=5", env=env) as process:
            wait_until(lambda: daemon.row(process)["disk_bytes"], "it is on disk")
            status = json.loads(ask(STRANGER, "status", "--json").stdout)
            assert (status["processes"], status["disk_bytes"]) == ([], 0)
            for verb in ("stop", "start", "snapshot", "top", "get", "report"):
                result = ask(STRANGER, verb, process.pid)
                assert (result.returncode, result.stdout) == (1, "") and "yours" in result.stderr
            assert "ggml_host" in ask(OWNER, "status").stdout
            go_on(process)
        daemon.wait_for_log("finished")
        assert "10 runs, 0 lost" in ask(OWNER, "report", process.pid).stdout
        assert ask(OWNER, "get", process.pid, "-o", "own").returncode == 0
    assert work_done(product.read(open_folder / "own")) == 10
    assert (daemon.output / f"user-{OWNER}").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("limit", [["--user-connections", "1"], ["--user-memory", "12MiB"]])
def test_user_beyond_a_limit_runs_uncaptured_and_others_go_on(product, shared, ggml_host, limit):
    with shared(*limit) as daemon:
        env = product.preload(daemon.socket)
        with paused(ggml_host, f"user={OWNER}", "pause=5", env=env):
            for user in (OWNER, STRANGER):
                result = execute(ggml_host, f"user={user}", env=env)
                assert result.stdout == execute(ggml_host).stdout
    counts = [len(list(daemon.output.glob(f"user-{user}/*"))) for user in (OWNER, STRANGER)]
    assert counts == [1, 1] and daemon.log.read_text().count(limit[0]) == 1
