"""Who chooses an issue's proof: a flag, a label or a researcher's rule, and never its words or a model."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from looping import FINDINGS
from outrider.discover.drafting import draft_of, origin_of
from outrider.discover.filters.patterns import structural
from outrider.discover.records import Proposal
from outrider.index.locations import Location
from outrider.index.roles import role
from outrider.loop.kinds import faulty_test_files, kind_of
from outrider.proof.table import PROOFS
from outrider.researchers.table import RESEARCHERS
from outrider.tracker.kinds import WORK_KINDS, with_kind
from outrider.tracker.records import Issue

GAP = {"kind": "present", "needle": "plus", "haystack": "README.md"}
PIECE = {"title": "Note it in the docs", "body": "", "kind": "untestable", "gap_check": GAP}
BY_THE_README = {
    "test": "pass",
    "define": f"say({{'issues': [{PIECE}]}})",
    "implement": "swap('README.md', 'plus', 'mean')",
}


def issue(title="It is wrong", **more):
    return Issue(title=title, number=1, created_at="", **more)


def found(path, haystack=None, **more):
    usual = {"source": "codebase-signals", "severity": "operability", "locations": (Location(path, 1, 1),)}
    usual["gap_check"] = haystack and GAP | {"haystack": haystack}
    return Proposal(title=path, evidence="", estimated_complexity="small", confidence=1, **usual | more)


def filed(proposal):
    return issue(origin=draft_of(proposal, 1, RESEARCHERS).origin)


@pytest.mark.parametrize("words", ["wrong after the upgrade", "typo in the README", "Remove dead code", "kind:docs"])
def test_no_words_make_it_anything_but_a_defect(words):
    assert kind_of(issue(words, body=words)) == "defect"


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        (["Documentation"], "docs"),
        (["dependencies", "python"], "dependency"),
        (["Type: Feature"], "feature"),
        (["Kind: Removal"], "removal"),
        (["documentation", "bug"], "defect"),
        (["bug", "kind:docs"], "docs"),
        (["kind:docs", "kind:defect"], "defect"),
        (["config", "tests", "area:docs", "needs docs"], "defect"),
    ],
)
def test_a_label_says_the_kind_and_the_strongest_proof_wins(labels, kind):
    assert kind_of(issue(labels=tuple(labels))) == kind


@given(st.lists(st.sampled_from(["bug", "docs", "x", "kind:defect", "Kind: Docs"])), st.sampled_from(WORK_KINDS))
def test_a_kind_that_is_given_holds_whatever_the_labels_were(labels, kind):
    assert kind_of(issue(labels=with_kind(tuple(labels), kind))) == kind


@pytest.mark.parametrize(
    ("proposal", "kind"),
    [
        (found("README.md", "README.md"), "docs"),
        (found("a.py", "a.py"), "feature"),
        (found("a.py", "a.py", rule="dead-code"), "removal"),
        (found("a.py", "README.md", severity="correctness"), "defect"),
        (found("a.py", "pyproject.toml", severity="correctness", source="dependency-health"), "dependency"),
        (found("tests/test_a.py"), "tests"),
        (found("tests/test_a.py", rule="failing-test"), "defect"),
        (found("README.md", "README.md", agent="model"), "defect"),
        (found("a.py", rule="dead-code", agent="model"), "defect"),
        (found("README.md", source="open-issues"), "defect"),
        (structural([found("README.md", "README.md"), found("docs/a.md")]), "docs"),
        (structural([found("README.md", "README.md"), found("a.py")]), "feature"),
        (structural([found("README.md", "README.md"), found("docs/a.md", agent="model")]), "defect"),
    ],
)
def test_a_rule_says_the_kind_and_a_model_does_not(proposal, kind):
    assert kind_of(filed(proposal)) == kind


def test_only_a_rule_lets_a_tests_assertions_be_repaired():
    faulty = found("tests/test_a.py")
    assert faulty_test_files(filed(faulty).origin) == ("tests/test_a.py",)
    assert faulty_test_files(filed(replace(faulty, agent="model")).origin) == ()


@pytest.mark.parametrize(("source", "kind"), [("spec-vs-code", "docs"), ("operator", "defect")])
def test_an_issue_that_was_stored_without_a_kind_has_one(source, kind):
    stored = msgspec.to_builtins(filed(found("README.md", "README.md", source=source, severity="nicety")))
    del stored["origin"]["kind"]
    assert kind_of(msgspec.convert(stored, Issue)) == kind


@pytest.mark.system
def test_a_readme_edit_is_no_fix_until_the_operator_says_that_it_is_docs(calc):
    done = calc.agent(**BY_THE_README).run("fix", "mean gives a wrong result after the upgrade", status=1)
    assert "outrider fix 1 --kind KIND" in done.stdout
    assert (calc.states(), calc.shipped(), calc.agents.calls("implement")) == ({1: "abandoned"}, [], [])
    calc.run("fix", 1, "--kind", "Docs")
    assert calc.status()["issues"][0]["proof"]["kind"] == "docs"
    assert "kind:docs" in calc.issues()[0]["labels"]


def test_the_agent_that_defines_issues_spares_none_its_test(calc):
    calc.agent(**BY_THE_README).offer(FINDINGS[0]).run("loop", "tidy the docs", "--max-iterations", 1)
    assert [each["origin"]["source"] for each in calc.issues()] == ["operator", "mine"]
    assert (calc.states(), calc.agents.calls("implement")) == ({1: "abandoned", 2: "abandoned"}, [])


def test_every_kind_of_work_has_its_proof():
    assert tuple(PROOFS) == WORK_KINDS


@pytest.mark.parametrize(
    ("source", "path", "kind"),
    [
        ("lens-docs", "README.md", "docs"),
        ("lens-docs", "bin/deploy.sh", "defect"),
        ("lens-tests", "tests/test_a.py", "tests"),
        ("lens-tests", "src/a.py", "defect"),
    ],
)
def test_a_lens_finding_has_a_weaker_proof_only_in_its_own_files_and_frees_no_assertion(source, path, kind):
    said = {"title": "t", "evidence": "", "estimated_complexity": "small", "confidence": 1, "agent": "model"}
    origin = origin_of(Proposal(**said, source=source, locations=(Location(path, 1, 1),)), 1, RESEARCHERS)
    assert (origin.kind, faulty_test_files(origin)) == (kind, ())


@pytest.mark.parametrize("path", ["src/pods/__snapshots__/a.snap", "src/extern/testutil/x.go", "pods/__fixtures__/a"])
def test_test_support_is_frozen_also_in_a_folder_named_like_borrowed_code(path):
    assert role(path) == "test"
