"""A run's clock and heartbeat, and whether it has been told to stop or has used up a budget."""

import threading
import time
from contextlib import suppress
from typing import Protocol

from outrider.base.clock import timestamp
from outrider.base.errors import OutriderError
from outrider.loop.crew import Crew
from outrider.loop.records import Run
from outrider.loop.statuses import Halt, Status
from outrider.loop.stopping import Flags
from outrider.loop.store import Store

_LOOK_SECONDS, _BEAT_SECONDS = 0.1, 2


class Limits(Protocol):
    """What planning needs to know of the run as a whole."""

    @property
    def seconds(self) -> float: ...

    @property
    def tokens(self) -> int: ...

    @property
    def jobs(self) -> int:
        """How many tasks may be under way at once."""

    @property
    def is_stopping(self) -> bool: ...

    def cap(self) -> Halt | None:
        """Why no agent may start."""


def time_cap(seconds: float, hours: float) -> Halt | None:
    return Halt(Status.TIME_CAP, f"the budget of {hours:g} hours is spent") if seconds >= hours * 3600 else None


class Watch:
    def __init__(self, store: Store, halt: threading.Event, crew: Crew, run: Run, flags: Flags) -> None:
        self._store, self._halt, self._crew, self._run, self._flags = store, halt, crew, run, flags
        self._began = time.monotonic() - run.seconds
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._keep_beating, daemon=True)

    def __enter__(self) -> "Watch":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def tokens(self) -> int:
        return self._crew.spending.total.counted

    @property
    def jobs(self) -> int:
        return self._run.options.jobs

    @property
    def is_stopping(self) -> bool:
        return self._halt.is_set() or bool(self._flags.raised())

    def cap(self) -> Halt | None:
        if self._crew.spending.is_exhausted or self._crew.spending.is_out_of_money:
            return self._crew.budget_cap()
        return time_cap(self.seconds, self._run.options.budget_hours)

    def wait(self, until: float) -> None:
        """By the wall clock, which goes on while the machine sleeps. A stop or a cap cuts it short."""
        while (left := until - time.time()) > 0 and not self.is_stopping and not self.cap():
            time.sleep(min(left, _LOOK_SECONDS))

    def beat(self) -> None:
        self._store.update(self._run, seconds=round(self.seconds, 3), heartbeat=timestamp())

    def _keep_beating(self) -> None:
        while not self._ended.wait(_BEAT_SECONDS):
            with suppress(OutriderError):  # the run itself meets and reports a broken database
                self.beat()
