"""Small configurations from a seed, with random edits between their stages.

A block refers only to blocks before it, so the configuration of each stage has no cycle. References are chosen by
number when a stage is written out, and so survive the removal of what they named.
"""

import random
from dataclasses import dataclass, field

from .case import Stage

REPETITIONS = [
    "",
    "",
    "",
    "count = 0",
    "count = 1",
    "count = 2",
    'for_each = toset(["a"])',
    "for_each = { a = 1, b = 2 }",
]
CONSTANTS = ['"x"', '"y"', "1", "true", "null", '["p", "q"]', '["q"]', "{ k = 1 }", '{ k = 2, l = "m" }', '"a\\nb"']
VARIABLES = """variable "plain" {
  default = "p"
}
variable "secret" {
  default   = "s"
  sensitive = true
}
"""


@dataclass
class Block:
    """A terraform_data resource, or a call of the child module."""

    name: str
    is_call: bool
    repetition: str = ""
    # Seeds for the expressions of the arguments that it has.
    arguments: dict[str, int] = field(default_factory=dict)
    lifecycle: set[str] = field(default_factory=set)
    moved_from: str | None = None

    @property
    def address(self) -> str:
        return f"{'module' if self.is_call else 'terraform_data'}.{self.name}"

    def first_instance(self) -> str:
        return self.address + {"": "", "c": "[0]", "f": '["a"]'}[self.repetition[:1]]


@dataclass
class Module:
    is_root: bool
    blocks: list[Block] = field(default_factory=list)
    outputs: dict[str, int] = field(default_factory=dict)
    names_used: int = 0

    def fresh_name(self) -> str:
        self.names_used += 1
        return f"{'n' if self.is_root else 'c'}{self.names_used}"


def stages(seed: int) -> list[Stage]:
    chance = random.Random(seed)
    root, child = Module(is_root=True), Module(is_root=False, outputs={"result": seed})
    for module in [root] * chance.randint(2, 5) + [child] * chance.randint(1, 2):
        add_block(module, chance)
    root.outputs = {"first": chance.getrandbits(32)}
    result = []
    installed: set[str] = set()
    for number in range(3):
        for _ in range(chance.randint(1, 4) if number else 0):
            edit(chance.choice([root, root, root, child]), chance)
        files = {"main.tf": write_module(root).encode(), "child/main.tf": write_module(child).encode()}
        args = options(root, chance) if number else []
        calls = {block.name for block in root.blocks if block.is_call}
        result.append(Stage(files, args, init=not calls <= installed, fails="anywhere", settles=False))
        installed = installed if calls <= installed else calls
    return result


def options(root: Module, chance: random.Random) -> list[str]:
    block = chance.choice(root.blocks)
    choices = [
        [f"-target={block.address}"],
        [f"-target={block.first_instance()}"],
        [] if block.is_call else [f"-replace={block.first_instance()}"],
        ["-destroy"],
        ["-destroy", f"-target={block.address}"],
        ["-refresh=false"],
        ["-var=plain=other"],
        ["-var=secret=other"],
    ]
    return chance.choice(choices) if chance.random() < 0.45 else []


def add_block(module: Module, chance: random.Random) -> None:
    block = Block(module.fresh_name(), module.is_root and chance.random() < 0.25, chance.choice(REPETITIONS))
    for name, odds in [("input", 0.9), ("triggers_replace", 0.5), ("depends_on", 0.2)]:
        if chance.random() < odds:
            block.arguments[name] = chance.getrandbits(32)
    block.lifecycle = {name for name in ["create_before_destroy", "ignore", "trigger"] if chance.random() < 0.15}
    module.blocks.insert(chance.randint(0, len(module.blocks)), block)


