"""What kind of work an issue is, and so which proof it needs.

The operator says so by a flag or a label, or a researcher by its rule. The issue's words have no say, and an agent
can only choose a stronger proof.
"""

from outrider.base.repository import Repository
from outrider.discover.kinds import kind_by_rule
from outrider.discover.store import table
from outrider.index.roles import role
from outrider.loop.records import Run, Work
from outrider.proof.table import PROOFS
from outrider.researchers.table import RESEARCHERS
from outrider.tracker.kinds import WorkKind, labelled_kind
from outrider.tracker.records import Issue, Origin


def kind_in(run: Run, issue: Issue) -> WorkKind:
    """The flag holds even if GitHub has refused its label."""
    by_flag = run.options.kind if issue.number == run.issue else None
    return by_flag or kind_of(issue)


def misfit(work: Work, issue: Issue, run: Run) -> str:
    """Why the work so far is not for the issue as it stands; "" if it is."""
    if work.text_hash != issue.text_hash:
        return "its text was changed"
    kind = kind_in(run, issue)
    begun_with = PROOFS.get(work.progress.kind)
    lacks_a_test = PROOFS[kind].needs_a_failing_test and not (begun_with and begun_with.needs_a_failing_test)
    return "its kind was changed" if lacks_a_test or work.kind not in (None, kind) else ""


def kind_of(issue: Issue) -> WorkKind:
    return labelled_kind(issue.labels) or found_kind(issue.origin)


def found_kind(origin: Origin | None) -> WorkKind:
    return (origin.kind or kind_by_rule(origin, RESEARCHERS)) if origin else "defect"


def is_reproduced(issue: Issue) -> bool:
    return bool(issue.origin and RESEARCHERS.of(issue.origin.source).runs_code)


def given_test(repository: Repository, issue: Issue, kind: WorkKind) -> bytes:
    """The patch with the test that reproduced its finding, if there is one and its proof needs a test."""
    if not (issue.origin and is_reproduced(issue) and PROOFS[kind].needs_a_failing_test):
        return b""
    kept = table.row(repository, issue.origin.fingerprints[0])
    return kept.proposal.reproduction.patch if kept and kept.proposal.reproduction else b""


def faulty_test_files(origin: Origin | None) -> tuple[str, ...]:
    """Those in which a researcher's rule has found a test to repair. A model's finding frees no assertion."""
    if not origin or found_kind(origin) != "tests" or RESEARCHERS.of(origin.source).asks_agents:
        return ()
    return tuple(path for path in origin.paths if role(path) == "test")
