"""Joining a fleet's database, as its coordinator and its workers both do."""

from contextlib import ExitStack

from dbos import DBOS

from outrider.base.locks import FolderLock
from outrider.fleet.board import TASKS, Board, SlotNotice

_POLL_SECONDS = 0.4


def join(board: Board, executor: str, queue: str, slot: SlotNotice | None = None) -> None:
    """It takes work from that queue alone. A slot is enlisted first, or its task would count as an orphan."""
    with ExitStack() as stack:
        if file := board.database.file:  # SQLite does not make those wait that would make the same tables
            stack.enter_context(FolderLock(file.parent)).take(alone=True)
        board.create()
        if slot:
            board.enlist(slot)
        board.database.launch(executor, queues=[queue])


def open_task_queue() -> None:
    DBOS.register_queue(TASKS, worker_concurrency=1, polling_interval_sec=_POLL_SECONDS, on_conflict="always_update")
