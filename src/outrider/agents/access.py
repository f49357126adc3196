"""Giving one call just the access that its task has: its folder, its environment and its confinement."""

import os
import re
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from outrider.agents.copies import Copy
from outrider.agents.provider import Provider
from outrider.agents.records import AgentError, Task
from outrider.agents.roster import CLIS
from outrider.agents.workspace import Workspace
from outrider.base import git
from outrider.base.config.settings import AgentSettings
from outrider.base.confinement import Profile, confined, without_credentials
from outrider.base.process import Program

# Markers of the CLI that started Outrider, trust that would spread, and what another call was told.
_NOT_INHERITED = re.compile(
    r"CLAUDECODE|CLAUDE_CODE_ENTRYPOINT|GEMINI_CLI|GEMINI_CLI_TRUST_WORKSPACE|CODEX_THREAD_ID|OPENCODE|OPENCODE_PID"
    r"|OPENCODE_PERMISSION|OLDPWD|OUTRIDER_(ROLE|ACCESS|TIER|SCHEMA|MODEL)"
)


class Enclosure:
    """`program` starts the agent; `folder` is where it finds the repository."""

    def __init__(self, agent: Provider, task: Task, workspace: Workspace) -> None:
        if not (executable := agent.executable()):
            raise AgentError("missing", f"{agent.program} was not found")
        scratch, is_confined = workspace.scratch(), workspace.is_confined
        self._agent, self._task, self._scratch = agent, task, scratch
        self._home = agent.home()
        self.copy: Copy | None = None
        self.folder = task.folder
        if task.access == "none":
            (folder := scratch / "empty").mkdir()
            self.folder = folder
        elif task.access == "read" and agent.has_tools and not (is_confined or agent.has_sandbox):
            self.copy = workspace.copy(task.folder)
            self.folder = self.copy.folder
        (scratch / "tmp").mkdir()
        launch = agent.launch(replace(task, folder=self.folder), scratch)
        own = {"TMPDIR": str(scratch / "tmp"), "PWD": str(launch.folder), **launch.variables}
        if task.access == "write":  # even unconfined, a `git push` then goes nowhere
            own["GIT_ALLOW_PROTOCOL"] = ""
        command = [executable, *launch.arguments]
        if self.copy:
            command = list(map(self.copy.counterpart, command))
        if is_confined and agent.has_tools:
            command = confined(command, launch.folder, self._profile())
        self.program = Program(command, launch.folder, self._inherited() | own, launch.stdin.encode(errors="replace"))

    def _inherited(self) -> dict[str, str]:
        kept = re.compile("|".join([self._home.variables, *self._agent.settings.pass_env]))
        environment = without_credentials(os.environ, kept)
        return {name: value for name, value in environment.items() if not _NOT_INHERITED.fullmatch(name)}

    def _profile(self) -> Profile:
        agent, task, home = self._agent, self._task, self._home
        state = [*home.state, *(Path(os.path.expanduser(each)) for each in agent.settings.writable)]
        for folder in state:
            with suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        others = [kind(name, AgentSettings()) for name, kind in CLIS.items() if not isinstance(agent, kind)]
        hidden = [login for other in others for login in other.home().logins] if home.logins else []
        writable, read_only = [self._scratch, *state], [*home.settings]
        (writable if task.access == "write" else read_only).append(task.folder)
        # Only Outrider commits, and a work tree's `.git` file says where a commit would go.
        read_only += [task.folder / ".git", *filter(None, [git.locate(task.folder).git_folder])]
        key_file = os.environ.get("GOOGLE_APPLICATION_CREDENTIALS") if home.cloud else None
        kept = [*home.cloud, *state, *([Path(key_file)] if key_file else [])]
        return Profile(writable, read_only, hidden, kept, agent.has_sandbox)
