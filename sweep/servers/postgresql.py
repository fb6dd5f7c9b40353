"""A PostgreSQL server, and a proxy that knows which message of a session makes a write last."""

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from functools import partial
from io import BufferedIOBase
from socketserver import StreamRequestHandler
from typing import Any

from sweeper.workspace import RigError

from .corpus import Probe
from .proxy import Gate, Proxy
from .server import Held, Server

NOBODY = 65534
WRITING = re.compile(r"(?i)\s*(alter|comment|create|drop|grant|revoke|security)\b|\s*select .*pg_(create|drop)_")
QUERY, PARSE, BIND, SYNC, READY = b"Q", b"P", b"B", b"S", b"Z"


class Session:
    """Follows a client's messages. A write takes effect at COMMIT, or at once outside a transaction."""

    def __init__(self) -> None:
        self.is_in_transaction = False
        self._prepared = ""
        self._pending: list[str] = []

    def lasting(self, messages: list[bytes]) -> str:
        """The text of the writes that these messages make last."""
        statement = ""
        for message in messages:
            kind, text = message[:1], message[5:].decode(errors="replace").replace("\0", " ")
            if kind == PARSE:
                self._prepared = text
            elif kind in (QUERY, BIND):
                statement = text if kind == QUERY else self._prepared + text
        if not self.is_in_transaction:
            self._pending.clear()
        if WRITING.match(statement):
            self._pending.append(statement)
        takes_effect = not self.is_in_transaction or statement.upper().startswith("COMMIT")
        return " ".join(self._pending) if takes_effect else ""


def read_message(stream: BufferedIOBase, kind_length: int = 1) -> bytes:
    head = stream.read(kind_length + 4)
    if len(head) < kind_length + 4:
        raise ConnectionError
    return head + stream.read(int.from_bytes(head[kind_length:]) - 4)


def read_until(stream: BufferedIOBase, *last: bytes) -> list[bytes]:
    messages = [read_message(stream)]
    while messages[-1][:1] not in last:
        messages.append(read_message(stream))
    return messages


class Relay(StreamRequestHandler):
    """For a client that uses no TLS, needs no password, and waits for each answer."""

    disable_nagle_algorithm = True

    def __init__(self, port: int, gate: Gate, *arguments: Any) -> None:
        self._port, self._gate = port, gate
        super().__init__(*arguments)

    def handle(self) -> None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as server:
            answers, session = server.makefile("rb"), Session()

            def send(messages: list[bytes]) -> list[bytes]:
                server.sendall(b"".join(messages))
                received = [read_message(answers)]
                # After a fatal error the server closes the connection, and the client must still hear why.
                with suppress(ConnectionError):
                    while received[-1][:1] != READY:
                        received.append(read_message(answers))
                return received

            write, messages = "", [read_message(self.rfile, kind_length=0)]
            while answer := self._gate.carry(
                write, partial(send, messages), partial(server.shutdown, socket.SHUT_RDWR)
            ):
                self.wfile.write(b"".join(answer))
                if answer[-1][:1] != READY:
                    break
                session.is_in_transaction = answer[-1][5:] != b"I"
                messages = read_until(self.rfile, QUERY, SYNC)
                write = session.lasting(messages)


class Postgresql(Server):
    provider, package = "postgresql", "postgres"

    def start(self) -> None:
        # It refuses to run as root, and nobody else may be able to enter the round's folder.
        home = tempfile.mkdtemp(prefix="sweep-postgres-")
        self.cleanup.callback(shutil.rmtree, home)
        options: dict[str, Any] = {"cwd": home}
        self.programs = self.programs.resolve()
        if os.getuid() == 0:
            os.chown(home, NOBODY, NOBODY)
            options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        setup = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync", "data"]
        subprocess.run([self.programs / "initdb", *setup], check=True, stdout=subprocess.DEVNULL, **options)
        settings = ["-Ddata", "-h127.0.0.1", f"-p{self.port}", "-k", "", "--fsync=off", "--wal_level=logical"]
        server = self.spawn("postgres", settings, **options)
        # If it were killed, it would leave its shared memory behind.
        self.cleanup.callback(server.wait)
        self.cleanup.callback(server.send_signal, signal.SIGQUIT)
        self.wait_until_ready(lambda: "ready to accept" in (self.folder / "postgres.log").read_text())

    def proxy(self, gate: Gate) -> Proxy:
        return Proxy(partial(Relay, self.port, gate))

    def holds(self, probe: Probe) -> Held:
        """The first column of the query is the identity."""
        address = f"host=127.0.0.1 port={self.port} user=postgres dbname=postgres"
        line = [str(self.programs / "psql"), "-XAt", "--record-separator-zero", "-c", probe.ask, address]
        asked = subprocess.run(line, capture_output=True, text=True, check=False)
        if asked.returncode:
            raise RigError(f"{probe.ask}: {asked.stderr}")
        return {row.partition("|")[0]: row for row in asked.stdout.split("\0") if probe.mark in row}
