"""Where each agent CLI keeps its skills and its MCP servers, and how it wants a server written."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from outrider.agents.provider import folder_from

_HOUR = 3600  # seconds; an exploration outlasts the usual limits on a call
# Codex gives a server only the variables that are named.
_PASSED_ON = (
    "OUTRIDER_HOME", "OUTRIDER_AGENTS", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME",
    "CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME",
)  # fmt: skip


class Harness(NamedTuple):
    skills: Path
    config: Path
    table: str  # of the servers, in that file
    entry: dict[str, Any]


def _claude(project: Path | None, command: list[str]) -> Harness:
    entry = {"type": "stdio", "command": command[0], "args": command[1:]}
    if project:
        return Harness(project / ".claude/skills", project / ".mcp.json", "mcpServers", entry)
    config = folder_from("CLAUDE_CONFIG_DIR", "") / ".claude.json"
    return Harness(folder_from("CLAUDE_CONFIG_DIR", ".claude") / "skills", config, "mcpServers", entry)


def _codex(project: Path | None, command: list[str]) -> Harness:
    folder = project / ".codex" if project else folder_from("CODEX_HOME", ".codex")
    entry = {"command": command[0], "args": command[1:], "env_vars": list(_PASSED_ON)}
    limits = {"startup_timeout_sec": 30, "tool_timeout_sec": _HOUR}
    return Harness(folder / "skills", folder / "config.toml", "mcp_servers", entry | limits)


def _gemini(project: Path | None, command: list[str]) -> Harness:
    folder = (project or folder_from("GEMINI_CLI_HOME", "")) / ".gemini"
    entry = {"command": command[0], "args": command[1:], "timeout": _HOUR * 1000}
    return Harness(folder / "skills", folder / "settings.json", "mcpServers", entry)


def _opencode(project: Path | None, command: list[str]) -> Harness:
    folder = project or folder_from("XDG_CONFIG_HOME", ".config") / "opencode"
    config = folder / "opencode.json"
    with suppress(OSError):
        if b'"outrider"' in config.with_suffix(".jsonc").read_bytes() or not config.exists():
            config = config.with_suffix(".jsonc")
    skills = folder / (".opencode/skills" if project else "skills")
    return Harness(skills, config, "mcp", {"type": "local", "command": command})


# Without a project, the places are the user's own.
HARNESSES: dict[str, Callable[[Path | None, list[str]], Harness]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
}
