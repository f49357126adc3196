"""The hops that names make: calls, functions handed on, overrides, and calls that only a namesake explains."""

import math
import re
from collections.abc import Callable, Iterator
from functools import cache

from outrider.find.flows.places import Places
from outrider.find.flows.records import Hop, Place, place_of
from outrider.find.parts import runs
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS, Call, Definition
from outrider.index.graph import Edge, Graph, Symbol
from outrider.index.graph.dialects import CONSTRUCTORS, SELF_WORDS, family_of, is_builtin_like
from outrider.index.graph.records import is_type
from outrider.index.words import part_terms, parts, terms

_MOST_NAMESAKES = 8
_RUN_BY_FRAMEWORKS = re.compile(
    r"call|create|delete|destroy|execute|get|handle|index|list|patch|perform|post|put|render|run|show|store|update",
    re.I,
)
_REMOTE = re.compile(r"client|stub|rpc|sdk|api|service|remote|proxy", re.IGNORECASE)
_SERVING = re.compile(r"serv(?:er|ice)|handler|rpc|resolver|controller|api|command", re.IGNORECASE)
_MARKUP_HANDLER = re.compile(r"""(?:[@:]|\bon:?|\bv-on:)[\w.:|-]+=(?:"([^"]*)"|\{([^}]*)\})""")
_CALLBACK_FIELD = re.compile(r"\.(_?[oO]n[A-Z_]\w+|\w*(?i:callback|cb|func|fn|handler|hook|listener))(?:\.\w+)?$")
_RUBY_HOOK = re.compile(r"\b(?:before|after|around)_\w+[ (](:.*)")


