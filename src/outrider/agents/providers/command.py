"""Any program: the prompt on standard input, the answer on standard output."""

import json
import os
import re
from pathlib import Path

from outrider.agents.provider import Home, Launch, Provider, Transcript
from outrider.agents.records import AgentError, Task
from outrider.base.config.settings import AgentSettings
from outrider.base.process import Ended
from outrider.base.text import decode

_USAGE_LIMIT = 75


class Command(Provider):
    login = "log its program in"
    version_probe = ()
    run_tool = "variable"

    def __init__(self, name: str, settings: AgentSettings, root: Path) -> None:
        super().__init__(name, settings)
        program = settings.command[0]
        self.program = str(root / os.path.expanduser(program)) if "/" in program else program
        self.install = f"correct agents.{name}.command"

    def home(self) -> Home:
        return Home(variables=re.escape(self.settings.key_env))

    def launch(self, task: Task, scratch: Path) -> Launch:
        variables = {"OUTRIDER_ROLE": task.role, "OUTRIDER_ACCESS": task.access, "OUTRIDER_TIER": task.tier}
        if task.schema:
            variables["OUTRIDER_SCHEMA"] = json.dumps(task.schema)
        if model := self.model(task.tier):
            variables["OUTRIDER_MODEL"] = model
        if task.run_tool:
            variables["OUTRIDER_RUN"] = str(task.run_tool.program)
        return Launch(list(self.settings.command[1:]), task.folder, task.prompt, variables)

    def transcript(self) -> Transcript:
        return _CommandTranscript()


class _CommandTranscript(Transcript):
    most_bytes = 8 * 1024 * 1024

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[bytes] = []

    def read(self, line: bytes) -> None:
        self._lines.append(line)

    def read_error(self, line: bytes) -> None:
        if b"Read-only file system" in line and not self.refused:
            self.refused.append("a write")

    def answer(self, ended: Ended) -> str:
        if ended.status == _USAGE_LIMIT:
            raise AgentError("usage_limit", f"it ended with status {_USAGE_LIMIT}")
        self.text = decode(b"\n".join(self._lines))
        return super().answer(ended)
