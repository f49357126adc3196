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
    """Another file that has taken its test file's name gives way for this run."""
    objects = suite.objects
    patched = objects.patched(tree, found.patch)
    if not (patched := patched or objects.patched(objects.overlay(tree, {found.test_file: None}), found.patch)):
        return Rerun("unknown", f"{found.test_file} has changed, and the test no longer fits there.")
    try:
        run = suite.run(patched, found.selection)
    except Refusal as refusal:
        return Rerun("unknown", str(refusal))
    if run.fault:
        return Rerun("unknown", run.fault)
    if has_passed(found, run):
        return Rerun("passes", "")
    failing = [test for test in found.tests if run.outcome(test) == "failed"]
    if failing or not found.tests:
        return Rerun("fails", run.messages(failing))
    return Rerun("unknown", f"The test did not run.\n{run.messages(run.having('broken'))}")
