"""One server's folder of the corpus: its blocks, and how to ask the server about each."""

import json
import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path

from sweeper.workspace import UPDATE, RigError, Workspace, Write

CORPUS = Path(__file__).with_name("corpus")
PINS = Path(__file__).resolve().parents[2] / "lab" / "providers.txt"


@dataclass(frozen=True)
class Probe:
    """An entry of probes.toml."""

    mark: str
    """Text that this block's writes and objects hold, and no other victim's. The default is the block's name."""
    ask: str
    """A path or a query."""
    each: str = ""
    """For Vault, if `ask` is a list: the path that reads one `{key}` of it."""
    field: str = ""
    """For Vault: the field in which the key is posted to `each`, or else the entry of the answer to `ask`."""
    whole: str = ""
    """Text that the object holds once a later write of its create has been made."""
    updated: str = ""
    """Text that the object holds once it is updated. A block without it has no update."""


def probes(provider: str) -> dict[str, Probe]:
    """By address."""
    types = tomllib.loads((CORPUS / provider / "probes.toml").read_text())
    return {
        f"module.{provider}.{type_name}.{name}": Probe(**({"mark": name} | keys))
        for type_name, blocks in types.items()
        for name, keys in blocks.items()
    }


def initialize(workspace: Workspace, provider: str) -> None:
    """The module starts with only what the victims rest on."""
    module = workspace.folder / provider
    module.mkdir(parents=True)
    shutil.copy(CORPUS / provider / "given.tf", module)
    shutil.copy(CORPUS / provider / "provider.tf", workspace.folder)
    version = dict(line.split("=") for line in PINS.read_text().splitlines() if "=" in line)[provider]
    root = {
        "terraform": {"required_providers": {provider: {"source": f"hashicorp/{provider}", "version": version}}},
        "variable": {"endpoint": {"type": "string"}},
        "module": {provider: {"source": f"./{provider}"}},
    }
    (workspace.folder / "main.tf.json").write_text(json.dumps(root))
    run = workspace.run("init", ["init", "-no-color"])
    if run.status:
        raise RigError(f"{workspace.engine} init failed:\n{run.output}")


def ask_for(write: Write, workspace: Workspace, provider: str) -> None:
    """Changes the module so that its next apply makes this write to each victim."""
    source, module = CORPUS / provider, workspace.folder / provider
    if write is Write.DELETE:
        (module / "main.tf").unlink()
    else:
        for file in (source / UPDATE if write is Write.UPDATE else source).glob("*.tf"):
            if file.name != "provider.tf":
                shutil.copy(file, module)
