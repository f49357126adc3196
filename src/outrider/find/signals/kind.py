"""What kind of file it is, whatever the query's words."""

import math
import re

from outrider.find.evidence import Evidence, Scores
from outrider.find.signals.table import question_signal, report_signal, signal
from outrider.index.facts import CALLABLE_KINDS
from outrider.index.roles import Role

_USUAL_SYSTEMS = frozenset({"unix", "posix", "linux"})
_OTHER_SYSTEMS = (
    "win win32 win64 windows", "darwin mac macos osx apple", "bsd freebsd openbsd netbsd dragonfly",
    "sunos solaris illumos", "os390 zos", "aix ibmi", "cygwin", "haiku", "qnx",
)  # fmt: skip


@report_signal
def size(evidence: Evidence) -> Scores:
    return {path: math.log1p(evidence.index.terms(path).length / 100) / 5 for path in evidence.candidates}


@report_signal
def is_without_functions(evidence: Evidence) -> Scores:
    """It declares, or passes names on."""
    kinds = {
        path: {definition.kind for definition in evidence.index.outline(path).definitions} for path in evidence.wanted
    }
    return {path: 1.0 for path, own in kinds.items() if CALLABLE_KINDS.isdisjoint(own)}


@question_signal
def is_for_another_platform(evidence: Evidence) -> Scores:
    """In a project with ports, one to a system that the query does not name."""
    words = {path: set(re.findall(r"[a-z0-9]+", path.lower())) for path in evidence.candidates}
    if _USUAL_SYSTEMS.isdisjoint(set().union(*words.values())):
        return {}
    said = set(re.findall(r"[a-z0-9]+", evidence.query.title.lower().replace("z/os", "zos")))
    unnamed = {name for names in map(str.split, _OTHER_SYSTEMS) if said.isdisjoint(names) for name in names}
    return {path: 1.0 for path, own in words.items() if own & unnamed}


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
