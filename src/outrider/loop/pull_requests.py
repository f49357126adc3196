"""With the GitHub tracker, the sandbox lives on GitHub: commits reach it there first, and this branch follows."""

import re
from typing import NamedTuple

from outrider.base.branches import REMOTE
from outrider.base.errors import GuardError
from outrider.base.progress import Say
from outrider.base.text import fence_for, shorten
from outrider.loop.records import Sandbox
from outrider.loop.refs import WORK_BRANCHES, Refs
from outrider.loop.store import Store
from outrider.tracker.base import Unreachable
from outrider.tracker.github.client import Refused
from outrider.tracker.github.issues import GitHubTracker
from outrider.tracker.github.notes import silenced
from outrider.tracker.github.pulls import Pull, Pulls

UNGATED = "code_health:explore_merged_ungated"

_PROTECTED = re.compile(r"GH006|GH013|protected branch|rule violations", re.IGNORECASE)


class Landed(NamedTuple):
    commit: str  # the change, as it is on the branch
    pr: int


class PullRequests:
    def __init__(self, store: Store, refs: Refs, sandbox: Sandbox, tracker: GitHubTracker, say: Say) -> None:
        self._store, self._refs, self._objects, self._sandbox, self._say = store, refs, refs.objects, sandbox, say
        self.pulls = Pulls(tracker.client)

    def follow(self) -> str:
        """Brings both ends of the sandbox to the later of the two, which it gives."""
        sandbox, objects = self._sandbox, self._objects
        own, theirs = self._refs.branch(sandbox.branch), self._remote_head()
        if theirs and theirs != own and objects.has(theirs, own):
            self._refs.move(f"refs/heads/{sandbox.branch}", sandbox.base, own, theirs)
            return self._store.update(sandbox, head=theirs).head
        if theirs and not objects.has(own, theirs):
            raise GuardError(
                f"stale_base: {sandbox.branch} has other commits on {REMOTE} than here: merge the two with git, "
                "then `outrider resume`."
            )
        if theirs != own and (problem := self._refs.push(sandbox, own)):
            raise self._push_error(problem)
        return own

    def deliver(self, commit: str, label: str) -> Landed:
        """A commit that needs no pull request gets one only if the branch takes no push."""
        if not (problem := self._refs.push(self._sandbox, commit)):
            self.follow()
            return Landed(commit, 0)
        if not _PROTECTED.search(problem):
            raise self._push_error(problem)
        return self.merge(self.propose(commit, label))

    def propose(self, commit: str, label: str, issue: int = 0) -> Pull:
        """An open pull request with the same change on the same head serves again, and older ones are closed."""
        objects, sandbox = self._objects, self._sandbox
        prefix = f"{WORK_BRANCHES}/{sandbox.slug}-{label}-"
        earlier = [older for older in self.pulls.open_into(sandbox.branch) if older.head.ref.startswith(prefix)]
        if same := next((older for older in earlier if self._is_same(older.head.sha, commit)), None):
            return same
        if problem := self._refs.push(sandbox, commit, branch := prefix + commit[:8]):
            raise self._push_error(problem)
        title, _, proof = objects.message(commit).partition("\n")
        body = f"{fence_for(proof)}text\n{proof.strip()}\n{fence_for(proof)}\n"
        if issue:
            body = f"For #{issue}.\n\n{body}"
        try:
            pull = self.pulls.create(branch, sandbox.branch, silenced(title), body)
        except Refused:
            self._refs.unpush(sandbox, commit, branch)
            raise
        for older in earlier:
            self.withdraw(older)
        return pull

    def merge(self, pull: Pull) -> Landed:
        try:
            return self.landed(self.pulls.merge(pull, self._sandbox.branch, self._objects.message(pull.head.sha)))
        except Refused as error:
            raise GuardError(
                f"GitHub does not let {pull.html_url} be merged ({error.said}): merge or close it there, or exempt "
                f"{self._sandbox.branch.rpartition('/')[0]}/* from that rule; then `outrider resume`."
            ) from None

    def landed(self, pull: Pull) -> Landed:
        """Of a pull request that GitHub has merged."""
        objects, head, merged = self._objects, self.follow(), pull.merge_commit_sha or ""
        if not pull.merged_at or not objects.has(head, merged):
            raise Unreachable(f"{self._sandbox.branch} does not have {pull.html_url} yet.")
        if not objects.commit_of(pull.head.sha) or objects.tree_of(merged) != objects.tree_of(pull.head.sha):
            self._say(UNGATED)
            self._say(f"{pull.html_url} was merged together with commits that its gate did not see.")
        self._refs.unpush(self._sandbox, pull.head.sha, pull.head.ref)
        return Landed(pull.head.sha if objects.has(head, pull.head.sha) else merged, pull.number)

    def withdraw(self, pull: Pull) -> None:
        if pull.state == "open":
            self.pulls.close(pull)
        self._refs.unpush(self._sandbox, pull.head.sha, pull.head.ref)

    def take_down(self, head: str) -> None:
        """Else the next sandbox of this name would follow the discarded one."""
        for pull in self.pulls.open_into(self._sandbox.branch):
            if pull.head.ref.startswith(f"{WORK_BRANCHES}/"):
                self.withdraw(pull)
        if head and self._remote_head() and (problem := self._refs.unpush(self._sandbox, head)):
            self._say(f"{self._sandbox.branch} is left on {REMOTE} ({problem}).")

    def _is_same(self, one: str, other: str) -> bool:
        objects = self._objects
        facts = [
            (objects.tree_of(commit), objects.commit_of(f"{commit}^"))
            for commit in (one, other)
            if objects.commit_of(commit)
        ]
        return len(facts) == 2 and facts[0] == facts[1]

    def _remote_head(self) -> str:
        branch = self._sandbox.branch
        if not (problem := self._refs.fetch(branch, internet=True)):
            return self._refs.remote_branch(branch)
        if "couldn't find remote ref" in problem:
            return ""
        raise Unreachable(f"{branch} can't be fetched from {REMOTE} ({problem})", remedy=f"check `git fetch {REMOTE}`")

    def _push_error(self, problem: str) -> Exception:
        kind = GuardError if re.search(r"(?i)rejected|denied|\b403\b", problem) else Unreachable
        cause = f"{REMOTE} takes no push for {self._sandbox.branch} ({shorten(problem, 300)})"
        return kind(cause, remedy="check `git push`")
