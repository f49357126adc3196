"""Where the editors that have an agent keep their skills and their MCP servers."""

import sys
from pathlib import Path
from typing import Any

from outrider.agents.harness import Harness, McpServer
from outrider.agents.provider import folder_from


def cursor(project: Path | None, server: McpServer) -> Harness:
    folder = project / ".cursor" if project else cursor_folder()
    return Harness(folder / "skills", folder / "mcp.json", "mcpServers", _entry(server))


def cursor_folder() -> Path:
    return Path.home() / ".cursor"


def vscode(project: Path | None, server: McpServer) -> Harness:
    if project:
        return Harness(project / ".github/skills", project / ".vscode/mcp.json", "servers", _entry(server))
    return Harness(Path.home() / ".copilot/skills", vscode_folder() / "mcp.json", "servers", _entry(server))


def vscode_folder() -> Path:
    """That of the default profile."""
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/Code/User"
    return folder_from("XDG_CONFIG_HOME", ".config") / "Code/User"


def _entry(server: McpServer) -> dict[str, Any]:
    """An editor may start a server in the home folder, so it is asked to name the one that is open."""
    return {"type": "stdio", "command": server.command[0], "args": [*server.command[1:], "-C", "${workspaceFolder}"]}
