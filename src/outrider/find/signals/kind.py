"""What kind of file it is, whatever the query's words."""

import math
import re
from collections import Counter

from outrider.find.evidence import Evidence, Scores
from outrider.find.signals.table import signal
from outrider.index.facts import CALLABLE_KINDS
from outrider.index.roles import Role

_LANGUAGE_COUNTS = "SELECT language, count(*) FROM files WHERE role = 'source' GROUP BY language"
_RARE_SHARE = 0.1
_USUAL_SYSTEMS = frozenset({"unix", "posix", "linux"})
_OTHER_SYSTEMS = (
    "win win32 win64 windows", "darwin mac macos osx apple", "bsd freebsd openbsd netbsd dragonfly",
    "sunos solaris illumos", "os390 zos", "aix ibmi", "cygwin", "haiku", "qnx",
)  # fmt: skip


@signal
def size(evidence: Evidence) -> Scores:
    return {path: math.log1p(evidence.index.terms(path).length / 100) / 5 for path in evidence.candidates}


@signal
def is_without_functions(evidence: Evidence) -> Scores:
    """It declares, or passes names on."""
    kinds = {
        path: {definition.kind for definition in evidence.index.outline(path).definitions} for path in evidence.wanted
    }
    return {path: 1.0 for path, own in kinds.items() if CALLABLE_KINDS.isdisjoint(own)}


@signal
def is_for_another_platform(evidence: Evidence) -> Scores:
    """In a project with ports, one to a system that the query does not name."""
    words = {path: set(re.findall(r"[a-z0-9]+", path.lower())) for path in evidence.candidates}
    if _USUAL_SYSTEMS.isdisjoint(set().union(*words.values())):
        return {}
    said = set(re.findall(r"[a-z0-9]+", evidence.query.title.lower().replace("z/os", "zos")))
    unnamed = {name for names in map(str.split, _OTHER_SYSTEMS) if said.isdisjoint(names) for name in names}
    return {path: 1.0 for path, own in words.items() if own & unnamed}


def _matching(evidence: Evidence, pattern: str) -> Scores:
    return {path: 1.0 for path in evidence.candidates if re.search(pattern, path)}


@signal
def is_markup(evidence: Evidence) -> Scores:
    """A screen has the user's words, and seldom the logic that they ask about."""
    return _matching(evidence, r"\.([jt]sx|vue|svelte|astro|html?|erb|hbs|twig|ejs|j2|jinja|razor)$")


@signal
def is_declaration(evidence: Evidence) -> Scores:
    """It gives the types of code that stands in another file."""
    headers = [path for path in evidence.candidates if path.endswith(".h") and f"{path[:-1]}c" in evidence.index.files]
    return _matching(evidence, r"\.(d\.[cm]?ts|pyi)$") | dict.fromkeys(headers, 1.0)


@signal
def is_in_a_rare_language(evidence: Evidence) -> Scores:
    """Such as the shell scripts of a project in Rust."""
    files = evidence.index.files
    counts = Counter(dict(evidence.index.db.execute(_LANGUAGE_COUNTS)))
    common = {language for language, count in counts.items() if language and count >= _RARE_SHARE * counts.total()}
    return {path: 1.0 for path in evidence.wanted if files[path].language not in common} if common else {}


@signal
def is_stylesheet(evidence: Evidence) -> Scores:
    return _matching(evidence, r"\.(s?css|less|sass)$")


@signal
def is_migration(evidence: Evidence) -> Scores:
    """It tells how things once changed."""
    return _matching(evidence, r"migrat\w*/(.*/)?[^/]*\d{2}")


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
