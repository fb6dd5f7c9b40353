"""gcp-storage-emulator. It ignores conditions and repeats generations, so both are kept here."""

import json
import re
import sys
from email.message import Message
from functools import cache
from itertools import count
from typing import Any
from uuid import uuid4

from .folder import Backend
from .front import Answer, Front, Request, as_json, forward
from .lab import SCRATCH, SERVERS, free_port, start_server


class Google:
    def __init__(self) -> None:
        self._port = free_port()
        options = ["start", "--host=127.0.0.1", f"--port={self._port}", "--in-memory", "--quiet"]
        command = [sys.executable, "-m", "gcp_storage_emulator", *options]
        start_server(command, self._port, cwd=SCRATCH, env={"PYTHONPATH": str(SERVERS / "python")})
        self._generations: dict[tuple[str, str], str] = {}
        self._next = count(1_700_000_000_000_000)
        self.front = Front(self._serve)

    def backend(self, **arguments: Any) -> Backend:
        bucket, headers = f"bucket-{uuid4()}", Message()
        headers["Content-Type"] = "application/json"
        request = Request("POST", "/storage/v1/b", headers, json.dumps({"name": bucket}).encode(), False)
        assert forward(request, self._port).status == 200
        endpoint = f"{self.front.url}/storage/v1/"
        usual = {"bucket": bucket, "prefix": "team/prod", "storage_custom_endpoint": endpoint, "access_token": "good"}
        return Backend("gcs", usual | arguments, self.front)

    def _serve(self, request: Request) -> Answer:
        if request.headers["Authorization"] != "Bearer good":
            return as_json({"error": {"code": 401, "message": "Invalid Credentials"}}, 401)
        if request.method == "POST":
            name = re.search(rb'"name": ?"([^"]+)"', request.body)
            assert name
            key = (request.path.split("/")[-2], name[1].decode())
        elif found := re.fullmatch(r"/storage/v1/b/([^/]+)/o/(.+)", request.path):
            key = (found[1], found[2])
        else:
            return forward(request, self._port)
        current = self._generations.get(key, "0")
        if request.query.get("ifGenerationMatch", current) != current:
            return as_json({"error": {"code": 412, "message": "Precondition Failed"}}, 412)
        answer = forward(request, self._port)
        if answer.status >= 300 or request.query.get("alt") == "media":
            return answer
        if request.method == "DELETE":
            del self._generations[key]
            return answer
        if request.method == "POST":
            self._generations[key] = str(next(self._next))
        return as_json(json.loads(answer.body) | {"generation": self._generations[key]})


@cache
def google() -> Google:
    return Google()
