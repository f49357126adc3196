"""Putting a statement that fails at the start of a function."""

import secrets

from tree_sitter import Node

from outrider.base.text import decode
from outrider.ecosystems.table import ECOSYSTEMS
from outrider.index.languages import language_of
from outrider.index.syntax import FUNCTIONS, Tree, field, parts

_STATEMENTS = {language: trap for ecosystem in ECOSYSTEMS for language, trap in ecosystem.traps.items()}
_HOLDING_NO_STATEMENT = ("lambda", "closure_expression")
_OTHER_FUNCTIONS = ("generator_function", "constructor_declaration", "method", "singleton_method")
_FUNCTIONS = tuple(kind for kind in (*FUNCTIONS, *_OTHER_FUNCTIONS) if kind not in _HOLDING_NO_STATEMENT)
_MUST_STAY_FIRST = ("explicit_constructor_invocation",)


class Trap:
    """Its word stands nowhere in the source, so a test that only reads the source can't repeat it."""

    def __init__(self) -> None:
        self._first, self._second = "outrider-trap-", secrets.token_hex(6)
        self.word = self._first + self._second

    def set_in(self, path: str, data: bytes, line: int, is_armed: bool = True) -> bytes | None:
        """None if that line is in no function, or the language has no trap."""
        language, source = language_of(path, data[:200]), decode(data)
        if language not in _STATEMENTS or not (body := _body_around(Tree.of(path, language, source), line)):
            return None
        written = _STATEMENTS[language].replace("FIRST", self._first).replace("SECOND", self._second)
        statement, code = written.replace("ARMED", "1" if is_armed else "0").encode(), source.encode()
        if body.children and body.children[0].type == "{" and body.type != "object":
            kept = [part for part in parts(body)[:1] if part.type in _MUST_STAY_FIRST]
            at = kept[0].end_byte if kept else body.start_byte + 1
            return code[:at] + b"\n" + statement + b"\n" + code[at:]
        before, inside, after = code[: body.start_byte], code[body.start_byte : body.end_byte], code[body.end_byte :]
        if body.parent and body.parent.type == "arrow_function":
            return b"%s{ %s return %s }%s" % (before, statement, inside, after)
        indent = before.rpartition(b"\n")[2]
        return before + statement + (b"; " if indent.strip() else b"\n" + indent) + inside + after


def _body_around(tree: Tree, line: int) -> Node | None:
    """Of the innermost function that is more than a part of that line."""
    functions = [node for node in tree.find(*_FUNCTIONS) if _body_of(node)]
    around = [node for node in functions if node.start_point[0] < line <= node.end_point[0] + 1]
    inside = [node for node in around[1:] if node.start_point[0] + 1 < line]
    return _body_of([around[0], *inside][-1]) if around else None


def _body_of(function: Node) -> Node | None:
    """Kotlin has its block one step further down, and nothing that takes a trap where there is none."""
    wrapped = (inner for part in parts(function) if part.type == "function_body" for inner in parts(part))
    return field(function, "body") or next((inner for inner in wrapped if inner.type == "block"), None)
