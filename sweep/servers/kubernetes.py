"""A Kubernetes API server on its own etcd. It has no controllers and no nodes, so nothing runs."""

import json
import ssl
import subprocess
from functools import cached_property
from http.client import HTTPConnection, HTTPSConnection
from typing import ClassVar

from lab.kubernetes import api_options, etcd_options

from .corpus import Probe
from .http_server import HttpServer
from .server import Held, free_port


class Kubernetes(HttpServer):
    provider = package = "kubernetes"
    credentials: ClassVar[dict[str, str]] = {"Authorization": "Bearer sweep"}

    def start(self) -> None:
        etcd = free_port()
        self.spawn("etcd", etcd_options(etcd, free_port()))
        (self.folder / "tokens.csv").write_text("sweep,admin,1,system:masters\n")
        key = "req -x509 -newkey rsa:2048 -nodes -keyout server.key -out server.crt"
        names = ["-subj", "/CN=sweep", "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(["openssl", *key.split(), *names], cwd=self.folder, check=True, capture_output=True)
        self.spawn("kube-apiserver", api_options(self.port, etcd, "server.crt", "server.key"))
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
