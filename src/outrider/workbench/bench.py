"""Where a repository's code runs: in worktrees, away from the user's checkout."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from outrider.base import git
from outrider.base.config.settings import Settings
from outrider.base.confinement import Profile, require_confinement
from outrider.base.folders import cache_folder
from outrider.base.repository import Repository
from outrider.ecosystems.records import Commands
from outrider.workbench.baselines import Baselines
from outrider.workbench.detecting import commands_at
from outrider.workbench.filters import Filters
from outrider.workbench.objects import Objects
from outrider.workbench.running import Machine, Runner
from outrider.workbench.worktrees import Worktree, Worktrees


class Workbench:
    def __init__(self, repository: Repository, objects: Objects, settings: Settings, halt: threading.Event) -> None:
        self.repository, self.objects, self.settings = repository, objects, settings
        self.checkout = repository.primary
        self.halt = halt  # ends all agents and tests at once
        self.worktrees = Worktrees(objects, self.checkout, repository.loop_folder / "trees")
        self.filters = Filters(objects, self.checkout)
        self.baselines = Baselines()
        self.is_confined = False
        self._caches = (cache_folder() / "loops" / repository.loop_folder.name).resolve()
        self._view: Worktree | None = None
        self._viewed = ""  # the commit
        self._view_lock = threading.Lock()

    @cached_property
    def hooks_folder(self) -> Path:
        named = git.users_hooks_path(self.checkout)
        return Path(os.path.normpath(self.checkout / named)) if named else self.objects.git_folder / "hooks"

    def confine(self, unconfined: bool) -> None:
        require_confinement(self.settings.confinement, unconfined)
        self.is_confined = not unconfined

    def commands_at(self, commit: str) -> Commands:
        return commands_at(self.objects, commit, self.settings.loop, self.checkout)

    def runner(self, worktree: Worktree, git_access: Profile | None = None) -> Runner:
        """Without `git_access`, git's data can only be read."""
        loop, confinement = self.settings.loop, self.settings.confinement
        machine = Machine(loop, self.checkout, self._caches, confinement, self.is_confined, self.halt.is_set)
        return Runner(machine, worktree.folder, git_access or worktree.git_access)

    def worktree_for_an_agent(self, name: str, setup: str, base: str, start: str) -> Worktree:
        """It holds `start`, but is set up at the base, as no reviewer has approved the start."""
        worktree = self.worktrees.add(name, base)
        self.runner(worktree).set_up(setup)
        if start != base:
            worktree.move_to(start)
        return worktree

    @contextmanager
    def view(self, commit: str) -> Iterator[Path]:
        """A worktree that is only read. It is always the same one, so that its index stays warm."""
        with self._view_lock:
            if not self._view:
                self._view = self.worktrees.add("view", commit)
            elif commit != self._viewed or not self.is_confined:  # an unconfined reader may have written
                self._viewed = ""
                self._view.move_to(commit)
            self._viewed = commit
            yield self._view.folder

    def close_view(self) -> None:
        if self._view:
            self.worktrees.remove(self._view)
            self._view = None
