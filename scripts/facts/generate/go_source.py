"""Reads Go source as text. It relies on gofmt's layout, and compiles nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

LITERAL = r'"(?:[^"\\\n]|\\.)*"|`[^`]*`|' + r"'(?:[^'\\\n]|\\.)+'"
COMMENT = re.compile(rf"({LITERAL})|[ \t]*//[^\n]*|/\*.*?\*/", re.S)
TOKEN = re.compile(rf"{LITERAL}|[][(){{}},;+\n]")
FUNCTION = re.compile(
    r"^func (?:\((?:(\w+) )?\*?(\w+)(?:\[[^]]*\])?\) )?(\w+)(?:\[[^]]*\])?(\((?:[^\n]*\}$|.*?^\}))", re.M | re.S
)
STRUCT = re.compile(r"^type (\w+)(?:\[[^]]*\])? struct \{\n(.*?)^\}", re.M | re.S)
IMPORT = re.compile(r'^(?:\t|import )(?:(\w+) )?"([\w./-]+/([\w-]+))"$', re.M)
ALIAS = re.compile(r"^type (\w+) (?:= )?(\w+)$", re.M)
CONSTANT = re.compile(r'^(?:const |var |\t)(\w+) +(?:\w+ +)?= ("[^"\n]*")$', re.M)


@dataclass(frozen=True)
class File:
    path: Path
    text: str

    def imported(self, alias: str) -> str | None:
        """The import path of the package that the file calls `alias`."""
        return next((path for name, path, last in IMPORT.findall(self.text) if (name or last) == alias), None)


@dataclass(frozen=True)
class Function:
    file: File
    receiver: str
    text: str
    """From the parameters' opening bracket to the end of the body."""

    @property
    def package(self) -> "Package":
        return package(self.file.path.parent)

    @property
    def parameters(self) -> list[str]:
        return [part.split()[0] for part in split(self.text[1 : closing(self.text, 0)], ",")]


@dataclass
class Package:
    files: list[File] = field(default_factory=list)
    functions: dict[str, Function] = field(default_factory=dict)
    """A method is under `Type.Name`."""
    structs: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    """The types that are defined as another type."""
    constants: dict[str, str] = field(default_factory=dict)


@cache
def package(folder: Path) -> Package:
    found = Package()
    for path in sorted(folder.glob("*.go")):
        if path.name.endswith("_test.go"):
            continue
        file = File(path, COMMENT.sub(lambda match: match[1] or "", path.read_text()))
        found.files.append(file)
        for receiver, owner, name, text in FUNCTION.findall(file.text):
            found.functions[f"{owner}.{name}" if owner else name] = Function(file, receiver, text)
        found.structs.update(STRUCT.findall(file.text))
        found.aliases.update(ALIAS.findall(file.text))
        found.constants.update(CONSTANT.findall(FUNCTION.sub("", file.text)))
    return found


def outer_tokens(text: str, start: int = 0) -> Iterator[re.Match[str]]:
    """The separators and closing brackets that lie in no bracket opened since `start`."""
    depth = 0
    for token in TOKEN.finditer(text, start):
        if token[0] in "([{":
            depth += 1
        elif depth == 0:
            yield token
        elif token[0] in ")]}":
            depth -= 1


def closing(text: str, opening: int) -> int:
    return next((token.start() for token in outer_tokens(text, opening + 1) if token[0] in ")]}"), len(text))


def expression_at(text: str, start: int) -> str:
    end = next((token.start() for token in outer_tokens(text, start) if token[0] in ",;\n)]}"), len(text))
    return text[start:end].strip()


def split(text: str, separator: str) -> list[str]:
    cuts = [token.start() for token in outer_tokens(text) if token[0] == separator]
    parts = (text[start + 1 : end].strip() for start, end in zip([-1, *cuts], [*cuts, len(text)], strict=True))
    return [part for part in parts if part]


def with_callees(text: str, home: Package, skip: str = "$^") -> str:
    """`text`, and every function of `home` that it reaches, except through names that match `skip`."""
    seen: set[str] = set()
    texts = [text]
    for caller in texts:
        for name in re.findall(r"(?<![\w.])(\w+)\(", caller):
            if name in home.functions and name not in seen and not re.search(skip, name):
                seen.add(name)
                texts.append(home.functions[name].text)
    return "\n".join(texts)
