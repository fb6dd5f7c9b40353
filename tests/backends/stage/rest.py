"""A server for the backend `http`, which has no standard one."""

import hashlib
import json
from base64 import b64encode
from functools import cache
from typing import Any
from uuid import uuid4

from .folder import Backend
from .front import Answer, Front, Request


class Rest:
    def __init__(self) -> None:
        self._states: dict[str, bytes] = {}
        self._locks: dict[str, bytes] = {}
        self.front = Front(self._serve)

    def backend(self, **arguments: Any) -> Backend:
        url = f"https://{self.front.host}/{uuid4()}?project=a"
        usual = dict.fromkeys(["address", "lock_address", "unlock_address"], url) | {"username": "me"}
        env = {"TF_HTTP_PASSWORD": "hunter2", "TF_HTTP_RETRY_WAIT_MIN": "0"}
        return Backend("http", usual | arguments, self.front, env)

    def _serve(self, request: Request) -> Answer:
        name, lock = request.path, self._locks.get(request.path, b"{}")
        holder = json.loads(lock).get("ID")
        if request.headers["Authorization"] != f"Basic {b64encode(b'me:hunter2').decode()}":
            return Answer(401)
        if request.body and request.headers["Content-MD5"] != b64encode(hashlib.md5(request.body).digest()).decode():
            return Answer(400)
        match request.method:
            case "GET":
                return Answer(200, self._states[name]) if name in self._states else Answer(404)
            case "POST" if request.query.get("ID") == holder:
                self._states[name] = request.body
            case "LOCK" if not holder:
                self._locks[name] = request.body
            # Terraform's force-unlock sends no body.
            case "UNLOCK" if not request.body or json.loads(request.body)["ID"] == holder:
                self._locks.pop(name, None)
            case _:
                return Answer(423, lock)
        return Answer(200)


@cache
def rest() -> Rest:
    return Rest()
