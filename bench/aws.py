#!/usr/bin/env python3
"""Time engines side by side on the real AWS provider, against moto on loopback.

  aws.py vpc MODULE ENGINE... [--json]   MODULE is a checkout of terraform-aws-modules/terraform-aws-vpc
  aws.py entries ENGINE... [--json]      plans one resource with a set of 5,000 blocks
  aws.py lag ENGINE... [--json]          applies 50 subnets in two levels, without lag and with 3 s of it
  aws.py query ENGINE... [--json]        lists 10 subnets and then 1,000, without and with generating their blocks

Needs Linux and the environment from `lab/setup aws=6.46.0 aws=2.70.0`.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[1] / name) for name in (".", "scenarios")]

from cost import Cost, measure, report
from rig import aws

from lab.engine import Engine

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
def project(case: str, program: str, module: Path | None = None) -> Iterator[tuple[Engine, aws.Cloud]]:
    """An initialised copy of a folder in on-aws/, and its empty cloud."""
    with tempfile.TemporaryDirectory() as work, aws.Cloud() as cloud:
        shutil.copytree(Path(__file__).parent / "on-aws" / case, work, dirs_exist_ok=True)
        shutil.copy(Path(aws.__file__).with_name("provider.tf"), work)
        if module:
            shutil.copytree(module, Path(work, "vpc"), ignore=shutil.ignore_patterns(".git", "examples"))
        engine = Engine(program, Path(work), os.environ | cloud.env)
        engine.output("init")
        yield engine, cloud


def vpc(module: Path, program: str) -> Iterator[tuple[str, Cost]]:
    """Every command but the apply finds the caches warm. The `init` is that of a fresh clone, with a lock file."""
    with project("vpc", program, module) as (engine, _):
        yield "apply", measure(engine, "apply", "-auto-approve")
        yield "plan", measure(engine, "plan")
        yield "validate", measure(engine, "validate")
        shutil.rmtree(engine.folder / ".terraform")
        yield "init", measure(engine, "init")


def entries(program: str) -> Iterator[tuple[str, Cost]]:
    with project("entries", program) as (engine, _):
        yield "plan", measure(engine, "plan")


def lag(program: str) -> Iterator[tuple[str, Cost]]:
    for step, faults in [("no lag", []), ("lag", [LAG])]:
        with project("lag", program) as (engine, cloud):
            cloud.inject(faults)
            cost = measure(engine, "apply", "-auto-approve")
            writes = [it for it in cloud.events() if it == {"kind": "write", "action": "CreateSubnet"}]
            if len(writes) != 50:
                sys.exit(f"{program} made {len(writes)} subnets, not 50")
            yield step, cost


def query(program: str) -> Iterator[tuple[str, Cost]]:
    """The first query warms the caches."""
    with project("query", program) as (engine, cloud):
        engine.output("query")
        network = {"service": "ec2", "call": "create_vpc", "args": {"CidrBlock": "10.0.0.0/16"}}
        [vpc_id] = cloud.holds(network | {"select": "Vpc.VpcId"})
        for first, total in [(0, 10), (10, 1000)]:
            for number in range(first, total):
                subnet = {"VpcId": vpc_id, "CidrBlock": f"10.0.{number // 16}.{number % 16 * 16}/28"}
                cloud.given({"service": "ec2", "call": "create_subnet", "args": subnet})
            yield str(total), measure(engine, "query")
            generated = engine.folder / "generated.hcl"
            yield f"{total} gen", measure(engine, "query", f"-generate-config-out={generated}")
            if (found := generated.read_text().count("\nimport {")) != total:
                sys.exit(f"{program} found {found} subnets, not {total}")
            generated.unlink()


if __name__ == "__main__":
    as_json = "--json" in sys.argv
    match [argument for argument in sys.argv[1:] if argument != "--json"]:
        case ["vpc", module, *engines] if engines:
            report("vpc", engines, partial(vpc, Path(module)), as_json)
        case ["entries", *engines] if engines:
            report("entries", engines, entries, as_json)
        case ["lag", *engines] if engines:
            report("lag", engines, lag, as_json)
        case ["query", *engines] if engines:
            report("query", engines, query, as_json)
        case _:
            sys.exit(__doc__)
