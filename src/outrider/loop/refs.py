"""The only place where the loop writes a ref, here or on the remote."""

import os
import re
from pathlib import Path

from outrider.base import git
from outrider.base.branches import REMOTE, SANDBOX_PREFIXES
from outrider.base.errors import GuardError
from outrider.base.remotes import Login, trouble_with
from outrider.loop.git_operations import require_not_set_aside
from outrider.loop.records import Sandbox
from outrider.workbench.fates.commits import log
from outrider.workbench.objects import Objects
from outrider.workbench.worktrees import Worktrees

WORK_BRANCHES = "outrider/work"  # on the remote alone, as the heads of pull requests

_OWN = re.compile(rf"refs/(heads/({'|'.join(SANDBOX_PREFIXES)})/[^/]+|outrider/(work|discarded)/.+)")
_REMOTE_SECONDS = 120


def may_write(ref: str, base: str) -> bool:
    return bool(_OWN.fullmatch(ref)) and ref != f"refs/heads/{base}"


def work_ref(issue: int | str) -> str:
    return f"refs/outrider/work/{issue}"


def _remote_ref(sandbox: Sandbox, work_branch: str) -> str:
    ref = f"refs/heads/{work_branch or sandbox.branch}"
    is_own = work_branch.startswith(f"{WORK_BRANCHES}/") if work_branch else may_write(ref, sandbox.base)
    if not is_own or work_branch == sandbox.base:
        raise GuardError(f"forbidden_ref: the loop never pushes {ref}.")
    return ref


