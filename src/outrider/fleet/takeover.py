"""Giving the tasks of a silent worker to others."""

import time

from dbos import DBOS

from outrider.base.progress import Say
from outrider.fleet.board import TASKS, Board, SlotNotice

_MOST_TAKERS = 6  # of one task, which may be what kills them
_LONGEST_COUNTED = 3  # seconds between two looks


class Lookout:
    """Silence counts only while it is watched, so neither an outage nor this machine's sleep makes anyone dead."""

    def __init__(self, board: Board, seconds: float, say: Say) -> None:
        self._board, self._seconds, self._say = board, seconds, say
        self._silences: dict[tuple[str, float], float] = {}  # by slot and last beat
        self._looked = time.monotonic()
        self.alive: list[SlotNotice] = []

    def look(self) -> None:
        earlier, self._silences = self._silences, {}
        slots, now = self._board.slots(), time.monotonic()
        passed, self._looked = min(now - self._looked, _LONGEST_COUNTED), now
        silences = {(slot.key, beat): earlier.get((slot.key, beat), -passed) + passed for slot, beat, _ in slots}
        if dead := [slot for slot, beat, _ in slots if silences[slot.key, beat] >= self._seconds]:
            self._board.strike_off([slot_notice.key for slot_notice in dead])
            for worker in sorted({slot_notice.worker for slot_notice in dead}):
                self._say(f"Worker {worker} has been silent for {self._seconds:g} s, so its tasks go to others.")
        self.alive = [slot for slot, _, _ in slots if slot not in dead]
        self._recover()
        self._silences = silences

    def _recover(self) -> None:
        """DBOS then refuses all that the former owner writes."""
        tasks = DBOS.list_workflows(queue_name=TASKS, status="PENDING", load_input=False, load_output=False)
        if {workflow.executor_id for workflow in tasks} <= {slot_notice.key for slot_notice in self.alive}:
            return
        enlisted = {slot.key for slot, _, _ in self._board.slots()}  # one may have come since
        orphans = [workflow for workflow in tasks if workflow.executor_id not in enlisted]
        if deadly := [
            workflow.workflow_id for workflow in orphans if (workflow.recovery_attempts or 0) >= _MOST_TAKERS
        ]:
            DBOS.cancel_workflows(deadly)
        DBOS.recover_workflows(sorted({workflow.executor_id or "" for workflow in orphans}))
