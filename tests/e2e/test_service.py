"""The daemon as a service: its units, activation, reload, and programs in containers."""

import re
import signal
import socket

import pytest

from support.graphs import work_done, work_of
from support.product import Daemon, execute, go_on, paused, started, wait_until


@pytest.fixture
def prefix(product, tmp_path):
    execute("cmake", "--install", product.build, "--prefix", tmp_path / "prefix", check=True)
    return tmp_path / "prefix"


@pytest.mark.conda
@pytest.mark.parametrize("scope", ["system", "user"])
def test_units_pass_systemds_checks(prefix, installed, scope):
    result = execute(
        installed("systemd-analyze"),
        *("verify", f"--{scope}", "--recursive-errors=no", "--man=no"),
        *(prefix / "lib/systemd" / scope).iterdir(),
        env={
            "XDG_RUNTIME_DIR": prefix,
            "SYSTEMD_ENVIRONMENT_GENERATOR_PATH": prefix,
            "LD_PRELOAD": "",
        },
    )
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.conda
def test_service_is_sandboxed(prefix, installed):
    unit = prefix / "lib/systemd/system/graphtapd.service"
    report = execute(installed("systemd-analyze"), "security", "--offline=true", unit).stdout
    assert float(re.search(r"exposure level for graphtapd.service: (\S+)", report)[1]) <= 1.0


@pytest.mark.conda
def test_socket_activation_readiness_and_watchdog(product, installed, host, open_folder):
    path, output = open_folder / "socket", open_folder / "out"
    command = [installed("systemd-socket-activate"), "--seqpacket", "--listen", path]
    command += ["-E", f"NOTIFY_SOCKET={open_folder}/notify", "-E", "WATCHDOG_USEC=200000"]
    command += [product.build / "bin/graphtapd", "--output", output]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify, started(*command) as service:
        notify.bind(f"{open_folder}/notify")
        notify.settimeout(60)
        assert "Listening" in service.stderr.readline()
        assert product.graphtap("status", env={"GRAPHTAP_SOCKET": path}).returncode == 0
        assert [notify.recv(99) for _ in range(3)] == [b"READY=1", *2 * [b"WATCHDOG=1"]]
        notify.close()
        execute(host, env=product.preload(path), check=True)
        service.terminate()
        assert service.wait() == 0 and path.exists()
    dump = product.read(output)
    assert (work_done(dump), dump["lost"]) == (work_of(host, 10), 0)


def test_reload_takes_new_profiles_and_keeps_the_old_ones_if_one_is_broken(
    product, ggml_host, tmp_path
):
    def runs():
        with paused(ggml_host, "pause=1", env=product.preload(daemon.socket)) as process:
            go_on(process)
        wait_until(lambda: f"-{process.pid};" in daemon.log.read_text(), "it is dumped")
        return product.read(daemon.output / f"ggml_host-{process.pid}")["graphs"][0]["runs"]

    (folder := tmp_path / "profiles").mkdir()
    with Daemon(product, tmp_path, "--config", folder) as daemon:
        with paused(ggml_host, "pause=1", env=product.preload(daemon.socket)) as earlier:
            (folder / "half.yaml").write_text("match: {program: ggml_host}\ncapture: {every: 2}")
            daemon.process.send_signal(signal.SIGHUP)
            daemon.wait_for_log("reloaded")
            assert runs() == 5 and daemon.row(earlier)["profile"] == "default"
        (folder / "half.yaml").write_text("capture: {evry: 5}")
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for_log("the old ones stay")
        assert runs() == 5 and "half.yaml:1:11" in daemon.log.read_text()


def test_program_in_a_container_is_captured_under_its_outer_id(
    product, daemon, host, unshare, tmp_path
):
    (inside := tmp_path / "mounted").mkdir()
    variables = " ".join(f"{k}={v}" for k, v in product.preload(inside / "socket").items())
    script = f"mount --bind {daemon.socket.parent} {inside}; echo $$; {variables} exec {host}"
    assert execute(*unshare, "sh", "-ec", script, check=True).stdout.startswith("1\n")
    daemon.stop()
    dump = product.read(daemon.output)
    assert work_done(dump) == work_of(host, 10) and dump["process"]["pid"] > 1
