"""The type that a block of methods implements, where no definition's bases say so."""

from collections.abc import Iterator

from outrider.base.patterns import lazy
from outrider.index.facts import Definition
from outrider.index.graph.declarations import return_type
from outrider.index.graph.scope import Scope
from outrider.index.graph.written_types import TYPE_ARGUMENTS, TYPE_NAME, WrittenType, type_at

_LONGEST_HEAD = 400
_RUST_IMPL = rf"\bimpl\s*(?:{TYPE_ARGUMENTS})?\s*({TYPE_NAME})(?:{TYPE_ARGUMENTS})?\s+for\s+"
_HEADS = {
    "rust": lazy(rf"{_RUST_IMPL}[^{{}};]*$"),
    # An anonymous class of Java, Scala or Kotlin.
    "jvm": lazy(rf"\b(?:new|object ?:) ({TYPE_NAME})(?:{TYPE_ARGUMENTS})?(?:\([^{{}};]*\))?\s*$"),
    "php": lazy(rf"\bnew class(?:\([^{{}};]*\))? (?:extends|implements) ({TYPE_NAME})[^{{}};]*$"),
    "javascript": lazy(rf"(?:\w: |\bclass (?:extends|implements) )({TYPE_NAME})(?:{TYPE_ARGUMENTS})?(?: =)?\s*$"),
}
_ANY_RUST_IMPL = lazy(_RUST_IMPL)
_ASSERTED = lazy(r"\} (?:satisfies|as) ")


def block_base(scope: Scope, method: Definition) -> WrittenType | None:
    """For a method in a Rust `impl`, an anonymous class or a typed object."""
    if not (head := _HEADS.get(scope.family)):
        return None
    code = scope.code
    start, end = code.offset(method.line), code.offset(method.line + 1)
    block = code.block(min(code.occurrences(method.name, start, end), default=start))
    if match := head.search(code.text, max(0, block.start - _LONGEST_HEAD), block.start):
        return type_at(code.text, match.start(1))[0]
    if scope.family != "javascript":
        return None
    if asserted := _ASSERTED.match(code.text, block.stop):
        return type_at(code.text, asserted.end())[0]
    maker = scope.parent(method)
    is_returned = code.text.endswith(("return ", "=> ("), 0, block.start)
    return return_type(code, scope.dialect, maker) if maker and is_returned else None


def rust_implementations(scope: Scope) -> Iterator[tuple[WrittenType, WrittenType, int]]:
    """The trait, the type and the line of each `impl Trait for Type`."""
    text = scope.code.text
    for match in _ANY_RUST_IMPL.finditer(text):
        trait, target = type_at(text, match.start(1))[0], type_at(text, match.end())[0]
        if trait and target:
            yield trait, target, scope.code.line_at(match.start())
