"""The overview: one paragraph on the topic, in which every statement is a fact from the index."""

import re
from collections import defaultdict
from collections.abc import Iterator
from posixpath import commonpath, dirname

from outrider.base.patterns import lazy
from outrider.base.wording import counted, series
from outrider.find.core import Match, Search
from outrider.find.reasons import line_text
from outrider.find.relevance import effective_role
from outrider.find.surroundings import Surroundings, caller_order
from outrider.find.wording import label
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS, Definition
from outrider.index.graph import Edge, Symbol
from outrider.index.graph.records import is_type
from outrider.index.snapshot import Snapshot
from outrider.index.words import terms

MOST_WORDS = 400
_ENOUGH_WORDS = 110
_MOST_DESCRIBED = 6
_MOST_CONSTANTS = 6
_NO_VALUES = ("", "None", "null", "nil", "undefined", '""', "''", "[]", "{}", "()")
_ROUTING = lazy(
    r"\W*(?:\w+\.)*(?:route|get|post|put|patch|delete|command|(?:shared_)?task|receiver|\w+Mapping)\(", re.I
)


def write_overview(search: Search, grown: Surroundings, subject: str = "The closest code") -> str:
    """`subject` names the core in the first sentence."""
    writer = _Writer(search, grown)
    sentences = [writer.location(subject)]

    def ending() -> list[str]:
        return [*constants, *writer.runners_up(), *writer.support(), *writer.unlisted()]

    def words(*more: str) -> int:
        return len(" ".join([*sentences, *more, *ending()]).split())

    constants = list(writer.constants())
    for sentence in writer.definitions():
        if words(sentence) > MOST_WORDS:
            break
        sentences.append(sentence)
    further = writer.further_definitions()
    while words() < _ENOUGH_WORDS and (sentence := next(further, "")):
        sentences.append(sentence)
    return " ".join([*sentences, *ending()])


