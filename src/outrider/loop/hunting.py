"""`outrider hunt` and `findings run`: the workbench and the agents of a run, with no sandbox and no rounds."""

import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from outrider.agents.money import require_prices
from outrider.agents.spending import calls_of
from outrider.base import git
from outrider.base.errors import GuardError, OutriderError, UsageError
from outrider.base.locks import FolderLock
from outrider.base.patch import Patch
from outrider.discover import filing, memory
from outrider.discover.ground import Ground
from outrider.discover.order import check_prompt
from outrider.discover.records import Proposal
from outrider.ecosystems.records import Commands
from outrider.loop.assembly import Parts
from outrider.loop.awake import kept_awake
from outrider.loop.checked_out import warn_of_edits
from outrider.loop.crew import Crew
from outrider.loop.tasks.proposing import proposed_commands
from outrider.loop.tasks.trying import try_the_tests
from outrider.researchers.hunt.aids import last_complaints
from outrider.researchers.hunt.checks.again import Rerun, run_again
from outrider.researchers.hunt.checks.offline import OfflineSuite
from outrider.researchers.hunt.leads.records import Lead
from outrider.researchers.hunt.probing import probe_again
from outrider.researchers.hunt.records import Hunted, Quest
from outrider.researchers.hunt.scope import Scope
from outrider.researchers.hunt.whole import hunt_once
from outrider.researchers.table import RESEARCHERS
from outrider.tracker.choice import is_offline
from outrider.workbench.edits import with_edits


def leads(parts: Parts, quest: Quest) -> list[Lead]:
    """Of the files as they are. None of the repository's code runs."""
    check_prompt(quest.prompt)
    bench = parts.bench
    scope = Scope(bench.repository.root, quest, bench.settings.discover.exclude)
    if (complaints := last_complaints(bench, _head(parts))) is None:
        parts.say("A type checker's errors are among the leads only after a hunt, since --leads runs nothing.")
    return scope.leads(complaints or ())[0]


def hunt(
    parts: Parts, quest: Quest, budget_tokens: int, budget_usd: float | None, unconfined: bool, file: bool
) -> Hunted:
    """If the bench is halted, it gives what it has."""
    check_prompt(quest.prompt)
    bench, head, began_ns = parts.bench, _head(parts), time.time_ns()
    quest = quest._replace(internet=quest.internet and bench.settings.discover.internet)
    if file:
        filing.require_tracker(bench.settings, quest.internet)
    bench.confine(unconfined)
    with _alone(parts), closing(bench), kept_awake(bench.settings.loop.keep_awake, parts.say):
        with bench.view(head) as root:
            scope = Scope(root, _with_a_commit(quest, bench.repository.root), bench.settings.discover.exclude)
        warn_of_edits(bench.repository.root, parts.say)
        _refresh_issues(parts, quest.internet)
        crew = Crew(bench, parts.say, run := f"hunt {uuid.uuid4().hex[:12]}", budget_tokens, budget_usd)
        if budget_usd:
            require_prices(crew.roster.in_use.values())
        commands, why_no_tests = _commands(parts, crew, head)
        with crew.panel(root) as panel:
            found = hunt_once(Ground(bench, commands, head), panel, scope, parts.tracker, quest, why_no_tests)
        spent = crew.spending.total
        found = replace(found, calls=calls_of(bench.repository, run), tokens=spent.counted, cost_usd=spent.cost_usd)
    if file and found.findings:
        number = memory.begin_round(bench.repository)
        found = replace(
            found, filed=tuple(filing.file_all(found.findings, parts.tracker, RESEARCHERS, number, began_ns))
        )
    return found


def run_finding(parts: Parts, proposal: Proposal, unconfined: bool, internet: bool) -> Rerun:
    """On what is checked out, with the user's uncommitted edits."""
    if not (found := proposal.reproduction):
        raise UsageError("That finding has no reproduction: only those of `outrider hunt` can be run.")
    bench, head = parts.bench, _head(parts)
    bench.confine(unconfined)
    with closing(bench):
        tree = with_edits(bench, head)
        is_edited = tree != bench.objects.tree_of(head)
        commit = bench.objects.commit(tree, [head], "Uncommitted edits\n") if is_edited else head
        ground = Ground(bench, bench.detector.commands_at(head), commit)
        if not found.patch:
            return probe_again(proposal, ground, internet)
        if not ground.commands.test:
            return Rerun("unknown", "No test command was detected.")
        with OfflineSuite(ground) as suite:
            return run_again(found, suite, commit)


def _commands(parts: Parts, crew: Crew, head: str) -> tuple[Commands, str]:
    """Or why there are none. Some checks need no tests."""
    for notice in crew.roster.notices():
        parts.say(notice)
    try:
        return try_the_tests(parts.bench, head, head, partial(proposed_commands, parts.bench, crew, head)), ""
    except UsageError as error:
        return Commands(), str(error)


def _head(parts: Parts) -> str:
    if not (head := git.locate(parts.bench.repository.root).head):
        raise UsageError("This repository has no commit yet, and a hunt looks at what is committed: make one.")
    return head


def _with_a_commit(quest: Quest, checkout: Path) -> Quest:
    """A name such as `@{upstream}` means something only in the user's checkout."""
    if quest.since is None:
        return quest
    return quest._replace(since=Patch(git.locate(checkout), quest.since, "--since", ()).commit)


def _refresh_issues(parts: Parts, internet: bool) -> None:
    if not is_offline(parts.bench.settings.tracker, internet):
        try:
            parts.tracker.refresh()
        except OutriderError as error:
            parts.say(f"{error} Until then, the issues count as they were last seen.")


@contextmanager
def _alone(parts: Parts) -> Iterator[None]:
    parts.bench.repository.prepare()
    parts.bench.work_beside_a_loop("hunt")
    with FolderLock(parts.bench.worktrees.folder) as lock:
        try:
            lock.take(alone=True, wait=False)
        except BlockingIOError:
            raise GuardError("Another hunt is running on this repository: wait for it.") from None
        yield
