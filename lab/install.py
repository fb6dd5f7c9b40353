"""Unpack conda-forge builds into a lab: install.py DIR [PROVIDER=VERSION...].

Terraform and OpenTofu go to DIR/bin, providers to a filesystem mirror at DIR/mirror, and a CLI
configuration that names the mirror to DIR/cli.tfrc. The small providers always come; the cloud
ones are hundreds of megabytes, so only on request.
"""

import asyncio
import fcntl
import json
import platform
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve

ENGINES = {"terraform": ("terraform", "1.15.5"), "tofu": ("opentofu", "1.11.5")}
SMALL_PROVIDERS = ["cloudinit=2.4.0", "local=2.9.0", "null=3.3.0", "random=3.9.0", "time=0.14.0", "tls=4.3.0"]
REGISTRIES = ("registry.terraform.io", "registry.opentofu.org")
GO_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
PLATFORM = f"{platform.system().lower()}_{GO_ARCHITECTURES.get(platform.machine(), platform.machine())}"


async def place(lab: Path, package: str, version: str, program: str, targets: list[Path]) -> None:
    """Make each of `targets` a link to the package's `program`."""
    if all(target.exists() for target in targets):
        return
    with (lab / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        print(f"installing {package} {version}", flush=True)
        prefix = lab / "packages" / f"{package}-{version}"
        records = await solve(["conda-forge"], [f"{package}=={version}"], virtual_packages=VirtualPackage.detect())
        await install([r for r in records if r.name.normalized == package], prefix, show_progress=False)
        binary = max(prefix.rglob(f"{program}*"), key=lambda path: path.stat().st_size)
        for target in targets:
            target.parent.mkdir(parents=True, exist_ok=True)
            if not target.exists():
                target.hardlink_to(binary.resolve())


def configure(lab: Path) -> None:
    """Write the CLI configuration, unless it is there: an engine may be reading it."""
    mirror = json.dumps(str(lab / "mirror"), ensure_ascii=False)
    text = f"disable_checkpoint = true\nprovider_installation {{\n  filesystem_mirror {{ path = {mirror} }}\n}}\n"
    file = lab / "cli.tfrc"
    if not file.exists() or file.read_text() != text:
        file.write_text(text)


async def main(lab: Path, wanted: list[str]) -> None:
    for program, (package, version) in ENGINES.items():
        await place(lab, package, version, program, [lab / "bin" / program])
    for pin in SMALL_PROVIDERS + wanted:
        name, _, version = pin.partition("=")
        if not version:
            sys.exit(f"expected PROVIDER=VERSION, not {pin!r}")
        package = f"terraform-provider-{name}"
        file = f"hashicorp/{name}/{version}/{PLATFORM}/{package}_v{version}"
        await place(lab, package, version, package, [lab / "mirror" / host / file for host in REGISTRIES])
    configure(lab)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), sys.argv[2:]))
