"""Release 0.1 kept rights in `.outrider/`. Those in the user's own, untracked files become grants, once."""

import json
import sqlite3

from outrider.base import git, grants
from outrider.base.branches import SANDBOX_PREFIXES, refs_under
from outrider.base.grants import Grants
from outrider.base.repository import Repository

OLD_REQUEST = ("loop", "starting.json")  # in `.outrider/`: what was asked of a run that was killed at its start
OLD_REQUEST_GRANT = "old-request"

_LAST_VERSION_WITH_RIGHTS = 18  # of the schema
_DONE = "carried-over"


def carry_over(repository: Repository, db: sqlite3.Connection, version: int) -> None:
    """`db` has today's schema, and had `version` on disk. A file that turns up later gets nothing."""
    given = Grants(repository)
    if _DONE in given:
        return
    if version <= _LAST_VERSION_WITH_RIGHTS and not _was_ever_committed(repository):
        for row in db.execute("SELECT * FROM reviews WHERE outcome = 'pass' OR approved").fetchall():
            given.give(grants.admission(row))
        runs = db.execute("SELECT key, record FROM loop_runs").fetchall()
        of_loops = [grants.unconfined(key) for key, record in runs if _was_unconfined(record)]
        if repository.own(*OLD_REQUEST).exists():
            of_loops.append(OLD_REQUEST_GRANT)
        if of_loops and _has_run_a_loop(repository):
            for grant in of_loops:
                given.give(grant)
    given.give(_DONE)


def _was_ever_committed(repository: Repository) -> bool:
    """`git rm --cached` must not make a clone's file the user's own."""
    if not (repository.primary / ".git").exists():
        return False
    paths = (":(icase).outrider/state.db", ":(icase).outrider/loop")
    return bool(git.Command(repository.primary, "rev-list", "--all", "--full-history", "-1", "--", *paths).output())


def _has_run_a_loop(repository: Repository) -> bool:
    """An archive can bring untracked files too, so these rights also need a trace in the state folder or in git."""
    if repository.loop_folder.is_dir():
        return True
    sandboxes = [f"refs/heads/{prefix}" for prefix in SANDBOX_PREFIXES]
    return (repository.primary / ".git").exists() and bool(refs_under(repository.primary, sandboxes))


def _was_unconfined(record: str) -> bool:
    try:
        return json.loads(record)["options"]["unconfined"] is True
    except (ValueError, LookupError, TypeError):  # `validate` names a damaged record
        return False
