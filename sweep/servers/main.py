"""The command line: choose servers and faults, run the rounds, report."""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sweeper.evidence import REFERENCE
from sweeper.main import list_verdicts, sum_up
from sweeper.play import ABSENCE_SECONDS, LOSSES
from sweeper.verdict import Kind, Verdict
from sweeper.workspace import RigError, Write

from lab.entering import SETUP, find_program
from lab.processes import kill_descendants

from .corpus import probes
from .kubernetes import Kubernetes
from .play import Result, play, stage
from .postgresql import Postgresql
from .server import Server
from .twice import create_twice
from .vault import Vault
from .verdict import Judge, why_left_out

SERVERS: dict[str, type[Server]] = {kind.provider: kind for kind in (Kubernetes, Postgresql, Vault)}
PERSONAL = re.compile(r"(KUBE|PG|VAULT_|TERRAFORM_VAULT_).*")
"""Variables that could lead a provider to a server that is not ours."""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="sweep/servers/run", description="Lose answers of real servers, and judge.")
    parser.add_argument("engine", help="a path, or a command such as terraform")
    parser.add_argument("servers", nargs="*", metavar="SERVER", help=f"{', '.join(SERVERS)} (all of them)")
    parser.add_argument("--fault", choices=["none", *LOSSES], action="append", help="may be repeated (cut)")
    parser.add_argument(
        "--write", type=Write, choices=list(Write), default=Write.CREATE, help="that meets the fault (%(default)s)"
    )
    parser.add_argument("--twice", action="store_true", help="only check the recipes' repeat facts, by creating twice")
    parser.add_argument("--safe", action="store_true", help="exit 0 if nothing is unsafe, whatever is unfinished")
    parser.add_argument("--pause", type=float, default=ABSENCE_SECONDS, help="after an unmade create (%(default)s s)")
    parser.add_argument("--jobs", type=int, default=3, help="how many servers are swept at once (%(default)s)")
    parser.add_argument("--timeout", type=float, default=900, help="of one command (%(default)s seconds)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder for the states and logs")
    args = parser.parse_intermixed_args()
    if unknown := set(args.servers) - set(SERVERS):
        parser.error(f"no such server: {', '.join(sorted(unknown))}")
    if args.keep and args.keep.exists():
        parser.error(f"{args.keep} exists")
    args.fault = list(dict.fromkeys(args.fault or ["cut"]))
    return args


def measure(args: argparse.Namespace, kind: type[Server], engine: str, folder: Path) -> list[Verdict]:
    def run(name: str, engine: str, fault: str, victims: frozenset[str]) -> Result:
        with stage(kind, engine, folder / name, args.timeout) as it:
            return play(it, args.write, LOSSES.get(fault), victims, args.pause)

    if args.twice:
        with stage(kind, engine, folder, args.timeout) as it:
            return create_twice(it)
    blocks = {
        address: it for address, it in probes(kind.provider).items() if it.updated or args.write is not Write.UPDATE
    }
    control = run("control", REFERENCE, "none", frozenset())
    left_out = {
        address: why for address, it in blocks.items() if (why := why_left_out(args.write, control, address, it))
    }
    victims = frozenset(blocks.keys() - left_out.keys())
    verdicts = []
    for fault in args.fault:
        judge = Judge(args.write, control, run(fault, engine, fault, victims))
        verdicts += [judge.verdict(address, blocks[address], fault) for address in victims]
        verdicts += [
            Verdict(address, Kind.LEFT_OUT, f"by the control: {why}", fault) for address, why in left_out.items()
        ]
    return verdicts


def report(verdicts: list[Verdict], *, is_safety_enough: bool) -> bool:
    """Each fault by itself. Whether all of them pass."""
    passes = []
    for case in dict.fromkeys(it.case for it in verdicts):
        own = [it for it in verdicts if it.case == case]
        list_verdicts(own)
        passes.append(sum_up(own, is_safety_enough=is_safety_enough))
        print()
    return all(passes)


def interrupt(number: int, _frame: object) -> None:
    """The rounds run in threads, which then fail and clean up."""
    kill_descendants()
    sys.exit(128 + number)


def main() -> int:
    args = parse()
    engine, kinds = str(find_program(args.engine)), [SERVERS[name] for name in dict.fromkeys(args.servers or SERVERS)]
    installer = [sys.executable, str(SETUP.with_name("servers.py")), os.environ["FIRMA_LAB"]]
    if subprocess.run([*installer, *(kind.package for kind in kinds)], stdout=sys.stderr, check=False).returncode:
        return 2
    for name in [it for it in os.environ if PERSONAL.fullmatch(it)]:
        del os.environ[name]
    # The client would send a write again by itself, whatever the engine is.
    os.environ["VAULT_MAX_RETRIES"] = "0"
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    try:
        with tempfile.TemporaryDirectory(prefix="sweep-") as scratch, ThreadPoolExecutor(args.jobs) as pool:
            folder = (args.keep or Path(scratch)).resolve()
            found = pool.map(lambda kind: measure(args, kind, engine, folder / kind.provider), kinds)
            verdicts = [verdict for own in found for verdict in own]
    except (RigError, TimeoutError, subprocess.CalledProcessError) as error:
        print(f"sweep: {error}", file=sys.stderr)
        return 2
    return 0 if report(verdicts, is_safety_enough=args.safe) else 1


if __name__ == "__main__":
    sys.exit(main())
