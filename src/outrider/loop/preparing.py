"""Set-up in a worktree. It has the network only on a tree that holds nothing unreviewed.

A changed manifest waits for the reviewer. But set-up may run any file of the project, so on an agent's other changes it
has only the rights of the tests, after it has run with the network on the base. If that fails, it waits too.
"""

import re
from collections.abc import Callable

from outrider.base.errors import OutriderError
from outrider.loop.lock_files.formats import is_lock_file
from outrider.loop.site import Site
from outrider.loop.worktrees import Worktree

_MANIFEST = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|(?:uv|poetry|pdm)\.toml|pipfile|(?:hatch|pdm)_build\.py"
    r"|[^/]*(?:requirements|constraints)[^/]*\.(?:txt|in)|requirements/[^/]+|environment\.ya?ml"
    r"|package\.json|pnpm-workspace\.yaml|\.pnpmfile\.[cm]js|binding\.gyp|cargo\.toml|build\.rs|go\.mod"
    r"|gemfile|[^/]+\.gemspec|composer\.json|pom\.xml|[^/]+\.gradle(?:\.kts)?|cmakelists\.txt|meson\.build)$",
    re.IGNORECASE,
)


class NoBaseline(OutriderError):
    """The tests can't be run even without the change."""


class Bench:
    """The worktree in which one tree after another is set up."""

    def __init__(self, site: Site, setup: str, name: str, base: str, approve: Callable[[], None] | None) -> None:
        """With `approve`, all trees but the base's are unreviewed until that has returned without an error."""
        self._site, self._setup, self._name, self._base, self._approve = site, setup, name, base, approve
        self._worktree: Worktree | None = None
        self._is_set_up = False
        self._has_run_unreviewed = False

    @property
    def worktree(self) -> Worktree:
        self._worktree = self._worktree or self._site.worktrees.add(self._name, self._base)
        return self._worktree

    def prepare(self, tree: str) -> str:
        """Why set-up failed; "" if it did not."""
        if self._setup and self._approve and (changes := self._site.objects.changes(self._base, tree)):
            if not any(self._steers_set_up(change.path) for change in changes) and self._works_offline(tree):
                return ""
            self._approve()
            self._approve = None
        return self._with_network(tree)

    def _steers_set_up(self, path: str) -> bool:
        return is_lock_file(path) or bool(_MANIFEST.search(path)) or path in self._setup

    def _works_offline(self, tree: str) -> bool:
        if not self._is_set_up and (fault := self._with_network(self._base)):
            raise NoBaseline(f"The tests can't be run at {self._base[:12]}, since {fault}")
        self.worktree.switch(tree)
        self._has_run_unreviewed = True
        return not self._site.runner(self.worktree).set_up(self._setup, network=False)

    def _with_network(self, tree: str) -> str:
        if self._has_run_unreviewed:  # that may have left anything among the installed packages
            self._worktree, self._has_run_unreviewed = None, False
        self.worktree.switch(tree)
        fault = self._site.runner(self.worktree).set_up(self._setup)
        self._is_set_up = not fault
        return fault


def agents_worktree(site: Site, setup: str, name: str, base: str, start: str) -> Worktree:
    """It holds `start`, but is set up at the base, as no reviewer has approved the start."""
    worktree = site.worktrees.add(name, base)
    site.runner(worktree).set_up(setup)
    if start != base:
        worktree.move_to(start)
    return worktree
