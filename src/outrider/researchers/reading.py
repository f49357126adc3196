"""An agent reads files that the index chose, in a new area each round."""

import math
import zlib
from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

from outrider.agents.answers import schema_of
from outrider.agents.panel import Question
from outrider.base.cleaning import Cleaner
from outrider.base.repository import Repository
from outrider.base.state import reading, transaction
from outrider.discover.inquiry import Code, Inquiry, Skipped
from outrider.discover.records import Complexity, Severity
from outrider.find.answer import answer_from
from outrider.find.request import Request
from outrider.index.gaps import GapCheck
from outrider.index.history import change_counts
from outrider.index.roles import File
from outrider.tracker.admission import Admission
from outrider.tracker.choice import tracker_for

_FILES, _LINES = 6, 2500  # for one round
_SHORTLIST = 60
_MOST_KNOWN = 30


class _Proposal(Struct):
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


class _Proposals(Struct):
    # Each is checked as any researcher's proposal is.
    proposals: tuple[Annotated[dict[str, Any], Meta(extra_json_schema=schema_of(_Proposal))], ...]


def is_source(file: File) -> bool:
    return file.role == "source" and bool(file.language)


class Focus(NamedTuple):
    """What sets one reader apart from another."""

    reads: Callable[[File], bool] = is_source
    search: str = ""  # words by which files are chosen, beside those of the prompt
    specialist: str = ""  # who it reads as
    lens: str = ""  # all that it is to look for
    lines: int = _LINES  # once it has this many, it gets no further file


class _Passage(NamedTuple):
    path: str
    why: str  # it was chosen
    text: str  # with line numbers


def read(inquiry: Inquiry, focus: Focus) -> list[dict[str, Any]]:
    panel, repository = inquiry.agents(), Repository.at(inquiry.root)
    topic = f"{inquiry.researcher}: {inquiry.prompt}" if focus != Focus() else inquiry.prompt
    if inquiry.visit:
        topic = f"loop: {topic}"
    with reading(repository) as db:  # a round that is resumed reads the same again, and has its answer saved
        visits = dict(
            db.execute("SELECT path, visit FROM visits WHERE prompt = ? AND visit != ?", (topic, inquiry.visit))
        )
    chosen = inquiry.reading(lambda code: _next_area(code, inquiry, focus, visits))
    if not chosen:
        raise Skipped("all source has been read as it stands" if visits else "there is no source to read")
    tracker = tracker_for(repository, inquiry.tracker, internet=inquiry.settings.internet)
    admission, latest = Admission(tracker), tracker.issues()[-_MOST_KNOWN:]
    values = {
        "goal": inquiry.prompt,
        "files": [f"{passage.path} ({passage.why})" for passage in chosen],
        "known": [issue.title for issue in latest if not admission.is_foreign(issue)],
        "specialist": focus.specialist,
        "lens": focus.lens,
    }
    material = Cleaner(inquiry.root).text("\n".join(passage.text for passage in chosen))
    answer, agent = panel.ask(Question("research", "B", "read", values, material), _Proposals)
    with transaction(repository) as db:
        visit = inquiry.visit or 1 + max(visits.values(), default=0)
        rows = [(topic, _mark(inquiry, passage.path), visit) for passage in chosen]
        db.executemany("INSERT OR REPLACE INTO visits VALUES (?, ?, ?)", rows)
    # A model chooses neither its source nor to have its citations taken as read.
    own = {"source": inquiry.researcher, "agent": agent, "locations": None, "subjects": None}
    return [proposal | own for proposal in answer.proposals]


def _mark(inquiry: Inquiry, path: str) -> str:
    return f"{path} {zlib.crc32((inquiry.root / path).read_bytes())}" if inquiry.visit else path


def _next_area(code: Code, inquiry: Inquiry, focus: Focus, visits: dict[str, int]) -> Iterator[_Passage]:
    """What was read longest ago comes first."""
    index, graph, changes = code.index, code.graph, change_counts(code.index.db)
    readable = {path for path, file in index.files.items() if focus.reads(file)}
    if inquiry.visit:
        readable = {path for path in readable if _mark(inquiry, path) not in visits}
    on_topic: list[str] = []
    if query := f"{focus.search} {inquiry.prompt}".strip():
        found = answer_from(index, Request(query, inquiry.root, "thorough", research_log=False))
        on_topic = [entry.path for entry in found.files if entry.path in readable]
    importers = {path: graph.importer_count(path) for path in readable}

    def weight(path: str) -> float:
        size = min(len(index.outline(path).definitions), 30) if index.files[path].language else 1
        return math.sqrt(size * (1 + importers[path])) * math.log(2 + changes[path])

    def is_untested(path: str) -> bool:
        has_a_test = any(index.files[importer].role == "test" for importer in graph.importers(path))
        return index.files[path].role == "source" and not has_a_test

    others = sorted(readable.difference(on_topic), key=lambda path: (visits.get(path, 0), -weight(path), path))
    others = [path for path in others[:_SHORTLIST] if index.source(path).strip()]
    others.sort(key=lambda path: -weight(path) * (2 if is_untested(path) else 1))
    room = focus.lines
    for path in sorted([*on_topic, *others], key=lambda path: visits.get(path, 0))[:_FILES]:
        reasons = []
        if path in on_topic:
            reasons.append("bears on the goal")
        if is_untested(path):
            reasons.append("no test imports it")
        reasons += [f"importers: {importers[path]}", f"commits: {changes[path]}"]
        lines = index.lines(path)[:_LINES]
        numbered = [f"{number}: {line}" for number, line in enumerate(lines, 1)]
        yield _Passage(path, ", ".join(reasons), "\n".join([f"==> {path}", *numbered]))
        room -= len(lines)
        if room <= 0:
            return
