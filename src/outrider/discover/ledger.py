"""Each proposal's fate, and the weights that sources earn by them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import astuple, replace

from outrider.base import git
from outrider.base.branches import SANDBOX_PREFIXES, default_branch, refs_of, refs_under
from outrider.base.clock import timestamp
from outrider.base.repository import Repository
from outrider.base.state import reading, transaction
from outrider.base.text import decode
from outrider.discover.records import Proposal
from outrider.tracker.base import Tracker
from outrider.tracker.records import Issue, Origin

if TYPE_CHECKING:
    from outrider.discover.researcher import Catalogue

Outcome = Literal["pending", "merged_clean", "qa_failed", "reverted", "stalled", "abandoned", "refuted"]

TRAILER = "Outrider-Issue"  # in the message of the commit that fixes an issue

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

    def refresh(self, rebuild: bool = False) -> list[Row]:
        """Brings the rows of issues up to what the tracker and git say. Refutations are known only here, and stay."""
        if rebuild:
            self._tracker.refresh(whole=True)
        issues = [(issue, issue.origin) for issue in self._tracker.issues() if issue.origin]
        if not issues and not rebuild:
            return self.rows()
        history = _History(self._tracker, min((origin.filed_at for _, origin in issues), default=timestamp()))
        prefix = f"{self._tracker.name} issue "
        with transaction(self._repository) as db:
            if rebuild:
                db.execute("DELETE FROM ledger WHERE instr(key, ?) = 1", (prefix,))
            before = {key: Row(*values) for key, *values in db.execute("SELECT * FROM ledger")}
            for issue, origin in issues:
                outcome, reason = history.fate(issue)
                old = before.get(key := f"{prefix}{issue.number}")
                row = replace(old or _opening(issue, origin), outcome=outcome, reason=reason, pr=issue.pr)
                if row != old:
                    row = replace(row, ts=timestamp()) if old else row
                    db.execute(_WRITE, (key, *astuple(row)))
        return self.rows()


def weights(rows: Iterable[Row], catalogue: "Catalogue") -> dict[str, float]:
    """Of the built-in sources and of all that have a row."""
    fates: defaultdict[str, dict[str, Outcome]] = defaultdict(dict, {name: {} for name in catalogue.named})
    for row in sorted(rows, key=lambda row: row.ts):
        fates[row.source][row.fingerprint] = row.outcome
    return {source: _weight(catalogue.of(source).prior, list(own.values())) for source, own in fates.items()}


def _weight(prior: float, outcomes: list[Outcome]) -> float:
    refuted = outcomes.count("refuted")
    filed = len(outcomes) - refuted - outcomes.count("pending")
    earned = (outcomes.count("merged_clean") + _ALPHA * prior) / (filed + _ALPHA)
    return round(earned * (1 - _REFUTATION_COST * refuted / (refuted + filed + _ALPHA)), 9)


def _opening(issue: Issue, origin: Origin) -> Row:
    claim = (origin.source, issue.title, origin.norm_titles[0], origin.complexity, origin.confidence)
    return Row(origin.round, *claim, issue.number, 0, "pending", "", origin.filed_at, origin.fingerprints[0])


def _merging_refs(repository: Repository) -> list[str]:
    """Those of the bases and the sandboxes. A commit on any other branch is work in progress."""
    with reading(repository) as db:
        bases = [base for (base,) in db.execute("SELECT DISTINCT json_extract(record, '$.base') FROM sandboxes")]
    branches = [name for name in (default_branch(repository.root), *bases, *SANDBOX_PREFIXES) if name]
    return refs_under(repository.root, [ref for name in branches for ref in refs_of(name)])


class _History:
    """The commits on a base or a sandbox that fix an issue or revert another."""

    def __init__(self, tracker: Tracker, since: str) -> None:
        self._fixes: dict[int, str] = {}
        self._reverts: dict[str, str] = {}
        self._messages: dict[str, str] = {}
        with reading(tracker.repository) as db:
            query = "SELECT json_extract(record, '$.commit') FROM loop_work WHERE json_extract(record, '$.is_promoted')"
            self._promoted = {commit for (commit,) in db.execute(query)}
        root = tracker.repository.root
        if not git.locate(root).git_folder or not (refs := _merging_refs(tracker.repository)):
            return
        wanted = (f"--grep=^{TRAILER}:", "--grep=This reverts commit", f"--since={since[:19]}Z")
        log = git.Command(root, "log", "-z", "--reverse", "--format=%H %B", *wanted, *refs, "--")
        for commit, _, message in (decode(record).partition(" ") for record in log.records()):
            self._messages[commit] = message
            reverted = re.findall(r"\nThis reverts commit ([0-9a-f]{7,64})", message)
            self._reverts |= dict.fromkeys(reverted, commit)
            numbers = [] if reverted else re.findall(rf"^{TRAILER}: *#?(\d{{1,9}})\s*$", message, re.MULTILINE)
            self._fixes |= dict.fromkeys(map(int, numbers), commit)

    def fate(self, issue: Issue) -> tuple[Outcome, str]:
        if issue.setback:
            return issue.setback.outcome, issue.setback.reason
        if commit := issue.commit or self._fixes.get(issue.number):
            if commit in self._promoted and commit not in self._messages:  # the base has a copy; its sandbox is gone
                commit = self._fixes.get(issue.number, commit)
            revert = next(filter(None, map(self._revert_of, self._with_copies(commit))), "")
            return ("reverted", f"by {revert[:12]}") if revert else ("merged_clean", f"as {commit[:12]}")
        if issue.state == "open":
            return "pending", ""
        return "abandoned", issue.close_reason or "closed with no commit"

    def _with_copies(self, commit: str) -> list[str]:
        """Cherry-picking a commit, or signing it later, makes another with the same message."""
        own = self._messages.get(commit)
        return [commit, *(other for other, message in self._messages.items() if message == own)]

    def _revert_of(self, commit: str) -> str:
        """A revert that was itself reverted does not count."""
        reverts = (revert for reverted, revert in self._reverts.items() if commit.startswith(reverted))
        return next((revert for revert in reverts if not self._revert_of(revert)), "")
