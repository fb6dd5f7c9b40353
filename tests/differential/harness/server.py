"""A store of JSON objects on loopback, for the restapi provider."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any


@contextmanager
def serve() -> Iterator[str]:
    """Gives the URL of an empty store. Writing an object with `refuse`, or deleting one with `keep`, fails."""
    objects: dict[str, dict[str, Any]] = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.answer(200 if self.path in objects else 404, objects.get(self.path, {}))

        def do_POST(self) -> None:
            body = self.body()
            self.store(f"{self.path}/{body['id']}", body)

        def do_PUT(self) -> None:
            self.store(self.path, self.body())

        def do_DELETE(self) -> None:
            if objects.get(self.path, {}).pop("keep", False):
                self.answer(400, {"error": "refused this once"})
            else:
                self.answer(200 if objects.pop(self.path, None) else 404, {})

        def store(self, path: str, body: dict[str, Any]) -> None:
            if body.get("refuse"):
                self.answer(400, {"error": "refused"})
            else:
                objects[path] = body
                self.answer(200, body)

        def body(self) -> Any:
            return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

        def answer(self, status: int, body: object) -> None:
            data = json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
