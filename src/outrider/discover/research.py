"""Choosing the researchers and running them at once. One that fails costs only its own results."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from difflib import get_close_matches
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any, NamedTuple

import msgspec

from outrider.agents.panel import Panel
from outrider.base.cleaning import Cleaner
from outrider.base.config.settings import ResearcherSettings, Settings
from outrider.base.errors import OutriderError, UsageError
from outrider.base.process import Program
from outrider.base.text import shorten
from outrider.discover.commands import CommandFailed, OutsideCommand, confined_output_of, output_of
from outrider.discover.inquiry import Inquiry, Skipped
from outrider.discover.order import names_in
from outrider.discover.records import Dropped, Proposal, Research
from outrider.discover.researchers import BUILT_IN, ENTRY_POINTS, TRENDS, module_of, source_analysis
from outrider.discover.specialists.records import SOURCE_PREFIX, Specialist
from outrider.discover.trends.ledger import trend_ledger
from outrider.discover.tuning import for_commands, users_environment
from outrider.discover.wire import parse_json, read_answer

_WORKER = (sys.executable, "-P", "-m", "outrider.discover.worker")
_OWN_SECONDS, _OUTSIDE_SECONDS = 600, 120
_AT_ONCE = 17


class Researcher(NamedTuple):
    name: str
    command: tuple[str, ...]
    seconds: int
    is_built_in: bool
    specialist: Specialist | None = None
    excuse: str = ""  # why it is skipped
    settings: ResearcherSettings = ResearcherSettings()


class Harvest(NamedTuple):
    report: Research
    proposals: Sequence[Proposal] = ()
    invalid: Sequence[Dropped] = ()


def roster(wanted: Sequence[str], settings: Settings, userspace: bool) -> list[Researcher]:
    """A command in the config comes before an entry point or a built-in researcher of its name."""
    commands: dict[str, tuple[str, ...]] = {
        entry_point.name.lower(): (*_WORKER, "--entry-point", entry_point.name)
        for entry_point in entry_points(group=ENTRY_POINTS)
    }
    commands |= {name: researcher.command for name, researcher in settings.researchers.items() if researcher.command}
    known = list(dict.fromkeys([*BUILT_IN, *commands]))
    unwanted = {name for name in TRENDS if name.startswith("userspace-")}
    unwanted = unwanted if not userspace or settings.discovery.userspace.opt_out else set()
    dormant = (unwanted if trend_ledger().exists() else TRENDS.keys()) - commands.keys()
    usual = [name for name in known if name not in dormant]
    chosen = []
    for name in names_in(",".join(wanted or settings.discover.research_sources)) or usual:
        if name not in known:
            nearest = "".join(f" (the nearest is {match})" for match in get_close_matches(name, known, n=1))
            raise UsageError(f"There is no researcher {shorten(name, 60)}{nearest}: choose from {', '.join(known)}.")
        own = settings.researchers.get(name, ResearcherSettings())
        seconds = own.timeout_sec or settings.discover.researcher_timeout_sec
        if name in commands:
            chosen.append(Researcher(name, commands[name], seconds or _OUTSIDE_SECONDS, False, settings=own))
        else:
            excuse = "userspace sources are turned off" * (name in unwanted)
            chosen.append(Researcher(name, (*_WORKER, name), seconds or _OWN_SECONDS, True, None, excuse))
    return chosen


def specialist(chosen: Specialist) -> Researcher:
    return Researcher(SOURCE_PREFIX + chosen.slug, (), 0, True, chosen)


def research(
    researchers: Sequence[Researcher], inquiry: Inquiry, panel: Panel, on_done: Callable[[str, Research], None]
) -> dict[str, Harvest]:
    with panel.pool(min(len(researchers), _AT_ONCE)) as pool:
        running = {pool.submit(_harvest, researcher, inquiry, panel): researcher.name for researcher in researchers}
        for future in as_completed(running):
            on_done(running[future], future.result().report)
    return {name: future.result() for future, name in running.items()}


def _harvest(researcher: Researcher, inquiry: Inquiry, panel: Panel) -> Harvest:
    started, cleaner = time.monotonic(), Cleaner(inquiry.root)

    def report(status: Any, reason: str = "", count: int = 0, notes: Sequence[str] = ()) -> Research:
        seconds = round(time.monotonic() - started, 2)
        return Research(status, count, seconds, shorten(cleaner.text(reason), 500), tuple(map(cleaner.text, notes)))

    try:
        answer = _answer(researcher, inquiry, panel)
        proposals, invalid = read_answer(answer, researcher.name, cleaner)
    except Skipped as reason:
        return Harvest(report("skipped", str(reason)))
    except (CommandFailed, OutriderError) as error:
        return Harvest(report("failed", str(error).removesuffix(".")))
    except ValueError as error:
        return Harvest(report("failed", f"what it printed is not a researcher's JSON ({error})"))
    if isinstance(reason_given := answer.get("skipped"), str) and not proposals:
        return Harvest(report("skipped", reason_given))
    notes = [each for each in answer["notes"] if isinstance(each, str)] if isinstance(answer.get("notes"), list) else []
    notes += [f"{len(invalid)} of its proposals were invalid, such as: {drop.reason}" for drop in invalid[:1]]
    return Harvest(report("ok", count=len(proposals), notes=notes), proposals, invalid)


def _answer(researcher: Researcher, inquiry: Inquiry, panel: Panel) -> Any:
    if researcher.excuse:
        raise Skipped(researcher.excuse)
    if researcher.specialist:
        return source_analysis.research(inquiry, panel, researcher.specialist)
    if researcher.is_built_in and BUILT_IN[researcher.name].asks_agents:
        return import_module(module_of(researcher.name)).research(inquiry, panel)
    internet = inquiry.settings.internet
    variables = for_commands(PROMPT=inquiry.prompt, NO_INTERNET="0" if internet else "1")
    command = [os.path.expanduser(researcher.command[0]), *researcher.command[1:]]
    if researcher.is_built_in:
        # Outside the repository, none of its modules can be imported by mistake.
        own = Program(command, panel.workspace.scratch(), users_environment() | variables, msgspec.json.encode(inquiry))
        return parse_json(output_of(own, researcher.seconds, panel))
    table = f"researchers.{researcher.name}"
    outside = OutsideCommand(command, inquiry.root, researcher.seconds, table, researcher.settings, variables)
    return parse_json(confined_output_of(outside, panel))
