"""A provider's schemas, decoded as each is needed."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

from .protobuf import decode, first

SINGLE, MAP, GROUP = 1, 4, 5


@dataclass(frozen=True)
class Attribute:
    type: Any
    required: bool
    optional: bool
    computed: bool
    sensitive: bool
    deprecated: bool

    @property
    def settable(self) -> bool:
        return self.required or self.optional


@dataclass(frozen=True)
class Nested:
    encoded: bytes
    nesting: int
    required: bool

    @property
    def block(self) -> "Block":
        return block_of(self.encoded)

    @property
    def single(self) -> bool:
        return self.nesting in (SINGLE, GROUP)

    @property
    def empty(self) -> Any:
        return None if self.single else {} if self.nesting == MAP else []


@dataclass(frozen=True)
class Block:
    attributes: dict[str, Attribute]
    blocks: dict[str, Nested]

    def filled(self, values: dict[str, Any]) -> dict[str, Any]:
        """An object of this schema, with nothing in what `values` leaves out."""
        return dict.fromkeys(self.attributes) | {name: it.empty for name, it in self.blocks.items()} | values

    def takes(self, name: str) -> bool:
        return name in self.attributes and self.attributes[name].settable


@cache
def block_of(encoded: bytes) -> Block:
    block = decode(encoded)
    attributes = {
        first(it, 1).decode(): Attribute(json.loads(first(it, 2)), *(bool(it[flag]) for flag in (4, 5, 6, 7, 9)))
        for it in map(decode, block[2])
    }
    blocks = {first(it, 1).decode(): Nested(first(it, 2), it[3][0], bool(it[4])) for it in map(decode, block[3])}
    return Block(attributes, blocks)


def root_of(schema: bytes) -> Block:
    return block_of(first(decode(schema), 2))


class Schemas:
    """The answer to GetSchema of protocol 5."""

    def __init__(self, encoded: bytes) -> None:
        answer = decode(encoded)
        self.provider = root_of(first(answer, 1))
        self.meta = root_of(first(answer, 5))
        self.resources, self.data_sources, self.list_resources = (
            {first(it, 1).decode(): first(it, 2) for it in map(decode, answer[number])} for number in (2, 3, 9)
        )

    def resource(self, name: str) -> Block:
        return root_of(self.resources[name])

    def data_source(self, name: str) -> Block:
        return root_of(self.data_sources[name])
