"""Choosing the researchers and running them at once. One that fails costs only its own results."""

import os
import pickle
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from difflib import get_close_matches
from importlib.metadata import entry_points
from typing import Any, NamedTuple

from msgspec.structs import replace

from outrider.agents.panel import Panel
from outrider.base.cleaning import Cleaner
from outrider.base.config.settings import ResearcherSettings, Settings
from outrider.base.errors import OutriderError, UsageError
from outrider.base.process import Program
from outrider.base.text import shorten
from outrider.discover.commands import CommandFailed, OutsideCommand, confined_output_of, output_of
from outrider.discover.inquiry import Inquiry, Skipped
from outrider.discover.order import Reach, names_in
from outrider.discover.records import Dropped, Proposal, Research
from outrider.discover.researcher import Catalogue, Researcher
from outrider.discover.tuning import for_commands, users_environment
from outrider.discover.wire import parse_json, read_answer
from outrider.discover.worker import ENTRY_POINTS, answer_of

_WORKER = (sys.executable, "-P", "-m", "outrider.discover.worker")
_OWN_SECONDS, _OUTSIDE_SECONDS = 600, 120
_AT_ONCE = 17


class Seat(NamedTuple):
    """A place in one cycle: for a built-in researcher, or else for a command."""

    name: str
    built_in: Researcher | None = None
    command: tuple[str, ...] = ()
    seconds: int = _OWN_SECONDS
    excuse: str = ""  # why it is skipped
    settings: ResearcherSettings = ResearcherSettings()

    @property
    def runs_code(self) -> bool:
        return bool(self.built_in and self.built_in.runs_code and not self.excuse)


class Harvest(NamedTuple):
    report: Research
    proposals: Sequence[Proposal] = ()
    invalid: Sequence[Dropped] = ()


def roster(
    wanted: Sequence[str],
    settings: Settings,
    catalogue: Catalogue,
    reach: Reach | None = None,
    may_run_code: bool = False,
) -> list[Seat]:
    """A command in the config comes before an entry point or a built-in researcher of its name."""
    commands: dict[str, tuple[str, ...]] = {
        entry_point.name.lower(): (*_WORKER, entry_point.name) for entry_point in entry_points(group=ENTRY_POINTS)
    }
    commands |= {name: researcher.command for name, researcher in settings.researchers.items() if researcher.command}
    known = list(dict.fromkeys([*catalogue.named, *commands]))

    def seat_for(name: str) -> Seat:
        if name not in known:
            nearest = "".join(f" (the nearest is {match})" for match in get_close_matches(name, known, n=1))
            raise UsageError(f"There is no researcher {shorten(name, 60)}{nearest}: choose from {', '.join(known)}.")
        own = settings.researchers.get(name, ResearcherSettings())
        seconds = own.timeout_sec or settings.discover.researcher_timeout_sec
        if name in commands:
            return Seat(name, command=commands[name], seconds=seconds or _OUTSIDE_SECONDS, settings=own)
        researcher = catalogue.named[name]
        excuse = researcher.why_turned_off(reach or Reach(), settings)
        if researcher.runs_code and not may_run_code:
            excuse = "it runs the repository's code, which only `outrider hunt` and a loop's rounds do"
        return Seat(name, researcher, seconds=seconds or _OWN_SECONDS, excuse=excuse)

    if names := names_in(",".join(wanted or settings.discover.research_sources)):
        return [seat_for(name) for name in names]
    seats = map(seat_for, known)
    return [seat for seat in seats if not seat.built_in or (seat.built_in.is_usual() and not seat.excuse)]


def with_families(seats: Sequence[Seat], catalogue: Catalogue, inquiry: Inquiry) -> list[Seat]:
    """The members of a family take part whichever researchers were named."""
    taken = {seat.name for seat in seats}
    members = [member for family in catalogue.families if family.members for member in family.members(inquiry)]
    return [*seats, *(Seat(member.name, member) for member in members if member.name not in taken)]


def research(
    seats: Sequence[Seat], inquiry: Inquiry, panel: Panel, catalogue: Catalogue, on_done: Callable[[str], None]
) -> dict[str, Harvest]:
    with panel.pool(min(len(seats), _AT_ONCE)) as pool:
        running = {pool.submit(_harvest, seat, inquiry, panel, catalogue): seat.name for seat in seats}
        for future in as_completed(running):
            future.result()  # an interruption need not wait for the others
            on_done(running[future])
    return {name: future.result() for future, name in running.items()}


def _harvest(seat: Seat, inquiry: Inquiry, panel: Panel, catalogue: Catalogue) -> Harvest:
    started, cleaner = time.monotonic(), Cleaner(inquiry.root)

    def report(status: Any, reason: str = "", count: int = 0, notes: Sequence[str] = ()) -> Research:
        seconds = round(time.monotonic() - started, 2)
        return Research(status, count, seconds, shorten(cleaner.text(reason), 500), tuple(map(cleaner.text, notes)))

    inquiry = replace(inquiry, researcher=seat.name, notes=[])
    try:
        if seat.built_in and seat.runs_code:
            stored = list(seat.built_in.research(inquiry))
            return Harvest(report("ok", count=len(stored), notes=inquiry.notes))
        answer = _answer(seat, replace(inquiry, ground=None), panel)
        proposals, invalid = read_answer(answer, seat.name, cleaner, catalogue)
    except Skipped as reason:
        return Harvest(report("skipped", str(reason)))
    except (CommandFailed, OutriderError) as error:
        return Harvest(report("failed", str(error).removesuffix(".")))
    except ValueError as error:
        return Harvest(report("failed", f"what it printed is not a researcher's JSON ({error})"))
    if isinstance(reason_given := answer.get("skipped"), str) and not proposals:
        return Harvest(report("skipped", reason_given))
    notes = [note for note in answer["notes"] if isinstance(note, str)] if isinstance(answer.get("notes"), list) else []
    if invalid:
        notes.append(f"{len(invalid)} of its proposals were invalid, such as: {invalid[0].reason}")
    return Harvest(report("ok", count=len(proposals), notes=notes), proposals, invalid)


def _answer(seat: Seat, inquiry: Inquiry, panel: Panel) -> Any:
    if seat.excuse:
        raise Skipped(seat.excuse)
    variables = for_commands(PROMPT=inquiry.prompt, NO_INTERNET="0" if inquiry.settings.internet else "1")
    if not seat.built_in:
        command = [os.path.expanduser(seat.command[0]), *seat.command[1:]]
        table = f"researchers.{seat.name}"
        outside = OutsideCommand(command, inquiry.root, seat.seconds, table, seat.settings, variables)
        return parse_json(confined_output_of(outside, panel))
    if seat.built_in.asks_agents:
        return answer_of(seat.built_in.research, inquiry)
    job = pickle.dumps((seat.built_in.research, replace(inquiry, panel=None)))
    # Outside the repository, none of its modules can be imported by mistake.
    worker = Program(_WORKER, panel.workspace.scratch(), users_environment() | variables, job)
    return parse_json(output_of(worker, seat.seconds, panel))
