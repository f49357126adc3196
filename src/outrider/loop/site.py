"""One repository on this machine, with all that it takes to run its code away from the user's checkout."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from outrider.base import git
from outrider.base.config import settings_for
from outrider.base.config.settings import Settings
from outrider.base.confinement import Profile, require_confinement
from outrider.base.errors import UsageError
from outrider.base.folders import cache_folder
from outrider.base.remotes import Login
from outrider.base.repository import Repository
from outrider.checks.records import Checked, Commands, SuiteRun
from outrider.checks.running import Machine, Runner
from outrider.loop.detecting import commands_at
from outrider.loop.objects import Objects
from outrider.loop.records import Run, Sandbox
from outrider.loop.refs import Refs
from outrider.loop.store import Store
from outrider.loop.worktrees import Worktree, Worktrees
from outrider.tracker.choice import require_writable, tracker_for
from outrider.tracker.github.issues import GitHubTracker

Say = Callable[[str], None]


class Site:
    def __init__(
        self,
        folder: Path,
        say: Say,
        settings: Settings | None = None,
        login: Login | None = None,
        halt: threading.Event | None = None,
        *,
        internet: bool = True,
    ) -> None:
        """With `settings`, no config is read. Without `internet`, a tracker on a forge is read from its last copy."""
        git_folder = git.locate(folder).git_folder
        if not git_folder:
            raise UsageError(f"{folder.resolve()} is not in a git repository: run this in one.")
        self.repository, self.say = Repository.at(folder), say
        self.checkout = self.repository.primary
        self.settings = settings or settings_for(self.repository, say)
        self.folder = self.repository.loop_folder
        self._name = self.folder.name
        self.store, self.objects = Store(self.repository), Objects(git_folder)
        self.tracker = tracker_for(self.repository, self.settings.tracker, say, internet=internet)
        self.worktrees = Worktrees(self.objects, self.checkout, self.folder / "trees")
        self.refs = Refs(self.objects, self.worktrees, self.checkout, login)
        self.halt = halt or threading.Event()  # ends all agents and tests at once
        if isinstance(self.tracker, GitHubTracker):
            self.tracker.client.halt = self.halt
        self.is_confined = False
        self.has_signing_failed = False  # unattended, so that it is not worth waiting for again
        self.known_runs: dict[tuple[str, Commands], SuiteRun] = {}  # by tree
        self.known_checks: dict[tuple[str, Commands], Checked] = {}  # by a module's tree
        self.baseline_lock = threading.Lock()
        self._view: Worktree | None = None
        self._view_lock = threading.Lock()

    def sandboxes(self) -> list[Sandbox]:
        """Those made with another tracker have other issues under the same numbers, and wait for it."""
        return [sandbox for sandbox in self.store.all(Sandbox) if sandbox.tracker == self.tracker.name]

    def go_offline(self) -> None:
        """From now on git reaches only remotes in folders. With a tracker on a forge, no work can be done so."""
        require_writable(self.settings.tracker, internet=False)
        self.refs.internet = False

    def confine(self, unconfined: bool) -> None:
        require_confinement(self.settings.confinement, unconfined)
        self.is_confined = not unconfined

    def confine_as_before(self, sandbox: Sandbox, unconfined: bool) -> None:
        """Code that the operator let run unconfined may do so again."""
        run = self.store.last(Run, sandbox)
        self.confine(unconfined or bool(run and run.options.unconfined))

    def commands_at(self, commit: str) -> Commands:
        return commands_at(self.objects, commit, self.settings.loop, self.checkout)

    def runner(self, worktree: Worktree, for_hooks: Profile | None = None) -> Runner:
        caches = (cache_folder() / "loops" / self._name).resolve()
        machine = Machine(
            self.settings.loop, self.checkout, caches, self.settings.confinement, self.is_confined, self.halt.is_set
        )
        return Runner(machine, worktree.folder, for_hooks)

    @contextmanager
    def view(self, commit: str) -> Iterator[Path]:
        """A worktree that is only read. It is always the same one, so that its index stays warm."""
        with self._view_lock:
            self._view = self._view or self.worktrees.add("view", commit)
            self._view.move_to(commit)
            yield self._view.folder

    def close_view(self) -> None:
        if self._view:
            self.worktrees.remove(self._view)
            self._view = None
