"""Facts about azurerm's types, from the way in which each Create function builds its id."""

import re
from collections.abc import Iterator
from pathlib import Path

from . import go_provider, go_source
from .go_provider import Blocks, Naming
from .go_resource import Resource, from_sdk
from .go_source import expression_at, with_callees
from .go_strings import MARK, NO_SLASH, SUBSCRIPTION, Scope, Unknown, arguments_in
from .output import Entry, Facts

WRITE = re.compile(r"\.(?:Create|Update|Put|Patch|Set(?=[A-Z(]))\w*\(ctx\b|\.\w+(?:Create|Update)(?:ThenPoll)?\(ctx\b")
IMPORT_CHECK = re.compile(r"ImportAsExists\w*Error\(|ResourceRequiresImport\(")
GONE = re.compile(r'SetId\(""\)|MarkAsGone\(')
# A second write under the same name runs these again, and the check for an existing object can be stale or turned off.
ACTS = re.compile(r"_run_command$|_deployment_script_|_(template|manager)_deployment$|_run_now$")


def resources(checkout: Path, blocks: Blocks) -> Iterator[Resource]:
    for registration in sorted(checkout.glob("internal/services/*/registration.go")):
        home = go_source.package(registration.parent)
        for name, function in home.functions.items():
            owner, _, method = name.partition(".")
            if method == "SupportedResources":
                for type_name, constructor in re.findall(r'"(azurerm_\w+)"(?::|\] =) +(\w+)\(\)', function.text):
                    if type_name in blocks and (found := from_sdk(type_name, blocks[type_name], home, constructor)):
                        yield found
            elif method == "ResourceType" and (returned := re.search(r"return (\S+)", function.text)):
                type_name = home.constants.get(returned[1], returned[1]).strip('"')
                create, read, update = (home.functions.get(f"{owner}.{it}") for it in ("Create", "Read", "Update"))
                if create and type_name in blocks:
                    yield Resource(type_name, blocks[type_name], create, read, update)


def id_form(checkout: Path, resource: Resource) -> str:
    """The id that the create stores, in the notation of `go_strings`."""
    scope, text = Scope(checkout, resource.create), resource.create.text
    places = [match.end() for match in re.finditer(r'\.SetI[dD]\((?!"")', text)]
    forms = {scope.folded(scope.text(expression_at(text, at), at)) for at in places}
    if len(forms) != 1:
        raise Unknown(f"{len(forms)} ids")
    form = forms.pop()
    if not all(map(resource.can_name, arguments_in(form))):
        raise Unknown(form)
    return form


def id_entry(resource: Resource, form: str) -> Entry | None:
    if "~" in form or NO_SLASH in form:
        return None
    # A setting that has its parent's id is "found" whenever the parent is, unless the read also tests for the setting.
    if MARK.fullmatch(form) and not (resource.read and len(GONE.findall(resource.read.text)) > 1):
        return None
    if SUBSCRIPTION not in form:
        return {"template": form}
    own = MARK.sub(r"{self.\1}", form).replace(SUBSCRIPTION, "{subscription_id}")
    return {"data_source": {"type": "azurerm_client_config", "id": own}}


def naming_of(checkout: Path, resource: Resource) -> Naming:
    try:
        form = id_form(checkout, resource)
    except Unknown:
        return Naming()
    is_checked = IMPORT_CHECK.search(with_callees(resource.create.text, resource.create.package))
    return Naming(form, "refused" if is_checked and not ACTS.search(resource.name) else None)


def study(checkout: Path, blocks: Blocks) -> Iterator[tuple[str, Facts]]:
    exceptions = go_provider.exceptions("azurerm", blocks)
    for resource in resources(checkout, blocks):
        naming = exceptions.get(resource.name) or naming_of(checkout, resource)
        lookup = id_entry(resource, naming.id) if naming.id else None
        yield resource.name, go_provider.facts_of(checkout, resource, naming, lookup, resource.later_arguments(WRITE))


def main(argv: list[str]) -> None:
    go_provider.generate("azurerm", argv, study)
