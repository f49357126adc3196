"""Running a shell script as a project's check, under real confinement."""

import os

from outrider.base.config.settings import ConfinementSettings, LoopSettings
from outrider.base.confinement import Allowance
from outrider.base.confinement.trees import git_data
from outrider.ecosystems.records import Commands
from outrider.workbench.running import Machine, Runner

SECRET = "DUMMY-SECRET"


def executable(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def reading(*paths):
    """A script that prints the first line of each file that it can read, and needs no program."""
    return "".join(f"(read -r line < '{path}'; echo \"$line\") 2> /dev/null; " for path in paths) + "true"


class Bench:
    """A user's checkout, and a worktree of it such as the loop makes."""

    def __init__(self, repo, sealed, monkeypatch):
        self.repo, self.home, self.worktree = repo, sealed / "home", sealed / "outrider/worktrees/1"
        self._caches, self._monkeypatch = sealed / "outrider/caches", monkeypatch
        repo.git("worktree", "add", "-q", "--detach", self.worktree)

    def on_path(self, *folders):
        self._monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.environ["PATH"]]))

    def runner(self, **settings):
        loop, root = LoopSettings(**settings), self.repo.root
        allowance = Allowance.of("loop", root, ConfinementSettings(), loop)
        machine = Machine(loop, root, self._caches, allowance, (), True, bool, print)
        return Runner(machine, Commands(loop.setup or "", loop.test), self.worktree, git_data(self.worktree))

    def check(self, script, **settings):
        """The script lies in a file, since a command may read the files that it names."""
        (self.worktree / "check.sh").write_text(script)
        return self.runner(**settings).check("/bin/sh check.sh")
