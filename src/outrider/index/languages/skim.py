"""The names that a Python file defines, calls and imports, at a fraction of the cost of parsing it.

Strings, comments and all that stands in brackets are taken out, which leaves one statement on a line. Only the imports
and the assignments outside functions then go to the parser.
"""

import keyword
import re
from typing import NamedTuple

from outrider.index.facts import Import
from outrider.index.languages.parse import parse

_DEEPEST = 12  # brackets within brackets

_PROSE = re.compile(
    rb'''#[^\n]*|("""(?:[^"\\]++|\\.|"(?!""))*+"""|"(?!"")(?:[^"\\\n]++|\\\r?.)*+"|'''
    rb"""'''(?:[^'\\]++|\\.|'(?!''))*+'''|'(?!'')(?:[^'\\\n]++|\\\r?.)*+')"""
    rb"""|['"].*""",  # a string that is left open takes the rest
    re.DOTALL,
)
_STRING = b"`"  # stands for one, since no code has this character
_FORMAT_PREFIXES = (b"f", b"F", b"fr", b"rf", b"Fr", b"rF", b"fR", b"Rf", b"FR", b"RF", b"t", b"tr", b"rt")
_FORMAT_FIELD = re.compile(rb"\{\{|\{((?:[^{}]++|\{[^{}]*+\})*+)\}")
_BRACKETS = re.compile(rb"[(\[{](?:[^()\[\]{}]++|" * _DEEPEST + rb"(?!)" + rb")*+[)\]}]" * _DEEPEST)
_UNSURE = re.compile(rb"""[(\[{)\]}'";\\\t\f\x80-\xff]""")
_IMPORTED_NAMES = re.compile(rb"import(?<!\wimport) *\(([^()]*)\)")
# It is matched backwards, so that the search can skip from one bracket to the next.
_CALLED = re.compile(rb"\(\s*+([\w\x80-\xff]++)(?! +(?:fed|ssalc)\b)")
_DECORATOR = re.compile(rb"@ *(?:\w+\.)*(\w+) *")
_DEFINITION = re.compile(rb"(class|def|async +def) +(\w+)")
_BLOCK_WORDS = (b"if ", b"elif ", b"else", b"try", b"except", b"finally", b"for ", b"while ", b"with ", b"case ")


class Skimmed(NamedTuple):
    defined: list[str]
    called: set[str]  # and some that only look like calls, such as the class in a `case`
    imports: tuple[Import, ...]  # in their order, but not with their lines


def skim_python(source: bytes) -> Skimmed | None:
    """None if the file is written in a way that takes a parser to be sure of."""
    pieces = _PROSE.split(source + b"\n")
    if not pieces[-1]:
        return None
    between, strings = pieces[::2], pieces[1::2]
    formats = [
        string for before, string in zip(between, strings, strict=False) if before.endswith(_FORMAT_PREFIXES) and string
    ]
    pieces[1::2] = [_STRING if string else b"" for string in strings]
    code = b"".join(pieces).replace(b"\r\n", b"\n").replace(b"\\\n", b" ")
    code = _IMPORTED_NAMES.sub(lambda names: b"import " + b" ".join(names[1].split()).rstrip(b","), code)
    statements = _BRACKETS.sub(b"\0", code)
    if _UNSURE.search(statements) or any(string.count(b"{") != string.count(b"}") for string in formats):
        return None
    if not (read := _read_statements(statements)):
        return None
    defined, decorators, kept = read
    outline = parse(kept.replace(b"\0", b"(_)").replace(_STRING, b'" "'), "python").outline
    evaluated = b";".join([code, *_FORMAT_FIELD.findall(b"".join(formats))])
    called = {name[::-1] for name in set(_CALLED.findall(evaluated[::-1]))}
    return Skimmed(
        [*(name.decode() for name in defined), *(variable.name for variable in outline.definitions)],
        {name.decode() for name in called | decorators}.difference(keyword.kwlist),
        outline.imports,
    )


def _read_statements(statements: bytes) -> tuple[list[bytes], set[bytes], bytes] | None:
    """The names of functions and classes, those of bare decorators, and the statements that are left to parse."""
    defined, decorators, kept = [], set[bytes](), []
    around = [(-1, False)]  # the indent of each definition, and whether it is a function
    for line in statements.split(b"\n"):
        if not (statement := line.lstrip()):
            continue
        indent = len(line) - len(statement)
        while indent <= around[-1][0]:
            around.pop()
        if definition := _DEFINITION.match(statement):
            defined.append(definition[2])
            around.append((indent, definition[1] != b"class"))
            if definition[2] == b"_" or not _is_bare_header(statement):
                return None
        elif statement.startswith((b"import ", b"from ", b"type ")):
            kept.append(statement)
        elif b"import " in statement and re.search(rb"\bimport\b", statement):
            return None
        elif statement.startswith(b"@"):
            decorators.update(_DECORATOR.findall(statement)[:1] if b"\0" not in statement else ())
        elif not around[-1][1] and not statement.rstrip().endswith(b":") and (b"=" in statement or b":" in statement):
            if statement.startswith(_BLOCK_WORDS):
                return None
            kept.append(statement)
    return defined, decorators, b"\n".join(kept)


def _is_bare_header(statement: bytes) -> bool:
    """Whether the body of a `def` or `class` is on the lines below, or is as good as empty."""
    return statement.partition(b":")[2].strip() in (b"", b"pass", b"...")
