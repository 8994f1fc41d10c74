"""Turns a packed block back into records, written from docs/capture-format.md alone."""

import io
import struct

MASK, PATCH = 2**64 - 1, 127


def encoded(number):
    return (
        bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + encoded(number >> 7)
    )


def uint(stream):
    (byte,) = stream.read(1)
    return byte if byte < 0x80 else byte & 0x7F | uint(stream) << 7


class Bits:
    def __init__(self, data):
        self.text, self.at = "".join(f"{byte:08b}"[::-1] for byte in data), 0

    def take(self, count):
        self.at += count
        return int(self.text[self.at - count : self.at][::-1] or "0", 2)

    def difference(self, plain):
        zeros = self.text.index("1", self.at) - self.at
        self.at += zeros + 1
        return self.take(plain + zeros - 1) | 1 << plain + zeros - 1 if zeros else self.take(plain)


class Prediction:
    value, level = 0, None

    def decode(self, bits):
        plain = (self.level or 0) // 8
        difference = bits.difference(plain)
        distance, sign = (difference + 1) // 2, -1 if difference % 2 else 1
        number = self.value + sign * distance & MASK
        if self.level is None:
            self.value, self.level = number, 8 * max(number.bit_length() - 4, 0)
        else:
            self.value = self.value + sign * ((min(distance, 2 << min(plain, 60)) + 1) // 2) & MASK
            self.level = (3 * self.level + 8 * max(difference.bit_length(), 1) - 4) // 4
        return number


def field_of(entries, bits, contexts, is_by_place):
    context = contexts.setdefault(uint(entries), {"bytes": b"", "predictions": []})
    if (columns := uint(entries)) == PATCH:
        field, place = bytearray(context["bytes"]), -1
        while step := uint(entries):
            place += step
            (field[place],) = entries.read(1)
        context["bytes"] = bytes(field)
    elif columns:
        numbers = [0] * columns * uint(entries)
        if (needed := len(numbers) if is_by_place else columns) > len(context["predictions"]):
            context["predictions"] = [Prediction() for _ in range(needed)]
        for column in range(columns if numbers else 0):
            is_coded = bits.take(1)
            for place in range(column, len(numbers), columns):
                prediction = context["predictions"][place if is_by_place else column]
                numbers[place] = prediction.decode(bits) if is_coded else prediction.value
        context["bytes"] = b"".join(map(encoded, numbers))
    return encoded(len(context["bytes"])) + context["bytes"]


def unpacked(raw):
    size, entry_bytes = struct.unpack_from("<II", raw)
    entries, bits = io.BytesIO(raw[8 : 8 + entry_bytes]), Bits(raw[8 + entry_bytes :])
    records, contexts, last = bytearray(), {}, b""
    while kind := entries.read(1):
        method, kind = entries.read(2) if kind == b"\0" else (0, kind[0])
        if method < 2:
            body = entries.read(int.from_bytes(entries.read(2), "little"))
        else:
            (fields,) = entries.read(1)
            body = entries.read(uint(entries))
            body += b"".join(field_of(entries, bits, contexts, method == 2) for _ in range(fields))
        if method == 1:
            words = f"<{min(len(body), len(last)) // 8}Q"
            sums = [
                a + b & MASK
                for a, b in zip(
                    *(struct.unpack_from(words, one) for one in (body, last)), strict=True
                )
            ]
            body = last = struct.pack(words, *sums) + body[8 * len(sums) :]
        records += struct.pack("<BH", kind, len(body)) + body
    assert len(records) == size
    return bytes(records)
