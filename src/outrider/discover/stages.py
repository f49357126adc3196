"""The stages that proposals pass after deduplication. `STAGES`, at the end, lists them in order."""

from collections.abc import Callable
from dataclasses import dataclass, field

from outrider.agents.panel import Panel
from outrider.base.config.settings import Settings
from outrider.base.repository import Repository
from outrider.discover import memory
from outrider.discover.filters import keep
from outrider.discover.filters.constitution import fixed_objection
from outrider.discover.filters.gaps import gap_objection, omission
from outrider.discover.filters.judgment import Judge
from outrider.discover.filters.patterns import synthesize
from outrider.discover.filters.rank import Scoring, ranked
from outrider.discover.filters.saturation import saturated_sources, thin_out
from outrider.discover.filters.verify import verify
from outrider.discover.funnel import Funnel
from outrider.discover.intake import Intake
from outrider.discover.ledger import Ledger
from outrider.discover.order import Order
from outrider.discover.records import Proposal, Severity
from outrider.discover.researcher import Catalogue, Hearing
from outrider.discover.skeptics import Skeptic
from outrider.discover.store.keeper import Keeper
from outrider.discover.tuning import Tuning
from outrider.index.disk_files import Files
from outrider.tracker.base import Tracker

UNVERIFIED = "code_health:explore_verify_noop"
FAILED_CLOSED = "code_health:explore_verify_unavailable_failclosed"


@dataclass(kw_only=True)
class Sifting:
    """What the stages of one cycle work with, and what they have to report."""

    order: Order
    settings: Settings
    tuning: Tuning
    catalogue: Catalogue
    constitution: str
    most: int
    round: int
    repository: Repository
    files: Files
    tracker: Tracker
    panel: Panel
    skeptic: Skeptic | None
    intake: Intake
    keeper: Keeper
    scoring: Scoring
    funnel: Funnel
    warn: Callable[[str], None]
    on_step: Callable[[str], None]

    saturated: tuple[str, ...] = ()
    has_verified: bool = False
    has_failed_closed: bool = False
    highest_severity: Severity | None = None
    undecided: list[Proposal] = field(default_factory=list)  # the skeptic did not rule on them
    unjudged: list[Proposal] = field(default_factory=list)  # the cap was full before their turn


def confirm(sifting: Sifting, proposals: list[Proposal]) -> list[Proposal]:
    """Drops those whose gap check or evidence does not hold, and keeps the others in the store."""
    confirmed = sifting.funnel.counted("proposals_after_gap_confirm", _confirmed(sifting, proposals))
    _store(sifting, [proposal for proposal in confirmed if not sifting.catalogue.of(proposal.source).prove])
    return confirmed


def desaturate(sifting: Sifting, proposals: list[Proposal]) -> list[Proposal]:
    """Keeps one source from crowding out the others."""
    keeper, fraction = sifting.keeper, sifting.tuning.saturation_fraction
    sifting.saturated = saturated_sources([proposal for proposal in proposals if not proposal.reproduction], fraction)
    sifting.scoring = sifting.scoring._replace(saturated=sifting.saturated)
    drop = sifting.funnel.drop("saturation")
    thinned = thin_out(keeper.in_order(proposals), sifting.saturated, fraction, keeper.promised, drop)
    return ranked(map(sifting.scoring.scored, thinned))


def apply_fixed_rules(sifting: Sifting, proposals: list[Proposal]) -> list[Proposal]:
    """Those of the constitution."""
    return sifting.funnel.counted("proposals_after_constitution", _within_fixed_rules(sifting, proposals))


def prove(sifting: Sifting, proposals: list[Proposal]) -> list[Proposal]:
    """A researcher may have a proof of its own, without which its proposals count as refuted."""
    standing = []
    for source in dict.fromkeys(proposal.source for proposal in proposals):
        own = [proposal for proposal in proposals if proposal.source == source]
        if prover := sifting.catalogue.of(source).prove:
            hearing = Hearing(
                own,
                sifting.repository,
                sifting.files,
                sifting.settings,
                sifting.panel,
                sifting.round,
                is_in_a_loop=bool(sifting.order.visit),
            )
            own = _proven(sifting, prover(hearing))
        standing += own
    return sifting.keeper.in_order(standing)