class Refs:
    def __init__(self, objects: Objects, worktrees: Worktrees, checkout: Path, login: Login | None = None) -> None:
        self.objects, self._worktrees, self._checkout, self._login = objects, worktrees, checkout, login
        self.internet = True  # else only a remote in a folder of this machine is reached
        self.local_base = ""  # a base that is taken as the user has it, though the remote has it too

    def branch(self, name: str) -> str:
        """Its head; "" if there is no such branch."""
        return self.objects.commit_of(f"refs/heads/{name}")

    def base_tip(self, base: str) -> str:
        """The user's own branch, or the remote's if they have none."""
        return self.branch(base) or self.remote_branch(base)

    def remote_branch(self, name: str) -> str:
        """As it was last fetched."""
        return self.objects.commit_of(f"refs/remotes/{REMOTE}/{name}")

    def start_of(self, base: str) -> str:
        """Where a new sandbox would start; "" if there is no such branch."""
        return self.base_tip(base) if base == self.local_base else self.remote_branch(base) or self.branch(base)

    def unpushed(self, commit: str) -> int:
        """How many commits of its history no branch of the remote had, when that was last fetched."""
        return int(self.objects.word("rev-list", "--count", commit, "--not", f"--remotes={REMOTE}"))

    def behind(self, base: str, head: str) -> int:
        """How many commits a new sandbox would have that this head lacks. Copies of its changes don't count."""
        if not (start := self.start_of(base)) or not self.objects.between(head, start):
            return 0
        changes = {(own.issues, own.authored_at) for own in log(self.objects, head, f"^{start}") if own.issues}
        return sum((new.issues, new.authored_at) not in changes for new in log(self.objects, start, f"^{head}"))

    def is_on_a_branch(self, commit: str) -> bool:
        """Of the user's, or of a remote."""
        return bool(self.objects.commit_of(commit) and self.names(f"--contains={commit}", "refs/heads", "refs/remotes"))

    def names(self, *patterns: str) -> list[str]:
        return self.objects.word("for-each-ref", "--format=%(refname)", *patterns).split()

    def require_writable(self, ref: str, base: str) -> None:
        if not may_write(ref, base):
            raise GuardError(f"forbidden_ref: the loop never writes {ref}.")
        parts = ref.split("/")
        if clash := next(filter(self.objects.commit_of, ("/".join(parts[:n]) for n in range(3, len(parts)))), ""):
            raise GuardError(f"Git can't have {ref} beside {clash}: rename that with `git branch -m`.")
        if not ref.startswith("refs/heads/"):
            return
        branch = ref.removeprefix("refs/heads/")
        require_not_set_aside(self.objects.git_folder, self._checkout, branch)
        if folder := self._worktrees.checkouts().get(ref):
            raise GuardError(
                f"in_primary_checkout: {branch} is checked out in {folder}, whose files are yours: "
                "switch to another branch there, and go on."
            )

    def move(self, ref: str, base: str, old: str, new: str) -> None:
        """Only if it is still at `old`. An `old` of "" makes the ref, and a `new` of "" deletes it."""
        self.require_writable(ref, base)
        self._update(ref, old, new)

    def _update(self, ref: str, old: str, new: str) -> None:
        change = (ref, new, old) if new else ("-d", ref, old)
        self.objects.git("update-ref", "--no-deref", "-m", "outrider", *change)

    def advance(self, sandbox: Sandbox, commit: str) -> None:
        self._update(f"refs/heads/{sandbox.branch}", self.require_next(sandbox, commit), commit)

    def require_next(self, sandbox: Sandbox, commit: str) -> str:
        """Gives the head that it was made on."""
        self.require_writable(f"refs/heads/{sandbox.branch}", sandbox.base)
        head = self.branch(sandbox.branch)
        if not head or self.objects.commit_of(f"{commit}^") != head:
            raise GuardError(
                f"stale_base: {commit[:12]} was not made on the head of {sandbox.branch}: "
                "see what moved that branch, then `outrider resume`."
            )
        return head

    def keep(self, ref: str, commit: str, *others: str) -> None:
        """Under `ref`, with these others and whatever it held before."""
        objects, old = self.objects, self.objects.commit_of(ref)
        if old and not others and objects.has(old, commit):
            return
        if lost := [earlier for earlier in (*others, old) if earlier and not objects.has(commit, earlier)]:
            commit = objects.commit(objects.tree_of(commit), [commit, *lost], "Keep earlier attempts\n")
        self.move(ref, "", old, commit)

    def drop(self, ref: str) -> None:
        if old := self.objects.commit_of(ref):
            self.move(ref, "", old, "")

    def unlock(self) -> None:
        """A git that was killed leaves its lock. Only whoever holds the loop's own lock may call this."""
        refs = self.objects.git_folder / "refs"
        for folder in (refs / "outrider", *(refs / "heads" / prefix for prefix in SANDBOX_PREFIXES)):
            for lock in folder.rglob("*.lock"):
                lock.unlink(missing_ok=True)

    @property
    def has_remote(self) -> bool:
        return bool(git.keys_like(self._checkout, rf"^remote\.{REMOTE}\.url$"))

    def fetch(self, branch: str, internet: bool) -> str:
        """Why it failed; "" if it did not."""
        names = f"+refs/heads/{branch}:refs/remotes/{REMOTE}/{branch}"
        return self._with_remote(
            "fetch", "--no-tags", "--no-write-fetch-head", "--refmap=", REMOTE, names, far=internet
        )

    def push(self, sandbox: Sandbox, commit: str, branch: str = "") -> str:
        """Why it failed; "" if it did not. It never forces, and names both ends: by default the sandbox's own."""
        ref = _remote_ref(sandbox, branch)
        return self._with_remote("push", "--no-follow-tags", REMOTE, f"{commit}:{ref}", far=True)

    def unpush(self, sandbox: Sandbox, commit: str, branch: str = "") -> str:
        """Deletes it on the remote, if it is still at `commit` there."""
        ref = _remote_ref(sandbox, branch)
        return self._with_remote("push", f"--force-with-lease={ref}:{commit}", REMOTE, f":{ref}", far=True)

    def _with_remote(self, verb: str, *arguments: str, far: bool) -> str:
        return trouble_with(
            self._checkout,
            *(verb, "--quiet", "--recurse-submodules=no", *arguments),
            login=self._login,
            seconds=_REMOTE_SECONDS,
            far=far and self.internet,
            settings={f"remote.{REMOTE}.mirror": "false"},
            variables={"GIT_DIR": os.fspath(self.objects.git_folder)},
        )
