"""Checking for a writing agent and a git identity before a run."""

from collections.abc import Callable, Iterable
from pathlib import Path

from outrider.agents.roster import Roster
from outrider.base import git
from outrider.base.config.settings import Settings
from outrider.base.errors import UsageError


def require_all(needs: Iterable[Callable[[], object]]) -> None:
    """One error names all that is missing."""
    missing = []
    for require in needs:
        try:
            require()
        except UsageError as error:
            missing.append(str(error))
    if missing:
        raise UsageError(" ".join(missing))


def require_a_writer(settings: Settings, root: Path, say: Callable[[str], None]) -> None:
    roster = Roster(settings, root)
    for notice in roster.notices():
        say(notice)
    if not any("write" in provider.accesses for provider in roster.in_use.values()):
        raise UsageError("No agent that can edit files is in use: `outrider doctor` shows how to add one.")


def require_identity(root: Path) -> None:
    if not git.identity(root):
        raise UsageError("Git has no identity to commit with: set user.name and user.email with `git config`.")
