"""Dropping twins, and what has been settled before."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta

from outrider.base.clock import timestamp
from outrider.discover.filters import Drop, keep
from outrider.discover.filters.rank import ranked
from outrider.discover.ledger import Row
from outrider.discover.memory import ID_LENGTH, Dismissal, keys_of
from outrider.discover.records import Proposal
from outrider.tracker.records import Issue

_PREFIX = re.compile(r"\s*(?:feat|fix|chore|docs|test|refactor|perf|ci)(?:\([^)]*\))?!?:")
_RECENT = timedelta(days=7)


def norm_title(title: str) -> str:
    lower = unicodedata.normalize("NFC", title).lower()
    bare = lower[prefix.end() :] if (prefix := _PREFIX.match(lower)) else lower
    # Marks are part of the letters in many scripts.
    return " ".join("".join(letter if unicodedata.category(letter)[0] in "LNM" else " " for letter in bare).split())


class Settled:
    """What is open, was closed or was dismissed. Only a finding that returns after its fix was merged is news."""

    def __init__(self, issues: Iterable[Issue], rows: Iterable[Row], dismissals: Iterable[Dismissal]) -> None:
        self._reasons: dict[str, list[tuple[int, str]]] = {}
        fixed = {row.issue for row in rows if row.outcome == "merged_clean"}
        recently = timestamp(datetime.now(UTC) - _RECENT)
        for issue in issues:
            filed_at = issue.origin.filed_at if issue.origin else issue.created_at
            if issue.state == "open" or filed_at > recently or not (issue.number in fixed or issue.commit):
                keys = (*issue.origin.fingerprints, *issue.origin.norm_titles) if issue.origin else ()
                reason = f"it is issue {issue.number}, which is {issue.state}"
                self._add([norm_title(issue.title), *keys], 0 if issue.origin else issue.number, reason)
        for dismissal in dismissals:
            self._add(dismissal.keys, 0, f"it was dismissed as {dismissal.fingerprint[:ID_LENGTH]}")

    def _add(self, keys: Iterable[str], adoptable: int, reason: str) -> None:
        for key in keys:
            self._reasons.setdefault(key, []).append((adoptable, reason))

    def objection(self, proposal: Proposal) -> str:
        """An issue is no objection to its own adoption."""
        found = (entry for key in keys_of(proposal) for entry in self._reasons.get(key, ()))
        return next((reason for number, reason in found if not number or number != proposal.adopts), "")


def deduplicate(
    proposals: Iterable[Proposal], settled: Settled, unfounded: Collection[str], drop: Drop
) -> list[Proposal]:
    """A reproduction wins, then a verdict, then the best score, but never a proposal that is `unfounded`."""
    winners: dict[str, Proposal] = {}

    def twin(proposal: Proposal) -> str:
        if winner := next((winners[key] for key in keys_of(proposal) if key in winners), None):
            return f"it repeats {winner.fingerprint[:ID_LENGTH]} of {winner.source}"
        winners.update(dict.fromkeys(keys_of(proposal), proposal))
        return ""

    def precedence(proposal: Proposal) -> tuple[bool, bool, bool, float]:
        is_unfounded = proposal.fingerprint in unfounded
        return is_unfounded, not proposal.reproduction, proposal.verdict != "survived", -proposal.score

    fresh = keep(ranked(proposals), settled.objection, drop)
    return ranked(keep(sorted(fresh, key=precedence), twin, drop))
