"""The operator's verdicts: taking a sandbox or some of its changes into the base, and rejecting a change."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from outrider.base import git
from outrider.base.errors import GuardError, OutriderError, UsageError
from outrider.base.text import printable, shorten
from outrider.discover.ledger import Ledger
from outrider.index.disk_files import ROUND_SPEC
from outrider.loop import sandbox as sandboxes
from outrider.loop import spec
from outrider.loop.checkout import fast_forward
from outrider.loop.combining import combine
from outrider.loop.filters import described, in_clear
from outrider.loop.gate import Lab, Refusal, lab_for, listed
from outrider.loop.hooks import users_hooks
from outrider.loop.hub import hub_for
from outrider.loop.operations import require_at_rest
from outrider.loop.proofs import hook_line
from outrider.loop.records import HookRun, Run, Sandbox, Work
from outrider.loop.signing import signed_history, signed_if_possible
from outrider.loop.site import Site
from outrider.loop.taken import base_tip, unreviewed
from outrider.tracker.records import OUTRIDER, Setback


class Promotion(NamedTuple):
    old: str  # the base's head
    new: str
    changes: list[Work]
    is_whole: bool


def prepare(site: Site, sandbox: Sandbox, only: Sequence[int], unconfined: bool) -> Promotion:
    """Checks all, and makes the commit that the base would move to. Any tree that no gate has seen is gated."""
    head, objects = _head(site, sandbox), site.objects
    if not (old := base_tip(site, sandbox.base)):
        raise UsageError(f"The base, {sandbox.base}, is gone: restore it, or merge {sandbox.branch} yourself.")
    _require_qa(site, sandbox, head)
    _require_ready(site, sandbox)
    changes = unreviewed(site, sandbox)
    if missing := sorted(set(only) - {work.issue for work in changes}):
        raise UsageError(
            f"Issue {missing[0]} has no change that waits on {sandbox.branch}: `outrider status` lists them."
        )
    changes = [work for work in changes if not only or work.issue in only]
    if not only and (objects.has(old, head) or objects.has_copy(old, head)):  # signing makes copies
        return Promotion(old, old, changes, True)
    taken = [_without_specs(site, work.commit) for work in changes] if only else _own_commits(site, sandbox, old, head)
    _require_filtered(site, taken, old)
    if not only and objects.has(head, old):
        return Promotion(old, head, changes, True)
    with _lab(site, sandbox, unconfined, old) as lab:
        new = old
        for work in changes if only else ():
            parent, change = objects.commit_of(f"{work.commit}^"), _without_specs(site, work.commit)
            tree = _combined(lab, parent, new, change, f"Issue {work.issue}", sandbox.base)
            new = objects.commit(tree, [new], objects.message(work.commit))
        if not only:
            if not (fork := objects.merge_base(old, head)):
                raise GuardError(f"{sandbox.branch} and {sandbox.base} have no history in common: discard the sandbox.")
            tree = _combined(lab, fork, old, head, sandbox.branch, sandbox.base)
            new = objects.commit(tree, [old, head], f"Merge branch '{sandbox.branch}'\n")
        proofs = [work.proof for work in changes if work.proof]
        retired = {test for proof in proofs for test in proof.retired}
        _gate(lab, old, new, retired, [test for proof in proofs for test in proof.tests])
    return Promotion(old, new, changes, not only)


def check_hooks(site: Site, promotion: Promotion, verify: bool) -> None:
    """Names each hook that a commit has not passed. With `verify`, a hook's refusal holds the promotion back."""
    users = users_hooks(site)
    for work in promotion.changes:
        runs = {name: HookRun(name, "not_run", "the change is older than it") for name in users}
        runs |= {run.name: run for run in (work.proof.hooks if work.proof else ())}
        for run in runs.values():
            if run.outcome == "refused" and verify:
                raise GuardError(
                    f"Issue {work.issue}: {hook_line(run)} Nothing was changed: commit it under a message of your own "
                    f"after `git cherry-pick --no-commit {work.commit[:12]}`, or give --no-verify."
                )
            if run.outcome != "passed":
                site.say(f"Issue {work.issue}: {hook_line(run)}")
    if users and len(site.objects.between(promotion.old, promotion.new)) > len(promotion.changes):
        site.say("Your git hooks are not run on Outrider's specs, reverts and merge commits.")


