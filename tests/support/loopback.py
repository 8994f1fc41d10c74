"""Servers on loopback ports of the test's own."""

import json
import socket
import subprocess
import urllib.request
from contextlib import contextmanager

from support.product import TIMEOUT_S, environment_with, wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def ask(port, path, body=None, headers=None):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", headers=headers or {})
    with direct.open(request, body and json.dumps(body).encode(), TIMEOUT_S) as answer:
        return answer.read().decode(errors="replace")


@contextmanager
def serving(command, env, log, port, health):
    def is_up():
        assert server.poll() is None, log.read_text()[-2000:]
        try:
            return ask(port, health)
        except OSError:
            return False

    with log.open("w") as file:
        server = subprocess.Popen(
            list(map(str, command)), env=environment_with(env), stdout=file, stderr=file
        )
    try:
        wait_until(is_up, "the server answers")
        yield server
    finally:
        server.terminate()
        server.wait(TIMEOUT_S)
