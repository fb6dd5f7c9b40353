#!/usr/bin/env python3
"""Writes a file of random expressions, each with what the `terraform` on the PATH makes of it.

Compare firma with it by `FIRMA_CASES=FILE cargo test -p firma-lang recorded_expressions`.
"""

import argparse
import random
import re
from pathlib import Path

from record import record

# In a form, <kind> is an expression of that kind, and <kind+> one that can use the loop variables `k` and `v`.
# <any> is of a random kind, and <same> of the kind that is asked for.
ATOMS = {
    "string": '"a"; "b"; ""; "1"; "true"; "a-b"; "é"; local.unknown.string; local.nothing.string',
    "number": "0; 1; 2; 3; 10; 0.5; (-1); local.unknown.number; local.nothing.number",
    "bool": "true; false; true; false; local.unknown.bool; local.nothing.bool",
    "sequence": '[]; ["a"]; [1, 2]; local.list; local.numbers; local.set; local.tuple; local.objects; '
    "local.unknown.list; local.unknown.set; local.unknown.tuple; local.unknown.objects; local.nothing.list",
    "mapping": '{}; { a = 1 }; { b = "x" }; local.map; local.object; local.unknown.map; local.unknown.object; '
    "local.nothing.map; local.nothing.object",
}
FORMS = {
    "string": '"${<string>}-${<number>}"; "a-${<any>}"; "%{ if <bool> }a${<string>}%{ else }b%{ endif }"; '
    '"%{ for k, v in <sequence> }${<string+>},%{ endfor }"; tostring(<any>); upper(<string>); '
    'join("-", <sequence>); format("%s-%v", <string>, <any>); jsonencode(<any>); trimspace(<string>); '
    'replace(<string>, "a", <string>); substr(<string>, <number>, <number>)',
    "number": "(<number> + <number>); (<number> - <number>); (<number> * <number>); (<number> / 4); "
    "(<number> % 3); (-<number>); length(<sequence>); length(<mapping>); length(<string>); tonumber(<string>); "
    "max(<sequence>...); min(<number>, <number>); floor(<number>); index(<sequence>, <any>); sum(<sequence>)",
    "bool": "(<bool> && <bool>); (<bool> || <bool>); (!<bool>); (<any> == <any>); (<sequence> != <sequence>); "
    "(<mapping> == <mapping>); (<string> == <string>); (<any> != null); (<number> < <number>); "
    "(<number> >= <number>); can(<any>); contains(<sequence>, <any>); tobool(<string>); alltrue(<sequence>); "
    "anytrue([<bool>, <bool>]); startswith(<string>, <string>); issensitive(<any>)",
    "sequence": "[<any>]; [<any>, <any>]; [<string>, <string>]; [<mapping>, <mapping>]; [<sequence>, <sequence>]; "
    "[for k, v in <sequence> : <any+>]; [for k, v in <mapping> : <any+> if <bool+>]; (<any>[*]); "
    "(<sequence>[*].a); (<sequence>.*.b); tolist(<sequence>); toset(<sequence>); concat(<sequence>, <sequence>); "
    "flatten(<sequence>); keys(<mapping>); values(<mapping>); distinct(<sequence>); compact(<sequence>); "
    "reverse(<sequence>); sort(<sequence>); setunion(<sequence>, <sequence>); slice(<sequence>, 0, <number>); "
    'coalescelist(<sequence>, <sequence>); split("-", <string>); setproduct(<sequence>, <sequence>)',
    "mapping": "{ a = <any> }; { a = <any>, b = <any> }; { (<string>) = <any> }; { a = <mapping>, c = <mapping> }; "
    "{ for k, v in <mapping> : k => <any+> }; { for k, v in <sequence> : <string+> => <any+>... if <bool+> }; "
    "{ for k, v in <sequence> : <string+> => v }; tomap(<mapping>); merge(<mapping>, <mapping>); "
    "zipmap(<sequence>, <sequence>)",
}
SHARED_FORMS = (
    "(<bool> ? <same> : <same>); (<bool> ? <same> : <same>); (<bool> ? <same> : <any>); sensitive(<same>); "
    "try(<same>, <same>); coalesce(<same>, <same>); [<same>, <same>][<number>]; <sequence>[<number>]; "
    "<mapping>[<string>]; <mapping>.a; lookup(<mapping>, <string>, <same>); element(<sequence>, <number>); "
    "one([<same>]); convert(<same>, <type>)"
)
# These try conversion and unification, on pairs of values that are nested alike but differ in their details.
CONVERSIONS = (
    "(true ? LEFT : RIGHT); (false ? LEFT : RIGHT); (local.unknown.bool ? LEFT : RIGHT); tolist([LEFT, RIGHT]); "
    "toset([LEFT, RIGHT]); tomap({ a = LEFT, b = RIGHT }); convert(LEFT, TYPE); convert([LEFT, RIGHT], list(TYPE)); "
    "(LEFT == RIGHT)"
)
LEAVES = '"a"; "1"; "b"; 1; 2; true; null; local.nothing.string; local.unknown.string; local.any; sensitive("s")'
LAYERS = {
    "sequence": "[]; [_]; [_]; [_, _]; [_, _]; tolist([_]); toset([_]); null",
    "mapping": "{}; { a = _ }; { b = _ }; { a = _, b = _ }; { a = _, b = _ }; tomap({ a = _ }); null",
}
LAYER_TYPES = {
    "sequence": "list(_); list(_); set(_); tuple([_, _]); any",
    "mapping": "map(_); object({ a = _ }); object({ a = optional(_), b = optional(_) }); "
    "object({ a = optional(_, DEFAULT), b = optional(_) }); any",
}
TYPES = "string; number; any; list(string); list(any); set(any); map(any); object({ a = optional(string) })"