def signed(site: Site, sandbox: Sandbox, promotion: Promotion, is_attended: bool) -> Promotion:
    """With every commit signed, if the user signs. Only if `is_attended` may the key ask for something."""
    try:
        return promotion._replace(new=signed_history(site, sandbox.base, promotion.new, is_attended))
    except git.GitError as error:
        cure = "see that `git commit` can sign" if is_attended else "unlock the key, or run this in a terminal"
        raise GuardError(
            f"unsigned: {sandbox.base} is unchanged, since commit.gpgSign is set and signing failed "
            f"({shorten(str(error), 300)}): {cure}."
        ) from None


def promote(site: Site, sandbox: Sandbox, promotion: Promotion) -> None:
    """The one place that writes the base. It does so wholly or not at all."""
    _require_ready(site, sandbox)
    ref, local = f"refs/heads/{sandbox.base}", site.refs.branch(sandbox.base)
    if local not in ("", promotion.old):
        raise GuardError(f"{sandbox.base} has moved meanwhile: run this again.")
    try:
        if folder := site.worktrees.checkouts().get(ref):
            changed = [change.path for change in site.objects.changes(promotion.old, promotion.new)]
            fast_forward(folder, promotion.new, changed)
        else:
            site.objects.git("update-ref", "-m", "outrider promote", ref, promotion.new, local)
    except git.GitError as error:
        raise GuardError(f"{sandbox.base} is unchanged, since {error}") from None
    except OSError as error:
        raise OutriderError(
            f"{sandbox.base} is unchanged, since its files can't be copied aside first ({error.strerror}): "
            "mend that, and run this again."
        ) from None


def record(site: Site, sandbox: Sandbox, promotion: Promotion) -> None:
    for work in promotion.changes:
        site.store.update(work, is_promoted=True)
    if promotion.is_whole:
        site.store.update(sandbox, state="promoted")


def reject(site: Site, sandbox: Sandbox, number: int, reason: str, unconfined: bool) -> str:
    """Gives the commit that reverts it."""
    objects, tracker, head = site.objects, site.tracker, _head(site, sandbox)
    work = next((each for each in unreviewed(site, sandbox)[::-1] if each.issue == number), None)
    if not work or not work.proof:
        raise UsageError(f"Issue {number} has no change that waits on {sandbox.branch}: `outrider status` lists them.")
    site.refs.require_writable(f"refs/heads/{sandbox.branch}", sandbox.base)
    issue, reverts = tracker.issue(number), f"This reverts commit {work.commit}."
    if reverts not in objects.message(head):  # or else only the record is missing, after a crash
        with _lab(site, sandbox, unconfined, head) as lab:
            change, parent = _without_specs(site, work.commit), objects.commit_of(f"{work.commit}^")
            tree = _combined(lab, change, head, parent, f"Taking issue {number} out", "later changes")
            if issue.origin and issue.origin.spec and (text := objects.read(tree, issue.origin.spec)):
                text = spec.unticked(text, spec.mark_of(issue.origin.fingerprints[0]), number)
                tree = objects.overlay(tree, {issue.origin.spec: objects.store(text.encode())})
            _gate(lab, head, tree, {*work.proof.added, *work.proof.tests}, ())
        message = f'Revert "{printable(shorten(work.title, 100))}"\n\n{reverts}\n\nRejected: {printable(reason)}\n'
        revert = signed_if_possible(site, objects.commit(tree, [head], message))
        head = sandboxes.advance(site, sandbox, revert, f"revert{number}")
    if issue.author != OUTRIDER:
        tracker.reopen(number)
    tracker.set_back(number, Setback("reverted", reason))
    site.store.update(work, state="rejected", feedback=reason)
    Ledger(tracker).refresh()
    return head


