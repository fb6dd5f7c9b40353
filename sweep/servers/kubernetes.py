"""A Kubernetes API server on its own etcd. It has no controllers and no nodes, so nothing runs."""

import json
import ssl
import subprocess
from functools import cached_property
from http.client import HTTPConnection, HTTPSConnection
from typing import ClassVar

from .corpus import Probe
from .http_server import HttpServer
from .server import Held, free_port


class Kubernetes(HttpServer):
    provider = package = "kubernetes"
    credentials: ClassVar[dict[str, str]] = {"Authorization": "Bearer sweep"}

    def start(self) -> None:
        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        etcd = {
            "data-dir": "etcd",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
        }
        self.spawn("etcd", [f"--{name}={value}" for name, value in etcd.items()])
        (self.folder / "tokens.csv").write_text("sweep,admin,1,system:masters\n")
        key = "req -x509 -newkey rsa:2048 -nodes -keyout server.key -out server.crt"
        names = ["-subj", "/CN=sweep", "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(["openssl", *key.split(), *names], cwd=self.folder, check=True, capture_output=True)
        api = {
            "etcd-servers": clients,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": str(self.port),
            "endpoint-reconciler-type": "none",
            "tls-cert-file": "server.crt",
            "tls-private-key-file": "server.key",
            "service-account-key-file": "server.key",
            "service-account-signing-key-file": "server.key",
            "service-account-issuer": f"https://127.0.0.1:{self.port}",
            "service-cluster-ip-range": "10.96.0.0/24",
            "token-auth-file": "tokens.csv",
            "authorization-mode": "RBAC",
            "watch-cache": "false",
            # These two wait for a controller.
            "disable-admission-plugins": "ServiceAccount,StorageObjectInUseProtection",
            "enable-garbage-collector": "false",
        }
        self.spawn("kube-apiserver", [f"--{name}={value}" for name, value in api.items()])
        self.wait_until_ready(lambda: self.call("GET", "/readyz").status == 200)

    @cached_property
    def _trust(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.folder / "server.crt")

    def connect(self) -> HTTPConnection:
        return HTTPSConnection("127.0.0.1", self.port, context=self._trust)

    def is_write(self, method: str, target: str) -> bool:
        return method != "GET" and "dryRun=" not in target

    def holds(self, probe: Probe) -> Held:
        texts = {it["metadata"]["uid"]: json.dumps(it) for it in self.read("GET", probe.ask)["items"]}
        return {uid: text for uid, text in texts.items() if probe.mark in text}
