#!/usr/bin/env python3
"""Writes a file of calls of every function with unknown, null and sensitive arguments, each with Terraform's result.

Compare firma with it by `FIRMA_CASES=FILE cargo test -p firma-lang recorded_expressions`.
"""

import argparse
import itertools
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from record import record

UNKNOWN = "tolist([_])[local.unknown.number]"
# What takes the place of a part `_`.
VARIANTS = [
    UNKNOWN,
    "local.any",
    "(local.unknown.bool ? _ : _)",
    "(null)",
    "(false ? _ : null)",
    "sensitive(_)",
    f"sensitive({UNKNOWN})",
    "sensitive(local.any)",
]
REFINED = {'"': '"${_}-${local.unknown.string}"', "0123456789": "(local.unknown.bool ? _ : _ + 1)"}


def parts(call: str) -> Iterator[slice]:
    starts = []
    for at, character in enumerate(call):
        if character == "<":
            starts.append(at)
        elif character == ">":
            yield slice(starts.pop() + 1, at)


def variants(part: str) -> list[str]:
    refined = [form for starts, form in REFINED.items() if part[0] in starts]
    return [form.replace("_", part) for form in VARIANTS + refined]


def varied(call: str, count: int) -> Iterator[str]:
    """Every way to vary `count` parts, none of which holds another."""
    for chosen in itertools.combinations(sorted(parts(call), key=lambda part: part.start), count):
        if any(left.stop > right.start for left, right in itertools.pairwise(chosen)):
            continue
        for replacements in itertools.product(*(variants(call[part]) for part in chosen)):
            text = call
            for part, replacement in reversed(list(zip(chosen, replacements, strict=True))):
                text = text[: part.start] + replacement + text[part.stop :]
            yield re.sub("[<>]", "", text)


def uncalled(calls: list[str]) -> set[str]:
    listing = subprocess.run(["terraform", "metadata", "functions", "-json"], capture_output=True, check=True)
    names = {name.removeprefix("core::") for name in json.loads(listing.stdout)["function_signatures"]}
    return names - set(re.findall(r"(\w+)\(", " ".join(calls)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", type=int, default=1, help="how many parts of a call vary at once, at most")
    parser.add_argument("file", type=Path)
    options = parser.parse_args()
    calls = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()[1:]
    if missing := uncalled(calls):
        sys.exit(f"calls.txt has no call of {', '.join(sorted(missing))}")
    cases = {case: None for call in calls for count in range(options.parts + 1) for case in varied(call, count)}
    options.file.write_text("\n".join(cases) + "\n", encoding="utf-8")
    record(options.file)


if __name__ == "__main__":
    main()
