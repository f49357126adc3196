"""Putting a statement that fails at the start of a function."""

import secrets
from collections.abc import Iterable

from tree_sitter import Node

from outrider.base.text import decode
from outrider.ecosystems.table import ECOSYSTEMS
from outrider.index.languages import language_of
from outrider.index.syntax import FUNCTIONS, Tree, field, parts
from outrider.proof.essence import is_prose

TRAPS = {language: trap for ecosystem in ECOSYSTEMS for language, trap in ecosystem.traps.items()}
DISARMED, ARMED, ARMED_AT_IMPORT_TOO = 0, 1, 2

_HOLDING_NO_STATEMENT = ("lambda", "closure_expression")
_OTHER_FUNCTIONS = ("generator_function", "constructor_declaration", "method", "singleton_method")
_FUNCTIONS = tuple(kind for kind in (*FUNCTIONS, *_OTHER_FUNCTIONS) if kind not in _HOLDING_NO_STATEMENT)
_MUST_STAY_FIRST = ("explicit_constructor_invocation",)

Insertion = tuple[int, bytes]  # at which byte


class Trap:
    """Its word stands nowhere in the source, so a test that only reads the source can't repeat it."""

    def __init__(self) -> None:
        self._first, self._second = "outrider-trap-", secrets.token_hex(6)
        self.word = self._first + self._second

    def statement(self, language: str, armed: int) -> str:
        return (
            TRAPS[language].replace("FIRST", self._first).replace("SECOND", self._second).replace("ARMED", str(armed))
        )

    def set_in(self, path: str, data: bytes, line: int, is_armed: bool = True) -> bytes | None:
        """None if that line is in no function, or the language has no trap."""
        language, source = language_of(path, data[:200]), decode(data)
        if language not in TRAPS:
            return None
        function = function_at(functions_in(Tree.of(path, language, source)), line)
        if not function or not (body := body_of(function)):
            return None
        statement, code = self.statement(language, ARMED if is_armed else DISARMED), source.encode()
        return inserted(code, at_the_start(code, body, statement))


def functions_in(tree: Tree) -> list[Node]:
    """Those that can hold a statement."""
    return [node for node in tree.find(*_FUNCTIONS) if body_of(node)]


def function_at(functions: list[Node], line: int) -> Node | None:
    """The innermost that is more than a part of that line. Its decorators belong to it."""
    around = [node for node in functions if with_decorators(node).start_point[0] < line <= node.end_point[0] + 1]
    inside = [node for node in around[1:] if node.start_point[0] + 1 < line]
    return [around[0], *inside][-1] if around else None


def with_decorators(function: Node) -> Node:
    return function.parent if function.parent and function.parent.type == "decorated_definition" else function


def body_of(function: Node) -> Node | None:
    """Kotlin has its block one step further down, and nothing that takes a trap where there is none."""
    wrapped = (inner for part in parts(function) if part.type == "function_body" for inner in parts(part))
    return field(function, "body") or next((inner for inner in wrapped if inner.type == "block"), None)


def at_the_start(code: bytes, body: Node, statement: str) -> list[Insertion]:
    """A docstring stays first, as it may hold the function's tests."""
    written = statement.encode()
    if body.children and body.children[0].type == "{" and body.type != "object":
        kept = [part for part in parts(body)[:1] if part.type in _MUST_STAY_FIRST]
        return [(kept[0].end_byte if kept else body.start_byte + 1, b"\n" + written + b"\n")]
    if body.parent and body.parent.type == "arrow_function":
        return [(body.start_byte, b"{ %s return " % written), (body.end_byte, b" }")]
    first = next((part for part in parts(body) if not is_prose(part)), body)
    indent = code[: first.start_byte].rpartition(b"\n")[2]
    return [(first.start_byte, written + (b"; " if indent.strip() else b"\n" + indent))]


def inserted(code: bytes, insertions: Iterable[Insertion]) -> bytes:
    for at, addition in sorted(insertions, reverse=True):
        code = code[:at] + addition + code[at:]
    return code
