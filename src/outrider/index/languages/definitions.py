"""Builds definitions from the query's matches. What encloses what is worked out from positions."""

from typing import cast

from msgspec.structs import replace
from tree_sitter import Node

from outrider.base.text import shorten
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS, Definition, Kind
from outrider.index.languages import wording
from outrider.index.languages.declarators import declared_name
from outrider.index.languages.grammar import KINDS, Captures, Matches, Pattern, text_of
from outrider.index.languages.preambles import Preambles

_NAME_WIDTH = 120
_HAS_LOCALS = CALLABLE_KINDS | VALUE_KINDS | {"scope"}
_HAS_METHODS = frozenset({"class", "struct", "interface", "trait", "enum", "type", "extension"})
_DETAILS = ("base", "docstring")

# Start, negated end, the pattern's rank, a serial number, role, pattern, captures: sorts outer before inner.
_Found = tuple[int, int, int, int, str, Pattern, Captures]


class _Container:
    """A stretch of the source that may hold definitions."""

    __slots__ = ("end", "has_docstring", "has_locals", "has_methods", "index", "last_member", "name", "start")

    def __init__(self, start: int, end: int, role: str, name: str = "", index: int | None = None) -> None:
        self.start = start
        self.end = end
        self.name = name
        self.index = index  # of its own definition, if it has one
        self.has_locals = role in _HAS_LOCALS
        self.has_methods = role in _HAS_METHODS
        self.has_docstring = False
        self.last_member: int | None = None


def read_definitions(matches: Matches, preambles: Preambles, source: bytes) -> tuple[Definition, ...]:
    return _Reader(preambles, source).read(_in_source_order(matches))


def _in_source_order(matches: Matches) -> list[_Found]:
    found: list[_Found] = []
    for role in (*KINDS, "extension", "scope", "skip", *_DETAILS):
        for pattern in matches.patterns(role):
            for captures in pattern.matches:
                start, end = captures[role][0].byte_range
                found.append((start, -end, pattern.rank, len(found), role, pattern, captures))
    found.sort()
    return found