class Generator:
    """Makes expressions that are mostly, but not always, of the kind that their place wants."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def pick(self, choices: str) -> str:
        return self.random.choice(choices.split("; "))

    def atom(self, kind: str, in_loop: bool) -> str:
        if in_loop and self.random.random() < 0.5:
            return self.pick("k; v; v")
        if self.random.random() < 0.06:
            return self.pick("(null); local.any; local.object.missing")
        atom = self.pick(ATOMS[kind])
        # Nulls and unknowns swallow what is around them, so they are drawn less often.
        return self.pick(ATOMS[kind]) if "nothing" in atom or "unknown" in atom else atom

    def nested(self, layers: list[str]) -> str:
        if not layers:
            return self.pick(LEAVES)
        return re.sub("_", lambda _: self.nested(layers[1:]), self.pick(LAYERS[layers[0]]))

    def nested_type(self, layers: list[str]) -> str:
        if not layers:
            return self.pick("string; string; any; any; number")
        default = {"sequence": "[]", "mapping": "{}"}[layers[1]] if layers[1:] else "7"
        form = self.pick(LAYER_TYPES[layers[0]]).replace("DEFAULT", default)
        return re.sub("_", lambda _: self.nested_type(layers[1:]), form)

    def case(self, depth: int) -> str:
        depth = self.random.randint(1, depth)
        if self.random.random() < 0.65:
            return self.expression("any", depth)
        layers = self.random.choices(list(LAYERS), k=depth)
        form = self.pick(CONVERSIONS).replace("TYPE", self.nested_type(layers))
        return re.sub("LEFT|RIGHT", lambda _: self.nested(layers), form)

    def expression(self, kind: str, depth: int, in_loop: bool = False) -> str:
        if kind == "type":
            return self.pick(TYPES)
        if kind == "any" or self.random.random() < 0.04:
            kind = self.random.choice(list(ATOMS))
        if depth == 0 or self.random.random() < 0.15:
            return self.atom(kind, in_loop)

        def fill(hole: re.Match[str]) -> str:
            inner = self.expression(kind if hole[1] == "same" else hole[1], depth - 1, in_loop or bool(hole[2]))
            # `1.a` would not parse.
            return f"({inner})" if hole.string[hole.end() :].startswith(".") and inner[-1].isdigit() else inner

        return re.sub(r"<(\w+)(\+?)>", fill, self.pick(SHARED_FORMS if self.random.random() < 0.35 else FORMS[kind]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=2000, help="how many different expressions")
    parser.add_argument("--depth", type=int, default=3, help="how deeply they nest at most")
    parser.add_argument("file", type=Path)
    options = parser.parse_args()
    generator = Generator(options.seed)
    cases: dict[str, None] = {}
    while len(cases) < options.count:
        cases[generator.case(options.depth)] = None
    options.file.write_text("\n".join(cases) + "\n", encoding="utf-8")
    record(options.file)


if __name__ == "__main__":
    main()
