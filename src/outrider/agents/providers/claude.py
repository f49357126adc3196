"""Claude Code."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from outrider.agents.harness import Harness, McpServer, TakesSkills
from outrider.agents.provider import Event, Home, Launch, Provider, Transcript, effort, folder_from, http_failure
from outrider.agents.providers.clouds import AWS, AZURE, GOOGLE
from outrider.agents.records import RUN_SERVER, RUN_TOOL, AgentError, Failure, Task, Tokens
from outrider.base.clock import timestamp
from outrider.base.command_lines import words_in
from outrider.base.config.settings import Tiers
from outrider.base.text import decode

_TOOLS = {"none": "", "read": "Read,Grep,Glob", "write": "Read,Grep,Glob,Edit,Write"}
_SETTINGS = ("settings.json", "settings.local.json", "CLAUDE.md", "hooks", "agents", "commands", "skills", "plugins")
_HISTORY = (
    "projects",
    "history.jsonl",
    "file-history",
    "shell-snapshots",
    "session-env",
    "paste-cache",
    "plans",
    "debug",
)
_HELPERS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper")
_LOGIN_KEYS = (*_HELPERS, "forceLoginMethod", "forceLoginOrgUUID", "model", "modelOverrides")
_NAMING_FILES = ("NODE_EXTRA_CA_CERTS", "CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY")
_CLOUDS = {"CLAUDE_CODE_USE_BEDROCK": AWS, "CLAUDE_CODE_USE_VERTEX": GOOGLE, "CLAUDE_CODE_USE_FOUNDRY": AZURE}
_LEAST_BUDGET = 0.000001  # dollars; it refuses 0
_ERRORS: dict[str, Failure] = {
    "authentication_failed": "auth", "rate_limit": "usage_limit", "billing_error": "usage_limit",
    "model_not_found": "model_unavailable",
}  # fmt: skip


class Claude(Provider, TakesSkills):
    title = "Claude Code"
    program = "claude"
    login = "run `claude` and log in, or correct ANTHROPIC_API_KEY"
    install = "npm install -g @anthropic-ai/claude-code"
    repository_files = r"claude\.md|\.claude/.*|\.mcp\.json"
    home_variable = "CLAUDE_CONFIG_DIR"
    session_variables = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT")
    audience_file = ".claude/user-profile.json"
    is_preferred_synthesizer = True
    tiers = Tiers(a="opus", b="sonnet")
    context_tokens = 200_000
    reports_cost = True
    run_tool = "mcp"

    def home(self) -> Home:
        folder, settings = _folder(), _login_settings()
        chosen = {**os.environ, **settings.get("env", {})}
        variables = [r"ANTHROPIC_\w+|CLAUDE_\w+|API_TIMEOUT_MS|DISABLE_(TELEMETRY|ERROR_REPORTING|PROMPT_CACHING\w*)"]
        readable = [
            *(folder / name for name in _SETTINGS),
            Path.home() / ".claude.json",
            Path.home() / "Library/Keychains",
            Path("/Library/Application Support/ClaudeCode"),  # an organisation's settings
        ]
        readable += [Path(chosen[name]) for name in _NAMING_FILES if chosen.get(name)]
        for switch, cloud in _CLOUDS.items():
            if chosen.get(switch, "0").lower() not in ("", "0", "false"):
                variables.append(cloud.variables)
                readable += cloud.files(chosen)
        helpers = [word for key in _HELPERS for word in words_in(str(settings.get(key, "")))]
        history = tuple(folder / name for name in _HISTORY)
        return Home((folder,), tuple(readable), history, "|".join(variables), tuple(helpers))

    def launch(self, task: Task, scratch: Path) -> Launch:
        arguments = ["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]
        arguments += ["--restricted", "--strict-mcp-config", "--tools", _TOOLS[task.access]]
        arguments += ["--permission-mode", "acceptEdits" if task.access == "write" else "dontAsk"]
        if model := self.model(task.tier):
            arguments.append(f"--model={model}")
        if level := effort(task.tier):
            arguments += ["--effort", level]
        if task.money_left is not None and not self.has_prices:  # only it knows what a call costs before that ends
            arguments.append(f"--max-budget-usd={max(task.money_left, _LEAST_BUDGET):.6f}")
        if settings := _login_settings():  # in a file, since other users can read a command line
            (scratch / "settings.json").write_text(json.dumps(settings))
            arguments += ["--settings", str(scratch / "settings.json")]
        variables = {"CLAUDE_CODE_TMPDIR": str(scratch), "DISABLE_AUTOUPDATER": "1"}
        if task.run_tool:
            program, *words = task.run_tool.server
            server = {"command": program, "args": words, "timeout": task.run_seconds * 1000, "alwaysLoad": True}
            arguments += ["--mcp-config", json.dumps({"mcpServers": {RUN_SERVER: server}})]
            arguments += ["--allowedTools", f"mcp__{RUN_SERVER}__{RUN_TOOL}"]
            # `--safe-mode` would drop this server too. These turn off what it does and `--restricted` may not.
            arguments.append("--disable-slash-commands")
            variables |= {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"}
        else:
            arguments.append("--safe-mode")
        return Launch(arguments, task.folder, task.prompt, variables)

    def transcript(self) -> Transcript:
        return _ClaudeTranscript()

    @staticmethod
    def harness(project: Path | None, server: McpServer) -> Harness:
        entry = {"type": "stdio", "command": server.command[0], "args": server.command[1:]}
        if project:
            return Harness(project / ".claude/skills", project / ".mcp.json", "mcpServers", entry)
        config = folder_from(Claude.home_variable, "") / ".claude.json"
        return Harness(_folder() / "skills", config, "mcpServers", entry)


def _folder() -> Path:
    return folder_from(Claude.home_variable, ".claude")


def _login_settings() -> dict[str, Any]:
    """`--restricted` ignores the user's settings. These say where requests go, and with which key."""
    file = _folder() / "settings.json"
    if not file.is_file():
        return {}
    try:
        settings = json.loads(decode(file.read_bytes()).strip() or "{}")
        found = {key: settings[key] for key in _LOGIN_KEYS if key in settings}
        own = {name: str(value) for name, value in settings.get("env", {}).items()}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        # To go on without them could send the user's code past their gateway.
        raise AgentError("auth", f"{file} can't be read ({error})") from None
    return found | {"env": own} if own else found


