"""Sending hunters into one area after another, until none is left or a budget is spent."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress

from outrider.agents.panel import Panel
from outrider.agents.records import OUT_OF_REACH, AgentError
from outrider.base.text import shorten
from outrider.base.wording import counted
from outrider.discover.ground import Ground
from outrider.discover.memory import ID_LENGTH
from outrider.discover.records import Dropped, Proposal, Research
from outrider.researchers.hunt.aids import aids_for
from outrider.researchers.hunt.areas import Agenda, Area
from outrider.researchers.hunt.book import Book
from outrider.researchers.hunt.checks.offline import OfflineSuite
from outrider.researchers.hunt.checks.reproducing import Reproduced, Reproducer
from outrider.researchers.hunt.examining import Examiner
from outrider.researchers.hunt.hunter import Hunter
from outrider.researchers.hunt.memory import Memory
from outrider.researchers.hunt.rechecking import recheck
from outrider.researchers.hunt.records import SOURCE, Quest, Unproven
from outrider.researchers.hunt.scope import Scope
from outrider.researchers.hunt.skeptic import ruled_on
from outrider.workbench.running import Halted

_MOST_FAILURES = 3  # in a row


class Party:
    def __init__(self, ground: Ground, panel: Panel, scope: Scope, book: Book, quest: Quest) -> None:
        self._ground, self._panel, self._scope, self._book, self._quest = ground, panel, scope, book, quest
        self._say, self._lock = ground.bench.say, threading.Lock()
        self.new: list[Proposal] = []  # that have survived
        self.dropped: list[Dropped] = []
        self.areas = self.definitions = self.definitions_left = 0
        self._claims = self._started = self._under_way = self._failures_in_a_row = 0
        self._failures: list[str] = []
        self._notes: list[str] = []
        self._tokens_before, self._usd_before = panel.spending.total.counted, panel.spending.bill.usd
        self._ending = ""  # why no more hunters start

    def look_at_earlier_findings(self) -> None:
        """Each must still fail, and have a skeptic's word on the code as it is."""
        recheck(self._ground, self._scope, self._book)
        for proposal in self._book.open() if self._panel.agents else ():
            has_failed_here = proposal.reproduction and proposal.reproduction.commit == self._ground.head
            if proposal.agent and proposal.verdict != "survived" and has_failed_here:
                self._ask_the_skeptic(proposal, None)

    def hunt(self) -> Research:
        began, quest, bench = time.monotonic(), self._quest, self._ground.bench
        aids = aids_for(self._ground, quest.internet)
        agenda = Agenda(*self._scope.leads(aids.complaints), self._scope.files, Memory(bench.repository), quest)
        hunter, areas = Hunter(self._ground, self._panel, self._scope, aids, quest.prompt), agenda.areas()
        try:
            with self._panel.pool(quest.jobs) as pool:
                for worker in [pool.submit(self._work, hunter, agenda, areas) for _ in range(quest.jobs)]:
                    worker.result()
        finally:
            self.definitions, self.definitions_left = agenda.size, agenda.left
        ending = [self._ending] if self._ending and agenda.left else []
        notes = (*self._scope.notes(), *aids.notes, *self._notes, *ending)
        seconds = round(time.monotonic() - began, 2)
        if self._failures:
            return Research("failed", self._claims, seconds, self._failures[-1], notes)
        return Research("ok", self._claims, seconds, notes=notes)

    def _work(self, hunter: Hunter, agenda: Agenda, areas: Iterator[Area]) -> None:
        with suppress(Halted):
            while area := self._next(areas):
                try:
                    self._hunt_in(area, hunter)
                except AgentError as error:
                    self._note_failure(area, error)
                    if error.kind not in (*OUT_OF_REACH, "budget") and not self._ground.bench.halt.is_set():
                        agenda.put_last(area)
                else:
                    with self._lock:
                        agenda.tick_off(area, self._ground.head)
                        self.areas, self._failures_in_a_row = self.areas + 1, 0
                finally:
                    with self._lock:
                        self._under_way -= 1

    def _next(self, areas: Iterator[Area]) -> Area | None:
        with self._lock:
            self._ending = self._ending or self._reason_to_stop()
            if self._ending or not (area := next(areas, None)):
                return None
            self._started, self._under_way = self._started + 1, self._under_way + 1
            return area

    def _reason_to_stop(self) -> str:
        quest, spending = self._quest, self._panel.spending
        if self._ground.bench.halt.is_set() or self._panel.halted.is_set():
            return "It was stopped."
        if quest.areas is not None and self._started >= quest.areas:
            return "It has hunted as many areas as it may."
        if time.monotonic() > quest.deadline:
            return "Its time is spent."
        # A hunter that is cut off by the budget has cost its tokens for nothing.
        spent = spending.total.counted
        usual = (spent - self._tokens_before) / self._started if self.areas else 0
        if 0 < spending.limit < spent + usual * (1 + self._under_way / 2):
            return "The tokens that are left would not pay for another area."
        paid = spending.bill.usd
        usual = (paid - self._usd_before) / self._started if self.areas else 0
        if spending.limit_usd and spending.limit_usd < paid + usual * (1 + self._under_way / 2):
            return "The money that is left would not pay for another area."
        return ""

    def _hunt_in(self, area: Area, hunter: Hunter) -> None:
        self._say(f"Hunting in {area.title} ({area.lens}).")
        known, kept = self._book.known(), list[tuple[Proposal, Reproduced]]()
        with OfflineSuite.with_a_short_deadline(self._ground) as suite:
            catches = hunter.hunt(area, known, suite)
            if catches:
                self._say(f"Checking {counted(len(catches), 'claim')} about {area.title}.")
            examiner = Examiner(Reproducer(self._ground, self._scope.files, suite), self._book, area)
            for catch in catches:
                try:
                    kept.append(examiner.examine(catch, [proposal for proposal, _ in kept]))
                except Unproven as why:
                    self._drop(why.check, str(why), catch.claim.title)
        with self._lock:
            self._claims += len(catches)
        with self._panel.pool(min(len(kept), self._quest.jobs)) as pool:
            list(pool.map(lambda pair: self._ask_the_skeptic(*pair), kept))

    def _ask_the_skeptic(self, proposal: Proposal, seen: Reproduced | None) -> None:
        """Without an answer the finding waits in the store, for the next hunt."""
        try:
            proposal = ruled_on(proposal, seen, self._panel, self._scope.files)
        except AgentError as error:
            self._notes.append(f"No skeptic has ruled on {proposal.fingerprint[:ID_LENGTH]} ({error}).")
            return
        self._book.put(proposal)
        if proposal.verdict == "survived":
            self.new.append(proposal)
            self._say(f"Found {proposal.fingerprint[:ID_LENGTH]}: {proposal.title}")
        else:
            self._drop("verify", f"refuted: {proposal.reason}", proposal.title, proposal.fingerprint)

    def _drop(self, check: str, reason: str, title: str, fingerprint: str = "") -> None:
        clean = self._scope.files.cleaner.text
        self.dropped.append(Dropped(check, clean(reason), shorten(clean(title), 200), SOURCE, fingerprint))

    def _note_failure(self, area: Area, error: AgentError) -> None:
        """The area is not ticked off."""
        with self._lock:
            if error.kind == "budget":
                self._ending = (
                    "Its money is spent." if self._panel.spending.is_out_of_money else "Its tokens are spent."
                )
            elif not self._ground.bench.halt.is_set():
                self._failures.append(str(error))
                self._failures_in_a_row += 1
                self._say(f"The hunter in {area.title} failed ({error}).")
                if error.kind in OUT_OF_REACH or self._failures_in_a_row >= _MOST_FAILURES:
                    self._ending = "Its hunters keep failing."
