"""The tracker that the config asks for."""

from collections.abc import Callable

from outrider.base.config.settings import TrackerSettings
from outrider.base.repository import Repository
from outrider.tracker.base import Tracker
from outrider.tracker.github.issues import GitHubTracker
from outrider.tracker.local import LocalTracker

_KINDS: dict[str, type[Tracker]] = {"local": LocalTracker, "github": GitHubTracker}


def tracker_for(
    repository: Repository, settings: TrackerSettings, warn: Callable[[str], None] = lambda _: None
) -> Tracker:
    """It asks no server."""
    return _KINDS[settings.kind](repository, settings, warn)
