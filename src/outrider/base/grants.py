"""Rights that the user has given in one checkout.

`state.db` notes that an issue was admitted, or that a run is unconfined. Such a note counts only with its grant, which
is an empty file in the user's state folder, named by a hash of what it allows.
"""

import hashlib
import json
from collections.abc import Sequence

from outrider.base.errors import unwritable
from outrider.base.identity import make_private_folder, private_folder
from outrider.base.repository import Repository


def admission(review_row: Sequence[object]) -> str:
    """For a row of the table `reviews`."""
    tracker, issue, text_hash, outcome, _reasons, approved, _at = review_row
    return _name("admission", tracker, issue, text_hash, outcome, bool(approved))


def unconfined(run_key: str) -> str:
    return _name("unconfined", run_key)


def _name(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, default=repr).encode()).hexdigest()


class Grants:
    def __init__(self, repository: Repository) -> None:
        self._checkout = repository.primary
        self._folder = private_folder(repository.primary) / "grants"

    def __contains__(self, grant: str) -> bool:
        return (self._folder / grant).exists()

    def give(self, grant: str) -> None:
        make_private_folder(self._checkout)
        try:
            self._folder.mkdir(exist_ok=True)
            (self._folder / grant).touch(mode=0o600)
        except OSError as error:
            raise unwritable(self._folder, error, "set OUTRIDER_HOME to another folder") from None

    def withdraw(self, grant: str) -> None:
        (self._folder / grant).unlink(missing_ok=True)
