"""The operator's verdicts: taking a sandbox or some of its changes into the base, and rejecting a change."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from outrider.base import git
from outrider.base.errors import GuardError, OutriderError, UsageError
from outrider.base.progress import Say
from outrider.base.text import printable, shorten
from outrider.discover.ledger import Ledger
from outrider.index.disk_files import ROUND_SPEC
from outrider.loop import spec
from outrider.loop.branches import Branches
from outrider.loop.checkout import fast_forward, undo_interrupted
from outrider.loop.git_operations import require_at_rest
from outrider.loop.nights import Runs
from outrider.loop.qa import qa_obstacle
from outrider.loop.records import Run, Sandbox, Work
from outrider.loop.refs import Refs
from outrider.loop.spec_free import History, without_specs
from outrider.loop.statuses import SandboxState, WorkState
from outrider.loop.store import Store
from outrider.loop.waiting import kept_from_a_merge, peoples_commits, shipped, state_of, waiting_among
from outrider.proof.no_worse import require_no_worse
from outrider.proof.records import HookRun
from outrider.proof.refusal import Refusal, listed
from outrider.proof.wording import hook_line
from outrider.tracker.base import Tracker
from outrider.tracker.records import OUTRIDER, Issue
from outrider.workbench.bench import Workbench
from outrider.workbench.fates import Fate
from outrider.workbench.filters import described
from outrider.workbench.hooks import users_hooks
from outrider.workbench.suite import Suite


class Promotion(NamedTuple):
    old: str  # the base's head
    new: str
    changes: list[Work]
    is_whole: bool
    specs_left_out: tuple[str, ...] = ()
    kept_out: tuple[int, ...] = ()  # the issues whose changes the user has decided against before
    passed_over: Sequence[Work] = ()


@dataclass(frozen=True)
class Promoter:
    store: Store
    refs: Refs
    tracker: Tracker
    branches: Branches
    bench: Workbench
    say: Say

    def prepare(self, sandbox: Sandbox, only: Sequence[int], unconfined: bool, with_specs: bool) -> Promotion:
        """Checks all, and makes the commit that the base would move to. Any tree that no gate has seen is gated.

        A spec comes onto the sandbox with no gate, and so needs none to be left out.
        """
        head = self._head(sandbox)
        if not (old := self.refs.base_tip(sandbox.base)):
            raise UsageError(f"The base, {sandbox.base}, is gone: restore it, or merge {sandbox.branch} yourself.")
        if obstacle := qa_obstacle(sandbox, self.store.last(Run, sandbox), head):
            raise GuardError(obstacle)
        self._require_ready(sandbox)
        changes = shipped(self.store, self.refs, sandbox)
        waiting = [change.work for change in waiting_among(changes)]
        if missing := sorted(set(only) - {work.issue for work in waiting}):
            raise _nothing_waits(missing[0], sandbox)
        if only:
            chosen = [work for work in waiting if work.issue in only]
            new, rest = self._with_only(sandbox, old, chosen, unconfined), [own for own in waiting if own not in chosen]
            return Promotion(old, new, chosen, is_whole=False, passed_over=rest)
        if kept_out := kept_from_a_merge(self.store, self.refs, sandbox, changes):
            rest = [work for work in waiting if work not in (change.work for change in kept_out)]
            if with_specs or peoples_commits(self.refs, sandbox):
                self.say(f"Only changes are taken; all else that is committed on {sandbox.branch} stays there.")
            new = self._with_only(sandbox, old, rest, unconfined) if rest else old
            return Promotion(old, new, rest, is_whole=False, kept_out=tuple(change.work.issue for change in kept_out))
        history = History(head) if with_specs else without_specs(self.refs.objects, sandbox.base, head)
        has_all = not (waiting or with_specs or peoples_commits(self.refs, sandbox)) and any(
            change.standing.is_on_base for change in changes
        )
        new = old if has_all else self._with_all(sandbox, old, history, waiting, unconfined)
        return Promotion(old, new, waiting, is_whole=True, specs_left_out=history.left_out)

    def _with_all(self, sandbox: Sandbox, old: str, history: History, changes: list[Work], unconfined: bool) -> str:
        objects, head = self.refs.objects, history.head
        if objects.has(old, head) or objects.has_copy(old, head):  # signing makes copies
            return old
        self._require_filtered(self._own_commits(sandbox, old, history), old)
        if objects.has(head, old):
            return head
        if not (fork := objects.merge_base(old, head)):
            raise GuardError(f"{sandbox.branch} and {sandbox.base} have no history in common: discard the sandbox.")
        with self._suite(sandbox, unconfined, old) as suite:
            tree = _combined(suite, fork, old, head, sandbox.branch, sandbox.base)
            new = objects.commit(tree, [old, head], f"Merge branch '{sandbox.branch}'\n")
            _gate_the_changes(suite, old, new, changes)
        return new

    def _with_only(self, sandbox: Sandbox, old: str, changes: list[Work], unconfined: bool) -> str:
        objects, new = self.refs.objects, old
        commits = [self._without_specs(work.commit) for work in changes]
        self._require_filtered(commits, old)
        with self._suite(sandbox, unconfined, old) as suite:
            for work, commit in zip(changes, commits, strict=True):
                parent = objects.commit_of(f"{commit}^")
                tree = _combined(suite, parent, new, commit, f"Issue {work.issue}", sandbox.base)
                authored_at = objects.word("log", "-1", "--format=%aI", work.commit, "--")  # by which it is known again
                new = objects.commit(tree, [new], objects.message(work.commit), authored_at)
            _gate_the_changes(suite, old, new, changes)
        return new

    def check_hooks(self, promotion: Promotion, verify: bool) -> None:
        """Names each hook that a commit has not passed. With `verify`, a hook's refusal holds the promotion back."""
        users = users_hooks(self.bench)
        for work in promotion.changes:
            runs = {name: HookRun(name, "not_run", "the change is older than it") for name in users}
            runs |= {run.name: run for run in (work.proof.hooks if work.proof else ())}
            for run in runs.values():
                if run.outcome == "refused" and verify:
                    raise GuardError(
                        f"Issue {work.issue}: {hook_line(run)} Nothing was changed: commit it under a message of "
                        f"your own after `git cherry-pick --no-commit {work.commit[:12]}`, or give --no-verify."
                    )
                if run.outcome != "passed":
                    self.say(f"Issue {work.issue}: {hook_line(run)}")
        if users and len(self.refs.objects.between(promotion.old, promotion.new)) > len(promotion.changes):
            self.say("Your git hooks are not run on Outrider's specs, reverts and merge commits.")

    def signed(self, sandbox: Sandbox, promotion: Promotion, is_attended: bool) -> Promotion:
        """With every commit signed, if the user signs. Only if `is_attended` may the key ask for something."""
        try:
            return promotion._replace(new=self.branches.signer.signed_history(sandbox.base, promotion.new, is_attended))
        except git.GitError as error:
            cure = "see that `git commit` can sign" if is_attended else "unlock the key, or run this in a terminal"
            raise GuardError(
                f"unsigned: {sandbox.base} is unchanged, since commit.gpgSign is set and signing failed "
                f"({shorten(str(error), 300)}): {cure}."
            ) from None

    def promote(self, sandbox: Sandbox, promotion: Promotion) -> None:
        """The one place that writes the base. It does so wholly or not at all."""
        self._require_ready(sandbox)
        ref, local = f"refs/heads/{sandbox.base}", self.refs.branch(sandbox.base)
        if local not in ("", promotion.old):
            raise GuardError(f"{sandbox.base} has moved meanwhile: run this again.")
        try:
            if folder := self.bench.worktrees.checkouts().get(ref):
                changed = [change.path for change in self.refs.objects.changes(promotion.old, promotion.new)]
                fast_forward(folder, promotion.new, changed)
            else:
                self.refs.objects.git("update-ref", "-m", "outrider promote", ref, promotion.new, local)
        except git.GitError as error:
            raise GuardError(f"{sandbox.base} is unchanged, since {error}") from None
        except OSError as error:
            raise OutriderError(
                f"{sandbox.base} is unchanged, since its files can't be copied aside first ({error.strerror}): "
                "mend that, and run this again."
            ) from None

    def record(self, sandbox: Sandbox, promotion: Promotion) -> None:
        for work in promotion.changes:
            self.store.update(work, is_promoted=True)
        for work in promotion.passed_over:
            if not work.passed_over_after:
                self.store.update(work, passed_over_after=Runs(self.store, sandbox).last_key)
        self.store.set_taken([work.commit for work in promotion.changes], False)
        if promotion.is_whole:
            self.store.update(sandbox, state=SandboxState.PROMOTED)

    def reject(self, sandbox: Sandbox, number: int, reason: str, unconfined: bool) -> str:
        """Gives the commit that reverts it."""
        objects, tracker = self.refs.objects, self.tracker
        if sandbox.state == SandboxState.OPEN and self.refs.branch(sandbox.branch):
            self._head(sandbox)  # it takes in what was merged on GitHub
        changes = shipped(self.store, self.refs, sandbox)
        change = next((own for own in changes[::-1] if own.work.issue == number), None)
        if not change or not change.may_be_rejected:
            raise _nothing_waits(number, sandbox)
        work, issue, revert = change.work, tracker.issue(number), change.standing.commit
        if change.fate != Fate.WAITING and issue.commit not in (None, change.proven_commit):  # it was fixed anew
            raise _nothing_waits(number, sandbox)
        subject = shorten(objects.message(work.commit).partition("\n")[0], 100)
        # After the user's own revert only the record is missing, unless that was on the base and the sandbox goes on.
        is_in_use = state_of(self.store, self.refs, sandbox, changes) == SandboxState.OPEN
        if is_in_use and (change.fate == Fate.WAITING or change.standing.is_on_base):
            head = self.branches.head(sandbox)
            self.refs.require_writable(f"refs/heads/{sandbox.branch}", sandbox.base)
            tree = self._without(sandbox, head, work, issue, unconfined)
            if change.fate == Fate.WAITING or tree != objects.tree_of(head):
                reverts = f"This reverts commit {work.commit}."
                message = f'Revert "{printable(subject)}"\n\n{reverts}\n\nRejected: {printable(reason)}\n'
                revert = self.branches.signer.signed_if_possible(objects.commit(tree, [head], message))
                revert = self.branches.advance(sandbox, revert, f"revert{number}")
        if issue.author != OUTRIDER:
            tracker.reopen(number)
        tracker.reject(number, work.commit, subject, reason)
        self.store.update(work, state=WorkState.REJECTED, feedback=reason)
        self.store.set_taken([work.commit], False)
        Ledger(tracker).refresh()
        return revert

    def _without(self, sandbox: Sandbox, head: str, work: Work, issue: Issue, unconfined: bool) -> str:
        """The tree of `head` with this change taken out, gated."""
        objects = self.refs.objects
        with self._suite(sandbox, unconfined, head) as suite:
            change, parent = self._without_specs(work.commit), objects.commit_of(f"{work.commit}^")
            tree = _combined(suite, change, head, parent, f"Taking issue {issue.number} out", "later changes")
            if issue.origin and issue.origin.spec and (text := objects.read(tree, issue.origin.spec)):
                text = spec.unticked(text, spec.mark_of(issue.origin.fingerprints[0]), issue.number)
                tree = objects.overlay(tree, {issue.origin.spec: objects.store(text.encode())})
            _gate(suite, head, tree, {*work.proof.added, *work.proof.tests} if work.proof else (), ())
        return tree

    def _head(self, sandbox: Sandbox) -> str:
        head, pull_requests = self.branches.head(sandbox), self.branches.pull_requests(sandbox)
        return pull_requests.follow() if pull_requests else head

    def _own_commits(self, sandbox: Sandbox, old: str, history: History) -> list[str]:
        """The changes and the specs that the base lacks. What people committed there went through their own git."""
        changes = {history.copies.get(work.commit, work.commit) for work in self.store.all(Work, sandbox)}

        def is_a_spec(commit: str) -> bool:
            return [bool(ROUND_SPEC.fullmatch(change.path)) for change in self.refs.objects.changes_in(commit)] == [
                True
            ]

        lacking = self.refs.objects.between(old, history.head)
        return [commit for commit in lacking if commit in changes or is_a_spec(commit)]

    def _require_filtered(self, commits: Sequence[str], tip: str) -> None:
        """The base may have gained a filter since they were made."""
        changes = [change for commit in commits for change in self.refs.objects.changes_in(commit)]
        if filtered := self.bench.filters.in_clear(changes, [tip, *commits[-1:]]):
            raise GuardError(
                f"unfiltered: {described(filtered)} would reach the base in clear, so nothing was changed: "
                "take the other changes with `outrider promote --only`."
            )

    def _require_ready(self, sandbox: Sandbox) -> None:
        require_at_rest(self.refs.objects.git_folder, self.bench.checkout, sandbox.base)
        root = self.bench.repository.root
        for folder in {root, self.bench.worktrees.checkouts().get(f"refs/heads/{sandbox.base}", root)}:
            undo_interrupted(folder)
            if git.Command(folder, "status", "--porcelain", "-z", "--untracked-files=no").output():
                raise GuardError(f"dirty: {folder} has uncommitted changes: commit or stash them first.")

    def _suite(self, sandbox: Sandbox, unconfined: bool, commit: str) -> Suite:
        self.bench.confine(unconfined or self.store.ran_unconfined(sandbox))
        return Suite(self.bench, self.bench.detector.commands_at(self.refs.base_tip(sandbox.base) or commit), commit)

    def _without_specs(self, commit: str) -> str:
        """The same change, less its ticked box."""
        objects, parent = self.refs.objects, self.refs.objects.commit_of(f"{commit}^")
        specs = {
            change.path: change.old for change in objects.changes(parent, commit) if ROUND_SPEC.fullmatch(change.path)
        }
        return objects.commit(objects.overlay(commit, specs), [parent], "Without the spec\n")


