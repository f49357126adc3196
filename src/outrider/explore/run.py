"""An exploration, step by step: open, plan, dispatch, wait, check citations, fill gaps, synthesize, report."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from outrider.agents.asking import Call, explained
from outrider.agents.panel import Panel
from outrider.agents.prompts import Prompts
from outrider.agents.provider import Provider
from outrider.agents.records import AgentError, Task
from outrider.agents.roster import Roster
from outrider.agents.spending import Spending
from outrider.agents.workspace import Workspace
from outrider.base.clock import timestamp
from outrider.base.config import load_config
from outrider.base.config.settings import Tier
from outrider.base.errors import OutriderError, UsageError
from outrider.base.files import write_json_view
from outrider.base.repository import Repository
from outrider.base.state import transaction
from outrider.explore import plan, report, structure, synthesis, team
from outrider.explore.ask import ask_if_weak
from outrider.explore.audience import audience
from outrider.explore.briefing import Briefing
from outrider.explore.citations import Checker
from outrider.explore.dispatch import Wave
from outrider.explore.earlier import follow_up_summary
from outrider.explore.joining import join
from outrider.explore.journal import Failed, Journal
from outrider.explore.notes import Answer, Notes
from outrider.explore.records import (
    REPORT_FILE,
    Coverage,
    Exploration,
    Explorer,
    Highlight,
    Outcome,
    Participation,
)
from outrider.explore.session import outcome
from outrider.explore.sources import SOURCES_FILE
from outrider.explore.store import Store
from outrider.explore.survey import survey
from outrider.find.records import Entry
from outrider.find.request import Request
from outrider.index.store import read_index

_GAP_FILES_FOR_TWO = 4
_SYNTHESIS_SHARE = 0.35  # of the budget


class Order(NamedTuple):
    goal: str
    folder: Path
    focus: str | None = None
    from_id: str | None = None
    level: str | None = None
    agents: str = ""
    budget_tokens: int | None = None


def prepare(order: Order, progress: Callable[[int, int], None] | None = None) -> "Run":
    """Checks the order and consults the index, so that bad input raises before an id is taken."""
    if not order.goal.lstrip("\ufeff").strip():
        raise UsageError("The goal is empty: say what to explore.")
    if order.budget_tokens is not None and order.budget_tokens < 1:
        raise UsageError("The budget must be at least 1.")
    Request(order.goal, order.folder, order.level).check()
    return Run(order, progress)


class Run:
    def __init__(self, order: Order, progress: Callable[[int, int], None] | None) -> None:
        self._order, self._repository = order, Repository.at(order.folder)
        config = load_config(self._repository)
        self._settings, self._warnings = config.settings.explore, list(config.warnings)
        self._confinement = config.settings.confinement
        self._roster = Roster(config.settings, self._repository.root)
        self._chosen = team.participants(order.agents, self._settings.agents, self._roster)
        self._store = Store(self._repository)
        follows, earlier = self._earlier(order.from_id)
        self._follows: str | None = follows
        goal, focus = order.goal.lstrip("\ufeff").replace("\r\n", "\n").strip(), (order.focus or "").strip()
        self._survey = survey(goal, order.folder, focus, order.level, progress)
        self._prompts = Prompts(self._repository, self._settings.fallback_on_error, self._warnings.append)
        self._earlier_summary, self._reader = earlier, audience(config.settings.profile)
        self._checker = Checker(self._repository.root, list(self._survey.roles))
        with transaction(self._repository):  # a damaged ledger shows before any token is spent
            pass
        self._notes: dict[str, Notes] = {}
        self._done: list[team.Member] = []

    def finish(self, watch: Callable[[Exploration], None]) -> Outcome:
        """A failed exploration is returned like any other."""
        settings, found = self._settings, self._survey.found
        opening = Exploration(
            id="",
            goal=found.query,
            focus=self._survey.glob or self._survey.viewpoint or None,
            created_at=timestamp(),
            merge_wait_ms=settings.merge_wait_ms,
            participant_config={
                name: Participation(participant.count, participant.tier) for name, participant in self._chosen.items()
            },
            level=found.level,
            follows=self._follows,
        )
        most_active = settings.max_active_sessions if settings.auto_archive_on_create else None
        with (
            self._store.opened(opening, most_active) as (exploration, folder),
            Workspace(self._confinement) as workspace,
        ):
            self._workspace = workspace
            self._journal = journal = Journal(exploration, folder, watch)
            limit = self._order.budget_tokens or settings.budget_tokens
            self._spending = Spending(limit, self._repository, exploration.id)
            try:
                self._steps()
            except Failed as failure:
                journal.fail(str(failure))
            except KeyboardInterrupt:
                journal.fail("Interrupted.")
                raise
            except BaseException as error:
                journal.fail(str(error) or type(error).__name__)
                raise
            return outcome(journal.now, folder)

    def _steps(self) -> None:
        journal, members = self._journal, team.members(self._chosen, self._roster)
        unused = [name for name in self._roster.wanted if name not in self._chosen and self._roster.why_not(name)]
        journal.note(*self._warnings, *(f"{name} is not used: {self._roster.why_not(name)}." for name in unused))
        self._spending.reserve = _SYNTHESIS_SHARE
        self._better_a_weak_list([member.agent for member in members if member.agent])
        limit = self._settings.finding_char_limit
        self._briefing = Briefing(self._prompts, self._survey, self._earlier_summary, self._reader, limit)
        write_json_view(journal.folder / SOURCES_FILE, self._survey.sources)
        assignments = plan.first_wave([member for member in members if member.agent], self._survey)
        prompts = self._enrol(members, assignments)
        self._briefing.for_synthesis(None, {}, False)  # a broken template shows before any token is spent
        journal.note(*self._warnings)
        journal.change(status="dispatching", dispatch_started_at=timestamp())
        if built_in := next((member for member in members if member.provider == team.BUILT_IN), None):
            self._explore_index(built_in)
        self._wave(assignments, prompts)
        if not self._done:
            raise Failed(report.advice(journal.now))
        if gaps := self._gap_wave():
            self._wave(gaps, self._enrol([assignment.member for assignment in gaps], gaps))
        journal.change(status="synthesizing", merge_completed_at=timestamp(), coverage=self._coverage())
        self._spending.reserve = 0
        self._report(self._synthesize())

    def _better_a_weak_list(self, agents: list[Provider]) -> None:
        root, request, focus = self._repository.root, self._survey.request, self._survey.glob or self._survey.viewpoint
        panel = Panel(dict.fromkeys(agents), root, self._workspace, self._spending, self._prompts, self._journal.note)
        if guide := ask_if_weak(self._survey.found, request, panel, partial(read_index, root)):
            self._survey = survey(request.query, request.folder, focus, request.level, None, guide)
        if doubt := self._survey.found.doubt:
            self._journal.note(f"The reading list is a weak match. {doubt}")

    def _earlier(self, typed: str | None) -> tuple[str | None, str]:
        if typed is None:
            return None, ""
        place = self._store.find(typed)
        name = place.folder.name
        with suppress(OutriderError):  # closes it if it was killed; its report is enough here
            self._store.read(place)
        if not (summary := follow_up_summary(self._store.report(place))):
            self._warnings.append(f'{name} has no "Summary for follow-up" section, so nothing was added from it.')
        return name, summary

    def _enrol(self, members: list[team.Member], assignments: list[plan.Assignment]) -> dict[str, str]:
        """Enters the explorers in the session, and gives and saves their prompts."""
        journal, explorers, prompts = self._journal, {}, {}
        by_key = {assignment.member.key: assignment for assignment in assignments}
        for member in members:
            key, blank = member.key, Explorer("none", provider=member.provider, tier=member.tier)
            if member.absence:
                explorers[key] = replace(blank, status="skipped", failure="missing", error=member.absence)
                continue
            whole = plan.Assignment(member, plan.Angle(structure.ROLE, "", ""), list(self._survey.found.files), [])
            assignment = by_key.get(key, whole)
            prompts[key] = self._briefing.for_explorer(assignment)
            journal.write(f"prompts/explore-{key}-prompt.md", prompts[key])
            role, task_id = assignment.angle.role, f"{journal.now.id}-{key}"
            explorers[key] = replace(blank, role=role, output_file=f"explore-{key}.md", task_id=task_id)
        journal.change(explorers=journal.now.explorers | explorers)
        return prompts

    def _explore_index(self, member: team.Member) -> None:
        self._journal.explorer(member.key, status="in_progress", started_at=timestamp())
        if not self._survey.found.files:
            why = ". ".join(note.rstrip(".") for note in self._survey.found.notes)
            self._journal.explorer(member.key, status="failed", completed_at=timestamp(), error=why)
            return
        answer = read_index(self._order.folder, lambda index: structure.Structure(index, self._survey).answer())
        notes = self._checker.notes(answer)
        self._accept(member, notes._replace(findings=[check for check in notes.findings if not check.problem]))

    def _wave(self, assignments: list[plan.Assignment], prompts: dict[str, str]) -> None:
        journal, members = self._journal, {assignment.member.key: assignment.member for assignment in assignments}
        calls = {key: self._call(m.agent, "explore", prompts[key], m.tier) for key, m in members.items() if m.agent}
        wave = Wave(calls, self._settings.merge_wait_ms, lambda: journal.follow(calls))
        try:
            with wave.running(Answer) as results:
                for key in calls:
                    journal.explorer(key, status="in_progress", started_at=timestamp())
                journal.change(status="waiting")
                for key, result in results:
                    call = calls[key]
                    journal.explorer(key, tokens=call.tokens, tier=call.task.tier)
                    journal.note(*(f"{key} {notice}." for notice in call.notices))
                    if isinstance(result, AgentError):
                        status = "timeout" if result.kind == "timeout" else "failed"
                        ending = {"failure": result.kind, "exit_code": result.exit_code, "completed_at": timestamp()}
                        journal.explorer(key, status=status, error=explained(call.agent, result), **ending)
                    else:
                        self._accept(members[key], self._checker.notes(result, call.folders))
        finally:
            journal.follow(calls)
        if journal.now.merge_wait_ms is None:
            journal.change(merge_wait_ms=wave.merge_wait_ms)

    def _accept(self, member: team.Member, notes: Notes) -> None:
        self._notes[member.key] = notes
        self._done.append(member)
        self._journal.write(f"explore-{member.key}.md", report.notes_text(self._journal.now, member.key, notes))
        self._journal.explorer(member.key, status="done", completed_at=timestamp(), exit_code=0)

    def _cited(self, *more: Notes) -> set[str]:
        findings = (check for notes in (*self._notes.values(), *more) for check in notes.findings)
        return {check.finding.path for check in findings if check.is_cited}

    def _uncovered(self, *more: Notes) -> list[Entry]:
        cited = self._cited(*more)
        return [entry for entry in self._survey.required if entry.path not in cited]

    def _coverage(self, *more: Notes) -> Coverage:
        total = len(self._survey.required)
        return Coverage(total - len(self._uncovered(*more)), total, len(self._cited(*more)), len(self._survey.roles))

    def _gap_wave(self) -> list[plan.Assignment]:
        level, uncovered = self._survey.found.level, self._uncovered()
        gaps = [
            entry
            for entry in uncovered
            if level == "very-thorough" or (level == "thorough" and entry.priority == "must")
        ]
        able = [member for member in self._done if member.agent]
        if not gaps or not able:
            return []
        if 0 < self._spending.limit < 2 * self._spending.total.counted:
            self._journal.note("Gaps were not filled, to keep the rest of the token budget for the synthesis.")
            return []
        count = 2 if len(gaps) >= _GAP_FILES_FOR_TWO else 1
        return plan.gap_wave(team.again(able, count, list(self._journal.now.explorers)), uncovered)

    def _synthesize(self) -> Notes:
        journal, is_brief = self._journal, report.is_minority(self._journal.now)

        def call_for(agent: Provider) -> Call:
            prompt = self._briefing.for_synthesis(agent, self._notes, is_brief)
            journal.note(*self._warnings)
            return self._call(agent, "synthesize", prompt, "A")

        if agents := team.synthesizers(self._roster, self._done):
            return synthesis.synthesize(journal, agents, call_for, self._checker)
        journal.write(synthesis.PROMPT_FILE, self._briefing.for_synthesis(None, self._notes, is_brief))
        journal.synthesis(status="in_progress", provider=team.BUILT_IN, started_at=timestamp())
        journal.note(report.NO_MODEL)
        return self._notes[self._done[0].key]

    def _report(self, final: Notes) -> None:
        journal, joined, uncovered = self._journal, join(final, self._notes), self._uncovered(final)
        facts = sorted(
            (check for check in (*joined.findings, *joined.further) if check.is_fact),
            key=lambda check: -len(check.explorers),
        )
        shown = tuple(
            Highlight(check.finding.claim, check.finding.path, check.finding.start, check.finding.end, check.explorers)
            for check in facts
        )
        if self._spending.is_exhausted:
            journal.note(f"The last answer went over the budget: {self._spending.refusal()}.")
        journal.change(answer=final.answer.summary, highlights=shown[:3], other_findings=shown[3:])
        journal.change(coverage=self._coverage(final))
        text = report.report_text(journal.now, final.answer, joined, uncovered)
        sources, cited = self._survey.sources, self._cited(final)
        files = tuple(replace(listed, is_cited=listed.path in cited) for listed in sources.files)
        sources = replace(sources, files=files, cited=self._checker.cited_in(text))
        write_json_view(journal.folder / SOURCES_FILE, sources)
        journal.write(REPORT_FILE, text)
        journal.synthesis(status="done", completed_at=timestamp())
        journal.change(status="completed", completed_at=timestamp())

    def _call(self, agent: Provider, role: str, prompt: str, tier: Tier) -> Call:
        task = Task(role, prompt, self._repository.root, "read", tier, self._settings.deadline_ms / 1000)
        return Call(agent, task, self._workspace, self._spending)