class _Reader:
    def __init__(self, preambles: Preambles, source: bytes) -> None:
        self._preambles = preambles
        self._source = source
        self._definitions: list[Definition] = []
        self._names_taken: set[int] = set()
        self._extension_bases: list[tuple[str, str]] = []

    def read(self, found: list[_Found]) -> tuple[Definition, ...]:
        containers = [_Container(-1, len(self._source) + 1, "file")]
        for start, negated_end, _, _, role, pattern, captures in found:
            while containers[-1].end <= start:
                containers.pop()
            outer = containers[-1]
            if outer.start == start and outer.end == -negated_end and outer.index is not None:
                # A node is one definition, unless it declares several variables.
                if role in VALUE_KINDS and self._definitions[outer.index].kind in VALUE_KINDS:
                    self._define(role, pattern, captures, containers[-2])
            elif role in VALUE_KINDS and outer.has_locals:
                continue
            elif role == "base":
                self._add_base(captures[role][0], outer)
            elif role == "docstring":
                self._add_docstring(self._source[start:-negated_end], outer)
            elif role == "scope":
                containers.append(_Container(start, -negated_end, role, outer.name))
            elif role == "extension":
                name = wording.bare_name(text_of(captures["name"][0], self._source))
                self._preambles.claim(captures[role][0], start)
                containers.append(_Container(start, -negated_end, role, name))
            elif container := self._define(role, pattern, captures, outer):
                containers.append(container)
        self._apply_extension_bases()
        return tuple(sorted(self._definitions, key=lambda definition: definition.start))

    def _define(self, role: str, pattern: Pattern, captures: Captures, outer: _Container) -> _Container | None:
        """Record one definition, and give the container for its members."""
        node = captures[role][0]
        name_node = captures["name"][0]
        if "declarator" in pattern.settings:
            name_node, is_function = declared_name(name_node)
            if is_function and role in VALUE_KINDS:
                self._preambles.claim(node, node.start_byte)  # a prototype defines nothing, but has documentation
                return None
        name_start = name_node.start_byte
        if name_start in self._names_taken:
            return None
        self._names_taken.add(name_start)
        owner, name = self._owner_and_name(name_node, pattern, captures)
        if role == "skip" or not name or name == "_":
            return None

        line = name_node.start_point[0] + 1
        preamble = self._preambles.claim(node, name_start)
        value = captures.get("value")
        definition = Definition(
            name,
            _kind(role, name, is_member=outer.has_methods or bool(owner)),
            preamble.start if preamble else node.start_point[0] + 1,
            max(line, self._last_line(node)),
            line,
            owner or outer.name,
            wording.summary(preamble.comments) if preamble and preamble.comments else "",
            wording.literal(self._source[value[0].start_byte : value[0].end_byte]) if value else "",
            (),
            preamble.decorators if preamble else (),
        )
        if not ("clause" in pattern.settings and self._continue_last_member(definition, outer)):
            outer.last_member = len(self._definitions)
            self._definitions.append(definition)
        if "leaf" in pattern.settings:
            return None
        return _Container(*node.byte_range, role, name, outer.last_member)

    def _owner_and_name(self, name_node: Node, pattern: Pattern, captures: Captures) -> tuple[str, str]:
        name = text_of(name_node, self._source)
        owner = wording.bare_name(text_of(captures["owner"][0], self._source)) if "owner" in captures else ""
        if "name_prefix" in captures:
            name = f"{text_of(captures['name_prefix'][0], self._source)} {wording.unquoted(name)}"
        if name.isidentifier():
            return owner, name
        if "qualified" in pattern.settings:
            owner, name = wording.split_path(name)
        return owner, shorten(wording.unquoted(name), _NAME_WIDTH)

    def _last_line(self, node: Node) -> int:
        """Some grammars let a node run on over the white space after it."""
        row, end = node.end_point[0], node.end_byte
        while end and self._source[end - 1] in b" \t\r\n\f":
            end -= 1
            row -= self._source[end] == ord("\n")
        return row + 1

    def _continue_last_member(self, clause: Definition, outer: _Container) -> bool:
        if outer.last_member is None:
            return False
        last = self._definitions[outer.last_member]
        if last.name != clause.name or last.kind not in CALLABLE_KINDS:
            return False
        self._definitions[outer.last_member] = replace(
            clause,
            start=last.start,
            end=max(last.end, clause.end),
            line=last.line,
            doc=last.doc or clause.doc,
            decorators=last.decorators,
        )
        return True

    def _add_base(self, node: Node, outer: _Container) -> None:
        base = wording.without_type_arguments(text_of(node, self._source))
        if not base or outer.has_locals:
            return
        if outer.index is not None:
            self._extend(outer.index, base)
        elif outer.has_methods:
            self._extension_bases.append((outer.name, base))

    def _apply_extension_bases(self) -> None:
        if self._extension_bases:
            types = {item.name: index for index, item in enumerate(self._definitions) if item.kind in _HAS_METHODS}
            for name, base in self._extension_bases:
                if name in types:
                    self._extend(types[name], base)

    def _extend(self, index: int, base: str) -> None:
        definition = self._definitions[index]
        if base not in definition.bases:
            self._definitions[index] = replace(definition, bases=(*definition.bases, base))

    def _add_docstring(self, docstring: bytes, outer: _Container) -> None:
        # After a member, a string describes that member.
        if outer.index is not None and outer.last_member is None and not outer.has_docstring:
            self._definitions[outer.index] = replace(self._definitions[outer.index], doc=wording.summary(docstring))
            outer.has_docstring = True


def _kind(role: str, name: str, *, is_member: bool) -> Kind:
    if role == "function" and is_member:
        return "method"
    if role == "variable" and name.isupper() and len(name) > 1:
        return "constant"
    return cast(Kind, role)
