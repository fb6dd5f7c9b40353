"""A server that speaks every AWS protocol, and records what each trial asks of it."""

import re
import threading
import warnings
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal

from moto.core.exceptions import ServiceException
from moto.core.serialize import get_serializer_class

from . import requests
from .answers import World
from .markers import Markers

# A waiter that the made-up answers do not satisfy is refused after so many reads.
PATIENCE = 6
MISSING = re.compile(r"NotFound|NoSuch|NotExist|NonExist")
Reads = Literal["answered", "missed", "refused"]


@dataclass
class Session:
    """One trial's cloud. Every write is accepted; `before` and `after` say how reads fare around the first."""

    world: World
    before: Reads = "answered"
    after: Reads = "answered"
    # Whether the first page of each list is empty.
    paged: bool = False
    # Whether every operation but the first is refused.
    first_only: bool = False
    # The first SDK for Go does not say which service it is calling.
    service: str = ""
    calls: list[dict[str, Any]] = field(default_factory=list)
    asked: Counter[str] = field(default_factory=Counter)

    def serve(self, request: requests.Request) -> Any:
        call = {"operation": request.name, "writes": request.writes, "pairs": request.pairs}
        self.calls.append(call)
        self.asked[request.name] += 1
        written = bool(self.world.nouns)
        reads = "answered" if request.writes else self.after if written else self.before
        if self.first_only and request.name != self.calls[0]["operation"]:
            reads = "refused"
        if reads == "refused" or self.asked[request.name] > PATIENCE:
            return refusal("RefusedByProbe")
        if reads == "missed":
            codes = [shape.error_code for shape in request.model.error_shapes if MISSING.search(shape.name)]
            return refusal(codes[0]) if codes else {}
        members = request.model.output_shape.members if request.model.output_shape else {}
        tokens = [name for name in members if re.fullmatch(r"(?i)next\w*(token|marker)|marker|position", name)]
        if self.paged and tokens and self.asked[request.name] == 1:
            return dict.fromkeys(tokens, "more") | {"IsTruncated": True}
        body, fields = self.world.answer(request)
        if request.writes and not written:
            call["answer"] = fields
        return body


def refusal(code: str) -> Exception:
    return ServiceException(code, "made up")


class Fake(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        warnings.filterwarnings("ignore", ".*does not match an error shape")
        # By the word that the provider adds to its user agent for a trial's calls. Calls that cannot be given a
        # word belong to the session under "", and so their trials must run one at a time.
        self.sessions: dict[str, Session] = {}
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A provider that crashes or runs out of time drops its connections."""


class Handler(BaseHTTPRequestHandler):
    """As a proxy it forwards nothing: it answers plain requests itself, and has no method for tunnels."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Fake

    def serve(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        trial = re.search(r"trial\d+", headers.get("user-agent", ""))
        session = self.server.sessions.get(trial[0] if trial else "") or Session(World(Markers()))
        try:
            request = requests.parse(self.command, self.path, headers, body, session.service)
            serializer = get_serializer_class(request.model.service_model.service_name, request.protocol)
            answer: Any = serializer(request.model).serialize(session.serve(request))
        except Exception as error:  # The trial goes on, and its record shows that it proves nothing.
            session.calls.append({"operation": f"unknown:{error!r}", "writes": self.command != "GET", "pairs": []})
            answer = {"status_code": 400, "headers": {}, "body": ""}
        data = answer["body"].encode() if isinstance(answer["body"], str) else answer["body"] or b""
        if self.command == "HEAD" or answer["status_code"] == 204:
            data = b""
        self.send_response(answer["status_code"])
        for name, value in answer["headers"].items():
            if name.lower() != "content-length":
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_DELETE = do_GET = do_HEAD = do_PATCH = do_POST = do_PUT = serve

    def log_message(self, format: str, *args: Any) -> None:
        """The record of calls is the log."""
