"""A worker's process, which runs one task at a time. It is ended, and never mended, when its tasks were taken over.

Its orders are the first line of its input. Each later line is its worker's heartbeat, and the end tells it to leave.
It prints a `Parting` as it goes.
"""

import os
import signal
import sys
import threading
import time
import traceback
import uuid
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec
from dbos import DBOS
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy.exc import SQLAlchemyError

from outrider.agents.roster import Roster
from outrider.base.clock import doubled
from outrider.base.config.settings import Settings
from outrider.base.errors import OutriderError
from outrider.base.secrets import masked
from outrider.base.text import printable, shorten, well_formed
from outrider.fleet import kits
from outrider.fleet.board import TASKS, Board, SlotNotice
from outrider.fleet.joining import join, open_task_queue
from outrider.fleet.logins import LoginReceiver
from outrider.fleet.metering import Meter
from outrider.fleet.performer import KitPerformer
from outrider.loop.crew import LONGEST_GUESS
from outrider.loop.database import VERSION, Database
from outrider.loop.statuses import Halt, Status, Verdict
from outrider.loop.tasks.jobs import Research, Result, Trial
from outrider.loop.workflows import Host, Parcel, Reply, Step, hosting
from outrider.workbench.running import Halted

_BEAT_SECONDS, _LEAVING_SECONDS = 1, 15
_ENDING_SECONDS = 0.04  # for DBOS to record that a task has ended
_QUICK_SECONDS, _LONGEST_REST = 60, 60


class SlotOrders(Struct, frozen=True, kw_only=True):
    """They come through a pipe, so that no environment or command line has the database's login."""

    database: str
    worker: str
    settings: Settings
    unconfined: bool
    is_quiet: bool  # its coordinator says all that it would
    rests: int = 0  # that the slots before it took in a row


class Parting(Struct, frozen=True):
    halt: Halt | None = None  # if it left for a reason of its own
    rests: int = 0


