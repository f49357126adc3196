"""The tracker that needs no server."""

from collections.abc import Callable

from msgspec.structs import asdict

from outrider.base.clock import timestamp
from outrider.base.state import transaction
from outrider.tracker.base import Tracker
from outrider.tracker.records import Draft, Issue, with_changes_masked, without_secrets


class LocalTracker(Tracker):
    name = "local"

    def create(self, draft: Draft, key: str | None = None) -> Issue:
        draft.check()
        draft = without_secrets(draft)
        with transaction(self.repository) as db:
            if known := self._select(db, "key = ?", key):
                return known[0]
            (last,) = db.execute("SELECT max(number) FROM issues WHERE tracker = ?", (self.name,)).fetchone()
            return self._store(db, Issue(**asdict(draft), number=(last or 0) + 1, created_at=timestamp()), key)

    def refresh(self, number: int = 0, whole: bool = False) -> None:
        """There is no other copy."""

    def _change(self, number: int, changed: Callable[[Issue], Issue]) -> Issue:
        with transaction(self.repository) as db:
            old = self._stored(db, number)
            new = changed(old)
            new.check()
            return self._store(db, with_changes_masked(old, new))
