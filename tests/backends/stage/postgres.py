"""PostgreSQL, with TLS and passwords."""

import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from .certificates import CERTIFICATE, KEY
from .folder import Backend
from .lab import CLEANUP, LAB, free_port, start_server, wait_until

PROGRAMS = (LAB / "postgres/bin").resolve()
# It refuses to run as root.
NOBODY = 65534


class Postgres:
    def __init__(self) -> None:
        home = Path(CLEANUP.enter_context(tempfile.TemporaryDirectory(prefix="postgres-")))
        self.port, self._socket = free_port(), home
        for file in (CERTIFICATE, KEY):
            Path(shutil.copy(file, home)).chmod(0o600)
        options: dict[str, Any] = {"cwd": home, "env": {}}
        if os.getuid() == 0:
            for file in (home, *home.iterdir()):
                os.chown(file, NOBODY, NOBODY)
            options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        setup = ["--username=admin", "--auth-local=trust", "--auth-host=scram-sha-256", "--encoding=UTF8", "--no-sync"]
        subprocess.run([PROGRAMS / "initdb", *setup, "data"], check=True, stdout=subprocess.DEVNULL, **options)
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": home,
            "fsync": "off",
            "ssl": "on",
            "ssl_cert_file": home / CERTIFICATE.name,
            "ssl_key_file": home / KEY.name,
        }
        command = [PROGRAMS / "postgres", "-Ddata", *(f"--{name}={value}" for name, value in settings.items())]
        start_server(command, self.port, **options)
        ready = [str(PROGRAMS / "pg_isready"), "--quiet", f"--host={home}", f"--port={self.port}"]
        wait_until(lambda: subprocess.call(ready) == 0, "PostgreSQL")
        self.sql("ALTER ROLE admin PASSWORD 'p@ss word'")

    def sql(self, statements: str) -> str:
        address = f"host={self._socket} port={self.port} user=admin dbname=postgres"
        return subprocess.check_output([PROGRAMS / "psql", "-XAtq", "-c", statements, address], text=True).strip()

    def backend(self, **arguments: Any) -> Backend:
        url = f"postgres://admin:p%40ss%20word@127.0.0.1:{self.port}/postgres"
        return Backend("pg", {"conn_str": url, "schema_name": f'a "{uuid4()}"; --'} | arguments)


@cache
def postgres() -> Postgres:
    return Postgres()
