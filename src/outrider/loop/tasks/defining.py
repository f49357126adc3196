"""The task in which an agent splits a spec, or the operator's prompt, into issues."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from outrider.agents.panel import Panel, Question
from outrider.agents.records import OUT_OF_REACH, AgentError
from outrider.base.progress import Say
from outrider.discover.cited_secrets import with_a_safe_needle
from outrider.discover.records import Complexity
from outrider.index.disk_files import Files
from outrider.index.gaps import GapCheck, checked
from outrider.loop.crew import Crew, OutOfReach
from outrider.loop.tasks.jobs import Attempt, Define, Piece, Result
from outrider.loop.tasks.reading import reading_list
from outrider.workbench.bench import Workbench

DEFINE_UNAVAILABLE = "code_health:explore_define_unavailable"
HANDOFF_TIMEOUT = "code_health:explore_handoff_timeout"


class Refined(Struct):
    goal: str
    criteria: tuple[str, ...]
    size: Complexity = "medium"


class Pieces(Struct):
    issues: tuple[Piece, ...]


def define(bench: Workbench, crew: Crew, job: Define, say: Say) -> Result:
    reading = "" if job.spec else reading_list(bench, crew, job.head, job.prompt)
    goal, pieces, problem = job.prompt, tuple[Piece, ...](), None
    with bench.view(job.head) as root, crew.panel(root) as panel:
        if not job.spec:
            goal = _refined(panel, job, reading)
        values = {"most": job.most, "is_spec": bool(job.spec), "reading_list": reading, "wants_gap_check": False}
        try:
            pieces = _ask(panel, root, Question("define", "A", "read", values, job.spec or goal, seconds=job.seconds))
        except AgentError as error:
            problem = error
    if halt := problem and crew.halt_after(panel):
        return Result.halted(halt)
    if problem:
        instead = "the proposals are filed as they are" if job.spec else "the loop goes on to research"
        say(HANDOFF_TIMEOUT if problem.kind == "timeout" and not job.spec else DEFINE_UNAVAILABLE)
        say(f"No issues were defined ({problem}), so {instead}.")
    return Result(goal=goal, pieces=pieces[: job.most])


def supply_gap_checks(crew: Crew, job: Attempt, root: Path) -> tuple[Any, ...]:
    values = {"most": 1, "is_spec": False, "reading_list": "", "wants_gap_check": True}
    pieces: tuple[Piece, ...] = ()
    with crew.panel(root) as panel, suppress(AgentError):
        pieces = _ask(panel, root, Question("define", "A", "read", values, job.text))
    checks = tuple(msgspec.to_builtins(piece.gap_check) for piece in pieces[:1] if piece.gap_check)
    if not checks and (halt := crew.halt_after(panel)):
        raise OutOfReach(halt)
    return checks


def _refined(panel: Panel, job: Define, reading: str) -> str:
    try:
        question = Question("refine", "A", "read", {"goal": job.prompt}, reading, seconds=job.seconds)
        answer, _ = panel.ask(question, Refined)
    except AgentError as error:
        if error.kind not in (*OUT_OF_REACH, "budget") and not panel.workspace.should_stop():
            if error.kind == "timeout":
                panel.warn(HANDOFF_TIMEOUT)
            panel.warn(f"The prompt was not refined ({error}), so it is used as it is.")
        return job.prompt
    criteria = "".join(f"\n- {criterion}" for criterion in answer.criteria)
    return f"{job.prompt}\n\nIn this code: {answer.goal}\n\nSize: {answer.size}. Acceptance criteria:{criteria}"


def _ask(panel: Panel, root: Path, question: Question) -> tuple[Piece, ...]:
    """A gap check that does not hold now could never flip, so it is dropped."""
    files = Files(root)
    pieces = panel.ask(question, Pieces)[0].issues
    return tuple(replace(piece, gap_check=_usable(piece.gap_check, files)) for piece in pieces)


def _usable(check: GapCheck | None, files: Files) -> GapCheck | None:
    if not check or checked(msgspec.to_builtins(check), files).reason:
        return None
    return with_a_safe_needle(check, files)
