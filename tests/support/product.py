"""The built programs, and ways to run them on sockets and folders of the test's own."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

TIMEOUT_S = 240


def wait_until(condition, what):
    deadline = time.monotonic() + TIMEOUT_S / 4
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.01)
    return result


def environment_with(additions):
    inherited = {
        k: v for k, v in os.environ.items() if k not in ("GRAPHTAP_SOCKET", "GRAPHTAP_PROFILE")
    }
    return inherited | {name: str(value) for name, value in (additions or {}).items()}


def execute(*command, env=None, **options):
    return subprocess.run(
        [str(word) for word in command],
        env=environment_with(env),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=TIMEOUT_S,
        **options,
    )


@contextmanager
def started(*command, env=None):
    """A process with pipes, which is killed on leaving the block if it still runs."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [str(word) for word in command], env=environment_with(env), text=True, **pipes
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def paused(*command, env):
    """One of the tests' programs with a `pause=`, once it waits there."""
    with started(*command, env=env) as process:
        assert process.stderr.readline() == "paused\n"
        yield process


def go_on(process):
    output, _ = process.communicate("\n", timeout=TIMEOUT_S)
    assert process.returncode == 0
    return output


@dataclass(frozen=True)
class Product:
    build: Path

    @property
    def cli(self):
        return self.build / "bin/graphtap"

    @property
    def library(self):
        return self.build / "lib/libgraphtap.so"

    @property
    def is_sanitized(self):
        return "address" in self.setting("GRAPHTAP_SANITIZE")

    def setting(self, name):
        """One of the build's CMake variables."""
        return re.search(rf"^{name}:\w+=(.*)", (self.build / "CMakeCache.txt").read_text(), re.M)[1]

    def program(self, name):
        return self.build / "tests" / name

    def preload(self, socket):
        libraries = [os.environ.get("LD_PRELOAD"), str(self.library)]
        return {"LD_PRELOAD": ":".join(filter(None, libraries)), "GRAPHTAP_SOCKET": str(socket)}

    def read(self, capture):
        return read_json(self, capture)

    def graphtap(self, *arguments, **options):
        return execute(self.cli, *arguments, **options)


def read_json(product, capture):
    result = product.graphtap("dump", capture, "-f", "json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


class Daemon:
    """graphtapd in the foreground. Leaving the block stops it, which finishes the dumps."""

    def __init__(self, product, folder, *arguments):
        self.product, self.arguments = product, arguments
        self.output, self.log = folder / "daemon-out", folder / "daemon.log"
        # A socket's path must be short.
        self.socket = Path(tempfile.mkdtemp(prefix="graphtap-test-", dir="/tmp")) / "socket"
        self.process, self.is_suspended = None, False

    def start(self):
        command = [self.product.build / "bin/graphtapd", "--socket", self.socket]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "--output", self.output, *self.arguments], stderr=log
            )
        wait_until(lambda: "listening" in self.log.read_text(), "the daemon listens")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def suspend(self):
        self.is_suspended = True
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WNOWAIT)

    def resume(self):
        if self.is_suspended:  # else it could cancel the stop that LeakSanitizer waits for at exit
            self.process.send_signal(signal.SIGCONT)
        self.is_suspended = False

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.resume()
            assert self.process.wait(TIMEOUT_S) == 0, self.log.read_text()

    def cpu_time_ns(self, with_workers=False):
        """Of its loop and its threads; and if asked, also of the workers that are running."""
        own = Path(f"/proc/{self.process.pid}")
        workers = (own / f"task/{own.name}/children").read_text().split() * with_workers
        files = [
            file
            for pid in (own.name, *workers)
            for file in Path("/proc", pid).glob("task/*/schedstat")
        ]
        return sum(int(file.read_text().split()[0]) for file in files)

    def captures(self):
        return sorted(self.output.glob("*/capture.gtap"))

    def ask(self, *arguments, status=0):
        result = self.product.graphtap(*arguments, env={"GRAPHTAP_SOCKET": self.socket})
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    def row(self, process):
        """What `status` says of a process; empty while it is not attached."""
        rows = json.loads(self.ask("status", "--json"))["processes"]
        return next((row for row in rows if row["pid"] == process.pid), {})

    def wait_for_log(self, text, count=1):
        wait_until(lambda: self.log.read_text().count(text) >= count, f"the log says {text}")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        try:
            self.stop()
        finally:
            shutil.rmtree(self.socket.parent)


def daemon_with(product, folder, profile, *arguments):
    (folder / "mine.yaml").write_text(profile)
    return Daemon(product, folder, "--config", folder / "mine.yaml", *arguments)
