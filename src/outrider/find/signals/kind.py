"""What kind of file it is, whatever the query's words."""

import math

from outrider.base.patterns import lazy
from outrider.find.evidence import Evidence, Scores
from outrider.find.signals.table import question_signal, report_signal, signal
from outrider.index.facts import CALLABLE_KINDS
from outrider.index.roles import Role

_PLATFORM = lazy(
    r"(?<![a-z])(?:win|win32|windows|aix|os390|sunos|solaris|haiku|cygwin|darwin|(?:free|open|net)bsd)(?![a-z])"
)


@report_signal
def size(evidence: Evidence) -> Scores:
    return {path: math.log1p(evidence.index.terms(path).length / 100) / 5 for path in evidence.candidates}


@report_signal
def is_without_functions(evidence: Evidence) -> Scores:
    """It declares, or passes names on."""
    kinds = {path: {each.kind for each in evidence.index.outline(path).definitions} for path in evidence.wanted}
    return {path: 1.0 for path, own in kinds.items() if CALLABLE_KINDS.isdisjoint(own)}


@question_signal
def is_for_another_platform(evidence: Evidence) -> Scores:
    """A port to a system that the query does not name."""
    words = {term[:3] for term in evidence.whole}
    ports = {path: _PLATFORM.findall(path.lower()) for path in evidence.candidates}
    return {path: 1.0 for path, names in ports.items() if names and words.isdisjoint(name[:3] for name in names)}


def _unasked(evidence: Evidence, *roles: Role) -> Scores:
    unasked = set(roles) - evidence.query.about
    return {path: 1.0 for path in evidence.candidates if evidence.index.files[path].role in unasked}


@signal
def is_test(evidence: Evidence) -> Scores:
    return _unasked(evidence, "test")


@signal
def is_example_or_vendored(evidence: Evidence) -> Scores:
    return _unasked(evidence, "example", "vendored")


@signal
def is_not_code(evidence: Evidence) -> Scores:
    return _unasked(evidence, "config", "docs", "data")
