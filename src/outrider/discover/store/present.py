"""Holding kept findings against the present files and issues.

No state is stored, so a finding that is stale on one branch is open again on the branch that has its lines.
"""

from collections.abc import Sequence
from pathlib import PurePosixPath

from msgspec.structs import replace

from outrider.base.globs import matcher
from outrider.discover.filters.dedup import Settled, norm_title
from outrider.discover.filters.gaps import gap_objection
from outrider.discover.ledger import Ledger
from outrider.discover.memory import dismissals, keys_of
from outrider.discover.records import Proposal
from outrider.discover.store import table
from outrider.discover.store.anchors import Anchors
from outrider.discover.store.history import History
from outrider.discover.store.moving import moved
from outrider.discover.store.records import Anchor, Finding, Kept, Opinion
from outrider.index.disk_files import Files
from outrider.index.locations import Location
from outrider.tracker.base import Tracker
from outrider.tracker.records import Issue

_LAPSED = "the code around it has changed since a skeptic saw it"


class Present:
    def __init__(self, files: Files, tracker: Tracker, excluded: Sequence[str]) -> None:
        self.files, self.anchors, self.history = files, Anchors(files), History(files.root)
        self.repository = tracker.repository
        self._excluded = excluded
        self._issues = {issue.number: issue for issue in tracker.issues()}
        rows = Ledger(tracker).current()
        self._fixed = {row.issue for row in rows if row.outcome == "merged_clean"}
        self._undone = {row.issue for row in rows if row.outcome in ("reverted", "abandoned")}
        self._settled = Settled(self._issues.values(), rows, ())
        self._dismissals = {key: dismissal for dismissal in dismissals(self.repository) for key in dismissal.keys}
        self._filed_as = {
            key: issue
            for issue in self._issues.values()
            if issue.origin
            for key in (*issue.origin.fingerprints, *issue.origin.norm_titles)
        }

    def findings(self) -> list[Finding]:
        by_file = sorted(table.load(self.repository), key=lambda kept: _main_path(kept.proposal))  # each is parsed once
        return [self.finding(kept) for kept in by_file]

    def finding(self, kept: Kept) -> Finding:
        finding = self._in_the_files(kept)
        keys = keys_of(kept.proposal)
        issue = self.last_issue_for(kept.proposal)
        dismissal = next((self._dismissals[key] for key in keys if key in self._dismissals), None)
        if issue and issue.number != kept.after_issue:
            is_undone = bool(issue.commit) and issue.number in self._undone
            is_fixed = issue.number in self._fixed or (bool(issue.commit) and not is_undone)
            if dismissal and not is_fixed and issue.origin and dismissal.fingerprint == issue.origin.fingerprints[0]:
                return replace(finding, state="dismissed", detail=dismissal.reason or "")
            detail = f"it is issue {issue.number}, which is {'fixed' if is_fixed else issue.state}"
            detail += ", but its fix was not kept" if is_undone else ""
            return replace(finding, state="fixed" if is_fixed else "filed", detail=detail, issue=issue.number)
        if objection := self._settled.objection(kept.proposal):  # an issue that someone else wrote has its title
            return replace(finding, state="filed", detail=objection)
        if dismissal:
            return replace(finding, state="dismissed", detail=dismissal.reason or "")
        for glob in self._excluded:
            if finding.proposal.locations and matcher(glob)(_main_path(finding.proposal)):
                return replace(finding, state="excluded", detail=f"it is in {glob}")
        return finding

    def last_issue_for(self, proposal: Proposal) -> Issue | None:
        issues = [self._filed_as[key] for key in keys_of(proposal) if key in self._filed_as]
        return max(issues, key=lambda issue: issue.number, default=None)

    def opinion_on(self, kept: Kept, surroundings: str) -> Opinion | None:
        """The latest. A refutation may rest on code elsewhere, so it overturns a verdict only on its own branch."""
        opinions = [opinion for opinion in reversed(kept.opinions) if opinion.surroundings == surroundings]
        for opinion in opinions[:-1]:
            if opinion.verdict == "survived" or self.history.is_ancestor(opinion.commit, self.history.head):
                return opinion
        return opinions[-1] if opinions else None

    def _in_the_files(self, kept: Kept) -> Finding:
        cited = kept.proposal.locations
        now = [self._follow(place, anchor, kept.commit) for place, anchor in zip(cited, kept.anchors, strict=True)]
        if cited and not now[0]:
            return Finding(kept, kept.proposal, "stale", self._what_became_of(cited[0]))
        moves = [(old, new) for old, new in zip(cited, now, strict=True) if new]
        proposal = moved(kept.proposal, moves, self.files)
        opinion = self.opinion_on(kept, self.anchors.surroundings(proposal.locations))
        if opinion:
            proposal = replace(proposal, verdict=opinion.verdict, reason=opinion.reason)
        finding = Finding(kept, proposal, "open", is_in_the_files=True, opinion=opinion)
        if reason := self._withdrawal(kept) or gap_objection(proposal, self.files).reason:
            return replace(finding, state="stale", detail=reason)
        if not opinion:
            return replace(finding, detail=_LAPSED if kept.was_ever_verified else "")
        if opinion.verdict == "refuted":
            return replace(finding, state="refuted", detail=opinion.reason)
        if opinion.dropped_because:
            return replace(finding, state="dropped", detail=opinion.dropped_because)
        return finding

    def _follow(self, cited: Location, anchor: Anchor, commit: str) -> Location | None:
        """Where the lines are now. They are looked for in other files only if their definition has left its own."""
        path = cited.path
        if not self.files.is_file(path):
            path = self.history.arrivals_since(commit).renamed.get(path, path)
        found = self.anchors.find(path, cited, anchor)
        if found or self.anchors.has_definition(path, cited.definition):
            return found
        suffix = PurePosixPath(path).suffix
        new_files = {new for new in self.history.arrivals_since(commit).paths if new.endswith(suffix)}
        return self.anchors.find_among(new_files, cited, anchor)

    def _what_became_of(self, place: Location) -> str:
        if not self.files.is_file(place.path):
            return f"{place.path} is gone"
        return f"the cited lines are no longer in {place.definition or place.path}"

    def _withdrawal(self, kept: Kept) -> str:
        """Why it no longer holds, though its lines are there."""
        if adopted := kept.proposal.adopts:
            issue = self._issues.get(adopted)
            if not issue or issue.state != "open" or norm_title(issue.title) != kept.proposal.norm_title:
                return f"issue {adopted} was closed or has another title"
        is_ancestor, head = self.history.is_ancestor, self.history.head
        if kept.withdrawn_at is None or not is_ancestor(kept.withdrawn_at, head):
            return ""
        # A look at an older commit says nothing of the branch that brought the finding.
        was_older = kept.withdrawn_at != kept.commit and is_ancestor(kept.withdrawn_at, kept.commit)
        if was_older and is_ancestor(kept.commit, head):
            return ""
        return f"{kept.researcher} no longer finds it"


def _main_path(proposal: Proposal) -> str:
    return proposal.locations[0].path if proposal.locations else ""
