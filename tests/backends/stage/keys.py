"""Services that wrap keys: Vault itself, and mocks of Cloud KMS and Key Vault that OpenTofu also accepts."""

import json
import os
import socketserver
import ssl
import struct
import subprocess
import sys
import threading
from base64 import b64decode, b64encode, urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from email.message import Message
from functools import cache
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from .certificates import CERTIFICATE, KEY
from .front import Answer, Front, Request, as_json, forward
from .lab import LAB, SCRATCH, free_port, start_server, wait_until

GOOGLE_KEY = "projects/p/locations/global/keyRings/r/cryptoKeys/k"
AZURE_VAULT, AZURE_RESOURCE = "https://keys.vault.azure.test", "https://vault.azure.test"
# Stands in for the Azure CLI, and gives a token only for the vault.
AZ = f"""#!/bin/sh
case "$*" in
  *get-access-token*{AZURE_RESOURCE}*)
    echo '{{"accessToken": "good", "expires_on": 4000000000, "expiresOn": "2096-10-02 07:06:40.000000"}}';;
  "account show"*) echo '{{"id": "mine", "tenantId": "tenant"}}';;
  *) exit 1;;
esac
"""

_MASTER, _WRAPPED = AESGCM(AESGCM.generate_key(256)), b"wrapped:"


def _wrap(key: bytes) -> bytes:
    nonce = os.urandom(12)
    return _WRAPPED + nonce + _MASTER.encrypt(nonce, key, None)


def _unwrap(wrapped: bytes) -> bytes:
    sealed = wrapped.removeprefix(_WRAPPED)
    return _MASTER.decrypt(sealed[:12], sealed[12:], None)


@cache
def vault() -> Front:
    """Its token is `root`, and the engine at `wrap/` has the key `state`."""
    installer = Path(__file__).parents[3] / "lab" / "servers.py"
    subprocess.run([sys.executable, installer, LAB, "vault"], check=True)
    port = free_port()
    options = ["-dev-root-token-id=root", "-dev-no-store-token", f"-dev-listen-address=127.0.0.1:{port}"]
    env = {"HOME": str(SCRATCH), "PATH": os.defpath}
    start_server([LAB / "vault/bin/vault", "server", "-dev", *options], port, env=env)
    headers = Message()
    headers["X-Vault-Token"] = "root"

    def succeeds(path: str, body: bytes) -> bool:
        return forward(Request("POST", f"/v1/{path}", headers, body, has_certificate=False), port).status < 300

    wait_until(lambda: succeeds("sys/mounts/wrap", b'{"type": "transit"}'), "Vault")
    assert succeeds("wrap/keys/state", b"{}")
    return Front(lambda request: forward(request, port))


@cache
def key_vault() -> Front:
    """The key `state`, whose current version is `v1`."""

    def decode(text: str) -> bytes:
        return urlsafe_b64decode(text + "==")

    def serve(request: Request) -> Answer:
        if request.headers["Authorization"] != "Bearer good":
            challenge = f'Bearer authorization="https://login.azure.test/tenant", resource="{AZURE_RESOURCE}"'
            return Answer(401, headers=[("WWW-Authenticate", challenge)])
        body = json.loads(request.body)
        extras = {"iv": b"\xfb" * 12, "tag": b"\xff" * 16} if body["alg"] == "A256GCM" else {}
        path = request.path.replace("//", "/")
        if path == "/keys/state/encrypt":
            answer = extras | {"value": _wrap(decode(body["value"]))}
        elif path == "/keys/state/v1/decrypt" and all(decode(body.get(it, "")) == extras[it] for it in extras):
            answer = {"value": _unwrap(decode(body["value"]))}
        else:
            return as_json({"error": {"code": "KeyNotFound", "message": "No such key."}}, 404)
        encoded = {name: urlsafe_b64encode(it).decode().rstrip("=") for name, it in answer.items()}
        return as_json(encoded | {"kid": f"{AZURE_VAULT}/keys/state/v1"})

    return Front(serve)


@cache
def cloud_kms() -> Front:
    """The REST interface, which firma uses."""

    def serve(request: Request) -> Answer:
        if request.headers["Authorization"] != "Bearer good":
            return as_json({"error": {"code": 401, "message": "Invalid Credentials"}}, 401)
        given, answered, work = {
            f"/v1/{GOOGLE_KEY}:encrypt": ("plaintext", "ciphertext", _wrap),
            f"/v1/{GOOGLE_KEY}:decrypt": ("ciphertext", "plaintext", _unwrap),
        }[request.path]
        return as_json({answered: b64encode(work(b64decode(json.loads(request.body)[given]))).decode()})

    return Front(serve)


@cache
def cloud_kms_over_grpc() -> str:
    """The URL of a proxy that answers OpenTofu's calls for the same key."""
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Grpc)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_address[1]}"


class _Grpc(socketserver.StreamRequestHandler):
    """Just enough HTTP/2. Headers are not decoded, so a call is told by whether its bytes are wrapped."""

    DATA, HEADERS, SETTINGS = 0, 1, 4
    PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

    def handle(self) -> None:
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(CERTIFICATE, KEY)
        tls.set_alpn_protocols(["h2"])
        with suppress(OSError), tls.wrap_socket(self.request, server_side=True) as tunnel:
            self._converse(tunnel.makefile("rb"), tunnel)

    def _converse(self, frames: Any, tunnel: ssl.SSLSocket) -> None:
        def send(kind: int, flags: int, stream: int, body: bytes = b"") -> None:
            tunnel.sendall(len(body).to_bytes(3) + struct.pack(">BBI", kind, flags, stream) + body)

        def header(name: bytes, value: bytes) -> bytes:
            return bytes([0, len(name)]) + name + bytes([len(value)]) + value

        frames.read(len(self.PREFACE))
        send(self.SETTINGS, 0, 0)
        while start := frames.read(9):
            (kind, flags, stream), body = struct.unpack(">BBI", start[3:]), frames.read(int.from_bytes(start[:3]))
            if kind == self.SETTINGS and not flags:
                send(self.SETTINGS, 1, 0)
            elif kind == self.DATA and body:
                answer = self._answer(body[5:])
                send(self.HEADERS, 4, stream, header(b":status", b"200") + header(b"content-type", b"application/grpc"))
                send(self.DATA, 0, stream, b"\0" + len(answer).to_bytes(4) + answer)
                send(self.HEADERS, 5, stream, header(b"grpc-status", b"0"))

    @staticmethod
    def _answer(message: bytes) -> bytes:
        """Both requests have the key's name in field 1 and bytes in field 2. All is under 128 bytes."""
        given = message.removeprefix(bytes([0x0A, len(GOOGLE_KEY)]) + GOOGLE_KEY.encode())[2:]
        tag, answer = (0x0A, _unwrap(given)) if given.startswith(_WRAPPED) else (0x12, _wrap(given))
        return bytes([tag, len(answer)]) + answer
