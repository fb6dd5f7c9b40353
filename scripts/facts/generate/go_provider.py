"""What the generators that read a provider's checkout share: the command line, the schema and the exceptions."""

import argparse
import json
import subprocess
import tempfile
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import output, release
from .go_resource import Resource
from .go_strings import arguments_in
from .output import Entry, Facts

Blocks = dict[str, Any]


@dataclass
class Naming:
    """How the objects of a type are named, and what a second create under the same name does."""

    id: str | None = None
    """In the notation of `go_strings`."""
    repeat: str | None = None
    key: list[str] = field(default_factory=list)
    """Default: the arguments in `id`."""

    @property
    def arguments(self) -> list[str]:
        return self.key or arguments_in(self.id or "")


def exceptions(provider: str, blocks: Blocks) -> dict[str, Naming]:
    """The types whose code the generator cannot follow, as listed in PROVIDER.toml beside this file."""
    listed = tomllib.loads(Path(__file__).with_name(f"{provider}.toml").read_text())
    if unknown := listed.keys() - blocks.keys():
        raise SystemExit(f"{provider}.toml lists types that the provider lacks: {', '.join(sorted(unknown))}")
    return {name: Naming(**entry) for name, entry in listed.items()}


def facts_of(checkout: Path, resource: Resource, naming: Naming, lookup: Entry | None, later: list[str]) -> Facts:
    for path in [*naming.key, *arguments_in(naming.id or "")]:
        if not resource.can_name(path):
            raise SystemExit(f"{path} is no argument that can name a {resource.name}")
    create: list[Entry] = []
    if naming.repeat:
        create.append({"repeat": naming.repeat, "key": resource.key(naming.arguments) or None})
    if later:
        create.append({"later_arguments": later})
    return Facts([lookup] if lookup else [], create, resource.create.file.path.relative_to(checkout).as_posix())


def lab_version(provider: str) -> str:
    """The newest release of the provider in the lab."""
    pins = (line.partition("=") for line in (output.ROOT / "lab/providers.txt").read_text().splitlines())
    return max((pin for name, _, pin in pins if name == provider), key=lambda pin: [*map(int, pin.split("."))])


def resource_blocks(provider: str, version: str) -> Blocks:
    required = {provider: {"source": f"hashicorp/{provider}", "version": version}}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.tf.json").write_text(json.dumps({"terraform": {"required_providers": required}}))
        subprocess.run(["terraform", "init"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        schemas = json.loads(subprocess.check_output(["terraform", "providers", "schema", "-json"], cwd=folder))
    (schema,) = schemas["provider_schemas"].values()
    return {name: resource["block"] for name, resource in schema["resource_schemas"].items()}


def generate(provider: str, argv: list[str], study: Callable[[Path, Blocks], Iterable[tuple[str, Facts]]]) -> None:
    version = lab_version(provider)
    parser = argparse.ArgumentParser(prog=f"scripts/facts/run {provider}")
    parser.add_argument("checkout", type=Path, help=f"terraform-provider-{provider} at the tag v{version}")
    checkout = parser.parse_args(argv).checkout
    release.require(checkout, version)
    blocks = resource_blocks(provider, version)
    types = dict(study(checkout, blocks))
    if not types:
        parser.error(f"{checkout} defines none of the provider's types")
    for facts in types.values():
        for entry in facts.id + facts.create:
            entry["versions"] = f"~> {version.partition('.')[0]}.0"
    path = output.write(provider, f"{provider} {version}", [f"hashicorp/{provider}"], types)
    ids = sum(bool(facts.id) for facts in types.values())
    repeats = sum(any("repeat" in entry for entry in facts.create) for facts in types.values())
    print(f"{path}: of {len(blocks)} types, {ids} have an id and {repeats} can be repeated")
