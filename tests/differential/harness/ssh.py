"""An SSH server on loopback, for the cases that provision over one."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .case import Case

SSHD = Path(__file__).resolve().parents[3] / "lab" / "sshd"


@contextmanager
def ssh_variables(case: Case) -> Iterator[dict[str, str]]:
    """Gives the environment that tells a configuration of the server, if the case asks for one."""
    if not case.stages[0].sshd:
        yield {}
        return
    with subprocess.Popen([SSHD], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        facts = server.stdout and server.stdout.readline()
        if not facts:
            raise RuntimeError(f"{SSHD} did not start")
        yield {"TF_VAR_ssh": facts}
