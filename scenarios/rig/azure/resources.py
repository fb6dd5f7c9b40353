"""Azure's resource manager, from the form of its paths. What single types add is in `particulars`."""

import copy
import re
from collections.abc import Callable
from typing import Any

from .particulars import ACTIONS, BUILT_IN, STATUSES, UNIQUE, chosen
from .proxy import DOMAIN, Reply, Request

Json = dict[str, Any]

OPERATION = "/operations/finished"
POLLING = {"Azure-AsyncOperation": f"https://management.{DOMAIN}{OPERATION}", "Retry-After": "1"}
"""A client that waits for a write asks there, and hears that it has succeeded."""
TYPE_FILTER = re.compile(r"resourceType eq '([^']*)'", re.IGNORECASE)


def error(status: int, code: str, message: str = "") -> Reply:
    return Reply(status, {"error": {"code": code, "message": message or code}})


def is_collection(path: str) -> bool:
    """A path is made of pairs: a type and a name, or `providers` and a namespace."""
    return path.count("/") % 2 == 1


def parent_of(path: str) -> str:
    """Of an object or of a collection."""
    above = path.rsplit("/", 1 if is_collection(path) else 2)[0]
    return re.sub(r"(?i)/providers/[^/]+$", "", above)


def type_of(path: str) -> str:
    """Such as Microsoft.Network/virtualNetworks/subnets."""
    _, *below = re.split("(?i)/providers/", path)
    if not below:
        return f"Microsoft.Resources/{path.split('/')[3]}"
    namespace, *segments = below[-1].split("/")
    return "/".join([namespace, *segments[::2]])


def kind_of(path: str) -> str:
    """Such as Subnet."""
    plural = type_of(path).rpartition("/")[2]
    return plural[0].upper() + plural[1:].removesuffix("s")


def merged(old: Any, patch: Any) -> Any:
    """Tags are replaced as a whole."""
    if not isinstance(old, dict) or not isinstance(patch, dict):
        return patch
    return old | {key: value if key == "tags" else merged(old.get(key), value) for key, value in patch.items()}


def are_objects(value: Any) -> bool:
    """Whether a property lists children, as a network does its subnets."""
    return isinstance(value, list) and all(
        isinstance(it, dict) and "name" in it and it.keys() <= {"name", "properties", "id", "type", "etag"}
        for it in value
    )


