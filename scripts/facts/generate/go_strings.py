"""Works out how a provider's Go code builds a string from a resource's arguments.

A string is a text in which `{name}` is an argument, `{parent_id~Field}` a field of an argument that was parsed as an
id, and `{name~}` some other function of an argument. Whatever else goes into a string raises `Unknown`.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

from . import go_source
from .go_source import Function, Package, closing, expression_at, split

SUBSCRIPTION = "{@subscription}"
# Stands before a string whose leading slash was cut off.
NO_SLASH = "\b"
MARK = re.compile(r"\{([\w.]+)(~\w*)?\}")
ARGUMENT = re.compile(r'(?:\w+\.)*(?:d|rd|ResourceData)\.Get(?:Ok)?\("([\w.]+)"\)')
UNCHANGED = {"string", "pointer.From", "pointer.To"}
PURE = {"location.Normalize", "azure.NormalizeLocation", "strings.ToLower", "strings.TrimSuffix", "strings.ReplaceAll"}


class Unknown(Exception):
    """The value does not follow from the arguments alone, as far as this module can tell."""


@dataclass
class Struct:
    home: Package = field(compare=False, repr=False)
    name: str
    fields: dict[str, "Value"]


Value = str | Struct


@dataclass
class Scope:
    """One call of a function."""

    checkout: Path
    function: Function
    bound: dict[str, Value] = field(default_factory=dict)
    parsed: list[tuple[str, str]] = field(default_factory=list)
    """Each argument that was parsed as an id, and that id as made of its fields."""

    def text(self, expression: str, at: int) -> str:
        """The string that `expression` is at offset `at` of the function. An id stands for its text."""
        return self.as_text(self.value(expression, at))

    def as_text(self, value: Value) -> str:
        return value if isinstance(value, str) else self.as_text(self.method(value, "ID"))

    def value(self, expression: str, at: int) -> Value:
        expression = re.sub(r"\.\((string|int)\)$", "", expression.lstrip("*&"))
        if len(terms := split(expression, "+")) > 1:
            return "".join(self.text(term, at) for term in terms)
        if re.fullmatch(r'"[^"\\{}]*"', expression):
            return expression[1:-1]
        if argument := ARGUMENT.fullmatch(expression):
            return f"{{{argument[1]}}}"
        if re.search(r"\b([Aa]ccount\.SubscriptionId|\w*[Cc]lient\.SubscriptionID)$", expression):
            return SUBSCRIPTION
        if expression.isidentifier():
            return self.variable(expression, at)
        if expression.endswith(".ID()"):
            return self.text(expression.removesuffix(".ID()"), at)
        call = re.match(r"([\w.]+)[({]", expression)
        if call and closing(expression, call.end() - 1) == len(expression) - 1:
            parts = split(expression[call.end() : -1], ",")
            return self.call(call[1], parts, at) if expression[-1] == ")" else self.literal(call[1], parts, at)
        if selector := re.fullmatch(r"(.+)\.(\w+)", expression, re.S):
            return self.select(selector[1], selector[2], at)
        raise Unknown(expression)

    def variable(self, name: str, at: int) -> Value:
        """The one value that the variable can have, leaving aside a fallback for an empty one."""
        text = self.function.text
        assignment = rf"^(\t+)(if |var )?{name}(?:, \w+)*(?: [\w.*]+)?(?: (:=|=|\+=) |$)"
        values: list[Value] = []
        for match in reversed(list(re.finditer(assignment, text[: text.rfind("\n", 0, at)], re.M))):
            declares = match[3] == ":=" or match[2] == "var "
            depth = len(match[1]) + (declares and match[2] == "if ")
            is_in_reach = not re.search(rf"^\t{{0,{depth - 1}}}(\}}|case |default:)", text[match.end() : at], re.M)
            if match[3] == "+=":
                raise Unknown(name)
            if not is_in_reach and (declares or self.is_fallback(name, match.start(), depth)):
                continue
            expression = expression_at(text, match.end()) if match[3] else '""'
            if expression != '""':
                values.append(self.value(expression, match.end()))
            if is_in_reach:
                break
        else:
            if name in self.bound:
                values.append(self.bound[name])
            elif name in self.function.package.constants:
                values.append(self.value(self.function.package.constants[name], 0))
        if not values or any(value != values[0] for value in values):
            raise Unknown(name)
        if isinstance(values[0], Struct) and re.search(rf"\t{name}\.\w+ = ", text[:at]):
            raise Unknown(name)
        return values[0]

    def is_fallback(self, name: str, at: int, depth: int) -> bool:
        openers = re.findall(rf"^\t{{{depth - 1}}}(\S.*)", self.function.text[:at], re.M)
        return openers[-1:] == [f'if {name} == "" {{']

    def select(self, owner: str, name: str, at: int) -> Value:
        if argument := model_fields(self.function).get(f"{owner}.{name}"):
            if f"\t{owner}.{name} = " in self.function.text[:at]:
                raise Unknown(name)
            return f"{{{argument}}}"
        try:
            struct = self.value(owner, at)
        except Unknown:
            home, _ = self.resolve(f"{owner}.{name}")
            if name not in home.constants:
                raise
            return self.value(home.constants[name], 0)
        if isinstance(struct, str) or name not in struct.fields:
            raise Unknown(name)
        return struct.fields[name]

    def resolve(self, name: str) -> tuple[Package, str]:
        alias, _, last = name.rpartition(".")
        if not alias:
            return self.function.package, last
        path = self.function.file.imported(alias)
        if not path:
            raise Unknown(name)
        own = re.sub(r"^github\.com/hashicorp/terraform-provider-\w+/", "", path)
        return go_source.package(self.checkout / (own if own != path else f"vendor/{path}")), last

    def literal(self, name: str, parts: list[str], at: int) -> Struct:
        pairs = (part.partition(":") for part in parts)
        return Struct(*self.resolve(name), {key: self.value(value.strip(), at) for key, _, value in pairs})

    def call(self, name: str, arguments: list[str], at: int) -> Value:
        if name in UNCHANGED:
            return self.value(arguments[0], at)
        if name == "fmt.Sprintf":
            form, *texts = (self.text(argument, at) for argument in arguments)
            pieces = re.split("%[sdv]", form)
            if len(pieces) != len(texts) + 1:
                raise Unknown(form)
            return "".join(piece + text for piece, text in zip(pieces, [*texts, ""], strict=True))
        if name == "strings.TrimPrefix" and arguments[1] == '"/"':
            return NO_SLASH + self.text(arguments[0], at)
        if name in PURE:
            return "".join(f"{{{argument}~}}" for argument in arguments_in(self.text(arguments[0], at))) or "{~}"
        if name == "commonids.NewCompositeResourceID":
            return "|".join(self.text(argument, at) for argument in arguments)
        home, last = self.resolve(name)
        if home.aliases.get(last) == "string":
            return self.text(arguments[0], at)
        function = home.functions.get(last)
        if function and re.fullmatch(r"New\w+I[Dd]", last):
            values = (self.value(argument, at) for argument in arguments)
            return self.run(function, dict(zip(function.parameters, values, strict=True)))
        if function and (result := re.match(r"\(\w+ string\) \(\*(\w+I[Dd]), error\)", function.text)):
            kind = home.aliases.get(result[1], result[1])
            given = arguments[0].endswith(".ID()") and self.value(arguments[0].removesuffix(".ID()"), at)
            if isinstance(given, Struct) and given.name == kind:
                return given
            return self.parse(home, kind, self.text(arguments[0], at))
        raise Unknown(name)

    def parse(self, home: Package, name: str, text: str) -> Struct:
        argument = MARK.fullmatch(self.folded(text))
        if not argument or argument[2]:
            raise Unknown(text)
        names = re.findall(r"^\t(\w+) +string$", home.structs.get(name, ""), re.M)
        struct = Struct(home, name, {it: f"{{{argument[1]}~{it}}}" for it in names})
        self.parsed.append((argument[1], self.as_text(struct)))
        return struct

    def method(self, struct: Struct, name: str) -> Value:
        function = struct.home.functions.get(f"{struct.name}.{name}")
        if not function:
            raise Unknown(f"{struct.name}.{name}")
        return self.run(function, {function.receiver: struct})

    def run(self, function: Function, bound: dict[str, Value]) -> Value:
        returns = list(re.finditer(r"\treturn ", function.text))
        if len(returns) != 1:
            raise Unknown(function.text)
        at = returns[0].end()
        return Scope(self.checkout, function, bound, self.parsed).value(expression_at(function.text, at), at)

    def folded(self, text: str) -> str:
        """`text` with each parsed argument in place of its fields, where all of them stand in their own form."""
        for argument, whole in self.parsed:
            # A child is often made of the provider's subscription and the other fields of its parent.
            local = whole.replace(f"{{{argument}~SubscriptionId}}", SUBSCRIPTION)
            for form in (whole, local):
                if arguments_in(form):
                    text = re.sub(rf"{re.escape(form)}(?=[/|;]|$)", f"{{{argument}}}", text)
        return text.replace(f"/{NO_SLASH}", "")


def arguments_in(text: str) -> list[str]:
    return list(dict.fromkeys(mark[1] for mark in MARK.finditer(text)))


def model_fields(function: Function) -> dict[str, str]:
    """The argument behind each `variable.Field` of the struct into which the function decodes its resource."""
    decoded = re.search(r"\.Decode\(&?(\w+)\)", function.text)
    declared = decoded and re.search(rf"\b{decoded[1]} (?::?= &?)?(\w+)(?:\{{\}})?$", function.text, re.M)
    if not decoded or not declared:
        return {}
    tags = re.findall(r'^\t(\w+) .*tfschema:"(\w+)', function.package.structs.get(declared[1], ""), re.M)
    return {f"{decoded[1]}.{name}": argument for name, argument in tags}
