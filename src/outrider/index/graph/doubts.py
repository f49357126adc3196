"""Why a function may have callers that the graph does not show."""

import re
from collections.abc import Iterator
from itertools import islice

from outrider.base.patterns import lazy
from outrider.index.graph.callers import Callers
from outrider.index.graph.dialects import DIALECTS
from outrider.index.graph.hierarchy import Hierarchy
from outrider.index.graph.names import Names
from outrider.index.graph.records import Doubt, Reason, Symbol
from outrider.index.lookups import may_look_up

_MOST_FILES = 100  # that are searched for the name
_MOST_PLACES = 20
# Decorators and annotations that hand the function to nobody.
_IDLE_MARKS = frozenset({
    "staticmethod", "classmethod", "property", "setter", "deleter", "cached_property", "abstractmethod", "overload",
    "override", "final", "wraps", "cache", "lru_cache", "contextmanager", "asynccontextmanager", "deprecated",
    "obsolete", "suppresswarnings", "suppress", "safevarargs", "nullable", "nonnull", "notnull", "transactional",
    "visiblefortesting", "inline", "cfg", "cfg_attr", "allow", "expect", "must_use", "doc", "cold", "track_caller",
})  # fmt: skip
_MARK_NAME = lazy(r"[@#\[]*(?:\w+(?:\.|::))*(\w+)")
_CALLED_BY_LANGUAGE = frozenset({"main", "Main", "toString", "toJSON", "to_s", "method_missing"})


def doubts(names: Names, hierarchy: Hierarchy, callers: Callers, function: Symbol) -> list[Doubt]:
    name = function.definition.name
    overrides_unknown = _says_it_overrides(names, function) and not hierarchy.above(function)
    evidence: dict[Reason, list[str]] = {
        "unresolved_calls": _places(callers.unresolved(function)),
        "passed_as_value": _places(callers.passed(function)),
        "decorated": _registering_marks(function),
        "overrides_outside": hierarchy.outside_bases(function) or ([name] if overrides_unknown else []),
        "named_in_text": _places(_named_in_text(names, function)),
        "looked_up": [function.path] if _is_looked_up(names, function) else [],
        "implicit": [name] if _is_called_implicitly(names, function) else [],
    }
    return [Doubt(reason, list(dict.fromkeys(found))) for reason, found in evidence.items() if found]


def _places(found: Iterator[tuple[str, int]]) -> list[str]:
    return [f"{path}:{line}" for path, line in islice(found, _MOST_PLACES)]


def _registering_marks(function: Symbol) -> list[str]:
    names = ((mark, _MARK_NAME.match(mark)) for mark in function.definition.decorators)
    return [mark for mark, name in names if name and name[1].lower() not in _IDLE_MARKS]


def _says_it_overrides(names: Names, method: Symbol) -> bool:
    head = names.scope(method.path).code.line(method.definition.line).partition("(")[0]
    return any(re.search(r"(?i)\boverride\b", text) for text in (head, *method.definition.decorators))


def _is_called_implicitly(names: Names, function: Symbol) -> bool:
    """By the language itself or, for Go's exported methods, through an interface that any library may declare."""
    name, owner = function.definition.name, function.definition.owner
    if names.scope(function.path).family == "go" and (name[0].isupper() if owner else name == "init"):
        return True
    return name in _CALLED_BY_LANGUAGE or (name.startswith("__") and name.endswith("__") and name != "__init__")


def _is_looked_up(names: Names, function: Symbol) -> bool:
    definition, is_python = function.definition, names.scope(function.path).family == "python"
    return is_python and may_look_up(names.index.source(function.path), definition.name, definition.owner, True)


def _named_in_text(names: Names, function: Symbol) -> Iterator[tuple[str, int]]:
    """Where a template, a configuration file or a string in the code has its name."""
    files, name = names.index.files, function.definition.name
    word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
    paths = sorted(path for path in names.shared.containing(name) if files[path].role in ("source", "config"))
    for path in paths[:_MOST_FILES]:
        source, dialect = names.index.source(path), DIALECTS.get(files[path].language)
        found = word.finditer(source) if not dialect else _in_strings(source, word, dialect.prose, dialect.family)
        yield from ((path, line) for line in sorted({source.count("\n", 0, match.start()) + 1 for match in found}))


def _in_strings(source: str, word: re.Pattern[str], prose: str, family: str) -> Iterator[re.Match[str]]:
    """A string with spaces is for people to read. Ruby names a method with a symbol."""
    if not word.search(source):
        return
    for string in re.finditer(rf"{prose}|(?<![:\w]):\w+[?!]?" if family == "ruby" else prose, source, re.DOTALL):
        is_path = "/" in string[0] or source.endswith(("from ", "import "), 0, string.start())
        if string[0][0] in "\"'`:" and " " not in string[0] and not is_path:
            yield from word.finditer(source, *string.span())
