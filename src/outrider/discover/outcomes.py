"""How each filed proposal has ended, by the tracker and by git."""

from contextlib import closing
from itertools import starmap
from typing import Literal, NamedTuple

from outrider.base import git
from outrider.base.branches import SANDBOX_PREFIXES, default_branch, refs_of, refs_under
from outrider.base.state import reading
from outrider.tracker.base import Tracker
from outrider.tracker.records import Issue, Origin
from outrider.workbench.fates import Change, Fate, Standing, last_fixes, standings
from outrider.workbench.objects import Objects

Outcome = Literal["pending", "merged_clean", "qa_failed", "reverted", "stalled", "abandoned", "refuted"]

_SHIPPED = """
    SELECT json_extract(sandboxes.record, '$.branch'), json_extract(sandboxes.record, '$.base'),
        json_extract(work.record, '$.issue'), json_extract(work.record, '$.commit'),
        json_extract(sandboxes.record, '$.state') = 'discarded'
    FROM loop_work AS work JOIN sandboxes ON work.sandbox = sandboxes.key
    WHERE json_extract(work.record, '$.state') IN ('merged', 'rejected')
        AND coalesce(json_extract(sandboxes.record, '$.tracker'), 'local') = ?
    ORDER BY json_extract(work.record, '$.log[#-1].at')
"""


class IssueOutcome(NamedTuple):
    issue: Issue
    origin: Origin
    outcome: Outcome
    reason: str
    is_forgotten: bool = False  # git has pruned its commit, so what was known before is the better guess


def outcomes(tracker: Tracker) -> list[IssueOutcome]:
    filed = [(issue, issue.origin) for issue in tracker.issues() if issue.origin]
    if not filed:
        return []
    fixes: dict[int, Standing] = {}
    if git_folder := git.locate(tracker.repository.root).git_folder:
        with closing(Objects(git_folder)) as objects:
            since = min(origin.filed_at for _, origin in filed)
            fixes = _fixes(tracker, objects, [issue for issue, _ in filed], since)
    return [_outcome(issue, origin, fixes.get(issue.number)) for issue, origin in filed]


def _outcome(issue: Issue, origin: Origin, fix: Standing | None) -> IssueOutcome:
    def ended(outcome: Outcome, reason: str, is_forgotten: bool = False) -> IssueOutcome:
        return IssueOutcome(issue, origin, outcome, reason, is_forgotten)

    stands = fix is not None and fix.fate in (Fate.WAITING, Fate.PROMOTED)
    if (setback := issue.setback) and not (stands and setback.ends_if_the_change_returns):
        return ended(setback.outcome, setback.reason)
    if fix and stands:
        return ended("merged_clean", f"as {fix.commit[:12]}")
    if fix and fix.fate == Fate.UNDONE:
        return ended("reverted", f"by {fix.commit[:12]}")
    if issue.state == "open":
        return ended("pending", "")
    if fix:
        return ended("abandoned", "neither its sandbox nor the base has its commit")
    if issue.commit:
        return ended("merged_clean", f"as {issue.commit[:12]}", is_forgotten=True)
    return ended("abandoned", issue.close_reason or "closed with no commit")


def _fixes(tracker: Tracker, objects: Objects, issues: list[Issue], since: str) -> dict[int, Standing]:
    """By issue. Its fix is the commit that closed it, or else the last one on a base or a sandbox that names it."""
    root = tracker.repository.root
    with reading(tracker.repository) as db:
        rows = db.execute(_SHIPPED, (tracker.name,)).fetchall()
        bases = [base for (base,) in db.execute("SELECT DISTINCT json_extract(record, '$.base') FROM sandboxes")]
    shipped = {change.commit: change for change in starmap(Change.merged_into, rows)}
    default = default_branch(root)
    branches = [name for name in (default, *bases, *SANDBOX_PREFIXES) if name]
    merging = tuple(refs_under(root, [ref for name in branches for ref in refs_of(name)]))
    named = last_fixes(objects, merging, since) if any(not issue.commit for issue in issues) else {}
    commits = {issue.number: commit for issue in issues if (commit := issue.commit or named.get(issue.number))}
    fixes = {issue: shipped.get(commit) or Change(issue, commit, default, merging) for issue, commit in commits.items()}
    found = standings(objects, list(dict.fromkeys([*shipped.values(), *fixes.values()])))
    known = {issue: found[change] for issue, change in fixes.items() if change in found}
    for issue, standing in known.items():
        if standing.fate == Fate.GONE and commits[issue] not in shipped:  # the user vouched for it, on another branch
            known[issue] = Standing(Fate.WAITING, commits[issue])
    return known
