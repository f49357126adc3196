"""Outrider's Python interface. All other modules are private.

Importing this is cheap: the records and the code behind each function load on first use.
"""

import importlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from outrider.base.errors import GuardError, OutriderError, UsageError

if TYPE_CHECKING:
    from outrider.agents.records import Tokens
    from outrider.discover.records import Discovery, Dropped, Expectation, Filed, Proposal, Reproduction, Research
    from outrider.explore.records import Coverage, Exploration, Explorer, Highlight, Outcome, Participation, Synthesis
    from outrider.find.records import Entry, Excerpt, Excluded, ReadingList
    from outrider.index.locations import Location

__all__ = [
    "Coverage", "Discovery", "Dropped", "Entry", "Excerpt", "Excluded", "Expectation", "Exploration", "Explorer",
    "Filed", "GuardError", "Highlight", "Location", "Outcome", "OutriderError", "Participation", "Proposal",
    "ReadingList", "Reproduction", "Research", "Synthesis", "Tokens", "UsageError", "discover", "explore", "find",
]  # fmt: skip


def find(
    query: str = "",
    root: str | os.PathLike[str] = ".",
    *,
    level: str | None = None,
    scope: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    budget: int | None = None,
    code: bool = False,
    flat: bool = False,
    k: int = 10,
    diff: str | None = None,
    ask: bool = False,
    research_log: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> "ReadingList":
    """What to read for `query`, in the repository that holds `root`. The options are those of `outrider find`.

    With nothing found, `files` is empty and `notes` says why. Bad input raises `UsageError`. Nothing is printed:
    while files are indexed, `progress` is called with the number done and the number to do.
    """
    from outrider.find.request import Request
    from outrider.index.scan import Scan

    scopes, exclusions = _several(scope), _several(exclude)
    request = Request(query, Path(root), level, scopes, exclusions, budget, code, flat, k, diff, research_log, ask=ask)
    request.check()
    guide = None
    if ask:
        from outrider.explore.ask import ask_alone

        guide = ask_alone(request, warn=lambda message: None, status=lambda step: None)
    scan = Scan(request.folder)
    from outrider.find.answer import answer

    return answer(request, scan, progress, guide=guide)


def explore(
    goal: str,
    root: str | os.PathLike[str] = ".",
    *,
    focus: str | None = None,
    from_id: str | int | None = None,
    level: str | None = None,
    agents: str | Sequence[str] = (),
    budget_tokens: int | None = None,
    progress: Callable[["Exploration"], None] | None = None,
) -> "Outcome":
    """Explore `goal` in the repository that holds `root`. The options are those of `outrider explore`.

    A failed exploration is returned too, with its `status` and `error`. Bad input raises `UsageError`. Nothing is
    printed: `progress` is called with the exploration whenever it changes.
    """
    from outrider.explore.run import Order, prepare

    named = agents if isinstance(agents, str) else ",".join(agents)
    order = Order(goal, Path(root), focus, None if from_id is None else str(from_id), level, named, budget_tokens)
    return prepare(order).finish(progress or (lambda exploration: None))


def discover(
    prompt: str = "",
    root: str | os.PathLike[str] = ".",
    *,
    research_sources: str | Sequence[str] = (),
    max_issues_per_round: int | None = None,
    no_internet: bool = False,
    since: str | None = None,
    budget_tokens: int | None = None,
    file: bool = False,
    allow_unverified: bool = False,
    internet_allowlist: str | Sequence[str] = (),
    no_userspace: bool = False,
    specialists_mode: Literal["discover", "ask", "explicit", "off"] | None = None,
    num_specialists: int | None = None,
    specialists: str | Sequence[str] = (),
    unconfined: bool = False,
    progress: Callable[[str], None] | None = None,
) -> "Discovery":
    """One research cycle on the repository that holds `root`. The options are those of `outrider discover`.

    A cycle whose researchers all failed is returned too, with `all_failed`. Bad input raises `UsageError`, and filing
    what is unverified `GuardError`. Nothing is printed: `progress` is called with the name of each step.
    """
    from outrider.discover.cycle import Cycle
    from outrider.discover.lineup import Lineup, named_in
    from outrider.discover.order import Order, Reach, hosts_in
    from outrider.researchers.table import RESEARCHERS

    sources, hosts, named = map(_several, (research_sources, internet_allowlist, specialists))
    lineup = Lineup(
        specialists_mode, num_specialists, tuple(specialist for text in named for specialist in named_in(text))
    )
    reach = Reach(lineup, hosts_in(hosts), not no_userspace)
    limits = (max_issues_per_round, not no_internet, since, budget_tokens)
    order = Order(prompt, Path(root), sources, *limits, file=file, allow_unverified=allow_unverified, reach=reach)
    cycle = Cycle(order._replace(unconfined=unconfined), RESEARCHERS)
    cycle.index()
    found = cycle.run(progress or (lambda step: None))
    return cycle.file(found) if file else found


def _several(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def __getattr__(name: str) -> object:
    for package in ("find", "explore", "discover") if name in __all__ else ():
        if record := getattr(importlib.import_module(f"outrider.{package}.records"), name, None):
            return record
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
