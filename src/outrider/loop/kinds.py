"""What kind of work an issue is, and so which proof it needs.

The operator says so by a flag or a label, or a researcher by its rule. Neither the issue's words nor a model has a say.
"""

import re
from collections.abc import Iterable
from typing import Any

from outrider.discover.drafting import BY_A_MODEL
from outrider.discover.records import SEVERITIES
from outrider.discover.researchers import TRENDS
from outrider.discover.specialists.records import SOURCE_PREFIX
from outrider.loop.records import WORK_KINDS, Kind, WorkKind
from outrider.loop.testcode import role
from outrider.tracker.records import OPERATOR, Issue, Origin

_LABEL_PREFIX = re.compile(r"^(?:kind|type)[:/ -]+")
_USUAL_LABELS = {"bug": "defect", "enhancement": "feature", "documentation": "docs", "dependencies": "dependency"}

# In their findings, the severity, the place and the rule are a model's choice, or are guessed from prose.
_WITHOUT_RULES = (OPERATOR, "open-issues", "prior-reports", "source-analysis")
_PROPOSING_FEATURES = ("internet", *TRENDS)
_BY_RULE: dict[str, WorkKind] = {
    "dead-code": "removal",
    "unreachable-code": "removal",
    "failing-test": "defect",
    "failing-check": "defect",
    BY_A_MODEL: "defect",
}


def proof_for(kind: WorkKind) -> Kind:
    return kind if kind in ("defect", "feature") else "gap"


def label_for(kind: WorkKind) -> str:
    return f"kind:{kind}"


def kind_of(issue: Issue) -> WorkKind:
    return _labelled_kind(issue.labels) or found_kind(issue.origin)


def found_kind(origin: Origin | None) -> WorkKind:
    if not origin or origin.source in _WITHOUT_RULES or origin.source.startswith(SOURCE_PREFIX):
        return "defect"
    if origin.source in _PROPOSING_FEATURES:
        return "feature"
    if origin.rule in _BY_RULE:
        return _BY_RULE[origin.rule]

    is_fault = origin.severity in SEVERITIES[:3]
    cited = {role(path) for path in origin.paths}
    mended = {_haystack_role(check) for check in origin.gap_checks} or cited
    # A fault that shows in the source may still lie in a manifest, as an undeclared import does.
    is_fault_in_source = is_fault and "source" in cited and mended != {"config"}
    if not mended or "source" in mended or is_fault_in_source:
        return "defect" if is_fault else "feature"
    if "test" in mended:
        return "tests"
    if mended <= {"docs", "example"}:
        return "docs"
    return "dependency" if origin.source == "dependency-health" else "config"


def faulty_test_files(origin: Origin | None) -> tuple[str, ...]:
    """Those in which a researcher's rule has found a test to repair."""
    if not origin or found_kind(origin) != "tests":
        return ()
    return tuple(path for path in origin.paths if role(path) == "test")


def _labelled_kind(labels: Iterable[str]) -> WorkKind | None:
    """Of several, the one with the strongest proof."""
    names = {_LABEL_PREFIX.sub("", label.strip().lower()) for label in labels}
    said = {_USUAL_LABELS.get(name, name) for name in names}
    return next((kind for kind in WORK_KINDS if kind in said), None)


def _haystack_role(check: Any) -> str:
    haystack = str(check.get("haystack", "")) if isinstance(check, dict) else ""
    if re.search(r"(^|/)go\.sum$|[.-]lock(\.\w+)?$", haystack):
        return "config"
    is_file = re.search(r"\w\.\w+$|^\.|^[A-Z]\w+$", haystack.rpartition("/")[2]) or "*." in haystack
    if is_file:
        return role(haystack)
    if re.match(r"docs?(/|$)", haystack):
        return "docs"
    return "test" if role(f"{haystack}/x") == "test" else "source"
