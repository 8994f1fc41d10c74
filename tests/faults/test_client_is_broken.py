"""A client of the tests' own breaks the protocol. Only its connection suffers."""

import fcntl
import itertools
import mmap
import os
import random
import socket
import struct
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from support import gtap
from support.graphs import work_done, work_of
from support.product import execute, read_json

HEADER_BYTES, BUFFER_BYTES, FIRST_HEAD, STAMP_SHIFT = 65536, 8 << 20, 256, 16
HELLO, ATTACH, WAKE, PROCESS, GGML_FAMILY, GGML_RUN = 1, 3, 4, 16, 32, 38
ENORMOUS = b"\xff" * 8 + b"\x01"


def record(kind, body):
    return struct.pack("<BH", kind, len(body)) + body


def greet(client, protocol=1):
    client.send(record(HELLO, bytes([protocol, 6]) + b"broken" + b"\0\0"))


def attach(client, size=HEADER_BYTES + BUFFER_BYTES, seals=fcntl.F_SEAL_SHRINK):
    greet(client)
    client.recv(100)
    with os.fdopen(os.memfd_create("rings", os.MFD_ALLOW_SEALING), "r+b") as file:
        file.truncate(size)
        fcntl.fcntl(file, fcntl.F_ADD_SEALS, seals)
        socket.send_fds(client, [record(ATTACH, b"\x80\x80\x80\x04")], [file.fileno()])
        return mmap.mmap(file.fileno(), min(size, HEADER_BYTES + BUFFER_BYTES))


def publish(client, batch, head=None):
    memory = attach(client)
    memory[HEADER_BYTES : HEADER_BYTES + 8 + len(batch)] = struct.pack("<Q", len(batch)) + batch
    struct.pack_into("<Q", memory, FIRST_HEAD, head or 8 + len(batch))
    struct.pack_into("<Q", memory, 0, 1)
    return memory


MISDEEDS = {
    "garbage for a greeting": lambda client: client.send(b"GET / HTTP/1.0\r\n\r\n"),
    "unsealed memory": lambda client: attach(client, seals=0),
    "memory of another size": lambda client: attach(client, size=4096),
    "huge memory": lambda client: attach(client, size=1 << 45),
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
    assert_serves_others(product, daemon)
    assert "sent invalid data" in daemon.log.read_text()


def test_record_from_a_newer_library_is_accepted(product, daemon, client):
    publish(client, record(200, b"unheard of"))
    client.send(record(WAKE, b"\x01"))
    assert_serves_others(product, daemon)
    assert "invalid" not in daemon.log.read_text()


def test_other_protocol_is_refused_clearly(product, daemon, client):
    greet(client, protocol=99)
    assert client.recv(100) == b""
    assert_serves_others(product, daemon)
    assert "protocol 99" in daemon.log.read_text()


def test_silent_client_holds_up_nobody(product, daemon, client):
    assert_serves_others(product, daemon)
    assert client.recv(100) == b""


def test_client_that_rewrites_its_ring_while_it_is_read_harms_nobody(product, daemon, client):
    batch, chance = record(200, bytes(1013)), random.Random(2)
    memory, heads = publish(client, batch), itertools.count(2048, 1024)
    memory[HEADER_BYTES:] = (struct.pack("<Q", len(batch)) + batch) * (BUFFER_BYTES // 1024)

    def rewrite():
        struct.pack_into("<Q", memory, FIRST_HEAD, next(heads))
        client.send(record(WAKE, b"\x01"))
        memory[HEADER_BYTES + chance.randrange(1 << 18)] = chance.randrange(256)

    with repeating(rewrite):
        assert_serves_others(product, daemon)


def test_client_that_floods_holds_up_nobody(product, daemon, client):
    attach(client)
    with repeating(lambda: client.send(record(WAKE, b"\x01"))):
        assert_serves_others(product, daemon)


def test_claim_of_an_enormous_graph_is_not_believed(product, daemon, client):
    run = record(GGML_RUN, bytes([1, 1, 0, 1, 1, 2, 0]))
    publish(client, record(GGML_FAMILY, b"\x01" + 4 * ENORMOUS) + run)
    assert_serves_others(product, daemon)
    (folder,) = daemon.output.glob("broken-*")
    dump = read_json(product, folder)
    assert (dump["graphs"], dump["lost"]) == ([], 1) and "signal" not in daemon.log.read_text()


@pytest.mark.parametrize("name", ["ggml", "opencl", "api"])
def test_library_of_the_first_release_is_captured(product, daemon, client, name):
    """This client greets as that library did, and sends the records that it made."""
    sample = Path(__file__).parents[1] / f"samples/version-1/{name}.gtap"
    memory, at, sequence = attach(client), 0, 0
    for kind, raw in gtap.blocks(sample.read_bytes(), version=1):
        while kind == gtap.RECORDS and raw:
            size = 3 + int.from_bytes(raw[1:3], "little")
            if raw[0] >= GGML_FAMILY:
                batch = struct.pack("<Q", sequence << STAMP_SHIFT | size) + raw[:size]
                memory[HEADER_BYTES + at : HEADER_BYTES + at + len(batch)] = batch
                at, sequence = at + len(batch), sequence + 1
            raw = raw[size:]
    struct.pack_into("<Q", memory, FIRST_HEAD, at)
    struct.pack_into("<Q", memory, 0, sequence)
    client.close()
    daemon.wait_for_log("finished")
    assert product.read(daemon.output)["graphs"] == product.read(sample)["graphs"]
