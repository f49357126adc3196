"""The tracker that the config asks for."""

from collections.abc import Callable

from outrider.base.config.settings import TrackerSettings
from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.tracker.base import Tracker
from outrider.tracker.github.client import OFFLINE
from outrider.tracker.github.issues import GitHubTracker
from outrider.tracker.local import LocalTracker


def tracker_for(
    repository: Repository,
    settings: TrackerSettings,
    warn: Callable[[str], None] = lambda _: None,
    *,
    internet: bool = True,
) -> Tracker:
    """It asks no server yet. Without `internet` it never will: it reads its last copy, and refuses all else."""
    if settings.kind == "github":
        return GitHubTracker(repository, settings, warn, internet)
    return LocalTracker(repository, settings, warn)


def is_offline(settings: TrackerSettings, internet: bool) -> bool:
    """Whether the tracker is on a server that may not be asked."""
    return settings.kind == "github" and not internet


def require_writable(settings: TrackerSettings, internet: bool) -> None:
    """Lets a command that will write to the tracker refuse before it spends anything."""
    if is_offline(settings, internet):
        raise UsageError(OFFLINE)
