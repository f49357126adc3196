"""The built-in researchers. A researcher's module is its name with underscores, and has `research(inquiry)`."""

from typing import NamedTuple

from outrider.discover.specialists.records import SOURCE_PREFIX

ENTRY_POINTS = "outrider.researchers"


class Source(NamedTuple):
    prior: float
    cap: int = 1000
    asks_agents: bool = False  # it runs in the cycle's process, as `research(inquiry, panel)`, and gives a whole answer
    asks_servers: bool = False  # it finds less with --no-internet


# In the order of the default roster.
DEFAULT_ROSTER = {
    "spec-vs-code": Source(1.0),
    "quality-resilience": Source(0.95, cap=100),
    "prior-reports": Source(0.9),
    "dogfooding": Source(0.9),
    "style-normalization": Source(0.85, cap=40),
    "codebase-signals": Source(0.7),
    "dependency-health": Source(0.65, asks_servers=True),
    "open-issues": Source(0.6),
    "self-leverage": Source(0.6, cap=50),
    "source-analysis": Source(0.5, asks_agents=True),
    "internet": Source(0.4, asks_agents=True),
}
# These share the module `trends`, and join the roster once there is a ledger of trends.
TRENDS = {
    "internet-forums": Source(0.4),
    "userspace-usage": Source(0.6),
    "userspace-env": Source(0.5),
    "userspace-corpus": Source(0.5),
}
BUILT_IN = DEFAULT_ROSTER | TRENDS


def prior(source: str) -> float:
    """A source's weight before it has a record."""
    return BUILT_IN[source].prior if source in BUILT_IN else 0.6 if source.startswith(SOURCE_PREFIX) else 0.5


def module_of(source: str) -> str:
    return f"{__name__}.{'trends' if source in TRENDS else source.replace('-', '_')}"
