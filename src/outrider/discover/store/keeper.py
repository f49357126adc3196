"""A cycle's dealings with the store: what it draws from it, and what it puts in."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

import msgspec
from msgspec.structs import replace

from outrider.base.clock import timestamp
from outrider.discover import claims
from outrider.discover.evidence import digest, fingerprint
from outrider.discover.filters.patterns import structural
from outrider.discover.filters.rank import ranked
from outrider.discover.records import PROOF_KEY, SEVERITIES, Proposal, single_findings
from outrider.discover.researcher import Catalogue
from outrider.discover.store import table
from outrider.discover.store.present import Present
from outrider.discover.store.records import Cause, Finding, Kept, Opinion

_MOST_OPINIONS = 8  # of one finding, the latest


class Keeper:
    def __init__(
        self, present: Present, catalogue: Catalogue, constitution: str, is_online: bool, will_file: bool
    ) -> None:
        self._present, self._repository, self._catalogue = present, present.repository, catalogue
        self._constitution, self._is_online = digest(constitution), is_online
        self._known = {finding.proposal.fingerprint: finding for finding in present.findings()}
        self._researchers: dict[str, str] = {}  # by fingerprint, of what was proposed in this cycle
        self._drawn: dict[str, Finding] = {}  # those that are in this cycle as they were kept
        last_shown = max((finding.kept.shown_in for finding in self._known.values()), default=0)
        # What a person was last shown, and told to file with --file.
        self.promised = {
            key
            for key, finding in self._known.items()
            if will_file and last_shown and finding.kept.shown_in == last_shown
        }

    # Drawing on the store.

    def former_fingerprints(self) -> dict[str, str]:
        """A fingerprint changes with its file's name. For each that code has now, the one under which it is kept."""
        former = {}
        for key, finding in self._known.items():
            if finding.is_in_the_files and finding.proposal.locations:
                now = fingerprint(finding.proposal, self._present.files)
                if now == key or now not in former:
                    former[now] = key
        # Other code may have come to stand where a kept finding stood.
        vacated = {key: digest(key, "successor") for key in former.values() if key not in former}
        return vacated | former

    def recognised(self, researcher: str, proposals: Iterable[Proposal]) -> list[Proposal]:
        """Each proposal, or in its place the kept finding that it repeats, with that one's verdict."""
        found = []
        for proposal in proposals:
            finding = self._known.get(proposal.fingerprint)
            self._researchers.setdefault(proposal.fingerprint, researcher or proposal.source)
            if finding and self._can_be_drawn(finding) and _is_repeated_by(finding, proposal):
                self._drawn[proposal.fingerprint] = finding
                proposal = replace(finding.proposal, score=proposal.score)
            found.append(proposal)
        return found

    def withdraw(self, researchers: Collection[str], proposed: Collection[str]) -> None:
        """These have looked. If one reads all the code by fixed rules, what it did not propose is no longer so."""
        gone = [
            key
            for key, finding in self._known.items()
            if key not in proposed
            and self._can_be_drawn(finding)
            and finding.kept.researcher in researchers
            and self._would_find(finding.kept)
        ]
        table.update(self._repository, dict.fromkeys(gone, partial(replace, withdrawn_at=self._present.history.head)))
        for key in gone:
            del self._known[key]

    def draw(self, is_wanted: Callable[[str], bool], proposed: Collection[str]) -> list[Proposal]:
        """The open findings of the wanted researchers, but for those that were proposed again."""
        drawn = {
            key: finding
            for key, finding in self._known.items()
            if key not in proposed and self._can_be_drawn(finding) and is_wanted(finding.kept.researcher)
        }
        self._drawn |= drawn
        return [finding.proposal for finding in drawn.values()]

    def in_order(self, proposals: Iterable[Proposal]) -> list[Proposal]:
        """What was promised is first, then what is reproduced, and what is minor is last.

        Within a severity, what was verified earlier leads.
        """

        def place(proposal: Proposal) -> tuple[int, ...]:
            keys = [part.fingerprint for part in single_findings(proposal)]
            has_waited = any(key in self._drawn and self._drawn[key].is_verified for key in keys)
            is_minor = self._catalogue.is_minor(proposal)
            severity = SEVERITIES.index(proposal.severity)
            return self.promised.isdisjoint(keys), not proposal.reproduction, is_minor, severity, not has_waited

        return sorted(ranked(proposals), key=place)

    def regrouped(self, proposals: Sequence[Proposal]) -> tuple[list[Proposal], list[Proposal]]:
        """The structural fixes that an agent made of these in earlier cycles, and the rest."""
        by_cause: defaultdict[Cause, list[Proposal]] = defaultdict(list)
        for proposal in proposals:
            finding = self._drawn.get(proposal.fingerprint)
            if finding and finding.kept.cause and not self._catalogue.is_minor(proposal):
                by_cause[finding.kept.cause].append(proposal)
        fixes = [structural(group, cause.guard, cause.why) for cause, group in by_cause.items() if len(group) > 1]
        grouped = {part.fingerprint for part in single_findings(*fixes)}
        return fixes, [proposal for proposal in proposals if proposal.fingerprint not in grouped]

    def is_judged(self, proposal: Proposal) -> bool:
        """Whether an earlier cycle's judgment kept it, by the same constitution."""
        findings = [self._drawn.get(part.fingerprint) for part in single_findings(proposal)]
        return all(
            finding and finding.opinion and finding.opinion.constitution == self._constitution for finding in findings
        )

    def open_fingerprints(self) -> set[str]:
        """After all that this cycle has put in."""
        return {finding.proposal.fingerprint for finding in self._present.findings() if finding.state == "open"}

    def _can_be_drawn(self, finding: Finding) -> bool:
        if finding.state == "dropped" and finding.opinion:
            return finding.opinion.constitution != self._constitution
        return finding.state == "open"

    def _would_find(self, kept: Kept) -> bool:
        source = self._catalogue.of(kept.researcher)
        sees_less_now = source.asks_servers and kept.was_online and not self._is_online
        return not source.asks_agents and not sees_less_now

    # Putting in.

    def keep(self, proposals: Sequence[Proposal]) -> None:
        """Their evidence has been looked up. They are kept before a skeptic is asked, which may take long or fail."""
        proposed = [proposal for proposal in proposals if self._may_store(proposal)]
        proposed.sort(key=lambda proposal: proposal.evidence)  # so that each file is parsed once
        rows = {proposal.fingerprint: self._row_for(proposal) for proposal in proposed}
        table.update(self._repository, {key: partial(self._renewed, row) for key, row in rows.items()}, rows)

    def record_verdicts(self, proposals: Iterable[Proposal]) -> None:
        """One that is shown as unverified loses any verdict against it."""

        def with_verdict(proposal: Proposal, kept: Kept) -> Kept:
            surroundings = self._present.anchors.surroundings(proposal.locations)
            earlier = self._present.opinion_on(kept, surroundings)
            if proposal.verdict == "unverified":
                return _with_opinion(kept, earlier, None) if earlier and earlier.verdict == "refuted" else kept
            if earlier and earlier.verdict == proposal.verdict:
                return _with_opinion(kept, earlier, replace(earlier, reason=proposal.reason))
            opinion = Opinion(surroundings, proposal.verdict, proposal.reason, self._present.history.head)
            return replace(kept, opinions=(*kept.opinions, opinion)[-_MOST_OPINIONS:])

        table.update(
            self._repository, {proposal.fingerprint: partial(with_verdict, proposal) for proposal in proposals}
        )

    def record_judgment(self, proposal: Proposal, dropped_because: str = "") -> None:
        """One that the judgment kept may be in other words now."""
        anchors = self._present.anchors

        def with_judgment(part: Proposal, kept: Kept) -> Kept:
            if _wording(part) != _wording(self._present.finding(kept).proposal):
                places = tuple(map(anchors.anchor, part.locations))
                kept = replace(kept, proposal=_bare(part), anchors=places, commit=self._present.history.head)
            surroundings = anchors.surroundings(part.locations)
            verified = Opinion(surroundings, "survived", part.reason, self._present.history.head)
            if not (earlier := self._present.opinion_on(kept, surroundings)):  # the revision cites other code
                kept, earlier = replace(kept, opinions=(verified,)), verified
            judged = replace(earlier, constitution=self._constitution, dropped_because=dropped_because)
            return _with_opinion(kept, earlier, judged)

        parts = single_findings(proposal)
        table.update(self._repository, {part.fingerprint: partial(with_judgment, part) for part in parts})

    def record_causes(self, proposals: Iterable[Proposal]) -> None:
        """So that a structural fix that an agent made can be put together again. One that has a rule needs none."""
        changes = {
            instance.fingerprint: partial(replace, cause=Cause(fix.why, fix.guard))
            for fix in proposals
            if len(fix.instances) > 1 and not fix.rule
            for instance in fix.instances
        }
        table.update(self._repository, changes)

    def record_shown(self, proposals: Sequence[Proposal], number: int) -> None:
        keys = [part.fingerprint for part in single_findings(*proposals)]
        table.update(self._repository, dict.fromkeys(keys, partial(replace, shown_in=number)))

    def _may_store(self, proposal: Proposal) -> bool:
        """A claim that was only read must not take the place of one about the same line that was reproduced."""
        known = self._known.get(proposal.fingerprint)
        would_lose_a_test = known and known.proposal.reproduction and not proposal.reproduction
        return proposal.fingerprint in self._researchers and not would_lose_a_test

    def _row_for(self, proposal: Proposal) -> Kept:
        issue = self._present.last_issue_for(proposal)
        return Kept(
            proposal=_bare(proposal),
            anchors=tuple(map(self._present.anchors.anchor, proposal.locations)),
            researcher=self._researchers[proposal.fingerprint],
            claim=_claim_of(proposal),
            found_at=timestamp(),
            commit=self._present.history.head,
            was_online=self._is_online,
            after_issue=issue.number if issue else 0,
        )

    def _renewed(self, new: Kept, old: Kept) -> Kept:
        """Opinions are of one claim, and go when another is made about the same lines."""
        new = replace(new, found_at=old.found_at, shown_in=old.shown_in)
        if new.proposal.fingerprint in self._drawn:
            new = replace(new, researcher=old.researcher, claim=old.claim)
        return replace(new, opinions=old.opinions, cause=old.cause) if new.claim == old.claim else new


