"""The merge gate: a change is put on the sandbox's head, and its whole proof is seen again on exactly that tree."""

from collections import Counter

from msgspec.structs import replace

from outrider.base.errors import GuardError
from outrider.checks.comparing import regressions
from outrider.loop import spec
from outrider.loop.combining import combine
from outrider.loop.filters import in_clear, objection
from outrider.loop.gate import Lab, Refusal, lab_for, listed
from outrider.loop.proofs import commit_message
from outrider.loop.records import Progress, Proof
from outrider.loop.site import Site
from outrider.loop.tasks.jobs import Attempt, Result
from outrider.loop.tasks.judging import Judge, Proven
from outrider.loop.tasks.obeying import RefusalOfTheTest, obey
from outrider.loop.tasks.proving import still_open

_MOST_LISTED = 200


def gate_merge(site: Site, job: Attempt) -> Result:
    with lab_for(site, job.commands, job.id, job.head) as lab:
        has_moved = job.progress.base != job.head
        progress = _moved_to_head(site, job, lab) if has_moved else job.progress
        if isinstance(progress, Result):
            return progress
        if filtered := in_clear(site, site.objects.changes(job.head, progress.draft), [job.head, progress.draft]):
            return _back_to_the_test(progress, objection(filtered))  # the filter is newer than its drafts
        judge = Judge(site, job, lab)
        if progress.kind == "gap":
            if not (checks := still_open(site, job.head, progress.gap_checks)):
                return Result(verdict="abandoned", reason="Another change has closed its gap.", progress=progress)
            progress = replace(progress, gap_checks=tuple(checks))
        else:
            try:
                progress = _failing_again(judge, progress)
            except Refusal as refusal:
                return _back_to_the_test(progress, f"On the sandbox's head, the test did not fail again. {refusal}")
        tree = _with_box_ticked(site, job, progress.draft)
        try:
            proven = judge.green(progress, tree, thorough=has_moved)
        except Refusal as refusal:
            where = "together with what was merged meanwhile" if has_moved else "a second time"
            return Result(
                verdict="refused", phase="implement", progress=progress, reason=f"It did not pass {where}. {refusal}"
            )
        lab.worktree.switch(tree)
        if strays := lab.worktree.changed_since(tree):
            raise GuardError(f"dirty: the gate's worktree has changes that are not in its commit ({listed(strays)}).")
        lab.remember(tree, proven.passed.after)
    proof = _proof(job, progress, proven)
    try:
        message, hook_runs = obey(site, job, progress, commit_message(job.issue, job.title, proof))
    except RefusalOfTheTest as refusal:
        return _back_to_the_test(progress, str(refusal))
    except Refusal as refusal:
        return Result(verdict="refused", phase="implement", progress=progress, reason=str(refusal))
    commit = site.objects.commit(tree, [job.head], message)
    return Result(commit=commit, proof=replace(proof, hooks=hook_runs), progress=progress)


def _moved_to_head(site: Site, job: Attempt, lab: Lab) -> Progress | Result:
    old, objects = job.progress, site.objects
    tree, conflicts = combine(lab.worktree, old.base, job.head, old.frozen)
    if conflicts:
        earlier = objects.diff(old.base, old.frozen)
        reason = f"The test conflicts with what was merged meanwhile, in {listed(conflicts)}. It was:\n\n{earlier}"
        return _back_to_the_test(old, reason)
    frozen = objects.commit(tree, [job.head], f"Tests for issue {job.issue}\n")
    tree, conflicts = combine(lab.worktree, old.frozen, frozen, old.draft)
    new = replace(
        old, base=job.head, frozen=frozen, draft=objects.commit(tree, [frozen], f"Attempt at issue {job.issue}\n")
    )
    if conflicts:
        reason = f"The change conflicts with what was merged meanwhile. Resolve the markers in {listed(conflicts)}."
        return Result(verdict="refused", phase="implement", progress=new, reason=reason)
    return new


def _failing_again(judge: Judge, progress: Progress) -> Progress:
    """A test that fails only now and then, or whose defect another change has mended, proves nothing."""
    tests, failure = judge.red(progress)
    again = tuple(test for test in tests if test in progress.tests)
    if progress.tests and not again:
        raise Refusal(f"These now pass without the change: {listed(progress.tests)}.")
    return replace(progress, tests=again or tuple(tests), failure=failure)


def _back_to_the_test(progress: Progress, reason: str) -> Result:
    fresh = Progress(kind=progress.kind, gap_checks=progress.gap_checks)
    return Result(verdict="refused", phase="test", progress=fresh, reason=reason)


def _with_box_ticked(site: Site, job: Attempt, draft: str) -> str:
    objects, box = site.objects, job.box
    if not box or not (text := objects.read(draft, box.spec)):
        return objects.tree_of(draft)
    text = spec.ticked(text, box.mark, "" if box.is_last else f"Issue {job.issue}: {job.title}")
    return objects.overlay(draft, {box.spec: objects.store(text.encode())})


def _proof(job: Attempt, progress: Progress, proven: Proven) -> Proof:
    before, after, _ = proven.passed
    is_gap, worse = progress.kind == "gap", regressions(before, after, lambda test: False)
    failing = [test for test in after.having("failed", "broken") if test not in proven.flaky]
    return Proof(
        kind="gap-check" if is_gap else "test",
        before=job.head,
        command=job.commands.test,
        tests=proven.tests,
        failure=progress.failure,
        gap_checks=progress.gap_checks if is_gap else (),
        added=tuple(case for case in after.cases or () if before.outcome(case) is None),
        counts=dict(Counter[str](case.outcome for case in (after.cases or {}).values()).most_common()),
        flaky=proven.flaky,
        retired=(*worse.vanished, *worse.skipped),
        already_failing=tuple(failing[:_MOST_LISTED]),
        reviewer=progress.reviewer,
        review=progress.review,
    )