def edit(module: Module, chance: random.Random) -> None:
    block = chance.choice(module.blocks)
    match chance.choice(
        ["add", "remove", "value", "value", "value", "repeat", "lifecycle", "rename", "output", "swap"]
    ):
        case "add":
            add_block(module, chance)
        case "remove" if len(module.blocks) > 1:
            module.blocks.remove(block)
        case "repeat":
            block.repetition = chance.choice(REPETITIONS)
        case "lifecycle":
            block.lifecycle ^= {chance.choice(["create_before_destroy", "ignore", "trigger"])}
        case "rename":
            block.moved_from = block.address if chance.random() < 0.8 else None
            block.name = module.fresh_name()
        case "output" if module.is_root:
            name = chance.choice(["first", "second"])
            if module.outputs.pop(name, None) is None or chance.random() < 0.5:
                module.outputs[name] = chance.getrandbits(32)
        case "swap":
            module.blocks.remove(block)
            module.blocks.append(block)
        case _:
            block.arguments[chance.choice(["input", "triggers_replace", "depends_on"])] = chance.getrandbits(32)


def write_module(module: Module) -> str:
    text = VARIABLES + ("" if module.is_root else 'variable "input" {\n  default = null\n}\n')
    extra = [] if module.is_root else ["var.input"]
    for position, block in enumerate(module.blocks):
        text += write_block(block, module.blocks[:position], extra)
    for name, seed in module.outputs.items():
        value = expression(random.Random(seed), module.blocks, extra)
        sensitive = module.is_root and seed % 8 > 0 and (seed % 2 == 0 or "secret" in text + value)
        text += f'output "{name}" {{\n  value = {value}\n  sensitive = {str(sensitive).lower()}\n}}\n'
    return text


def write_block(block: Block, earlier: list[Block], extra: list[str]) -> str:
    own = {"": [], "c": ["count.index"], "f": ["each.key", "each.value"]}[block.repetition[:1]]
    lines = [block.repetition, 'source = "./child"' if block.is_call else ""]
    for name, seed in block.arguments.items():
        chance = random.Random(seed)
        if name == "depends_on":
            lines.append(f"depends_on = [{chance.choice(earlier).address if earlier else ''}]")
        elif name == "input" or not block.is_call:
            lines.append(f"{name} = {expression(chance, earlier, extra + own)}")
    if not block.is_call:
        lines += ["lifecycle {", *lifecycle(block, earlier), "}"]
    header = f'module "{block.name}"' if block.is_call else f'resource "terraform_data" "{block.name}"'
    moved = f"moved {{\n  from = {block.moved_from}\n  to = {block.address}\n}}\n" if block.moved_from else ""
    return header + " {\n" + "".join(f"  {line}\n" for line in lines if line) + "}\n" + moved


def lifecycle(block: Block, earlier: list[Block]) -> list[str]:
    resources = [it.address for it in earlier if not it.is_call and it.repetition != "count = 0"]
    lines = {
        "create_before_destroy": "create_before_destroy = true",
        "ignore": "ignore_changes = [input]",
        "trigger": f"replace_triggered_by = [{', '.join(resources[-1:])}]",
    }
    return [f"  {lines[name]}" for name in sorted(block.lifecycle)]


def expression(chance: random.Random, earlier: list[Block], names: list[str], depth: int = 0) -> str:
    def inner() -> str:
        return expression(chance, earlier, names, depth + 1)

    match chance.choice(["constant", "name", "reference", "reference", "reference"] + ["list", "object"] * (depth < 2)):
        case "list":
            return f"[{inner()}, {inner()}]"
        case "object":
            return f"{{ a = {inner()}, b = {inner()} }}"
        case "name":
            return chance.choice([*names, "var.plain", "var.secret"])
        case "reference" if earlier:
            return reference(chance, chance.choice(earlier))
        case _:
            return chance.choice(CONSTANTS)


def reference(chance: random.Random, block: Block) -> str:
    attribute = "result" if block.is_call else chance.choice(["id", "input", "output"])
    if block.repetition == "count = 0" or (block.repetition and chance.random() < 0.5):
        if block.repetition.startswith("count"):
            return f"{block.address}[*].{attribute}"
        return f"{{ for key, it in {block.address} : key => it.{attribute} }}"
    return f"{block.first_instance()}.{attribute}"
