"""A mock of the part of HCP Terraform's API that keeps states. Terraform itself works against it."""

import hashlib
import json
import re
from base64 import b64decode
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from uuid import uuid4

from .folder import Backend
from .front import Answer, Front, Request, as_json

Json = dict[str, Any]
# `member` may not force anything, and `guest` may not even read a state.
USERS = {f"Bearer {name}-token": name for name in ("admin", "member", "guest")}
MOST_IN_A_PAGE = 2


@dataclass
class Version:
    attributes: Json
    content: bytes | None
    id: str = field(default_factory=lambda: f"sv-{uuid4().hex}")


@dataclass
class Workspace:
    organization: str
    name: str
    mode: str = "local"
    terraform: str = "latest"
    project: str | None = None
    tags: dict[str, str] = field(default_factory=dict)
    versions: list[Version] = field(default_factory=list)
    locker: str | None = None
    reason: str | None = None
    # With this, what is written under a lock becomes current only when that is released.
    has_intermediates: bool = False
    versions_before_lock: int = 0
    id: str = field(default_factory=lambda: f"ws-{uuid4().hex}")

    def finished(self) -> list[Version]:
        return [each for each in self.versions if each.content is not None]

    def current(self) -> Version | None:
        shown = self.finished()[: self.versions_before_lock if self.has_intermediates and self.locker else None]
        return shown[-1] if shown else None


class Refusal(Exception):
    def __init__(self, status: int, detail: str = "not found") -> None:
        self.status, self.detail = status, detail


def _document(value: object, status: int = 200) -> Answer:
    headers = [("Content-Type", "application/vnd.api+json"), ("TFP-API-Version", "2.6")]
    return Answer(status, json.dumps(value).encode(), headers)


