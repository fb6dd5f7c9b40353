"""Fills fuzz/corpus with first inputs, most of them from the project's own tests."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent

# Types, each with a value of it in MessagePack.
TYPED_VALUES: list[tuple[object, bytes]] = [
    ("bool", b"\xc3"),
    ("number", b"\xcb\x3f\xf8\0\0\0\0\0\0"),
    ("number", b"\xa6-0.1e3"),
    ("number", b"\xc7\x09\x0c\x82\x03\x92\x01\xc3\x04\x92\x05\xc2"),
    ("string", b"\xa3e\xcc\x81"),
    ("string", b"\xc7\x07\x0c\x82\x01\xc2\x02\xa2a-"),
    (["list", "string"], b"\xc7\x07\x0c\x83\x01\xc2\x05\x01\x06\x02"),
    (["list", "dynamic"], b'\x92\x92\xc4\x06"bool"\xc3\xc0'),
    (["set", "number"], b"\x94\x02\xff\xcd\x01\x00\xd4\0\0"),
    (["set", ["map", "number"]], b"\x92\x81\xa1a\x01\x80"),
    (["map", ["list", "bool"]], b"\x82\xa1a\x91\xc2\xa1b\xc0"),
    (["tuple", ["string", "number"]], b"\x92\xa1a\x01"),
    (["object", {"a": "number", "b": "dynamic"}, ["a"]], b"\x82\xa1a\x01\xa1b\xd4\0\0"),
]


def parser() -> Iterator[bytes]:
    for pattern in ["*.tf", "*.tf.json", "*.tfvars*", "*.tftpl"]:
        yield from (path.read_bytes() for path in (ROOT / "tests/differential/cases").rglob(pattern))
    for path in (ROOT / "crates/firma-lang/tests/expressions").glob("*.txt"):
        yield from (line for line in path.read_bytes().splitlines() if not line.startswith((b"#", b"  =>")))


def state() -> Iterator[bytes]:
    """The sample state, and each of its parts alone, since small inputs mutate faster."""
    text = (ROOT / "crates/firma-state/tests/it/full-state.json").read_bytes()
    yield text
    whole = json.loads(text)
    parts: list[dict[str, object]] = [{"resources": [resource]} for resource in whole["resources"]]
    parts += [{"outputs": {name: output}} for name, output in whole["outputs"].items()]
    yield from (json.dumps({"version": 4, **part}, separators=(",", ":")).encode() for part in parts)


def msgpack() -> Iterator[bytes]:
    for ty, value in TYPED_VALUES:
        # Spaces let a type grow or shrink without a change to its stated length.
        text = json.dumps(ty, separators=(",", ":")).ljust(64).encode()
        yield b"\x92\xc4" + bytes([len(text)]) + text + value


if __name__ == "__main__":
    for seeds in [parser, state, msgpack]:
        folder = HERE / "corpus" / seeds.__name__
        folder.mkdir(parents=True, exist_ok=True)
        for seed in seeds():
            (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