class _Writer:
    def __init__(self, search: Search, grown: Surroundings) -> None:
        self._search, self._grown, self._index = search, grown, search.index
        self._told: set[Symbol] = set()

    def location(self, subject: str) -> str:
        paths = [match.path for match in self._grown.core]
        folder = commonpath([dirname(path) for path in paths])
        if len(paths) > 1 and "/" in folder:
            return f"{subject} is under {folder}/, in {series((path[len(folder) + 1 :] for path in paths), 6)}."
        return f"{subject} is in {series(paths, 6)}."

    def definitions(self) -> Iterator[str]:
        core = self._grown.core[:_MOST_DESCRIBED]
        for match in core:
            if not match.symbols and match.parts:
                line = match.parts[0].line
                if text := line_text(self._search.evidence, match.path, line):
                    yield f"Line {line} of {match.path} reads `{text}`."
            described = [symbol for symbol in match.symbols if not symbol.definition.value]
            for symbol in described[: min(3, _MOST_DESCRIBED // len(core))]:
                if sentences := " ".join(self._describe(symbol, is_first=symbol == described[0])):
                    yield sentences

    def further_definitions(self) -> Iterator[str]:
        """The rest of the core, then the runners-up, what the core uses, and the other listed files."""
        grown = self._grown
        symbols = [symbol for match in grown.core for symbol in match.symbols]
        leads = [symbol for match in grown.matches if not match.is_core for symbol in match.symbols[:1]]
        if grown.level == "quick":
            symbols += filter(self._is_named_for_topic, leads)
        else:
            used = [
                edge.target for edge in grown.used if edge.target.path in grown.items and edge.target.definition.doc
            ]
            symbols += [*leads, *sorted(used, key=self._is_named_for_topic, reverse=True)]
            listed = ((item.path, part) for item in grown.items.values() for part in item.parts[:1])
            others = [Symbol(path, part.definition) for path, part in listed if part.definition]
            symbols += [other for other in others if effective_role(self._index, other.path) == "source"]
        for symbol in symbols:
            if symbol not in self._told and (sentences := " ".join(self._describe(symbol, is_first=False))):
                yield sentences

    def constants(self) -> Iterator[str]:
        """Numbers that the relevant code uses, and values whose names have most of the topic."""
        topic = self._search.relevance.topic
        used = [symbol for match in self._grown.core for symbol in match.symbols]
        used += [*(edge.target for edge in self._grown.used), *self._settings()]
        beside = [
            Symbol(m.path, definition)
            for m in self._grown.matches
            for definition in self._index.outline(m.path).definitions
        ]

        def worth(symbol: Symbol) -> float:
            share = len(topic & set(terms(symbol.definition.name))) / max(1, min(len(topic), 3))
            is_number = bool(re.match(r"-?\d", symbol.definition.value))
            if symbol in used:
                share += 1 if is_number else 0.5
            return share + 0.3 if is_number else share

        valued = [
            constant for constant in dict.fromkeys([*used, *beside]) if constant.definition.value not in _NO_VALUES
        ]
        best = [constant for constant in sorted(valued, key=worth, reverse=True) if worth(constant) > 0.6][
            :_MOST_CONSTANTS
        ]
        if best:
            said = (
                f"{label(constant.definition)} = {constant.definition.value} ({self._at(constant)})"
                for constant in best
            )
            yield f"Values set in the code: {', '.join(said)}."

    def runners_up(self) -> Iterator[str]:
        untold = (match for match in self._grown.matches if self._told.isdisjoint(match.symbols))
        if others := [match for match in untold if not match.is_core]:
            yield f"Also matching: {series(map(_lead, others), 4)}."

    def support(self) -> Iterator[str]:
        matched = {match.path for match in self._grown.matches} | self._grown.distant
        others = [path for path in self._grown.items if path not in matched]
        for role, heading in (("test", "Tests are"), ("config", "Config is")):
            if paths := [path for path in others if effective_role(self._index, path) == role]:
                yield f"{heading} in {series(paths)}."

    def unlisted(self) -> Iterator[str]:
        count, level = self._grown.additional, self._grown.level
        if count and level == "medium":
            yield f"This code is also called from {counted(count, 'unlisted file')}."
        elif count:
            yield f"{count} additional files exist."

    def _is_named_for_topic(self, symbol: Symbol) -> bool:
        return not self._search.relevance.topic.isdisjoint(terms(symbol.definition.name))

    def _settings(self) -> Iterator[Symbol]:
        for match in self._grown.core:
            lines = self._index.lines(match.path)
            text = "\n".join(line for part in match.parts for line in lines[part.start - 1 : part.end])
            yield from (
                symbol for symbol in settings_read_in(self._index, text) if self._grown.scope.allows(symbol.path)
            )

    def _describe(self, symbol: Symbol, is_first: bool) -> Iterator[str]:
        definition = symbol.definition
        kind = "" if definition.kind in CALLABLE_KINDS else f"The {definition.kind} "
        subject = f"{kind}{label(definition)} ({self._at(symbol)})"
        facts = list(self._facts(symbol))
        if facts or definition.doc:
            self._told.add(symbol)
        if definition.doc:
            yield f'{subject} is documented as "{definition.doc.rstrip(".")}".'
            subject = "It"
        if facts:
            yield f"{subject} {'; it '.join(facts)}."
        elif not definition.doc and is_first:
            yield f"{subject} is declared as `{line_text(self._search.evidence, symbol.path, definition.line)}`."

    def _facts(self, symbol: Symbol) -> Iterator[str]:
        definition = symbol.definition
        if mark := _entry_mark(definition):
            yield f"is marked `{mark}`"
        if definition.bases:
            is_rust = self._index.files[symbol.path].language == "rust" and definition.kind != "trait"
            yield f"{'implements' if is_rust else 'derives from'} {series(definition.bases)}"
        if members := self._members(symbol):
            yield f"has {series((label(member, qualified=False) for member in members), 4)}"
        else:
            verbs = self._actions(symbol)
            for verb, most in {"calls": 4, "creates": 2, "can raise": 2, "can throw": 2}.items():
                if targets := verbs.get(verb):
                    yield f"{verb} {series((self._seen_from(symbol, target) for target in targets), most)}"
        if callers := self._callers(symbol):
            verb = "called" if definition.kind in CALLABLE_KINDS and callers[0].arguments is not None else "used"
            yield f"is {verb} by {series(self._caller(symbol, edge) for edge in callers)}"

    def _members(self, symbol: Symbol) -> list[Definition]:
        """A type's methods: the public ones first, and among those the ones with the query's words."""
        if symbol.definition.kind in CALLABLE_KINDS:
            return []
        name = symbol.definition.name
        topic = self._search.relevance.topic - set(terms(name))
        own = [
            definition
            for definition in self._index.outline(symbol.path).definitions
            if definition.owner == name and definition.kind not in VALUE_KINDS
        ]
        return sorted(
            own, key=lambda definition: (definition.name.startswith("_"), topic.isdisjoint(terms(definition.name)))
        )

    def _actions(self, symbol: Symbol) -> dict[str, list[Symbol]]:
        """What it calls, by the verb for it; what has the query's words first."""
        calls = self._search.evidence.graph.callees(symbol.path, symbol.definition.start, symbol.definition.end)
        edges = [call for call in calls if self._may_name(call.target.path)]
        verbs = defaultdict(list)
        for edge in sorted(edges, key=lambda edge: not self._is_named_for_topic(edge.target)):
            target = edge.target.definition
            if not is_type(target):
                verb = "calls"
            else:
                line = line_text(self._search.evidence, edge.path, edge.line)
                raised = re.search(rf"\b(raise|throw) (?:new )?[\w.]*{re.escape(target.name)}\b", line)
                verb = f"can {raised[1]}" if raised else "creates"
            if edge.target != symbol:
                verbs[verb].append(edge.target)
        verbs["creates"] = [
            target for target in verbs["creates"] if target not in verbs["can raise"] + verbs["can throw"]
        ]
        return verbs

    def _may_name(self, path: str) -> bool:
        """Only listed files, so that the paragraph keeps to the level's limits; quick lists no callees at all."""
        return path in self._grown.items or (self._grown.level == "quick" and self._grown.scope.allows(path))

    def _callers(self, symbol: Symbol) -> list[Edge]:
        definition = symbol.definition

        def is_outsider(edge: Edge) -> bool:
            if edge.path != symbol.path:
                return edge.path in self._grown.items and self._index.files[edge.path].role != "test"
            is_member = edge.source and edge.source.owner == definition.name
            return bool(edge.source) and not (is_member or definition.start <= edge.line <= definition.end)

        return sorted(
            (caller for caller in self._grown.callers if caller.target == symbol and is_outsider(caller)),
            key=caller_order,
        )

    def _caller(self, symbol: Symbol, edge: Edge) -> str:
        if not edge.source:
            return f"line {edge.line} of {self._name(edge.path)}"
        mark = _entry_mark(edge.source)
        return self._seen_from(symbol, Symbol(edge.path, edge.source)) + (f" (entry point `{mark}`)" if mark else "")

    def _seen_from(self, home: Symbol, other: Symbol) -> str:
        name = label(other.definition)
        if other.path != home.path:
            return f"{name} in {self._name(other.path)}"
        return name.removeprefix(f"{home.definition.owner}.").removeprefix(f"{home.definition.name}.")

    def _at(self, symbol: Symbol) -> str:
        return f"{self._name(symbol.path)}:{symbol.definition.line}"

    def _name(self, path: str) -> str:
        """A listed file's name alone, where that tells it from the others."""
        name = path.rpartition("/")[2]
        namesakes = [other for other in self._grown.items if other.rpartition("/")[2] == name]
        return name if namesakes == [path] else path


def settings_read_in(index: Snapshot, code: str) -> Iterator[Symbol]:
    """Upper-case attributes, as in `settings.TIMEOUT`, that just one file outside the tests defines."""
    for name in list(dict.fromkeys(re.findall(r"\.([A-Z]+_[A-Z_]+)\b", code)))[: 4 * _MOST_CONSTANTS]:
        paths = [path for path in index.defining(name) if index.files[path].role != "test"]
        if len(paths) == 1:
            yield from (
                Symbol(paths[0], definition)
                for definition in index.outline(paths[0]).definitions
                if definition.name == name
            )


def _entry_mark(definition: Definition) -> str:
    """A decorator that hands the definition to a router, a command line or a task queue."""
    return next((decorator for decorator in definition.decorators if _ROUTING.match(decorator)), "")


def _lead(match: Match) -> str:
    return f"{label(match.symbols[0].definition)} in {match.path}" if match.symbols else match.path
