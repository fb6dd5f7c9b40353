"""Tells which operation an HTTP request asks for, and with which values."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from moto.core import cbor

from . import catalog


@dataclass
class Request:
    name: str  # such as "iam:CreateRole"
    model: Any
    protocol: str
    # Every value, with the innermost name that it has on the wire.
    pairs: list[tuple[str, str]]

    @property
    def writes(self) -> bool:
        return not catalog.READS.match(self.model.name)


def leaves(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        # Of two fields with one name, the outer comes first.
        for key, item in sorted(value.items(), key=lambda it: isinstance(it[1], dict | list)):
            yield from leaves(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, name)
    elif value is not None:
        yield name, value if isinstance(value, str) else json.dumps(value, default=str)


def body_pairs(body: bytes) -> list[tuple[str, str]]:
    text = body.decode(errors="replace")
    if text.startswith("<"):
        return re.findall(r"<(\w+)[^>]*>([^<]+)</", text)
    try:
        return list(leaves(json.loads(text)))
    except ValueError:
        return [("body", text)] if text else []


def parse(method: str, target: str, headers: dict[str, str], body: bytes, service: str) -> Request:
    """`headers` has names in lower case, and `service` stands in where they name none.

    Raises LookupError for an operation that botocore does not know.
    """
    named = re.search(r"\bapi/([\w-]+)", headers.get("user-agent", ""))
    owner = catalog.plain(named[1]) if named else service
    model, url = catalog.service(owner), urlsplit(target)
    protocol = model.metadata["protocol"]
    if "smithy-protocol" in headers:
        action, protocol = url.path.rpartition("/")[2], "smithy-rpc-v2-cbor"
        pairs = list(leaves(cbor.loads(body))) if body else []
    elif "x-amz-target" in headers:
        action, protocol, pairs = headers["x-amz-target"].rpartition(".")[2], "json", body_pairs(body)
    elif "x-www-form-urlencoded" in headers.get("content-type", ""):
        form = dict(parse_qsl(body.decode()))
        action, protocol = form.pop("Action"), "ec2" if protocol == "ec2" else "query"
        del form["Version"]
        pairs = [(re.sub(r"\.(member|entry|\d+)\b", "", key).rpartition(".")[2], it) for key, it in form.items()]
    else:
        action, pairs = route(owner, method, url.path, dict(parse_qsl(url.query, keep_blank_values=True)), headers)
        pairs += body_pairs(body)
    if action not in model.operation_names:
        raise LookupError(action)
    return Request(f"{owner}:{action}", model.operation_model(action), protocol, pairs)


def route(
    owner: str, method: str, path: str, query: dict[str, str], headers: dict[str, str]
) -> tuple[str, list[tuple[str, str]]]:
    hint = query.pop("x-id", None)
    for known_method, pattern, keys, model in catalog.routes(owner):
        given = all(key in query or key.lower() in headers for key in keys)
        if known_method == method and given and hint in (None, model.name) and (match := pattern.fullmatch(path)):
            pairs = [(name, unquote(value)) for name, value in match.groupdict().items()] + list(query.items())
            for name, shape in model.input_shape.members.items() if model.input_shape else ():
                header = shape.serialization.get("name", "").lower()
                if shape.serialization.get("location") == "header" and header in headers:
                    pairs.append((name, headers[header]))
            return model.name, pairs
    raise LookupError(f"{method} {path}")
