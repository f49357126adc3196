"""From a name as a person writes it to its definitions."""

import re

from outrider.base.patterns import lazy
from outrider.index.graph.names import Names
from outrider.index.graph.records import Module, Symbol
from outrider.index.graph.scope import split_name

_ROLE_ORDER = ("source", "config", "example", "test", "vendored", "docs", "data")
_PATH_AND_NAME = lazy(r"(?:\./)?([^:]*[./][^:]*)::?(.+)")
_MOST_PARTS = 12


def name_parts(text: str) -> list[str]:
    """`Service#charge(amount)` gives Service and charge."""
    return split_name(re.sub(r"(?<=\w)#", ".", text.strip().partition("(")[0].strip("`")))


def lookup(names: Names, text: str) -> list[Symbol]:
    """Source comes before tests."""
    text = text.strip()
    found = _defined(names, text) if not text.isidentifier() else []  # some languages' names hold dots
    if not found and (match := _PATH_AND_NAME.fullmatch(text)):
        paths = [path for path in names.index.files if path == match[1] or path.endswith(f"/{match[1]}")]
        parts = name_parts(match[2])
        found = [symbol for symbol in _qualified(names, parts) if symbol.path in paths] or _members(names, paths, parts)
    found = found or _qualified(names, name_parts(text))
    files = names.index.files
    return sorted(
        set(found), key=lambda symbol: (_ROLE_ORDER.index(files[symbol.path].role), symbol.path, symbol.definition.line)
    )


def _defined(names: Names, name: str) -> list[Symbol]:
    paths = names.shared.defining(name.encode(errors="replace").decode())
    return [Symbol(path, definition) for path in paths for definition in names.scope(path).named.get(name, ())]


def _qualified(names: Names, parts: list[str]) -> list[Symbol]:
    if not 0 < len(parts) <= _MOST_PARTS:
        return []
    *qualifiers, name = parts
    candidates = _defined(names, name) or _defined(names, name.rstrip("!"))
    if not qualifiers:
        return candidates
    if found := [symbol for symbol in candidates if _has_qualifiers(names, symbol, qualifiers)]:
        return found
    # A name that a module re-exports, or an inherited member.
    if found := _members(names, [path for path in names.index.files if _is_module(path, qualifiers)], [name]):
        return found
    inherited = [names.member(holder, name) for holder in _qualified(names, qualifiers)]
    return [symbol for symbol in inherited if isinstance(symbol, Symbol)]


def _members(names: Names, paths: list[str], parts: list[str]) -> list[Symbol]:
    members = (names.descend(Module(path), parts) for path in paths)
    return [member for member in members if isinstance(member, Symbol)]


def _module_parts(path: str) -> list[str]:
    parts = [part for part in path.rpartition(".")[0].replace("-", "_").split("/") if part != "src"]
    return parts[:-1] if parts[-1:] in (["__init__"], ["index"], ["mod"], ["lib"]) else parts


def _is_module(path: str, qualifiers: list[str]) -> bool:
    return qualifiers[-1] in path.replace("-", "_") and _module_parts(path)[-len(qualifiers) :] == qualifiers


def _has_qualifiers(names: Names, symbol: Symbol, qualifiers: list[str]) -> bool:
    scope = names.scope(symbol.path)
    holders = scope.qualifiers(symbol.definition)
    places = (_module_parts(symbol.path), split_name(scope.outline.package))
    return any([*place, *holders][-len(qualifiers) :] == qualifiers for place in places)