def ask_the_skeptic(sifting: Sifting, proposals: list[Proposal]) -> list[Proposal]:
    """One that has seen a reproduction run is not overruled by one that only reads."""

    def lack_of_a_verdict(proposal: Proposal) -> str:
        return "" if proposal.verdict == "survived" else "left for a later hunt: no skeptic has seen it run"

    reproduced = [proposal for proposal in proposals if proposal.reproduction]
    settled = keep(reproduced, lack_of_a_verdict, sifting.funnel.drop("waiting"))
    others = [proposal for proposal in proposals if not proposal.reproduction]
    survivors = _verified(sifting, others, sifting.keeper.record_verdicts)
    return sifting.funnel.counted("proposals_after_verify", settled + survivors)


def require_a_consumer(sifting: Sifting, proposals: list[Proposal]) -> list[Proposal]:
    """Sources that can always find something must say whom it would help."""
    kept = keep(proposals, lambda proposal: _lack_of_consumer(sifting, proposal), sifting.funnel.drop("roi"))
    return sifting.funnel.counted("proposals_after_roi", kept)


def group(sifting: Sifting, proposals: list[Proposal]) -> list[Proposal]:
    """Findings of one rule or one cause become one structural fix. One with a test of its own stays as it is."""
    keeper = sifting.keeper
    reproduced = [proposal for proposal in proposals if proposal.reproduction]
    known_fixes, others = keeper.regrouped([proposal for proposal in proposals if not proposal.reproduction])
    new = synthesize(others, sifting.files, sifting.panel, sifting.catalogue.is_minor)
    grouped = keeper.in_order(map(sifting.scoring.scored, reproduced + known_fixes + new))
    keeper.record_causes(grouped)
    sifting.funnel.counts["structural_fixes"] = sum(1 for proposal in grouped if proposal.instances)
    memory.remember(sifting.repository, grouped)
    return grouped


def pass_judgment(sifting: Sifting, proposals: list[Proposal]) -> list[Proposal]:
    """An agent keeps, revises or drops each by the constitution."""
    if not sifting.panel.agents:
        return proposals
    sifting.on_step("Judging")
    keeper, adopted = sifting.keeper, {proposal.adopts for proposal in proposals}
    open_issues = [issue for issue in sifting.tracker.issues() if issue.state == "open"]
    titles = [issue.title for issue in open_issues if issue.number not in adopted]
    judge = Judge(sifting.panel, sifting.files, sifting.constitution, titles)

    def drop(proposal: Proposal, reason: str) -> None:
        sifting.funnel.drop("judgment")(proposal, reason)
        keeper.record_judgment(proposal, dropped_because=reason)

    def recheck(revised: Proposal, is_new_claim: bool) -> list[Proposal]:
        revised = sifting.scoring.scored(sifting.intake.relocated(revised))
        found = _within_fixed_rules(sifting, _confirmed(sifting, [revised]))
        if not is_new_claim:
            return found
        # If the revision falls, the store keeps the finding as it was verified.
        return _verified(sifting, found, record=lambda decided: None)

    kept, sifting.unjudged = judge.judge(proposals, sifting.most, keeper.is_judged, recheck, drop)
    for proposal in judge.approved:
        keeper.record_judgment(proposal)
    return keeper.in_order(kept)


def cap(sifting: Sifting, proposals: list[Proposal]) -> list[Proposal]:
    if standing := ranked([*proposals, *sifting.unjudged, *sifting.undecided]):
        sifting.highest_severity = standing[0].severity
    for proposal in (*proposals[sifting.most :], *sifting.unjudged):
        sifting.funnel.drop("cap")(proposal, f"not among the best {sifting.most}")
    return proposals[: sifting.most]


