"""The filters. Each takes proposals, tells `drop` of those that go and why, and gives the rest."""

from collections.abc import Callable, Iterable

from outrider.discover.records import Proposal

Drop = Callable[[Proposal, str], None]


def keep(proposals: Iterable[Proposal], objection: Callable[[Proposal], str], drop: Drop) -> list[Proposal]:
    """Those to which the objection is ""."""
    kept = []
    for proposal in proposals:
        if reason := objection(proposal):
            drop(proposal, reason)
        else:
            kept.append(proposal)
    return kept
