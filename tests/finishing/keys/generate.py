"""A configuration from a seed, an edit of it, and the -target steps by which Terraform gets through each.

Every block gives a list of words, which is unknown in a plan that changes the block. Later blocks make their values
and their keys of those words. No word is random, so both engines must end with the same ones.
"""

import json
import random
from dataclasses import dataclass, replace

KINDS = ["resource"] * 5 + ["module", "module", "chain", "data", "import"]
REPETITIONS = [
    "count = length({0}) % 3",
    'count = length(join("", {0})) % 2',
    "for_each = toset({0})",
    "for_each = {{ for word in distinct({0}) : upper(word) => word }}",
]
LEAF = """variable "words" {}
resource "terraform_data" "each" {
  for_each = toset(var.words)
  input    = "${each.key}m"
}
output "words" { value = [for it in terraform_data.each : it.output] }
"""
CHAIN = """variable "words" {}
resource "terraform_data" "first" { input = var.words }
module "second" {
  source = "../leaf"
  count  = length(terraform_data.first.output) % 3
  words  = [terraform_data.first.output[count.index]]
}
output "words" { value = flatten(module.second[*].words) }
"""
OTHER_STATE = {"version": 4, "serial": 1, "lineage": "other", "outputs": {}, "resources": []}


@dataclass(frozen=True)
class Block:
    number: int
    kind: str
    word: str
    # The numbers of earlier blocks. One that has been removed counts as none.
    keys_from: int | None
    values_from: int | None
    follows: int | None
    repetition: str
    lifecycle: str
    is_replaced: bool

    @property
    def address(self) -> str:
        prefixes = {"module": "module", "chain": "module", "data": "data.terraform_remote_state"}
        return f"{prefixes.get(self.kind, 'terraform_data')}.b{self.number}"


@dataclass(frozen=True)
class Stage:
    files: dict[str, str]
    steps: list[list[str]]
    """The targets of each apply that Terraform needs before one without any."""


def stages(seed: int) -> list[Stage]:
    chance = random.Random(seed)
    blocks = [random_block(number, chance) for number in range(chance.randint(3, 7))]
    blocks[0] = replace(blocks[0], kind="resource")
    blocks[1] = replace(blocks[1], kind="data" if blocks[1].kind == "chain" else blocks[1].kind, keys_from=0)
    first = write(blocks)
    for _ in range(chance.randint(1, 3)):
        edit(blocks, chance)
    return [first, write(blocks)]


def random_block(number: int, chance: random.Random) -> Block:
    def earlier(odds: float) -> int | None:
        return chance.randrange(number) if number and chance.random() < odds else None

    kind = chance.choice(KINDS)
    return Block(
        number=number,
        kind=kind,
        word=random_word(chance),
        keys_from=None if kind == "chain" else earlier(0.6),
        values_from=earlier(0.6),
        follows=earlier(0.15),
        repetition=chance.choice(REPETITIONS[2:] if kind == "import" else REPETITIONS),
        lifecycle=chance.choice(["", "", "", "", "create_before_destroy = true"]),
        is_replaced=kind != "import" and chance.random() < 0.4,
    )


def random_word(chance: random.Random) -> str:
    return "".join(chance.choices("abc", k=chance.randint(1, 3)))


def edit(blocks: list[Block], chance: random.Random) -> None:
    at = chance.choice([0, chance.randrange(len(blocks))])
    match chance.choice(["word", "word", "word", "remove", "add", "repetition"]):
        case "remove" if at > 0:
            del blocks[at]
        case "add":
            blocks.append(random_block(blocks[-1].number + 1, chance))
        case "repetition" if blocks[at].kind != "import":
            blocks[at] = replace(blocks[at], repetition=chance.choice(REPETITIONS))
        case _:
            blocks[at] = replace(blocks[at], word=blocks[at].word + random_word(chance))


def write(blocks: list[Block]) -> Stage:
    present = {block.number: block for block in blocks}
    text = ""
    levels: dict[int | None, int] = {}
    targets: list[tuple[int, str]] = []
    for block in blocks:
        text += write_block(block, present)
        # The words that decide keys must have been applied by an earlier step.
        decides_keys = block.kind == "module"
        level = max(
            levels.get(block.keys_from, -1) + 1,
            levels.get(block.values_from, -1) + 1 if decides_keys else levels.get(block.values_from, 0),
            levels.get(block.follows, 0),
        )
        if block.kind == "chain":
            targets.append((level, f"{block.address}.terraform_data.first"))
            level += 1
        levels[block.number] = level
        targets.append((level, block.address))
    steps = [[address for level, address in targets if level <= step] for step in range(max(levels.values()))]
    files = {"main.tf": text, "leaf/main.tf": LEAF, "chain/main.tf": CHAIN, "other.json": json.dumps(OTHER_STATE)}
    return Stage(files, steps)


def write_block(block: Block, present: dict[int, Block]) -> str:
    name, is_repeated = f"b{block.number}", block.keys_from in present
    repetition = block.repetition.format(f"local.b{block.keys_from}") if is_repeated else ""
    key = {"": "", "c": "${count.index}", "f": "${each.key}"}[repetition[:1]]
    given = f"local.b{block.values_from}" if block.values_from in present else '["w"]'
    words = f'concat(["{block.word}{key}"], {given})'
    lines = [repetition]
    if block.follows in present:
        lines.append(f"depends_on = [{present[block.follows].address}]")
    extra = ""
    if block.kind in ("module", "chain"):
        header, result = f'module "{name}"', "words"
        lines += [f'source = "./{"leaf" if block.kind == "module" else "chain"}"', f"words = {words}"]
    elif block.kind == "data":
        header, result = f'data "terraform_remote_state" "{name}"', "outputs.words"
        lines += ['backend = "local"', 'config = { path = "other.json" }', f"defaults = {{ words = {words} }}"]
    else:
        header, result = f'resource "terraform_data" "{name}"', "output"
        lines += [f"input = {words}", f"triggers_replace = {words}" if block.is_replaced else ""]
        lines.append(f"lifecycle {{ {block.lifecycle} }}" if block.lifecycle else "")
        if block.kind == "import" and is_repeated:
            extra = f'import {{\n  {repetition}\n  to = {block.address}[each.key]\n  id = "id-${{each.key}}"\n}}\n'
    instances = block.address if is_repeated else f"[{block.address}]"
    value = f"try(chunklist(flatten([for it in {instances} : it.{result}]), 3)[0], [])"
    body = "".join(f"  {line}\n" for line in lines if line)
    exports = f'locals {{ {name} = {value} }}\noutput "{name}" {{ value = local.{name} }}\n'
    return f"{header} {{\n{body}}}\n{extra}{exports}"
