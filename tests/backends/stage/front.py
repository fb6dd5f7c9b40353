"""An HTTP server on loopback that stands before each emulator, and through which tests inject faults.

It speaks plain HTTP and TLS on one port. As a proxy it answers for every host itself, and so lets nothing out.
"""

import http.client
import json
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from .certificates import AUTHORITY, CERTIFICATE, KEY


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    has_certificate: bool

    @property
    def path(self) -> str:
        return unquote(urlsplit(self.target).path)

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode(errors="replace")))


@dataclass
class Answer:
    status: int  # 0 hangs up
    body: bytes = b""
    headers: list[tuple[str, str]] = field(default_factory=list)


def as_json(value: object, status: int = 200) -> Answer:
    return Answer(status, json.dumps(value).encode(), [("Content-Type", "application/json")])


def forward(request: Request, port: int, tls: ssl.SSLContext | None = None) -> Answer:
    headers = {name: value for name, value in request.headers.items() if name.lower() != "expect"}
    host = f"127.0.0.1:{port}"
    with closing(
        http.client.HTTPSConnection(host, context=tls) if tls else http.client.HTTPConnection(host)
    ) as upstream:
        upstream.request(request.method, request.target, request.body or None, headers)
        answer = upstream.getresponse()
        return Answer(answer.status, answer.read(), answer.getheaders())


class Front(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, serve: Callable[[Request], Answer]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.requests: list[Request] = []
        # Answers in the server's place, unless it gives None.
        self.fault: Callable[[Request], Answer | None] = lambda _: None
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(CERTIFICATE, KEY)
        self.tls.load_verify_locations(AUTHORITY)
        self.tls.verify_mode = ssl.CERT_OPTIONAL
        self._serve, self._turn = serve, threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def serve(self, request: Request) -> Answer:
        """One at a time: the emulators do not check a condition and write in one step, as the clouds do."""
        with self._turn:
            return self._serve(request)

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def reset(self) -> None:
        self.requests, self.fault = [], lambda _: None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Front

    def handle(self) -> None:
        with suppress(OSError):  # a client that is killed, or that does not trust us
            if self.request.recv(1, socket.MSG_PEEK) == b"\x16":
                self._start_tls()
            super().handle()

    def finish(self) -> None:
        super().finish()
        self.request.close()

    def _start_tls(self) -> None:
        self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        self.setup()

    def do_CONNECT(self) -> None:
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self._start_tls()
        self.close_connection = False

    def _answer(self) -> None:
        body = self._read_body()
        has_certificate = isinstance(self.request, ssl.SSLSocket) and bool(self.request.getpeercert())
        request = Request(self.command, self.path, self.headers, body, has_certificate)
        self.server.requests.append(request)
        answer = self.server.fault(request) or self.server.serve(request)
        if answer.status == 0:
            self.close_connection = True
            return
        own = {"connection", "transfer-encoding"} | (set() if self.command == "HEAD" else {"content-length"})
        self.send_response_only(answer.status)
        for name, value in answer.headers:
            if name.lower() not in own:
                self.send_header(name, value)
        if self.command != "HEAD":
            self.send_header("Content-Length", str(len(answer.body)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else answer.body)

    def _read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        del self.headers["Transfer-Encoding"]
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    do_GET = do_HEAD = do_PUT = do_PATCH = do_POST = do_DELETE = do_LOCK = do_UNLOCK = _answer

    def log_message(self, *_: Any, **__: Any) -> None:
        pass
