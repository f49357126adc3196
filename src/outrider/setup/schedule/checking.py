"""Finding out now what would make a scheduled command refuse at night. Nothing is run, fetched or written."""

from collections.abc import Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from outrider.agents.money import require_prices
from outrider.agents.roster import Roster
from outrider.base.branches import REMOTE
from outrider.base.config import users_settings
from outrider.base.config.settings import Settings
from outrider.base.confinement import require_confinement
from outrider.base.errors import UsageError
from outrider.base.progress import Say
from outrider.base.text import shorten
from outrider.discover.cycle import Cycle
from outrider.discover.lineup import Lineup, named_in
from outrider.discover.order import Order, Reach, hosts_in, names_in
from outrider.fleet.listing import read_list
from outrider.fleet.starting import require_on_this_machine
from outrider.loop.assembly import Parts
from outrider.loop.notices.notifier import Notifier
from outrider.loop.preflight import require_a_writer, require_identity
from outrider.loop.sandbox import require_slug
from outrider.researchers.table import RESEARCHERS
from outrider.tracker.choice import require_writable


def checked_settings(command: str, flags: Mapping[str, Any], prompt: str, say: Say) -> Settings:
    """`flags` are as the command would get them, in the current folder. What the machine lacks is only a warning."""
    is_offline, folder = bool(flags.get("no_internet")), flags.get("folder", Path())
    lineup = Lineup(flags.get("specialists_mode"), flags.get("num_specialists"), named_in(flags.get("specialists", "")))
    reach = Reach(lineup, hosts_in([flags.get("internet_allowlist", "")]))
    order = Order(prompt, folder, names_in(flags.get("research_sources", "")), internet=not is_offline, reach=reach)
    if flags.get("slug"):
        require_slug(flags["slug"])
    if "repos_file" in flags:
        order.check()
        settings, sources = users_settings(say), read_list(flags["repos_file"])
        if is_offline:
            require_on_this_machine(sources)
    else:
        parts = Parts(folder, say, internet=False)
        settings = parts.bench.settings
        with closing(parts.bench.objects):
            _check_in(parts, command, order, flags.get("base", ""))
    if flags.get("budget_usd") and flags.get("jobs") != 0:
        require_prices(Roster(settings, folder).in_use.values())
    Notifier(command, flags.get("folder"), not is_offline, say).begin(not is_offline)  # which only warns
    if command in ("loop", "run", "fix", "fleet loop"):
        require_writable(settings.tracker, internet=not is_offline)
        if not flags.get("once") and flags.get("jobs") != 0:
            _warn_of_lacks(settings, folder, flags["unconfined"], say)
    return settings


def _check_in(parts: Parts, command: str, order: Order, base: str) -> None:
    if base and not parts.refs.base_tip(base.removeprefix(f"{REMOTE}/")):
        raise UsageError(f"There is no branch {shorten(base, 100)}: name one that exists with --base.")
    if command == "fix" and not order.prompt:
        raise UsageError("There is nothing to fix: describe the bug, or give an issue's number.")
    if command == "hunt":
        order.check()
    if command == "loop":
        Cycle(order, RESEARCHERS, parts.bench.settings)


def _warn_of_lacks(settings: Settings, folder: Path, unconfined: bool, say: Say) -> None:
    for require in (
        partial(require_a_writer, settings, folder, say),
        partial(require_identity, folder),
        partial(require_confinement, settings.confinement, unconfined),
    ):
        try:
            require()
        except UsageError as error:
            say(f"As things are, the run would not start. {error}")
