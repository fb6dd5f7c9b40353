"""Azurite, in a cloud of our own whose description, login and resource manager are mocks."""

import hashlib
import hmac
from base64 import b64decode, b64encode
from email.message import Message
from functools import cache
from typing import Any
from urllib.parse import urlencode
from uuid import uuid4

from .folder import Backend
from .front import Answer, Front, Request, as_json, forward
from .lab import SCRATCH, SERVERS, free_port, start_server

ACCOUNT, KEY = "states", b64encode(b"a key for tests").decode()
HOST = f"{ACCOUNT}.blob.azure.test"
STORAGE = "https://storage.azure.com"


def signature() -> str:
    """A shared access signature for the whole account."""
    rights, expiry, version = "rwdlac", "2100-01-01T00:00:00Z", "2019-12-12"
    text = "\n".join([ACCOUNT, rights, "b", "sco", "", expiry, "", "", version, ""])
    proof = b64encode(hmac.digest(b64decode(KEY), text.encode(), hashlib.sha256))
    return urlencode({"sv": version, "ss": "b", "srt": "sco", "sp": rights, "se": expiry, "sig": proof})


class Azure:
    def __init__(self) -> None:
        self._port = free_port()
        options = ["--disableTelemetry", "--inMemoryPersistence", "--silent", "--blobHost=127.0.0.1"]
        command = [SERVERS / "bin/node", SERVERS / "bin/azurite-blob", *options, f"--blobPort={self._port}"]
        start_server(command, self._port, cwd=SCRATCH, env={"AZURITE_ACCOUNTS": f"{ACCOUNT}:{KEY}"})
        self.front = Front(self._serve)

    def backend(self, **arguments: Any) -> Backend:
        container = f"c{uuid4().hex}"
        assert self.call("PUT", f"/{container}?restype=container").status == 201
        usual = {
            "storage_account_name": ACCOUNT,
            "container_name": container,
            "key": "team/prod.tfstate",
            "metadata_host": self.front.host,
            "access_key": KEY,
        }
        return Backend("azurerm", usual | arguments, self.front, {"HTTPS_PROXY": self.front.url})

    def call(self, method: str, target: str, **headers: str) -> Answer:
        message = Message()
        for name, value in {"Host": HOST, **headers}.items():
            message[name] = value
        return self._as_owner(Request(method, target, message, b"", has_certificate=False))

    def _as_owner(self, request: Request) -> Answer:
        request.target += ("&" if "?" in request.target else "?") + signature()
        return forward(request, self._port)

    def _serve(self, request: Request) -> Answer:
        base, bearer = f"https://{self.front.host}", request.headers["Authorization"] or ""
        if request.headers["Host"] == HOST:
            if bearer != f"Bearer for {STORAGE}":
                return forward(request, self._port)
            del request.headers["Authorization"]
            return self._as_owner(request)
        if request.path == "/metadata/endpoints":
            login = {"loginEndpoint": base, "audiences": [base], "tenant": "common", "identityProvider": "AAD"}
            urls = {"resourceManager": base, "microsoftGraphResourceId": base}
            return as_json({"name": "test", "authentication": login, "suffixes": {"storage": "azure.test"}, **urls})
        if request.path == "/tenant/oauth2/v2.0/token":
            form = request.form
            if form["client_id"] != "client" or form.get("client_secret", form.get("client_assertion")) != "proof":
                return as_json({"error": "invalid_client", "error_description": "Not so."}, 401)
            return as_json({"access_token": f"for {form['scope'].removesuffix('/.default')}", "expires_in": 3600})
        if request.path == "/identity" and request.headers["Metadata"] == "true":
            return as_json({"access_token": f"for {request.query['resource']}", "expires_on": "4000000000"})
        if request.path == "/pipeline" and bearer == "Bearer job":
            return as_json({"oidcToken" if "serviceConnectionId" in request.query else "value": "proof"})
        account = f"/subscriptions/mine/resourceGroups/group/providers/Microsoft.Storage/storageAccounts/{ACCOUNT}"
        if bearer == f"Bearer for {base}" and request.path == account:
            return as_json({"properties": {"primaryEndpoints": {"blob": f"https://{HOST}/"}}})
        if bearer == f"Bearer for {base}" and request.path == f"{account}/listKeys":
            return as_json({"keys": [{"permissions": "Read", "value": "AAAA"}, {"permissions": "FULL", "value": KEY}]})
        return Answer(403)


@cache
def azure() -> Azure:
    return Azure()
