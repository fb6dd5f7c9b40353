"""Azure, as the scenarios' mock plays it."""

import math
from datetime import datetime
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from rig.azure import api
from rig.azure.proxy import Tls

from .cloud import HERE, Cloud, Traces
from .evidence import hooks


class Azure(Cloud):
    provider = "azurerm"
    configuration = HERE / "azure.tf"
    process = "azure_process"
    sources = (Path(api.__file__).parent,)

    def __init__(self, scratch: Path) -> None:
        self._tls = Tls(scratch)

    def variables(self, endpoint: str) -> dict[str, str]:
        return api.variables(endpoint, self._tls.certificate)

    def connect(self, handler: BaseHTTPRequestHandler) -> None:
        self._tls.connect(handler, type(handler))

    def callers(self, traces: Traces) -> dict[int, str]:
        """The provider logs no types. Of the blocks that were being applied, it is the one with the closest id."""
        starts, ends = moments(traces, "apply_start"), moments(traces, "apply_complete")
        ids = {address: own_id.lower() for address, own_id in traces.ids.items()}
        types = {}
        for exchange in traces.ledger:
            path = exchange.call.path
            distances = {
                address: abs(len(own_id) - len(path))
                for address, own_id in ids.items()
                if starts.get(address, math.inf) <= exchange.time <= ends.get(address, -math.inf)
                and (path.startswith(own_id) or own_id.startswith(path))
            }
            if distances:
                types[exchange.number] = min(distances, key=distances.__getitem__).split(".")[-2]
        return types


def moments(traces: Traces, kind: str) -> dict[str, float]:
    """By address, the time of its event of that kind."""
    events = hooks(traces.events, kind)
    return {address: datetime.fromisoformat(it["@timestamp"]).timestamp() for address, it in events.items()}
