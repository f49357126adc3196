"""Obeying the user's git hooks: a formatter's rewrites join the draft, and a refusal holds at the merge gate."""

import textwrap
from typing import NamedTuple

from outrider.base.secrets import masked
from outrider.base.text import shorten
from outrider.checks.running import Ran
from outrider.loop.filters import filters_of
from outrider.loop.gate import Refusal
from outrider.loop.hooks import COMMIT_MSG, PRE_COMMIT, Hooks, users_hooks
from outrider.loop.inspection import with_tests_of
from outrider.loop.preparing import agents_worktree
from outrider.loop.records import HookRun, Progress
from outrider.loop.site import Site
from outrider.loop.tasks.jobs import Attempt

_CONVENTIONAL_TYPES = {"defect": "fix", "feature": "feat", "docs": "docs", "tests": "test"}
_SUBJECT_WIDTH, _BODY_WIDTH = 72, 100


class RefusalOfTheTest(Refusal):
    """The hook objects to the frozen test alone, which the change's author may not touch."""


class Obeyed(NamedTuple):
    message: str
    runs: tuple[HookRun, ...]


def tidied(site: Site, job: Attempt, progress: Progress) -> str:
    """The draft, with what `pre-commit` rewrites in it. Its verdict does not count yet: a new test fails on purpose."""
    objects, start, draft = site.objects, progress.frozen or progress.base, progress.draft
    if not site.settings.loop.hooks or PRE_COMMIT not in users_hooks(site):
        return draft
    if not (changed := {change.path for change in objects.changes(start, draft) if change.new}):
        return draft
    try:
        worktree = agents_worktree(site, job.commands.setup, f"{job.id}-hooks", progress.base, draft)
        hooks = Hooks(site, worktree, job.base_branch)
        hooks.pre_commit(start, draft)
        taken = changed.union(hooks.staged_by_the_hook(draft) if job.phase == "implement" else ())
        rewritten = [path for path in worktree.changed_since(draft) if path in taken]
        filtered = filters_of(site, rewritten, [progress.base, draft])
        tree = worktree.stage(path for path in rewritten if path not in filtered)
    finally:
        site.worktrees.remove(site.worktrees.named(f"{job.id}-hooks"))
    return draft if tree == objects.tree_of(draft) else objects.commit(tree, [draft], "Take what the hook rewrote\n")


def obey(site: Site, job: Attempt, progress: Progress, message: str) -> Obeyed:
    """Of a draft that is approved, and lies on the job's head. Raises a Refusal if `pre-commit` objects to it."""
    if not (names := users_hooks(site)) or not site.settings.loop.hooks:
        return Obeyed(message, tuple(HookRun(name, "not_run", "`loop.hooks` is off") for name in names))
    runs = []
    with site.worktrees.temporary(f"{job.id}-hooks", progress.draft) as worktree:
        site.runner(worktree).set_up(job.commands.setup)
        hooks = Hooks(site, worktree, job.base_branch)
        if PRE_COMMIT in names:
            runs.append(_pre_commit(site, hooks, progress))
        if COMMIT_MSG in names:
            message, run = _commit_msg(hooks, job, progress, masked(message))
            runs.append(run)
    return Obeyed(message, tuple(runs))


def _pre_commit(site: Site, hooks: Hooks, progress: Progress) -> HookRun:
    base, draft = progress.base, progress.draft
    ran = hooks.pre_commit(base, draft)
    if ran.fault:
        return _not_run(PRE_COMMIT, ran.fault, ran)
    if not ran.status:
        return HookRun(PRE_COMMIT, "passed")
    # Many a sound hook fails when nothing is staged, so only the same complaint shows that it can't work here.
    if ran.output and (idle := hooks.pre_commit(base, base)) == ran:
        return _not_run(PRE_COMMIT, "fails here even with no change", idle)
    said = f"{ran.output}\n{ran.withheld}".strip()
    if progress.frozen != base and not hooks.pre_commit(base, with_tests_of(site.objects, base, draft)).status:
        raise RefusalOfTheTest(f"The pre-commit hook refuses the test: {said}")
    raise Refusal(f"The pre-commit hook refuses the change: {said}")


def _commit_msg(hooks: Hooks, job: Attempt, progress: Progress, message: str) -> tuple[str, HookRun]:
    """No agent can mend a message, so one that is refused stays on the sandbox, and `promote` holds it back."""
    trailers = set(message.rpartition("\n\n")[2].splitlines())
    for wording in (message, _conventional(message, job)):
        ran, edited = hooks.commit_msg(progress.base, progress.draft, wording)
        if ran.fault:
            return message, _not_run(COMMIT_MSG, ran.fault, ran)
        if not ran.status and trailers <= set(edited.splitlines()):
            return edited, HookRun(COMMIT_MSG, "passed")
    why = _last_words(ran) if ran.status else "it takes Outrider's trailers out"
    return message, HookRun(COMMIT_MSG, "refused", why)


def _conventional(message: str, job: Attempt) -> str:
    """In the form of Conventional Commits, which is what most such hooks ask for."""
    title, *body = message.splitlines()
    subject = f"{_CONVENTIONAL_TYPES.get(job.kind, 'chore')}: {title[:1].lower()}{title[1:].rstrip('.')}"
    lines = [textwrap.fill(line, _BODY_WIDTH, subsequent_indent="  ", break_on_hyphens=False) for line in body]
    return "\n".join([shorten(subject, _SUBJECT_WIDTH), *lines, ""])


def _not_run(name: str, why: str, ran: Ran) -> HookRun:
    return HookRun(name, "not_run", f"it {why}: {_last_words(ran)}")


def _last_words(ran: Ran) -> str:
    last_lines = shorten(masked(" ".join(ran.output.splitlines()[-8:])), 400)
    return f"{last_lines or f'status {ran.status}'} {ran.withheld}".strip()
