"""The tests in a file, as its syntax tree shows them."""

import re
from collections.abc import Collection
from typing import NamedTuple

from tree_sitter import Node

from outrider.base.text import decode
from outrider.index.syntax import Tree, field, marks_before, parts, text
from outrider.proof.essence import parsed
from outrider.proof.traps import body_of, functions_in, with_decorators

_CALLS = ("it", "test", "specify")
_MARKED_AS_A_TEST = re.compile(r"(#\[(\w+::)?test|@(Parameterized)?Test|#\[Test)\b")


class WrittenTest(NamedTuple):
    name: str
    end_of_name: int
    whole: Node
    body: Node
    context: str  # its first parameter

    @property
    def start(self) -> int:
        """With its attributes and comments."""
        return [self.whole, *marks_before(self.whole)][-1].start_byte


def tests_in(tree: Tree) -> list[WrittenTest]:
    found = [*map(_as_a_function, functions_in(tree)), *map(_as_a_call, tree.find("call_expression", "call"))]
    return sorted(filter(None, found), key=lambda test: test.whole.start_byte)


def without_tests(path: str, data: bytes, names: Collection[str]) -> bytes | None:
    """None unless each of them is found."""
    tree, code = parsed(path, data), decode(data).encode()
    tests = [test for test in tests_in(tree) if test.name in names] if tree else []
    for test in reversed(tests):
        code = code[: test.start].rstrip() + code[test.whole.end_byte :]
    return code if {test.name for test in tests} == set(names) else None


def _as_a_function(function: Node) -> WrittenTest | None:
    name, body, whole = field(function, "name"), body_of(function), with_decorators(function)
    if not name or not body or (written := text(name)) == "TestMain":
        return None
    marks = [*marks_before(whole), *(part for part in parts(function) if part.end_byte <= name.start_byte)]
    if not written.lower().startswith("test") and not any(_MARKED_AS_A_TEST.search(text(mark)) for mark in marks):
        return None
    first = next(iter(parts(field(function, "parameters"))), None)
    return WrittenTest(
        written.strip("`"), name.end_byte - written.endswith("`"), whole, body, text(field(first, "name"))
    )


def _as_a_call(call: Node) -> WrittenTest | None:
    """As in `it("adds", () => {…})` and `it "adds" do … end`."""
    arguments = parts(field(call, "arguments"))
    if text(field(call, "function") or field(call, "method")) not in _CALLS or field(call, "receiver") or not arguments:
        return None
    title, bodies = arguments[0], (field(holder, "body") for holder in (field(call, "block"), *arguments[1:]))
    if "string" not in title.type or not (body := next(filter(None, bodies), None)):
        return None
    whole = call.parent if call.parent and call.parent.type == "expression_statement" else call
    return WrittenTest(text(title)[1:-1], title.end_byte - 1, whole, body, "")
