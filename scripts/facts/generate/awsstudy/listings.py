"""From a study to the data sources that find an object whose id the cloud chose."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from ..output import ROOT, Entry
from . import catalog
from .bench import Observation
from .forms import Form
from .markers import ACCOUNT, markers_in
from .schema import Block, Schemas
from .study import Study

PAGING = re.compile(r"(?i)max|limit|pagesize|token|marker|position")
# An argument that chooses where an object lives. A listing that is not given it looks in the default place.
PLACES = re.compile(r"account|catalog|owner|event_bus|scope|namespace")


def says_absent(error: str) -> bool:
    """Whether firma takes the error to mean that a data source found nothing."""
    general = tomllib.loads((ROOT / "recipes/general.toml").read_text())
    rules = [it for it in general["error"] if it["kind"] == "absent"]
    return any(re.search(it["pattern"], error) and not re.search(it["unless"], error) for it in rules)


def places_of(state: Any, wanted: str) -> Iterator[tuple[str | None, str]]:
    """Where a data source's result holds the wanted text: the collection, if any, and the path from a member."""
    for name, value in sorted((state or {}).items(), key=lambda it: it[0] not in ("id", "ids")):
        if value == wanted:
            yield None, f"member.{name}"
        elif isinstance(value, list) and wanted in value:
            yield name, "member"
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield from ((name, f"member.{key}") for key, item in value[0].items() if item == wanted)


def narrows(calls: list[Observation]) -> bool:
    """Whether the data source's first request has a condition that it was not given."""
    pairs = calls[0]["pairs"]
    # The name of one of EC2's filters is fixed text, and its values follow it.
    values = [value for name, value in pairs if not PAGING.search(name) and (name != "Name" or markers_in(value))]
    return any(value not in (ACCOUNT, "", "false") and not markers_in(value) for value in values)


def is_complete(results: Observation, place: tuple[str | None, str], wanted: str, resource: Block) -> bool:
    settled, absent, twins = results["settled"], results["absent"], results["twins"]
    if place not in places_of(results["pending"]["state"], wanted) or narrows(settled["calls"]):
        return False
    if any(PLACES.search(name) and it.optional for name, it in resource.attributes.items() if name in taken(results)):
        return False
    if place[0]:
        return True
    # One that picks among several objects would hide a new one behind an older twin.
    says_several = bool(twins["errors"]) and not any(map(says_absent, twins["errors"]))
    return any(map(says_absent, absent["errors"])) and (says_several or asks_by_key(results))


def taken(results: Observation) -> set[str]:
    """The fields of the first request that were left unset, under the names that the provider would give them."""
    call = results["settled"]["calls"][0]
    shape = catalog.operation(call["operation"]).input_shape
    given = {catalog.plain(name) for name, _ in call["pairs"]}
    return {"_".join(catalog.words(it)) for it in (shape.members if shape else ()) if catalog.plain(it) not in given}


def asks_by_key(results: Observation) -> bool:
    """Whether the cloud is asked for one object by the arguments, and not for a list."""
    call = results["settled"]["calls"][0]
    model = catalog.operation(call["operation"])
    lists = [it for it in model.output_shape.members.values() if it.type_name == "list"] if model.output_shape else []
    return catalog.verb(model.name) != "list" and not lists and bool(markers_in(call["pairs"]))


def lists_itself(study: Study, form: Form) -> bool:
    """Whether ListResource has the object in any state, and never drops one without a word."""
    if "unreadable" not in study.listing:
        return False
    wanted = markers_in([part.value for part in form.of("answer")])
    pending, unreadable = study.listing["pending"], study.listing["unreadable"]
    is_told = wanted <= markers_in(unreadable["state"]) or bool(unreadable["errors"])
    return wanted <= markers_in(pending["state"]) and is_told and not narrows(pending["calls"])


def listings(study: Study, form: Form, schemas: Schemas) -> list[Entry]:
    """At most one that finds a single object and one that lists many. The narrower comes first."""
    wanted, resource = form.of("answer")[0].value, schemas.resource(study.name)
    found: dict[bool, Entry] = {}
    for source, results in study.search.items():
        if source == "crash" or len(form.of("answer")) > 1 or not (results["settled"]["calls"] and "absent" in results):
            continue
        many, arguments = source != study.name, dict(results["arguments"])
        place = next((it for it in places_of(results["settled"]["state"], wanted) if bool(it[0]) == many), None)
        if not place or place in places_of(results["absent"]["state"], wanted):
            continue
        # One that waits for the object to appear would hold up every create.
        if results["absent"]["late"]:
            continue
        # firma hands the object's region on, to a data source that takes one.
        if resource.takes("region") and not schemas.data_source(source).takes("region"):
            continue
        template = form.template(own="self.", answer=f"{{{place[1]}}}")
        listing = {
            "type": source if many else None,
            "arguments": {key: f"{{{name}}}" for key, name in sorted(arguments.items())} or None,
            "members": place[0],
            "id": None if template == ("{member}" if many else "{member.id}") else template,
            "complete": is_complete(results, place, wanted, resource) or None,
        }
        # Asked for nothing in particular, a search for one object serves only if it is sure not to pick.
        if many or arguments or listing["complete"]:
            found.setdefault(many, listing)
    # A list that can show absence serves better than a search for one object, which fails when there are two.
    if found.get(True, {}).get("complete"):
        found.pop(False, None)
    sure = [it for many, it in found.items() if it["complete"] and (many or "name" in "".join(it["arguments"] or ()))]
    if not sure and lists_itself(study, form):
        return [{"listing": {"list_resource": True, "complete": True}}]
    return [{"listing": found[many]} for many in sorted(found)]
