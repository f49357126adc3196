"""Making and gating a tree that no gate has seen: with some changes put on the base, or with one taken out."""

from collections.abc import Collection, Sequence

from outrider.base.errors import GuardError
from outrider.base.text import shorten
from outrider.index.disk_files import ROUND_SPEC
from outrider.loop.branches import Branches
from outrider.loop.records import Sandbox, Work
from outrider.proof.no_worse import require_no_worse
from outrider.proof.refusal import Refusal, listed
from outrider.workbench.objects import Objects
from outrider.workbench.suite import Suite


def suite_for(branches: Branches, sandbox: Sandbox, unconfined: bool, commit: str) -> Suite:
    bench = branches.bench
    bench.confine(unconfined or branches.store.ran_unconfined(sandbox))
    return Suite(bench, bench.detector.commands_at(branches.refs.base_tip(sandbox.base) or commit), commit)


def without_its_tick(objects: Objects, commit: str) -> str:
    """The same change, less the box that it ticks in its round's spec."""
    parent = objects.commit_of(f"{commit}^")
    specs = {change.path: change.old for change in objects.changes(parent, commit) if ROUND_SPEC.fullmatch(change.path)}
    return objects.commit(objects.overlay(commit, specs), [parent], "Without the spec\n")


def combined(suite: Suite, base: str, ours: str, theirs: str, what: str, other: str) -> str:
    tree, conflicts = suite.combined(base, ours, theirs)
    if conflicts:
        raise GuardError(
            f"{what} conflicts with {other} in {listed(conflicts)}, so nothing was changed: do it with git."
        )
    return tree


def gate_the_changes(suite: Suite, base: str, tree: str, changes: list[Work]) -> None:
    proofs = [work.proof for work in changes if work.proof]
    retired = {test for proof in proofs for test in proof.retired}
    gate(suite, base, tree, retired, [test for proof in proofs for test in proof.tests])


def gate(suite: Suite, base: str, tree: str, excused: Collection[str], proving: Sequence[str]) -> None:
    try:
        after = require_no_worse(suite, base, tree, excused.__contains__, may_fail=not proving).after
    except Refusal as refusal:
        raise GuardError(f"The result fails the gate, so nothing was changed. {shorten(str(refusal), 900)}") from None
    if unmet := [test for test in proving if after.outcome(test) in ("failed", "skipped")]:
        raise GuardError(f"In the result these proofs do not hold, so nothing was changed: {listed(unmet)}.")
