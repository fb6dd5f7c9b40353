"""A Vault server in its development mode, which keeps everything in memory."""

import json
import os
from http.client import HTTPConnection
from typing import ClassVar

from .corpus import Probe
from .http_server import HttpServer
from .server import Held


class Vault(HttpServer):
    provider = package = "vault"
    credentials: ClassVar[dict[str, str]] = {"X-Vault-Token": "sweep"}
    missing = (400, 404)

    def start(self) -> None:
        settings = ["-dev-root-token-id=sweep", "-dev-no-store-token", f"-dev-listen-address=127.0.0.1:{self.port}"]
        self.spawn("vault", ["server", "-dev", *settings], env={"HOME": str(self.folder), "PATH": os.defpath})
        self.wait_until_ready(lambda: self.call("GET", "/v1/secret/config").status == 200)

    def connect(self) -> HTTPConnection:
        return HTTPConnection("127.0.0.1", self.port)

    def is_write(self, method: str, target: str) -> bool:
        return method not in ("GET", "LIST") and "/lookup" not in target

    def holds(self, probe: Probe) -> Held:
        if probe.each:
            listed = self.read("LIST", f"/v1/{probe.ask}")
            found = {key: self._member(probe, key) for key in (listed["data"]["keys"] if listed else [])}
        else:
            found = {probe.ask: self._object(probe)}
        texts = {key: json.dumps(it) for key, it in found.items() if it}
        return {key: text for key, text in texts.items() if probe.mark in probe.ask + text}

    def _object(self, probe: Probe) -> object:
        """With a `field`, it is that entry of the answer, as in the table of mounts."""
        answer = self.read("GET", f"/v1/{probe.ask}")
        if answer and probe.field:
            return {probe.field: answer["data"][probe.field]} if probe.field in answer["data"] else None
        return answer and answer["data"]

    def _member(self, probe: Probe, key: str) -> object:
        if probe.field:
            return self.read("POST", f"/v1/{probe.each}", json.dumps({probe.field: key}).encode())["data"]
        return self.read("GET", f"/v1/{probe.each.format(key=key)}")["data"]
