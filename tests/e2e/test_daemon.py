"""The plain way: graphtapd on its own, and LD_PRELOAD."""

import subprocess

from support.graphs import work_done
from support.product import Daemon, environment_with, execute, read_json, wait_until


def test_dumps_are_written_when_the_process_ends(product, daemon, host):
    assert execute(host, env=product.preload(daemon.socket)).returncode == 0
    wait_until(lambda: "finished" in daemon.log.read_text(), "the dumps are written")
    (capture,) = daemon.captures()
    assert (
        capture.with_name("graph-0.dot").read_text()
        == product.graphtap("dump", capture, "-f", "dot", "--graph", 0).stdout
    )


def test_many_processes_at_once_lose_nothing(product, daemon):
    command = [product.program("ggml_host"), "threads=1", "pause=5"]
    options = {
        "env": environment_with(product.preload(daemon.socket)),
        "stdin": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "stdout": subprocess.DEVNULL,
    }
    hosts = []
    for number in range(24):
        hosts.append(subprocess.Popen([*command, f"rounds={10 + number}"], **options))
        assert hosts[-1].stderr.readline() == b"paused\n"
    for host in hosts:
        host.stdin.write(b"\n")
        host.stdin.flush()
    for host in hosts:
        host.communicate()
    daemon.stop()
    dumps = [read_json(product, capture) for capture in daemon.captures()]
    assert {d["process"]["pid"]: (work_done(d), d["lost"]) for d in dumps} == {
        host.pid: (10 + n, 0) for n, host in enumerate(hosts)
    }
    assert len(list(daemon.output.glob("*/summary.txt"))) == 24


def test_profile_is_chosen_by_name_then_by_match_then_by_default(product, tmp_path):
    profiles = tmp_path / "profiles"
    profiles.mkdir()
    (profiles / "a.yaml").write_text(
        'match: {program: "ggml_*"}\ndumps: [{format: json, path: matched}]'
    )
    (profiles / "b.yml").write_text("match: {program: []}\ndumps: [{format: json, path: named}]")
    with Daemon(product, tmp_path, "--config", profiles) as daemon:
        preload = product.preload(daemon.socket)
        execute(product.program("ggml_host"), env=preload, check=True)
        execute(product.program("ggml_host"), env=preload | {"GRAPHTAP_PROFILE": "b"}, check=True)
        execute(product.program("opencl_host"), env=preload, check=True)
    written = {(path.parent.name.split("-")[0], path.name) for path in daemon.output.glob("*/*")}
    assert {
        ("ggml_host", "matched"),
        ("ggml_host", "named"),
        ("opencl_host", "capture.gtap"),
    } <= written
    assert ("ggml_host", "capture.gtap") not in written


def test_socket_in_the_runtime_folder_is_found(product, daemon):
    (daemon.socket.parent / "graphtap").symlink_to(daemon.socket.parent)
    env = product.preload("") | {"XDG_RUNTIME_DIR": daemon.socket.parent}
    execute(product.program("ggml_host"), env=env, check=True)
    daemon.stop()
    assert len(daemon.captures()) == 1


def test_second_daemon_leaves_the_first_its_socket(product, daemon, tmp_path):
    second = execute(
        product.build / "bin/graphtapd", "--socket", daemon.socket, "--output", tmp_path
    )
    assert second.returncode == 1 and "another daemon" in second.stderr
    execute(product.program("ggml_host"), env=product.preload(daemon.socket), check=True)
    daemon.stop()
    assert len(daemon.captures()) == 1 and not daemon.socket.exists()


def test_program_of_neither_runtime_gets_no_thread_socket_or_folder(product, daemon):
    script = "ls /proc/$$/task | wc -l; ls /proc/self/fd"
    assert (
        execute("bash", "-c", script, env=product.preload(daemon.socket)).stdout
        == execute("bash", "-c", script).stdout
    )
    daemon.stop()
    assert not list(daemon.output.iterdir())
