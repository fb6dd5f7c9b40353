"""Whether a checkout of a provider is at the release that the lab has."""

import subprocess
import sys
from pathlib import Path


def tags(checkout: Path, *options: str) -> list[str]:
    # A folder with no repository of its own must not get the tags of one around it.
    if not (checkout / ".git").exists():
        return []
    listed = subprocess.run(["git", "-C", checkout, "tag", *options], capture_output=True, text=True, check=False)
    return listed.stdout.split()


def position(checkout: Path, version: str) -> str | None:
    """The tag that the checkout is at, or None if nothing in it tells."""
    wanted, here = f"v{version}", tags(checkout, "--points-at", "HEAD", "v[0-9]*")
    if here:
        return wanted if wanted in here else here[0]
    if tags(checkout, "--list", wanted):
        return "an untagged commit"
    file = checkout / "version/VERSION"
    return f"v{file.read_text().strip().removeprefix('v')}" if file.is_file() else None


def require(checkout: Path, version: str) -> None:
    found = position(checkout, version)
    if found is None:
        print(f"warning: {checkout} has no tags and no version/VERSION, and is taken for v{version}", file=sys.stderr)
    elif found != f"v{version}":
        raise SystemExit(f"{checkout} is at {found}, but the lab has v{version}. Check out that tag.")
