"""Telling a general utility, which explains no topic, from code that takes part in one."""

from posixpath import dirname

from outrider.find.core import Search
from outrider.find.evidence import path_terms
from outrider.index.facts import CALLABLE_KINDS
from outrider.index.graph import Symbol
from outrider.index.words import terms

_MANY_FILES = 8
_MANY_FOLDERS = 3


def is_utility(search: Search, symbol: Symbol) -> bool:
    """Whether it is used all over the repository, and neither it nor its file is named for the topic."""
    index, definition = search.index, symbol.definition
    if is_named_for_topic(search, symbol.path, definition.qualified_name):
        return False
    is_widely_imported = search.evidence.graph.importer_count(symbol.path) >= _MANY_FILES
    if definition.kind not in CALLABLE_KINDS and (definition.owner or index.outline(symbol.path).package):
        return is_widely_imported  # no call or import spells its name
    if index.text.count("calls", definition.name) < _MANY_FILES:
        return False
    # Where several files define the name, its users may mean another.
    is_the_one = is_widely_imported or len(index.defining(definition.name)) == 1
    return is_the_one and _are_spread(search, index.calling(definition.name))


def is_utility_file(search: Search, path: str) -> bool:
    return not is_named_for_topic(search, path) and search.evidence.graph.importer_count(path) >= 2 * _MANY_FILES


def is_named_for_topic(search: Search, path: str, name: str = "") -> bool:
    """A report has so many words that only its title tells its topic."""
    topic = search.relevance.topic & search.evidence.title_and_kin.keys()
    return not topic.isdisjoint({*terms(name), *path_terms(path)[0]})


def _are_spread(search: Search, paths: list[str]) -> bool:
    users = [path for path in paths[: 20 * _MANY_FILES] if search.index.files[path].role == "source"]
    return len(users) >= (_MANY_FILES if len(set(map(dirname, users))) >= _MANY_FOLDERS else 2 * _MANY_FILES)
