"""Protocol buffers by field number, which is all that the few calls to a provider need."""

from collections import defaultdict
from typing import Any

# Each field's values: integers, or the bytes of a string or of an embedded message.
Message = defaultdict[int, list[Any]]


def varint(number: int) -> bytes:
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def encode(fields: dict[int, bytes | str | None]) -> bytes:
    out = b""
    for number, value in fields.items():
        if value is not None:
            data = value.encode() if isinstance(value, str) else value
            out += varint(number << 3 | 2) + varint(len(data)) + data
    return out


def varint_at(data: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while True:
        byte = data[at]
        at += 1
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return number, at


def decode(data: bytes) -> Message:
    fields: Message = defaultdict(list)
    at = 0
    while at < len(data):
        tag, at = varint_at(data, at)
        number, at = varint_at(data, at)
        if tag & 7 == 0:
            fields[tag >> 3].append(number)
        else:
            fields[tag >> 3].append(data[at : at + number])
            at += number
    return fields


def first(message: Message, number: int) -> bytes:
    return message[number][0] if message[number] else b""
