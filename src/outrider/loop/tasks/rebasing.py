"""Putting an issue's frozen test and its change on top of what was merged meanwhile."""

from msgspec.structs import replace

from outrider.proof import challenge_tests
from outrider.proof.records import Progress
from outrider.proof.refusal import Refusal, RefusalOfTheTest, listed
from outrider.proof.stages.challenge import with_no_test_kept
from outrider.workbench.suite import Suite


class Conflict(Refusal):
    """The draft of its `progress` has conflict markers."""

    def __init__(self, paths: list[str], progress: Progress) -> None:
        super().__init__(
            f"The change conflicts with what was merged meanwhile. Resolve the markers in {listed(paths)}."
        )
        self.progress = progress


def moved_to(head: str, old: Progress, issue: int, suite: Suite) -> Progress:
    objects = suite.objects
    tree, conflicts = suite.combined(old.base, head, old.frozen)
    if conflicts:
        earlier = objects.diff(old.base, old.frozen)
        raise RefusalOfTheTest(
            f"The test conflicts with what was merged meanwhile, in {listed(conflicts)}. It was:\n\n{earlier}"
        )
    frozen = objects.commit(tree, [head], f"Tests for issue {issue}\n")
    tree, conflicts = suite.combined(old.frozen, frozen, old.draft)
    if old.challenge and not old.challenge.files.keys().isdisjoint(conflicts):  # its author could not resolve those
        return moved_to(head, with_no_test_kept(objects, old), issue, suite)
    new = replace(old, base=head, frozen=frozen, draft=objects.commit(tree, [frozen], f"Attempt at issue {issue}\n"))
    new = challenge_tests.as_they_stand(objects, new)
    if conflicts:
        raise Conflict(conflicts, new)
    return new
