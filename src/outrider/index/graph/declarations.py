"""Where a variable gets its type or value, read from the text: the facts don't list local variables."""

import re
from typing import NamedTuple

from outrider.index.facts import Definition
from outrider.index.graph.code import Code, Step
from outrider.index.graph.dialects import Dialect
from outrider.index.graph.scope import split_name

_NAME = r"\\?[^\W\d]\w*(?:(?:\.|::|\\)[^\W\d]\w*)*"
# Wrappers through which the wrapped type's methods are called.
_WRAPPER = r"(?:\w+(?:\.|::))*(?:Optional|Final|ClassVar|[Tt]ype|Arc|Rc|Box|Pin|Readonly|unique_ptr|shared_ptr)[\[<]"
_OUTCOME = r"(?:\w+::)*(?:Result|Option|Promise)<"
_MARKS = r"[&*?!( ]|'\w+ |(?:mut|dyn|impl|const|inout|readonly) "
_TYPE = rf"(?:{_MARKS}|{_WRAPPER})*({_NAME})(\[\])?"
_KEYWORDS = r"(?:let|const|var|val|mut|auto|local|readonly|private|public|protected|pub|pub\(\w+\)|static|if|for)"

_AFTER_COLON = rf"[?!]?: *{_TYPE}"
_AFTER_SPACE = rf"(?:, \w+)* +(\[\]|map\[|func\(|chan |\.\.\.)?\*?({_NAME})?"
_BEFORE_NAME = rf"(?:{_WRAPPER})?({_NAME})(?:<.*>|>)?(\[\])?(?: const)?[?*& ]+$"
_STARTS_DECLARATION = rf"(?:^|[(,|{{;]|\b{_KEYWORDS} )[ \t*]*$"
_STARTS_ASSIGNMENT = rf"(?:^|[{{;]|\b{_KEYWORDS} )\s*$"
_VALUE = r"(?:, \w+)* *(?::|\|\||\?\?)?=(?![=>~])\s*(?:await |new |try |&|mut |\\)*"
_BOUND_BEFORE = (
    r"(?:\b(?:as|lambda|catch) \(?|\b(?:for|lambda) [\w, (]*|\bfunction\b[\w *]*\((?:[^)]*, *)?"
    r"|(?:[({,=]|do|move) ?\|[\w, &(]*"
    r"|\b(?:let|const|var|val) (?:\w*[{\[(][^=]*)?)$"
)
_BOUND_AFTER = r"[\w, ]*\)? *=>|[\w, ]*\)? :?= "
_PRIMITIVES = frozenset(
    {"str", "int", "float", "bool", "bytes", "dict", "list", "set", "tuple", "string", "number", "boolean", "usize"}
)
_NOT_TYPES = frozenset({
    "return", "new", "else", "case", "throw", "await", "in", "is", "as", "out",
    "ref", "yield", "delete", "goto", "echo",
})  # fmt: skip
_INFERRED = frozenset({"var", "auto", "const", "final", "static", "public", "private", "protected", "readonly"})


class Declaration(NamedTuple):
    """`steps` name its type or compute its value. Without them nothing is known, unless it is built in."""

    line: int
    steps: list[Step]
    is_type: bool = False
    is_builtin: bool = False


def _typed(line: int, name: str | None, is_collection: object = False) -> Declaration:
    if is_collection or not name or name in _PRIMITIVES:
        return Declaration(line, [], is_builtin=True)
    return Declaration(line, [Step(part) for part in split_name(name)], is_type=True)


def declaration_at(code: Code, dialect: Dialect, name: str, offset: int, prefix: int = 0) -> Declaration | None:
    """What the `name` at `offset` declares, if anything. `prefix` is the length of a `self.` before it."""
    text, before, end = code.text, code.before(offset - prefix), offset + len(name)
    if text.startswith((".", "->", "::", "["), end) or before.endswith((".", "->", "::")):
        return None
    line = code.line_at(offset)
    if dialect.types == "name: Type":
        match = re.compile(_AFTER_COLON).match(text, end)
        if match and _looks_like_type(match[1]) and re.search(_STARTS_DECLARATION, before):
            return _typed(line, match[1], match[2])
    elif dialect.types == "name Type":
        match = re.compile(_AFTER_SPACE).match(text, end)
        if match and (match[1] or match[2]) and re.search(r"(?:^|[(,]|\bvar)\s*$", before):
            return _typed(line, match[2], match[1])
    elif dialect.types == "Type name" and re.compile(r" *(?:[;,):({\n]|=(?!=)|in )").match(text, end):
        match = re.search(_BEFORE_NAME, before)
        if match and match[1] in _INFERRED:
            return _assigned(code, line, end) or Declaration(line, [])
        if match and match[1] not in _NOT_TYPES and not before.endswith((" * ", " & ", "&& ", " ? ")):
            return _typed(line, match[1], match[2])
    is_keyword_argument = dialect.family == "python" and text.startswith("=", end)
    if not is_keyword_argument and (found := _assigned(code, line, end)) and re.search(_STARTS_ASSIGNMENT, before):
        return found
    if re.search(_BOUND_BEFORE, before) or re.compile(_BOUND_AFTER).match(text, end):
        return Declaration(line, [])
    return None


def _looks_like_type(name: str) -> bool:
    """Tells `name: Type` from an object's `key: value`."""
    return name in _PRIMITIVES or split_name(name)[-1][0].isupper()


def _assigned(code: Code, line: int, end: int) -> Declaration | None:
    if not (match := re.compile(_VALUE).match(code.text, end)):
        return None
    first = code.text[match.end() : match.end() + 1]
    return Declaration(line, code.expression_at(match.end()), is_builtin=first in ('"', "[") or first.isdigit())


def return_type(code: Code, dialect: Dialect, function: Definition) -> Declaration | None:
    if not (parameters := code.parameters(function)):
        return None
    if dialect.types == "Type name" and dialect.family != "php":
        match = re.search(_BEFORE_NAME, code.before(parameters.start).rpartition(function.name)[0])
    else:
        # Go's results may have names.
        arrow = r" (?:\(\w+ (?=[\w*]))?" if dialect.types == "name Type" else r"\s*(?:->|:) *"
        match = re.compile(rf"{arrow}(?:{_OUTCOME})*{_TYPE}").match(code.text, parameters.stop)
    return _typed(function.line, match[1], match[2]) if match else None
