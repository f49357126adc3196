"""`find --ask`: a model puts the question into the code's words, orders the candidates and explains them."""

from collections.abc import Callable
from functools import partial
from typing import Protocol, TypeVar

from outrider.agents.panel import Panel, Question
from outrider.agents.prompts import Prompts
from outrider.agents.records import AgentError
from outrider.agents.roster import Roster
from outrider.agents.spending import Spending
from outrider.agents.workspace import Workspace
from outrider.base.config import load_config
from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.base.secrets import masked
from outrider.base.text import first_bytes
from outrider.explore.ask.candidates import Candidates, Wording
from outrider.explore.ask.checking import Choice, checked
from outrider.find.guide import Guide
from outrider.find.records import ReadingList
from outrider.find.request import Request
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_index

T = TypeVar("T")

_LONGEST_QUERY = 8000  # bytes that the model sees
_SECONDS = 600  # for each call
_FEW_FILES = 12  # an agent that has tools needs no guide to so few


class Reader(Protocol):
    """Opens the index for one piece of work. It is never held open while a model thinks."""

    def __call__(self, work: Callable[[Snapshot], T], /) -> T: ...


def ask(request: Request, panel: Panel, read: Reader, status: Callable[[str], None] = lambda step: None) -> Guide:
    """Raises AgentError if no agent answers."""
    values = {"query": first_bytes(masked(request.query.strip()), _LONGEST_QUERY)}
    wording = Wording()
    if layout := read(lambda index: Candidates(index, request).layout_if_in_doubt()):
        status("Putting the question into the code's words")
        wording, _ = panel.ask(Question("reword", "B", "none", values, layout, seconds=_SECONDS), Wording)
    candidates = read(lambda index: Candidates(index, request).gather(wording))
    if not candidates:
        return Guide([], "", "", [])
    status("Reading the candidates")
    shown = "\n\n".join(candidate.text for candidate in candidates)
    choice, agent = panel.ask(Question("choose", "B", "none", values, shown, seconds=_SECONDS), Choice)
    return read(partial(checked, choice=choice, candidates=candidates, agent=agent))


def ask_if_weak(found: ReadingList, request: Request, panel: Panel, read: Reader) -> Guide | None:
    """For work that goes on with the plain list if there is no better one."""
    if found.match == "strong" or not panel.agents:
        return None
    if read(lambda index: sum(file.role == "source" for file in index.files.values())) <= _FEW_FILES:
        return None
    try:
        guide = ask(request, panel, read)
    except AgentError as error:
        panel.warn(f"The reading list is a weak match, and no agent could better it ({error}).")
        return None
    return guide if guide.picks else None


def ask_alone(request: Request, warn: Callable[[str], None], status: Callable[[str], None]) -> Guide:
    """With the user's agents, and outside any run. Nothing is written into the repository."""
    repository = Repository.at(request.folder)
    config = load_config(repository)
    settings, roster = config.settings, Roster(config.settings, repository.root)
    for notice in (*config.warnings, *roster.notices()):
        warn(notice)
    if not roster.in_use:
        raise UsageError("--ask needs an agent, and none is in use", remedy="see `outrider doctor`, or leave it out")
    spending, prompts = Spending(), Prompts(repository, settings.explore.fallback_on_error, warn)
    with Workspace(settings.confinement) as workspace:
        panel = Panel(roster.in_use.values(), repository.root, workspace, spending, prompts, warn)
        guide = ask(request, panel, partial(read_index, request.folder), status)
    if not spending.total.counted:
        return guide
    return guide._replace(notes=[*guide.notes, f"Asking took about {spending.total.counted:,} tokens."])
