"""Where a repository's code runs: in worktrees, away from the user's checkout."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from outrider.base import git
from outrider.base.config.settings import Settings
from outrider.base.confinement import Allowance, Profile, require_confinement
from outrider.base.locks import FolderLock
from outrider.base.progress import Say
from outrider.base.repository import Repository
from outrider.ecosystems.records import Commands
from outrider.workbench.baselines import Baselines
from outrider.workbench.detecting import Detector
from outrider.workbench.filters import Filters
from outrider.workbench.lending import included_files
from outrider.workbench.objects import Objects
from outrider.workbench.pruning import USED, prune
from outrider.workbench.running import Machine, Runner
from outrider.workbench.surroundings import surroundings_of
from outrider.workbench.worktrees import Worktree, Worktrees


class Workbench:
    def __init__(
        self, repository: Repository, objects: Objects, settings: Settings, halt: threading.Event, say: Say
    ) -> None:
        self.repository, self.objects, self.settings, self.say = repository, objects, settings, say
        self.checkout = repository.primary
        self.halt = halt  # ends all agents and tests at once
        self.worktrees = Worktrees(objects, self.checkout, repository.loop_folder / "trees")
        self.slots = Worktrees(objects, self.checkout, repository.loop_cache / "slots")
        self.filters = Filters(objects, self.checkout)
        self.detector = Detector(repository, objects, settings.loop)
        self.baselines = Baselines(repository.loop_cache / "runs")
        self.is_confined = False
        self.may_fetch_tools = False  # those that the project pins, and its set-up does not install
        self.built_only_online: set[Commands] = set()  # their set-up has failed without the network
        self._cache_lock = FolderLock(repository.loop_cache)
        self._surroundings: dict[Commands, str] = {}
        self._said: set[str] = set()
        self._view: Worktree | None = None
        self._view_name, self._viewed = "view", ""  # and the commit
        self._view_lock = threading.Lock()

    @cached_property
    def hooks_folder(self) -> Path:
        named = git.users_hooks_path(self.checkout)
        return Path(os.path.normpath(self.checkout / named)) if named else self.objects.git_folder / "hooks"

    def confine(self, unconfined: bool) -> None:
        require_confinement(self.settings.confinement, unconfined)
        self.get_ready(is_confined=not unconfined)

    def get_ready(self, is_confined: bool) -> None:
        """Before any of the repository's code runs. From now on, nobody prunes its caches."""
        self.is_confined, cache, loop = is_confined, self.repository.loop_cache, self.settings.loop
        prune(cache, loop.cache_days, loop.cache_gb * 1e9)
        self._cache_lock.take(alone=False)
        (cache / USED).touch()

    @cached_property
    def machine(self) -> Machine:
        loop, caches = self.settings.loop, self.repository.loop_cache
        allowance = Allowance.of("loop", self.checkout, self.settings.confinement, loop)
        included = tuple(included_files(self.repository))
        return Machine(loop, self.checkout, caches, allowance, included, self.is_confined, self.halt.is_set, self.say)

    def surroundings(self, commands: Commands) -> str:
        if commands not in self._surroundings:
            self._surroundings[commands] = surroundings_of(self.machine, commands, self.objects.git_folder)
        return self._surroundings[commands]

    def runner(
        self, worktree: Worktree, commands: Commands, git_access: Profile | None = None, seconds: int = 0
    ) -> Runner:
        """Without `git_access`, git's data can only be read. `seconds` brings the deadline of the tests nearer."""
        machine, loop = self.machine, self.settings.loop
        if 0 < seconds < loop.test_timeout_sec:
            machine = machine._replace(settings=replace(loop, test_timeout_sec=seconds))
        return Runner(machine, commands, worktree.folder, git_access or worktree.git_access)

    def work_beside_a_loop(self, name: str) -> None:
        """Its worktrees then lie where a loop neither uses nor clears them. Slots are shared, by their locks."""
        self.worktrees = Worktrees(self.objects, self.checkout, self.repository.loop_folder / name)
        self._view_name = f"view-of-{name}"

    def say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self.say(message)

    @contextmanager
    def view(self, commit: str) -> Iterator[Path]:
        """A worktree that is only read. It is always the same one, so that its index stays warm."""
        with self._view_lock:
            if not self._view:
                self._view = self.worktrees.add(self._view_name, commit)
            elif commit != self._viewed or not self.is_confined:  # an unconfined reader may have written
                self._viewed = ""
                self._view.move_to(commit)
            self._viewed = commit
            yield self._view.folder

    def close(self) -> None:
        self.close_view()
        self._cache_lock.release()

    def close_view(self) -> None:
        if self._view:
            self.worktrees.remove(self._view)
            self._view = None
