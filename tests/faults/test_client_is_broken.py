"""A client of the tests' own breaks the protocol. Only its connection suffers."""

import ctypes
import itertools
import mmap
import os
import platform
import random
import socket
import struct
import threading
from contextlib import contextmanager, suppress

import pytest

from support.graphs import work_done, work_of
from support.product import execute, read_json

HEADER_BYTES, BUFFER_BYTES, SEQUENCE, WAKES, FIRST_HEAD = 65536, 8 << 20, 64, 128, 384
HELLO, ATTACH, PROCESS, GGML_FAMILY, GGML_RUN = 1, 3, 16, 32, 38
LIBC, SYS_FUTEX, FUTEX_WAKE = ctypes.CDLL(None), 202 if platform.machine() == "x86_64" else 98, 1
ENORMOUS = b"\xff" * 8 + b"\x01"


def record(kind, body):
    return struct.pack("<BH", kind, len(body)) + body


def greet(client, protocol=2):
    client.send(record(HELLO, bytes([protocol, 6]) + b"broken" + b"\0\0"))


def attach(client):
    """Returns the daemon's memory. A client cannot change its size."""
    greet(client)
    _, (descriptor,), _, _ = socket.recv_fds(client, 100, 1)
    with os.fdopen(descriptor, "r+b") as file:
        for size in (4096, 1 << 45):
            with pytest.raises(PermissionError):
                file.truncate(size)
        client.send(record(ATTACH, b"\0"))
        return mmap.mmap(file.fileno(), HEADER_BYTES + BUFFER_BYTES)


def wake(memory):
    struct.pack_into("<I", memory, WAKES, random.getrandbits(32))
    word = ctypes.byref(ctypes.c_char.from_buffer(memory, WAKES))
    assert LIBC.syscall(SYS_FUTEX, word, FUTEX_WAKE, 1, 0, 0, 0) >= 0


def publish(client, batch, head=None):
    memory = attach(client)
    memory[HEADER_BYTES : HEADER_BYTES + 8 + len(batch)] = struct.pack("<Q", len(batch)) + batch
    struct.pack_into("<Q", memory, FIRST_HEAD, head or 8 + len(batch))
    struct.pack_into("<Q", memory, SEQUENCE, 1)
    return memory


MISDEEDS = {
    "garbage for a greeting": lambda client: client.send(b"GET / HTTP/1.0\r\n\r\n"),
    "a second greeting": lambda client: (greet(client), greet(client), client.recv(100)),
    "impossible cursor": lambda client: publish(client, record(200, b""), head=1 << 40),
    "garbage in the ring": lambda client: publish(client, random.Random(1).randbytes(4000)),
    "a record that only the daemon writes": lambda client: publish(
        client, record(PROCESS, b"\x01\x00\x00\x00")
    ),
}


@pytest.fixture
def client(daemon):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
        connection.settimeout(30)
        connection.connect(str(daemon.socket))
        yield connection


def assert_serves_others(product, daemon):
    hosts = [product.program(name) for name in ("ggml_host", "opencl_host")]
    for host in hosts:
        execute(host, env=product.preload(daemon.socket), check=True)
    daemon.stop()
    for host in hosts:
        (folder,) = daemon.output.glob(f"{host.name}-*")
        assert work_done(read_json(product, folder)) == work_of(host, 10)


@contextmanager
def repeating(action):
    done = threading.Event()

    def repeat():
        with suppress(OSError):  # the daemon has hung up
            while not done.is_set():
                action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize("misdeed", MISDEEDS)
def test_broken_client_is_disconnected(product, daemon, client, misdeed):
    MISDEEDS[misdeed](client)
    assert client.recv(100) == b""
    daemon.wait_for_log("sent invalid data")
    assert_serves_others(product, daemon)


def test_record_from_a_newer_library_is_accepted(product, daemon, client):
    publish(client, record(200, b"unheard of"))
    assert_serves_others(product, daemon)
    assert "invalid" not in daemon.log.read_text()


def test_other_protocol_is_refused_clearly(product, daemon, client):
    greet(client, protocol=1)
    assert client.recv(100) == b""
    assert_serves_others(product, daemon)
    assert "protocol 1, but this daemon speaks 2; restart" in daemon.log.read_text()


def test_silent_client_holds_up_nobody(product, daemon, client):
    assert_serves_others(product, daemon)
    assert client.recv(100) == b""


def test_client_that_rewrites_its_ring_while_it_is_read_harms_nobody(product, daemon, client):
    batch, chance = record(200, bytes(1013)), random.Random(2)
    memory, heads = publish(client, batch), itertools.count(2048, 1024)
    memory[HEADER_BYTES:] = (struct.pack("<Q", len(batch)) + batch) * (BUFFER_BYTES // 1024)

    def rewrite():
        struct.pack_into("<Q", memory, FIRST_HEAD, next(heads))
        wake(memory)
        memory[HEADER_BYTES + chance.randrange(1 << 18)] = chance.randrange(256)

    with repeating(rewrite):
        assert_serves_others(product, daemon)


def test_client_that_floods_holds_up_nobody(product, daemon, client):
    memory = attach(client)
    with repeating(lambda: wake(memory)):
        assert_serves_others(product, daemon)


def test_claim_of_an_enormous_graph_is_not_believed(product, daemon, client):
    run = record(GGML_RUN, bytes([1, 1, 0, 1, 1, 2, 0]))
    publish(client, record(GGML_FAMILY, b"\x01" + 4 * ENORMOUS) + run)
    assert_serves_others(product, daemon)
    (folder,) = daemon.output.glob("broken-*")
    dump = read_json(product, folder)
    assert (dump["graphs"], dump["lost"]) == ([], 1) and "signal" not in daemon.log.read_text()