def _page(objects: list[Json], query: dict[str, str]) -> Answer:
    number, pages = int(query.get("page[number]", 1)), max(1, -(-len(objects) // MOST_IN_A_PAGE))
    paging = {"current-page": number, "total-pages": pages, "next-page": number + 1 if number < pages else None}
    return _document(
        {"data": objects[(number - 1) * MOST_IN_A_PAGE :][:MOST_IN_A_PAGE], "meta": {"pagination": paging}}
    )


class Hcp:
    def __init__(self) -> None:
        self._workspaces: list[Workspace] = []
        # The projects of each organization: their IDs, by name.
        self.projects: dict[str, dict[str, str]] = {}
        self.front = Front(self._serve)

    def backend(self, type: str = "remote", **workspaces: Any) -> Backend:
        """In a new organization. Terraform would make a workspace for remote execution, so a named one exists."""
        organization = f"org-{uuid4().hex}"
        self.projects[organization] = {}
        arguments = {"hostname": self.front.host, "organization": organization, "workspaces": workspaces}
        backend = Backend(type, arguments | {"token": "admin-token"}, self.front)
        if "name" in workspaces:
            self.add(backend, workspaces["name"])
        return backend

    def add(self, backend: Backend, name: str, **settings: Any) -> None:
        self._workspaces.append(Workspace(backend.arguments["organization"], name, **settings))

    def workspaces(self, backend: Backend) -> dict[str, Workspace]:
        return self._of(backend.arguments["organization"])

    def _of(self, organization: str) -> dict[str, Workspace]:
        return {each.name: each for each in self._workspaces if each.organization == organization}

    def _serve(self, request: Request) -> Answer:
        try:
            return self._route(request, USERS.get(request.headers["Authorization"], ""))
        except Refusal as refusal:
            return _document({"errors": [{"title": "refused", "detail": refusal.detail}]}, refusal.status)

    def _route(self, request: Request, user: str) -> Answer:
        if request.path == "/.well-known/terraform.json":
            return as_json(dict.fromkeys(["tfe.v2", "tfe.v2.1", "state.v2"], "/api/v2/"))
        if found := re.fullmatch(r"/archive/(.+)", request.path):
            return self._content(request, self._version(found[1]))
        if not user:
            raise Refusal(401, "unauthorized")
        body = json.loads(request.body or "{}")
        match request.path.removeprefix("/api/v2/").split("/"):
            case ["ping"]:
                return Answer(204, headers=_document(None).headers)
            case ["organizations", organization, *rest] if organization in self.projects:
                return self._in_organization(organization, [request.method, *rest], request.query, body, user)
            case ["workspaces", id, *rest]:
                for workspace in self._workspaces:
                    if workspace.id == id:
                        return self._in_workspace(workspace, [request.method, *rest], body, user)
            case ["state-versions", id]:
                return _document({"data": self._show_version(self._version(id))})
            case ["state-versions", id, "hosted_state"] if user != "guest":
                return Answer(302, headers=[("Location", f"https://{self.front.host}/archive/{id}")])
            case ["state-version-outputs", id]:
                version, _, name = id.partition("_")
                return _document({"data": self._outputs(self._version(version), reveals=True)[name]})
        raise Refusal(404)

    def _in_organization(self, name: str, call: list[str], query: dict[str, str], body: Json, user: str) -> Answer:
        projects, workspaces = self.projects[name], self._of(name)
        match call:
            case ["GET", "entitlement-set"]:
                return _document({"data": {"id": name, "type": "entitlement-sets", "attributes": {"operations": True}}})
            case ["GET", "projects"]:
                shown = [{"id": id, "type": "projects", "attributes": {"name": it}} for it, id in projects.items()]
                return _page([it for it in shown if it["attributes"]["name"] == query["filter[names]"]], query)
            case ["POST", "projects"]:
                id = projects.setdefault(body["data"]["attributes"]["name"], f"prj-{uuid4().hex}")
                return _document({"data": body["data"] | {"id": id}}, 201)
            case ["GET", "workspaces"]:
                return _page([self._show(it, user) for it in workspaces.values() if _matches(it, query)], query)
            case ["POST", "workspaces"]:
                return _document({"data": self._show(self._create(name, body["data"]), user)}, 201)
            case [method, "workspaces", workspace, *rest] if workspace in workspaces:
                return self._in_workspace(workspaces[workspace], [method, *rest], body, user)
        raise Refusal(404)

    def _create(self, organization: str, data: Json) -> Workspace:
        attributes, related = data["attributes"], data.get("relationships", {})
        if attributes["name"] in self._of(organization) or not re.fullmatch(r"[\w-]+", attributes["name"]):
            raise Refusal(422, "Name is invalid, or has already been taken")
        workspace = Workspace(organization, attributes["name"], attributes.get("execution-mode", "remote"))
        workspace.project = (related.get("project", {}).get("data") or {}).get("id")
        for name in ("tags", "tag-bindings"):
            _tag(workspace, related.get(name, {}).get("data", []))
        self._workspaces.append(workspace)
        return workspace

    def _in_workspace(self, workspace: Workspace, call: list[str], body: Json, user: str) -> Answer:
        current = workspace.current()
        match call:
            case ["GET" | "PATCH"]:
                pass
            case ["POST", "actions", "lock" | "unlock" | "force-unlock" as action]:
                _act_on_lock(workspace, action, body, user)
            case ["POST", "actions", "safe-delete"] if workspace.locker:
                raise Refusal(409, "The workspace is locked")
            case ["DELETE"] | ["POST", "actions", "safe-delete"] if user == "admin" or call != ["DELETE"]:
                self._workspaces.remove(workspace)
                return Answer(204)
            case ["POST", "relationships", "tags"]:
                _tag(workspace, body["data"])
                return Answer(204)
            case ["GET" | "PATCH", "tag-bindings"]:
                _tag(workspace, body.get("data", []))
                tags = [{"key": key, "value": value} for key, value in workspace.tags.items()]
                return _document({"data": [{"id": it["key"], "type": "tag-bindings", "attributes": it} for it in tags]})
            case ["GET", "current-state-version"] if current and user != "guest":
                return _document({"data": self._show_version(current)})
            case ["GET", "current-state-version-outputs"] if current:
                return _document({"data": list(self._outputs(current, reveals=False).values())})
            case ["POST", "state-versions"]:
                return _document({"data": self._show_version(_add_version(workspace, body["data"], user))}, 201)
            case _:
                raise Refusal(404)
        return _document({"data": self._show(workspace, user)})

    def _version(self, id: str) -> Version:
        return next(it for workspace in self._workspaces for it in workspace.versions if it.id == id)

    def _content(self, request: Request, version: Version) -> Answer:
        if request.method == "PUT" and "json" not in request.query:
            _fill(version, request.body)
        return Answer(200, version.content or b"" if request.method == "GET" else b"")

    def _outputs(self, version: Version, reveals: bool) -> dict[str, Json]:
        outputs = json.loads(b64decode(version.attributes.get("json-state-outputs", "")) or "null") or {}
        return {
            name: {
                "id": f"{version.id}_{name}",
                "type": "state-version-outputs",
                "attributes": {
                    "name": name,
                    "sensitive": it["sensitive"],
                    "detailed-type": it["type"],
                    "value": it["value"] if reveals or not it["sensitive"] else None,
                },
            }
            for name, it in outputs.items()
        }

    def _show(self, workspace: Workspace, user: str) -> Json:
        attributes = {
            "name": workspace.name,
            "execution-mode": workspace.mode,
            "terraform-version": workspace.terraform,
            "locked": bool(workspace.locker),
            "locked-reason": workspace.reason,
            "tag-names": list(workspace.tags),
            "permissions": {"can-force-delete": user == "admin", "can-read-state-versions": user != "guest"},
        }
        current = workspace.current()
        related = {"current-state-version": {"data": current and {"id": current.id, "type": "state-versions"}}}
        if workspace.locker:
            related["locked-by"] = {"data": {"id": f"user-{workspace.locker}", "type": "users"}}
        return {"id": workspace.id, "type": "workspaces", "attributes": attributes, "relationships": related}

    def _show_version(self, version: Version) -> Json:
        root = f"https://{self.front.host}"
        attributes = {
            "serial": version.attributes["serial"],
            "status": "pending" if version.content is None else "finalized",
            "hosted-state-download-url": f"{root}/api/v2/state-versions/{version.id}/hosted_state",
            "hosted-state-upload-url": f"{root}/archive/{version.id}",
            "hosted-json-state-upload-url": f"{root}/archive/{version.id}?json=1",
        }
        return {"id": version.id, "type": "state-versions", "attributes": attributes}


def _matches(workspace: Workspace, query: dict[str, str]) -> bool:
    keys = {name: key for name, key in query.items() if re.fullmatch(r"filter\[tagged]\[\d+]\[key]", name)}
    return (
        query.get("search[name]", "") in workspace.name
        and all(tag in workspace.tags for tag in query.get("search[tags]", "").split(",") if tag)
        and all(workspace.tags.get(key) == query[name.replace("[key]", "[value]")] for name, key in keys.items())
        and query.get("filter[project][id]", workspace.project) == workspace.project
    )


def _tag(workspace: Workspace, tags: list[Json]) -> None:
    for tag in (each["attributes"] for each in tags):
        workspace.tags[tag.get("key") or tag["name"]] = tag.get("value", "")


def _act_on_lock(workspace: Workspace, action: str, body: Json, user: str) -> None:
    if action == "force-unlock" and user != "admin":
        raise Refusal(404)
    if bool(workspace.locker) == (action == "lock"):
        raise Refusal(409, "The workspace is already locked, or already unlocked")
    if action == "unlock" and workspace.locker != user:
        raise Refusal(409, f"The workspace is locked by User {workspace.locker}")
    if action == "unlock" and workspace.versions and workspace.versions[-1].content is None:
        raise Refusal(400, "The latest state version is still pending")
    workspace.versions = workspace.finished()
    workspace.versions_before_lock = len(workspace.versions)
    workspace.locker = user if action == "lock" else None
    workspace.reason = body.get("data", {}).get("attributes", body).get("reason")


def _add_version(workspace: Workspace, data: Json, user: str) -> Version:
    new = data["attributes"]
    if workspace.locker != user:
        raise Refusal(409, "The workspace must be locked by the user who creates a state version")
    if workspace.finished() and not new.get("force"):
        old = workspace.finished()[-1].attributes
        if new["lineage"] != old["lineage"] or new["serial"] <= old["serial"]:
            raise Refusal(409, "The serial is not greater than the current one, or the lineage differs")
    version = Version(new | {"run": data.get("relationships", {}).get("run")}, None)
    if "state" in new:
        _fill(version, b64decode(new["state"]))
    workspace.versions.append(version)
    return version


def _fill(version: Version, content: bytes) -> None:
    told = version.attributes
    if (hashlib.md5(content).hexdigest(), json.loads(content)["serial"]) != (told["md5"], told["serial"]):
        raise Refusal(422, "The MD5 hash or the serial does not match the state")
    version.content = content


@cache
def hcp() -> Hcp:
    return Hcp()
