"""When `graphtap run` has no capture, it names the cause."""

import shlex
import signal
import sys

import pytest

from support.graphs import work_done
from support.product import execute

FALSE = "nothing was hooked"


@pytest.fixture
def acts(product):
    return product.program("acts_api")


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        ("inherit call=socket size=1", "a system call filter refuses"),
        ("open-files size=3", "limit on open files"),
        ("open-files size=4", "no file descriptor left"),
        ("address-space size=0", "limit on address space"),
    ],
)
def test_refused_call_or_limit_is_named(product, profiled, acts, act, cause):
    if product.is_sanitized:
        pytest.skip("the sanitizers cannot live under these limits")
    stderr = profiled(acts, *f"act={act}".split(), "early=1").result.stderr
    assert cause in stderr and FALSE not in stderr


def test_limit_on_file_size_that_the_daemon_has_too_is_named(product, acts, tmp_path):
    command = ["prlimit", "--fsize=65536", product.cli, "run", "-o", tmp_path, "--", acts]
    stderr = execute(*command, "act=nothing").stderr
    assert "ulimit -f" in stderr and FALSE not in stderr


def test_program_that_changes_its_user_first_is_captured(profiled, acts, as_root):
    assert work_done(profiled(acts, "act=privileges", "early=1").dump) == 10


def test_death_inside_the_first_graph_is_named(profiled, ggml_host):
    script = f"timeout -s KILL 1 {ggml_host} threads=1 spin=60000000; true"
    stderr = profiled("sh", "-c", script).result.stderr
    assert "died before the end of its first graph" in stderr and FALSE not in stderr


def test_child_that_outlives_the_command_is_named(profiled, ggml_host):
    script = f"(sleep 2; exec {ggml_host}) >/dev/null 2>&1 &"
    stderr = profiled("sh", "-c", script).result.stderr
    assert "was still running when the command ended" in stderr and FALSE not in stderr


@pytest.mark.parametrize(
    "starter",
    [
        "env -i {}",
        "sh -c 'unset LD_PRELOAD; {}; true'",
        sys.executable + " -c 'import subprocess; subprocess.run([\"{}\"], env=dict())'",
        sys.executable + ' -c \'import os; os.waitpid(os.posix_spawn("{}", ["a"], dict()), 0)\'',
    ],
    ids=["env", "shell", "subprocess", "spawn"],
)
def test_child_with_a_cleared_environment_is_named(product, tmp_path, ggml_host, starter):
    command = shlex.split(starter.format(ggml_host))
    stderr = product.graphtap("run", "-o", tmp_path, "--", *command).stderr
    assert "ggml_host was started with an environment that had been cleared" in stderr
    assert FALSE not in stderr


def test_program_that_computes_nothing_is_said_to(profiled):
    assert FALSE in profiled("sh", "-c", "kill -TERM $$", status=-signal.SIGTERM).result.stderr
