"""One file's definitions and imports, arranged for looking names up."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from outrider.index.facts import CALLABLE_KINDS, Call, Definition, Outline
from outrider.index.graph.code import Code
from outrider.index.graph.dialects import DIALECTS, PLAIN_TEXT
from outrider.index.graph.exports import renamed_exports
from outrider.index.snapshot import Snapshot


class Binding(NamedTuple):
    """An import and where it leads."""

    target: str  # "" if outside the repository
    member: str
    line: int


class Scope:
    def __init__(self, index: Snapshot, path: str) -> None:
        self._index, self.path = index, path
        file = index.files[path]
        self.role, self.dialect = file.role, DIALECTS.get(file.language, PLAIN_TEXT)
        self.language = file.language
        self.family = self.dialect.family
        self._around: dict[int, list[Definition]] = {}

    @cached_property
    def outline(self) -> Outline:
        return self._index.outline(self.path)

    @cached_property
    def code(self) -> Code:
        return Code(self._index.code(self.path), self.dialect)

    @cached_property
    def named(self) -> dict[str, list[Definition]]:
        named: dict[str, list[Definition]] = {}
        for definition in self.outline.definitions:
            named.setdefault(definition.name, []).append(definition)
        return named

    @cached_property
    def unit(self) -> str:
        row = self._index.db.execute("SELECT unit FROM units WHERE path = ?", (self.path,)).fetchone()
        return row[0] if row else ""

    @cached_property
    def bindings(self) -> dict[str, list[Binding]]:
        """By the name that they bind; those that bring in all of a module's names are under `*`."""
        rows = self._index.db.execute("SELECT position, target, member, alias FROM links WHERE path = ?", (self.path,))
        links = {row[0]: row[1:] for row in rows}
        bindings: dict[str, list[Binding]] = {}
        for position, statement in enumerate(self.outline.imports):
            target, member, alias = links.get(position) or ("", statement.name, statement.alias)
            if not target and not alias and self.family == "go":
                alias = statement.module.rpartition("/")[2]
            if name := "*" if member.endswith("*") else alias:
                bindings.setdefault(name, []).append(Binding(target, member, statement.line))
        return bindings

    @cached_property
    def import_lines(self) -> set[int]:
        return {
            line
            for first in {statement.line for statement in self.outline.imports}
            for line in self.code.statement(first)
        }

    @cached_property
    def unbound_targets(self) -> set[str]:
        """What it imports for the side effects alone."""
        query = "SELECT target FROM links WHERE path = ? AND alias = '' AND member = ''"
        return {target for (target,) in self._index.db.execute(query, (self.path,))}

    @cached_property
    def offered_names(self) -> set[str]:
        """The names that other files can take from it."""
        names = {name for name in self.named if any(definition.kind != "module" for definition in self.free(name))}
        return names | self.renamed_exports.keys()

    @cached_property
    def renamed_exports(self) -> dict[str, str]:
        """The names that it has in the file, by those that importers ask for, such as `default`."""
        if self.family != "javascript":
            return {}
        names = renamed_exports(self.code.text)
        if not any(definition.kind != "variable" for definition in self.named.get(names.get("default", ""), ())):
            names.pop("default", None)  # `export default createStore(importedReducer)` is something new
        return names | {"default": self.outline.default_export} if self.outline.default_export else names

    def exported_as(self, name: str) -> set[str]:
        """What importers may ask for to get this name."""
        return {name, *(outer for outer, inner in self.renamed_exports.items() if inner == name)}

    @cached_property
    def declares_this(self) -> bool:
        """As TypeScript's `function (this: Shop)` does."""
        return self.family == "javascript" and "this: " in self._index.source(self.path)

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.code.text))

    @cached_property
    def methods(self) -> list[Definition]:
        return [definition for definition in self.outline.definitions if definition.kind == "method"]

    @property
    def calls(self) -> tuple[Call, ...]:
        return self._index.calls(self.path)

    def calls_on(self, line: int) -> tuple[Call, ...]:
        calls, key = self.calls, attrgetter("line")
        return calls[bisect_left(calls, line, key=key) : bisect_right(calls, line, key=key)]

    @property
    def lines(self) -> list[str]:
        return self._index.lines(self.path)

    def may_declare(self, name: str, first: int, last: int) -> bool:
        """A test that spares building `code`: a name that is only ever called or dotted is not being declared."""
        if "code" in vars(self):
            return True
        text = "\n".join(self.lines[first - 1 : last])
        return text.count(name) > text.count(f"{name}.") + text.count(f"{name}(")

    def around(self, line: int) -> list[Definition]:
        """The definitions that hold this line, innermost first."""
        if line not in self._around:
            starts, furthest_ends = self._extents
            near = self.outline.definitions[bisect_left(furthest_ends, line) : bisect_right(starts, line)]
            self._around[line] = [definition for definition in reversed(near) if line <= definition.end]
        return self._around[line]

    def functions_around(self, line: int) -> list[Definition]:
        return [definition for definition in self.around(line) if definition.kind in CALLABLE_KINDS]

    def parent(self, definition: Definition) -> Definition | None:
        """The definition that it is written in. A Go method or one in a Rust `impl` has an owner, but not as parent."""
        for holders in (self.named.get(definition.owner, ()), self._modules):
            for holder in reversed(holders):
                if holder.start <= definition.start and definition.end <= holder.end and holder != definition:
                    return holder
        return None

    def is_detached(self, definition: Definition) -> bool:
        """Whether it is written outside of its owner."""
        return bool(definition.owner) and not ((parent := self.parent(definition)) and parent.name == definition.owner)

    def inside(self, holder: Definition | None, name: str) -> list[Definition]:
        """The definitions of this name directly in `holder`, or at the top of the file."""
        owners = ("", holder.name) if holder else ("",)
        return [
            definition
            for definition in self.named.get(name, ())
            if definition.owner in owners and self.parent(definition) == holder and not self._is_title(definition)
        ]

    def at_top(self, name: str, line: int) -> list[Definition]:
        """Those at the top of the file that the bare name can mean. `exports.f = …` makes no variable `f`."""
        found = self.inside(None, name)
        if self.family != "javascript" or not found:
            return found
        exported = re.compile(rf"\s*(?:module\.)?exports\.{re.escape(name)}\s*=")

        def is_a_variable(definition: Definition) -> bool:
            head = "".join(self.lines[definition.line - 1 : definition.line])
            names_itself = f"function {name}" in head or f"class {name}" in head
            return not exported.match(head) or (names_itself and definition.line <= line <= definition.end)

        return list(filter(is_a_variable, found))

    def free(self, name: str) -> list[Definition]:
        """The definitions of this name that are in no type or function, though maybe in a namespace."""
        return [
            definition
            for definition in self.named.get(name, ())
            if not definition.owner or self._is_in_module(definition)
        ]

    def qualifiers(self, definition: Definition) -> list[str]:
        """The names of what holds it, outermost first."""
        parent = self.parent(definition)
        names = [*self.qualifiers(parent), *split_name(parent.name)] if parent and parent.line < definition.line else []
        return [*names, definition.owner] if definition.owner and definition.owner not in names[-1:] else names

    def _is_title(self, definition: Definition) -> bool:
        """`it("parse", …)` is listed as a function, but must not hide the `parse` that it tests."""
        if self.role != "test" or definition.kind not in CALLABLE_KINDS or self.family not in ("javascript", "ruby"):
            return False
        head = "".join(self.lines[definition.line - 1 : definition.line])
        title = rf"['\"`]{re.escape(definition.name)}['\"`](?!:)"
        return bool(re.match(rf"\s*(?:(?:it|test|specify|scenario)\b.*?)?{title}", head))

    def _is_in_module(self, definition: Definition) -> bool:
        if self.is_detached(definition):
            return definition.kind in ("module", "class")  # as in `defmodule Shop.Store` or `class Shop::Store`
        return (parent := self.parent(definition)) is not None and parent.kind == "module"

    @cached_property
    def _extents(self) -> tuple[list[int], list[int]]:
        definitions = self.outline.definitions
        return [definition.start for definition in definitions], list(
            accumulate([definition.end for definition in definitions], max)
        )

    @cached_property
    def _modules(self) -> list[Definition]:
        return [definition for definition in self.outline.definitions if definition.kind == "module"]


def split_name(text: str) -> list[str]:
    for separator in ("::", "?->", "->", "?.", "!.", "&.", "\\"):
        text = text.replace(separator, ".")
    return [part for part in text.split(".") if part]
