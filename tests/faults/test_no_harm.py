"""Each unusual act, on each driver, with and without a daemon, prints and ends as it does bare."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.graphs import work_done
from support.product import execute, go_on, paused

MIB, STRETCH = 1 << 20, 10
CALLS = "memfd_create socket connect close_range poll ppoll gettid madvise futex access"

# The arguments of tests/support/acts/acts.c, and the stretches of work that a daemon must get.
ACTS = {
    "look": 2,
    "unshare": 2,
    "unshare early=1": 1,
    "setns": 2,
    "privileges": 2,
    "small-stack": 3,
    "small-stack early=1": 2,
    "pthread_exit": 2,
    "cancel": 3,
    "sandbox": 2,
    "inherit call=memfd_create early=1": 2,
    "inherit call=socket size=1 early=1": 0,
    **{f"forbid call={call} early=1": 1 for call in CALLS.split() if call != "futex"},
    **{f"forbid call={call}": 2 for call in CALLS.split()},
    "forbid call=socket size=1 early=1": 1,
    f"allocate size={16 * MIB} early=1": 2,
    "file-size size=65536 early=1": 1,
    "open-files size=3": 2,
    "clearenv early=1": 1,
}
# These need what the sanitizers take for themselves: address space, stack and system calls.
UNSANITIZED = ("small-stack", "sandbox", "forbid", "inherit", "allocate")


@pytest.fixture(params=["api", "ggml", "opencl"])
def acts(request, product, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(product.program("libnull_icd.so")))
    return product.program(f"acts_{request.param}")


def outcome(*command, env=None):
    result = execute(*command, env=env)
    return result.stdout, result.stderr, result.returncode


def test_every_act_ends_as_it_does_bare_and_is_captured(product, daemon, acts, tmp_path):
    def compare(act):
        program = tmp_path / f"act{list(ACTS).index(act)}"
        program.symlink_to(acts)
        command = [program, *f"act={act}".split()]
        with ThreadPoolExecutor() as ways:
            sockets = (tmp_path / "none", daemon.socket)
            environments = [{}, *map(product.preload, sockets)]
            bare, *others = ways.map(lambda env: outcome(*command, env=env), environments)
        assert bare[2] == 0 and others == [bare, bare], act

    chosen = [act for act in ACTS if not (product.is_sanitized and act.startswith(UNSANITIZED))]
    if acts.name == "acts_opencl":  # its loader reads the environment, and opens the driver, late
        chosen = [act for act in chosen if act != "clearenv early=1" and "call=access" not in act]
    with ThreadPoolExecutor(1 if product.is_sanitized else 4) as pool:
        list(pool.map(compare, chosen))
    daemon.stop()

    def captured(act):
        name = "acts" if act.startswith("inherit call=m") else f"act{list(ACTS).index(act)}"
        dumps = map(product.read, daemon.output.glob(f"{name}-*"))
        return sum(work_done(dump) + dump["lost"] for dump in dumps)

    assert {act: captured(act) for act in chosen} == {act: STRETCH * ACTS[act] for act in chosen}


@pytest.mark.parametrize("has_daemon", [False, True])
def test_no_child_hangs_that_is_forked_while_another_thread_works(
    product, daemon, acts, has_daemon
):
    if product.is_sanitized:
        pytest.skip("the sanitizer's allocator does not survive such a fork")
    env = product.preload(daemon.socket if has_daemon else daemon.socket.with_name("none"))
    assert outcome(acts, "act=fork", "size=40", env=env) == ("children that failed: 0\n", "", 0)


def test_sandboxed_program_outlives_its_daemon(product, daemon, acts):
    if product.is_sanitized:
        pytest.skip("the sanitizers make system calls of their own")
    with paused(acts, "act=sandbox", "pause=15", env=product.preload(daemon.socket)) as process:
        daemon.stop()
        daemon.start()
        go_on(process)


def test_with_no_daemon_there_is_no_mapping_and_memory_can_be_locked(product, acts, tmp_path):
    env = product.preload(tmp_path / "none")
    with paused(acts, "act=look", "pause=15", env=env) as process:
        maps = Path(f"/proc/{process.pid}/maps").read_text()
    assert "libgraphtap.so" in maps and "memfd:" not in maps
    command = [acts, "act=mlockall", f"size={8 * MIB}"]
    if acts.name == "acts_api" and not product.is_sanitized:
        assert outcome(*command, env=env) == outcome(*command)


@pytest.mark.parametrize(("when", "allowed_bytes"), [("early=0", 2048), ("early=1", 4096)])
def test_hooks_take_little_stack(product, daemon, acts, when, allowed_bytes):
    """The first call also connects, and looks up the runtime's functions."""
    if product.is_sanitized:
        pytest.skip("the sanitizers pad every frame")
    bare, preloaded = (
        int(execute(acts, "act=measure-stack", when, env=env).stderr)
        for env in ({}, product.preload(daemon.socket))
    )
    assert 0 < preloaded - bare <= allowed_bytes


WRAPPER = """#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
static int answer(void) { return 42; }
void *dlsym(void *handle, const char *name) {
    void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    return strcmp(name, "getuid") && strcmp(name, "clFinish") ? real(handle, name) : answer;
}"""
USER = """#include <dlfcn.h>
int main(int count, char **words) {
    return ((int (*)(void))dlsym(dlopen("libc.so.6", RTLD_NOW), words[1]))();
}"""


@pytest.mark.parametrize("name", ["getuid", "clFinish"])
def test_other_wrapper_of_dlsym_keeps_working(product, tmp_path, name):
    if product.is_sanitized:
        pytest.skip("the sanitizer cannot start behind such a wrapper")
    wrapper, user = tmp_path / "wrapper.so", tmp_path / "user"
    execute("cc", "-shared", "-fPIC", "-o", wrapper, "-xc", "-", input=WRAPPER, check=True)
    execute("cc", "-o", user, "-xc", "-", input=USER, check=True)
    env = product.preload(tmp_path / "none")
    assert (
        execute(user, name, env=env | {"LD_PRELOAD": f"{env['LD_PRELOAD']}:{wrapper}"}).returncode
        == 42
    )
