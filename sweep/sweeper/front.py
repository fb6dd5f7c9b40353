"""The cloud's address on loopback. It passes calls to a fault, and keeps the ledger."""

import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .call import NUMBER_HEADER, Call, Exchange
from .cloud import Cloud
from .faults import Calm, Delivery, Outcome
from .world import World


class Front(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, cloud: Cloud, live: World, log: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.cloud = cloud
        self.live = live
        self.ledger: list[Exchange] = []
        self.last_call = time.monotonic()
        self.closed = threading.Event()
        self._fault = Calm(live)
        self._turn = threading.Lock()
        log.parent.mkdir(parents=True, exist_ok=True)
        self._log = log.open("w", buffering=1)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def set_fault(self, fault: Calm | None) -> None:
        with self._turn:
            self._fault.close()
            self._fault = fault or Calm(self.live)

    def exchange(self, call: Call) -> tuple[Exchange, Outcome]:
        arrived = time.monotonic()
        with self._turn:
            outcome = self._fault.handle(call, arrived)
            exchange = Exchange(len(self.ledger), call, outcome.answer, time.time())
            self.ledger.append(exchange)
            self.last_call = time.monotonic()
            summary = f"{call.service} {call.action} {outcome.answer.status} {outcome.delivery.name.lower()}"
            print(time.strftime("%T"), summary, repr(call.text[:300]), file=self._log)
        return exchange, outcome

    def close(self) -> None:
        self.closed.set()
        self.shutdown()
        self.server_close()
        self.set_fault(None)
        self.live.close()
        self._log.close()


class Handler(BaseHTTPRequestHandler):
    """It is the providers' proxy too, and forwards nothing, so no stray call leaves the machine."""

    protocol_version = "HTTP/1.1"
    server: Front

    def answer(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        url = urlsplit(self.path)
        target = f"{url.path or '/'}?{url.query}".removesuffix("?")
        exchange, outcome = self.server.exchange(Call(self.command, target, headers, body))
        # Go sends a call again if a connection that it has used before is closed.
        self.close_connection = True
        if outcome.release:
            outcome.release.wait()
        if outcome.delivery is Delivery.HOLD:
            self.server.closed.wait()
        elif outcome.delivery is Delivery.SEND:
            with suppress(OSError):
                self.deliver(exchange)

    def deliver(self, exchange: Exchange) -> None:
        answer = exchange.answer
        headers = {name.lower(): value for name, value in answer.headers}
        if self.command != "HEAD":
            headers["content-length"] = str(len(answer.body))
        headers |= {"date": self.date_time_string(), "connection": "close", NUMBER_HEADER: str(exchange.number)}
        lines = [f"HTTP/1.1 {answer.status} Answer", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        # In one piece: Go can drop a connection between the head of a quick answer and its body.
        self.wfile.write("\r\n".join(lines).encode("latin-1") + answer.body)

    def do_CONNECT(self) -> None:
        self.server.cloud.connect(self)

    do_DELETE = do_GET = do_HEAD = do_PATCH = do_POST = do_PUT = answer

    def log_message(self, format: str, *args: Any) -> None:
        pass
