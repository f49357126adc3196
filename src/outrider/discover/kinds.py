"""The kind of work that a finding calls for. It follows from a researcher's rule, and never from a model's answer."""

import re
from typing import Any

from outrider.discover.records import SEVERITIES
from outrider.discover.researcher import Catalogue, Researcher
from outrider.index.roles import role
from outrider.tracker.kinds import WorkKind
from outrider.tracker.records import OPERATOR, Origin

_ROLES_OF_A_KIND = {"docs": "docs", "tests": "test"}


def kind_by_rule(origin: Origin, catalogue: Catalogue, is_a_models: bool = False) -> WorkKind:
    researcher = catalogue.of(origin.source)
    if is_a_models and researcher.kind in _ROLES_OF_A_KIND:
        # A model may stray from what it was asked to read, and a fault in the source needs a failing test.
        return researcher.kind if set(map(role, origin.paths)) == {_ROLES_OF_A_KIND[researcher.kind]} else "defect"
    if researcher.kind:
        return researcher.kind
    if is_a_models or origin.source == OPERATOR:
        return "defect"
    return catalogue.kinds_by_rule.get(origin.rule) or _kind_by_place(origin, researcher)


def _kind_by_place(origin: Origin, researcher: Researcher) -> WorkKind:
    is_fault = origin.severity in SEVERITIES[:3]
    cited = {role(path) for path in origin.paths}
    to_mend = {_haystack_role(check) for check in origin.gap_checks} or cited
    # A fault that shows in the source may still lie in a manifest, as an undeclared import does.
    is_fault_in_source = is_fault and "source" in cited and to_mend != {"config"}
    if not to_mend or "source" in to_mend or is_fault_in_source:
        is_a_tidy_up = origin.severity == "nicety" and "source" in to_mend
        return "defect" if is_fault else researcher.kind_of_a_nicety if is_a_tidy_up else "feature"
    if "test" in to_mend:
        return "tests"
    if to_mend <= {"docs", "example"}:
        return "docs"
    return researcher.kind_in_config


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
