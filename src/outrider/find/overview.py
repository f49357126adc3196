"""The overview: one paragraph on the topic, in which every statement is a fact from the index."""

import re
from collections.abc import Iterator
from posixpath import commonpath, dirname

from outrider.base.text import shorten
from outrider.find.core import Match, Search
from outrider.find.surroundings import Surroundings, caller_order
from outrider.find.wording import counted, label, series
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS, Definition
from outrider.index.graph import Edge, Symbol
from outrider.index.words import terms

MOST_WORDS = 400
_MOST_DESCRIBED = 6
_MOST_CONSTANTS = 6
_ROUTING = re.compile(r"rout|get\b|post\b|put\b|patch\b|delete\b|command|task|receiver|handler|mapping|listener", re.I)


def write_overview(search: Search, grown: Surroundings, subject: str = "The closest code") -> str:
    """`subject` names the core in the first sentence."""
    writer = _Writer(search, grown)
    ending = [*writer.constants(), *writer.runners_up(), *writer.support(), *writer.unlisted()]
    sentences = [writer.location(subject)]
    for sentence in writer.definitions():
        if len(" ".join([*sentences, sentence, *ending]).split()) > MOST_WORDS:
            break
        sentences.append(sentence)
    return " ".join([*sentences, *ending])


class _Writer:
    def __init__(self, search: Search, grown: Surroundings) -> None:
        self._search, self._grown, self._index = search, grown, search.index
        self._described: list[Symbol] = []

    def location(self, subject: str) -> str:
        paths = [match.path for match in self._grown.core]
        folder = commonpath([dirname(path) for path in paths])
        if len(paths) > 1 and folder:
            return f"{subject} is under {folder}/, in {series((path[len(folder) + 1 :] for path in paths), 6)}."
        return f"{subject} is in {series(paths, 6)}."

    def definitions(self) -> Iterator[str]:
        core = self._grown.core[:_MOST_DESCRIBED]
        for match in core:
            if not match.symbols and match.parts:
                line = match.parts[0].line
                text = shorten("".join(self._index.lines(match.path)[line - 1 : line])[:2000], 120)
                yield f"Line {line} of {match.path} reads `{text}`."
            for symbol in match.symbols[: _MOST_DESCRIBED // len(core)]:
                if not symbol.definition.value:
                    self._described.append(symbol)
                    yield from self._describe(symbol)

    def constants(self) -> Iterator[str]:
        """Those that the relevant code uses, and those of the core's files that the query's words name."""
        topic = self._search.relevance.topic
        found = [symbol for match in self._grown.matches for symbol in match.symbols]
        found += [edge.target for edge in self._grown.used]
        for match in self._grown.core:
            definitions = self._index.outline(match.path).definitions
            found += [Symbol(match.path, each) for each in definitions if each.value and topic & set(terms(each.name))]
        valued = [each for each in dict.fromkeys(found) if each.definition.value not in ("", "None", "null", "nil")]
        valued.sort(key=lambda each: not re.match(r"-?\d", each.definition.value))
        said = [f"{label(each.definition)} = {each.definition.value} ({self._at(each)})" for each in valued]
        if said:
            yield f"Values set in the code: {', '.join(said[:_MOST_CONSTANTS])}."

    def runners_up(self) -> Iterator[str]:
        others = [match for match in self._grown.matches if not match.is_core and match.path in self._grown.items]
        if others:
            yield f"Also matching: {series(map(_lead, others), 4)}."

    def support(self) -> Iterator[str]:
        matched = {match.path for match in self._grown.matches}
        for role, heading in (("test", "Tests are"), ("config", "Config is")):
            if paths := [p for p in self._grown.items if self._index.files[p].role == role and p not in matched]:
                yield f"{heading} in {series(paths)}."

    def unlisted(self) -> Iterator[str]:
        if self._grown.additional:
            yield f"{self._grown.additional} additional files exist."

    def _describe(self, symbol: Symbol) -> Iterator[str]:
        definition, path = symbol.definition, symbol.path
        facts = []
        if marks := [each for each in definition.decorators if "(" in each and _ROUTING.search(each.partition("(")[0])]:
            facts.append(f"is marked `{marks[0]}`")
        if definition.bases:
            facts.append(f"extends {series(definition.bases)}")
        if members := self._members(symbol):
            facts.append(f"has {series((label(each, qualified=False) for each in members), 4)}")
        inside = [e for e in self._grown.used if e.path == path and definition.start <= e.line <= definition.end]
        inside = [edge for edge in inside if edge.target != symbol and not edge.target.definition.value]
        if not members and (called := [edge.target for edge in inside if edge.arguments is not None]):
            facts.append(f"calls {series((self._from(path, each) for each in called), 4)}")

        kind = "" if definition.kind in CALLABLE_KINDS else f"The {definition.kind} "
        subject = f"{kind}{label(definition)} ({self._at(symbol)})"
        if definition.doc:
            yield f'{subject} is documented as "{definition.doc.rstrip(".")}".'
            subject = "It"
        if facts:
            yield f"{subject} {series(facts)}."
            subject = "It"
        if callers := self._callers(symbol):
            verb = "used" if any(edge.arguments is None for edge in callers) else "called"
            yield f"{subject} is {verb} by {series(self._caller(path, edge) for edge in callers)}."
        elif subject != "It":
            yield f"{subject} spans {counted(definition.end - definition.start + 1, 'line')}."

    def _members(self, symbol: Symbol) -> list[Definition]:
        """A type's methods, those with the query's words first."""
        if symbol.definition.kind in CALLABLE_KINDS:
            return []
        topic, name = self._search.relevance.topic, symbol.definition.name
        own = [e for e in self._index.outline(symbol.path).definitions if e.owner == name and e.kind not in VALUE_KINDS]
        return sorted(own, key=lambda each: (topic.isdisjoint(terms(each.name)), each.name.startswith("_")))

    def _callers(self, symbol: Symbol) -> list[Edge]:
        """Listed files only, so that the paragraph keeps to the level's limits."""
        files, listed = self._index.files, self._grown.items
        inside = range(symbol.definition.start, symbol.definition.end + 1)
        edges = [
            e for e in self._grown.callers if e.target == symbol and e.path in listed and files[e.path].role != "test"
        ]
        return sorted((e for e in edges if e.path != symbol.path or e.line not in inside), key=caller_order)

    def _caller(self, home: str, edge: Edge) -> str:
        if not edge.source:
            return f"line {edge.line} of {self._name(edge.path)}"
        marks = [each for each in edge.source.decorators if "(" in each and _ROUTING.search(each.partition("(")[0])]
        return self._from(home, Symbol(edge.path, edge.source)) + (f" (entry point `{marks[0]}`)" if marks else "")

    def _from(self, home: str, symbol: Symbol) -> str:
        return label(symbol.definition) + ("" if symbol.path == home else f" in {self._name(symbol.path)}")

    def _at(self, symbol: Symbol) -> str:
        return f"{self._name(symbol.path)}:{symbol.definition.line}"

    def _name(self, path: str) -> str:
        """A listed file's name alone, where that tells it from the others."""
        name = path.rpartition("/")[2]
        namesakes = [other for other in self._grown.items if other.rpartition("/")[2] == name]
        return name if namesakes == [path] else path


def _lead(match: Match) -> str:
    return f"{label(match.symbols[0].definition)} in {match.path}" if match.symbols else match.path
