"""Makes a capture of a whole day from a short one on ggml, by moving its runs apart."""

import struct
from itertools import count

import xxhash
import zstandard

from support import gtap
from support.unpacking import encoded

DAY_NS, HEAD_BYTES = 86_400 * 10**9, 32
GGML_RUN, FIELDS_BEFORE_START = 38, 4


def with_later_runs(records, delays_ns):
    cursor, result = gtap.Cursor(memoryview(records), {}), bytearray()
    while cursor.data:
        kind, size = struct.unpack("<BH", cursor.take(3))
        body = bytes(cursor.take(size))
        if kind == GGML_RUN:
            fields = gtap.Cursor(body, {})
            before = b"".join(encoded(fields.uint()) for _ in range(FIELDS_BEFORE_START))
            body = before + encoded(fields.uint() + next(delays_ns)) + fields.data
        result += struct.pack("<BH", kind, len(body)) + body
    return result


def spread_over_a_day(capture, runs):
    """Rewrites the file, which has so many runs."""
    data = capture.read_bytes()
    delays_ns, numbers, result = count(0, DAY_NS // runs), count(), bytearray(data[:HEAD_BYTES])
    for kind, raw in gtap.blocks(data):
        raw = with_later_runs(raw, delays_ns) if kind == gtap.RECORDS else raw
        stored, number = zstandard.compress(raw), 0 if kind == gtap.GRAPH_IDS else next(numbers)
        head = struct.pack("<4sIQII", b"GBLK", kind, number, len(stored), len(raw))
        checksum = xxhash.xxh3_64_intdigest(stored, xxhash.xxh3_64_intdigest(head))
        result += head + struct.pack("<Q", checksum) + stored
    capture.write_bytes(result)
