"""Running calls at once, and waiting for them."""

import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from outrider.agents.asking import Call
from outrider.agents.records import AgentError
from outrider.explore.notes import Answer

T = TypeVar("T", bound=Answer)

_LEAST_WAIT_SECONDS = 60
_TICK_SECONDS = 0.2


class Wave:
    """Once the first is done, the others get `merge_wait_ms` more; if that is None, as long again or a minute."""

    def __init__(self, calls: Mapping[str, Call], merge_wait_ms: int | None, tick: Callable[[], None]) -> None:
        self._calls, self.merge_wait_ms, self._tick = calls, merge_wait_ms, tick

    @contextmanager
    def running(self, kind: type[T]) -> Iterator[Iterator[tuple[str, T | AgentError]]]:
        """Gives each key with its answer or failure, as they come. Leaving the block ends what still runs."""
        with ThreadPoolExecutor(max(1, len(self._calls))) as pool:
            try:
                yield self._results({pool.submit(call.record, kind): key for key, call in self._calls.items()})
            finally:
                self._stop("the exploration was interrupted")

    def _results(self, waiting: dict["Future[T]", str]) -> Iterator[tuple[str, T | AgentError]]:
        started, last_moment = time.monotonic(), None
        while waiting:
            for future in wait(waiting, _TICK_SECONDS, FIRST_COMPLETED).done:
                try:
                    result: T | AgentError = future.result()
                except AgentError as error:
                    result = error
                if last_moment is None and not isinstance(result, AgentError):
                    if self.merge_wait_ms is None:
                        self.merge_wait_ms = round(1000 * max(_LEAST_WAIT_SECONDS, time.monotonic() - started))
                    last_moment = time.monotonic() + self.merge_wait_ms / 1000
                yield waiting.pop(future), result
            if last_moment is not None and time.monotonic() >= last_moment:
                self._stop(f"it had not answered {(self.merge_wait_ms or 0) / 1000:g} s after the first explorer")
            self._tick()

    def _stop(self, reason: str) -> None:
        for call in self._calls.values():
            call.stop(reason)
