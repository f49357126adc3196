"""Obeying the user's git hooks: a formatter's rewrites join the draft, and a refusal holds at the merge gate."""

import textwrap
from typing import NamedTuple

from outrider.base.secrets import masked
from outrider.base.text import shorten
from outrider.ecosystems.records import Commands
from outrider.proof.changed_files import with_tests_of
from outrider.proof.records import HookRun, Progress
from outrider.proof.refusal import Refusal, RefusalOfTheTest
from outrider.workbench.bench import Workbench
from outrider.workbench.hooks import COMMIT_MSG, PRE_COMMIT, Hooks, users_hooks
from outrider.workbench.running import Ran
from outrider.workbench.suite import Suite

_CONVENTIONAL_TYPES = {
    "defect": "fix", "feature": "feat", "performance": "perf", "refactor": "refactor", "docs": "docs", "tests": "test",
}  # fmt: skip
_OFF = "`loop.hooks` is off"
_SUBJECT_WIDTH, _BODY_WIDTH = 72, 100


class HookJob(NamedTuple):
    base_branch: str
    kind: str  # of the work


def tidied(bench: Workbench, commands: Commands, job: HookJob, progress: Progress, may_add_files: bool) -> str:
    """The draft, with what `pre-commit` rewrites in it. Its verdict does not count yet: a new test fails on purpose."""
    objects, start, draft = bench.objects, progress.frozen or progress.base, progress.draft
    if not bench.settings.loop.hooks or PRE_COMMIT not in users_hooks(bench):
        return draft
    if not (changed := {change.path for change in objects.changes(start, draft) if change.new}):
        return draft
    with Suite(bench, commands, progress.base) as suite:
        worktree, hooks = suite.lend(draft), Hooks(bench, suite, job.base_branch)
        hooks.pre_commit(start, draft)
        taken = changed.union(hooks.staged_by_the_hook(draft) if may_add_files else ())
        rewritten = [path for path in worktree.changed_since(draft) if path in taken]
        filtered = bench.filters.of(rewritten, [progress.base, draft])
        tree = worktree.stage(path for path in rewritten if path not in filtered)
    return draft if tree == objects.tree_of(draft) else objects.commit(tree, [draft], "Take what the hook rewrote\n")


def verdict_on_the_change(bench: Workbench, suite: Suite, job: HookJob, progress: Progress) -> tuple[HookRun, ...]:
    """Of a draft that is approved. Raises a Refusal if `pre-commit` objects to it."""
    if PRE_COMMIT not in users_hooks(bench):
        return ()
    if not bench.settings.loop.hooks:
        return (HookRun(PRE_COMMIT, "not_run", _OFF),)
    return (_pre_commit(bench, _set_up_hooks(bench, suite, job, progress), progress),)


def verdict_on_the_message(
    bench: Workbench, suite: Suite, job: HookJob, progress: Progress, message: str
) -> tuple[str, tuple[HookRun, ...]]:
    """Also the message as `commit-msg` wants it."""
    if COMMIT_MSG not in users_hooks(bench):
        return message, ()
    if not bench.settings.loop.hooks:
        return message, (HookRun(COMMIT_MSG, "not_run", _OFF),)
    message, run = _commit_msg(_set_up_hooks(bench, suite, job, progress), job, progress, masked(message))
    return message, (run,)


def _set_up_hooks(bench: Workbench, suite: Suite, job: HookJob, progress: Progress) -> Hooks:
    if failure := suite.prepare(progress.draft):
        raise Refusal(f"With this change, {failure.why}")
    return Hooks(bench, suite, job.base_branch)


def _pre_commit(bench: Workbench, hooks: Hooks, progress: Progress) -> HookRun:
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
    if progress.frozen != base and not hooks.pre_commit(base, with_tests_of(bench.objects, base, draft)).status:
        raise RefusalOfTheTest(f"The pre-commit hook refuses the test: {said}")
    raise Refusal(f"The pre-commit hook refuses the change: {said}")


def _commit_msg(hooks: Hooks, job: HookJob, progress: Progress, message: str) -> tuple[str, HookRun]:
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


def _conventional(message: str, job: HookJob) -> str:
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