class ResourceManager:
    def __init__(self, wrote: Callable[[str], None], lags: Callable[[str], bool]) -> None:
        self._wrote, self._lags = wrote, lags
        self._objects: dict[str, Json] = {}
        """By lower-case path, without their children."""

    def of_kind(self, kind: str) -> list[Json]:
        return [it for it in self._objects.values() if kind_of(it["id"]) == kind]

    def answer(self, request: Request) -> Reply:
        path = request.path.replace("/resourcegroups/", "/resourceGroups/")
        if refusal := self._missing_parent(path):
            return refusal
        match request.method, is_collection(path):
            case "GET", True:
                return Reply(200, {"value": self._list(path, request.query)})
            case "POST", True:
                return Reply(200, ACTIONS.get(path.rpartition("/")[2].lower(), {}))
            case "PUT", False:
                return self._conflict(path, request.body or {}) or self._answer_put(path, request.body or {})
            case "GET" | "PATCH" | "DELETE", False:
                return self._answer_for_existing(request, path)
        return error(405, "MethodNotAllowed")

    def _answer_put(self, path: str, body: Json) -> Reply:
        self._wrote(("Update" if self._exists(path) else "Create") + kind_of(path))
        self._put(path, body)
        return Reply(success("PUT", path), self._show(path), POLLING if "/providers/" in path else {})

    def _conflict(self, path: str, body: Json) -> Reply | None:
        if type_of(path).lower() not in UNIQUE:
            return None
        code, keys = UNIQUE[type_of(path).lower()]
        others = (it for it in self._list(path.rpartition("/")[0], "") if it["id"].lower() != path.lower())
        siblings = (it["properties"] for it in others if parent_of(it["id"]).lower() == parent_of(path).lower())
        is_taken = any(all(it.get(key) == body["properties"].get(key) for key in keys) for it in siblings)
        return error(409, code, "The object already exists.") if is_taken else None

    def _answer_for_existing(self, request: Request, path: str) -> Reply:
        is_group = kind_of(path) == "ResourceGroup"
        if request.method == "DELETE" and not is_group and not self._exists(path):
            return Reply(204)
        if not self._exists(path) or (request.method == "GET" and self._lags("Get" + kind_of(path))):
            return not_found("ResourceGroupNotFound" if is_group else "ResourceNotFound", path)
        if request.method == "DELETE":
            self._wrote("Delete" + kind_of(path))
            self._remove(path)
            return Reply(success("DELETE", path))
        if request.method == "PATCH":
            self._wrote("Update" + kind_of(path))
            self._put(path, merged(self._show(path), request.body))
        return Reply(200, self._show(path))

    def _exists(self, path: str) -> bool:
        return path.lower() in self._objects or path.count("/") <= 2 or bool(BUILT_IN.search(path))

    def _missing_parent(self, path: str) -> Reply | None:
        """The topmost that is missing."""
        if not (parent := parent_of(path)):
            return None
        if (above := self._missing_parent(parent)) or self._exists(parent):
            return above
        is_group = kind_of(parent) == "ResourceGroup"
        return not_found("ResourceGroupNotFound" if is_group else "ParentResourceNotFound", parent)

    def _children(self, path: str) -> list[Json]:
        return [it for key, it in self._objects.items() if key.rsplit("/", 2)[0] == path.lower()]

    def _show(self, path: str) -> Json:
        shown: Json = copy.deepcopy(self._objects.get(path.lower()) or new_object(path, {}))
        for child in self._children(path):
            collection = child["id"].split("/")[-2]
            shown["properties"].setdefault(collection, []).append(self._show(child["id"]))
        return shown

    def _list(self, path: str, query: str) -> list[Json]:
        scope = parent_of(path).lower() + "/"
        inside = [it["id"] for key, it in self._objects.items() if key.startswith(scope)]
        if not path.endswith("/resources"):
            return [self._show(it) for it in inside if type_of(it).lower() == type_of(path).lower()]
        wanted = TYPE_FILTER.search(query)
        found = [it for it in inside if "/providers/" in it and type_of(it).count("/") == 1]
        found = [it for it in found if not wanted or type_of(it).lower() == wanted[1].lower()]
        if found and self._lags("ListResources"):
            return []
        return [{key: value for key, value in self._show(it).items() if key != "properties"} for it in found]

    def _put(self, path: str, body: Json) -> None:
        """A list of children replaces those that exist. Without one, they stay."""
        stored = self._objects[path.lower()] = new_object(path, copy.deepcopy(body))
        for collection in [key for key, value in stored["properties"].items() if are_objects(value)]:
            prefix = f"{path}/{collection}/"
            listed = {prefix + child["name"]: child for child in stored["properties"].pop(collection)}
            for child in (it["id"] for it in self._children(path)):
                if child.lower().startswith(prefix.lower()) and child.lower() not in map(str.lower, listed):
                    self._remove(child)
            for child, content in listed.items():
                self._put(child, content)

    def _remove(self, path: str) -> None:
        self._objects = {key: it for key, it in self._objects.items() if not f"{key}/".startswith(f"{path.lower()}/")}


def new_object(path: str, body: Json) -> Json:
    given = chosen(type_of(path).lower(), path) | {"provisioningState": "Succeeded"}
    identity = {"id": path, "name": path.rpartition("/")[2], "type": type_of(path)}
    return body | identity | {"properties": (body.get("properties") or {}) | given}


def success(method: str, path: str) -> int:
    return STATUSES.get((method, type_of(path).lower()), 200)


def not_found(code: str, path: str) -> Reply:
    return error(404, code, f"'{path.rpartition('/')[2]}' of type {type_of(path)} could not be found.")
