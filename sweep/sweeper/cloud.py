"""All that differs from one cloud to another. The faults and the verdicts are the same for each."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from .call import Exchange

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Traces:
    """What the control's apply has left, to tell who made each call."""

    ledger: list[Exchange]
    events: list[dict[str, Any]]
    provider_log: str
    ids: dict[str, str]
    """By address."""


class Cloud(ABC):
    provider: str
    configuration: Path
    """The provider's block."""
    process: str
    """The module that is run to be the cloud."""
    sources: tuple[Path, ...] = ()
    """The folders of its mock, if that is ours."""

    @abstractmethod
    def variables(self, endpoint: str) -> dict[str, str]:
        """They send the provider to the endpoint, and leave it no way to a real cloud."""

    @abstractmethod
    def callers(self, traces: Traces) -> dict[int, str]:
        """By the number of a call, the resource type that made it."""

    def connect(self, handler: BaseHTTPRequestHandler) -> None:
        """Answer a CONNECT. No tunnel leads off the machine."""
        handler.send_error(501)
