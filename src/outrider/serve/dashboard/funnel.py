"""What became of proposals: each cycle's funnel, the ledger, and the weights that it gives."""

from collections import Counter
from typing import Any

from outrider.base.config import load_config
from outrider.base.repository import Repository
from outrider.discover.accounts import STAGES, accounts
from outrider.discover.distinct import distinct
from outrider.discover.ledger import Ledger, Row, weights
from outrider.discover.render import DROPPED_AS
from outrider.researchers.table import RESEARCHERS
from outrider.tracker.choice import tracker_for

_MOST_POINTS = 40  # of a source's curve


def funnel(repository: Repository) -> dict[str, Any]:
    cycles = accounts(repository)
    return {"stages": STAGES, "filters": DROPPED_AS, "cycles": cycles, "all": distinct(cycles)}


def ledger(repository: Repository) -> dict[str, Any]:
    rows = Ledger(tracker_for(repository, load_config(repository).settings.tracker, lambda warning: None)).current()
    shown = ("round", "source", "title", "issue", "outcome", "reason")
    return {"rows": [{name: getattr(row, name) for name in shown} for row in reversed(rows)], **_curves(rows)}


def _curves(rows: list[Row]) -> dict[str, Any]:
    """Each source's weight after each round, by the outcomes that are known today. Round 0 has the priors."""
    rounds = sorted({row.round for row in rows})
    rounds = [0, *sorted(rounds[:: -(len(rounds) // _MOST_POINTS + 1)])]
    after = [weights((row for row in rows if row.round <= last), RESEARCHERS) if last else {} for last in rounds]
    return {
        "rounds": rounds,
        "sources": [
            {"name": name, "rows": count, "weights": [known.get(name, RESEARCHERS.of(name).prior) for known in after]}
            for name, count in Counter(row.source for row in rows).most_common()
        ],
    }
