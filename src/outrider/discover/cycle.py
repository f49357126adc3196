"""One research cycle, step by step: research, deduplication, the stages, and filing."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from outrider.agents.panel import Panel
from outrider.agents.workspace import Workspace
from outrider.base.cleaning import Cleaner
from outrider.base.config import Config, load_config
from outrider.base.config.settings import Settings
from outrider.base.errors import GuardError, OutriderError, UsageError
from outrider.base.repository import Repository
from outrider.base.text import well_formed
from outrider.discover import filing, memory, research
from outrider.discover.accounts import keep_account
from outrider.discover.convening import convene
from outrider.discover.filters.constitution import constitution_text
from outrider.discover.filters.dedup import deduplicate
from outrider.discover.filters.rank import Scoring
from outrider.discover.funnel import Funnel
from outrider.discover.inquiry import Inquiry
from outrider.discover.intake import Intake
from outrider.discover.ledger import Ledger, weights
from outrider.discover.order import Order, hosts_in
from outrider.discover.records import Discovery, Proposal, Research, single_findings
from outrider.discover.researcher import Catalogue
from outrider.discover.skeptics import choose_skeptic
from outrider.discover.stages import STAGES, Sifting
from outrider.discover.store.keeper import Keeper
from outrider.discover.store.present import Present
from outrider.discover.tuning import Tuning
from outrider.discover.unexamined import unexamined
from outrider.discover.wire import read_answer, read_json
from outrider.index.disk_files import Files
from outrider.index.store import Progress, read_own_index
from outrider.tracker.choice import is_offline, tracker_for

ALL_FAILED = "code_health:explore_all_researchers_failed"
NOT_ON_GITHUB = (
    "GitHub was not asked, since the internet is off: issues count as they were last seen, "
    "so a finding may be filed or closed already."
)


class Cycle:
    """Bad input raises when this is made, before any researcher or agent starts."""

    def __init__(self, order: Order, catalogue: Catalogue, settings: Settings | None = None) -> None:
        """With `settings`, the config is not read."""
        order.check()
        self._began_ns = time.time_ns()
        self._order, self._catalogue, self._tuning = order, catalogue, Tuning.from_environment()
        self._repository = Repository.at(order.folder)
        config = Config(settings, [], {}, True) if settings else load_config(self._repository)
        self._settings, self._warnings = config.settings, list(config.warnings)
        self._most = self._settings.discover.max_issues_per_round if order.most is None else order.most
        self._files = Files(self._repository.root)
        self._internet = order.internet and self._settings.discover.internet
        if order.file:
            filing.require_tracker(self._settings, order.internet)
        self._tracker = tracker_for(
            self._repository, self._settings.tracker, self._warnings.append, internet=self._internet
        )
        try:
            self._seats = (
                []
                if order.deduped_in
                else research.roster(order.sources, self._settings, catalogue, order.reach, bool(order.ground))
            )
        except UsageError as error:  # it may be one that the config names, and that lacks trust
            raise UsageError(" ".join([str(error), *([] if config.is_trusted else self._warnings[-1:])])) from None
        self._allowlist = order.reach.allowlist or hosts_in(self._settings.discover.internet_allowlist)
        self._funnel = Funnel()
        self._intake = Intake(self._files, catalogue, self._settings.discover.exclude, order.since, self._funnel)
        self._constitution = constitution_text(self._repository)

    def index(self, progress: Progress | None = None) -> None:
        """Done once here, or the built-in researchers would queue to do it."""
        if any(seat.built_in for seat in self._seats):
            read_own_index(self._repository.root, lambda index: None, progress)

    def run(self, on_step: Callable[[str], None], panel: Panel | None = None) -> Discovery:
        """A loop brings its own panel, with its own budget."""
        self._refresh_issues()
        self.round = memory.begin_round(self._repository)
        if panel:
            found = self._run(on_step, panel)
        else:
            with Workspace(self._settings.confinement, self._order.unconfined) as workspace:
                found = self._run(on_step, self._convene(workspace))
        memory.remember(self._repository, found.proposals)
        if self._order.stage != "dedup":
            keep_account(self._repository, self.round, found)
        return found

    def _run(self, on_step: Callable[[str], None], panel: Panel) -> Discovery:
        sifting = self._sifting(on_step, panel)
        reports: dict[str, Research] = {}
        if self._order.deduped_in:
            proposals = self._read(self._order.deduped_in, sifting)
        else:
            harvests = self._research(sifting)
            reports = {name: harvest.report for name, harvest in harvests.items()}
            self._warn_of_failures(reports)
            if any(seat.runs_code for seat in self._seats):
                sifting.keeper = self._open_store()  # with what that researcher has put there
            proposals = self._take_in(harvests, sifting)
        proposals = self._dedup(proposals)
        if self._order.stage != "dedup":
            for stage in STAGES:
                proposals = stage(sifting, proposals)
            shown = {proposal.fingerprint for proposal in single_findings(*proposals)}
            self._funnel.counts["more_kept"] = len(sifting.keeper.open_fingerprints() - shown)
            if not self._order.unattended:
                sifting.keeper.record_shown(proposals, self.round)
        return Discovery(
            proposals=tuple(proposals),
            researchers=reports,
            unexamined=unexamined(self._files, self._settings.discover.exclude, self._languages()),
            verify_mode="active" if sifting.has_verified else "no-op-unverified",
            failclosed=sifting.has_failed_closed,
            saturated_sources=sifting.saturated,
            highest_severity=sifting.highest_severity,
            tokens=panel.spending.total.counted,
            dropped=tuple(self._funnel.dropped),
            warnings=tuple(dict.fromkeys(self._warnings)),
            **dict[str, Any](self._funnel.counts),
        )

    def take_over(self, answer: Any, sources: Sequence[str] = ()) -> Discovery:
        """The JSON of a cycle that another program ran, with these researchers. Raises ValueError if it is none."""
        self._refresh_issues()
        self.round = memory.begin_round(self._repository)
        proposals, invalid = read_answer(answer, "unknown", self._files.cleaner, self._catalogue)
        is_closed = answer.get("failclosed") is True or answer.get("verify_mode") == "no-op-unverified"
        doubted = _doubted_titles(answer["proposals"], self._files.cleaner)
        standing = [proposal for proposal in proposals if not is_closed and proposal.title not in doubted]
        scoring, keeper = self._scoring(), self._open_store()
        taken = keeper.recognised("", self._intake.take(standing, invalid, scoring))
        taken = [replace(proposal, verdict="survived", reason="as the cycle's command says") for proposal in taken]
        drawn = keeper.draw(lambda name: name in sources if sources else self._is_wanted(name), self._intake.seen)
        drawn = [
            proposal
            for proposal in drawn
            if proposal.verdict == "survived" and proposal.title not in doubted and not is_closed
        ]
        found = keeper.in_order(self._dedup([*taken, *self._intake.take_kept(drawn, scoring)]))
        founded = [proposal for proposal in found if proposal.fingerprint not in self._intake.unfounded]
        keeper.keep(founded)
        keeper.record_verdicts(founded)
        try:
            researchers = msgspec.convert(answer.get("researchers", {}), dict[str, Research])
        except msgspec.ValidationError:
            researchers = {}
        return Discovery(
            proposals=tuple(found[: self._most]),
            researchers=researchers,
            failclosed=is_closed,
            proposals_total=total if isinstance(total := answer.get("proposals_total"), int) else len(proposals),
            warnings=(
                *self._warnings,
                *(f"{drop.title or 'A proposal'} is left out: {drop.reason}." for drop in invalid),
            ),
        )

    def file(self, found: Discovery) -> Discovery:
        if any(proposal.verdict != "survived" for proposal in found.proposals) and not self._order.allow_unverified:
            raise GuardError(
                "Nothing was filed, since no skeptic has verified all of these: add an agent (`outrider doctor`), "
                "or read them and give --allow-unverified."
            )
        filed = filing.file_all(found.proposals, self._tracker, self._catalogue, self.round, self._began_ns)
        return replace(found, filed=tuple(filed))

    def _sifting(self, on_step: Callable[[str], None], panel: Panel) -> Sifting:
        return Sifting(
            order=self._order,
            settings=self._settings,
            tuning=self._tuning,
            catalogue=self._catalogue,
            constitution=self._constitution,
            most=self._most,
            round=self.round,
            repository=self._repository,
            files=self._files,
            tracker=self._tracker,
            panel=panel,
            skeptic=choose_skeptic(self._tuning, panel, self._files),
            intake=self._intake,
            keeper=self._open_store(),
            scoring=self._scoring(),
            funnel=self._funnel,
            warn=self._warnings.append,
            on_step=on_step,
        )

    def _scoring(self) -> Scoring:
        return Scoring(weights(Ledger(self._tracker).refresh(), self._catalogue), self._catalogue)

    def _languages(self) -> set[str]:
        return {language for seat in self._seats if seat.built_in for language in seat.built_in.languages}

    def _open_store(self) -> Keeper:
        present = Present(self._files, self._tracker, self._settings.discover.exclude)
        keeper = Keeper(present, self._catalogue, self._constitution, self._internet, self._order.file)
        self._intake.former_fingerprints = keeper.former_fingerprints()
        return keeper

    def _is_wanted(self, name: str) -> bool:
        """Whether that researcher's kept findings belong in this cycle."""
        researcher = self._catalogue.of(name)
        if researcher.members:
            return not researcher.why_turned_off(self._order.reach, self._settings)
        if name in self._catalogue.named or self._order.sources or self._settings.discover.research_sources:
            return any(seat.name == name and not seat.excuse for seat in self._seats)
        return True

    def _refresh_issues(self) -> None:
        if is_offline(self._settings.tracker, self._internet):
            self._warnings.append(NOT_ON_GITHUB)
            return
        try:
            self._tracker.refresh()
        except OutriderError as error:
            if self._order.file:
                raise
            self._warnings.append(f"{error} Until then, the issues count as they were last seen.")

    def _convene(self, workspace: Workspace) -> Panel:
        run, budgets = f"round {self.round}", (self._order.budget_tokens, self._order.budget_usd, self._order.deadline)
        return convene(self._repository, self._settings, workspace, run, self._warnings.append, *budgets)

    def _research(self, sifting: Sifting) -> dict[str, research.Harvest]:
        order, settings = self._order, self._settings.discover
        inquiry = Inquiry(
            str(self._repository.root),
            well_formed(order.prompt).strip(),
            replace(settings, internet=self._internet, internet_allowlist=self._allowlist),
            visit=order.visit,
            checks=order.checks,
            is_named=bool(order.sources or settings.research_sources),
            tracker=self._settings.tracker,
            lineup=order.reach.lineup,
            panel=sifting.panel,
            ground=order.ground,
            since=order.since,
            most=self._most,
        )
        seats = research.with_families(self._seats, self._catalogue, inquiry)
        waiting = [seat.name for seat in seats]

        def on_done(name: str) -> None:
            waiting.remove(name)
            sifting.on_step(f"Researching: {', '.join(waiting)}" if waiting else "Checking the evidence")

        sifting.on_step(f"Researching: {', '.join(waiting)}")
        return research.research(seats, inquiry, sifting.panel, self._catalogue, on_done)

    def _warn_of_failures(self, reports: dict[str, Research]) -> None:
        for name, report in reports.items():
            if report.status == "failed":
                self._warnings.append(f"{name} failed: {report.reason}.")
        if Discovery(researchers=reports).all_failed:
            self._warnings.append(ALL_FAILED)

    def _take_in(self, harvests: dict[str, research.Harvest], sifting: Sifting) -> list[Proposal]:
        """What was proposed now, and what the store has from earlier cycles."""
        settled, intake, keeper = filing.settled(self._tracker), self._intake, sifting.keeper
        proposals = []
        for name, harvest in harvests.items():
            taken = intake.take(harvest.proposals, harvest.invalid, sifting.scoring)
            proposals += keeper.recognised(name, intake.capped(name, taken, settled))
        have_looked = [seat.name for seat in self._seats if seat.built_in and harvests[seat.name].report.status == "ok"]
        keeper.withdraw(have_looked, intake.seen)
        drawn = keeper.draw(self._is_wanted, intake.seen)
        # What only a command reproduces has no test that a fix could be proved by.
        provable = [proposal for proposal in drawn if not proposal.reproduction or proposal.reproduction.patch]
        return proposals + intake.take_kept(provable, sifting.scoring)

    def _read(self, path: Path, sifting: Sifting) -> list[Proposal]:
        try:
            proposals, invalid = read_answer(read_json(path), "unknown", self._files.cleaner, self._catalogue)
        except ValueError as error:
            raise UsageError(f"{path} can't be used, since {error}: give what --stage dedup printed.") from None
        return sifting.keeper.recognised("", self._intake.take(proposals, invalid, sifting.scoring))

    def _dedup(self, proposals: list[Proposal]) -> list[Proposal]:
        found = deduplicate(
            proposals, filing.settled(self._tracker), self._intake.unfounded, self._funnel.drop("dedup")
        )
        memory.remember(self._repository, found)
        return self._funnel.counted("proposals_after_dedup", found)


def _doubted_titles(items: list[Any], cleaner: Cleaner) -> set[str]:
    """Of those that did not survive, spelled as they are once they have been read."""
    doubted = (item for item in items if isinstance(item, dict) and item.get("verdict", "survived") != "survived")
    return {" ".join(cleaner.text(str(item.get("title"))).split()) for item in doubted}
