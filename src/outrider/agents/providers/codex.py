"""Codex."""

import json
import os
import re
import tomllib
from collections.abc import Container
from pathlib import Path
from typing import Any

from outrider.agents.harness import Harness, McpServer, TakesSkills
from outrider.agents.provider import Event, Home, Launch, Provider, Transcript, effort, folder_from, http_failure
from outrider.agents.records import RUN_SERVER, Task, Tokens
from outrider.base.text import decode

_SETTINGS = ("config.toml", "hooks.json", "AGENTS.md", "rules", "agents", "prompts", "plugins")
_HISTORY = ("sessions", "archived_sessions", "history.jsonl", "shell_snapshots", "memories", "log", "worktrees")
_OWN_CONFIG = ("approval_policy=never", "web_search=disabled", "shell_environment_policy.inherit=core")
_NO_TEMPORARY_FOLDERS = ("exclude_slash_tmp", "exclude_tmpdir_env_var")
# Its error is a sentence of its own making, with the status in it or none.
_STATUS = re.compile(r"\bstatus:? (\d{3})\b")
_LIMIT = re.compile(r"usage limit|quota exceeded|rate limit (?:reached|exceeded)|out of credits", re.IGNORECASE)
_NO_MODEL = re.compile(r"model_not_found|model is not supported|model .{1,80} does not exist")


class Codex(Provider, TakesSkills):
    title = "Codex"
    program = "codex"
    login = "run `codex login`, or correct its key"
    install = "npm install -g @openai/codex"
    repository_files = r"agents\.md|\.codex/.*"
    home_variable = "CODEX_HOME"
    session_variables = ("CODEX_THREAD_ID",)
    context_tokens = 200_000
    run_tool = "mcp"
    has_sandbox = True
    sandbox_probe = ("sandbox", "--", "/bin/sh", "-c", ":")
    keeps_tools = True  # which ones depends on its version and model

    def home(self) -> Home:
        folder = _folder()
        providers = self._user_tables("model_providers").values()
        keys = [str(provider.get("env_key")) for provider in providers]
        keys += [str(name) for provider in providers for name in dict(provider.get("env_http_headers", {})).values()]
        variables = "|".join([r"OPENAI_\w+|CODEX_\w+", *map(re.escape, keys)])
        # Its sandbox does not start unless this exists, and it pays no heed to TMPDIR there.
        sockets = Path(f"/tmp/codex-daemon-{os.getuid()}")
        state = (folder,) if sockets.is_symlink() else (folder, sockets)
        readable = [folder / name for name in _SETTINGS]
        certificates = Path(os.environ.get("CODEX_CA_CERTIFICATE", ""))
        if certificates.is_absolute() and os.path.isfile(certificates):
            readable.append(certificates)
        return Home(state, tuple(readable), tuple(folder / name for name in _HISTORY), variables)

    def launch(self, task: Task, scratch: Path) -> Launch:
        folders = (task.folder, *task.folder.parents)
        untrusted = ",".join(
            f'{json.dumps(str(folder), ensure_ascii=False)}={{trust_level="untrusted"}}' for folder in folders
        )
        config = [*_OWN_CONFIG, f"projects={{{untrusted}}}"]
        # The user's own MCP servers run outside its sandbox.
        users_servers = self._user_tables("mcp_servers")
        config += [f"mcp_servers.{name}.enabled=false" for name in users_servers]
        if task.run_tool:
            config += _run_server(task.run_tool.server, task.run_seconds, users_servers)
        if level := effort(task.tier):
            config.append(f"model_reasoning_effort={level}")
        config += [f"sandbox_workspace_write.{key}=true" for key in _NO_TEMPORARY_FOLDERS]
        config += ["sandbox_workspace_write.writable_roots=[]", "sandbox_workspace_write.network_access=false"]
        disabled = ["hooks", "plugins", "apps", *(["shell_tool"] if task.access == "none" else [])]
        arguments = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-rules"]
        arguments += [word for feature in disabled for word in ("--disable", feature)]
        arguments += [word for setting in config for word in ("-c", setting)]
        if model := self.model(task.tier):
            arguments.append(f"--model={model}")
        sandbox = "workspace-write" if task.access == "write" else "read-only"
        return Launch([*arguments, "-C", str(task.folder), "-s", sandbox, "-"], task.folder, task.prompt)

    def without_own_sandbox(self, launch: Launch) -> Launch:
        arguments = list(launch.arguments)
        arguments[arguments.index("-s") + 1] = "danger-full-access"
        return launch._replace(arguments=arguments)

    def transcript(self) -> Transcript:
        return _CodexTranscript()

    @staticmethod
    def harness(project: Path | None, server: McpServer) -> Harness:
        folder = project / ".codex" if project else _folder()
        entry = {"command": server.command[0], "args": server.command[1:], "env_vars": server.variables}
        limits = {"startup_timeout_sec": 30, "tool_timeout_sec": server.call_seconds}
        return Harness(folder / "skills", folder / "config.toml", "mcp_servers", entry | limits)

    def _user_tables(self, key: str) -> dict[str, dict[str, Any]]:
        try:
            config = tomllib.loads(decode((_folder() / "config.toml").read_bytes()))
            return {name: dict(table) for name, table in config.get(key, {}).items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}  # Codex says itself what is wrong with its config


def _folder() -> Path:
    return folder_from(Codex.home_variable, ".codex")


def _run_server(command: list[str], seconds: int, taken: Container[str]) -> list[str]:
    """The settings for the run tool. Codex's own shell lacks the tests' environment."""
    name = RUN_SERVER
    while name in taken:  # Codex would merge the two
        name += "2"
    server = {
        "command": command[0],
        "args": command[1:],
        "required": True,  # else it asks its model before the server is up
        "default_tools_approval_mode": "approve",
        "startup_timeout_sec": seconds,
        "tool_timeout_sec": seconds,
    }
    return [f"mcp_servers.{name}.{key}={json.dumps(value, ensure_ascii=False)}" for key, value in server.items()]


class _CodexTranscript(Transcript):
    def __init__(self) -> None:
        super().__init__()
        self._said = ""

    def event(self, event: Event) -> None:
        if event["type"].startswith("item.") and event["item"]["type"] != "error":
            self.limit = None
        match event["type"]:
            case "error" if "429" in _STATUS.findall(event["message"]):
                self.waits(event["message"])
            case "item.completed" if event["item"]["type"] == "agent_message":
                self._said = str(event["item"]["text"])
            case "item.completed" if event["item"]["type"] == "file_change" and event["item"]["status"] != "completed":
                self.refused.append("a write")
            case "turn.completed":
                self.text, usage = self._said, event["usage"]
                cached = int(usage.get("cached_input_tokens") or 0)
                self.tokens = Tokens(int(usage["input_tokens"]) - cached, cached, int(usage["output_tokens"]))
            case "turn.failed":
                message = event["error"]["message"]
                reset = re.search(r"[Tt]ry again ((?:at|in) .{1,60}?)\.?$", message)
                self.failure = http_failure(_status_in(message), message, reset[1] if reset else None)


def _status_in(message: str) -> int | None:
    if message.startswith("Missing environment variable"):
        return 401
    if _LIMIT.search(message):
        return 429
    if _NO_MODEL.search(message):
        return 404
    found = _STATUS.search(message)
    return int(found[1]) if found else None
