"""`outrider validate --fast`: Outrider's own config and state against their schemas. It runs no command."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import msgspec

from outrider.base.config.reading import read_config
from outrider.base.errors import OutriderError
from outrider.base.folders import user_config_file
from outrider.base.repository import Repository
from outrider.base.state import reading
from outrider.discover.order import hosts_in
from outrider.discover.wire import read_json
from outrider.explore.session import read_session
from outrider.explore.store import Store
from outrider.loop.qa import GATE_FILE
from outrider.loop.sandbox import MODE_FILE
from outrider.loop.store import TABLES
from outrider.loop.views import LOOP_FILE
from outrider.researchers.internet.competitors import competitors_file, read_competitors
from outrider.researchers.internet.quota import fetch_log, read_fetches
from outrider.researchers.specialists.records import SPECIALISTS_FILE
from outrider.researchers.specialists.suggesting import read_suggestions
from outrider.researchers.trends.ledger import read_trends, trend_ledger
from outrider.tracker.records import Issue
from outrider.workbench.validation.records import Checked, Status

Look = Callable[[list[str]], object]  # it raises, or adds what is wrong to the list


def check_own_files(repository: Repository) -> Iterator[Checked]:
    """A row for each file that exists."""
    looks: dict[Path | None, Look] = {
        user_config_file(): lambda problems: _check_config(user_config_file(), problems),
        (config := repository.own("config.toml")): lambda problems: _check_config(config, problems),
        repository.own("state.db"): lambda problems: problems.extend(_state_problems(repository)),
        (rivals := competitors_file(repository)): lambda _: rivals and read_competitors(rivals),
        (chosen := repository.named(SPECIALISTS_FILE)): lambda _: read_suggestions(chosen),
        repository.own("explore"): lambda problems: problems.extend(_session_problems(repository)),
        trend_ledger(): lambda problems: problems.extend(read_trends().problems),
        fetch_log(): lambda _: read_fetches(),
    }
    looks |= {view: partial(_check_view, view) for view in map(repository.named, (MODE_FILE, LOOP_FILE, GATE_FILE))}
    for path, look in looks.items():
        if path and path.exists():
            began, problems = time.monotonic(), list[str]()
            try:
                look(problems)
            except OutriderError as error:
                problems.append(str(error))
            seconds = round(time.monotonic() - began, 2)
            status: Status = "fail" if problems else "pass"
            yield Checked(f"check {path.name}", str(path.parent), seconds, status, tuple(problems[:8]))


def _check_config(path: Path, problems: list[str]) -> None:
    hosts_in(read_config(path, problems).get("discover", {}).get("internet_allowlist", ()))


def _check_view(path: Path, problems: list[str]) -> None:
    if not isinstance(read_json(path), dict):
        problems.append(f"{path} is no JSON object: remove it, and the loop writes it again.")


def _state_problems(repository: Repository) -> Iterator[str]:
    with reading(repository) as db:
        yield from (said for (said,) in db.execute("PRAGMA quick_check") if said != "ok")
        for kind, table in (*TABLES.items(), (Issue, "issues")):
            for row, record in db.execute(f"SELECT rowid, record FROM {table}"):
                try:
                    msgspec.json.decode(record, type=kind)
                except msgspec.DecodeError as error:
                    yield f"state.db, table {table}, row {row}: {error}"


def _session_problems(repository: Repository) -> Iterator[str]:
    for place in Store(repository).places():
        try:
            read_session(repository.inside(place.folder))
        except OutriderError as error:
            yield str(error)
