"""Reads planned values out of a saved Terraform plan, and writes them in the cases' notation.

`terraform show -json` drops types and what is known of unknown values; the plan file keeps both.
"""

import json
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

Steps = tuple[str | int, ...]

MAX_LENGTH = 2**63 - 1


@dataclass
class Unknown:
    """An unknown value, with its refinements by their msgpack key."""

    refinements: dict[int, Any]


class Reader:
    """A cursor over protobuf or msgpack bytes."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    def take(self, count: int) -> bytes:
        self.at += count
        return self.data[self.at - count : self.at]

    def integer(self, size: int, signed: bool = False) -> int:
        return int.from_bytes(self.take(size), signed=signed)

    def varint(self) -> int:
        byte = self.integer(1)
        return byte if byte < 0x80 else byte & 0x7F | self.varint() << 7

    def msgpack(self) -> Any:
        tag = self.integer(1)
        if tag < 0x80 or tag >= 0xE0:
            return tag if tag < 0x80 else tag - 256
        if tag < 0x90 or tag in (0xDE, 0xDF):
            count = tag - 0x80 if tag < 0x90 else self.integer(2 << tag - 0xDE)
            return {self.msgpack(): self.msgpack() for _ in range(count)}
        if tag < 0xA0 or tag in (0xDC, 0xDD):
            count = tag - 0x90 if tag < 0xA0 else self.integer(2 << tag - 0xDC)
            return [self.msgpack() for _ in range(count)]
        if tag < 0xC0 or tag in (0xD9, 0xDA, 0xDB):
            return self.take(tag - 0xA0 if tag < 0xC0 else self.integer(1 << tag - 0xD9)).decode()
        if tag <= 0xC3:
            return None if tag == 0xC0 else tag == 0xC3
        if tag <= 0xC6:
            return self.take(self.integer(1 << tag - 0xC4))
        if tag == 0xCB:
            return struct.unpack(">d", self.take(8))[0]
        if 0xCC <= tag <= 0xD3:
            return self.integer(1 << (tag - 0xCC) % 4, signed=tag >= 0xD0)
        size = 1 << tag - 0xD4 if tag >= 0xD4 else self.integer(1 << tag - 0xC7)
        kind, body = self.integer(1), self.take(size)
        return Unknown(Reader(body).msgpack() if kind == 12 else {})


def fields(message: bytes, *numbers: int) -> Iterator[bytes]:
    """The length-delimited protobuf fields reached by a path of field numbers."""
    reader = Reader(message)
    while reader.at < len(message):
        key, size = reader.varint(), reader.varint()
        if key & 7 == 2:
            body = reader.take(size)
            if key >> 3 == numbers[0]:
                yield from fields(body, *numbers[1:]) if numbers[1:] else [body]


def steps_of(path: bytes) -> Steps:
    def step(message: bytes) -> str | int:
        for name in fields(message, 1):
            return name.decode()
        key = Reader(next(fields(message, 2, 1))).msgpack()
        return key[1] if isinstance(key, list) else key

    return tuple(step(message) for message in fields(path, 1))


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def type_text(ty: Any) -> str:
    match ty:
        case ["tuple", elements]:
            return f"tuple([{', '.join(map(type_text, elements))}])"
        case ["object", attributes, *_]:
            pairs = (f"{quoted(name)} = {type_text(inner)}" for name, inner in sorted(attributes.items()))
            return f"object({{{', '.join(pairs)}}})"
        case [kind, element]:
            return f"{kind}({type_text(element)})"
    return "any" if ty == "dynamic" else ty


def number_text(number: int | float | str) -> str:
    text = format(Decimal(str(number)), "f")
    return "0" if Decimal(text).is_zero() else text.removesuffix(".0").replace("Infinity", "inf")


def unknown_text(ty: Any, known: dict[int, Any]) -> str:
    facts = [type_text(ty)]
    if known.get(1) is False:
        facts.append("not null")
    if known.get(2):
        facts.append(f"prefix {quoted(known[2])}")
    for key, sign in ((3, ">"), (4, "<")):
        if key in known and "inf" not in number_text(known[key][0]):
            facts.append(f"{sign}{'=' if known[key][1] else ''} {number_text(known[key][0])}")
    if known.get(5):
        facts.append(f"length >= {known[5]}")
    if known.get(6, MAX_LENGTH) != MAX_LENGTH:
        facts.append(f"length <= {known[6]}")
    return f"unknown({', '.join(facts)})"


def value_text(value: Any, ty: Any, path: Steps, sensitive: set[Steps]) -> str:
    if ty == "dynamic" and isinstance(value, list):
        return value_text(value[1], json.loads(value[0]), path, sensitive)
    text = unmarked_text(value, ty, path, sensitive)
    return f"sensitive({text})" if path in sensitive else text


def unmarked_text(value: Any, ty: Any, path: Steps, sensitive: set[Steps]) -> str:
    if value is None:
        return "null" if ty == "dynamic" else f"null({type_text(ty)})"
    if isinstance(value, Unknown):
        return unknown_text(ty, value.refinements)
    if isinstance(ty, str):
        return number_text(value) if ty == "number" else json.dumps(value, ensure_ascii=False)
    structural = ty[0] in ("tuple", "object")

    def child(key: str | int) -> str:
        return value_text(value[key], ty[1][key] if structural else ty[1], (*path, key), sensitive)

    head = "" if structural else type_text(ty)
    if isinstance(value, dict):
        return f"{head}{{{', '.join(f'{quoted(key)} = {child(key)}' for key in sorted(value))}}}"
    return f"{head}[{', '.join(map(child, range(len(value))))}]"


def planned_inputs(plan: Path, address: str) -> list[str]:
    """Each element of the tuple planned as the `input` of one terraform_data."""
    with zipfile.ZipFile(plan) as archive:
        changes = fields(archive.read("tfplan"), 3)
    change = next(change for change in changes if address.encode() in fields(change, 13))
    sensitive = {steps_of(path) for path in fields(change, 9, 4)}
    raw_type, values = Reader(next(fields(change, 9, 2, 1))).msgpack()["input"]
    types = json.loads(raw_type)[1]
    return [value_text(value, types[i], ("input", i), sensitive) for i, value in enumerate(values)]
