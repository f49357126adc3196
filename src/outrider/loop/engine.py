"""Running the workflows of one repository's loop, all in this process."""

import hashlib
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, SetWorkflowID, WorkflowHandle
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.schema import DropSchema

from outrider.loop.database import VERSION, Database
from outrider.loop.records import Run
from outrider.loop.statuses import Halt
from outrider.loop.workflows import POLL_SECONDS, Host, halt_in, hosting, round_workflow


class Engine:
    def __init__(self, run: str) -> None:
        self._run = run

    def recovered(self, serial: int) -> WorkflowHandle[str] | None:
        """The workflow that was under way when the process died. Launching has started it again."""
        name = f"{self._run}-{serial}"
        return DBOS.retrieve_workflow(name) if DBOS.get_workflow_status(name) else None

    def start(self, serial: int, turn: str) -> WorkflowHandle[str]:
        with suppress(SQLAlchemyError):  # after an outage, the next round prunes them
            if earlier := DBOS.list_workflows(load_input=False, load_output=False):
                DBOS.delete_workflows([workflow.workflow_id for workflow in earlier])
        with SetWorkflowID(f"{self._run}-{serial}"):
            return DBOS.start_workflow(round_workflow, self._run, turn)

    def outcome(self, handle: WorkflowHandle[str]) -> Halt | None:
        return halt_in(handle.get_result(polling_interval_sec=POLL_SECONDS))


class _InFiles:
    def __init__(self, folder: Path, run: Run) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder, self._name = folder, f"workflows-{run.key}-{VERSION}.db"

    def launch(self, threads: int) -> None:
        self.forget(but=self._name)
        database = Database.at(self._folder / self._name)
        try:
            database.launch(threads=threads)
        except SQLAlchemyError:  # it was killed while it made its tables
            DBOS.destroy()
            self.forget()
            database.launch(threads=threads)

    def forget(self, but: str = "") -> None:
        for path in self._folder.glob("workflows-*"):
            if not (but and path.name.startswith(but)):
                path.unlink()


class _InSchemas:
    """With a schema of its own, no fleet's worker on the same server takes its tasks."""

    def __init__(self, folder: Path, run: Run, database: Database) -> None:
        self._database, self._prefix = database, f"loop_{_mark(f'{socket.gethostname()} {folder}')}_"
        self._name = self._prefix + _mark(f"{run.key} {VERSION}")

    def launch(self, threads: int) -> None:
        self.forget(but=self._name)
        with self._database.required():
            self._database.launch(schema=self._name, threads=threads)

    def forget(self, but: str = "") -> None:
        with suppress(SQLAlchemyError), self._database.engine.begin() as db:
            for name in sa.inspect(db).get_schema_names():
                if name.startswith(self._prefix) and name != but:
                    db.execute(DropSchema(name, cascade=True))


def _mark(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


@contextmanager
def engine(folder: Path, run: Run, host: Host[Any, Any]) -> Iterator[Engine]:
    """Each run and version has its own checkpoints. Without them, unfinished tasks are queued again from `state.db`."""
    database = Database.configured()
    checkpoints = _InSchemas(folder, run, database) if database else _InFiles(folder, run)
    with hosting(host):
        checkpoints.launch(threads=2 * run.options.jobs + 4)  # else their number creeps up, and each keeps memory
        DBOS.register_queue(host.queue, worker_concurrency=run.options.jobs)
        yield Engine(run.key)
    checkpoints.forget()
