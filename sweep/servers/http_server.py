"""A server with an HTTP API, and the proxy for it."""

import json
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler
from typing import Any, ClassVar

from sweeper.workspace import RigError

from .proxy import Gate, Proxy
from .server import Server

FRAMING = frozenset(["connection", "content-length", "host", "transfer-encoding"])
"""The headers that belong to one connection."""


@dataclass(frozen=True)
class Response:
    status: int
    headers: list[tuple[str, str]]
    body: bytes


class HttpServer(Server):
    credentials: ClassVar[dict[str, str]]
    """Headers for a call that has none of its own."""
    missing: ClassVar[tuple[int, ...]] = (404,)
    """The statuses with which it says that there is no such thing."""

    @abstractmethod
    def connect(self) -> HTTPConnection: ...

    @abstractmethod
    def is_write(self, method: str, target: str) -> bool: ...

    def call(self, method: str, target: str, body: bytes = b"", headers: Mapping[str, str] | None = None) -> Response:
        with closing(self.connect()) as connection:
            connection.request(method, target, body or None, {**self.credentials, **(headers or {})})
            response = connection.getresponse()
            return Response(response.status, response.getheaders(), response.read())

    def read(self, method: str, target: str, body: bytes = b"") -> Any:
        """The answer's JSON, or `None` if there is no such thing."""
        response = self.call(method, target, body)
        if response.status not in (200, *self.missing):
            raise RigError(f"{method} {target}: {response.status} {response.body.decode(errors='replace')}")
        return json.loads(response.body) if response.status == 200 else None

    def proxy(self, gate: Gate) -> Proxy:
        upstream = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self) -> None:
                with suppress(ConnectionError):
                    super().handle()

            def relay(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name: value for name, value in self.headers.items() if name.lower() not in FRAMING}
                is_write = upstream.is_write(self.command, self.path)
                write = f"{self.path} {body.decode(errors='replace')}" if is_write else ""
                response = gate.carry(
                    write, lambda: upstream.call(self.command, self.path, body, headers), lambda: None
                )
                if response is None:
                    self.close_connection = True
                    return
                self.send_response_only(response.status)
                for name, value in response.headers:
                    if name.lower() not in FRAMING:
                        self.send_header(name, value)
                self.send_header("Content-Length", str(len(response.body)))
                self.end_headers()
                self.wfile.write(response.body)

            do_DELETE = do_GET = do_LIST = do_PATCH = do_POST = do_PUT = relay

        return Proxy(Handler)
