"""The built-in researchers. A researcher's module is its name with underscores, and has `research(inquiry)`."""

from typing import NamedTuple

ENTRY_POINTS = "outrider.researchers"


class Source(NamedTuple):
    prior: float
    cap: int = 1000


# In the order of the default roster.
BUILT_IN = {
    "spec-vs-code": Source(1.0),
    "quality-resilience": Source(0.95, cap=100),
    "prior-reports": Source(0.9),
    "dogfooding": Source(0.9),
    "codebase-signals": Source(0.7),
    "dependency-health": Source(0.65),
    "open-issues": Source(0.6),
    "self-leverage": Source(0.6, cap=50),
    "source-analysis": Source(0.5),
}
# Names that an outside researcher may take.
_OTHER_PRIORS = {
    "style-normalization": 0.85, "specialist": 0.6, "internet": 0.4, "internet-forums": 0.4,
    "userspace-usage": 0.6,
}  # fmt: skip


def prior(source: str) -> float:
    """A source's weight before it has a record."""
    return BUILT_IN[source].prior if source in BUILT_IN else _OTHER_PRIORS.get(source.partition(":")[0], 0.5)
