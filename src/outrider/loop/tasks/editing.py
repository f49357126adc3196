"""An agent's turn in a worktree of its own. However that ends, what it wrote is kept under a ref."""

import os
import re
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from outrider.agents.panel import Question
from outrider.agents.records import AgentError
from outrider.base.files import replace_file
from outrider.base.secrets import masked
from outrider.base.text import decode, first_bytes, shorten
from outrider.checks.running import Halted
from outrider.index.languages import language_of
from outrider.index.roles import role
from outrider.loop.crew import Crew
from outrider.loop.filters import in_clear, withhold
from outrider.loop.gate import lab_for
from outrider.loop.preparing import agents_worktree
from outrider.loop.records import Progress
from outrider.loop.refs import work_ref
from outrider.loop.retiring import slips, written_ids
from outrider.loop.site import Site
from outrider.loop.tasks.jobs import Attempt, Result
from outrider.loop.tasks.proving import proof_at_hand
from outrider.loop.tasks.reading import reading_list
from outrider.loop.worktrees import Worktree

_MOST_ISSUE, _MOST_RULES, _MOST_FEEDBACK = 40_000, 16_000, 12_000  # bytes


class Note(Struct):
    """Lies beside a worktree from the moment that an agent starts in it."""

    issue: int
    start: str
    set_up: dict[str, int]  # the stamps of the files that set-up wrote
    answered_by: str = ""
    base: str = ""  # its attributes count too, whatever an earlier attempt did to them


class Saved(NamedTuple):
    draft: str
    objection: str  # if something had to be left out


def edit(site: Site, crew: Crew, job: Attempt) -> Result:
    progress = job.progress if job.progress.base else replace(job.progress, base=job.head)
    if progress.is_unchecked:
        return Result(progress=progress)
    if (left := site.worktrees.named(job.id)).note.exists():
        return _after_a_crash(site, left, progress)
    if site.halt.wait(job.delay):
        raise Halted
    with lab_for(site, job.commands, job.id, progress.base) as lab:
        baseline = lab.baseline(progress.base)  # before a token is spent
        if job.phase == "test" and not progress.draft:
            for slip in slips(job.body, baseline.cases or ()):
                site.say(f"Issue {job.issue}: {slip}")
            if result := proof_at_hand(site, crew, job, progress, baseline):
                return result
            progress = replace(progress, kind="feature") if progress.kind == "gap" else progress
    return _ask(site, crew, job, progress)


def _ask(site: Site, crew: Crew, job: Attempt, progress: Progress) -> Result:
    start = progress.draft or progress.frozen or progress.base
    question = _question(site, job, progress)
    worktree = agents_worktree(site, job.commands.setup, job.id, progress.base, start)
    stamps = {path: _stamp(worktree, path) for path in worktree.changed_since(start)}
    note = Note(job.issue, start, stamps, base=progress.base)
    _write(worktree, note)
    result = Result()
    with crew.panel(worktree.folder) as panel:
        try:
            said, note.answered_by = panel.instruct(question)
            _write(worktree, note)
            result = Result(agent=note.answered_by, said=shorten(masked(said)[-4000:], 1000))
            progress = replace(progress, author=note.answered_by, is_unchecked=True)
        except AgentError as error:
            result = Result(verdict="crashed", reason=f"The agent failed ({error}).", agent=error.agent)
    if halt := result.verdict == "crashed" and crew.halt_after(panel, writing=True):
        result = Result(verdict="halted", halt=halt)
    return _with_its_files(site, worktree, result, progress)


def _after_a_crash(site: Site, worktree: Worktree, progress: Progress) -> Result:
    note = msgspec.json.decode(worktree.note.read_bytes(), type=Note)
    result = Result(verdict="crashed", reason="Outrider was killed while the agent worked.")
    if note.answered_by:
        result, progress = Result(agent=note.answered_by), replace(progress, author=note.answered_by, is_unchecked=True)
    return _with_its_files(site, worktree, result, progress)


def _with_its_files(site: Site, worktree: Worktree, result: Result, progress: Progress) -> Result:
    draft, objection = save(site, worktree)
    if objection and result.verdict == "passed":
        result, progress = replace(result, verdict="refused", reason=objection), replace(progress, is_unchecked=False)
    return replace(result, progress=replace(progress, draft=draft))


def save(site: Site, worktree: Worktree) -> Saved:
    """The commit with its files as they are. Commits that an unconfined agent made there are kept too."""
    note = msgspec.json.decode(worktree.note.read_bytes(), type=Note)
    names = [path for path in worktree.changed_since(note.start) if note.set_up.get(path) != _stamp(worktree, path)]
    names += _ignored_fixtures(worktree, names)
    trees = [note.start, note.base or note.start]
    withheld = withhold(site, worktree, names, trees, note.issue)
    tree, head = worktree.stage(path for path in names if path not in withheld.paths), worktree.head()
    if head and _has_a_file_in_clear(site, head, [*trees, tree]):
        head = note.start
    is_same = tree == site.objects.tree_of(note.start)
    draft = note.start if is_same else site.objects.commit(tree, [note.start], f"Attempt at issue {note.issue}\n")
    if draft != note.start or head != note.start:
        site.refs.keep(work_ref(note.issue), draft, head)
    return Saved(draft, withheld.notice)


def _has_a_file_in_clear(site: Site, head: str, trees: list[str]) -> bool:
    commits = site.objects.between(trees[0], head)
    return bool(in_clear(site, [change for commit in commits for change in site.objects.changes_in(commit)], trees))


def _ignored_fixtures(worktree: Worktree, changed: list[str]) -> list[str]:
    """Test data that git ignores, such as a sample log, comes along if a changed test names it."""
    tests = [path for path in changed if role(path) == "test" and language_of(path) and worktree.is_file(path)]
    said = "".join(
        decode((worktree.folder / test).read_bytes()) for test in tests if not (worktree.folder / test).is_symlink()
    )
    ignored = worktree.ignored_in({os.path.dirname(path) for path in tests} - {""})
    return [
        path
        for path in ignored
        if role(path) == "test" and re.search(rf"[\"'/]{re.escape(os.path.basename(path))}[\"']", said)
    ]


def _write(worktree: Worktree, note: Note) -> None:
    replace_file(worktree.note, msgspec.json.encode(note).decode())


def _stamp(worktree: Worktree, path: str) -> int:
    return os.lstat(worktree.folder / path).st_mtime_ns if os.path.lexists(worktree.folder / path) else 0


def _question(site: Site, job: Attempt, progress: Progress) -> Question:
    values: dict[str, Any] = {
        "number": job.issue,
        "issue": first_bytes(job.text, _MOST_ISSUE),
        "kind": progress.kind,
        "work": job.kind,
        "retired": written_ids(job.body),
        "repairs": list(job.repairs),
        "rules": first_bytes(site.objects.read(progress.base, "AGENTS.md"), _MOST_RULES),
        "command": job.commands.test,
        "feedback": first_bytes(job.feedback, _MOST_FEEDBACK),
        "tests": list(progress.tests[:20]),
        "failure": first_bytes(progress.failure, _MOST_FEEDBACK),
        "gap_checks": [msgspec.json.encode(gap_check).decode() for gap_check in progress.gap_checks],
    }
    reading, seconds = reading_list(site, progress.base, job.text), site.settings.loop.agent_timeout_sec
    return Question(job.phase, "B", "write", values, reading, job.avoid, seconds)
