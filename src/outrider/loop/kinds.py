"""What kind of work an issue is, and so which proof it needs.

The operator says so by a flag or a label, or a researcher by its rule. Neither the issue's words nor a model has a say.
"""

from outrider.discover.kinds import kind_by_rule
from outrider.index.roles import role
from outrider.loop.records import Kind
from outrider.researchers.table import RESEARCHERS
from outrider.tracker.kinds import WorkKind, labelled_kind
from outrider.tracker.records import Issue, Origin


def proof_for(kind: WorkKind) -> Kind:
    return kind if kind in ("defect", "feature") else "gap"


def kind_of(issue: Issue) -> WorkKind:
    return labelled_kind(issue.labels) or found_kind(issue.origin)


def found_kind(origin: Origin | None) -> WorkKind:
    return (origin.kind or kind_by_rule(origin, RESEARCHERS)) if origin else "defect"


def faulty_test_files(origin: Origin | None) -> tuple[str, ...]:
    """Those in which a researcher's rule has found a test to repair."""
    if not origin or found_kind(origin) != "tests":
        return ()
    return tuple(path for path in origin.paths if role(path) == "test")
