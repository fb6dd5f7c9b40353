"""One process of the provider, and the calls to it. It can reach nothing but the fake."""

import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc
import msgpack

from .protobuf import Message, decode, encode, first, varint

ERROR = 1
COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"


class CrashError(Exception):
    """The provider died during a call, which need not be the call that killed it."""


@dataclass
class Problem:
    text: str
    path: list[str]


@dataclass
class Reply:
    value: Any = None
    problems: list[Problem] = field(default_factory=list)
    late: bool = False
    raw: bytes = b""
    private: bytes | None = None
    identity: bytes | None = None


def packed(value: Any) -> bytes:
    return encode({1: msgpack.packb(value)})


def unpacked(dynamic: bytes) -> Any:
    """A value, with null for what is unknown."""
    data = first(decode(dynamic), 1)
    return msgpack.unpackb(data, unicode_errors="replace", ext_hook=lambda _code, _data: None) if data else None


def problem_of(diagnostic: Message) -> Problem:
    steps = map(decode, decode(first(diagnostic, 4))[1])
    text = (first(diagnostic, 2) + b": " + first(diagnostic, 3)).decode(errors="replace")
    return Problem(text, [first(step, 1).decode() for step in steps if step[1]])


class Plugin:
    def __init__(self, program: Path, endpoint: str) -> None:
        self.home = tempfile.TemporaryDirectory(prefix="facts")
        self.log = Path(self.home.name, "stderr")
        environment = {
            "PATH": os.environ["PATH"],
            "TF_PLUGIN_MAGIC_COOKIE": COOKIE,
            "PLUGIN_PROTOCOL_VERSIONS": "5",
            "AWS_EC2_METADATA_DISABLED": "true",
            "GOGC": "400",
            **dict.fromkeys(["HOME", "TMPDIR"], self.home.name),
            **dict.fromkeys(["AWS_ENDPOINT_URL", "HTTP_PROXY", "HTTPS_PROXY"], endpoint),
            **dict.fromkeys(["TF_LOG_SDK", "TF_LOG_PROVIDER", "TF_LOG_PROVIDER_AWS"], "off"),
        }
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [program], env=environment, cwd=self.home.name, stdout=subprocess.PIPE, stderr=log
            )
        assert self.process.stdout
        socket = self.process.stdout.readline().decode().split("|")[3]
        options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
        self.channel = grpc.insecure_channel(f"unix:{socket}", options)

    def stop(self) -> str:
        """Ends the process, and returns the trace of its panic, if it had one."""
        self.process.kill()
        self.process.wait()
        trace = self.log.read_text(errors="replace").partition("panic: ")[2]
        self.home.cleanup()
        return trace

    def send(self, method: str, fields: dict[int, bytes | str | None], seconds: float) -> bytes | None:
        """The encoded answer, or None if it did not come in time."""
        try:
            answer: bytes = self.channel.unary_unary(f"/tfplugin5.Provider/{method}")(encode(fields), timeout=seconds)
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNAVAILABLE:
                raise CrashError from error
            return None
        return answer

    def list_resource(self, name: str, config: Any) -> Reply:
        """The identities of a type's objects."""
        limit = varint(4 << 3) + varint(100)
        stream = self.channel.unary_stream("/tfplugin5.Provider/ListResource")
        try:
            events = [decode(it) for it in stream(encode({1: name, 2: packed(config)}) + limit, timeout=20)]
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNAVAILABLE:
                raise CrashError from error
            return Reply(late=True)
        identities = [unpacked(first(decode(first(it, 1)), 1)) for it in events if it[1]]
        return Reply(identities, [problem_of(decode(it)) for event in events for it in event[4]])

    def call(self, method: str, fields: dict[int, bytes | str | None], seconds: float = 60) -> Reply:
        answer = self.send(method, fields, seconds)
        if answer is None:
            return Reply(late=True)
        message = decode(answer)
        value, diagnostics, private, identity = ANSWERS[method]
        raw = first(message, value)
        if method == "ImportResourceState":
            raw = first(decode(raw), 2)
        problems = [problem_of(it) for it in map(decode, message[diagnostics]) if it[1] == [ERROR]]
        return Reply(
            unpacked(raw), problems, False, raw, first(message, private) or None, first(message, identity) or None
        )


# The numbers of each answer's value, diagnostics, private data and identity. No field has the number 0.
ANSWERS = {
    "Configure": (0, 1, 0, 0),
    "ValidateResourceTypeConfig": (0, 1, 0, 0),
    "PlanResourceChange": (1, 4, 3, 7),
    "ApplyResourceChange": (1, 3, 2, 5),
    "ReadResource": (1, 2, 3, 5),
    "ImportResourceState": (1, 2, 0, 0),
    "ReadDataSource": (1, 2, 0, 0),
}
