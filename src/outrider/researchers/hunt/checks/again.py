"""Running a finding's test again, on a later tree."""

from typing import Literal, NamedTuple

from outrider.discover.records import Reproduction
from outrider.proof.refusal import Refusal
from outrider.researchers.hunt.checks.mend import has_passed
from outrider.workbench.suite import Suite


class Rerun(NamedTuple):
    outcome: Literal["fails", "passes", "unknown"]
    output: str


def run_again(found: Reproduction, suite: Suite, tree: str) -> Rerun:
    """If its patch no longer fits, the tree may have the test already."""
    patched = suite.objects.patched(tree, found.patch)
    try:
        run = suite.run(patched or tree, found.selection)
    except Refusal as refusal:
        return Rerun("unknown", str(refusal))
    if run.fault or not (patched or found.tests):
        return Rerun("unknown", run.fault or f"{found.test_file} has changed, and the test no longer fits there.")
    if has_passed(found, run):
        return Rerun("passes", "")
    failing = [test for test in found.tests if run.outcome(test) == "failed"]
    if failing or not found.tests:
        return Rerun("fails", run.messages(failing))
    return Rerun("unknown", f"The test did not run.\n{run.messages(run.having('broken'))}")
