"""The account of one cycle: what each filter let through, and what it dropped."""

from collections import Counter

from outrider.discover.filters import Drop
from outrider.discover.records import Dropped, Proposal, single_findings


class Funnel:
    def __init__(self) -> None:
        self.counts = Counter[str]()  # by their names in the JSON
        self.dropped: list[Dropped] = []

    def counted(self, counter: str, proposals: list[Proposal]) -> list[Proposal]:
        self.counts[counter] = len(proposals)
        return proposals

    def drop(self, filter_name: str) -> Drop:
        def record(proposal: Proposal, reason: str) -> None:
            for part in single_findings(proposal):  # each was counted when it was proposed
                self.dropped.append(Dropped(filter_name, reason, part.title, part.source, part.fingerprint))

        return record
