"""The command line, and the judging of one seed."""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from lab import state
from lab.engine import Engine, Failure, harmless_variables

from .generate import Stage, stages

APPLY = ("apply", "-auto-approve")


def summary(folder: Path) -> dict[str, Any]:
    """All of a state that two engines must agree on. Only an imported object has an id that is not random."""
    document = json.loads(state.text(folder))
    found = {f"output.{name}": output["value"] for name, output in document.get("outputs", {}).items()}
    for resource in document.get("resources", []):
        for instance in resource["instances"]:
            if not instance["attributes"].get("id", "").startswith("id-"):
                instance["attributes"].pop("id", None)
            parts = [resource.get("module"), resource["type"], resource["name"], instance.get("index_key")]
            kept = ("attributes", "status", "dependencies")
            found[str([*parts, instance.get("deposed")])] = {name: instance.get(name) for name in kept}
    return found


def play(stage: Stage, firma: Engine, terraform: Engine) -> int:
    """Gives the number of rounds that firma took."""
    for engine in (firma, terraform):
        for name, text in stage.files.items():
            (engine.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (engine.folder / name).write_text(text)
        engine.output("get")
    for targets in [*stage.steps, []]:
        terraform.output(*APPLY, *(f"-target={it}" for it in targets))
    rounds = firma.output(*APPLY).count("Planning round") + 1
    wanted, found = summary(terraform.folder), summary(firma.folder)
    for name in sorted(wanted.keys() | found.keys()):
        if wanted.get(name) != found.get(name):
            raise Failure(f"{name} is {wanted.get(name)} under Terraform, and {found.get(name)} under firma")
    terraform.output("plan", "-detailed-exitcode", f"-state={firma.folder / state.FILE}")
    return rounds


def judge(seed: int, options: argparse.Namespace) -> list[int]:
    """The rounds of each stage, or none if the seed fails."""
    with tempfile.TemporaryDirectory() as scratch:
        firma, terraform = (
            Engine(program, Path(scratch) / name, harmless_variables(), options=("-no-color",))
            for name, program in [("firma", options.firma.resolve()), ("terraform", "terraform")]
        )
        try:
            rounds = [play(stage, firma, terraform) for stage in stages(seed)]
            if rounds[0] < 2:
                raise Failure("the first stage took one round, so no key was unknown")
        except Failure as failure:
            print(f"FAIL seed {seed}: {failure}\n", end="", flush=True)
            if options.keep:
                shutil.copytree(scratch, options.keep / str(seed), dirs_exist_ok=True)
            return []
        return rounds


def main() -> int:
    parser = argparse.ArgumentParser(description="Compares one command of firma with Terraform's -target steps.")
    parser.add_argument("firma", type=Path, help="the program to test")
    parser.add_argument("count", type=int, help="how many configurations")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many run at once")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the folders of failed seeds here")
    options = parser.parse_args()
    if not shutil.which("terraform"):
        sys.exit('These tests need the lab. Use "./test finishing", or first: eval "$(lab/setup)"')
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda seed: judge(seed, options), range(options.first, options.first + options.count)))
    rounds = Counter(count for result in results for count in result)
    print("Applies by their rounds:", ", ".join(f"{rounds[count]} took {count}" for count in sorted(rounds)))
    print(f"{len(results) - results.count([])} passed, {results.count([])} failed")
    return 1 if [] in results else 0
