"""Joining the signals into one order. The weights are fitted by `benchmarks/fit.py`."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from outrider.find.evidence import Evidence
from outrider.find.relevance import Relevance
from outrider.find.signals import SIGNALS, kind
from outrider.find.signals.meaning import OF_MEANING

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

# The fitted cases all want source, so what lifts tests or config for a query about them is a rule, not a weight.
_ASKED_FOR = 8.0
_ROLES_OF_HOLDERS = ("source", "config", "data", "example", "docs", "test", "vendored")
_LEAST_LIFT = 3


class Ranked(NamedTuple):
    path: str
    score: float  # the candidates' scores sum to 1
    contributions: dict[str, float]  # by signal


@cache
def _weights() -> dict[str, dict[str, float]]:
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=dict[str, dict[str, float]])


def weights_of(model: str) -> dict[str, float]:
    return _weights()[model]


def model_name(evidence: Evidence) -> str:
    return "meaning" if evidence.near and not evidence.query.is_report else evidence.query.kind


def rank(evidence: Evidence, relevance: Relevance) -> list[Ranked]:
    contributions: dict[str, dict[str, float]] = {path: {} for path in evidence.candidates if relevance.counts(path)}
    for name, weight in _weights_for(evidence).items():
        for path, value in SIGNALS[name](evidence).items():
            if value and path in contributions:
                contributions[path][name] = weight * value
    for path, own in contributions.items():
        if relevance.is_asked_for(path):
            own["asked_for"] = _ASKED_FOR
    odds = {path: math.exp(sum(own.values())) for path, own in contributions.items()}
    odds |= _lifted(odds, evidence) if evidence.mentions.exact else {}
    total = sum(odds.values())
    ranked = (Ranked(path, odds[path] / total, own) for path, own in contributions.items())
    return sorted(ranked, key=lambda file: (-file.score, file.path))


def _weights_for(evidence: Evidence) -> dict[str, float]:
    own = weights_of(model_name(evidence))
    if evidence.near and evidence.query.is_report:  # no report was fitted with vectors
        return own | {name: weight for name, weight in weights_of("meaning").items() if name in OF_MEANING}
    return own


def _lifted(odds: dict[str, float], evidence: Evidence) -> dict[str, float]:
    """The files that have the exact text come before all others."""
    files, exact = evidence.index.files, evidence.mentions.exact
    is_secondary = kind.is_declaration(evidence) | kind.is_migration(evidence)

    def precedence(path: str) -> tuple[float, ...]:
        holder, role = exact[path], files[path].role
        is_the_projects = role in ("source", "config")
        marks = (holder.is_key, not holder.is_whole, not is_the_projects, holder.is_in_comments, path in is_secondary)
        return *marks, _ROLES_OF_HOLDERS.index(role), -odds[path]

    holders, top = sorted(exact.keys() & odds.keys(), key=precedence), max(odds.values(), default=0)
    return {path: top * (_LEAST_LIFT + _LEAST_LIFT * 2 / (1 + place)) for place, path in enumerate(holders)}
