"""Where an agent CLI keeps its skills and its MCP servers. A provider that knows this can be given Outrider's."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, NamedTuple


class McpServer(NamedTuple):
    """Outrider's own, as a CLI is to start it."""

    command: list[str]
    variables: list[str]  # that it needs, for a CLI that passes on only those that are named
    call_seconds: int = 3600  # an exploration outlasts the usual limits on a call


class Harness(NamedTuple):
    skills: Path
    config: Path
    table: str  # of the servers, in that file
    entry: dict[str, Any]


class TakesSkills(ABC):
    """An optional second base of a `Provider`, with which `outrider install` serves it."""

    @staticmethod
    @abstractmethod
    def harness(project: Path | None, server: McpServer) -> Harness:
        """Without a project, the places are the user's own."""
