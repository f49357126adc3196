"""A worker's process, which runs one task at a time. It is ended, and never mended, when its tasks were taken over.

Its orders are the first line of its input. Each later line is its worker's heartbeat, and the end tells it to leave.
If it leaves for a reason of its own, it prints that as a halt.
"""

import os
import signal
import sys
import threading
import traceback
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from dbos import DBOS
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy.exc import SQLAlchemyError

from outrider.agents.roster import Roster
from outrider.base.config.settings import Settings
from outrider.base.errors import OutriderError
from outrider.base.text import printable, shorten, well_formed
from outrider.checks.records import Commands, SuiteRun
from outrider.checks.running import Halted
from outrider.fleet import kits
from outrider.fleet.benches import bench_for
from outrider.fleet.board import TASKS, Board, SlotNotice
from outrider.fleet.clones import Unfetched
from outrider.fleet.joining import join, open_task_queue
from outrider.fleet.metering import Meter
from outrider.fleet.records import UNFETCHED
from outrider.loop.crew import Crew
from outrider.loop.database import VERSION, Database
from outrider.loop.tasks.jobs import AnyJob, Define, Halt, Research, Result
from outrider.loop.tasks.performing import Step, perform
from outrider.loop.workflows import Host, hosting

_BEAT_SECONDS, _LEAVING_SECONDS = 1, 15
_ENDING_SECONDS = 0.04  # for DBOS to record that a task has ended
_REPOSITORIES_REMEMBERED = 32


class SlotOrders(Struct, frozen=True, kw_only=True):
    """They come through a pipe, so that no environment or command line has the database's login."""

    database: str
    worker: str
    settings: Settings
    unconfined: bool
    is_quiet: bool  # its coordinator says all that it would


class Slot(Host):
    def __init__(self, orders: SlotOrders) -> None:
        self._orders, self._board = orders, Board(Database(orders.database), self._say)
        self._notice = SlotNotice(
            key=uuid.uuid4().hex,
            worker=orders.worker,
            version=VERSION,
            agents=tuple(Roster(orders.settings, Path.cwd()).in_use),
            confined=not orders.unconfined,
        )
        self._is_heard, self._is_leaving, self._halt = threading.Event(), threading.Event(), threading.Event()
        self._fleet = ""  # whose task it has
        self._meter: Meter | None = None
        self._known_runs: dict[str, dict[tuple[str, Commands], SuiteRun]] = {}
        self._last_word: Halt | None = None

    def serve(self) -> Halt | None:
        threading.Thread(target=self._listen, daemon=True).start()
        with hosting(self):
            try:
                self._board.patiently(self._board.exists, self._is_leaving)
                join(self._board, self._notice.key, TASKS, self._notice)
                open_task_queue()
            except Halted:
                return None
            except SQLAlchemyError as error:
                return Halt("error", self._board.database.trouble(error))
            while not self._is_leaving.wait(_BEAT_SECONDS):
                self._board.attempt(self._beat)
            DBOS.destroy(workflow_completion_timeout_sec=_LEAVING_SECONDS)
        with suppress(SQLAlchemyError):
            self._board.strike_off([self._notice.key])
        return self._last_word

    def leave(self, *_: object) -> None:
        """Its task is halted, and gives back the work done so far."""
        self._is_leaving.set()
        self._halt.set()

    def perform(self, job: AnyJob, step: Step) -> Result:
        self._halt = halt = threading.Event()
        if self._is_leaving.is_set():
            halt.set()
        kit = kits.kit_of(job)
        self._fleet, self._notice = kit.account.fleet, replace(self._notice, task=job.id, repository=kit.source.name)
        self._say(f"{kit.source.name}: {job.id} begins.")
        try:
            result = self._perform(job, kit, step, halt)
        except SQLAlchemyError:
            raise
        except Unfetched as error:  # the coordinator could, so the fault is likely this worker's
            halted = Halt(UNFETCHED, f"On {self._orders.worker}: {error}")
            result = Result(verdict="halted", halt=Halt("operator_stop") if halt.is_set() else halted)
        except Exception as error:
            reason = str(error) if isinstance(error, OutriderError) else "".join(traceback.format_exception(error))
            result = Result(verdict="fault", reason=well_formed(f"On {self._orders.worker}: {reason}"))
            result = Result(verdict="halted", halt=Halt("operator_stop")) if halt.is_set() else result
        finally:
            self._fleet, self._notice = "", replace(self._notice, task="", repository="")
        why = shorten(result.halt.detail if result.halt else result.reason.partition("\n\n")[0], 200)
        self._say(f"{kit.source.name}: {job.id} ends ({result.verdict}). {why}".rstrip())
        if result.halt and result.halt.status in ("usage_limit", "agents_unavailable", UNFETCHED):
            self._last_word = result.halt
            self._is_leaving.set()
        elif not self._is_leaving.is_set():
            threading.Timer(_ENDING_SECONDS, DBOS.wake_queue, [TASKS]).start()
        return result

    def _perform(self, job: AnyJob, kit: kits.Kit, step: Step, halt: threading.Event) -> Result:
        settings, said = kits.settings_on_a_worker(kit.settings, self._orders.settings), list[str]()
        self._meter = meter = Meter(self._board, self._notice.key, kit, halt)
        with bench_for(kit, settings, said.append, halt) as site:
            site.is_confined, site.known_runs = not self._orders.unconfined, self._runs_of(kit.source.key)
            kits.unpack(job, kit.state, site.repository)
            if not isinstance(job, Define) and not (isinstance(job, Research) and job.is_survey):
                job = replace(job, commands=site.commands_at(kit.commands_at))

            def with_receipt(work: Callable[[], Result]) -> Result:
                result = work()
                self._board.patiently(meter.send)
                return replace(result, receipt=kits.receipt_for(job, kit.state, site.repository, said))

            crew = Crew(site, kit.account.fleet, kit.share, meter)
            return perform(site, crew, job, lambda name, work: step(name, lambda: with_receipt(work)))

    def _runs_of(self, repository: str) -> dict[tuple[str, Commands], SuiteRun]:
        self._known_runs[repository] = self._known_runs.pop(repository, {})
        for old in list(self._known_runs)[:-_REPOSITORIES_REMEMBERED]:
            del self._known_runs[old]
        return self._known_runs[repository]

    def _beat(self) -> None:
        is_heard, halt, fleet = self._is_heard.is_set(), self._halt, self._fleet
        self._is_heard.clear()
        if self._meter:
            self._meter.send()
        if not self._board.beat(self._notice, is_heard):
            self._say("This worker was taken for dead, so others have its task.")
            self.leave()
        elif fleet and self._board.is_halted(fleet):
            halt.set()

    def _listen(self) -> None:
        for _ in sys.stdin.buffer:
            self._is_heard.set()
        self.leave()

    def _say(self, message: str) -> None:
        if not self._orders.is_quiet:
            with suppress(OSError):
                sys.stderr.write(f"{printable(message)}\n")


def main() -> None:
    slot = Slot(msgspec.json.decode(sys.stdin.buffer.readline(), type=SlotOrders))
    signal.signal(signal.SIGTERM, slot.leave)
    try:
        with suppress(OSError):  # its worker may be gone
            os.write(1, msgspec.json.encode(slot.serve()))
    except Exception:
        traceback.print_exc()
    os._exit(0)  # in an outage, DBOS's threads would try for ever


if __name__ == "__main__":
    main()
