"""Taking a sandbox, or some of its changes, into the base."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from outrider.base import git
from outrider.base.errors import GuardError, OutriderError, UsageError
from outrider.base.progress import Say
from outrider.base.text import shorten
from outrider.index.disk_files import ROUND_SPEC
from outrider.loop.branches import Branches
from outrider.loop.checkout import fast_forward, undo_interrupted
from outrider.loop.git_operations import require_at_rest
from outrider.loop.nights import Runs
from outrider.loop.qa import qa_obstacle
from outrider.loop.records import Run, Sandbox, Work
from outrider.loop.refs import Refs
from outrider.loop.regating import combined, gate_the_changes, suite_for, without_its_tick
from outrider.loop.spec_free import History, without_specs
from outrider.loop.statuses import SandboxState
from outrider.loop.store import Store
from outrider.loop.waiting import Shipped, kept_from_a_merge, nothing_waits, peoples_commits, shipped, waiting_among
from outrider.proof.records import HookRun
from outrider.proof.wording import hook_line
from outrider.workbench.bench import Workbench
from outrider.workbench.fates import Fate
from outrider.workbench.filters import described
from outrider.workbench.hooks import users_hooks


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
    branches: Branches
    bench: Workbench
    say: Say

    def prepare(self, sandbox: Sandbox, only: Sequence[int], unconfined: bool, with_specs: bool) -> Promotion:
        """Checks all, and makes the commit that the base would move to. Any tree that no gate has seen is gated.

        A spec comes onto the sandbox with no gate, and so needs none to be left out.
        """
        head = self.branches.followed_head(sandbox)
        if not (old := self.refs.base_tip(sandbox.base)):
            raise UsageError(f"The base, {sandbox.base}, is gone: restore it, or merge {sandbox.branch} yourself.")
        if obstacle := qa_obstacle(sandbox, self.store.last(Run, sandbox), head):
            raise GuardError(obstacle)
        self._require_ready(sandbox)
        changes = shipped(self.store, self.refs, sandbox)
        waiting = [change.work for change in waiting_among(changes)]
        if missing := sorted(set(only) - {work.issue for work in waiting}):
            raise nothing_waits(missing[0], sandbox)
        if only:
            chosen = [work for work in waiting if work.issue in only]
            new, rest = self._with_only(sandbox, old, chosen, unconfined), [own for own in waiting if own not in chosen]
            return Promotion(old, new, chosen, is_whole=False, passed_over=rest)
        kept_out = kept_from_a_merge(self.store, self.refs, sandbox, changes)
        if kept_out or self._redoes_a_reverted_change(changes, head):
            rest = [work for work in waiting if work not in (change.work for change in kept_out)]
            if with_specs or peoples_commits(self.store, self.refs, sandbox):
                self.say(f"Only changes are taken; all else that is committed on {sandbox.branch} stays there.")
            new = self._with_only(sandbox, old, rest, unconfined) if rest else old
            return Promotion(old, new, rest, is_whole=False, kept_out=tuple(change.work.issue for change in kept_out))
        history = History(head) if with_specs else without_specs(self.refs.objects, sandbox.base, head)
        has_all = not (waiting or with_specs or peoples_commits(self.store, self.refs, sandbox)) and any(
            change.standing.is_on_base for change in changes
        )
        new = old if has_all else self._with_all(sandbox, old, history, waiting, unconfined)
        return Promotion(old, new, waiting, is_whole=True, specs_left_out=history.left_out)

    def _redoes_a_reverted_change(self, changes: list[Shipped], head: str) -> bool:
        """A merge would then keep the base's revert of every line that the two attempts share."""
        waiting = {change.work.issue for change in waiting_among(changes)}
        return any(
            change.fate == Fate.UNDONE
            and change.standing.is_on_base
            and change.work.issue in waiting
            and not self.refs.objects.has(head, change.standing.commit)
            for change in changes
        )

    def _with_all(self, sandbox: Sandbox, old: str, history: History, changes: list[Work], unconfined: bool) -> str:
        objects, head = self.refs.objects, history.head
        if objects.has(old, head) or objects.has_copy(old, head):  # signing makes copies
            return old
        self._require_filtered(self._own_commits(sandbox, old, history), old)
        if objects.has(head, old):
            return head
        if not (fork := objects.merge_base(old, head)):
            raise GuardError(f"{sandbox.branch} and {sandbox.base} have no history in common: discard the sandbox.")
        with suite_for(self.branches, sandbox, unconfined, old) as suite:
            tree = combined(suite, fork, old, head, sandbox.branch, sandbox.base)
            new = objects.commit(tree, [old, head], f"Merge branch '{sandbox.branch}'\n")
            gate_the_changes(suite, old, new, changes)
        return new

    def _with_only(self, sandbox: Sandbox, old: str, changes: list[Work], unconfined: bool) -> str:
        objects, new = self.refs.objects, old
        commits = [without_its_tick(objects, work.commit) for work in changes]
        self._require_filtered(commits, old)
        with suite_for(self.branches, sandbox, unconfined, old) as suite:
            for work, commit in zip(changes, commits, strict=True):
                parent = objects.commit_of(f"{commit}^")
                tree = combined(suite, parent, new, commit, f"Issue {work.issue}", sandbox.base)
                authored_at = objects.word("log", "-1", "--format=%aI", work.commit, "--")  # by which it is known again
                new = objects.commit(tree, [new], objects.message(work.commit), authored_at)
            gate_the_changes(suite, old, new, changes)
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
        last_run = Runs(self.store, sandbox).last_key
        for work in promotion.passed_over:
            if not work.passed_over_after:
                self.store.update(work, passed_over_after=last_run)
        self.store.set_taken([work.commit for work in promotion.changes], False)
        if promotion.is_whole:
            self.store.update(sandbox, state=SandboxState.PROMOTED)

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
