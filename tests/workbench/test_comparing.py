"""A test's parameters may differ from run to run."""

from outrider.ecosystems.records import Case, SuiteRun
from outrider.workbench.comparing import new_tests, newly_failing


def run(**outcomes):
    return SuiteRun(1, "", {f"m::t[{name}]": Case(f"m::t[{name}]", outcome) for name, outcome in outcomes.items()})


def test_a_case_that_only_has_another_name_is_neither_new_nor_newly_failing():
    before, after = run(same="passed", monday="failed"), run(same="passed", tuesday="failed")
    assert (new_tests(before, after), newly_failing(before, after)) == ([], [])


def test_it_hides_no_other():
    before = run(same="passed", monday="failed")
    assert "m::t[same]" in newly_failing(before, run(same="failed", tuesday="passed"))
    assert "m::t[more]" in newly_failing(before, run(same="passed", tuesday="failed", more="failed"))
    assert newly_failing(run(monday="passed"), run(tuesday="failed")) == ["m::t[tuesday]"]
