"""Waiting for tasks to end. One query asks for all visits, so the cost of that does not grow with their number."""

import threading
from collections.abc import Collection

from dbos import DBOS

ENDED = ["SUCCESS", "ERROR", "CANCELLED"]


class Awaited:
    def __init__(self) -> None:
        self._events: dict[str, threading.Event] = {}
        self._lock = threading.Lock()

    def wait(self, tasks: Collection[str]) -> None:
        """Until one of them has ended."""
        event = threading.Event()
        with self._lock:
            self._events |= dict.fromkeys(tasks, event)
        event.wait()
        with self._lock:
            for task in tasks:
                del self._events[task]

    def look(self) -> None:
        with self._lock:
            events = dict(self._events)
        if events:
            for workflow in DBOS.list_workflows(
                workflow_ids=[*events], status=ENDED, load_input=False, load_output=False
            ):
                events[workflow.workflow_id].set()