class Calls:
    def __init__(self, places: Places) -> None:
        self._places, self.index = places, places.index
        self._graph = places.index.view(Graph)
        self.functions_named: Callable[[str], list[Symbol]] = cache(self._functions_named)
        self._libraries: Callable[[str], dict[str, str]] = cache(self._find_libraries)
        self._stored_in: Callable[[str], list[Place]] = cache(self._find_stored_in)
        self._imports: Callable[[str], set[str]] = cache(lambda path: set(self._graph.direct_imports(path)))

    def hops(self, place: Place) -> Iterator[Hop]:
        own = self._places.own_lines(place)
        edges = [edge for first, last in runs(own) for edge in self._graph.uses(place.path, first, last)]
        # `Store` in `Store.open()` leads nowhere of its own.
        owners = {(edge.line, edge.target.definition.owner) for edge in edges}
        named = [
            edge
            for edge in edges
            if edge.arguments is not None or (edge.line, edge.target.definition.name) not in owners
        ]
        yield from filter(None, (self._along(place, edge) for edge in named))
        resolved = {(edge.line, edge.target.definition.name): edge.target.path for edge in edges}
        lines = set(own)
        for call in self.index.calls(place.path):
            target = resolved.get((call.line, call.name))
            if target and self._places.is_generated(target):
                yield from self._to_procedures(place, call, is_generated=True)
            elif not target and call.line in lines:
                yield from self._guessed(place, call)
        yield from self._inner(place)
        if place.path.endswith(".rb"):
            yield from self._by_own_name(place, _RUBY_HOOK)
        elif place.definition is None:
            yield from self._by_own_name(place, _MARKUP_HANDLER)
        if place.definition and place.definition.kind == "method":
            for symbol in self._graph.implementations(Symbol(place.path, place.definition)):
                yield Hop(place_of(symbol), place.line, "implementation")

    def _along(self, place: Place, edge: Edge) -> Hop | None:
        target, definition = place_of(edge.target), edge.target.definition
        if edge.arguments is not None:
            return Hop(target, edge.line, "call")
        if definition.kind in CALLABLE_KINDS:
            return Hop(target, edge.line, "callback")
        if definition.kind in VALUE_KINDS:
            return Hop(target, edge.line, "use", detour=0.5)
        # A type counts where it is handed on as a value, and not where it only declares one.
        name = re.escape(definition.name)
        as_value = rf"(?:[(,=\[]|^)\s*(?:\w+[.:]+)*{name}(?:(?:\.|::)class)?\s*(?:[,)\]]|$)|\b{name}\.[a-z_]+[( ]"
        is_heading = place.definition is not None and edge.line == place.line
        if not is_heading and re.search(as_value, self.index.lines(place.path)[edge.line - 1]):
            return Hop(target, edge.line, "use", detour=0.5)
        return None

    def _inner(self, place: Place) -> Iterator[Hop]:
        definition = place.definition
        for inner in self._places.inner(place):
            if definition and is_type(definition):
                if inner.definition and inner.definition.name in (*CONSTRUCTORS, definition.name):
                    yield Hop(inner, inner.line, "member")
                elif inner.definition and self._is_called_from_outside(inner.definition, definition):
                    yield Hop(inner, inner.line, "member", doubt=1.0)
            elif definition or place.start > 1 or not inner.definition:
                yield Hop(inner, inner.line, "member", detour=0.3)

    def _is_called_from_outside(self, method: Definition, owner: Definition) -> bool:
        """Whether a framework may run it, as it does a job's `perform` or a view's `post`."""
        if method.kind not in CALLABLE_KINDS or not (owner.bases or method.decorators):
            return False
        is_called_here = any(map(self._places.counts, self.index.calling(method.name)))
        return not is_called_here or bool(_RUN_BY_FRAMEWORKS.fullmatch(method.name))

    def _guessed(self, place: Place, call: Call) -> Iterator[Hop]:
        library = self._library_of(place.path, call)
        if library:
            yield from self._to_procedures(place, call, is_generated=True) if _REMOTE.search(library) else ()
            return
        yield from self._to_namesakes(place, call)
        if _REMOTE.search(call.receiver):
            yield from self._to_procedures(place, call, is_generated=False)
        if re.match(r"on[A-Z]", call.name) and not call.receiver.removeprefix("this.").removeprefix("props"):
            yield from self._bound(place, call)
        elif call.receiver and (field := _CALLBACK_FIELD.search(f"{call.receiver}.{call.name}")):
            targets = [
                target for target in self._stored_in(field[1]) if self._family(target.path) == self._family(place.path)
            ]
            for target in targets if len(targets) <= _MOST_NAMESAKES else ():
                yield Hop(target, call.line, "callback", 0.5 + 0.4 * math.log(len(targets)))

    def _to_namesakes(self, place: Place, call: Call) -> Iterator[Hop]:
        """A name of several words is evidence. Any other needs a receiver named like its owner, or an import."""
        family, hints = self._family(place.path), set(terms(call.receiver)) - SELF_WORDS
        is_telling = len(parts(call.name)) > 1 and not is_builtin_like(call.name)
        is_path = f"{call.receiver}::{call.name}" in self.index.lines(place.path)[call.line - 1]  # into a library
        if not is_telling and (not call.receiver or is_path):
            return
        symbols = [
            symbol
            for symbol in self.functions_named(call.name)
            if self._family(symbol.path) == family and symbol.definition != place.definition
            # In JavaScript, a bare name may come as a property or from a hook.
            if family == "javascript" or bool(call.receiver) == bool(symbol.definition.owner)
        ]
        hinted = [symbol for symbol in symbols if hints & _holder_terms(symbol)]
        if hinted and len(hinted) <= _MOST_NAMESAKES:
            likely, doubt = hinted, 0.3 if is_telling else 0.7
        elif len(symbols) <= (_MOST_NAMESAKES if is_telling else 2) and not is_builtin_like(call.name):
            likely, doubt = symbols, 0.5 if is_telling else 1.0
        else:  # as in a table of plug-ins, which the file imports
            imported = self._imports(place.path)
            likely = [own for own in symbols if own.path in imported and own.definition.owner]
            likely, doubt = likely if len(likely) > 2 or not is_builtin_like(call.name) else [], 0.8
        for symbol in likely:
            yield Hop(place_of(symbol), call.line, "call", doubt + 0.4 * math.log(min(len(likely), _MOST_NAMESAKES)))

    def _to_procedures(self, place: Place, call: Call, is_generated: bool) -> Iterator[Hop]:
        """A call on a client, whose namesake is in a server's code.

        That is in another language, unless the client `is_generated`.
        """
        hints, family = set(terms(call.receiver)), self._family(place.path)
        served = [
            symbol
            for spelling in _spellings(call.name)
            for symbol in self.functions_named(spelling)
            if self._family(symbol.path) != family
            or (is_generated and symbol.definition.owner and symbol.path != place.path)
            if _SERVING.search(f"{symbol.path} {symbol.definition.owner}")
            if len(parts(call.name)) > 1 or hints & _holder_terms(symbol)
        ][:_MOST_NAMESAKES]
        # Where one of them only hands on to another, the request arrives at the first.
        inner = {
            edge.target
            for symbol in served
            for edge in self._graph.callees(symbol.path, symbol.definition.start, symbol.definition.end)
        }
        outer = [symbol for symbol in served if symbol not in inner]
        for symbol in outer:
            yield Hop(place_of(symbol), call.line, "request", 0.2 + 0.4 * math.log(len(outer)))

    def _family(self, path: str) -> str:
        return family_of(self.index.files[path].language)

    def _library_of(self, path: str, call: Call) -> str:
        """The module outside the repository that the name, or its receiver, is imported from."""
        return self._libraries(path).get(re.split(r"\W", call.receiver)[0] or call.name, "")

    def _find_libraries(self, path: str) -> dict[str, str]:
        rows = self.index.db.execute("SELECT position FROM links WHERE path = ? AND target != ''", (path,))
        linked = {position for (position,) in rows}
        return {
            statement.alias or statement.name or statement.module.rpartition("/")[2]: statement.module
            for position, statement in enumerate(self.index.outline(path).imports)
            if position not in linked
        }

    def _bound(self, place: Place, call: Call) -> Iterator[Hop]:
        """A callback that comes as a property: `onSave={store}`, in a file that imports this one."""
        binding = re.compile(rf"\b{re.escape(call.name)}(?:=\{{|: )")
        importers = [path for path in self._places.files_with(call.name) if place.path in self._imports(path)]
        for path in importers[:_MOST_NAMESAKES]:
            for line, text in enumerate(self.index.lines(path), 1):
                if binding.search(text):
                    named = self._graph.uses(path, line, line)
                    targets = [place_of(edge.target) for edge in named if edge.target.definition.kind in CALLABLE_KINDS]
                    for target in targets or [self._places.at(path, line)]:
                        yield Hop(target, call.line, "callback", 0.4 + 0.4 * math.log(len(importers)))

    def _find_stored_in(self, field: str) -> list[Place]:
        """The functions that are put into a field of this name: `OnDone: notify`, `self.callback = notify`."""
        storing = re.compile(rf"\b{re.escape(field)}(?:: | ?= ?)")
        found = (
            place_of(edge.target)
            for path in self._places.files_with(field)[: 5 * _MOST_NAMESAKES]
            for line, text in enumerate(self.index.lines(path), 1)
            if field in text and storing.search(text)
            for edge in self._graph.uses(path, line, line)
            if edge.arguments is None and edge.target.definition.kind in CALLABLE_KINDS
        )
        return list(dict.fromkeys(found))

    def _by_own_name(self, place: Place, pattern: re.Pattern[str]) -> Iterator[Hop]:
        """`@click="save"` or `after_commit :notify`, where the same file defines that name."""
        own = {other.definition.name: other for other in self._places.within(place.path) if other.definition}
        for line, text in self._places.own_code(place):
            for found in pattern.finditer(text):
                for word in re.findall(r"\w+!?", found[found.lastindex or 0]):
                    if word in own:
                        yield Hop(own[word], line, "callback")

    def _functions_named(self, name: str) -> list[Symbol]:
        return [
            Symbol(path, definition)
            for path in self.index.defining(name)
            if self._places.counts(path)
            for definition in self.index.outline(path).definitions
            if definition.name == name and (definition.kind in CALLABLE_KINDS or not definition.owner)
        ]


def _spellings(name: str) -> list[str]:
    """What a remote procedure is called in other languages."""
    words = parts(name.removesuffix("Async"))
    capitalised = "".join(map(str.capitalize, words))
    return list(dict.fromkeys([name, capitalised, capitalised[:1].lower() + capitalised[1:], "_".join(words)]))


def _holder_terms(symbol: Symbol) -> set[str]:
    *folders, name = symbol.path.rpartition(".")[0].split("/")
    return set(part_terms(f"{symbol.definition.owner}_{name}_{''.join(folders[-1:])}"))
