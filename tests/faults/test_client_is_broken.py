"""A client of the tests' own breaks the protocol. Only its connection suffers."""

import fcntl
import mmap
import os
import random
import socket
import struct

import pytest

from support.graphs import work_done
from support.product import execute, read_json

HEADER_BYTES, BUFFER_BYTES, FIRST_HEAD = 65536, 8 << 20, 256
HELLO, ATTACH, WAKE, PROCESS = 1, 3, 4, 16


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
        return mmap.mmap(file.fileno(), size)


def publish(client, batch, head=None):
    memory = attach(client)
    memory[HEADER_BYTES : HEADER_BYTES + 8 + len(batch)] = struct.pack("<Q", len(batch)) + batch
    struct.pack_into("<Q", memory, FIRST_HEAD, head or 8 + len(batch))
    struct.pack_into("<Q", memory, 0, 1)


MISDEEDS = {
    "garbage for a greeting": lambda client: client.send(b"GET / HTTP/1.0\r\n\r\n"),
    "unsealed memory": lambda client: attach(client, seals=0),
    "memory of another size": lambda client: attach(client, size=4096),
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
    execute(product.program("ggml_host"), env=product.preload(daemon.socket), check=True)
    daemon.stop()
    assert work_done(read_json(product, daemon.output)) == 10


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
