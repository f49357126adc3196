"""Taking proposals in: each gets its locations, fingerprint and score, and those outside the run's scope go."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from outrider.base.globs import matcher
from outrider.discover.cited_secrets import without_cited_secrets
from outrider.discover.evidence import Unfounded, digest, fingerprint, located
from outrider.discover.filters import keep
from outrider.discover.filters.dedup import Settled, norm_title
from outrider.discover.filters.rank import Scoring, ranked
from outrider.discover.filters.since import Change
from outrider.discover.funnel import Funnel
from outrider.discover.records import Dropped, Proposal
from outrider.discover.researcher import Catalogue
from outrider.index.disk_files import Files


class Intake:
    def __init__(
        self, files: Files, catalogue: Catalogue, excluded: Sequence[str], since: str | None, funnel: Funnel
    ) -> None:
        self._files, self._excluded, self._funnel = files, excluded, funnel
        self._catalogue = catalogue
        self._change = None if since is None else Change(files, since)
        self.unfounded: dict[str, str] = {}  # by fingerprint, what is false in the evidence
        self.seen: set[str] = set()  # the fingerprints of all that was proposed, in scope or not
        self.former_fingerprints: dict[str, str] = {}  # of kept findings, by the ones that their code has now

    def take(self, proposals: Sequence[Proposal], invalid: Iterable[Dropped], scoring: Scoring) -> list[Proposal]:
        """In rank order."""
        funnel = self._funnel
        funnel.dropped += sorted(invalid, key=repr)
        funnel.counts["proposals_total"] += len(proposals)
        by_file = sorted(proposals, key=lambda proposal: proposal.evidence)  # so that each is parsed once
        found = ranked(self._identified(scoring.scored(proposal)) for proposal in by_file)
        self.seen.update(proposal.fingerprint for proposal in found)
        return self._in_scope(found)

    def take_kept(self, proposals: Sequence[Proposal], scoring: Scoring) -> list[Proposal]:
        """Those from the store, which have their locations and fingerprints."""
        self._funnel.counts["proposals_total"] += len(proposals)
        self._funnel.counts["proposals_from_store"] += len(proposals)
        return self._in_scope(ranked(map(scoring.scored, proposals)))

    def capped(self, researcher: str, proposals: list[Proposal], settled: Settled) -> list[Proposal]:
        """What is settled takes up no place, or it would hide the rest for ever."""
        cap = self._catalogue.of(researcher).cap
        if cap is None:
            return proposals
        fresh = [proposal for proposal in proposals if not settled.objection(proposal)]
        over = {id(proposal) for proposal in fresh[cap:]}

        def objection(proposal: Proposal) -> str:
            return f"{researcher} gives at most {cap}" if id(proposal) in over else ""

        return keep(proposals, objection, self._funnel.drop("researcher-cap"))

    def relocated(self, revised: Proposal) -> Proposal:
        """It keeps its fingerprint."""
        try:
            return without_cited_secrets(located(revised, self._files), self._files)
        except Unfounded as reason:
            self.unfounded[revised.fingerprint] = f"as revised, {reason}"
            return revised

    def _in_scope(self, proposals: list[Proposal]) -> list[Proposal]:
        found = keep(proposals, self._exclusion, self._funnel.drop("exclude"))
        return keep(found, self._change.objection, self._funnel.drop("since")) if self._change else found

    def _identified(self, proposal: Proposal) -> Proposal:
        adopts = proposal.adopts if self._catalogue.of(proposal.source).adopts_issues else 0
        proposal = replace(proposal, norm_title=norm_title(proposal.title), adopts=adopts)
        try:
            proposal = without_cited_secrets(located(proposal, self._files), self._files)
            proposal = replace(proposal, norm_title=norm_title(proposal.title))
        except Unfounded as reason:
            self.unfounded[mark := digest(proposal.title, proposal.evidence, proposal.locations)] = str(reason)
            return replace(proposal, fingerprint=mark)
        mark = fingerprint(proposal, self._files)
        return replace(proposal, fingerprint=self.former_fingerprints.get(mark, mark))

    def _exclusion(self, proposal: Proposal) -> str:
        globs = self._excluded if proposal.locations else ()
        return next((f"it is in {glob}" for glob in globs if matcher(glob)(proposal.locations[0].path)), "")
