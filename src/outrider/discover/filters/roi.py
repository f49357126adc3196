"""Sources that can always find something must say whom it would help."""

from outrider.discover.records import Proposal
from outrider.discover.specialists.records import SOURCE_PREFIX

_NEEDING_CONSUMER = ("quality-resilience", "dogfooding", "self-leverage", "style-normalization")


def roi_objection(proposal: Proposal) -> str:
    is_needed = proposal.source in _NEEDING_CONSUMER or proposal.source.startswith(SOURCE_PREFIX)
    return "it names no consumer" if is_needed and not proposal.named_consumer.strip() else ""
