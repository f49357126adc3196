"""Scores, and the one order that every filter goes by."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from outrider.discover.records import SEVERITIES, Proposal
from outrider.discover.researcher import Catalogue

COSTS = {"small": 1, "medium": 2, "large": 4}


class Scoring(NamedTuple):
    weights: Mapping[str, float]
    catalogue: Catalogue
    saturated: Collection[str] = ()

    def scored(self, proposal: Proposal) -> Proposal:
        weight = self.weights.get(proposal.source, self.catalogue.of(proposal.source).prior)
        if proposal.source in self.saturated:
            weight /= 2
        return replace(proposal, score=round(proposal.confidence * weight / COSTS[proposal.estimated_complexity], 9))


def ranked(proposals: Iterable[Proposal]) -> list[Proposal]:
    """Severity first, then score. Ties are settled by content, so the order of arrival never shows."""

    def place(proposal: Proposal) -> tuple[int, float, str, bytes]:
        return (
            SEVERITIES.index(proposal.severity),
            -proposal.score,
            proposal.norm_title,
            msgspec.json.encode(proposal, order="sorted"),
        )

    return sorted(proposals, key=place)