def _confirmed(sifting: Sifting, proposals: list[Proposal]) -> list[Proposal]:
    funnel, claiming = sifting.funnel, sifting.tuning.gap_claiming_sources

    def gap(proposal: Proposal) -> str:
        objection = omission(proposal, sifting.catalogue, claiming) or gap_objection(proposal, sifting.files)
        if objection.reason:
            funnel.counts["gap_check_malformed" if objection.is_malformed else "gap_unconfirmed_dropped"] += 1
        return objection.reason

    def evidence(proposal: Proposal) -> str:
        reason = sifting.intake.unfounded.get(proposal.fingerprint, "")
        if reason:
            funnel.counts["evidence_unconfirmed_dropped"] += 1
        return reason

    return keep(keep(proposals, gap, funnel.drop("gap-check")), evidence, funnel.drop("evidence"))


def _within_fixed_rules(sifting: Sifting, proposals: list[Proposal]) -> list[Proposal]:
    least = sifting.tuning.min_confidence
    return keep(proposals, lambda proposal: fixed_objection(proposal, least), sifting.funnel.drop("constitution"))


def _lack_of_consumer(sifting: Sifting, proposal: Proposal) -> str:
    is_needed = sifting.catalogue.of(proposal.source).needs_consumer
    return "it names no consumer" if is_needed and not proposal.named_consumer.strip() else ""


def _store(sifting: Sifting, proposals: list[Proposal]) -> None:
    """What a later stage is sure to drop is not worth keeping."""
    least = sifting.tuning.min_confidence
    allowed = [proposal for proposal in proposals if not fixed_objection(proposal, least)]
    sifting.keeper.keep([proposal for proposal in allowed if not _lack_of_consumer(sifting, proposal)])


def _proven(sifting: Sifting, heard: list[Proposal]) -> list[Proposal]:
    proven = [proposal for proposal in heard if proposal.verdict != "refuted"]
    refuted = [proposal for proposal in heard if proposal.verdict == "refuted"]
    _store(sifting, proven)
    sifting.keeper.record_verdicts(refuted)
    _record_refutations(sifting, "style-proof", refuted, survived=[])
    return proven


def _verified(sifting: Sifting, proposals: list[Proposal], record: Callable[[list[Proposal]], None]) -> list[Proposal]:
    if not sifting.skeptic:
        standing = _without_a_skeptic(sifting, proposals)
        record(standing)
        return standing
    sifting.has_verified = True
    sifting.on_step("Verifying")
    found = verify(proposals, sifting.skeptic, 2 * sifting.most, sifting.files, sifting.repository, record)
    _record_refutations(sifting, "verify", found.refuted, found.survived)
    sifting.undecided += [*found.unanswered, *found.waiting]
    for proposal in found.unanswered:
        sifting.funnel.drop("no-verdict")(proposal, f"undecided, since {proposal.reason}")
    for proposal in found.waiting:
        sifting.funnel.drop("waiting")(proposal, f"left for a later cycle: {proposal.reason}")
    return found.survived


def _record_refutations(sifting: Sifting, filter_name: str, refuted: list[Proposal], survived: list[Proposal]) -> None:
    Ledger(sifting.tracker).record_verdicts(sifting.round, refuted, survived)
    sifting.funnel.counts["proposals_refuted"] += len(refuted)
    for proposal in refuted:
        sifting.funnel.drop(filter_name)(proposal, f"refuted: {proposal.reason}")


def _without_a_skeptic(sifting: Sifting, proposals: list[Proposal]) -> list[Proposal]:
    sifting.warn(UNVERIFIED)
    if not sifting.tuning.autonomous and not sifting.order.unattended:
        return proposals
    sifting.has_failed_closed = True
    sifting.warn(FAILED_CLOSED)
    for proposal in proposals:
        sifting.funnel.drop("verify")(proposal, "there is no skeptic, and no one is watching")
    return []


STAGES: tuple[Callable[[Sifting, list[Proposal]], list[Proposal]], ...] = (
    confirm,
    desaturate,
    apply_fixed_rules,
    prove,
    ask_the_skeptic,
    require_a_consumer,
    group,
    pass_judgment,
    cap,
)