class Slot(Host[kits.Kit, kits.Receipt]):
    parcel_type, reply_type = Parcel[kits.Kit], Reply[kits.Receipt]

    def __init__(self, orders: SlotOrders) -> None:
        self._orders, self._board = orders, Board(Database(orders.database), self._say)
        self._logins = LoginReceiver(self._board)
        self._notice = SlotNotice(
            key=uuid.uuid4().hex,
            worker=orders.worker,
            version=VERSION,
            agents=tuple(Roster(orders.settings, Path.cwd()).in_use),
            confined=not orders.unconfined,
            public_key=self._logins.public_key,
        )
        self._is_heard, self._is_leaving, self._halt = threading.Event(), threading.Event(), threading.Event()
        self._fleet = ""  # whose task it has
        self._meter: Meter | None = None
        self._performer = KitPerformer(orders.settings, is_confined=not orders.unconfined)
        self._last_word: Halt | None = None
        self._is_dismissed, self._rests = threading.Event(), orders.rests

    def serve(self) -> Parting:
        threading.Thread(target=self._listen, daemon=True).start()
        with hosting(self):
            try:
                self._board.patiently(self._board.exists, self._is_leaving)
                join(self._board, self._notice.key, TASKS, self._notice)
                open_task_queue()
            except Halted:
                return Parting()
            except SQLAlchemyError as error:
                return Parting(Halt(Status.ERROR, self._board.database.trouble(error)))
            while not self._is_leaving.wait(_BEAT_SECONDS):
                self._board.attempt(self._beat)
            DBOS.destroy(workflow_completion_timeout_sec=_LEAVING_SECONDS)
        if is_resting := (halt := self._last_word) and halt.status != Status.AGENTS_UNAVAILABLE:
            self._rest(halt)
        with suppress(SQLAlchemyError):
            self._board.strike_off([self._notice.key])
        return Parting(halt, self._rests + 1 if is_resting else 0)

    def leave(self, *_: object) -> None:
        """Its task is halted, and gives back the work done so far."""
        for event in (self._is_dismissed, self._is_leaving, self._halt):
            event.set()

    def perform(self, parcel: Parcel[kits.Kit], step: Step[kits.Receipt]) -> Reply[kits.Receipt]:
        self._halt = halt = threading.Event()
        if self._is_leaving.is_set():
            halt.set()
        job, kit, began = parcel.job, parcel.kit, time.monotonic()
        self._fleet, self._notice = kit.account.fleet, replace(self._notice, task=job.id, repository=kit.source.name)
        self._say(f"{kit.source.name}: {job.id} begins.")
        try:
            self._meter = Meter(self._board, self._notice.key, kit, halt)
            source = self._logins.with_login(kit.source, self._fleet, kit.settings.fleet.takeover_sec, halt)
            reply = self._performer.perform(job, replace(kit, source=source), step, self._meter, halt)
        except (OutriderError, OSError, Halted) as error:  # the coordinator could clone it, so the fault may be here
            stopped = Result.halted(Halt(Status.OPERATOR_STOP))
            reply = Reply(stopped) if halt.is_set() else self._bounced(Status.UNPREPARED, str(error))
        except Exception as error:
            reply = Reply(Result(verdict=Verdict.FAULT, reason=well_formed("".join(traceback.format_exception(error)))))
        finally:
            self._fleet, self._notice = "", replace(self._notice, task="", repository="")
        is_first_task = isinstance(job, Trial) or (isinstance(job, Research) and job.is_survey)
        if reply.result.verdict == Verdict.FAULT and is_first_task and time.monotonic() - began < _QUICK_SECONDS:
            reply = self._bounced(Status.UNFIT, reply.result.reason)
        result = reply.result
        why = shorten(result.halt.detail if result.halt else result.reason.partition("\n\n")[0], 200)
        self._say(f"{kit.source.name}: {job.id} ends ({result.verdict}). {why}".rstrip())
        self._go_on(result.halt, is_in_the_way=self._orders.worker in kit.not_meant_for)
        return reply

    def _bounced(self, status: Status, reason: str) -> Reply[kits.Receipt]:
        halt = Halt(status, well_formed(f"On {self._orders.worker}: {reason}"))
        return Reply(Result.halted(halt), kits.Receipt(bounced_by=self._orders.worker))

    def _go_on(self, halt: Halt | None, is_in_the_way: bool) -> None:
        """One that fails at once is always the first to be free, and would take a task from the others for ever."""
        status = halt.status if halt else ""
        if status in (Status.USAGE_LIMIT, Status.AGENTS_UNAVAILABLE) or (
            is_in_the_way and status in (Status.UNFIT, Status.UNPREPARED)
        ):
            self._last_word = halt
            self._is_leaving.set()
        elif not self._is_leaving.is_set():
            self._rests = 0
            threading.Timer(_ENDING_SECONDS, DBOS.wake_queue, [TASKS]).start()

    def _rest(self, halt: Halt) -> None:
        """Under a new name, so that a task which it took at the last moment is an orphan."""
        until = time.time() + doubled(1, self._rests, _LONGEST_REST)
        if halt.status == Status.USAGE_LIMIT:  # a new slot does not know how often that was met, and guesses too low
            guess = doubled(self._orders.settings.loop.limit_wait_sec, self._rests, LONGEST_GUESS)
            until = max(halt.until, time.time() + (guess if self._rests else 0))
            _narrate(f"Waiting until {datetime.fromtimestamp(until):%Y-%m-%d %H:%M:%S}: {halt.detail}.")
        old, self._notice = self._notice.key, replace(self._notice, key=uuid.uuid4().hex, resting_for=halt.detail)
        with suppress(Halted):
            self._board.patiently(lambda: self._board.enlist(self._notice), self._is_dismissed)
            self._board.patiently(lambda: self._board.strike_off([old]), self._is_dismissed)
        while (left := until - time.time()) > 0 and not self._is_dismissed.wait(min(left, _BEAT_SECONDS)):
            self._board.attempt(lambda: self._board.beat(self._notice, is_heard=True))

    def _beat(self) -> None:
        is_heard, halt, fleet = self._is_heard.is_set(), self._halt, self._fleet
        self._is_heard.clear()
        if self._meter:
            self._meter.beat()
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
            _narrate(message)


def _narrate(message: str) -> None:
    with suppress(OSError):
        sys.stderr.write(f"{printable(masked(message))}\n")


def main() -> None:
    slot = Slot(msgspec.json.decode(sys.stdin.buffer.readline(), type=SlotOrders))
    signal.signal(signal.SIGTERM, slot.leave)
    try:
        with suppress(OSError):  # its worker may be gone
            os.write(1, msgspec.json.encode(slot.serve()))
    except Exception:
        sys.stderr.write(masked(traceback.format_exc()))
    os._exit(0)  # in an outage, DBOS's threads would try for ever


if __name__ == "__main__":
    main()
