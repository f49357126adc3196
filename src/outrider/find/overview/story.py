"""Which functions an overview tells of: the central one, those that lead to it, and those that it hands work to."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property

from outrider.base.patterns import lazy
from outrider.find.core import Match, Search
from outrider.find.overview.names import Names, entry_mark
from outrider.find.overview.narration import Narration
from outrider.find.surroundings import Surroundings, caller_order
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS, Definition
from outrider.index.graph import Edge, Symbol
from outrider.index.graph.records import is_type
from outrider.index.words import terms

_LONGEST_WAY_IN = 4  # calls
_MOST_TOLD = 5
_LONG = 150  # lines
_LEAST_WORTH = 0.55
_TEST_MARK = lazy(r"\W*(?:(?:\w+::)*(?:rs)?test\b|cfg\((?:all\()?test\b|Test$)")


class Story:
    def __init__(self, search: Search, grown: Surroundings, names: Names) -> None:
        self._search, self._grown, self._index = search, grown, search.index
        self.narration: Callable[[Symbol], Narration] = cache(lambda symbol: Narration(search, names, symbol))
        self._scores = cache(self._scores_in)
        self.callers = cache(self._callers)
        self._matched = [symbol for match in grown.core for symbol in self._functions_of(match)]
        self.centre = self._centre()
        self.way_in = self._way_to(self.centre) if self.centre else []  # outermost call first

    def _centre(self) -> Symbol | None:
        best = self._grown.matches[0]
        if best.parts and not best.parts[0].definition:  # a line that hands the work to a function, as a route does
            line = best.parts[0].line
            used = [edge.target for edge in self._search.evidence.graph.uses(best.path, line, line)]
            if functions := [s for s in used if s.definition.kind in CALLABLE_KINDS and s.path in self._grown.items]:
                return max(functions, key=self._promise)
        if not self._matched:  # such as templates, whose code is among the runners-up
            others = (symbol for match in self._grown.matches for symbol in self._functions_of(match))
            return next(others, None)
        opens_at_a_value = best.symbols and best.symbols[0].definition.kind in VALUE_KINDS
        return max(self._matched, key=self._promise) if opens_at_a_value else self._matched[0]

    @cached_property
    def cast(self) -> list[Symbol]:
        """The functions to tell of, the most important first."""
        if not self.centre:
            return []
        worth = {self.centre: 100.0}
        for edge in reversed(self.way_in):
            # Further up, a caller has other business too, and the way in says all that matters of it.
            if not edge.source or not self._is_about_the_topic(caller := _source(edge), edge.target):
                break
            worth[caller] = 1 + self._relevance(caller)
        self._add_callees(worth, list(worth))
        for place, symbol in enumerate(self._matched):
            # One that no call links to the centre may be another story.
            alone = (0.3 + 0.5 * self._relevance(symbol)) / (1 + 0.1 * place) * (2 < _size(symbol.definition) < _LONG)
            worth[symbol] = worth[symbol] + 0.5 if symbol in worth else alone
        self._add_callees(worth, _best(worth)[:3])
        for symbol in self._matched:  # a helper that other matches call is no other story
            if any(edge.target == symbol for other in _best(worth) for edge in self.narration(other).calls):
                worth[symbol] = max(worth[symbol], 0.9)
        best = _best(worth)
        return [symbol for symbol in best if symbol == self.centre or not any(_holds(other, symbol) for other in best)]

    def _add_callees(self, worth: dict[Symbol, float], callers: list[Symbol]) -> None:
        for caller in callers:
            for called in self.narration(caller).callees_on_topic():
                callee = self._function_for(called)
                if not callee or callee in worth:
                    continue
                if callee.path in self._grown.items and _has_more_to_tell(callee.definition):
                    own = 0.3 * (callee.path == caller.path) + 0.4 * min(1, _size(callee.definition) / 25)
                    relevance = max(self._relevance(callee), self._relevance(called))
                    worth[callee] = (own + relevance) * (1 if caller == self.centre else 0.55)

    def _function_for(self, called: Symbol) -> Symbol | None:
        """A type that is created, and whose name has a word of the query, stands for its most promising method."""
        definition = called.definition
        if definition.kind in CALLABLE_KINDS:
            return called
        if self._search.relevance.topic.isdisjoint(terms(definition.name)):
            return None
        outline = self._index.outline(called.path).definitions
        methods = [other for other in outline if other.owner == definition.name and other.kind in CALLABLE_KINDS]
        return max((Symbol(called.path, method) for method in methods), key=self._promise, default=None)

    def _is_about_the_topic(self, caller: Symbol, called: Symbol) -> bool:
        if caller.definition.kind not in CALLABLE_KINDS:
            return False
        own_words = set(terms(caller.definition.name)) & self._search.relevance.topic
        is_kin = caller.path == called.path and own_words and len(self.callers(called)) <= 2
        return caller in self._matched or bool(is_kin and _size(caller.definition) < 60)

    def in_call_order(self, cast: list[Symbol]) -> list[Symbol]:
        ordered: list[Symbol] = []

        def visit(symbol: Symbol) -> None:
            if symbol in cast and symbol not in ordered:
                ordered.append(symbol)
                for edge in self.narration(symbol).calls:
                    visit(edge.target)

        for symbol in (*(Symbol(edge.path, edge.source) for edge in self.way_in if edge.source), *cast):
            visit(symbol)
        return ordered

    def _functions_of(self, match: Match) -> list[Symbol]:
        """A type stands for its most relevant method, and a value for the most relevant function that uses it."""
        functions = []
        for symbol in match.symbols:
            definition = symbol.definition
            if definition.kind in CALLABLE_KINDS:
                functions.append(symbol)
                continue
            outline = self._index.outline(match.path).definitions
            near = {member for member in outline if member.owner == definition.name}
            near |= {edge.source for edge in self._grown.callers if edge.target == symbol and edge.source}
            own = [Symbol(match.path, other) for other in outline if other.kind in CALLABLE_KINDS]
            if self._search.relevance.entity or is_type(definition):
                own = [other for other in own if other.definition in near]
            functions += sorted(own, key=lambda other: -self._promise(other) - 0.3 * (other.definition in near))[:1]
        functions = list(dict.fromkeys(functions))
        if self._search.relevance.entity:
            return functions
        functions = [symbol for symbol in functions if not self.is_inline_test(symbol)] or functions
        return sorted(functions, key=lambda symbol: _size(symbol.definition) < 3)

    def _way_to(self, symbol: Symbol) -> list[Edge]:
        way: list[Edge] = []
        passed = {symbol}
        while len(way) < _LONGEST_WAY_IN and not entry_mark(symbol.definition):
            edges = [edge for edge in self.callers(symbol) if not edge.source or _source(edge) not in passed]
            if not edges:
                break
            way.insert(0, edges[0])
            if not edges[0].source or edges[0].source.kind not in CALLABLE_KINDS:
                break
            passed.add(symbol := _source(edges[0]))
        return way

    def _callers(self, symbol: Symbol) -> list[Edge]:
        """In the listed files; the most relevant first."""
        definition = symbol.definition

        def is_listed(path: str) -> bool:
            return path == symbol.path or (path in self._grown.items and self._index.files[path].role != "test")

        def is_outside(edge: Edge) -> bool:
            is_within = edge.path == symbol.path and definition.start <= edge.line <= definition.end
            if edge.source and self.is_inline_test(_source(edge)):
                return False
            return not is_within and (bool(edge.source) or edge.arguments is not None)

        def order(edge: Edge) -> tuple[bool, float, tuple[bool, int, str]]:
            is_entry = bool(edge.source and entry_mark(edge.source))
            return (
                not edge.source,
                -is_entry - (self._relevance(_source(edge)) if edge.source else 0),
                caller_order(edge),
            )

        return sorted(filter(is_outside, self._grown.users(symbol, is_listed)), key=order)

    def is_inline_test(self, symbol: Symbol) -> bool:
        """A test, or a helper of tests, in a file of source, as Rust has them."""
        line = symbol.definition.line
        return any(
            (other.kind == "module" and other.name in ("test", "tests")) or any(map(_TEST_MARK.match, other.decorators))
            for other in self._index.outline(symbol.path).definitions
            if other.start <= line <= other.end
        )

    def _promise(self, symbol: Symbol) -> float:
        return self._relevance(symbol) + min(0.6, _size(symbol.definition) / 50)

    def _relevance(self, symbol: Symbol) -> float:
        """Up to 1 for the query's words in its text, beside the best of the first file; more for those in its name."""
        best = max(self._scores(self._grown.matches[0].path).values(), default=0)
        in_text = min(1, self._scores(symbol.path)[symbol.definition] / best) if best else 0
        in_name = self._search.relevance.topic & set(terms(symbol.definition.name))
        return in_text + 0.2 * min(3, len(in_name))

    def _scores_in(self, path: str) -> defaultdict[Definition, float]:
        chunks, definitions = self._index.terms(path).chunks, self._index.outline(path).definitions
        scores: defaultdict[Definition, float] = defaultdict(float)
        for number, score in self._search.evidence.whole_chunks(path).items():
            if (place := chunks[number].definition) >= 0:
                scores[definitions[place]] = max(score, scores[definitions[place]])
        return scores


def _best(worth: dict[Symbol, float]) -> list[Symbol]:
    return sorted((symbol for symbol in worth if worth[symbol] >= _LEAST_WORTH), key=lambda s: -worth[s])[:_MOST_TOLD]


def _has_more_to_tell(definition: Definition) -> bool:
    """Of a short function, the documentation says all, and is quoted where it is called."""
    return _size(definition) > (6 if definition.doc else 1)


def _holds(outer: Symbol, inner: Symbol) -> bool:
    """A function inside another is told as part of that."""
    return outer.path == inner.path and outer.definition.line < inner.definition.line <= outer.definition.end


def _source(edge: Edge) -> Symbol:
    assert edge.source
    return Symbol(edge.path, edge.source)


def _size(definition: Definition) -> int:
    return definition.end - definition.line
