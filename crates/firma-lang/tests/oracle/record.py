#!/usr/bin/env python3
"""Writes under each expression of a file of cases what the `terraform` on the PATH makes of it.

    record.py FILE...

A case is an expression on one line, followed by `  => RESULT`. Lines that start with `#` are comments.
A batch of cases shares two runs of `terraform plan`: one finds the errors, one the values.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from planfile import planned_inputs

RESULT = "  => "
# Terraform's time grows faster than the number of cases in a run.
BATCH = 1000


class NoAnswer(Exception):
    """Terraform failed, and blamed none of the expressions."""


def write_configuration(folder: Path, expressions: dict[int, str]) -> None:
    """Gives each case a file, since Terraform reads a whole file again for every error in it."""
    for old in folder.glob("case*.tf"):
        old.unlink()
    for i, text in expressions.items():
        # A variable is unknown during validation, so the `for` leaves the expression to the plan alone.
        (folder / f"case{i}.tf").write_text(f"locals {{ case{i} = [for _ in var.once : {text}] }}\n", encoding="utf-8")
    results = ", ".join(f"local.case{i}[0]" for i in expressions)
    main = f'resource "terraform_data" "results" {{ input = [{results}] }}\nvariable "once" {{ default = [0] }}\n'
    (folder / "main.tf").write_text(main, encoding="utf-8")


def plan(folder: Path, expressions: dict[int, str]) -> dict[int, str]:
    """Saves a plan of the expressions, or returns the summary of the first error in each that has one."""
    write_configuration(folder, expressions)
    command = ["terraform", "plan", "-json", "-lock=false", "-out=plan"]
    run = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    by_file = {f"case{i}.tf": i for i in expressions}
    errors: dict[int, str] = {}
    for line in run.stdout.split("\n"):
        diagnostic = json.loads(line or "{}").get("diagnostic", {})
        case = by_file.get(diagnostic.get("range", {}).get("filename"))
        if case is not None and diagnostic["severity"] == "error":
            crashed = "panic in function implementation" in diagnostic["detail"]
            errors.setdefault(case, "crash" if crashed else f"error: {diagnostic['summary']}")
    if run.returncode != 0 and not errors:
        raise NoAnswer
    return errors


def evaluate(folder: Path, expressions: dict[int, str]) -> dict[int, str]:
    """The result of each expression; `crash` for one that brings Terraform down."""
    results: dict[int, str] = {}
    pending = dict(expressions)
    try:
        while pending and (errors := plan(folder, pending)):
            results |= errors
            pending = {i: text for i, text in pending.items() if i not in errors}
    except NoAnswer:
        if len(pending) == 1:
            return results | dict.fromkeys(pending, "crash")
        cases = list(pending.items())
        half = len(cases) // 2
        return results | evaluate(folder, dict(cases[:half])) | evaluate(folder, dict(cases[half:]))
    values = planned_inputs(folder / "plan", "terraform_data.results") if pending else []
    return results | dict(zip(pending, values, strict=True))


def record(path: Path) -> None:
    lines = [line for line in path.read_text(encoding="utf-8").rstrip("\n").split("\n") if not line.startswith(RESULT)]
    expressions = {i: line for i, line in enumerate(lines) if line and not line.startswith("#")}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(Path(__file__).with_name("inputs.tf"), folder)
        shutil.copytree(Path(__file__).with_name("templates"), folder / "templates")
        # Raises if Terraform cannot plan at all, which would otherwise be recorded as a crash of every case.
        plan(folder, {0: "0"})
        cases = list(expressions.items())
        results: dict[int, str] = {}
        for start in range(0, len(cases), BATCH):
            results |= evaluate(folder, dict(cases[start : start + BATCH]))
    text = "".join(f"{line}\n{RESULT}{results[i]}\n" if i in results else f"{line}\n" for i, line in enumerate(lines))
    path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for argument in sys.argv[1:]:
        record(Path(argument))
