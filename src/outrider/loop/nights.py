"""A sandbox's runs, night by night, and which of them did a piece of work."""

from typing import NamedTuple

from outrider.loop.records import Round, Run, Sandbox, Work
from outrider.loop.store import Store


class Night(NamedTuple):
    """A `loop` or a `run`, with each `fix` that followed it. On a sandbox that begins with fixes, the first leads."""

    lead: Run
    fixes: list[Run]

    @property
    def runs(self) -> list[Run]:
        return [self.lead, *self.fixes]


class Runs:
    def __init__(self, store: Store, sandbox: Sandbox) -> None:
        self._runs = store.all(Run, sandbox)  # the one that was last started or resumed comes last
        self._by_turn = {past.key: past.run for past in store.all(Round, sandbox)}
        self._by_turn |= {run.key: run.key for run in self._runs}

    @property
    def last_key(self) -> str:
        return self._runs[-1].key if self._runs else ""

    def of(self, work: Work) -> str:
        """The key of the run that merged it, or else that last worked on it."""
        return work.merged_in or self._by_turn.get(work.turn, self.last_key)

    def nights(self) -> list[Night]:
        """Oldest first."""
        found: list[Night] = []
        for run in sorted(self._runs, key=lambda run: run.started_at):
            if found and run.options.command == "fix":
                found[-1].fixes.append(run)
            else:
                found.append(Night(run, []))
        return found
