"""A real Consul server, with ACLs and TLS. The token `team` reaches only the keys below `team/`."""

import json
import tempfile
from dataclasses import replace
from email.message import Message
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from .certificates import AUTHORITY, CERTIFICATE, KEY
from .folder import Backend
from .front import Answer, Front, Request, forward
from .lab import LAB, SCRATCH, free_port, start_server, wait_until

ADMIN = str(uuid4())
TEAM = 'key_prefix "team/" { policy = "write" }\n'
SESSIONS = 'session_prefix "" { policy = "write" }\n'


class _AtOnce(Front):
    """Terraform watches its lock with a request that blocks."""

    def serve(self, request: Request) -> Answer:
        return self._serve(request)


class Consul:
    def __init__(self) -> None:
        home = Path(tempfile.mkdtemp(dir=SCRATCH))
        ports = {name: free_port() for name in ("http", "https", "server", "serf_lan")}
        self._port, self.secure_address = ports["http"], f"127.0.0.1:{ports['https']}"
        settings = {
            "ports": ports | {"dns": -1, "grpc": -1, "serf_wan": -1},
            "bind_addr": "127.0.0.1",
            "client_addr": "127.0.0.1",
            "node_name": "lab",
            "log_level": "warn",
            "disable_update_check": True,
            "connect": {"enabled": False},
            "primary_datacenter": "dc1",
            "acl": {"enabled": True, "default_policy": "deny", "tokens": {"master": ADMIN, "agent": ADMIN}},
            "ca_file": str(AUTHORITY),
            "cert_file": str(CERTIFICATE),
            "key_file": str(KEY),
            "verify_incoming_https": True,
        }
        (home / "agent.json").write_text(json.dumps(settings))
        command = [LAB / "consul/bin/consul", "agent", "-dev", "-config-file=agent.json"]
        start_server(command, self._port, cwd=home, env={})
        wait_until(lambda: b"serfHealth" in self._send("GET", "health/node/lab", None).body, "Consul")
        wait_until(lambda: self._send("GET", "acl/policies", None).status == 200, "Consul's ACLs")
        self.token = self.token_for(TEAM + SESSIONS)
        self.front = _AtOnce(self._serve)

    def _serve(self, request: Request) -> Answer:
        """A lock must not expire under a slow test, nor stay barred."""
        if request.path == "/v1/session/create":
            body = json.dumps(json.loads(request.body) | {"TTL": "10m", "LockDelay": "1ms"}).encode()
            del request.headers["Content-Length"]
            request = replace(request, body=body)
        return forward(request, self._port)

    def _send(self, method: str, path: str, body: object) -> Answer:
        headers = Message()
        headers["X-Consul-Token"] = ADMIN
        request = Request(method, f"/v1/{path}", headers, json.dumps(body).encode() if body else b"", False)
        return forward(request, self._port)

    def call(self, method: str, path: str, body: object = None) -> Any:
        answer = self._send(method, path, body)
        assert answer.status in (200, 404), answer.body
        return json.loads(answer.body or b"[]")

    def token_for(self, rules: str) -> str:
        policy = self.call("PUT", "acl/policy", {"Name": uuid4().hex, "Rules": rules})
        return str(self.call("PUT", "acl/token", {"Policies": [{"ID": policy["ID"]}]})["SecretID"])

    def backend(self, **arguments: Any) -> Backend:
        usual = {"address": self.front.host, "path": f"team/{uuid4()}"}
        return Backend("consul", usual | arguments, self.front, {"CONSUL_HTTP_TOKEN": self.token})

    def keys(self, backend: Backend) -> list[str]:
        """What follows the backend's path in each."""
        path = backend.arguments["path"]
        return [key.removeprefix(path) for key in self.call("GET", f"kv/{path}?keys")]


@cache
def consul() -> Consul:
    return Consul()
