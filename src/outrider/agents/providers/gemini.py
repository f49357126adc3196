"""Gemini CLI. Started inside a repository it loads that repository's settings, so it starts outside."""

import json
import os
import re
from pathlib import Path

from outrider.agents.harness import Harness, McpServer, TakesSkills
from outrider.agents.provider import Event, Home, Launch, Provider, Transcript, folder_from, http_failure, naming_folder
from outrider.agents.providers.clouds import GOOGLE
from outrider.agents.records import RUN_SERVER, RUN_TOOL, AgentError, Failure, Task, Tokens
from outrider.base.config.settings import Tiers
from outrider.base.process import Ended
from outrider.base.text import decode

_READING = ["read_file", "list_directory", "glob", "grep_search"]
_TOOLS = {"none": [], "read": _READING, "write": [*_READING, "write_file", "replace"]}
_RULE = '[[rule]]\ntoolName = {}\ndecision = "{}"\npriority = {}\n'
_SETTINGS = (
    "settings.json",
    ".env",
    "GEMINI.md",
    "trustedFolders.json",
    "extensions",
    "policies",
    "commands",
    "skills",
)
_CLOUD_SETTING = re.compile(r'"selectedType"\s*:\s*"(vertex-ai|compute-default-credentials)"|GOOGLE_GENAI_USE_VERTEXAI')
# It exits with the HTTP status less 256, or with 41 if it has no login at all.
_BY_EXIT: dict[int, Failure] = {41: "auth", 145: "auth", 147: "auth", 148: "model_unavailable", 173: "usage_limit"}


class Gemini(Provider, TakesSkills):
    title = "Gemini CLI"
    program = "gemini"
    # Google has stopped serving this CLI to personal accounts.
    login = "set or correct GEMINI_API_KEY, or use Vertex AI; signing in with Google needs an organisation's licence"
    install = "npm install -g @google/gemini-cli"
    repository_files = r"gemini\.md|\.gemini/.*"
    home_variable = "GEMINI_CLI_HOME"
    session_variables = ("GEMINI_CLI", "GEMINI_CLI_TRUST_WORKSPACE")
    tiers = Tiers(a="pro", b="flash")
    context_tokens = 1_000_000
    run_tool = "mcp"

    def home(self) -> Home:
        folder = _folder()
        readable = [folder / name for name in _SETTINGS]
        variables = (
            r"GEMINI_\w+|GOOGLE_(API_KEY|GENAI_\w+|CLOUD_(PROJECT|PROJECT_ID|LOCATION)|(GEMINI|VERTEX)_BASE_URL)"
        )
        if _uses_the_cloud(folder):
            readable += GOOGLE.files(os.environ)
            variables += f"|{GOOGLE.variables}"
        return Home((folder,), tuple(readable), (folder / "tmp", folder / "history"), variables)

    def launch(self, task: Task, scratch: Path) -> Launch:
        policy, empty = scratch / "policy.toml", scratch / "start"
        allowed = _RULE.format(json.dumps(_TOOLS[task.access]), "allow", 950) if _TOOLS[task.access] else ""
        empty.mkdir()
        variables = {}
        if task.run_tool:
            allowed += _RULE.format(f'"{RUN_TOOL}"', "allow", 950) + f'mcpName = "{RUN_SERVER}"\n'
            _add_run_server(empty, task.run_tool.server, task.run_seconds)
            variables["GEMINI_CLI_TRUST_WORKSPACE"] = "true"  # `--skip-trust` comes too late for those settings
        policy.write_text(_RULE.format('"*"', "deny", 900) + allowed)
        # It splits its path options at commas, so these two are given from where it starts.
        folder = str(task.folder)
        if "," in folder:
            (scratch / "repository").symlink_to(folder)
            folder = "../repository"
        arguments = ["-o", "stream-json", "--skip-trust", "--admin-policy", f"../{policy.name}"]
        arguments += ["--allowed-mcp-server-names", RUN_SERVER if task.run_tool else "none", "-e", "none"]
        if task.access != "none":
            arguments.append(f"--include-directories={folder}")
        if model := self.model(task.tier):
            arguments.append(f"--model={model}")
        return Launch(arguments, empty, naming_folder(task), variables)

    def transcript(self) -> Transcript:
        return _GeminiTranscript()

    @staticmethod
    def harness(project: Path | None, server: McpServer) -> Harness:
        folder = project / ".gemini" if project else _folder()
        entry = {"command": server.command[0], "args": server.command[1:], "timeout": server.call_seconds * 1000}
        return Harness(folder / "skills", folder / "settings.json", "mcpServers", entry)


def _folder() -> Path:
    return folder_from(Gemini.home_variable, "") / ".gemini"


def _add_run_server(start: Path, command: list[str], seconds: int) -> None:
    """No flag adds a server, so it goes into the settings of the folder in which Gemini starts."""
    server = {"command": command[0], "args": command[1:], "timeout": seconds * 1000}
    (start / ".gemini").mkdir()
    (start / ".gemini/settings.json").write_text(json.dumps({"mcpServers": {RUN_SERVER: server}}))


def _uses_the_cloud(folder: Path) -> bool:
    if os.environ.get("GOOGLE_GENAI_USE_VERTEXAI"):
        return True
    files = filter(Path.is_file, (folder / "settings.json", folder / ".env"))
    return any(_CLOUD_SETTING.search(decode(file.read_bytes())) for file in files)


class _GeminiTranscript(Transcript):
    def __init__(self) -> None:
        super().__init__()
        self._said: list[str] = []
        self._tools: dict[str, str] = {}
        self._lacks_model = False

    def read_error(self, line: bytes) -> None:
        """Its events lack its retries and the type of an error. No model's text is logged there."""
        if re.match(rb"Attempt \d+ failed(?: with (?:status )?429|: .*Retrying after)", line):
            self.waits(decode(line))
        self._lacks_model |= bool(re.match(rb"Error when talking to .*\.json ModelNotFoundError", line))

    def event(self, event: Event) -> None:
        self.limit = None
        match event["type"]:
            case "message" if event["role"] == "assistant":
                self._said.append(str(event["content"]))
            case "tool_use":
                self._tools[event["tool_id"]] = event["tool_name"]
            case "tool_result":
                self._said.clear()
                if event["status"] == "error" and self._tools[event["tool_id"]] not in _READING:
                    self.refused.append(self._tools[event["tool_id"]])
            case "result":
                if event["status"] == "success":
                    self.text = "".join(self._said)
                else:
                    message = event.get("error", {}).get("message", "the model gave no answer")
                    is_bad_key = "API_KEY_INVALID" in message or "API key not valid" in message  # these come as 400
                    self.failure = http_failure(401 if is_bad_key else None, message)
                stats = event["stats"]
                read, cached = int(stats["input_tokens"]), int(stats.get("cached") or 0)
                # The total has the model's thoughts, which the output count lacks.
                output = max(int(stats["output_tokens"]), stats["total_tokens"] - read)
                self.tokens = Tokens(read - cached, cached, output)

    def answer(self, ended: Ended) -> str:
        try:
            return super().answer(ended)
        except AgentError as error:
            kind = "model_unavailable" if self._lacks_model else _BY_EXIT.get(ended.status, error.kind)
            raise AgentError(kind, str(error)) from None
