"""Giving one call just the access that its task has: its folder, its environment and its confinement."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from msgspec.structs import replace

from outrider.agents.copies import Copy
from outrider.agents.provider import Provider
from outrider.agents.providers.table import CLIS
from outrider.agents.records import AgentError, Task
from outrider.agents.run_tool import service
from outrider.agents.workspace import Workspace
from outrider.base.confinement import Allowance, Profile, confined
from outrider.base.confinement.commands import named_by
from outrider.base.confinement.trees import git_data
from outrider.base.confinement.variables import inherited
from outrider.base.confinement.withheld import likely_withheld
from outrider.base.process import Program
from outrider.base.repository import Repository

_NOT_INHERITED = {name for cli in CLIS.values() for name in cli.session_variables}


class Enclosure:
    """`program` starts the agent; `folder` is where it finds the repository. `arguments` replace its usual ones."""

    def __init__(self, agent: Provider, task: Task, workspace: Workspace, arguments: list[str] | None = None) -> None:
        if not (executable := agent.executable()):
            raise AgentError("missing", f"{agent.program} was not found")
        self._agent, self._home, self._scratch = agent, agent.home(), workspace.scratch()
        self._checkout = Repository.at(task.folder).primary
        self._allowance = Allowance.of(f"agents.{agent.name}", self._checkout, workspace.settings, agent.settings)
        self.copy: Copy | None = None
        self.folder, tree = self._place(task, workspace)
        (self._scratch / "tmp").mkdir()
        run_tool = service.install(self._scratch / "run-tool") if task.run_command else None
        self._task = replace(task, folder=self.folder, run_tool=run_tool)
        launch = agent.launch(self._task, self._scratch)
        is_confined = workspace.is_confined and agent.has_tools
        if is_confined and sys.platform == "darwin":  # Seatbelt does not nest
            launch = agent.without_own_sandbox(launch)
        environment = self._inherited() | {"TMPDIR": str(self._scratch / "tmp"), "PWD": str(launch.folder)}
        environment |= launch.variables
        if task.access == "write":  # even unconfined, a `git push` then goes nowhere
            environment["GIT_ALLOW_PROTOCOL"] = ""
        command = [executable, *(launch.arguments if arguments is None else arguments)]
        if self.copy:
            command = list(map(self.copy.counterpart, command))
        self.program = Program(command, launch.folder, environment, launch.stdin.encode(errors="replace"))
        self._words = [executable, *agent.settings.command[1:], *self._home.commands]
        self._given = environment
        self._profile: Profile | None = None
        if is_confined:
            is_in_checkout = task.folder == self._checkout
            self._profile = tree + self._own_files() + named_by(self._words, self._checkout, relative=is_in_checkout)
            if run_tool:
                self._profile += named_by([service.INTERPRETER], self._checkout, relative=False)
            self.program = confined(self.program, self._profile, self._scratch, network=True, nests=agent.has_sandbox)

    def serving_commands(self) -> AbstractContextManager[None]:
        """The agent's run tool works within this block, if it has one."""
        if not (self._task.run_tool and self._task.run_command):
            return nullcontext()
        return service.serving(self._task.run_tool, self._task.run_command, self.folder)

    def likely_withheld(self, output: str) -> str:
        return likely_withheld(output, self._words, self._given, self._profile, self._allowance.table)

    def _place(self, task: Task, workspace: Workspace) -> tuple[Path, Profile]:
        """Where it works, and what it sees there if it is confined."""
        checkout = Profile(hidden=(self._checkout,))
        if task.access == "none":
            (empty := self._scratch / "empty").mkdir()
            return empty, checkout
        if not self._agent.has_tools:
            return task.folder, checkout
        if task.access == "write":
            # Only Outrider commits, so git's data stays read-only.
            own = Profile(writable=(task.folder,), mirrors={self._checkout: task.folder})
            return task.folder, (checkout + own + git_data(task.folder)) if workspace.is_confined else own
        if workspace.is_confined:
            return workspace.view(task.folder)
        self.copy = workspace.copy(task.folder)
        return self.copy.folder, checkout

    def _inherited(self) -> dict[str, str]:
        environment = inherited(self._allowance.variables, self._home.variables)
        return {name: value for name, value in environment.items() if name not in _NOT_INHERITED}

    def _own_files(self) -> Profile:
        home, allowed = self._home, self._allowance.profile
        for folder in (*home.state, *allowed.writable):
            with suppress(OSError):
                if not os.path.lexists(folder):
                    folder.mkdir(mode=0o700, parents=True)
        return Profile(readable=home.settings, writable=home.state, hidden=home.history) + allowed
