"""The command line: play the rounds that the results file lacks, and print the figures."""

import argparse
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from lab import processes
from lab.engine import Engine
from lab.entering import enter_lab, find_program

from . import results
from .results import Result


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="run", description="Kill applies at random moments, and run them again.")
    parser.add_argument("engine", metavar="ENGINE", help="terraform, tofu or the path of a program")
    parser.add_argument("rounds", metavar="N", type=int, help="even rounds kill the command, odd ones its whole tree")
    parser.add_argument("--seed", type=int, default=1, help="chooses the moments (default: 1)")
    parser.add_argument("--results", metavar="FILE", type=Path, help="add to this file, and skip the rounds it has")
    parser.add_argument("--keep", metavar="DIR", type=Path, help="keep the logs and state of bad rounds here")
    return parser


def play(program: Path, label: str, numbers: list[int], args: argparse.Namespace) -> Iterator[Result]:
    # These need the lab's Python.
    from rig import aws

    from .play import Ground

    processes.adopt_orphans()
    with tempfile.TemporaryDirectory(prefix="kills-") as scratch, aws.Cloud() as cloud:
        ground = Ground(program, Path(scratch), cloud)
        for number in numbers:
            result = ground.play(label, args.seed, number)
            if args.keep and (result.faults() or result.in_doubt):
                installed = shutil.ignore_patterns(".terraform")
                shutil.copytree(scratch, args.keep / str(number), ignore=installed, dirs_exist_ok=True)
            yield result


def main() -> int:
    command_line = parser()
    args = command_line.parse_args()
    if args.rounds < 1:
        command_line.error("N must be at least 1")
    enter_lab(["aws=2.70.0"])
    program = find_program(args.engine)
    label = Engine(program, Path.cwd()).output("version").splitlines()[0]
    try:
        earlier = results.load(args.results) if args.results else []
    except (OSError, ValueError) as error:
        command_line.error(str(error))
    done = {each.number: each for each in earlier if (each.engine, each.seed) == (label, args.seed)}
    missing = [number for number in range(args.rounds) if number not in done]

    # An exit unwinds, which ends the round's processes.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("stopped"))
    for result in play(program, label, missing, args) if missing else []:
        done[result.number] = result
        if args.results:
            results.append(args.results, result)
        killed = "tree" if result.whole_tree else "command"
        verdict = "; ".join(result.faults()) or f"ok, {len(result.in_doubt)} in doubt"
        print(f"round {result.number}: {killed} killed after write {result.after_writes}: {verdict}", flush=True)
    played = [done[number] for number in range(args.rounds)]
    print(f"\n{label}, seed {args.seed}\n{results.table(played)}")
    return 1 if any(result.faults() for result in played) else 0
