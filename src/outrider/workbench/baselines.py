"""The last few whole runs of the tests, kept on disk by all that decides their result."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from outrider.base.files import replace_file
from outrider.ecosystems.records import SuiteRun

_RUNS_KEPT = 8
_OLDEST_RUN = 7 * 86_400  # seconds


class Baselines:
    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._last: tuple[str, SuiteRun | None] = ("", None)
        self._seen_here: set[str] = set()

    def of(self, key: str, run_the_tests: Callable[[], SuiteRun], anew: bool = False) -> SuiteRun:
        """Tasks that need the same one wait for a single run. `anew` takes none that an earlier process made."""
        if (run := self.known(key)) and not anew:
            return run
        with self._lock:
            if not (run := self.known(key)) or (anew and key not in self._seen_here):
                self.remember(key, run := run_the_tests())
        return run

    def known(self, key: str) -> SuiteRun | None:
        if (last := self._last)[0] == key:
            return last[1]
        with suppress(OSError, msgspec.DecodeError):
            if time.time() - (path := self._folder / key).stat().st_mtime < _OLDEST_RUN:
                self._last = (key, run := msgspec.json.decode(path.read_bytes(), type=SuiteRun))
                return run
        return None

    def remember(self, key: str, run: SuiteRun) -> None:
        replace_file(self._folder / key, msgspec.json.encode(run).decode())
        self._last = (key, run)
        self._seen_here.add(key)
        with suppress(OSError):
            for old in sorted(self._folder.iterdir(), key=lambda path: path.stat().st_mtime_ns)[:-_RUNS_KEPT]:
                old.unlink()