def _nothing_waits(issue: int, sandbox: Sandbox) -> UsageError:
    return UsageError(f"Issue {issue} has no change that waits on {sandbox.branch}: `outrider status` lists them.")


def _combined(suite: Suite, base: str, ours: str, theirs: str, what: str, other: str) -> str:
    tree, conflicts = suite.combined(base, ours, theirs)
    if conflicts:
        raise GuardError(
            f"{what} conflicts with {other} in {listed(conflicts)}, so nothing was changed: do it with git."
        )
    return tree


def _gate_the_changes(suite: Suite, base: str, tree: str, changes: list[Work]) -> None:
    proofs = [work.proof for work in changes if work.proof]
    retired = {test for proof in proofs for test in proof.retired}
    _gate(suite, base, tree, retired, [test for proof in proofs for test in proof.tests])


def _gate(suite: Suite, base: str, tree: str, excused: Collection[str], proving: Sequence[str]) -> None:
    try:
        after = require_no_worse(suite, base, tree, excused.__contains__, may_fail=not proving).after
    except Refusal as refusal:
        raise GuardError(f"The result fails the gate, so nothing was changed. {shorten(str(refusal), 900)}") from None
    if unmet := [test for test in proving if after.outcome(test) in ("failed", "skipped")]:
        raise GuardError(f"In the result these proofs do not hold, so nothing was changed: {listed(unmet)}.")