class _ClaudeTranscript(Transcript):
    def __init__(self) -> None:
        super().__init__()
        self._by_message: dict[str, Tokens] = {}
        self._offered: list[str] = []
        self._error = ""  # it marks a message that it made up in the model's place
        self._resets_at: str | None = None

    def event(self, event: Event) -> None:
        match event["type"]:
            case "system" if event["subtype"] == "init":
                self._offered = event["tools"]
            case "system" if event["subtype"] == "api_retry":
                if event["error_status"] == 429:
                    self.waits("HTTP 429", self._resets_at)
                # One retry may renew a login. Its ten would take three minutes to report a bad key.
                elif event["error_status"] in (401, 403) and event["attempt"] > 1:
                    self.failure, self.gives_up = AgentError("auth", f"HTTP {event['error_status']}"), True
            case "rate_limit_event" if event["rate_limit_info"]["status"] == "rejected":
                self._resets_at = timestamp(datetime.fromtimestamp(event["rate_limit_info"]["resetsAt"], UTC))
            case "assistant":
                message, self._error = event["message"], event.get("error", "")
                self.limit = None
                used = [block["name"] for block in message["content"] if block["type"] == "tool_use"]
                self.refused += [name for name in used if name not in self._offered]
                self._by_message[message["id"]] = _tokens(message["usage"])
                self.tokens = sum(self._by_message.values(), Tokens())
            case "result" if event.get("subtype") == "error_max_budget_usd":
                self.failure = AgentError("budget", "it has used up the money that was left")
                self.tokens = replace(self.tokens or Tokens(), cost_usd=_cost(event))  # its usage lacks the last reply
            case "result":
                said = event.get("result") or " ".join(event.get("errors") or [event["subtype"]])
                if event.get("is_error") or self._error:
                    self.failure = http_failure(event.get("api_error_status"), said, self._resets_at)
                    if self.failure.kind == "crashed" and self._error in _ERRORS:
                        self.failure = AgentError(_ERRORS[self._error], str(self.failure), self._resets_at)
                self.text = event.get("result") or ""
                self.tokens = _tokens(event["usage"], _cost(event))
                self.refused += [denial["tool_name"] for denial in event.get("permission_denials", ())]


def _cost(result: Event) -> float | None:
    """For a model that it does not know, such as one behind a gateway, it gives what one of its own would cost."""
    is_made_up = any(model.get("costBasis") == "unknown" for model in result.get("modelUsage", {}).values())
    return None if is_made_up else result.get("total_cost_usd") or None  # 0 is no price


def _tokens(usage: Event, cost: float | None = None) -> Tokens:
    fresh = int(usage["input_tokens"]) + int(usage.get("cache_creation_input_tokens") or 0)
    return Tokens(fresh, int(usage.get("cache_read_input_tokens") or 0), int(usage["output_tokens"]), cost)
