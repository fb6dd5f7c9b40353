"""The command line."""

import argparse
import fnmatch
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import case, generate
from .compare import differences

CASES = Path(__file__).resolve().parent.parent / "cases"
KEPT = CASES.with_name("kept.toml")
GENERATED = "generated-"
SAMPLE = range(12)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Runs the same configurations through firma and Terraform.")
    parser.add_argument("firma", type=Path, help="the program to test")
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"a case, a pattern such as 'moved-*', or {GENERATED}SEED"
    )
    parser.add_argument("--seeds", nargs=2, type=int, metavar=("FIRST", "LAST"), help="run these generated cases")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many cases run at once")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the folders of failed cases here")
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep Terraform's answers to generated cases here")
    return parser.parse_intermixed_args()


def select(names: list[str], seeds: list[int] | None) -> list[case.Case]:
    stored = sorted(folder.name for folder in CASES.iterdir())
    if seeds:
        names = names + [f"{GENERATED}{seed}" for seed in range(seeds[0], seeds[1] + 1)]
    chosen = []
    for name in names or stored + [f"{GENERATED}{seed}" for seed in SAMPLE]:
        if name.startswith(GENERATED):
            chosen.append(case.Case(name, generate.stages(int(name.removeprefix(GENERATED)))))
        elif matches := fnmatch.filter(stored, name):
            chosen.extend(case.load(CASES / match) for match in matches)
        else:
            sys.exit(f"No case is named {name}.")
    return chosen


def main() -> int:
    options = arguments()
    if "FIRMA_LAB" not in os.environ or not shutil.which("terraform"):
        sys.exit('These tests need the lab. Use "./test differential", or first: eval "$(lab/setup)"')

    kept = {f"{GENERATED}{seed}": why for why, seeds in tomllib.loads(KEPT.read_text()).items() for seed in seeds}

    def run(one: case.Case) -> str:
        memory = options.cache if one.name.startswith(GENERATED) else None
        with tempfile.TemporaryDirectory() as scratch:
            try:
                problems = differences(one, str(options.firma.resolve()), Path(scratch).resolve(), memory)
            except (RuntimeError, ValueError, OSError, subprocess.SubprocessError) as error:
                problems = [f"{type(error).__name__}: {error}"]
            if problems and options.keep:
                shutil.rmtree(options.keep / one.name, ignore_errors=True)
                shutil.copytree(scratch, options.keep / one.name, symlinks=True)
        verdict = "PASS" if not problems else "KEPT" if one.name in kept else "FAIL"
        title = f"{verdict} {one.name}" + (f": {kept[one.name]}" if verdict == "KEPT" else "")
        print("\n  ".join([title, *problems]) + "\n", end="", flush=True)
        return verdict

    with ThreadPoolExecutor(options.jobs) as pool:
        results = Counter(pool.map(run, select(options.names, options.seeds)))
    met = f", {results['KEPT']} met a difference that is kept" if results["KEPT"] else ""
    print(f"{results['PASS']} passed, {results['FAIL']} failed{met}")
    return 1 if results["FAIL"] else 0
