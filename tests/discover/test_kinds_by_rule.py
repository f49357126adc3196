"""A researcher's rule gives a finding the kind whose proof fits, and a model's answer never a weaker one."""

import pytest

from outrider.discover.drafting import origin_of
from outrider.discover.records import Proposal
from outrider.index.locations import Location
from outrider.researchers.table import RESEARCHERS


@pytest.mark.parametrize(
    ("source", "rule", "severity", "path", "kind"),
    [
        ("mine", "long-function", "nicety", "a.py", "refactor"),
        ("mine", "no-retry", "operability", "a.py", "feature"),
        ("style-normalization", "off-scale-value", "nicety", "a.css", "feature"),
        ("codebase-signals", "untested-core-code", "operability", "a.py", "tests"),
        ("codebase-signals", "unreachable-code", "correctness", "a.py", "removal"),
        ("spec-vs-code", "spec-unmet-criterion", "feature", "SPEC.md", "feature"),
        ("self-leverage", "manual-file-sync", "operability", "RELEASING.md", "feature"),
        ("hunt", "newest-dependencies", "correctness", "pyproject.toml", "config"),
    ],
)
def test_a_rule_has_its_kind_unless_a_model_reports_it(source, rule, severity, path, kind):
    def kind_from(agent):
        said = {"title": "t", "evidence": "", "estimated_complexity": "small", "confidence": 1, "agent": agent}
        proposal = Proposal(**said, source=source, rule=rule, severity=severity, locations=(Location(path, 1, 1),))
        return origin_of(proposal, 1, RESEARCHERS).kind

    assert kind_from("") == kind
    assert kind_from("model") in ("defect", "feature")
