"""The hops from where something is sent to where it is received: events, channels, named procedures and queries."""

import math
import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import dirname

from outrider.find.flows.calls import Calls
from outrider.find.flows.listeners import statement_end
from outrider.find.flows.places import Places
from outrider.find.flows.records import Hop, Place, place_of
from outrider.find.flows.requests import Requests
from outrider.index.words import parts, terms

_MOST_RECEIVERS = 6
_MOST_USERS = 25  # files; a name that more have is no event's
_VERB = (
    r"(?:emit|send|publish|dispatch|fire|trigger|broadcast|enqueue|invoke|notify|raise_?event|do_action|commit"
    r"|event(?=\())"
)
_NAMED_EVENT = re.compile(
    rf"""\b{_VERB}\w*\(\s*(?:[\w.]+,\s*)?(?:new \w+\(\s*|\{{\s*type:\s*)?["'`]([\w:./-]+)["'`]""", re.IGNORECASE
)
_TYPED_EVENT = re.compile(
    rf"\b(?i:{_VERB})\w*\(\s*(?:new |&|\{{\s*type:\s*)?(?:\w+(?:\.|::))*([A-Z]\w{{3,}})\b(?![.:])"
)
_SIGNAL = re.compile(r"\b(\w+)\.send(?:_robust)?\(\s*(?:sender|self)\b")
_PROCEDURE = re.compile(r"\b(\w+)\.(\w+)\.(?:use\w*(?:Mutation|Query)|mutat\w+|query\w*)\(")
_CHANNEL = re.compile(r"(\w+) <- ")
_QUERY_NAME = re.compile(r"^-- ?name: *([\w-]+)", re.MULTILINE)


class Messages:
    def __init__(self, places: Places, calls: Calls, requests: Requests) -> None:
        self._places, self._index, self._calls, self._requests = places, places.index, calls, requests

    def hops(self, place: Place) -> Iterator[Hop]:
        lines = self._index.lines(place.path)
        for line, text in self._places.own_code(place):
            statement = text + "".join(lines[line : line + 1]) if text.endswith("(") else text
            for name in _NAMED_EVENT.findall(statement):
                yield from self._to_listeners(place, line, name)
            for name in (*_TYPED_EVENT.findall(statement), *_SIGNAL.findall(statement)):
                yield from self._to_receivers(place, line, name)
            for name in _CHANNEL.findall(text) if place.path.endswith(".go") else ():
                yield from self._through_channel(place, line, name)
            for router, name in _PROCEDURE.findall(text) if "trpc" in text or "api." in text else ():
                yield from self._to_procedure(line, router, name)
            for word in re.findall(r"\.(\w+)", text) if self.queries else ():
                if query := self.queries.get("".join(parts(word))):
                    yield Hop(query, line, "query", 0.2)

    def _to_listeners(self, place: Place, line: int, name: str) -> Iterator[Hop]:
        paths = self._places.files_with(name)
        listeners = (listener for path in paths for listener in self._places.listeners(path))
        targets = [own.place for own in listeners if own.key == name and self._requests.is_real(own)]
        doubt = 0.0 if len(targets) == 1 else 0.4 * math.log(len(targets) + 1)
        if not targets:
            bound = re.compile(rf"""(?:@|v-on:|on:){re.escape(name)}=|case ["']{re.escape(name)}["']""")
            targets = self._places.matching(paths, bound)
            targets += [place_of(symbol) for symbol in self._calls.functions_named(re.split(r"[./:]", name)[-1])]
            doubt = 0.7 + 0.4 * math.log(len(targets) + 1)
        for target in targets if len(targets) <= _MOST_RECEIVERS else ():
            yield Hop(target, line, "event", doubt)

    def _to_receivers(self, place: Place, line: int, name: str) -> Iterator[Hop]:
        """An event that is a type or a constant: where it is matched, subscribed to, or a handler's parameter."""
        paths = self._places.files_with(name)
        if len(paths) > _MOST_USERS:
            return
        word = rf"(?:\w+(?:\.|::))*{re.escape(name)}\b"
        receiving = re.compile(
            rf"\bcase {word}|^\s*{word}.*=>"
            rf"|(?i:\bon|listen|subscri|receiver|handle|consume)\w*[(<]\s*(?:\w+:? \*?)?{word}"
            rf"|{re.escape(name)}\.connect\b"
        )
        targets = [target for target in self._places.matching(paths, receiving) if target != place]
        for target in targets if len(targets) <= _MOST_RECEIVERS else ():
            yield Hop(target, line, "event", 0.4 + 0.4 * math.log(len(targets)))

    def _to_procedure(self, line: int, router: str, name: str) -> Iterator[Hop]:
        """tRPC's `api.orders.create.useMutation()` is served by `create: procedure…` in the router for orders."""
        declaring = re.compile(rf"\s*{name}: \w*[pP]rocedure\b")
        targets = [
            Place(path, number, statement_end(self._index.lines(path), number), number, f"{router}.{name}")
            for path in self._places.files_with(f"{name}: ")
            for number, text in enumerate(self._index.lines(path), 1)
            if declaring.match(text)
        ]
        targets = [target for target in targets if set(terms(router)) <= set(terms(target.path))] or targets
        for target in targets[:_MOST_RECEIVERS]:
            yield Hop(target, line, "request", 0.2 + 0.4 * math.log(len(targets)))

    def _through_channel(self, place: Place, line: int, name: str) -> Iterator[Hop]:
        """The receivers in the same package: of a channel by that name, or else of one that they are given."""
        near = [
            path for path in self._index.files if dirname(path) == dirname(place.path) and self._places.counts(path)
        ]
        named = self._places.matching(near, re.compile(rf"(?:<-|\brange )(?:\w+\.)*{re.escape(name)}\b"))
        targets = named or self._places.matching(near, re.compile(r"^func .*\w (?:<-)?chan "))
        for target in targets[:_MOST_RECEIVERS]:
            yield Hop(target, line, "queue", (0.2 if named else 0.8) + 0.4 * math.log(len(targets)))

    @cached_property
    def queries(self) -> dict[str, Place]:
        """SQL under `-- name:`, as sqlc and its kin read it, by the name's letters."""
        found = {}
        for path in self._index.files:
            if path.endswith(".sql") and self._places.counts(path):
                lines = self._index.lines(path)
                heads = [(line, name) for line, text in enumerate(lines, 1) for name in _QUERY_NAME.findall(text)]
                for (line, name), (following, _) in zip(heads, [*heads[1:], (len(lines) + 1, "")], strict=False):
                    found["".join(parts(name))] = Place(path, line, following - 1, line, name)
        return found
