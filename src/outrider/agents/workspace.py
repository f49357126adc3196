"""The temporary folder of one run's calls, and how they are confined."""

import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from outrider.agents.copies import Copy
from outrider.base import confinement
from outrider.base.config.settings import ConfinementSettings
from outrider.base.confinement import Profile
from outrider.base.confinement.trees import View, git_data, view_of
from outrider.base.folders import state_folder
from outrider.base.repository import Repository

_DEFAULTS = ConfinementSettings()


class Workspace:
    """It is removed when its `with` block ends, or by the calls' keepers if Outrider is killed."""

    def __init__(
        self,
        settings: ConfinementSettings = _DEFAULTS,
        unconfined: bool = False,  # the user's flag, without which none of a repository's code runs unconfined
        should_stop: Callable[[], bool] = lambda: False,  # ends all that runs in it
    ) -> None:
        self.settings, self.should_stop = settings, should_stop
        self.is_confined = settings.enabled and not unconfined and not confinement.why_unavailable()
        self.may_run_code = self.is_confined or unconfined
        self._temporary = tempfile.TemporaryDirectory(prefix="outrider-", ignore_cleanup_errors=True)
        self.folder = Path(self._temporary.name).resolve()
        self._copies: dict[Path, Copy] = {}
        self._views: dict[Path, View] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self._temporary.cleanup()

    def scratch(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def view(self, root: Path) -> View:
        """For confined readers, who share it. A worktree of the loop's has no file of the user's, and needs no copy."""
        with self._lock:
            if root not in self._views:
                checkout = Repository.at(root).primary
                if root != checkout and root.is_relative_to(state_folder().resolve()):
                    view = View(root, Profile(readable=(root,), mirrors={checkout: root}) + git_data(root))
                else:
                    view = view_of(root, self.scratch() / root.name, writable=False)
                self._views[root] = view._replace(profile=view.profile + Profile(hidden=(checkout,)))
            return self._views[root]

    def copy(self, root: Path) -> Copy:
        """For an unconfined reader. Those of a large tree share one, until it has been changed."""
        with self._lock:
            last = self._copies.get(root)
            if not last or not last.is_shared or last.is_spoilt:
                self._copies[root] = Copy(root, self.scratch() / root.name)
            return self._copies[root]
