"""The command line: choose scenarios, install what they need, report."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from .play import play
from .scenario import Scenario, load

ROOT = Path(__file__).resolve().parent.parent
HOMES = (ROOT, ROOT.parent / "examples")


@dataclass(frozen=True)
class Result:
    passed: bool
    report: str


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="run", description="Run acceptance scenarios against an engine.")
    parser.add_argument("engine", metavar="ENGINE", help="terraform, tofu or the path of a program")
    parser.add_argument("names", metavar="NAME|DIR", nargs="*", default=[], help="default: every scenario and example")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--no-faults", action="store_true", help="a control run, with the faults off")
    mode.add_argument("--unrepaired", action="store_true", help="turn repairs off, and expect Terraform's errors")
    parser.add_argument("--skip", metavar="FILE", type=Path, help="leave out the scenarios that this file names")
    parser.add_argument("--jobs", metavar="N", type=int, default=1, help="how many run at once (default: 1)")
    parser.add_argument("--show", action="store_true", help="show the engine's output as it comes")
    parser.add_argument("--keep", action="store_true", help="keep each working folder, with its logs")
    return parser


def enter_lab(scenarios: list[Scenario]) -> None:
    """Install the scenarios' providers, then restart under the lab's Python and environment."""
    if os.environ.pop("FIRMA_SCENARIOS_READY", None):
        return
    pins = sorted({f"{name}={version}" for each in scenarios for name, version in each.providers.items()})
    setup = subprocess.run([ROOT.parent / "lab" / "setup", *pins], stdout=subprocess.PIPE, text=True, check=False)
    if setup.returncode:
        sys.exit("the lab could not be set up")
    script = f'{setup.stdout}\nFIRMA_SCENARIOS_READY=1 exec "$FIRMA_LAB/venv/bin/python" "$@"'
    os.execvp("bash", ["bash", "-c", script, "run", *sys.argv])


def skipped_names(file: Path | None) -> list[str]:
    lines = file.read_text().splitlines() if file else []
    names = [name for line in lines if (name := line.partition("#")[0].strip())]
    if unknown := [name for name in names if not (ROOT / name / "scenario.toml").exists()]:
        raise ValueError(f"{file}: no such scenario: {', '.join(unknown)}")
    return names


def choose(args: argparse.Namespace, skipped: list[str]) -> list[Scenario]:
    folders = [ROOT / name if (ROOT / name / "scenario.toml").exists() else Path(name) for name in args.names]
    everything = [file.parent for home in HOMES for file in sorted(home.glob("*/scenario.toml"))]
    scenarios = [load(folder) for folder in folders or everything if folder.name not in skipped]
    if args.no_faults:
        return [each.without_faults() for each in scenarios]
    if args.unrepaired:
        return [each.without_repairs() for each in scenarios if folders or each.fails_unrepaired]
    return scenarios


def attempt(scenario: Scenario, program: Path, *, show: bool, keep: bool) -> Result:
    scratch = Path(tempfile.mkdtemp(prefix=f"{scenario.name}-"))
    started = time.monotonic()
    try:
        failure = play(scenario, program, scratch, show=show)
    finally:
        if not keep:
            shutil.rmtree(scratch, ignore_errors=True)
    seconds = time.monotonic() - started
    report = f"FAIL {scenario.name}: {failure}" if failure else f"PASS {scenario.name} ({seconds:.0f} s)"
    return Result(failure is None, f"{report}\n  kept in {scratch}" if keep else report)


def main() -> int:
    command_line = parser()
    args = command_line.parse_intermixed_args()
    if args.jobs < 1 or (args.show and args.jobs > 1):
        command_line.error("--jobs must be at least 1, and exactly 1 with --show")
    try:
        skipped = skipped_names(args.skip)
        scenarios = choose(args, skipped)
    except (OSError, ValueError) as error:
        command_line.error(str(error))
    enter_lab(scenarios)
    program = Path(shutil.which(args.engine) or command_line.error(f"no such program: {args.engine}")).absolute()

    failed = 0
    # Processes rather than threads: moto keeps its cloud in global variables.
    pool = ProcessPoolExecutor(args.jobs)
    try:
        attempts = [pool.submit(attempt, each, program, show=args.show, keep=args.keep) for each in scenarios]
        for finished in as_completed(attempts):
            result = finished.result()
            failed += not result.passed
            print(result.report, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    for name in skipped:
        print(f"SKIP {name}: listed in {args.skip}")
    print(f"{len(scenarios) - failed} passed, {failed} failed" + (f", {len(skipped)} skipped" if skipped else ""))
    return 1 if failed else 0