def _is_repeated_by(finding: Finding, proposal: Proposal) -> bool:
    if proposal.reproduction:
        return False
    if proposal.agent or proposal.source != finding.proposal.source:
        # The same lines in other words, which must not cost the finding its verdict.
        return finding.kept.was_ever_verified
    return finding.kept.claim == _claim_of(proposal)


def _with_opinion(kept: Kept, old: Opinion, new: Opinion | None) -> Kept:
    opinions = (new if opinion == old else opinion for opinion in kept.opinions)
    return replace(kept, opinions=tuple(filter(None, opinions)))


def _bare(proposal: Proposal) -> Proposal:
    return replace(proposal, verdict="unverified", reason="")


def _wording(proposal: Proposal) -> tuple[str, ...]:
    return proposal.title, proposal.evidence, proposal.next_step, proposal.estimated_complexity


def _claim_of(proposal: Proposal) -> str:
    """It stays when the cited lines move, or their file is renamed."""
    evidence = claims.with_citations_changed(proposal.evidence, lambda path, line: ("", 0))
    extra = {key: value for key, value in proposal.extra.items() if key != PROOF_KEY}
    content = replace(_bare(proposal), evidence=evidence, locations=(), score=0.0, extra=extra)
    claimed = {key: value for key, value in msgspec.to_builtins(content).items() if key != "reproduction"}
    text = msgspec.json.encode(claimed, order="sorted").decode()
    return digest(text.replace(proposal.locations[0].path, "") if proposal.locations else text)
