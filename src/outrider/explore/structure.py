"""The built-in explorer: structural facts from the index, in the form of an explorer's answer."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from outrider.base.wording import counted, series
from outrider.explore.notes import Finding, JoinedAnswer
from outrider.explore.survey import Survey
from outrider.find.overview import settings_read_in
from outrider.find.parts import enclosing
from outrider.find.query import parse_query
from outrider.find.reasons import verb_of_use
from outrider.find.records import CalledBy, Entry
from outrider.find.relevance import GENERIC_TERMS
from outrider.find.wording import label
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS, Definition
from outrider.index.graph import Edge, Graph, Symbol
from outrider.index.graph.records import is_type
from outrider.index.history import commit_facts
from outrider.index.snapshot import Snapshot
from outrider.index.words import terms

ROLE = "structure from the index"

_MOST_SYMBOLS = 5  # of a core file
_MOST_OTHERS = 25  # files outside the core
_MOST_EACH = 4
_LONGEST_CHAIN = 5
_RAISING = re.compile(r"\b(?:raise|throw(?: new)?) +([A-Z][\w.]*)|\b(panic)!?\(")
_CONDITION = re.compile(r"\s*(?:\} *)?(?:if|elif|else if|unless|except|catch)\b *(.{4,90}?) *[:{]?\s*$")


class Structure:
    def __init__(self, index: Snapshot, survey: Survey) -> None:
        self._index, self._survey, self._graph = index, survey, index.view(Graph)
        self._entries = [entry for entry in survey.entries if entry.path in index.files]
        self._topic = set(parse_query(survey.found.query).title_terms) - GENERIC_TERMS
        self._listed = {entry.path for entry in self._entries}
        self._core = [entry for entry in self._entries if entry.priority == "must"]
        self._symbols = [symbol for entry in self._core for symbol in self._symbols_in(entry)[:_MOST_SYMBOLS]]
        self._used = {
            entry.path: [edge for span in entry.ranges for edge in self._graph.uses(entry.path, *span)]
            for entry in self._core
        }
        self._users = {symbol: self._users_of(symbol) for symbol in self._symbols}

    def answer(self) -> JoinedAnswer:
        found = self._survey.found
        findings = [finding for symbol in self._symbols for finding in self._about(symbol)]
        findings += [*self._constants(), *self._settings()]
        cited = {finding.path for finding in findings}
        others = [entry for entry in self._entries if entry.path not in cited and entry.priority != "reference"]
        findings += filter(None, map(self._about_file, others[:_MOST_OTHERS]))
        names = series((f"`{entry.path}`" for entry in self._core), 6)
        return JoinedAnswer(
            scope=f"The definitions, calls and imports of {counted(len(self._entries), 'file')}, around {names}.",
            findings=tuple(findings),
            relations=(*self._chains(), *self._file_relations(), *islice(self._history(), _MOST_EACH)),
            unexplored=tuple(self._unexplored()),
            follow_ups=tuple(self._follow_ups()),
            summary=found.overview.replace("``", "`"),
        )

    def _symbols_in(self, entry: Entry) -> list[Symbol]:
        """The one that the list opens the file at, then the outermost others in its ranges."""
        definitions = self._index.outline(entry.path).definitions
        listed = [definition for definition in definitions if any(a <= definition.line <= b for a, b in entry.ranges)]
        functions = [definition for definition in listed if definition.kind in CALLABLE_KINDS]
        outer = [
            definition
            for definition in listed
            if not any(f.line < definition.line <= f.end for f in functions) and definition.kind not in VALUE_KINDS
        ]
        outer.sort(
            key=lambda definition: (
                not self._is_on_topic(definition),
                is_type(definition),
                definition.name.startswith("_"),
                definition.line - definition.end,
            )
        )
        first = enclosing(self._index, entry.path, entry.line)
        # The first to be named for each of the goal's words, in the ranges or not.
        named = [definition for definition in (*outer, *definitions) if definition.kind not in VALUE_KINDS]
        by_word = (
            next((definition for definition in named if term in terms(definition.name)), None)
            for term in sorted(self._topic)
        )
        return [Symbol(entry.path, definition) for definition in dict.fromkeys([first, *by_word, *outer]) if definition]

    def _users_of(self, symbol: Symbol) -> list[Edge]:
        own = range(symbol.definition.start, symbol.definition.end + 1)
        find = self._graph.callers if symbol.definition.owner else self._graph.references
        return [edge for edge in find(symbol) if edge.path != symbol.path or edge.line not in own]

    def _about(self, symbol: Symbol) -> Iterator[Finding]:
        definition, users = symbol.definition, self._users[symbol]
        said = []
        if definition.value:
            said.append(f"is {_code(definition.value)}")
        if definition.bases:
            said.append(f"builds on {series(map(_code, definition.bases))}")
        if definition.doc:
            said.append(f'is documented as "{_doc(definition)}"')
        if called := self._callees(symbol):
            said.append(f"calls {series((_code(label(callee, qualified=False)) for callee in called), 6)}")
        if overrides := self._overrides(symbol):
            said.append(f"is overridden in {series(map(_code, overrides), 5)}")
        if outside := [edge for edge in users if not self._is_test(edge.path)]:
            verb = "called" if definition.kind in CALLABLE_KINDS and outside[0].arguments is not None else "used"
            said.append(f"is {verb} by {series(map(self._user, outside))}")
        if tests := {(edge.path, edge.source) for edge in users if self._is_test(edge.path)}:
            said.append(f"is used directly in {counted(len(tests), 'place')} in the tests")
        claim = f"{_name(definition)} {'; it '.join(said) or 'is defined here'}."
        if said or self._is_on_topic(definition) or symbol == self._symbols[0]:
            yield self._fact(claim, symbol.path, definition.line)
        if definition.kind in CALLABLE_KINDS:
            yield from list(self._ways_out(symbol))[:_MOST_EACH]

    def _overrides(self, symbol: Symbol) -> list[str]:
        """The source files in which a direct subtype defines the method anew."""
        method = symbol.definition
        paths = self._index.defining(method.name) if method.kind == "method" else []
        found = []
        for path in paths:
            if self._index.files[path].role != "source":
                continue
            definitions = self._index.outline(path).definitions
            owners = {definition.owner for definition in definitions if definition.name == method.name}
            bases = (base for definition in definitions if definition.name in owners for base in definition.bases)
            meant = (self._graph.member(path, base) for base in bases if base.endswith(method.owner))
            if any(base and (base.path, base.definition.name) == (symbol.path, method.owner) for base in meant):
                found.append(path)
        return found

    def _callees(self, symbol: Symbol) -> list[Definition]:
        definition = symbol.definition
        edges = self._graph.uses(symbol.path, definition.line, definition.end) if not is_type(definition) else []
        called = [
            edge.target.definition
            for edge in edges
            if edge.arguments is not None and not is_type(edge.target.definition)
        ]
        return sorted(called, key=self._is_on_topic, reverse=True)

    def _ways_out(self, symbol: Symbol) -> Iterator[Finding]:
        """Where it raises, and the conditions under which it returns early."""
        definition, lines = symbol.definition, self._index.lines(symbol.path)
        calling = {call.line for call in self._index.calls(symbol.path)}  # which no comment or docstring is
        for line in range(definition.line + 2, min(definition.end, len(lines)) + 1):
            if enclosing(self._index, symbol.path, line) != definition:
                continue
            text, above = lines[line - 1], lines[line - 2]
            is_guarded = bool(_CONDITION.match(above)) and _indent(above) < _indent(text)
            when = " under " + _code(above.strip().strip(" {}:")) if is_guarded else ""
            if line in calling and (raised := _RAISING.search(text)) and raised[1] != "NotImplementedError":
                what = f"can raise {_code(raised[1])}" if raised[1] else "can panic"
                yield self._fact(f"{_name(definition)} {what}{when}.", symbol.path, line, more=1)
            elif is_guarded and re.match(r"\s*return\b", text) and line < definition.end:
                yield self._fact(f"{_name(definition)} returns early{when}.", symbol.path, line - 1)

    def _history(self) -> Iterator[str]:
        """Past commits to the core whose subjects have the goal's words."""
        text, core = self._index.text, {entry.path for entry in self._core}
        hits = text.best({"subject": {term: text.rarity("subject", term) for term in self._topic}}, 100)
        for commit, score in hits:
            subject, paths = commit_facts(self._index.db, commit)
            if score >= 0.7 * hits[0][1] and (touched := sorted(core.intersection(paths))):
                yield f'Commit {commit[:10]} changed {series(map(_code, touched), 2)}: "{subject.rstrip(".")}".'

    def _is_on_topic(self, definition: Definition) -> bool:
        return not self._topic.isdisjoint(terms(definition.name))

    def _constants(self) -> Iterator[Finding]:
        edges = (edge for used in self._used.values() for edge in used)
        users = {edge.target: edge.source for edge in edges if edge.target.definition.value and edge.source}
        numbers_first = sorted(users, key=lambda symbol: not symbol.definition.value[0].isdigit())
        for symbol in [symbol for symbol in numbers_first if symbol not in self._users][: 2 * _MOST_EACH]:
            definition, user = symbol.definition, users[symbol]
            claim = f"{_name(definition)} is {_code(definition.value)}, and {_name(user)} uses it."
            yield self._fact(claim, symbol.path, definition.line)

    def _settings(self) -> Iterator[Finding]:
        """Settings named for the topic that the core's files read."""
        for entry in self._core:
            read = settings_read_in(self._index, self._index.source(entry.path))
            named = [setting for setting in read if setting.definition.value and self._is_on_topic(setting.definition)]
            for symbol in named[:_MOST_EACH]:
                name, value = _name(symbol.definition), _code(symbol.definition.value)
                yield self._fact(
                    f"{name} is {value}, and `{entry.path}` reads it.", symbol.path, symbol.definition.line
                )

    def _about_file(self, entry: Entry) -> Finding | None:
        edges = [edge for users in self._users.values() for edge in users if edge.path == entry.path]
        if edges:
            edge = edges[0]
            verb = verb_of_use(edge).lower()
            if self._is_test(entry.path):
                subject = f"In the tests, {_name(edge.source) if edge.source else 'top-level code'}"
            else:
                subject = _name(edge.source) if edge.source else "Top-level code"
            more = f", one of {len(edges)} uses of the core in this file" if len(edges) > 1 else ""
            return self._fact(f"{subject} {verb} {_name(edge.target.definition)}{more}.", entry.path, edge.line)
        definition = enclosing(self._index, entry.path, entry.line) if entry.ranges else None
        if not definition:
            return None
        caller = entry.relation.caller if isinstance(entry.relation, CalledBy) else ""
        shared = self._topic.intersection(terms(f"{entry.path} {definition.name}"))
        if not caller and len(shared) < min(2, len(self._topic)):
            return None  # there is nothing to say but that it has some of the words
        said = []
        if definition.doc:
            said.append(f'is documented as "{_doc(definition)}"')
        elif definition.value:
            said.append(f"is {_code(definition.value)}")
        if caller:
            said.append(f"is called by {_code(caller)}")
        if not said and self._is_test(entry.path) and definition.kind in CALLABLE_KINDS:
            said.append("is a test on this topic")
        if not said:
            return None
        return self._fact(f"{_name(definition)} {'; it '.join(said)}.", entry.path, definition.line)

    def _chains(self) -> Iterator[str]:
        """For each of the core's functions, the longest way up through callers that was followed."""
        told: set[Symbol] = set()
        for symbol in self._symbols:
            chain = [symbol]
            while len(chain) < _LONGEST_CHAIN and symbol not in told and (caller := self._a_caller(chain)):
                chain.insert(0, caller)
            if len(chain) > 2 and chain[-2] not in told:
                told.update(chain)
                top = chain[0]
                steps = " → ".join(_name(step.definition) for step in chain)
                yield f"Call path from {top.path}:{top.definition.line}: {steps}"

    def _a_caller(self, chain: list[Symbol]) -> Symbol | None:
        if chain[0].definition.kind not in CALLABLE_KINDS:
            return None
        edges = self._graph.callers(chain[0], lambda path: self._index.files[path].role == "source")
        callers = [
            Symbol(edge.path, edge.source) for edge in edges if edge.source and edge.source.kind in CALLABLE_KINDS
        ]
        callers = [symbol for symbol in callers if symbol not in chain]
        return min(
            callers,
            key=lambda symbol: (_is_for_errors(symbol.definition), symbol.path not in self._listed),
            default=None,
        )

    def _file_relations(self) -> Iterator[str]:
        for entry in self._core:
            used = defaultdict(list)
            for edge in self._used[entry.path]:
                if edge.target.path != entry.path and edge.target.path in self._listed:
                    used[edge.target.path].append(edge.target.definition)
            parts = [f"{series(map(_name, own), 2)} from `{path}`" for path, own in used.items()]
            if parts:
                yield f"`{entry.path}` uses {'; '.join(parts[:6])}."
            if importers := [path for path in self._graph.importers(entry.path) if not self._is_test(path)]:
                importers.sort(key=lambda path: path not in self._listed)
                yield f"`{entry.path}` is used by {series(map(_code, importers))}."

    def _unexplored(self) -> Iterator[str]:
        yield "What the code does when it runs, and calls that only a run would resolve, such as signals and overrides."
        if references := [entry.path for entry in self._entries if entry.priority == "reference"]:
            yield f"Listed for reference only: {series(map(_code, references), 6)}."
        if self._survey.found.additional_files:
            yield f"{counted(self._survey.found.additional_files, 'more related file')} past the level's limits."

    def _follow_ups(self) -> Iterator[str]:
        functions = [symbol for symbol in self._symbols if symbol.definition.kind in CALLABLE_KINDS]
        functions = [
            function
            for function in functions
            if not function.definition.name.startswith("_") and not self._overrides(function)
        ]
        untested = [
            function for function in functions if not any(self._is_test(edge.path) for edge in self._users[function])
        ]
        if names := [_name(function.definition) for function in untested if not self._is_test(function.path)]:
            yield f"Check that tests reach {series(names)}: no direct call from a test was found."
        for symbol in sorted(self._symbols, key=lambda symbol: -len(self._users[symbol]))[:1]:
            if count := len(self._users[symbol]):
                command = f"outrider symbol {symbol.path}:{symbol.definition.qualified_name}"
                yield f"Before changing {_name(symbol.definition)}, review its {counted(count, 'use')}: `{command}`."
        for entry in self._core[:1]:
            yield f"Read `{entry.path}` from line {entry.line}, the closest match to the goal."

    def _fact(self, claim: str, path: str, line: int, more: int = 0) -> Finding:
        """A line such as `raise Error(` is quoted with the next, as is one too short to be evidence."""
        lines = self._index.lines(path)
        end = line + (more if "".join(lines[line - 1 : line]).rstrip().endswith("(") else 0)
        while end < len(lines) and len(re.findall(r"\w\w", " ".join(lines[line - 1 : end]))) < 6 and end < line + 3:
            end += 1
        return Finding(claim, "fact", path, line, min(end, len(lines)), "\n".join(lines[line - 1 : end]))

    def _user(self, edge: Edge) -> str:
        where = "" if edge.path == edge.target.path else f" in `{edge.path.rpartition('/')[2]}`"
        return _name(edge.source) + where if edge.source else f"the top level of `{edge.path}`"

    def _is_test(self, path: str) -> bool:
        return self._index.files[path].role == "test"


def _code(text: str) -> str:
    return f"`{text.replace('`', '')}`"


def _doc(definition: Definition) -> str:
    return definition.doc.rstrip(".").replace("``", "`")


def _name(definition: Definition) -> str:
    return _code(label(definition))


def _is_for_errors(definition: Definition) -> bool:
    """The usual way in says more than the one through an error handler."""
    return bool(re.search("err|exception|fail", definition.name, re.IGNORECASE))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
