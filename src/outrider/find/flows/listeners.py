"""Where a file says "this address, or this event, is handled here".

Frameworks differ in their words and agree in their shape: a call or a decorator has the address as a string, and the
handler beside or below it. Or else the file's path is the address.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from outrider.find.flows.addresses import METHODS, Segments, methods_in, segments
from outrider.find.flows.records import Place, place_of
from outrider.index.facts import CALLABLE_KINDS, Definition
from outrider.index.graph import Symbol
from outrider.index.graph.records import is_type
from outrider.index.snapshot import Snapshot

_ROUTING = re.compile(
    r"(?:map|http|add_?|re_)?(?:get|post|put|patch|delete|all|any|match|route|path|url|url_rule|(?:api_?)?resources?"
    r"|handle|handlefunc|handlerfunc|method|register|live|ws|websocket|controller|api_route|\w*mapping)",
    re.IGNORECASE,
)
_GROUPING = re.compile(r"(?:map)?(?:group|scope|namespace|prefix|route|nest|resources)", re.IGNORECASE)
_LISTENING = re.compile(
    r"\$?(?:on|once|on_?(?:event|message)|\w*listen(?:er)?|subscribe\w*|handle(?:_?event|func)?|register\w*|define"
    r"|add_(?:action|filter)|consume|process|\w*pattern|task|command|hook)",
    re.IGNORECASE,
)
_FIRST_STRING = re.compile(
    r"""[\s(\[{]*(?:\w+\s*[=:]\s*[\[{]?|[\w.]+\s*[,+]\s*)?r?(?:(["'`])([^"'`\n]*)\1|:(\w+))"""  # or a Ruby symbol
)
_STRING = re.compile(r"""(["'`])([^"'`\n]*)\1""")
_INLINE_HANDLER = re.compile(r"=>\s*[^\s\"']|=>\s*$|\bfunc(?:tion)?\b|\blambda\b|\bdo\b|\|[^|]*\||\)\s*(?:->|\{ *\n)")
_CLOSING = re.compile(r"[)\]}]|end\b")
_DECORATOR = re.compile(r"(\w+)\s*(?=[(\],]|$)")
_ROUTED_FILE = re.compile(r"(?:^|/)(?:app|pages|routes|server(?=/api/))/(.+?)(?:/(?:route|index|\+server))?\.[jt]s$")


class Listener(NamedTuple):
    place: Place  # the handler itself, or else the statement that names or holds it
    key: str  # the address or the event, as written
    address: Segments | None  # None for an event
    methods: frozenset[str]  # none if it does not say
    names: frozenset[str]  # by which templates and redirects refer to it
    has_handler: bool  # else its statement has to name one


def listeners_in(index: Snapshot, path: str) -> list[Listener]:
    return [*_decorated(index, path), *_registered(index, path), *_by_path(index, path)]


def _decorated(index: Snapshot, path: str) -> Iterator[Listener]:
    prefixes: dict[str, Segments] = {}
    for definition in index.outline(path).definitions:
        marks = list(_marks(index.lines(path), definition)) if definition.decorators else []
        routing = [(word, key, text) for word, key, text in marks if _ROUTING.fullmatch(word)]
        keys = [key for _, key, _ in routing if key is not None]
        place = place_of(Symbol(path, definition))
        if is_type(definition) and keys:
            own_name = definition.name.removesuffix("Controller")
            prefixes[definition.name] = segments(keys[0].replace("[controller]", own_name)) or ()
        elif definition.kind in CALLABLE_KINDS and routing:
            methods = methods_in(" ".join(text for _, _, text in routing))
            names = {definition.name, *(found[2] for _, _, text in routing for found in _STRING.finditer(text))}
            for key in keys or [""]:
                if (own := segments(key)) is not None:
                    address = prefixes.get(definition.owner, ()) + own
                    yield Listener(place, key, address, methods, frozenset(names), True)
        for word, event, _ in marks:
            if event and _LISTENING.fullmatch(word):
                yield Listener(place, event, None, frozenset(), frozenset(), True)


def _marks(lines: list[str], definition: Definition) -> Iterator[tuple[str, str | None, str]]:
    """Each decorator's name, its first string and its text. The outline has them shortened."""
    for text in re.split(r"(?m)^\s*(?:@|#?\[)", "\n".join(lines[definition.start - 1 : definition.line]))[1:]:
        text = text if "(" in text.partition("\n")[0] else text.partition("\n")[0]
        if word := _DECORATOR.search(text):
            text = text[: text.find(")\n") + 1 or None]
            found = _FIRST_STRING.match(text, word.end())
            yield word[1], found[2] if found else None, text


def _registered(index: Snapshot, path: str) -> Iterator[Listener]:
    groups: list[tuple[int, Segments]] = []  # each with its last line
    for call in index.calls(path):
        kinds = [bool(pattern.fullmatch(call.name)) for pattern in (_ROUTING, _LISTENING, _GROUPING)]
        if not any(kinds) or not call.arguments:
            continue
        is_routing, is_listening, is_grouping = kinds
        lines = index.lines(path)
        opening = "\n".join(lines[call.line - 1 : call.line + 2])
        word = re.search(rf"(?<![\w@]){re.escape(call.name)}\b(?:<[^()]*>)?", opening)
        found = _FIRST_STRING.match(opening, word.end()) if word else None
        if not found or opening.lstrip().startswith(("@", "#[", "[")):
            continue
        key, end = found[2] or found[3] or "", statement_end(lines, call.line)
        rest = "\n".join(lines[call.line - 1 : min(end, call.line + 5)])[found.end() :]
        is_inline = bool(_INLINE_HANDLER.search(re.split(r"\.(?:then|catch|done)\b", rest)[0]))
        own = segments(re.sub(r"^[A-Z]+ ", "", key))
        groups = [group for group in groups if group[0] >= call.line]
        address = None if own is None else (*(segment for _, prefix in groups for segment in prefix), *own)
        if is_grouping and is_inline and own:
            groups.append((end, own))
        is_resource = "resource" in call.name.lower()
        if not (is_inline or is_resource or re.match(r"\s*(?:,|=>|\)\s*\.\w+\()", rest)):
            continue
        if (
            is_routing
            and address is not None
            and call.receiver not in ("$", "jQuery")
            and not _is_lookup(call.name, key, path)
        ):
            methods = methods_in(f"{call.name}( {key[:7]} {rest if not is_inline else ''}")
            name = " ".join([*sorted(methods), "/" + key.rpartition(" ")[2].lstrip("/^")])
            names = frozenset(() if is_inline else _names_in(rest))
            yield Listener(Place(path, call.line, end, call.line, name), key, address, methods, names, is_inline)
        if is_listening and key and "/" not in key[:1]:
            place = Place(path, call.line, end, call.line, f'{call.name}("{key}")')
            yield Listener(place, key, None, frozenset(), frozenset(), is_inline)


def _names_in(arguments: str) -> list[str]:
    return [*(string[2] for string in _STRING.finditer(arguments)), *re.findall(r"\bas: :(\w+)", arguments)]


def _is_lookup(call: str, key: str, path: str) -> bool:
    """`get("name", default)` reads a map. Only Rails leaves the slash out of such a route."""
    return call.upper() in (*METHODS, "MATCH", "ALL") and key != "" and "/" not in key and not path.endswith(".rb")


def statement_end(lines: list[str], first: int) -> int:
    """By indentation, which holds in every language: the deeper lines that follow, and the one that closes them."""
    depth, last = _indent(lines[first - 1]), first
    for number in range(first + 1, len(lines) + 1):
        if not (text := lines[number - 1].strip()):
            continue
        if _indent(lines[number - 1]) <= depth:
            return number if last > first and _CLOSING.match(text) else last
        last = number
    return last


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _by_path(index: Snapshot, path: str) -> Iterator[Listener]:
    """Next, Nuxt, SvelteKit and the like: a function named for its method, or the default export under `api/`."""
    if not (found := _ROUTED_FILE.search(path)):
        return
    key = re.sub(r"\([^/]*\)/|\.(?:get|post|put|patch|delete)$", "", found[1])
    if (address := segments(key)) is None:
        return
    outline = index.outline(path)
    handlers = [definition for definition in outline.definitions if definition.name in METHODS]
    for definition in handlers:
        place = place_of(Symbol(path, definition))
        yield Listener(place, key, address, frozenset({definition.name}), frozenset(), True)
    if not handlers and address[:1] == ("api",) and "export default" in index.source(path):
        default = [Symbol(path, own) for own in outline.definitions if own.name == outline.default_export]
        methods = frozenset({found[1].rpartition(".")[2].upper()}).intersection(METHODS)
        place = place_of(default[0]) if default else Place(path, 1, len(index.lines(path)), 1, f"/{key}")
        yield Listener(place, key, address, methods, frozenset(), True)
