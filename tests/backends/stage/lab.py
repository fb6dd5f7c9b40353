"""What all tests share: programs, a scratch folder, and what must be stopped at the end."""

import atexit
import os
import socket
import subprocess
import tempfile
import unittest
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from lab.waiting import PATIENCE as PATIENCE
from lab.waiting import wait_until as wait_until

LAB = Path(os.environ["FIRMA_LAB"])
SERVERS = LAB / "servers"
FIRMA = os.environ["FIRMA"]
TERRAFORM = str(LAB / "bin" / "terraform")
TOFU = str(LAB / "bin" / "tofu")

on_request = unittest.skipUnless(os.environ.get("CHOSEN_TESTS"), "it is long, and runs only if -k chooses it")

CLEANUP = ExitStack()
SCRATCH = Path(CLEANUP.enter_context(tempfile.TemporaryDirectory(prefix="backends-")))
atexit.register(CLEANUP.close)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def start_server(command: list[Any], port: int, **options: Any) -> None:
    """Start a program that lasts as long as the tests, and wait until it listens."""
    log = SCRATCH / f"server-{port}.log"
    with log.open("w") as output:
        server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)
    CLEANUP.callback(server.wait)
    CLEANUP.callback(server.terminate)

    def listens() -> bool:
        if server.poll() is not None:
            raise RuntimeError(f"{command[0]} has ended:\n{log.read_text()}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(listens, str(command[0]))
