"""A reader of .gtap files, written from docs/capture-format.md alone."""

import re
import struct

import xxhash
import zstandard

from support.unpacking import unpacked

TABLE, PROFILE, RECORDS, END, FILE_START, DEFINITIONS, GRAPH_IDS, PACKED = range(1, 9)


def blocks(data, version=2):
    magic, own_version, required, _, checksum = struct.unpack_from("<8sIIQQ", data)
    assert (magic, own_version, required, checksum) == (
        b"GTAP\r\n\x1a\n",
        version,
        0,
        xxhash.xxh3_64_intdigest(data[:24]),
    )
    at, expected = 32, 0
    while at < len(data):
        mark, kind, number, stored_size, raw_size, checksum = struct.unpack_from(
            "<4sIQIIQ", data, at
        )
        stored = data[at + 32 : at + 32 + stored_size]
        seed = xxhash.xxh3_64_intdigest(data[at : at + 24])
        assert (mark, number, checksum) == (
            b"GBLK",
            0 if kind == GRAPH_IDS else expected,
            xxhash.xxh3_64_intdigest(stored, seed),
        )
        raw = zstandard.ZstdDecompressor().decompressobj().decompress(stored)
        assert len(raw) == raw_size
        yield (RECORDS, unpacked(raw)) if kind == PACKED else (kind, raw)
        at, expected = at + 32 + stored_size, expected + (kind != GRAPH_IDS)


class Cursor:
    def __init__(self, data, enums):
        self.data, self.enums = data, enums

    def take(self, size):
        taken, self.data = self.data[:size], self.data[size:]
        return taken

    def uint(self):
        value = shift = 0
        while (byte := (self.take(1) or b"\0")[0]) >= 0x80:
            value, shift = value | (byte & 0x7F) << shift, shift + 7
        return value | byte << shift

    def value(self, kind):
        if kind in ("u32", "u64"):
            return int.from_bytes(self.take(int(kind[1:]) // 8), "little")
        number = self.uint()
        if kind in ("text", "bytes"):
            return self.take(number)
        if kind.startswith("rows"):
            rows, table = Cursor(self.take(number), self.enums), []
            while rows.data:
                table.append(
                    {name: rows.value(kind) for name, kind in re.findall(r"(\w+):(\w+)", kind)}
                )
            return table
        if kind in self.enums:
            return self.enums[kind][number if number < len(self.enums[kind]) else 0]
        return {
            "uint": number,
            "maybe": number - 1 if number else None,
            "sint": number >> 1 ^ -(number & 1),
        }[kind]


def records(path):
    """Each record as its name and its fields; also the profile and the end marker."""
    enums, layouts = {}, {}
    for kind, raw in blocks(path.read_bytes()):
        for word, name, *rest in (
            (line.split() for line in raw.decode().splitlines()) if kind == TABLE else ()
        ):
            if word == "enum":
                enums[name] = rest
            else:
                layouts[int(name)] = rest[0], [field.split(":", 1) for field in rest[1:]]
        if kind in (PROFILE, END):
            yield ("profile", raw.decode()) if kind == PROFILE else ("end", None)
        at = 0
        while kind in (RECORDS, FILE_START, DEFINITIONS, GRAPH_IDS) and at < len(raw):
            number, size = struct.unpack_from("<BH", raw, at)
            cursor, at = Cursor(raw[at + 3 : at + 3 + size], enums), at + 3 + size
            if number in layouts:
                yield (
                    layouts[number][0],
                    {name: cursor.value(kind) for name, kind in layouts[number][1]},
                )
