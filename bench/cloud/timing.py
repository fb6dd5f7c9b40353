#!/usr/bin/env python3
"""Time engines on an AWS estate, against a loopback cloud that has a round trip and rate limits.

  plan      a plan that finds nothing to do
  edit      a saved plan, after one log group's retention was changed
  minimal   the same with -minimal-refresh, which only firma is given
  apply     the apply of that plan
  create    a first apply, in which the cloud takes --create-time over each create
  aliases   a first plan with 17 more configurations of the provider, of which 3 have objects

An ENGINE may bring options for its plans and applies, as in 'tofu -parallelism=50'.
Needs Linux and the environment from `lab/setup aws=6.46.0`.
"""

import argparse
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[2] / name) for name in (".", "bench")]

from cost import Cost, watch
from fresh_moto import moto
from front import Front, Period

ESTATE = Path(__file__).resolve().parent / "estate"
STATE = "terraform.tfstate"
# A step's arguments, and the exit code that it must give.
STEPS = {
    "plan": (["plan", "-detailed-exitcode"], 0),
    "edit": (["plan", "-detailed-exitcode", "-var=edited=true", "-out=edit.plan"], 2),
    "minimal": (["plan", "-detailed-exitcode", "-var=edited=true", "-out=edit.plan"], 2),
    "apply": (["apply", "edit.plan"], 0),
    "create": (["apply", "-auto-approve"], 0),
    "aliases": (["plan", "-detailed-exitcode"], 2),
}
# These start from an empty cloud, and the others from a recording.
FIRST_STEPS = ("create", "aliases")
ALIAS = """
provider "aws" {{
  alias                   = "region{number}"
  region                  = "us-east-1"
  skip_metadata_api_check = true
}}
"""
GROUP = """
resource "aws_cloudwatch_log_group" "region{number}" {{
  provider = aws.region{number}
  name     = "/bench/region{number}"
}}
"""


def measure(command: list[str], cwd: Path, expected: int = 0) -> Cost:
    return watch(lambda: subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL), expected, pause=0.05)


def aliases() -> str:
    groups = [GROUP.format(number=it) for it in range(3)]
    return "".join([ALIAS.format(number=it) for it in range(17)] + groups)


def point_at(front: Front) -> None:
    """Leaves the provider no other account than the mock's, and no way off this machine."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            del os.environ[name]
    os.environ.update(
        AWS_ENDPOINT_URL=front.url,
        AWS_ACCESS_KEY_ID="testing",
        AWS_SECRET_ACCESS_KEY="testing",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_EC2_METADATA_DISABLED="true",
        HTTPS_PROXY=front.url,
        NO_PROXY="127.0.0.1",
        FIRMA_OFFLINE="1",
        MOTO_EC2_LOAD_DEFAULT_AMIS="false",
    )


@contextmanager
def empty_cloud(front: Front) -> Iterator[None]:
    with moto() as port:
        front.answers, front.moto_port = {}, port
        try:
            front.wake_moto()
            yield
        finally:
            front.moto_port = None


def project(program: str, scratch: Path) -> Path:
    """A new, initialised copy of the estate, for which the engine has had its chance to fill its caches."""
    pristine = scratch / hashlib.sha256(program.encode()).hexdigest()[:8]
    if not pristine.exists():
        shutil.copytree(ESTATE, pristine)
        measure([program, "init"], pristine)
        measure([program, "validate"], pristine)
    return Path(shutil.copytree(pristine, tempfile.mkdtemp(dir=scratch), symlinks=True, dirs_exist_ok=True))


def recording(program: str, scratch: Path, front: Front, services: int) -> Path:
    """A folder with the estate's state, and with moto's answers to a plan and to the edit. It is made once."""
    digest = hashlib.sha256(b"".join(it.read_bytes() for it in sorted(ESTATE.rglob("*.tf")))).hexdigest()[:8]
    folder = Path(os.environ["FIRMA_LAB"], "cloud-bench", f"{digest}-{services}")
    if not (folder / "answers.json").exists():
        print(f"Recording the estate in {folder}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        work, front.period = project(program, scratch), Period()
        with empty_cloud(front):
            measure([program, "apply", "-auto-approve", "-parallelism=50"], work)
            front.answers, front.period = {}, Period()
            # A parent's state learns of its rules and policies only in the next refresh.
            measure([program, "apply", "-auto-approve", "-refresh-only"], work)
            shutil.copy(work / STATE, folder)
            measure([program, "apply", "-auto-approve", "-var=edited=true"], work)
            (folder / "answers.json").write_text(json.dumps(front.answers))
    return folder


def report(engine: str, step: str, work: Path, front: Front, options: argparse.Namespace) -> None:
    program, *flags = shlex.split(engine)
    (command, *arguments), expected = STEPS[step]
    if step == "minimal" and Path(program).name.startswith("firma"):
        flags.append("-minimal-refresh")
    period = front.period = Period(options.round_trip / 1000, options.create_time, not options.no_limits)
    try:
        usage = measure([found(program), command, *flags, *arguments], work, expected)
    finally:
        for call in period.unanswered:
            print(f"The recording has no answer for: {call}", file=sys.stderr)
    name, calls, throttled = " ".join([Path(program).name, *flags]), period.calls.total(), period.throttled.total()
    fields = {"engine": name, "step": step, **asdict(usage), "calls": calls, "throttled": throttled}
    row = (
        f"{name:28}{step:8}{usage.wall:7.1f} s wall{usage.engine_cpu:7.2f} s engine"
        f"{usage.provider_cpu:7.2f} s providers{usage.tree_mib:6} MiB"
        f"{calls:6} calls{throttled:5} throttled  load {os.getloadavg()[0]:.1f}"
    )
    print(json.dumps(fields | {"throttled_by_call": period.throttled}) if options.json else row, flush=True)


def found(program: str) -> str:
    return str(Path(shutil.which(program) or sys.exit(f"{program} was not found")).absolute())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("engines", nargs="+", metavar="ENGINE")
    parser.add_argument("--steps", default="plan,edit,minimal,apply", help="apply needs edit or minimal")
    parser.add_argument("--services", type=int, default=50, help="each has 11 objects and 2 data sources")
    parser.add_argument("--round-trip", type=float, default=100, metavar="MS")
    parser.add_argument("--create-time", type=float, default=10, metavar="SECONDS")
    parser.add_argument("--no-limits", action="store_true", help="throttle nothing")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    steps = options.steps.split(",")
    if not set(steps) <= set(STEPS) or ("apply" in steps and not {"edit", "minimal"} & set(steps)):
        parser.error("these steps cannot be made")

    front = Front()
    point_at(front)
    os.environ.update(TF_VAR_services=str(options.services))
    with tempfile.TemporaryDirectory() as scratch:
        for engine in options.engines:
            program = found(shlex.split(engine)[0])
            if replayed := [it for it in STEPS if it in steps and it not in FIRST_STEPS]:
                recorded = recording(program, Path(scratch), front, options.services)
                front.answers = json.loads((recorded / "answers.json").read_text())
                work = project(program, Path(scratch))
                shutil.copy(recorded / STATE, work)
                for step in replayed:
                    report(engine, step, work, front, options)
            for step in (it for it in FIRST_STEPS if it in steps):
                work = project(program, Path(scratch))
                if step == "aliases":
                    (work / "aliases.tf").write_text(aliases())
                with empty_cloud(front):
                    report(engine, step, work, front, options)


if __name__ == "__main__":
    main()
