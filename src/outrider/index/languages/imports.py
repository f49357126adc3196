"""Builds imports from the query's matches."""

from collections.abc import Iterator
from typing import Literal, cast

from outrider.base.patterns import lazy
from outrider.index.facts import LONGEST_MODULE, Import
from outrider.index.languages.grammar import Captures, Matches, Pattern, text_of
from outrider.index.languages.wording import unquoted, without_type_arguments

_ImportKind = Literal["import", "export", "submodule", "relative"]
_Imported = tuple[str, str, str]  # module, member, alias

_COMMENT_OR_KEYWORD = lazy(r"//.*|/\*(?s:.*?)\*/|\b(?:import|static|use|function|const)\s+(?=[\w\\])(?!as\b)")
_MEMBER = lazy(r"(?:type\s+(?!as\b))?(?P<member>[\w$]+)(?:(?:\s+as\s+|\s*:\s*)(?P<alias>[\w$]+))?")
_TREE_TOKEN = lazy(r"=>|[{},*]|(?:r#)?[\w$]+")


def read_imports(matches: Matches, source: bytes) -> tuple[Import, ...]:
    found: list[tuple[int, int, Import]] = []
    modules_taken: set[int] = set()
    for pattern in sorted(matches.patterns("import"), key=lambda pattern: pattern.rank):
        kind = cast(_ImportKind, pattern.settings.get("kind", "import"))
        for captures in pattern.matches:
            position = captures["from"][0].start_byte
            if "fallback" in pattern.settings and position in modules_taken:
                continue
            modules_taken.add(position)
            line = captures["import"][0].start_point[0] + 1
            within = (captures.get("member") or captures.get("alias") or captures["from"])[0].start_byte
            found += [
                (position, within, Import(module, member, alias, line, kind))
                for module, member, alias in _imported(pattern, captures, source)
                if 0 < len(module) <= LONGEST_MODULE
            ]
    found.sort(key=lambda entry: entry[:2])
    return tuple(entry[2] for entry in found)


def _imported(pattern: Pattern, captures: Captures, source: bytes) -> Iterator[_Imported]:
    settings = pattern.settings
    module = unquoted(text_of(captures["from"][0], source))
    alias = text_of(captures["alias"][0], source) if "alias" in captures else ""
    if separator := settings.get("separator"):
        for path, renamed in _tree_leaves(module):
            yield _split_off_member(path, alias or renamed, separator)
    elif "members" in captures:
        for item in captures["members"][0].named_children:
            if names := _MEMBER.match(text_of(item, source)):
                yield module, names["member"], names["alias"] or names["member"]
    elif "member" in captures:
        member = unquoted(text_of(captures["member"][0], source))
        yield module, member, alias or member
    else:
        yield (settings.get("before") or "") + module.strip("<>"), settings.get("member") or "", alias


def _tree_leaves(tree: str) -> Iterator[tuple[list[str], str]]:
    """The path and alias of each leaf in `a::b::{C as D, e::*}`, whatever separates the parts."""
    path: list[str] = []
    group_starts = [0]
    alias = previous = ""
    for token in [*_TREE_TOKEN.findall(without_type_arguments(_COMMENT_OR_KEYWORD.sub("", tree))), ","]:
        if token == "{":
            group_starts.append(len(path))
        elif token in (",", "}"):
            if len(path) > group_starts[-1] and previous != "}":
                yield path[:], alias
            if token == "}" and len(group_starts) > 1:
                group_starts.pop()
            del path[group_starts[-1] :]
            alias = ""
        elif previous in ("as", "=>"):
            alias = token
        elif token not in ("as", "=>"):
            path.append(token)
        previous = token


def _split_off_member(path: list[str], alias: str, separator: str) -> _Imported:
    if len(path) > 1 and path[-1] == "self":
        path = path[:-1]
    *module, member = path
    if not module:
        return member, "", alias or member
    if member in ("*", "_"):
        return separator.join(module), "*", ""
    return separator.join(module), member, alias or member