def _head(site: Site, sandbox: Sandbox) -> str:
    head = sandboxes.head_of(site, sandbox)
    return hub.follow() if (hub := hub_for(site, sandbox)) else head


def _require_qa(site: Site, sandbox: Sandbox, head: str) -> None:
    qa, run = sandbox.qa, site.store.last(Run, sandbox)
    if qa and not qa.promotes:
        raise GuardError(f"The sandbox's QA verdict is {qa.verdict}: mend that and run `outrider qa`, or discard it.")
    is_stale = qa and qa.head != head and qa.verdict != "skipped"
    if is_stale or (not qa and run and run.options.qa_gate):
        raise GuardError("The QA verdict is stale, as QA has not seen the sandbox's head: run `outrider qa`.")


def _own_commits(site: Site, sandbox: Sandbox, old: str, head: str) -> list[str]:
    """The changes and the specs that the base lacks. What people committed there went through their own git."""
    changes = {work.commit for work in site.store.all(Work, sandbox)}

    def is_a_spec(commit: str) -> bool:
        return [bool(ROUND_SPEC.fullmatch(change.path)) for change in site.objects.changes_in(commit)] == [True]

    return [each for each in site.objects.between(old, head) if each in changes or is_a_spec(each)]


def _require_filtered(site: Site, commits: Sequence[str], tip: str) -> None:
    """The base may have gained a filter since they were made."""
    changes = [change for commit in commits for change in site.objects.changes_in(commit)]
    if filtered := in_clear(site, changes, [tip, *commits[-1:]]):
        raise GuardError(
            f"unfiltered: {described(filtered)} would reach the base in clear, so nothing was changed: "
            "take the other changes with `outrider promote --only`."
        )


def _require_ready(site: Site, sandbox: Sandbox) -> None:
    require_at_rest(site.objects.git_folder, site.checkout, sandbox.base)
    root = site.repository.root
    for folder in {root, site.worktrees.checkouts().get(f"refs/heads/{sandbox.base}", root)}:
        if git.Command(folder, "status", "--porcelain", "-z", "--untracked-files=no").output():
            raise GuardError(f"dirty: {folder} has uncommitted changes: commit or stash them first.")


def _lab(site: Site, sandbox: Sandbox, unconfined: bool, commit: str) -> AbstractContextManager[Lab]:
    site.confine_as_before(sandbox, unconfined)
    return lab_for(site, site.commands_at(base_tip(site, sandbox.base) or commit), "operator", commit)


def _without_specs(site: Site, commit: str) -> str:
    """The same change, less its ticked box."""
    objects, parent = site.objects, site.objects.commit_of(f"{commit}^")
    specs = {change.path: change.old for change in objects.changes(parent, commit) if ROUND_SPEC.fullmatch(change.path)}
    return objects.commit(objects.overlay(commit, specs), [parent], "Without the spec\n")


def _combined(lab: Lab, base: str, ours: str, theirs: str, what: str, other: str) -> str:
    tree, conflicts = combine(lab.worktree, base, ours, theirs)
    if conflicts:
        raise GuardError(
            f"{what} conflicts with {other} in {listed(conflicts)}, so nothing was changed: do it with git."
        )
    return tree


def _gate(lab: Lab, base: str, tree: str, excused: Collection[str], proving: Sequence[str]) -> None:
    try:
        after = lab.gate(base, tree, excused.__contains__, may_fail=not proving).after
    except Refusal as refusal:
        raise GuardError(f"The result fails the gate, so nothing was changed. {shorten(str(refusal), 900)}") from None
    if unmet := [each for each in proving if after.outcome(each) in ("failed", "skipped")]:
        raise GuardError(f"In the result these proofs do not hold, so nothing was changed: {listed(unmet)}.")
