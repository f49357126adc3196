"""Joining the signals into one order. The weights are fitted by `benchmarks/fit.py`."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from outrider.find.evidence import Evidence
from outrider.find.relevance import Relevance
from outrider.find.signals import SIGNALS

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

# The fitted cases all want source, so what lifts tests or config for a query about them is a rule, not a weight.
_ASKED_FOR = 8.0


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
    return "report" if evidence.query.is_report else "question"


def rank(evidence: Evidence, relevance: Relevance) -> list[Ranked]:
    contributions: dict[str, dict[str, float]] = {path: {} for path in evidence.candidates if relevance.counts(path)}
    for name, weight in weights_of(model := model_name(evidence)).items():
        for path, value in SIGNALS[model][name](evidence).items():
            if value and path in contributions:
                contributions[path][name] = weight * value
    for path, own in contributions.items():
        if relevance.is_asked_for(path):
            own["asked_for"] = _ASKED_FOR
    odds = {path: math.exp(sum(own.values())) for path, own in contributions.items()}
    total = sum(odds.values())
    ranked = (Ranked(path, odds[path] / total, own) for path, own in contributions.items())
    return sorted(ranked, key=lambda file: (-file.score, file.path))
