"""Install the servers that tests start: servers.py DIR [NAME...]. Each goes to DIR/NAME.

The names are consul, kubernetes, postgres, vault, and servers for Terragrunt, Azurite and the emulator of Cloud
Storage. The default is what the tests of the backends need.
"""

import asyncio
import fcntl
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from rattler import VirtualPackage, install, solve

CONSUL = "consul==1.7.3"
POSTGRES = "postgresql==18.6"
KUBERNETES = ["etcd==3.4.16", "kubernetes-server==1.34.3"]
VAULT = "vault==2.0.1"
CONDA = ["terragrunt==1.0.6", "nodejs==22.22.3"]
NPM = "azurite@3.37.0"
PYPI = "gcp-storage-emulator==2026.7.19"


async def from_conda(packages: list[str], prefix: Path) -> None:
    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    await install(records, prefix.resolve(), show_progress=False)


def postgres(prefix: Path) -> None:
    if os.getuid() == 0 and not prefix.exists():
        # It refuses to run as root, and nobody else may be able to enter root's home.
        prefix.unlink(missing_ok=True)
        prefix.symlink_to(tempfile.mkdtemp(prefix="firma-postgres-"))
        prefix.chmod(0o755)
    asyncio.run(from_conda([POSTGRES], prefix))


def others(prefix: Path) -> None:
    asyncio.run(from_conda(CONDA, prefix))
    env = os.environ | {"PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
    subprocess.run(["npm", "install", "--global", f"--prefix={prefix}", *quiet, NPM], env=env, check=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade"]
    subprocess.run([*pip, f"--target={prefix / 'python'}", PYPI], check=True)


INSTALLERS: dict[str, tuple[Callable[[Path], None], list[str]]] = {
    "consul": (lambda prefix: asyncio.run(from_conda([CONSUL], prefix)), [CONSUL]),
    "kubernetes": (lambda prefix: asyncio.run(from_conda(KUBERNETES, prefix)), KUBERNETES),
    "postgres": (postgres, [POSTGRES]),
    "servers": (others, [*CONDA, NPM, PYPI]),
    "vault": (lambda prefix: asyncio.run(from_conda([VAULT], prefix)), [VAULT]),
}


def main(lab: Path, names: list[str]) -> None:
    with (lab / "servers.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for name in names:
            fill, packages = INSTALLERS[name]
            stamp, wanted = lab / name / "installed.txt", ", ".join(packages)
            if not stamp.exists() or stamp.read_text() != wanted:
                print(f"installing {wanted}", flush=True)
                fill(lab / name)
                stamp.write_text(wanted)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["consul", "kubernetes", "postgres", "servers"])
    # rattler's threads outlive their work, and on a busy machine crash an interpreter that shuts down.
    os._exit(0)
