"""The little that the resource manager cannot tell from a path. Types go by lower-case name."""

import base64
import re
import uuid
from typing import Any

from .proxy import DOMAIN

KEY = base64.b64encode(b"a key of the mock").decode()
CONNECTION = f"Endpoint=sb://mock/;SharedAccessKeyName=mock;SharedAccessKey={KEY}"

ACTIONS: dict[str, dict[str, Any]] = {
    "listkeys": {
        "keys": [{"keyName": name, "value": KEY, "permissions": "Full"} for name in ("key1", "key2")],
        **dict.fromkeys(["primaryKey", "secondaryKey"], KEY),
        **dict.fromkeys(["primaryConnectionString", "secondaryConnectionString"], CONNECTION),
    },
    "sharedkeys": dict.fromkeys(["primarySharedKey", "secondarySharedKey"], KEY),
    "checknameavailability": {"nameAvailable": True},
}
"""By lower-case name, the answer to a POST. Each serves every type."""

BUILT_IN = re.compile(r"/(default|SOA/@|roleDefinitions/[^/]+|authorizationRules/RootManageSharedAccessKey)$")
"""These objects exist as soon as their parents do."""

STATUSES = {
    ("PUT", "microsoft.authorization/roleassignments"): 201,
    ("PUT", "microsoft.eventgrid/topics"): 201,
    ("DELETE", "microsoft.eventgrid/topics"): 204,
}
"""The clients of all other writes take a 200."""

UNIQUE = {"microsoft.authorization/roleassignments": ("RoleAssignmentExists", ["principalId", "roleDefinitionId"])}
"""The error for a second object of one parent with the same values of these properties."""


def chosen(type_name: str, path: str) -> dict[str, Any]:
    """The properties that Azure gives to an object."""

    def guids(*names: str) -> dict[str, str]:
        return {name: str(uuid.uuid5(uuid.NAMESPACE_URL, path.lower() + name)) for name in names}

    match type_name:
        case "microsoft.authorization/roleassignments":
            return {"scope": path.rpartition("/providers/")[0]}
        case "microsoft.managedidentity/userassignedidentities":
            return guids("clientId", "principalId", "tenantId")
        case "microsoft.network/dnszones/soa" | "microsoft.network/privatednszones/soa":
            return {"ttl": 3600, "soaRecord": {"host": f"ns.{DOMAIN}", "email": f"hostmaster.{DOMAIN}"}}
        case "microsoft.network/virtualnetworks":
            return guids("resourceGuid")
        case "microsoft.operationalinsights/workspaces":
            return guids("customerId")
        case "microsoft.storage/storageaccounts":
            return {"primaryEndpoints": {"blob": f"https://{path.rpartition('/')[2]}.blob.storage.{DOMAIN}/"}}
    return {}
