"""Where a variable gets its type or value, read from the text: the facts don't list local variables."""

import re
from typing import NamedTuple

from outrider.base.patterns import lazy
from outrider.index.facts import Definition
from outrider.index.graph.chains import ELEMENT, ITEM, Step, chain_at, receiver_at, typed
from outrider.index.graph.code import REACH, Code, past_brackets
from outrider.index.graph.dialects import Dialect
from outrider.index.graph.written_types import TYPE_ARGUMENTS, TYPE_NAME, WrittenType, type_at

_LONGEST_PATTERN = 400  # characters in the braces that unpack an object
_KEYWORDS = r"(?:let|const|var|val|mut|auto|local|readonly|private|public|protected|pub|pub\(\w+\)|static|final)"

_COLON = lazy(r"[?!]?: *")
_STARTS_DECLARATION = lazy(rf"(?:^|[(,|{{;]|\b{_KEYWORDS} )[ \t*.]*$")
_GO_SPACE = lazy(r"(?:, \w+)* +(?=[\w*\[]|\.\.\.|<-chan)")
_STARTS_GO_DECLARATION = lazy(r"(?:^|[(,]|\bvar)\s*$")
_TYPE_BEFORE = lazy(rf"(?<![\w.])({TYPE_NAME})(?:{TYPE_ARGUMENTS})?(?:\[\]|\.\.\.)*(?: const)?[?*& ]+$")
_ENDS_DECLARATOR = lazy(r" *(?:[;,):({\n]|=(?!=)|in |&&)")

_LOOP_BEFORE = lazy(rf"\bfor(?:each)? (?:await )?\(?(?:{_KEYWORDS}&* )*[(\[&]?(?P<earlier>(?:\(?\w+\)?, *)*)\(?$")
_LOOP_AFTER = lazy(r"(?P<later>(?:\)?, *\(?\w+)*)[)\]]* (?:in|of|:|:?= range) (?P<counted>enumerate\()?")
_PHP_LOOP = lazy(r"\bforeach ?\((.*) as (?:\$\w+ => )?&?$")
_TARGETS_BEFORE = lazy(
    rf"(?:^|[{{;]| = |\b(?P<keyword>{_KEYWORDS}) |\b(?:if|for|switch|while|try) \(?|\((?=\w*$))\s*"
    r"(?:(?:Some|Ok)\((?:ref |mut )*|[(\[]?(?P<earlier>(?:[\w.]+, *)*))$"
)
_TARGETS_AFTER = lazy(r"(?P<later>(?:, *[\w.]+)*)[)\]]? *(?P<sign>:|\|\||\?\?)?=(?![=>~])(?: [\w.]+ =(?= ))*")
_UNPACKED_BEFORE = lazy(r"\b(?:const|let|var) \{[^{}]*?(?:([\w$]+): )?$")
_UNPACKED_AFTER = lazy(r"(?!:)[^{}]*\} =")
_NAMED_AS = lazy(r"\b(?:with|except) (.*) as $")
_CALLBACK_BEFORE = lazy(r"(\w+)(?:\((?:async |function ?|move )*[(|]?| (?:do|\{) ?\|)&?$")
_CALLBACK_AFTER = lazy(r"(?P<later>, *\w+)*(?:\)? *(?:=>|-> )|\||\) ?\{)")
_BOUND_BEFORE = lazy(
    r"(?:\b(?:as|lambda|catch) \(?|\b(?:for|lambda) (?:(?! (?:in|of|range) )[\w, (])*"
    r"|\bfunction\b[\w *]*\((?:[^)]*, *)?"
    r"|(?:[({,=]|do|move) ?\|[\w, &(]*"
    r"|\b(?:let|const|var|val) (?:\w*[{\[(][^=]*)?)$"
)
_BOUND_AFTER = lazy(r"[\w, ]*\)? *=>|[\w, ]*\)? :?= ")
_ARROW_OR_COLON = lazy(r"\s*(?:->|:)(?: \w+ is )?")  # a type guard counts as giving the type that it tests for
_BEFORE_RESULT = {"go": lazy(r" (?!\{)"), "python": lazy(r" *->")}

_PRIMITIVES = frozenset({
    "str", "int", "float", "bool", "bytes", "dict", "list", "set", "tuple", "string", "number", "boolean", "usize",
    "frozenset", "type", "any", "unknown",
})  # fmt: skip
_NOT_TYPES = frozenset({
    "return", "new", "else", "case", "throw", "await", "in", "is", "as", "out",
    "ref", "yield", "delete", "goto", "echo", "assert", "instanceof",
})  # fmt: skip
_INFERRED = frozenset({"var", "auto", "const", "final", "static", "public", "private", "protected", "readonly"})
_FOLDS = frozenset({"reduce", "fold", "inject", "Aggregate"})


class Declaration(NamedTuple):
    """`steps` give the variable's value. Without them nothing is known of it."""

    line: int
    offset: int
    steps: tuple[Step, ...] = ()
    assigns: bool = False  # on its own line, the name may still mean an earlier variable
    is_new: bool = True  # False for an assignment that may be to a variable from further up


