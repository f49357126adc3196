"""The built-in researchers. Each module has `research(inquiry)`, which gives proposals."""

from typing import NamedTuple


class Source(NamedTuple):
    prior: float
    cap: int = 1000


# In the order of the default roster. A researcher's module is its name with underscores.
BUILT_IN = {
    "spec-vs-code": Source(1.0),
    "quality-resilience": Source(0.95, cap=100),
    "prior-reports": Source(0.9),
    "codebase-signals": Source(0.7),
    "dependency-health": Source(0.65),
    "open-issues": Source(0.6),
    "self-leverage": Source(0.6, cap=50),
    "source-analysis": Source(0.5),
}
