"""A sandbox's branch: where it stands, and putting commits on it."""

from dataclasses import dataclass

from outrider.base.errors import GuardError
from outrider.base.progress import Say
from outrider.ecosystems.records import Commands
from outrider.loop.pull_requests import PullRequests
from outrider.loop.records import Sandbox
from outrider.loop.refs import Refs
from outrider.loop.signing import Signer
from outrider.loop.store import Store
from outrider.tracker.base import Tracker
from outrider.tracker.github.issues import GitHubTracker
from outrider.workbench.bench import Workbench
from outrider.workbench.filters import described

MISSING = "code_health:explore_sandbox_missing"
PUSH_FAILED = "code_health:explore_sandbox_push_failed"


class SandboxMissing(GuardError):
    pass


@dataclass(frozen=True)
class Branches:
    store: Store
    refs: Refs
    tracker: Tracker
    bench: Workbench
    signer: Signer
    say: Say

    def head(self, sandbox: Sandbox) -> str:
        if head := self.refs.branch(sandbox.branch):
            return head
        self.say(MISSING)
        last_seen = self.store.fresh(sandbox).head
        raise SandboxMissing(
            f"The sandbox branch is gone: restore it with `git branch {sandbox.branch} {last_seen[:12]}` "
            "and `outrider resume`, or give it up with `outrider discard`."
        )

    def followed_head(self, sandbox: Sandbox) -> str:
        """Outside a run, with whatever was merged on GitHub."""
        head, pull_requests = self.head(sandbox), self.pull_requests(sandbox)
        return pull_requests.follow() if pull_requests else head

    def working_head(self, sandbox: Sandbox) -> str:
        """During a run. Under confinement only the operator can have moved the branch; without it, so can any agent."""
        head, known = self.head(sandbox), self.store.fresh(sandbox).head
        if head == known:
            return head
        if not self.bench.is_confined:
            raise GuardError(
                f"stale_base: {sandbox.branch} went to {head[:12]} while unconfined agents or tests ran: if that was "
                f"not you, put it back with `git branch -f {sandbox.branch} {known[:12]}`; then `outrider resume`."
            )
        return self.store.update(sandbox, head=head).head

    def present_head(self, sandbox: Sandbox) -> str:
        """The head to make a commit on, with whatever was merged on GitHub."""
        head, pull_requests = self.working_head(sandbox), self.pull_requests(sandbox)
        return pull_requests.follow() if pull_requests else head

    def fork_of(self, sandbox: Sandbox) -> str:
        """The commands come from this commit of the base, so that no change on the sandbox can narrow them."""
        tip = self.refs.base_tip(sandbox.base)
        return (tip and self.refs.objects.merge_base(tip, sandbox.head)) or sandbox.head

    def commands_of(self, sandbox: Sandbox) -> Commands:
        return self.bench.detector.commands_at(self.fork_of(sandbox))

    def pull_requests(self, sandbox: Sandbox) -> PullRequests | None:
        if isinstance(self.tracker, GitHubTracker):
            return PullRequests(self.store, self.refs, sandbox, self.tracker, self.say)
        return None

    def advance(self, sandbox: Sandbox, commit: str, label: str = "") -> str:
        """Gives the commit as it is on the branch. `label` names its pull request's branch, should it need one."""
        if pull_requests := self.pull_requests(sandbox):
            self.refs.require_next(sandbox, commit)
            return pull_requests.deliver(commit, label).commit
        self.refs.advance(sandbox, commit)
        self.publish(self.store.update(sandbox, head=commit))
        return commit

    def add_file(self, sandbox: Sandbox, head: str, path: str, text: str, message: str, label: str) -> bool:
        """Commits a file of Outrider's own on `head`. False if git's filter would have to change it."""
        objects = self.refs.objects
        tree = objects.overlay(head, {path: objects.store(text.encode())})
        if filtered := self.bench.filters.in_clear(objects.changes(head, tree), [head]):
            self.say(f"{described(filtered)} is not committed, since git stores it through a filter.")
            return False
        self.advance(sandbox, self.signer.signed_if_possible(objects.commit(tree, [head], message)), label)
        return True

    def publish(self, sandbox: Sandbox) -> None:
        if pull_requests := self.pull_requests(sandbox):
            pull_requests.follow()
        elif self.bench.settings.loop.push and (problem := self.refs.push(sandbox, sandbox.head)):
            if self.refs.internet:
                self.say(PUSH_FAILED)
                self.say(f"{sandbox.branch} was not pushed ({problem}); it is tried again with its next commit.")
            else:
                self.say(f"{sandbox.branch} was not pushed, since --no-internet contacts no forge.")
