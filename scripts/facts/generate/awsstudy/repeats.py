"""From a study to whether a second create could make a second object."""

import re
from typing import Any

from ..output import Entry
from . import catalog, ids
from .forms import first_write, scalars
from .markers import markers_in
from .reviewed import NEVER_REPEATED, NOT_OVERWRITTEN
from .schema import Block
from .study import Study

SETS = {"modify", "put", "set", "tag", "update"}
MAKES = {"accept", "activate", "add", "assign", "associate", "attach", "authorize", "change", "create", "define"}
MAKES |= {"enable", "grant", "import", "register", "upload", "verify"}
TAKEN = re.compile(r"Exist|Duplicate|NameInUse|NameUnavailable|Taken|Already")
NOT_TAKEN = re.compile(r"Not_?Exist|NonExist|DuplicateTag|DuplicateRequest|DuplicateOperation")
TOKENS = re.compile(r"(?i)token$|callerreference|requestid")
UNIQUE = re.compile(
    r"(?i)must be unique|unique (with)?in (the |an? |your |each )|unique (per|for|to|across) "
    r"|can(no|')t (have|use) the same name"
)


def repeat(study: Study, schema: Block) -> tuple[Entry, str] | None:
    """The fact and its grounds."""
    created = study.least or study.most
    write = first_write(created)
    if study.name in NEVER_REPEATED:
        return None
    model = catalog.operation(write["operation"])
    verb = catalog.verb(model.name)
    if verb not in SETS | MAKES:
        return None
    key, grounds = addressed_by(study, schema, verb), "known by its arguments"
    if key is None:
        key, grounds = unique_name(study), "unique name"
    if key is None:
        return None
    is_refused = taken_errors(model) or created["before"] == "missed" or study.name in NOT_OVERWRITTEN
    sets = verb in SETS or write["operation"].startswith("iam:Attach")
    # An argument that the configuration must have needs no mention.
    key = [path for path in dict.fromkeys(key) if path != "region" and not is_required(schema, path)]
    return {"repeat": "overwrites" if sets and not is_refused else "refused", "key": key or None}, grounds


def is_required(schema: Block, path: str) -> bool:
    return path in schema.attributes and schema.attributes[path].required


def taken_errors(model: Any) -> list[str]:
    shapes = model.error_shapes
    return [f"{it.name} {it.documentation}" for it in shapes if TAKEN.search(it.name) and not NOT_TAKEN.search(it.name)]


def addressed_by(study: Study, schema: Block, verb: str) -> list[str] | None:
    """The arguments by which the provider knows the object, if it needs nothing from the cloud to do so."""
    created = study.least or study.most
    made_up = [name for name, it in created["config"].items() if it and f"{name}_prefix" in schema.attributes]
    forms = ids.forms(study)
    if verb in ("modify", "update") or first_write(created)["operation"].endswith(":PutResourcePolicy"):
        return []
    if any(form.of("answer") for form in forms) or (ids.needs_answer(created) and not ids.keyed(study)):
        return None
    if forms:
        return forms[-1].arguments
    if verb in SETS:
        return made_up
    # A read may list the parent's objects and pick one by an id that no request shows.
    answer = first_write(created).get("answer", [])
    chosen = markers_in([value for path, value in answer if re.search(r"(?i)(id|arn|identifier)s?$", path[-1])])
    if chosen - markers_in(created["config"]):
        return None
    read = ids.first_read(created)
    asked = markers_in(read["pairs"]) if read else set()
    return made_up + [path for path, value in scalars(created["config"]) if markers_in(value) & asked]


def unique_name(study: Study) -> list[str] | None:
    """The argument that is the object's name, if the API's documents say that no two objects share one."""
    created = study.least or study.most
    write = first_write(created)
    model = catalog.operation(write["operation"])
    members = dict(model.input_shape.members) if model.input_shape else {}
    # Some APIs wrap the whole object in one field.
    for name in model.input_shape.required_members if members else ():
        if members[name].type_name == "structure":
            members = dict(members[name].members) | members
    nouns = ("", *catalog.nouns(model.name))
    own = {noun + ending for noun in nouns for ending in ("name", "identifier")}
    sent = {catalog.plain(name): value for name, value in reversed(write["pairs"])}
    # Where a request has a token, "already exists" may be about the token.
    has_token = any(TOKENS.search(it) for it in members)
    errors = [it for it in taken_errors(model) if not has_token or re.search(r"(?i)name\b", it)]
    arns = [value for path, value in write.get("answer", []) if catalog.plain(path[-1]).removesuffix("arn") in nouns]
    arns = [markers_in(it) for it in arns if markers_in(it) <= markers_in(created["config"])]
    for member, shape in members.items():
        value = sent.get(catalog.plain(shape.serialization.get("name", member))) or sent.get(catalog.plain(member))
        names = [name for name, it in created["config"].items() if it == value and markers_in(it)]
        if catalog.plain(member) in own and names:
            is_in_arn = any(markers_in(value) <= it for it in arns)
            if errors or is_in_arn or UNIQUE.search(shape.documentation):
                return names[:1]
    return None
