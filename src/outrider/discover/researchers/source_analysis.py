"""`source-analysis`: an agent reads source that the index chose, in a new area each round."""

import math
import zlib
from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from outrider.agents.answers import schema_of
from outrider.agents.panel import Panel, Question
from outrider.base.cleaning import Cleaner
from outrider.base.repository import Repository
from outrider.base.state import reading, transaction
from outrider.discover.inquiry import Code, Inquiry, Skipped
from outrider.discover.records import Complexity, Severity
from outrider.discover.specialists.records import SOURCE_PREFIX, Specialist
from outrider.find.answer import answer_from
from outrider.find.request import Request
from outrider.index.gaps import GapCheck
from outrider.index.history import change_counts
from outrider.tracker.admission import Admission
from outrider.tracker.choice import tracker_for

NAME = "source-analysis"

_FILES, _LINES = 6, 2500  # for one round
_SHORTLIST = 60
_MOST_KNOWN = 30


class Suggestion(Struct):
    title: str
    evidence: str
    quote: str
    gap_check: GapCheck
    severity: Severity
    estimated_complexity: Complexity
    confidence: float
    named_consumer: str
    why: str
    next_step: str


class Suggestions(Struct):
    # Each is checked as any researcher's proposal is.
    proposals: tuple[Annotated[dict[str, Any], Meta(extra_json_schema=schema_of(Suggestion))], ...]


def research(inquiry: Inquiry, panel: Panel, specialist: Specialist | None = None) -> dict[str, Any]:
    """A specialist does the same, with its lens in place of the prompt to choose the files by."""
    if not panel.agents:
        raise Skipped("no agent is in use")
    repository, goal = Repository.at(inquiry.root), inquiry.prompt
    source = SOURCE_PREFIX + specialist.slug if specialist else NAME
    topic = "loop: " * bool(inquiry.visit) + f"{source}: " * bool(specialist) + goal
    if specialist:
        inquiry = replace(inquiry, prompt=f"{specialist.lens or specialist.persona} {goal}".strip())
    with reading(repository) as db:  # a round that is resumed reads the same again, and has its answer saved
        visits = dict(
            db.execute("SELECT path, visit FROM visits WHERE prompt = ? AND visit != ?", (topic, inquiry.visit))
        )
    chosen = inquiry.reading(lambda code: _next_area(code, inquiry, visits))
    if not chosen:
        raise Skipped("all source has been read as it stands" if visits else "there is no source to read")
    tracker = tracker_for(repository, inquiry.tracker, internet=inquiry.settings.internet)
    admission, latest = Admission(tracker), tracker.issues()[-_MOST_KNOWN:]
    values = {
        "goal": goal,
        "files": [f"{path} ({why})" for path, why, _ in chosen],
        "known": [issue.title for issue in latest if not admission.is_foreign(issue)],
        "specialist": specialist and f"{specialist.persona}\n{specialist.lens}".strip(),
    }
    code = Cleaner(inquiry.root).text("\n".join(text for _, _, text in chosen))
    answer, agent = panel.ask(Question("research", "B", "read", values, code), Suggestions)
    with transaction(repository) as db:
        visit = inquiry.visit or 1 + max(visits.values(), default=0)
        rows = [(topic, _mark(inquiry, path), visit) for path, _, _ in chosen]
        db.executemany("INSERT OR REPLACE INTO visits VALUES (?, ?, ?)", rows)
    # A model chooses neither its source nor to have its citations taken as read.
    own = {"source": source, "agent": agent, "locations": None, "subjects": None}
    return {"proposals": [proposal | own for proposal in answer.proposals]}


def _mark(inquiry: Inquiry, path: str) -> str:
    return f"{path} {zlib.crc32((inquiry.root / path).read_bytes())}" if inquiry.visit else path


def _next_area(code: Code, inquiry: Inquiry, visits: dict[str, int]) -> Iterator[tuple[str, str, str]]:
    """Paths, each with why it was chosen and its numbered lines. What was read longest ago comes first."""
    index, graph, changes = code.index, code.graph, change_counts(code.index.db)
    source = {path for path, file in index.files.items() if file.role == "source" and file.language}
    source = {path for path in source if not (inquiry.visit and _mark(inquiry, path) in visits)}
    on_topic: list[str] = []
    if inquiry.prompt:
        found = answer_from(index, Request(inquiry.prompt, inquiry.root, "thorough", research_log=False))
        on_topic = [entry.path for entry in found.files if entry.path in source]
    importers = {path: graph.importer_count(path) for path in source}

    def weight(path: str) -> float:
        size = min(len(index.outline(path).definitions), 30)
        return math.sqrt(size * (1 + importers[path])) * math.log(2 + changes[path])

    def is_untested(path: str) -> bool:
        return all(index.files[importer].role != "test" for importer in graph.importers(path))

    others = sorted(source.difference(on_topic), key=lambda path: (visits.get(path, 0), -weight(path), path))
    others = [path for path in others[:_SHORTLIST] if index.source(path).strip()]
    others.sort(key=lambda path: -weight(path) * (1 + is_untested(path)))
    room = _LINES
    for path in sorted([*on_topic, *others], key=lambda path: visits.get(path, 0))[:_FILES]:
        reasons = ["bears on the goal"] * (path in on_topic) + ["no test imports it"] * is_untested(path)
        reasons += [f"importers: {importers[path]}", f"commits: {changes[path]}"]
        lines = index.lines(path)[:_LINES]
        yield path, ", ".join(reasons), "\n".join([f"==> {path}", *(f"{at}: {e}" for at, e in enumerate(lines, 1))])
        if (room := room - len(lines)) <= 0:
            return
