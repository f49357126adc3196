"""Reading runners' reports, comparing runs, and detecting commands."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.ecosystems.go import go_cases
from outrider.ecosystems.javascript.reports import jest_cases
from outrider.ecosystems.junit import junit_cases
from outrider.ecosystems.protocol import Project
from outrider.ecosystems.records import Case, Commands, SuiteRun
from outrider.ecosystems.rust.reports import cargo_cases
from outrider.workbench.comparing import regressions
from suites import commands_for

OUTCOMES = st.dictionaries(
    st.sampled_from([f"t::test_{n}" for n in range(5)]), st.sampled_from(["passed", "failed", "skipped"])
)
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["fail", "failed", "pass", "run", "x"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["Action", "Test", "Output", "testResults", "assertionResults", "status", "name"]), inner
        )
    ),
    max_leaves=12,
)


def run_of(outcomes):
    return SuiteRun(int("failed" in outcomes.values()), "", {name: Case(name, each) for name, each in outcomes.items()})


@given(OUTCOMES, OUTCOMES)
def test_a_run_is_no_worse_only_if_nothing_newly_fails_vanishes_or_is_skipped(before, after):
    is_worse = any(name not in after or (after[name] == "skipped" != old) for name, old in before.items())
    is_worse |= any(new == "failed" != before.get(name) for name, new in after.items())
    assert any(regressions(run_of(before), run_of(after), lambda test: False)) == is_worse


def test_parameters_that_differ_from_run_to_run_are_no_vanished_tests():
    before = run_of({"t::test_a[0x1]": "passed", "t::test_a[0x2]": "passed"})
    assert not any(regressions(before, run_of({"t::test_a[0x3]": "passed", "t::test_a[0x4]": "passed"}), bool))
    assert regressions(before, run_of({"t::test_a[0x1]": "passed"}), lambda test: False).vanished == ["t::test_a[0x2]"]


@given(st.binary() | JSON.map(lambda each: json.dumps(each).encode()))
def test_any_report_gives_cases_and_never_an_error(tmp_path_factory, data):
    (path := tmp_path_factory.getbasetemp() / "report").write_bytes(data)
    lines = data.decode(errors="replace").split("\n")
    found = [*junit_cases(path), *jest_cases(path), *go_cases(lines), *cargo_cases(lines)]
    assert all(isinstance(each, Case) for each in found)


def test_a_go_test_that_never_ends_has_failed():
    events = [{"Action": "run", "Package": "p", "Test": "TestA"}, {"Action": "fail", "Package": "p"}]
    assert list(go_cases(list(map(json.dumps, events)))) == [Case("p::TestA", "failed")]


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"go.mod": ""}, Commands("go mod download", "go test ./...")),
        ({"Cargo.toml": "[workspace]"}, Commands("cargo fetch", "cargo test --workspace")),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, Commands()),
    ],
)
def test_commands_are_detected(files, commands, tmp_path):
    found = commands_for(Project(files, lambda path: files.get(path, ""), tmp_path))
    assert (found.setup, found.test) == (commands.setup, commands.test)
