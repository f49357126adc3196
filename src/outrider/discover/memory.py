"""What cycles remember beside the ledger: their count, the findings that have an id, and which were dismissed."""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from outrider.base.clock import timestamp
from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.base.state import reading, transaction
from outrider.base.text import shorten
from outrider.discover.records import Proposal, single_findings

ID_LENGTH = 8  # of a fingerprint, as it is shown
_SHORTEST_ID = 4


class Dismissal(NamedTuple):
    fingerprint: str
    title: str
    keys: list[str]  # the fingerprints and normal titles that it stands for
    dismissed_at: str | None
    reason: str | None


def keys_of(proposal: Proposal) -> list[str]:
    """What a finding is known again by."""
    keys = (key for finding in single_findings(proposal) for key in (finding.fingerprint, finding.norm_title))
    return list(dict.fromkeys(filter(None, keys)))


def begin_round(repository: Repository) -> int:
    with transaction(repository) as db:
        return db.execute("INSERT INTO rounds (at) VALUES (?)", (timestamp(),)).lastrowid or 0


def remember(repository: Repository, proposals: Iterable[Proposal]) -> None:
    rows = [(proposal.fingerprint, proposal.title, json.dumps(keys_of(proposal))) for proposal in proposals]
    with transaction(repository) as db:
        db.executemany(
            "INSERT INTO findings (fingerprint, title, keys) VALUES (?, ?, ?) "
            "ON CONFLICT (fingerprint) DO UPDATE SET title = excluded.title, keys = excluded.keys",
            rows,
        )


def dismissals(repository: Repository) -> list[Dismissal]:
    return _findings(repository, "dismissed_at IS NOT NULL")


def dismiss(repository: Repository, typed: Iterable[str], reason: str = "", undo: bool = False) -> list[Dismissal]:
    """If one id is wrong, nothing changes."""
    at = None if undo else timestamp()
    found = [named(repository, prefix)._replace(dismissed_at=at, reason=None if undo else reason) for prefix in typed]
    with transaction(repository) as db:
        rows = [(dismissal.dismissed_at, dismissal.reason, dismissal.fingerprint) for dismissal in found]
        db.executemany("UPDATE findings SET dismissed_at = ?, reason = ? WHERE fingerprint = ?", rows)
    return found


def named(repository: Repository, typed: str) -> Dismissal:
    """The finding whose id begins so, dismissed or not."""
    if not re.fullmatch(rf"[0-9a-f]{{{_SHORTEST_ID},}}", prefix := typed.strip().strip("[]").lower()):
        raise UsageError(f"{shorten(typed, 40)!r} is no finding's id: give at least {_SHORTEST_ID} of its characters.")
    found = _findings(repository, "fingerprint GLOB ?", f"{prefix[:64]}*")
    if not found:
        raise UsageError(f"No finding has the id {shorten(prefix, 40)}: `outrider findings list` shows each one's.")
    if len(found) > 1:
        raise UsageError(f"The ids of {len(found)} findings begin with {prefix}: give more of it.")
    return found[0]


def _findings(repository: Repository, condition: str, *values: str) -> list[Dismissal]:
    with reading(repository) as db:
        rows = db.execute(f"SELECT * FROM findings WHERE {condition} ORDER BY dismissed_at", values).fetchall()
    return [Dismissal(fingerprint, title, json.loads(keys), *rest) for fingerprint, title, keys, *rest in rows]
