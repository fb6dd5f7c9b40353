"""A real Kubernetes API server, with RBAC. The user `team` has only the rights that Terraform needs."""

import json
import ssl
import tempfile
from contextlib import suppress
from email.message import Message
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from lab.kubernetes import api_options, etcd_options

from .certificates import AUTHORITY, CERTIFICATE, KEY
from .folder import Backend
from .front import Front, Request, forward
from .lab import LAB, SCRATCH, free_port, start_server, wait_until

PROGRAMS = LAB / "kubernetes/bin"
RBAC = "rbac.authorization.k8s.io"
TOKENS = "admin-token,admin,1,system:masters\nteam-token,team,2\nguest-token,guest,3\n"


class Kubernetes:
    def __init__(self) -> None:
        home = Path(tempfile.mkdtemp(dir=SCRATCH))
        (home / "tokens.csv").write_text(TOKENS)
        etcd, self.port = free_port(), free_port()
        start_server([PROGRAMS / "etcd", *etcd_options(etcd, free_port())], etcd, cwd=home, env={})
        options = [*api_options(self.port, etcd, CERTIFICATE, KEY), f"--client-ca-file={AUTHORITY}"]
        start_server([PROGRAMS / "kube-apiserver", *options], self.port, cwd=home, env={})
        self.url = f"https://127.0.0.1:{self.port}"
        self._trust = ssl.create_default_context(cafile=AUTHORITY)
        self.front = Front(lambda request: forward(request, self.port, self._trust))
        wait_until(self._is_ready, "Kubernetes")
        self.config = home / "config"
        self.config.write_text(self.kubeconfig({"token": "team-token"}, server=f"https://{self.front.host}"))
        rules = [
            {"apiGroups": [group], "resources": [resource], "verbs": [*verbs, "get", "create", "update", "delete"]}
            for group, resource, verbs in [("", "secrets", ["list"]), ("coordination.k8s.io", "leases", [])]
        ]
        self.call("POST", f"/apis/{RBAC}/v1/clusterroles", {"metadata": {"name": "states"}, "rules": rules})
        # The certificate of the tests is that of the user `server`.
        binding = {
            "metadata": {"name": "states"},
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "states"},
            "subjects": [{"apiGroup": RBAC, "kind": "User", "name": name} for name in ("team", "server")],
        }
        self.call("POST", f"/apis/{RBAC}/v1/clusterrolebindings", binding)
        wait_until(lambda: self._send("GET", "/api/v1/secrets", None, "team-token").status == 200, "the role")

    def _is_ready(self) -> bool:
        with suppress(OSError):
            return self._send("GET", "/readyz", None, "admin-token").status == 200
        return False

    def _send(self, method: str, path: str, body: object, token: str) -> Any:
        headers = Message()
        headers["Authorization"], headers["Content-Type"] = f"Bearer {token}", "application/json"
        request = Request(method, path, headers, json.dumps(body).encode() if body else b"", False)
        return forward(request, self.port, self._trust)

    def call(self, method: str, path: str, body: object = None) -> Any:
        answer = self._send(method, path, body, "admin-token")
        assert answer.status < 300, answer.body
        return json.loads(answer.body)

    def kubeconfig(self, user: dict[str, Any], **cluster: Any) -> str:
        cluster = {"server": self.url, "certificate-authority": str(AUTHORITY)} | cluster
        return json.dumps(
            {
                "current-context": "here",
                "contexts": [{"name": "here", "context": {"cluster": "lab", "user": "me"}}],
                "clusters": [{"name": "lab", "cluster": cluster}],
                "users": [{"name": "me", "user": user}],
            }
        )

    def backend(self, **arguments: Any) -> Backend:
        namespace = f"n-{uuid4()}"
        self.call("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
        usual = {"secret_suffix": "app", "namespace": namespace, "config_path": str(self.config)}
        return Backend("kubernetes", usual | arguments, self.front)

    def secrets(self, backend: Backend) -> dict[str, Any]:
        found = self.call("GET", f"/api/v1/namespaces/{backend.arguments['namespace']}/secrets")
        return {each["metadata"]["name"]: each for each in found["items"]}


@cache
def kubernetes() -> Kubernetes:
    return Kubernetes()
