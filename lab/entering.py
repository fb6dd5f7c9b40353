"""Entering the lab from a script that any Python may have started."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

SETUP = Path(__file__).resolve().with_name("setup")


def enter_lab(pins: Iterable[str]) -> None:
    """Install providers such as aws=2.70.0, then restart under the lab's Python and environment."""
    if os.environ.pop("FIRMA_SCENARIOS_READY", None):
        return
    setup = subprocess.run([SETUP, *sorted(pins)], stdout=subprocess.PIPE, text=True, check=False)
    if setup.returncode:
        sys.exit("the lab could not be set up")
    script = f'{setup.stdout}\nFIRMA_SCENARIOS_READY=1 exec "$FIRMA_LAB/venv/bin/python" "$@"'
    os.execvp("bash", ["bash", "-c", script, "run", *sys.argv])


def find_program(name: str) -> Path:
    """An engine as a command line names it: terraform, tofu or a path."""
    if not (found := shutil.which(name)):
        print(f"no such program: {name}", file=sys.stderr)
        sys.exit(2)
    return Path(found).absolute()