def declaration_at(code: Code, dialect: Dialect, name: str, offset: int, prefix: int = 0) -> Declaration | None:
    """What the `name` at `offset` declares, if anything. `prefix` is the length of a `self.` before it."""
    text, before, end = code.text, code.before(offset - prefix), offset + len(name)
    is_member = before.endswith((".", "->", "::")) and not before.endswith("...")
    if is_member or text.startswith((".", "->", "::", "["), end):
        return None
    bare = Declaration(code.line_at(offset), offset)
    if written := _written_type(text, dialect, before, end):
        return bare._replace(steps=tuple(typed(written)))
    if (steps := _looped(text, dialect, before, end)) is not None:
        return bare._replace(steps=tuple(steps))
    if assignment := _assignment(text, dialect, before, end, bare):
        return assignment
    if (steps := _handed(text, name, before, offset)) is not None:
        return bare._replace(steps=tuple(steps))
    is_lambda = dialect.family == "jvm" and re.compile(r"(?:, \w+)*\)? ->").match(text, end)
    return bare if is_lambda or _BOUND_BEFORE.search(before) or _BOUND_AFTER.match(text, end) else None


def _written_type(text: str, dialect: Dialect, before: str, end: int) -> WrittenType | None:
    if dialect.types == "name: Type":
        if (colon := _COLON.match(text, end)) and _STARTS_DECLARATION.search(before):
            written, after = type_at(text, colon.end())
            return written if written and _looks_like_type(written) and not text.startswith("(", after) else None
    elif dialect.types == "name Type":
        if (space := _GO_SPACE.match(text, end)) and _STARTS_GO_DECLARATION.search(before):
            return type_at(text, space.end())[0]
    elif dialect.types == "Type name" and _ENDS_DECLARATOR.match(text, end):
        match = _TYPE_BEFORE.search(before)
        if match and match[1] not in _INFERRED | _NOT_TYPES and not before.endswith((" * ", " & ", "&& ", " ? ")):
            return type_at(before, match.start())[0]
    return None


def _looks_like_type(written: WrittenType) -> bool:
    """Tells `name: Type` from an object's `key: value`."""
    last = written.parts[-1].lstrip("_")
    if last[:1].isalpha() or not last:
        return last in _PRIMITIVES or last[:1].isupper()
    return any(argument and _looks_like_type(argument) for argument in written.arguments)


def _looped(text: str, dialect: Dialect, before: str, end: int) -> list[Step] | None:
    """A loop's variable."""
    if dialect.family == "php" and (loop := _PHP_LOOP.search(before)):
        return _then(chain_at(loop[1], 0), ELEMENT)
    if not ((head := _LOOP_BEFORE.search(before)) and (tail := _LOOP_AFTER.match(text, end))):
        return None
    collection, place = chain_at(text, tail.end()), head["earlier"].count(",")
    if dialect.family == "go":
        return _then(collection, ELEMENT if place else ITEM)
    if tail["counted"]:
        return _then(collection, ITEM) if place == 1 and not tail["later"] else []
    return _then(collection, ITEM, *([str(place)] if place or tail["later"] else []))


def _assignment(text: str, dialect: Dialect, before: str, end: int, bare: Declaration) -> Declaration | None:
    if not ((tail := _TARGETS_AFTER.match(text, end)) and (head := _TARGETS_BEFORE.search(before))):
        return None
    is_in_call = head[0].startswith("(") and not head["keyword"] and tail["sign"] != ":"
    if (is_in_call and before[: head.start()].strip()) or (dialect.family == "python" and tail[0] == "="):
        return None  # a named argument
    steps, place = chain_at(text, tail.end()), (head["earlier"] or "").count(",")
    if place or tail["later"] or before.endswith("["):
        steps = _then(steps, str(place))
    is_new = bool(head["keyword"]) or tail["sign"] == ":" or (dialect.family == "go" and _is_in_var_block(text, end))
    return bare._replace(steps=tuple(steps), assigns=True, is_new=is_new)


def _is_in_var_block(text: str, offset: int) -> bool:
    start = text.rfind("var (", max(0, offset - REACH), offset)
    return start >= 0 and past_brackets(text, start) > offset


def _handed(text: str, name: str, before: str, start: int) -> list[Step] | None:
    """A variable that is unpacked from an object, named by `as`, or handed to a callback."""
    end = start + len(name)
    tail = _UNPACKED_AFTER.match(text, end, end + _LONGEST_PATTERN)
    if tail and (head := _UNPACKED_BEFORE.search(text, max(0, start - _LONGEST_PATTERN), start)):
        return _then(chain_at(text, tail.end()), head[1] or name)
    if named := _NAMED_AS.search(before):
        return chain_at(named[1].rpartition("), ")[2], 0)
    if (tail := _CALLBACK_AFTER.match(text, end)) and (head := _CALLBACK_BEFORE.search(before)):
        if tail[0].endswith("{") and "function" not in head[0]:
            return None
        collection = receiver_at(text, start - len(head[0])) or []
        is_keyed = tail["later"] and not tail[0].endswith(("=>", "{"))  # as in Java's `forEach((key, value) ->`
        return [] if is_keyed or head[1] in _FOLDS else _then(collection, ELEMENT)
    return None


def _then(steps: list[Step], *names: str) -> list[Step]:
    return [*steps, *map(Step, names)] if steps else []


def return_type(code: Code, dialect: Dialect, function: Definition) -> WrittenType | None:
    if not (parameters := code.parameters(function)):
        return None
    if dialect.types == "Type name" and dialect.family != "php":
        before = code.before(parameters.start).rpartition(function.name)[0]
        match = _TYPE_BEFORE.search(before)
        return type_at(before, match.start())[0] if match and match[1] not in _INFERRED else None
    arrow = _BEFORE_RESULT.get(dialect.family, _ARROW_OR_COLON).match(code.text, parameters.stop)
    return type_at(code.text, arrow.end())[0] if arrow and dialect.types else None
