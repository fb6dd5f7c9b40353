"""Facts about the AWS provider's types, from running the provider itself against a fake of AWS."""

import argparse
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import output
from .awsstudy import ids
from .awsstudy.bench import Bench
from .awsstudy.forms import first_write
from .awsstudy.listings import listings
from .awsstudy.repeats import repeat
from .awsstudy.reviewed import TRIMMED_ANSWERS
from .awsstudy.schema import Schemas
from .awsstudy.steps import later_arguments
from .awsstudy.study import Study, study
from .awsstudy.versions import OLDER, is_composite, same_in_older
from .output import Entry, Facts

VERSION = "6.46.0"


@contextmanager
def open_bench(version: str) -> Iterator[Bench]:
    subprocess.run([output.ROOT / "lab/setup", f"aws={version}"], check=True, stdout=subprocess.DEVNULL)
    lab = Path(os.environ["FIRMA_LAB"])
    program = next(lab.glob(f"mirror/registry.terraform.io/hashicorp/aws/{version}/*/terraform-provider-*"))
    bench = Bench(program, lab / "facts" / f"aws-{version}")
    try:
        yield bench
    finally:
        bench.stop(bench.running)


def id_entries(seen: Study, schemas: Schemas, is_stable: bool) -> list[Entry]:
    keyed, answered = ids.keyed(seen), ids.answered(seen, schemas.resource(seen.name))
    entries = []
    for form in keyed + ([] if seen.name in TRIMMED_ANSWERS else answered):
        since = ">= 5.0" if is_stable and "region" not in form.arguments else ">= 6.0"
        entries.append(ids.entry_for(form) | {"versions": since if is_composite(form) else None})
    if ids.takes_placeholder(seen):
        entries.append({"placeholder": True, "versions": ">= 5.0"})
    if answered and not keyed:
        entries += [entry | {"versions": ">= 6.0"} for entry in listings(seen, answered[-1], schemas)]
    return entries


def facts_of(seen: Study, schemas: Schemas, is_stable: bool) -> Facts:
    created = seen.least or seen.most
    if not created or (source := first_write(created)["operation"]).startswith("unknown:"):
        return Facts()
    schema = schemas.resource(seen.name)
    create: Entry = {}
    if found := repeat(seen, schema):
        create |= found[0]
        source += f", {found[1]}"
    if later := later_arguments(seen, schema):
        create["later_arguments"] = later
    return Facts(id_entries(seen, schemas, is_stable), [create] if create else [], source)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/facts/run aws", description=__doc__)
    parser.add_argument("--jobs", type=int, default=24, help="how many types are tried at once")
    jobs = parser.parse_args(argv).jobs
    with open_bench(VERSION) as bench:
        studies = study(bench, sorted(bench.schemas.resources), jobs)
    with open_bench(OLDER) as older:
        stable = same_in_older(older, studies)
    types = {seen.name: facts_of(seen, bench.schemas, seen.name in stable) for seen in studies}
    print(output.write("aws", f"aws {VERSION}", ["hashicorp/aws"], types))
