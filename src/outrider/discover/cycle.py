"""One research cycle, step by step: research, the store, the nine filters, and filing."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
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
from outrider.discover.filters import keep
from outrider.discover.filters.constitution import constitution_text, fixed_objection
from outrider.discover.filters.dedup import deduplicate
from outrider.discover.filters.gaps import gap_objection
from outrider.discover.filters.judgment import Judge
from outrider.discover.filters.patterns import synthesize
from outrider.discover.filters.rank import Scoring, ranked
from outrider.discover.filters.roi import roi_objection
from outrider.discover.filters.saturation import saturated_sources, thin_out
from outrider.discover.filters.verify import verify
from outrider.discover.funnel import Funnel
from outrider.discover.inquiry import Inquiry
from outrider.discover.intake import Intake
from outrider.discover.ledger import Ledger, weights
from outrider.discover.order import Order, hosts_in
from outrider.discover.records import Discovery, Proposal, Research, single_findings
from outrider.discover.researchers import BUILT_IN
from outrider.discover.skeptics import choose_skeptic
from outrider.discover.specialists.records import SOURCE_PREFIX
from outrider.discover.specialists.suggesting import lined_up
from outrider.discover.store.keeper import Keeper
from outrider.discover.store.present import Present
from outrider.discover.style.proof import SOURCE as STYLE
from outrider.discover.style.proof import Prover
from outrider.discover.tuning import Tuning
from outrider.discover.wire import read_answer, read_json
from outrider.index.disk_files import Files
from outrider.index.store import Progress, read_index
from outrider.tracker.choice import is_offline, tracker_for

ALL_FAILED = "code_health:explore_all_researchers_failed"
UNVERIFIED = "code_health:explore_verify_noop"
FAILED_CLOSED = "code_health:explore_verify_unavailable_failclosed"
NOT_ON_GITHUB = (
    "GitHub was not asked, since the internet is off: issues count as they were last seen, "
    "so a finding may be filed or closed already."
)


class Cycle:
    """Bad input raises when this is made, before any researcher or agent starts."""

    def __init__(self, order: Order, settings: Settings | None = None) -> None:
        """With `settings`, the config is not read."""
        order.check()
        self._began_ns = time.time_ns()
        self._order, self._tuning = order, Tuning.from_environment()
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
        self._ledger = Ledger(self._tracker)
        try:
            wanted = (order.sources, self._settings, order.reach.userspace)
            self._researchers = [] if order.deduped_in else research.roster(*wanted)
        except UsageError as error:  # it may be one that the config names, and that lacks trust
            raise UsageError(" ".join([str(error), *([] if config.is_trusted else self._warnings[-1:])])) from None
        self._allowlist = order.reach.allowlist or hosts_in(self._settings.discover.internet_allowlist)
        self._funnel = Funnel()
        self._intake = Intake(self._files, self._settings.discover.exclude, order.since, self._funnel)
        self._constitution = constitution_text(self._repository)
        self._found: dict[str, Any] = {}
        self._undecided: list[Proposal] = []

    def index(self, progress: Progress | None = None) -> None:
        """Done once here, or the built-in researchers would queue to do it."""
        if any(researcher.is_built_in for researcher in self._researchers):
            read_index(self._repository.root, lambda index: None, progress)

    def run(self, on_step: Callable[[str], None], panel: Panel | None = None) -> Discovery:
        """A loop brings its own panel, with its own budget."""
        self._on_step = on_step
        self._refresh_issues()
        self.round = memory.begin_round(self._repository)
        self._scoring = Scoring(weights(self._ledger.refresh()))
        with (
            nullcontext(panel.workspace)
            if panel
            else Workspace(self._settings.confinement, self._order.unconfined) as workspace
        ):
            self._panel = panel or self._convene(workspace)
            self._skeptic = choose_skeptic(self._tuning, self._panel, self._files)
            self._keeper = self._open_store()
            proposals = self._dedup(self._read(self._order.deduped_in) if self._order.deduped_in else self._research())
            if self._order.stage != "dedup":
                proposals = self._finalize(proposals)
                shown = {proposal.fingerprint for proposal in single_findings(*proposals)}
                self._found["more_kept"] = len(self._keeper.open_fingerprints() - shown)
                if not self._order.unattended:
                    self._keeper.record_shown(proposals, self.round)
        memory.remember(self._repository, proposals)
        found = Discovery(
            **self._found,
            **dict[str, Any](self._funnel.counts),
            proposals=tuple(proposals),
            tokens=self._panel.spending.total.counted,
            dropped=tuple(self._funnel.dropped),
            warnings=tuple(dict.fromkeys(self._warnings)),
        )
        if self._order.stage != "dedup":
            keep_account(self._repository, self.round, found)
        return found

    def take_over(self, answer: Any, sources: Sequence[str] = ()) -> Discovery:
        """The JSON of a cycle that another program ran, with these researchers. Raises ValueError if it is none."""
        self._refresh_issues()
        self.round = memory.begin_round(self._repository)
        proposals, invalid = read_answer(answer, "unknown", self._files.cleaner)
        is_closed = answer.get("failclosed") is True or answer.get("verify_mode") == "no-op-unverified"
        doubted = _doubted_titles(answer["proposals"], self._files.cleaner)
        standing = [proposal for proposal in proposals if not is_closed and proposal.title not in doubted]
        scoring = Scoring(weights(self._ledger.refresh()))
        self._keeper = keeper = self._open_store()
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
        return replace(found, filed=tuple(filing.file_all(found.proposals, self._tracker, self.round, self._began_ns)))

    def _open_store(self) -> Keeper:
        present = Present(self._files, self._tracker, self._settings.discover.exclude)
        keeper = Keeper(present, self._constitution, self._internet, self._order.file)
        self._intake.former_fingerprints = keeper.former_fingerprints()
        return keeper

    def _is_wanted(self, researcher: str) -> bool:
        """Whether its kept findings belong in this cycle."""
        settings = self._settings.discover
        if researcher.startswith(SOURCE_PREFIX):
            return self._order.reach.lineup.mode_under(settings) != "off"
        if researcher in BUILT_IN or self._order.sources or settings.research_sources:
            return any(each.name == researcher and not each.excuse for each in self._researchers)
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

    def _finalize(self, proposals: list[Proposal]) -> list[Proposal]:
        counted, keeper = self._funnel.counted, self._keeper
        proposals = counted("proposals_after_gap_confirm", self._confirm(proposals))
        self._keep([proposal for proposal in proposals if proposal.source != STYLE])  # those wait for their proof
        proposals = self._desaturate(proposals)
        proposals = counted("proposals_after_constitution", self._apply_fixed_rules(proposals))
        proposals = keeper.in_order(self._prove_style(proposals))
        proposals = counted("proposals_after_verify", self._verify(proposals, keeper.record_verdicts))
        proposals = counted("proposals_after_roi", keep(proposals, roi_objection, self._funnel.drop("roi")))
        fixes, others = keeper.regrouped(proposals)
        proposals = keeper.in_order(map(self._scoring.scored, fixes + synthesize(others, self._files, self._panel)))
        keeper.record_causes(proposals)
        self._funnel.counts["structural_fixes"] = sum(bool(proposal.instances) for proposal in proposals)
        memory.remember(self._repository, proposals)
        proposals, unjudged = self._judge(proposals)
        standing = ranked([*proposals, *unjudged, *self._undecided])
        self._found["highest_severity"] = next((proposal.severity for proposal in standing), None)
        for proposal in (*proposals[self._most :], *unjudged):
            self._funnel.drop("cap")(proposal, f"not among the best {self._most}")
        return proposals[: self._most]

    def _keep(self, proposals: list[Proposal]) -> None:
        least = self._tuning.min_confidence
        self._keeper.keep(
            [proposal for proposal in proposals if not fixed_objection(proposal, least) and not roi_objection(proposal)]
        )

    def _convene(self, workspace: Workspace) -> Panel:
        run, budget = f"round {self.round}", self._order.budget_tokens
        return convene(self._repository, self._settings, workspace, run, self._warnings.append, budget)

    def _research(self) -> list[Proposal]:
        order, settings = self._order, self._settings.discover
        specialists = lined_up(order.reach.lineup, settings, self._repository, self._panel)
        named = {researcher.name for researcher in self._researchers}
        researchers = self._researchers + [
            researcher for researcher in map(research.specialist, specialists) if researcher.name not in named
        ]
        waiting = [researcher.name for researcher in researchers]
        inquiry = Inquiry(
            str(self._repository.root),
            well_formed(order.prompt).strip(),
            replace(settings, internet=self._internet, internet_allowlist=self._allowlist),
            visit=order.visit,
            checks=order.checks,
            is_named=bool(order.sources or settings.research_sources),
            tracker=self._settings.tracker,
        )

        def on_done(name: str, report: Research) -> None:
            waiting.remove(name)
            self._on_step(f"Researching: {', '.join(waiting)}" if waiting else "Checking the evidence")

        self._on_step(f"Researching: {', '.join(waiting)}")
        harvests = research.research(researchers, inquiry, self._panel, on_done)
        self._found["researchers"] = reports = {name: each.report for name, each in harvests.items()}
        self._warnings += [
            f"{name} failed: {each.reason}." for name, each in reports.items() if each.status == "failed"
        ]
        if Discovery(researchers=reports).all_failed:
            self._warnings.append(ALL_FAILED)
        settled, intake, keeper = filing.settled(self._tracker), self._intake, self._keeper
        proposals = []
        for name, harvest in harvests.items():
            taken = intake.take(harvest.proposals, harvest.invalid, self._scoring)
            proposals += keeper.recognised(name, intake.capped(name, taken, settled))
        built_in = [researcher.name for researcher in self._researchers if researcher.is_built_in]
        keeper.withdraw([name for name in built_in if reports[name].status == "ok"], intake.seen)
        return proposals + intake.take_kept(keeper.draw(self._is_wanted, intake.seen), self._scoring)

    def _read(self, path: Path) -> list[Proposal]:
        try:
            taken = self._intake.take(*read_answer(read_json(path), "unknown", self._files.cleaner), self._scoring)
        except ValueError as error:
            raise UsageError(f"{path} can't be used, since {error}: give what --stage dedup printed.") from None
        return self._keeper.recognised("", taken)

    def _dedup(self, proposals: list[Proposal]) -> list[Proposal]:
        found = deduplicate(
            proposals, filing.settled(self._tracker), self._intake.unfounded, self._funnel.drop("dedup")
        )
        memory.remember(self._repository, found)
        return self._funnel.counted("proposals_after_dedup", found)

    def _confirm(self, proposals: list[Proposal]) -> list[Proposal]:
        def gap(proposal: Proposal) -> str:
            reason, is_malformed = gap_objection(proposal, self._files, self._tuning.gap_claiming_sources)
            self._funnel.counts["gap_check_malformed" if is_malformed else "gap_unconfirmed_dropped"] += bool(reason)
            return reason

        def evidence(proposal: Proposal) -> str:
            self._funnel.counts["evidence_unconfirmed_dropped"] += proposal.fingerprint in self._intake.unfounded
            return self._intake.unfounded.get(proposal.fingerprint, "")

        return keep(keep(proposals, gap, self._funnel.drop("gap-check")), evidence, self._funnel.drop("evidence"))

    def _desaturate(self, proposals: list[Proposal]) -> list[Proposal]:
        fraction = self._tuning.saturation_fraction
        self._found["saturated_sources"] = saturated = saturated_sources(proposals, fraction)
        self._scoring = self._scoring._replace(saturated=saturated)
        drop, promised = self._funnel.drop("saturation"), self._keeper.promised
        thinned = thin_out(self._keeper.in_order(proposals), saturated, fraction, promised, drop)
        return ranked(map(self._scoring.scored, thinned))

    def _apply_fixed_rules(self, proposals: list[Proposal]) -> list[Proposal]:
        least = self._tuning.min_confidence
        return keep(proposals, lambda proposal: fixed_objection(proposal, least), self._funnel.drop("constitution"))

    def _prove_style(self, proposals: list[Proposal]) -> list[Proposal]:
        # A loop's worktree holds code that agents wrote, and none of the app's packages.
        checkout = self._repository.primary if self._order.visit else self._repository.root
        prover = Prover(self._repository, checkout, self._settings.style, self._tuning.style_proof_cmd, self._panel)
        standing, refuted = prover.sift(proposals, self.round, self._files)
        self._keep([proposal for proposal in standing if proposal.source == STYLE])
        self._keeper.record_verdicts(refuted)
        self._ledger.record_verdicts(self.round, refuted, ())
        self._funnel.counts["proposals_refuted"] += len(refuted)
        for proposal in refuted:
            self._funnel.drop("style-proof")(proposal, f"refuted: {proposal.reason}")
        return standing

    def _verify(self, proposals: list[Proposal], record: Callable[[list[Proposal]], None]) -> list[Proposal]:
        if not self._skeptic:
            standing = self._without_a_skeptic(proposals)
            record(standing)
            return standing
        self._found["verify_mode"] = "active"
        self._on_step("Verifying")
        found = verify(proposals, self._skeptic, 2 * self._most, self._files, self._repository, record)
        self._ledger.record_verdicts(self.round, found.refuted, found.survived)
        self._funnel.counts["proposals_refuted"] += len(found.refuted)
        self._undecided += [*found.unanswered, *found.waiting]
        for proposal in found.refuted:
            self._funnel.drop("verify")(proposal, f"refuted: {proposal.reason}")
        for proposal in found.unanswered:
            self._funnel.drop("no-verdict")(proposal, f"undecided, since {proposal.reason}")
        for proposal in found.waiting:
            self._funnel.drop("waiting")(proposal, f"left for a later cycle: {proposal.reason}")
        return found.survived

    def _without_a_skeptic(self, proposals: list[Proposal]) -> list[Proposal]:
        self._found["failclosed"] = is_closed = self._tuning.autonomous or self._order.unattended
        self._warnings.append(UNVERIFIED)
        if not is_closed:
            return proposals
        self._warnings.append(FAILED_CLOSED)
        return keep(proposals, lambda each: "there is no skeptic, and no one is watching", self._funnel.drop("verify"))

    def _judge(self, proposals: list[Proposal]) -> tuple[list[Proposal], list[Proposal]]:
        if not self._panel.agents:
            return proposals, []
        self._on_step("Judging")
        adopted = {each.adopts for each in proposals}
        titles = [
            issue.title for issue in self._tracker.issues() if issue.state == "open" and issue.number not in adopted
        ]
        judge = Judge(self._panel, self._files, self._constitution, titles)

        def drop(proposal: Proposal, reason: str) -> None:
            self._funnel.drop("judgment")(proposal, reason)
            self._keeper.record_judgment(proposal, dropped_because=reason)

        kept, unjudged = judge.judge(proposals, self._most, self._keeper.is_judged, self._recheck, drop)
        for proposal in judge.approved:
            self._keeper.record_judgment(proposal)
        return self._keeper.in_order(kept), unjudged

    def _recheck(self, revised: Proposal, is_new_claim: bool) -> list[Proposal]:
        revised = self._scoring.scored(self._intake.relocated(revised))
        found = self._apply_fixed_rules(self._confirm([revised]))
        if not is_new_claim:
            return found
        # If the revision falls, the store keeps the finding as it was verified.
        return self._verify(found, record=lambda decided: None)


def _doubted_titles(items: list[Any], cleaner: Cleaner) -> set[str]:
    """Of those that did not survive, spelled as they are once they have been read."""
    doubted = (each for each in items if isinstance(each, dict) and each.get("verdict", "survived") != "survived")
    return {" ".join(cleaner.text(str(each.get("title"))).split()) for each in doubted}
