"""Cutting a source file into the pieces that get a lead each: its functions, and the top level of a script."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from outrider.base.text import shorten
from outrider.discover.evidence import squeezed
from outrider.discover.inquiry import Code
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS, Definition
from outrider.index.graph.scope import Scope
from outrider.index.locations import Location
from outrider.index.syntax import line, text
from outrider.proof.testcode import INLINE_TESTS
from outrider.researchers.hunt.leads.bodies import has_body

WORD = re.compile(r"[^\W\d]\w*")
CONDITION = re.compile(r"\b(?:if|elif|elsif|elseif|unless|guard)\b")
_FUNCTION_VALUE = re.compile(r"=>|\bfunction\b|\bfunc\(")
_SCRIPT_FAMILIES = ("python", "javascript", "ruby", "php", "lua", "bash", "elixir", "swift")
_FEWEST_STATEMENTS = 3  # beside functions; fewer only start them
_FEWEST_TELLING_CHARACTERS = 12


@dataclass(frozen=True, eq=False)
class Function:
    path: str
    family: str  # of languages
    definition: Definition  # it has no name for the top level of a script
    written: dict[int, str]  # its lines, by number
    bare: dict[int, str]  # those that hold code, without their comments and with their strings emptied

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def qualified_name(self) -> str:
        return self.definition.qualified_name

    @property
    def start(self) -> int:
        return self.definition.start

    @property
    def end(self) -> int:
        return self.definition.end

    @property
    def place(self) -> Location:
        return Location(self.path, self.start, self.end, self.qualified_name)

    @property
    def label(self) -> str:
        return f"`{self.qualified_name}` in {self.path}" if self.name else self.path

    @cached_property
    def text(self) -> str:
        return "\n".join(self.bare.values())

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(self.text))

    @cached_property
    def statements(self) -> dict[str, int]:
        """The lines of its body that are long enough to be known again elsewhere, squeezed, each with its number."""
        lines = {squeezed(self.written[number]): number for number in self.bare if number > self.header_end}
        return {key: number for key, number in lines.items() if is_telling(key)}

    @cached_property
    def header_end(self) -> int:
        """The line on which its parameters end."""
        depth = 0
        for number, bare in self.bare.items():
            if self.name and number >= self.definition.line:
                depth += bare.count("(") - bare.count(")")
                if depth <= 0 or bare.rstrip().endswith("{"):
                    return min(number, self.end - 1)
        return self.start - 1

    def likeness(self, other: "Function") -> float:
        """The share of their words that both have."""
        return len(self.words & other.words) / max(1, len(self.words | other.words))


def is_telling(key: str) -> bool:
    return len(key) >= _FEWEST_TELLING_CHARACTERS


def quoted(written: str) -> str:
    return f"`{shorten(written, 120)}`"


def functions_of(code: Code, path: str, tests: set[int]) -> list[Function]:
    """In order. `tests` are the lines of its inline tests."""
    scope = Scope(code.index, path)
    written, bare = code.index.lines(path), scope.code.text.split("\n")

    def cut(definition: Definition) -> Function:
        numbers = range(definition.start, min(definition.end, len(written), len(bare)) + 1)
        with_code = {number: bare[number - 1] for number in numbers if bare[number - 1].strip('" \t\r')}
        return Function(path, scope.family, definition, {number: written[number - 1] for number in numbers}, with_code)

    outermost = list(_outermost(scope))
    own = (cut(definition) for definition in outermost if definition.line not in tests)
    found = [function for function in own if function.bare and has_body(scope, function.definition)]
    if scope.family in _SCRIPT_FAMILIES and (script := _top_level(scope, outermost, tests)):
        found.append(cut(script))
    return sorted((function for function in found if function.bare), key=lambda function: function.start)


def inline_tests(code: Code, path: str) -> set[int]:
    """The lines of the tests in a file that also has code."""
    pattern = INLINE_TESTS.get(code.index.files[path].language)
    if not pattern or "test" not in code.index.source(path).lower():
        return set()
    tree, found = code.tree(path), set[int]()
    for first in [*tree.root.children, *tree.find("attribute_item")]:
        if pattern.match(text(first)):
            last = first
            while last.type.endswith(("attribute_item", "comment")) and last.next_named_sibling:
                last = last.next_named_sibling
            found.update(range(line(first), tree.place(last).end + 1))
    return found


def _outermost(scope: Scope) -> Iterator[Definition]:
    taken_until = 0
    for definition in scope.outline.definitions:
        if definition.start > taken_until and (definition.kind in CALLABLE_KINDS or _wraps_function(scope, definition)):
            taken_until = definition.end
            yield definition


def _wraps_function(scope: Scope, value: Definition) -> bool:
    """As `const load = memoize(() => {…})` does, whose function the index does not list."""
    if value.kind not in VALUE_KINDS or scope.family not in ("javascript", "go"):
        return False
    source = scope.code.text[scope.code.offset(value.line) : scope.code.offset(value.end + 1)]
    return bool(_FUNCTION_VALUE.search(source.partition(" =")[2])) and not any(
        inner.kind in CALLABLE_KINDS and value.start <= inner.line <= value.end for inner in scope.outline.definitions
    )


def _top_level(scope: Scope, functions: list[Definition], tests: set[int]) -> Definition | None:
    """Of the stretches between functions, the one with the most statements."""
    last = scope.code.line_at(len(scope.code.text.rstrip()))
    if scope.family == "bash":
        declaring = set[int]()
        acting = {number for number in range(1, last + 1) if scope.code.line(number).strip()}
    else:
        declaring = {number for named in scope.outline.definitions for number in range(named.start, named.end + 1)}
        acting = {call.line for call in scope.calls}
    if scope.family == "javascript":  # `module.exports = function () {…}` has no name, and so is no definition
        acting |= {number for number in range(1, last + 1) if _FUNCTION_VALUE.search(scope.code.line(number))}
    acting -= declaring | scope.import_lines | tests
    starts = [1, *(function.end + 1 for function in functions)]
    ends = [*(function.start - 1 for function in functions), last]
    stretches = [range(start, end + 1) for start, end in zip(starts, ends, strict=True)]
    best = max(stretches, key=lambda stretch: len(acting.intersection(stretch)))
    if len(acting.intersection(best)) < (_FEWEST_STATEMENTS if functions else 1):
        return None
    filled = [number for number in best if scope.code.line(number).strip()]
    return Definition("", "function", filled[0] if functions else 1, filled[-1], filled[0])
