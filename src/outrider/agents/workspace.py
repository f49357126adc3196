"""The temporary folder of one run's calls."""

import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from outrider.agents.copies import Copy
from outrider.base import confinement


class Workspace:
    """It is removed when its `with` block ends, or by the calls' keepers if Outrider is killed."""

    def __init__(self, confine: bool = True, should_stop: Callable[[], bool] = lambda: False) -> None:
        self.should_stop = should_stop  # ends all that runs in it
        self.is_confined = confine and not confinement.why_unavailable()
        self._temporary = tempfile.TemporaryDirectory(prefix="outrider-", ignore_cleanup_errors=True)
        self.folder = Path(self._temporary.name).resolve()
        self._copies: dict[Path, Copy] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self._temporary.cleanup()

    def scratch(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def copy(self, root: Path) -> Copy:
        """Readers of a large tree share one, until it has been changed."""
        with self._lock:
            last = self._copies.get(root)
            if not last or not last.is_shared or last.is_spoilt:
                self._copies[root] = Copy(root, self.scratch() / root.name)
            return self._copies[root]
