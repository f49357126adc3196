"""Release 0.1 kept rights in `.outrider/`. Those in the user's own, untracked files become grants, once."""

import json
import sqlite3
from pathlib import Path

from outrider.base import grants
from outrider.base.folders import state_folder
from outrider.base.grants import Grants
from outrider.base.repository import Repository

OLD_REQUEST_UNCONFINED = grants.unconfined("the request in .outrider/")

_LAST_VERSION_WITH_RIGHTS = 18  # of the schema
_DONE = "carried-over"


def carry_over(repository: Repository, db: sqlite3.Connection, version: int) -> None:
    """`db` has today's schema, and had `version` on disk. A file that turns up later gets nothing."""
    given = Grants(repository)
    if _DONE in given:
        return
    if version <= _LAST_VERSION_WITH_RIGHTS:
        for row in db.execute("SELECT * FROM reviews WHERE outcome = 'pass' OR approved").fetchall():
            given.give(grants.admission(row))
        if _has_run_a_loop(repository):
            for key, record in db.execute("SELECT key, record FROM loop_runs").fetchall():
                if _was_unconfined(record):
                    given.give(grants.unconfined(key))
            if old_request(repository).exists():
                given.give(OLD_REQUEST_UNCONFINED)
    given.give(_DONE)


def old_request(repository: Repository) -> Path:
    """What was asked of a run that was killed before it had a record."""
    return repository.own("loop", "starting.json")


def _has_run_a_loop(repository: Repository) -> bool:
    """An archive can bring untracked files too, so the greatest right also needs a trace in the state folder."""
    is_a_fleets_clone = repository.primary.is_relative_to(state_folder().resolve())
    return is_a_fleets_clone or repository.loop_folder.is_dir()


def _was_unconfined(record: str) -> bool:
    try:
        return json.loads(record)["options"]["unconfined"] is True
    except (ValueError, LookupError, TypeError):  # `validate` names a damaged record
        return False
