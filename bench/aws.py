#!/usr/bin/env python3
"""Time engines side by side on the real AWS provider, against moto on loopback.

  aws.py vpc MODULE ENGINE... [--json]   MODULE is a checkout of terraform-aws-modules/terraform-aws-vpc
  aws.py entries ENGINE... [--json]      plans one resource with a set of 5,000 blocks
  aws.py lag ENGINE... [--json]          applies 50 subnets in two levels, without lag and with 3 s of it

Needs Linux and the environment from `lab/setup aws=6.46.0 aws=2.70.0`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from cost import Cost, measure, report

SCENARIOS = Path(__file__).resolve().parent.parent / "scenarios"
sys.path.append(str(SCENARIOS))

from rig.aws import Cloud  # noqa: E402

LAG = {
    "kind": "lag",
    "after": "CreateSubnet",
    "result": "subnetId",
    "read": "DescribeSubnets",
    "code": "InvalidSubnetID.NotFound",
    "fresh": 1,
    "seconds": 3,
}


@contextmanager
def project(case: str, engine: str, module: Path | None = None) -> Iterator[tuple[str, Cloud]]:
    """An initialised copy of a folder in on-aws/, and its empty cloud."""
    with tempfile.TemporaryDirectory() as work, Cloud() as cloud:
        os.environ.update(cloud.env)
        shutil.copy(Path(__file__).parent / "on-aws" / case / "main.tf", work)
        shutil.copy(SCENARIOS / "rig" / "aws" / "provider.tf", work)
        if module:
            shutil.copytree(module, Path(work, "vpc"), ignore=shutil.ignore_patterns(".git", "examples"))
        subprocess.run([engine, "init"], cwd=work, check=True, stdout=subprocess.DEVNULL)
        yield work, cloud


def vpc(module: Path, engine: str) -> Iterator[tuple[str, Cost]]:
    """Every command but the apply finds the caches warm. The `init` is that of a fresh clone, with a lock file."""
    with project("vpc", engine, module) as (work, _):
        yield "apply", measure([engine, "apply", "-auto-approve"], work)
        yield "plan", measure([engine, "plan"], work)
        yield "validate", measure([engine, "validate"], work)
        shutil.rmtree(Path(work, ".terraform"))
        yield "init", measure([engine, "init"], work)


def entries(engine: str) -> Iterator[tuple[str, Cost]]:
    with project("entries", engine) as (work, _):
        yield "plan", measure([engine, "plan"], work)


def lag(engine: str) -> Iterator[tuple[str, Cost]]:
    for step, faults in [("no lag", []), ("lag", [LAG])]:
        with project("lag", engine) as (work, cloud):
            cloud.inject(faults)
            cost = measure([engine, "apply", "-auto-approve"], work)
            writes = [it for it in cloud.events() if it == {"kind": "write", "action": "CreateSubnet"}]
            if len(writes) != 50:
                sys.exit(f"{engine} made {len(writes)} subnets, not 50")
            yield step, cost


if __name__ == "__main__":
    as_json = "--json" in sys.argv
    match [argument for argument in sys.argv[1:] if argument != "--json"]:
        case ["vpc", module, *engines] if engines:
            report("vpc", engines, partial(vpc, Path(module)), as_json)
        case ["entries", *engines] if engines:
            report("entries", engines, entries, as_json)
        case ["lag", *engines] if engines:
            report("lag", engines, lag, as_json)
        case _:
            sys.exit(__doc__)
