"""Facts about the AWS provider's types, from running the provider itself against a fake of AWS."""

import argparse
import os
import subprocess
from pathlib import Path

from . import output
from .awsstudy import ids
from .awsstudy.bench import Bench
from .awsstudy.forms import Form, first_write
from .awsstudy.listings import listings
from .awsstudy.repeats import repeat
from .awsstudy.reviewed import TRIMMED_ANSWERS
from .awsstudy.schema import Schemas
from .awsstudy.steps import later_arguments
from .awsstudy.study import Study, study
from .output import Entry, Facts

VERSION = "6.46.0"


def open_bench(version: str) -> Bench:
    subprocess.run([output.ROOT / "lab/setup", f"aws={version}"], check=True, stdout=subprocess.DEVNULL)
    lab = Path(os.environ["FIRMA_LAB"])
    program = next(lab.glob(f"mirror/registry.terraform.io/hashicorp/aws/{version}/*/terraform-provider-*"))
    return Bench(program, lab / "facts" / f"aws-{version}")


def versioned(form: Form) -> Entry:
    entry = ids.entry_for(form)
    if not form.of("answer") and [part.kind for part in form.parts] != ["argument"]:
        entry["versions"] = ">= 6.0"
    return entry


def facts_of(seen: Study, schemas: Schemas) -> Facts:
    if not (seen.least or seen.most) or first_write(seen.least or seen.most)["operation"].startswith("unknown:"):
        return Facts()
    schema = schemas.resource(seen.name)
    keyed, answered = ids.keyed(seen), ids.answered(seen, schema)
    facts = Facts(
        [versioned(form) for form in keyed + ([] if seen.name in TRIMMED_ANSWERS else answered)],
        source=first_write(seen.least or seen.most)["operation"],
    )
    if ids.takes_placeholder(seen):
        facts.id.append({"placeholder": True, "versions": ">= 5.0"})
    if answered and not keyed:
        facts.id += [entry | {"versions": ">= 6.0"} for entry in listings(seen, answered[-1], schemas)]
    create: Entry = {}
    if found := repeat(seen, schema):
        create |= found[0]
        facts.source += f", {found[1]}"
    if later := later_arguments(seen, schema):
        create["later_arguments"] = later
    facts.create = [create] if create else []
    return facts


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/facts/run aws", description=__doc__)
    parser.add_argument("--jobs", type=int, default=24, help="how many types are tried at once")
    jobs = parser.parse_args(argv).jobs
    bench = open_bench(VERSION)
    try:
        studies = study(bench, sorted(bench.schemas.resources), jobs)
    finally:
        bench.stop(bench.running)
    types = {seen.name: facts_of(seen, bench.schemas) for seen in studies}
    print(output.write("aws", f"aws {VERSION}", ["hashicorp/aws"], types))
