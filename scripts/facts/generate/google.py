"""Facts about google's types, from the URLs and id formats in each Create and Read function."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from . import go_provider, go_source
from .go_provider import Blocks, Naming
from .go_resource import DEFAULTED, Resource, from_sdk
from .go_source import Function, expression_at, with_callees
from .go_strings import Scope, Unknown, Value, arguments_in
from .output import Entry, Facts

REGISTRATION = re.compile(r'Name: +"(\w+)",\n.*\n\s*Type: +registry\.SchemaType\w*Resource,\n\s*Schema: +([\w.]+)')
WRITE = re.compile(r'Method: +"(?:POST|PUT|PATCH)"|\.(?:Insert|Create|Patch|Update|Set(?!Id\b)[A-Z]\w+)\(.*\.Do\(\)')
VARIABLE = re.compile(r"\{\{%?(\w+)\}\}")
URL = re.compile(r'\burl, err :?= tpgresource\.ReplaceVars\w*\(d, config, .*"([^"]*)"\)+$', re.M)
METHOD = re.compile(r'Method: +"?(\w+)')
SAYS_GONE = re.compile(r'HandleNotFoundError\(|SetId\(""\)')


class FormatScope(Scope):
    """Also knows the provider's own id formats, such as `projects/{{project}}/topics/{{name}}`."""

    shortens = False
    """Whether the provider cuts an argument that is a full path down to its last segment."""

    def call(self, name: str, arguments: list[str], at: int) -> Value:
        if name in ("tpgresource.GetProject", "tpgresource.GetRegion", "tpgresource.GetZone"):
            return f"{{{name.removeprefix('tpgresource.Get').lower()}}}"
        if name not in ("tpgresource.ReplaceVars", "tpgresource.ReplaceVarsForId"):
            return super().call(name, arguments, at)
        form = re.fullmatch(r'"([^"%]*)"', arguments[2])
        if not form:
            raise Unknown(arguments[2])
        self.shortens |= name.endswith("ForId")
        return VARIABLE.sub(r"{\1}", form[1])


def registrations(checkout: Path) -> Iterator[tuple[str, go_source.File, str]]:
    """Each type's name, its file, and the function that defines it."""
    for folder in sorted(checkout.glob("google/services/*/")):
        for file in go_source.package(folder).files:
            for name, constructor in REGISTRATION.findall(file.text):
                yield name, file, constructor


def is_generated(resource: Resource) -> bool:
    return "Type: MMv1" in resource.create.file.path.read_text()


def overwritten(resource: Resource) -> set[str]:
    """The attributes that the create sets itself, as it does with a name that the server made up."""
    text = with_callees(resource.create.text, resource.create.package, skip=r"(Read|Update|Delete|Flatten)$")
    return set(re.findall(r'\bd\.Set\("(\w+)"', text)) - set(DEFAULTED)


def url_in(function: Function | None) -> str:
    found = function and URL.search(function.text)
    return re.sub(r"\{\{\w+BasePath\}\}", "", found[1]) if found else ""


def id_form(checkout: Path, resource: Resource) -> tuple[str, bool]:
    """The id that the create stores, and whether the provider may first shorten an argument in it."""
    scope, text = FormatScope(checkout, resource.create), resource.create.text
    places = [match.end() for match in re.finditer(r'\bd\.SetId\((?!"")', text)]
    forms = {scope.text(expression_at(text, at), at) for at in places}
    if len(forms) != 1:
        raise Unknown(f"{len(forms)} ids")
    form = forms.pop()
    names = {*arguments_in(form), *VARIABLE.findall(url_in(resource.read))}
    if "~" in form or not all(map(resource.can_name, names)):
        raise Unknown(form)
    changed = names & overwritten(resource)
    if not all(resource.attribute(name).get("required") or name == "location" for name in changed):
        raise Unknown(form)
    return form, scope.shortens or bool(changed)


def id_entry(resource: Resource, form: str, shortens: bool) -> Entry | None:
    """Most reads go by the arguments, and would find the object under a wrong id too.

    So where the provider shortens an argument, the id goes through the import, whose patterns refuse a full path.
    """
    if not resource.read or not SAYS_GONE.search(with_callees(resource.read.text, resource.read.package)):
        return None
    if (shortens or {"region", "zone"} & set(arguments_in(form))) and is_imported_as(resource, form):
        return {"import": form}
    return None if shortens else {"template": form}


def is_imported_as(resource: Resource, form: str) -> bool:
    """Whether the import takes an id of this form with no slash in any argument, and gives the same id back."""
    pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", form)
    importer = re.search(r'ParseImportId\(\[\]string\{\s*"([^"]*)"(.*?)^\}', resource.create.file.text, re.M | re.S)
    if not importer or importer[1] != f"^{pattern}$" or re.search(r">\.[+*]", importer[2]):
        return False
    return f'"{form}"' in VARIABLE.sub(r"{\1}", importer[2])


def repeat(resource: Resource) -> str | None:
    """What a second create does, for a generated type whose read goes by its arguments."""
    text, created, read = resource.create.text, url_in(resource.create), url_in(resource.read)
    methods = METHOD.findall(text)
    if not created or not read or not methods or not resource.read:
        return None
    if "flattenNested" in resource.read.text:
        # The object is an element of a list, to which a create can add a twin.
        return "refused" if "existing object already found" in with_callees(text, resource.create.package) else None
    path, own = created.partition("?")[0], read.partition("?")[0]
    if path == own and methods[0] in ("PUT", "PATCH"):
        return "overwrites" if methods == ["PATCH"] else "refused"
    collection, _, last = own.rpartition("/")
    name = VARIABLE.fullmatch(last)
    if methods[0] != "POST" or not name or path.rstrip("/") not in (collection, own):
        return None
    # A server may ignore an optional name in the body, and make up its own.
    is_in_body = f'd.Get("{name[1]}")' in text and resource.attribute(name[1]).get("required")
    return "refused" if name[0] in created or is_in_body else None


def later_arguments(resource: Resource) -> list[str]:
    later = set(resource.later_arguments(WRITE))
    # Some of Compute's inserts ignore the labels in their body.
    if re.search(r'/setLabels"|\.SetLabels\(', resource.create.text) and resource.is_settable("labels"):
        later.add("labels")
    return sorted(later)


def facts(checkout: Path, resource: Resource, exception: Naming | None) -> Facts:
    try:
        form, shortens = id_form(checkout, resource)
        naming = Naming(form, repeat(resource) if is_generated(resource) else None)
    except Unknown:
        naming, shortens = Naming(), False
    if exception:
        naming = replace(exception, id=exception.id or naming.id)
    lookup = id_entry(resource, naming.id, shortens) if naming.id else None
    return go_provider.facts_of(checkout, resource, naming, lookup, later_arguments(resource))


def study(checkout: Path, blocks: Blocks) -> Iterator[tuple[str, Facts]]:
    exceptions = go_provider.exceptions("google", blocks)
    for name, file, constructor in registrations(checkout):
        if name not in blocks:
            continue
        if iam := re.fullmatch(r"tpgiamresource\.ResourceIam(Member|Binding|Policy|AuditConfig)", constructor):
            # Each reads the policy, sets its own part and writes the policy back.
            source = f"google/tpgiamresource/resource_iam_{iam[1].replace('Config', '_config').lower()}.go"
            yield name, Facts(create=[{"repeat": "overwrites"}], source=source)
        elif resource := from_sdk(name, blocks[name], go_source.package(file.path.parent), constructor):
            yield name, facts(checkout, resource, exceptions.get(name))


def main(argv: list[str]) -> None:
    go_provider.generate("google", argv, study)
