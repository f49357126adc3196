"""The coordinator: it grants tokens, queues a visit for each grant, and takes in the visits that have ended."""

import re
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial

from dbos import DBOS, SetWorkflowID, WorkflowStatus

from outrider.base.errors import OutriderError
from outrider.fleet import shares
from outrider.fleet.awaiting import ENDED, Awaited
from outrider.fleet.board import TASKS
from outrider.fleet.campaign import Campaign, book_stragglers, notice_of
from outrider.fleet.joining import open_task_queue
from outrider.fleet.kits import Kit, Receipt
from outrider.fleet.records import Member
from outrider.fleet.takeover import Lookout
from outrider.fleet.visit import Visit
from outrider.fleet.worker import Worker
from outrider.loop.database import VERSION
from outrider.loop.statuses import Halt, Status
from outrider.loop.workflows import ROUND, Host, Parcel, Planner, Reply, halt_in, round_workflow

_TICK_SECONDS, _LOOK_SECONDS, _HALTING_SECONDS, _LONELY_SECONDS = 0.25, 1, 15, 5
_AWAITING_SECONDS, _LOST_SECONDS = 0.1, 3
_SPARE_VISITS = 16  # that may be cloning, beside those that keep the slots busy
_MOST_STUCK, _STUCK_SECONDS = 100, 10  # clones that take so long are not counted among them
# Tasks, by their ids. Before an opening one, nothing of its round has been paid for.
_ANY, _NO_MERGE, _OPENING = map(re.compile, (r".*", r"(?!.*-merge-).*", r"trial|survey|handoff|research"))


def visits_queue(run: str) -> str:
    return f"fleet-visits-{run}"


def discard_workflows(run: str, but: str = "") -> None:
    found = DBOS.list_workflows(workflow_id_prefix=f"{run}/", load_input=False, load_output=False)
    if ids := [workflow.workflow_id for workflow in found if not (but and workflow.workflow_id.startswith(but))]:
        DBOS.delete_workflows(ids)


