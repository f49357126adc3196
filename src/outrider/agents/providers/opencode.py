"""OpenCode. Started inside a repository it runs that repository's plugins in any case, so it starts outside."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from outrider.agents.harness import Harness, McpServer, TakesSkills
from outrider.agents.provider import (
    Event,
    Home,
    Launch,
    Provider,
    Transcript,
    effort,
    folder_from,
    http_failure,
    naming_folder,
    reset_time,
)
from outrider.agents.providers.clouds import AWS, GOOGLE
from outrider.agents.records import RUN_SERVER, RUN_TOOL, Task, Tokens
from outrider.base.jsonc import parse_jsonc
from outrider.base.text import decode

_READING = ("read", "glob", "grep")
_TOOLS = {"none": (), "read": _READING, "write": (*_READING, "edit")}
_BY_NAME = {"ProviderAuthError": 401, "ProviderModelNotFoundError": 404}
_MODEL_KEYS = (
    r"(ANTHROPIC|OPENAI|OPENROUTER|GEMINI|GOOGLE_GENERATIVE_AI|GROQ|MISTRAL|DEEPSEEK|XAI|TOGETHER|FIREWORKS|CEREBRAS"
    r"|DEEPINFRA|MOONSHOT|ZHIPU|MINIMAX|DASHSCOPE|PERPLEXITY|COHERE|NVIDIA|AZURE|AI_GATEWAY|OLLAMA|LMSTUDIO)_API_KEY"
    r"|(ANTHROPIC|OPENAI)_BASE_URL|AZURE_RESOURCE_NAME"
)
_CLOUDS = {'"amazon-bedrock': AWS, '"google-vertex': GOOGLE}  # as its config names them
_AGENT = "outrider"


class OpenCode(Provider, TakesSkills):
    title = "OpenCode"
    program = "opencode"
    login = "run `opencode auth login`"
    install = "npm install -g opencode-ai"
    repository_files = r"agents\.md|\.opencode/.*|opencode\.jsonc?"
    session_variables = ("OPENCODE", "OPENCODE_PID", "OPENCODE_PERMISSION")
    reports_cost = True
    run_tool = "mcp"

    def home(self) -> Home:
        folders = {"XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state", "XDG_CACHE_HOME": ".cache"}
        state = tuple(folder_from(variable, default) / "opencode" for variable, default in folders.items())
        config = _config_folder()
        # It writes a .gitignore beside its settings at every start.
        settings = tuple(path for path in config.glob("*") if path.name != ".gitignore")
        named = [Path(os.environ[name]) for name in ("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR") if os.environ.get(name)]
        files = filter(Path.is_file, (*config.glob("*.json*"), *named))
        text = "".join(decode(file.read_bytes()) for file in files) + os.environ.get("OPENCODE_CONFIG_CONTENT", "")
        # Its config may take a key from a variable or a file.
        variables = [r"OPENCODE_\w+", _MODEL_KEYS, *re.findall(r"\{env:(\w+)\}", text)]
        named += [config / os.path.expanduser(name) for name in re.findall(r"\{file:([^}\n]+)\}", text)]
        for provider, cloud in _CLOUDS.items():
            if provider in text:
                variables.append(cloud.variables)
                named += cloud.files(os.environ)
        history = tuple(state[0] / name for name in ("storage", "snapshot", "tool-output", "worktree", "log"))
        return Home((*state, config), (*settings, *named), history, "|".join(variables))

    def launch(self, task: Task, scratch: Path) -> Launch:
        (empty := scratch / "start").mkdir()
        permission: dict[str, Any] = {"*": "deny", **dict.fromkeys(_TOOLS[task.access], "allow")}
        permission["external_directory"] = {"*": "deny", f"{task.folder}/*": "allow"}
        # An agent of its own, since the user's settings for the usual one would come after these.
        own = {"share": "disabled", "autoupdate": False, "snapshot": False, "formatter": False, "lsp": False}
        agent = {_AGENT: {"mode": "primary", "permission": permission}}
        # It would start the user's servers even though their tools are denied.
        servers: dict[str, Any] = {name: {"enabled": False} for name in _users_servers()}
        if task.run_tool:
            permission[f"{RUN_SERVER}_{RUN_TOOL}"] = "allow"
            server = {"type": "local", "command": task.run_tool.server, "timeout": task.run_seconds * 1000}
            servers[RUN_SERVER] = server | {"enabled": True}
        config = _inherited_config() | own | {"agent": agent, "mcp": servers}
        arguments = ["run", "--format", "json", "--pure", "--print-logs", "--log-level", "ERROR"]
        arguments += ["--dir", str(empty), "--title", task.role, "--agent", _AGENT]
        if model := self.model(task.tier):
            arguments.append(f"--model={model}")
        if level := effort(task.tier):
            arguments += ["--variant", level]
        variables = {"OPENCODE_DISABLE_PROJECT_CONFIG": "1", "OPENCODE_CONFIG_CONTENT": json.dumps(config)}
        return Launch(arguments, empty, naming_folder(task), variables)

    def transcript(self) -> Transcript:
        return _OpenCodeTranscript()

    @staticmethod
    def harness(project: Path | None, server: McpServer) -> Harness:
        folder = project or _config_folder()
        config = folder / "opencode.json"
        with suppress(OSError):
            if b'"outrider"' in config.with_suffix(".jsonc").read_bytes() or not config.exists():
                config = config.with_suffix(".jsonc")
        skills = folder / (".opencode/skills" if project else "skills")
        return Harness(skills, config, "mcp", {"type": "local", "command": server.command})


def _config_folder() -> Path:
    return folder_from("XDG_CONFIG_HOME", ".config") / "opencode"


def _users_servers() -> list[str]:
    folders = filter(None, [_config_folder(), Path.home() / ".opencode", os.environ.get("OPENCODE_CONFIG_DIR")])
    files = [file for folder in folders for file in Path(folder).glob("*.json*")]
    names = []
    for file in (*files, Path(os.environ.get("OPENCODE_CONFIG", ""))):
        with suppress(OSError, ValueError, LookupError, TypeError):  # OpenCode says itself what is wrong with a file
            names += list(parse_jsonc(decode(file.read_bytes()))["mcp"])
    return names


def _inherited_config() -> dict[str, Any]:
    try:
        return dict(json.loads(os.environ.get("OPENCODE_CONFIG_CONTENT", "{}")))
    except (ValueError, TypeError):
        return {}


class _OpenCodeTranscript(Transcript):
    def __init__(self) -> None:
        super().__init__()
        self._said = ""

    def read_error(self, line: bytes) -> None:
        """It obeys any Retry-After in silence. Other retries come sooner than patience ends, so each starts it anew."""
        if error := re.match(rb'timestamp=\S+ level=ERROR \S+ message="stream error".* error\.error="(.*)"', line):
            self.limit = None
            self.waits(decode(error[1]))

    def event(self, event: Event) -> None:
        self.limit = None
        match event["type"]:
            case "text":
                self._said = str(event["part"]["text"])
            case "tool_use":
                part = event["part"]
                if part["tool"] == "invalid":
                    self.refused.append(part["state"]["input"]["tool"])
                elif part["state"]["status"] == "error" and part["tool"] not in _READING:
                    self.refused.append(part["tool"])
            case "step_finish":
                part = event["part"]
                used = part["tokens"]
                self.text = self._said if part["reason"] in ("stop", "length") else None
                fresh, output = used["input"] + used["cache"]["write"], used["output"] + used["reasoning"]
                step = Tokens(fresh, used["cache"]["read"], output, part.get("cost") or None)
                self.tokens = (self.tokens or Tokens()) + step
            case "error":
                error = event["error"]
                data = error.get("data", {})
                resets_at = reset_time(data.get("responseHeaders", {}).get("retry-after"))
                status = data.get("statusCode") or _BY_NAME.get(error["name"])
                self.failure = http_failure(status, data.get("message", error["name"]), resets_at)
