"""Each proposal's fate, and the weights that sources earn by them."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import astuple, replace

from outrider.base.clock import timestamp
from outrider.base.state import reading, transaction
from outrider.discover.outcomes import IssueOutcome, Outcome, outcomes
from outrider.discover.records import Proposal
from outrider.tracker.base import Tracker
from outrider.tracker.records import Issue, Origin

if TYPE_CHECKING:
    from outrider.discover.researcher import Catalogue

_ALPHA = 5  # how many outcomes the prior is worth
_REFUTATION_COST = 0.5
_WRITE = f"INSERT OR REPLACE INTO ledger VALUES ({', '.join('?' * 13)})"


class Row(Struct, frozen=True):
    round: int
    source: str
    title: str
    norm_title: str
    complexity: str
    confidence: float
    issue: int
    pr: int
    outcome: Outcome
    reason: str
    ts: str
    fingerprint: str


class Ledger:
    def __init__(self, tracker: Tracker) -> None:
        self._tracker, self._repository = tracker, tracker.repository

    def rows(self) -> list[Row]:
        with reading(self._repository) as db:
            return [Row(*values) for _, *values in db.execute("SELECT * FROM ledger ORDER BY round, issue, key")]

    def record_verdicts(self, number: int, refuted: Iterable[Proposal], survived: Iterable[Proposal]) -> None:
        """One row for each refuted fingerprint, which goes again if it later survives."""
        with transaction(self._repository) as db:
            for proposal in refuted:
                claim = (
                    proposal.source,
                    proposal.title,
                    proposal.norm_title,
                    proposal.estimated_complexity,
                    proposal.confidence,
                )
                row = Row(number, *claim, 0, 0, "refuted", proposal.reason, timestamp(), proposal.fingerprint)
                db.execute(_WRITE, (f"refuted {proposal.fingerprint}", *astuple(row)))
            db.executemany(
                "DELETE FROM ledger WHERE key = ?", [(f"refuted {proposal.fingerprint}",) for proposal in survived]
            )

    def current(self) -> list[Row]:
        """The rows as `refresh` would leave them. It writes nothing."""
        with reading(self._repository) as db:
            stored = _stored(db)
        rows = stored | self._outdated(stored, outcomes(self._tracker))
        return [rows[key] for key in sorted(rows, key=lambda key: (rows[key].round, rows[key].issue, key))]

    def refresh(self, rebuild: bool = False) -> list[Row]:
        """Brings the rows of issues up to what the tracker and git say. Refutations are known only here, and stay."""
        if rebuild:
            self._tracker.refresh(whole=True)
        if (found := outcomes(self._tracker)) or rebuild:
            with transaction(self._repository) as db:
                if rebuild:
                    db.execute("DELETE FROM ledger WHERE instr(key, ?) = 1", (self._key_prefix,))
                db.executemany(
                    _WRITE, [(key, *astuple(row)) for key, row in self._outdated(_stored(db), found).items()]
                )
        return self.rows()

    @property
    def _key_prefix(self) -> str:
        return f"{self._tracker.name} issue "

    def _outdated(self, stored: dict[str, Row], found: Iterable[IssueOutcome]) -> dict[str, Row]:
        """The rows that are new or have changed, as they should be."""
        changed = {}
        for issue, origin, outcome, reason, is_forgotten in found:
            old = stored.get(key := f"{self._key_prefix}{issue.number}")
            if old and is_forgotten and old.outcome != "pending":
                continue
            row = replace(old or _opening(issue, origin), outcome=outcome, reason=reason, pr=issue.pr)
            if row != old:
                changed[key] = replace(row, ts=timestamp()) if old else row
        return changed


def _stored(db: sqlite3.Connection) -> dict[str, Row]:
    return {key: Row(*values) for key, *values in db.execute("SELECT * FROM ledger")}


def weights(rows: Iterable[Row], catalogue: "Catalogue") -> dict[str, float]:
    """Of the built-in sources and of all that have a row."""
    fates: defaultdict[str, dict[str, Outcome]] = defaultdict(dict, {name: {} for name in catalogue.named})
    for row in sorted(rows, key=lambda row: row.ts):
        fates[row.source][row.fingerprint] = row.outcome
    return {source: _weight(catalogue.of(source).prior, list(own.values())) for source, own in fates.items()}


def _weight(prior: float, fates: list[Outcome]) -> float:
    refuted = fates.count("refuted")
    filed = len(fates) - refuted - fates.count("pending")
    earned = (fates.count("merged_clean") + _ALPHA * prior) / (filed + _ALPHA)
    return round(earned * (1 - _REFUTATION_COST * refuted / (refuted + filed + _ALPHA)), 9)


def _opening(issue: Issue, origin: Origin) -> Row:
    claim = (origin.source, issue.title, origin.norm_titles[0], origin.complexity, origin.confidence)
    return Row(origin.round, *claim, issue.number, 0, "pending", "", origin.filed_at, origin.fingerprints[0])