class Coordinator(Host[Kit, Receipt]):
    queue = TASKS
    parcel_type, reply_type = Parcel[Kit], Reply[Receipt]

    def __init__(self, campaign: Campaign) -> None:
        self._campaign, self._store, self._board = campaign, campaign.store, campaign.board
        self._lookout = Lookout(self._board, campaign.settings.fleet.takeover_sec, campaign.say)
        self._visits: dict[str, Visit] = {}
        self._awaited, self._at_once = Awaited(), 0
        self._halted_at = self._lonely_since = 0.0
        self._is_lonely = False
        self._ended = threading.Event()
        self._outcome: Halt | Exception = Halt(Status.ERROR)

    def planner_for(self, turn: str) -> Planner[Kit, Receipt]:
        return self._visits.setdefault(turn, Visit(self._campaign, turn))

    def halt(self) -> Halt | None:
        """Past the time or the money, approved work still merges, if there is anyone to gate it."""
        campaign = self._campaign
        capped = campaign.cap()
        is_hopeless = (capped or campaign.is_stopping) and not campaign.slots
        return Halt(Status.OPERATOR_STOP) if campaign.halt.is_set() or is_hopeless else capped

    def why_called_off(self) -> Halt | None:
        return self.halt() or (Halt(Status.OPERATOR_STOP) if self._campaign.is_stopping else None)

    def before_waiting(self, tasks: Collection[str]) -> None:
        self._awaited.wait(tasks)

    def run(self, own_worker: Worker) -> Halt:
        """DBOS has been launched. Its calls wait out an outage, so they are left to a thread that can be abandoned."""
        campaign, told_at = self._campaign, time.monotonic()
        self._spawn(self._direct)
        with own_worker:
            while not self._ended.wait(_TICK_SECONDS):
                if own_worker.failure:
                    campaign.halt.set()
                if not campaign.halt.is_set():
                    told_at = time.monotonic()
                elif time.monotonic() - told_at > (_LOST_SECONDS if self._board.is_cut_off else 3 * _HALTING_SECONDS):
                    self._store.update_run(status=Status.OPERATOR_STOP)
                    raise OutriderError("Stopped without the database's answer: the same command goes on from here.")
        if isinstance(ending := self._outcome, Exception):
            raise ending
        is_failed = own_worker.failure and ending.status == Status.OPERATOR_STOP
        return Halt(Status.AGENTS_UNAVAILABLE, own_worker.failure) if is_failed else ending

    def _direct(self) -> None:
        campaign, board = self._campaign, self._board
        on_board = book_stragglers(self._store, board)
        elsewhere = sum(max(0, member.spent - on_board.get(key, 0)) for key, member in self._store.members.items())
        allowance = campaign.orders.options.budget_tokens - elsewhere
        board.patiently(campaign.count_earlier_money)
        board.patiently(lambda: board.open(notice_of(self._store.run, self._members()), allowance))
        board.patiently(lambda: discard_workflows(campaign.key, but=campaign.prefix))
        board.patiently(open_task_queue)
        board.patiently(self._look)
        with self._every(_LOOK_SECONDS, self._look), self._every(_AWAITING_SECONDS, self._awaited.look):
            self._queue([member for member in self._members() if member.ceiling])
            while not (ending := self._tick()):
                time.sleep(_TICK_SECONDS)
        book_stragglers(self._store, board)
        self._outcome = ending
        self._ended.set()

    def _spawn(self, work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except Exception as error:  # the run would wait for ever without it
                self._outcome = error
                self._ended.set()

        (thread := threading.Thread(target=guarded, daemon=True)).start()
        return thread

    def _members(self) -> list[Member]:
        return list(self._store.members.values())

    def _tick(self) -> Halt | None:
        campaign, now = self._campaign, time.time()
        for workflow in DBOS.list_workflows(name=ROUND, status=ENDED, workflow_id_prefix=campaign.prefix):
            self._take_in(workflow)
        members, ending = self._members(), Halt(Status.OPERATOR_STOP) if campaign.is_stopping else campaign.cap()
        if not ending and (given := shares.grants(campaign.orders.options.budget_tokens, members, now)):
            spent = {member.key: member.spent for member in members}
            self._store.update_all(
                {key: {"ceiling": spent[key] + n, "status": Status.WAITING} for key, n in given.items()}
            )
            self._queue([self._store.members[key] for key in given])
        elif not any(member.ceiling for member in members):
            if not any(member.is_open for member in members):
                return Halt(Status.DONE)
            if ending or shares.is_spent(members, now):
                spent_in_all, budget = sum(member.spent for member in members), campaign.orders.options.budget_tokens
                return ending or Halt(
                    Status.TOKEN_CAP, f"{spent_in_all:,} of the budget of {budget:,} tokens are spent"
                )
        return None

    def _queue(self, members: list[Member]) -> None:
        """A visit that is there already is not queued again."""
        queue = visits_queue(self._campaign.key)

        def enqueue(member: Member) -> None:
            with SetWorkflowID(self._campaign.workflow_of(member)):
                DBOS.enqueue_workflow(queue, round_workflow, self._campaign.key, member.key)

        for member in members:
            self._board.patiently(partial(enqueue, member))
            DBOS.wake_queue(queue)

    def _take_in(self, workflow: WorkflowStatus) -> None:
        key = workflow.workflow_id.removeprefix(self._campaign.prefix).partition("/")[0]
        if workflow.workflow_id == self._campaign.workflow_of(self._store.members[key]):
            broken = Halt(Status.ERROR, f"Its workflow ended as {workflow.status} ({type(workflow.error).__name__}).")
            visit = self._visits.pop(key, None) or Visit(self._campaign, key)
            visit.leave(halt_in(str(workflow.output)) if workflow.status == "SUCCESS" else broken)
        self._board.patiently(lambda: DBOS.delete_workflows([workflow.workflow_id], delete_children=True))
        DBOS.wake_queue(visits_queue(self._campaign.key))

    @contextmanager
    def _every(self, seconds: float, look: Callable[[], None]) -> Iterator[None]:
        ended = threading.Event()

        def keep_looking() -> None:
            while not ended.wait(seconds):
                self._board.attempt(look)

        thread = self._spawn(keep_looking)
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def _look(self) -> None:
        campaign = self._campaign
        run = self._store.update_run(seconds=round(campaign.seconds, 3))
        self._lookout.look()
        campaign.count_money()
        able = [slot for slot in self._lookout.alive if slot.version == VERSION]
        campaign.slots, campaign.workers = (
            sum(not slot.resting_for for slot in able),
            {slot.worker for slot in able},
        )
        campaign.logins.send_to(able)
        stuck = sum(time.monotonic() - since > _STUCK_SECONDS for since in list(campaign.cloning.values()))
        self._board.post(notice_of(run, self._members()), campaign.halt.is_set())
        self._mind_the_workers()
        if (at_once := _SPARE_VISITS + 2 * campaign.slots + min(stuck, _MOST_STUCK)) != self._at_once:
            DBOS.register_queue(
                visits_queue(campaign.key),
                worker_concurrency=at_once,
                polling_interval_sec=_LOOK_SECONDS,
                on_conflict="always_update",
            )
            self._at_once = at_once
        if halt := self.halt():
            self._call_off(_NO_MERGE if halt.status in (Status.TIME_CAP, Status.COST_CAP) else _ANY)
        elif campaign.is_stopping:
            self._call_off(_OPENING)

    def _mind_the_workers(self) -> None:
        campaign = self._campaign
        if campaign.workers or campaign.orders.jobs:
            self._lonely_since, self._is_lonely = 0, False
            return
        self._lonely_since = self._lonely_since or time.monotonic()
        if not self._is_lonely and time.monotonic() - self._lonely_since > _LONELY_SECONDS:
            self._is_lonely, others = True, sorted({slot.version for slot in self._lookout.alive})
            why = f"The workers have Outrider {', '.join(others)}, not {VERSION}" if others else "No worker is there"
            campaign.say(f"{why}, so tasks wait: `outrider worker` starts one.")

    def _call_off(self, which: re.Pattern[str]) -> None:
        """Tasks that no worker has begun. One that has is given a while to hand back its work."""
        if self._campaign.halt.is_set():
            self._halted_at = self._halted_at or time.monotonic()
        is_late = self._halted_at and time.monotonic() - self._halted_at > _HALTING_SECONDS
        tasks = DBOS.list_workflows(
            queue_name=TASKS,
            status=["ENQUEUED", "PENDING"] if is_late else "ENQUEUED",
            workflow_id_prefix=self._campaign.prefix,
            load_input=False,
            load_output=False,
        )
        if ids := [
            workflow.workflow_id for workflow in tasks if which.fullmatch(workflow.workflow_id.rpartition("/")[2])
        ]:
            DBOS.cancel_workflows(ids)
