"""Telling test code from the code under test, also where they share a file."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Callable

from outrider.base.text import decode
from outrider.ecosystems.table import ECOSYSTEMS
from outrider.index.languages import language_of
from outrider.index.languages.parse import parse
from outrider.index.roles import role
from outrider.index.syntax import text
from outrider.proof.essence import parsed

INLINE_TESTS = {
    language: re.compile(ecosystem.inline_test)
    for ecosystem in ECOSYSTEMS
    for language in ecosystem.languages
    if ecosystem.inline_test
}
_ASSERTION = re.compile(
    r"(?i)\b(?:debug_)?assert|\bexpect[(.]|\brequire\.|\bshould\b|\braises\b|\bt\.(?:error|fatal|fail|is|deep|true|false|throws)"
)
_HEADING = re.compile(
    r"""^\s*(?:(?:(?:pub|async|public|protected|private|static|final|@\w+) )*"""
    r"""(?:def|fn|fun|(?:public|protected|private) function|void|func(?: \([^)]*\))?) (\w+)"""
    r"""|(?:it|test|specify)(?:\.\w+)*(?:\(\s*| )(["'`])((?:\\.|.)+?)\2)"""
)
_DECORATOR = re.compile(r"\s*(?:@|#\[)")
IMPORT = re.compile(r"\s*(?:import|from|use|using)\b")
_NAMING = re.compile(rf"{IMPORT.pattern}|\s*(?:class|mod|describe)\b")
_NOT_BOUND = re.compile(r"""\bfrom +\S+|\b(?:import|use|using|static|type)\b|\w+(?:\.|::|\\)""")
_FRAME = re.compile(r"\s*(?:(?:import|from|use|using|package|class|mod|describe)\b|#(?!\[)|//|/?\*|[\s\])};,]*$|end$)")
_EXAMPLE = re.compile(
    r"""^[ \t]*(?:>>> .*(?:\n(?![ \t]*(?:>>>|\r?$|"{3}|'{3})).*)*|//[/!].*\bassert.*)""", re.MULTILINE
)
_DEFINITION = re.compile(
    r"^[ \t]*(?:(?:pub(?:\(\w+\))?|async|const|unsafe) )*(?:def|class|fn|struct|enum|trait|mod|type) (\w+)",
    re.MULTILINE,
)
_BETWEEN_TESTS = re.compile(r"\s*(?:@|#\[|(?:class|mod|impl|describe|var|const|type)\b)")


def split(path: str, data: bytes) -> tuple[bytes, bytes]:
    """The code, and the tests. In a shared file, tests are whole items at its top level."""
    if role(path) == "test":
        return b"", data
    tree = parsed(path, data)
    if not tree or not (pattern := INLINE_TESTS.get(tree.language)):
        return data, b""
    source, code, tests, start = decode(data).encode(), list[bytes](), list[bytes](), 0
    for node in tree.root.children:
        if node.type != "attribute_item" and not node.type.endswith("comment"):
            item, start = source[start : node.end_byte], node.end_byte
            is_test = pattern.match(text(node)) or pattern.match(decode(item))  # alone, or with its attributes
            (tests if is_test else code).append(item)
    return (b"".join([*code, source[start:]]), b"".join(tests)) if tests else (data, b"")


def joined(code: bytes, tests: bytes) -> bytes:
    return code.rstrip() + b"\n\n" + tests.strip() + b"\n" if code and tests else code + tests


def is_named(issue: str, name: str) -> bool:
    """A test that is called by plain words counts only in quotes."""
    is_specific = " " not in name and re.search(r"_|[a-z][A-Z]", name)
    pattern = (
        rf"(?<!\w){re.escape(name)}(?!\w|\.(py|rs|go)\b)" if is_specific else rf"([`'\"]|::){re.escape(name)}[`'\"]"
    )
    return bool(name and re.search(pattern, issue))


def names_in(tests: bytes) -> set[str]:
    return {found[1] or found[3] for line in decode(tests).split("\n") if (found := _HEADING.match(line))}


def defined_in(path: str, code: bytes) -> set[str]:
    language = language_of(path, code[:200])
    return {found.name for found in parse(decode(code).encode(), language).outline.definitions} if language else set()


def changed_names(old: bytes, new: bytes) -> list[str]:
    """Of the tests and helpers that are new, or no longer as they were."""
    before = _bodies(old)
    return [name for name, lines in _bodies(new).items() if name and lines != before.get(name)]


def only_gains(old: bytes, new: bytes, is_a_test: Callable[[str], bool]) -> bool:
    """Whether whole tests and their imports are all that is new, so that the old ones run as they did."""
    before, after = _bodies(old), _bodies(new)
    is_as_it_was = all(lines == after.get(name) for name, lines in before.items())
    return (
        is_as_it_was
        and all(map(is_a_test, after.keys() - before.keys()))
        and _keeps_its_names(decode(old), decode(new))
    )


def _keeps_its_names(old: str, new: str) -> bool:
    """Whether its old imports and classes still stand, and no new import takes a name that it used before."""
    before, after = ({line.strip() for line in text.split("\n") if _NAMING.match(line)} for text in (old, new))
    used = set(re.findall(r"\w+", old))
    lost = [set(re.findall(r"\w+", line)) for line in before - after if IMPORT.match(line)]
    if len(lost) < len(before - after):
        return False
    for line in filter(IMPORT.match, after - before):
        extended = next((words for words in lost if words <= set(re.findall(r"\w+", line))), set())
        lost = [words for words in lost if words != extended]
        bound = set(re.findall(r"\w+|\*", _NOT_BOUND.sub("", line))) - extended
        if bound & {*used, "*", "as"}:
            return False
    return not lost


def _bodies(tests: bytes) -> dict[str, list[str]]:
    """The lines of each test or helper, with its decorators. "" has the others, less imports, comments and brackets."""
    found: dict[str, list[str]] = {"": []}
    name, depth, decorators = "", 0, list[str]()
    for line in filter(None, map(str.rstrip, decode(tests).split("\n"))):
        indent = len(line) - len(line.lstrip())
        if name and (indent > depth or (indent == depth and line.lstrip().startswith((")", "{")))):
            found[name].append(line)
        elif heading := _HEADING.match(line):
            name, depth = heading[1] or heading[3], indent
            found.setdefault(name, []).extend([*decorators, line])
            decorators = []
        elif _DECORATOR.match(line) or (decorators and not re.match(r"\s*(?:\w+ )*(?:class|mod)\b", line)):
            name, decorators = "", [*decorators, line]
        else:
            found[""] += decorators if _FRAME.match(line) else [*decorators, line]
            name, decorators = "", []
    found[""] += decorators
    return found


def lost_assertions(old: bytes, new: bytes) -> set[str]:
    """The tests in which a line that asserts was changed or taken out."""
    return {name for name, _ in _assertions(old) - _assertions(new)}


def count_of_assertions(tests: bytes) -> int:
    return _assertions(tests).total()


def _assertions(tests: bytes) -> Counter[tuple[str, str]]:
    found, name, depth = Counter[tuple[str, str]](), "", 0
    for line in decode(tests).split("\n"):
        is_inner = bool(name) and len(line) - len(line.lstrip()) > depth  # such as a test's own helper
        if not is_inner and (heading := _HEADING.match(line)):
            name, depth, line = heading[1] or heading[3], len(line) - len(line.lstrip()), line[heading.end() :]
        elif not is_inner and _BETWEEN_TESTS.match(line):
            name = ""
        if _ASSERTION.search(line) and not re.match(r"\s*(#|//|\*|import |from |use |.*\brequire\()", line):
            found[name, "".join(line.split())] += 1
    return found


def has_syntax_error(path: str, data: bytes) -> bool:
    if not path.endswith(".py"):
        return bool((tree := parsed(path, data)) and tree.root.has_error)
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(data)
    except (SyntaxError, ValueError, RecursionError):
        return True
    return False


def lost_examples(old: bytes, new: bytes) -> set[str]:
    """The definitions whose doc tests were changed or taken out; "" stands for the file itself."""
    source, remaining = decode(old), Counter("".join(example.split()) for example in _EXAMPLE.findall(decode(new)))
    owners = set()
    for example in _EXAMPLE.finditer(source):
        words = "".join(example[0].split())
        remaining[words] -= 1
        if remaining[words] >= 0:
            continue
        if words.startswith(">>>"):
            owners.add(["", *_DEFINITION.findall(source, 0, example.start())][-1])
        else:
            below = _DEFINITION.search(source, example.end())
            owners.add(below[1] if below else "")
    return owners
