"""Calls that read or overwrite a file, each with the expression for its path."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from tree_sitter import Node

from outrider.index.syntax import Tree, field, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.nodes import Call

Mode = Literal["read", "write"]

_ON_PATH: dict[str, Mode] = {"read_text": "read", "read_bytes": "read", "write_text": "write", "write_bytes": "write"}
_OF_PATH: dict[Mode, re.Pattern[str]] = {
    "read": re.compile(
        r"(.*\.)?(readFile|readJson|readJSON)(Sync)?|(os|ioutil)\.(ReadFile|Open)|.*fs\.read(_to_string)?|.*File\.open"
    ),
    "write": re.compile(
        r"((fs\w*|promises)\.)*(writeFile|writeJson)(Sync)?|(os|ioutil)\.(WriteFile|Create)|.*fs\.write|.*File\.create"
    ),
}
_PLUMBING = re.compile(r"(?:&|str\(|Path\(|Path::new\()*([^()]+?(?:\(\))?)\)*")


class Access(NamedTuple):
    mode: Mode
    path: str  # as written
    call: Node
    scope: Node


class FileUse:
    """How one source file uses files."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    def accesses(self) -> Iterator[Access]:
        for call in nodes.calls(self.tree):
            if self.tree.family == "go" and call.name[:1].islower():  # a wrapper of the project's, which may be safe
                continue
            if (found := _access(call)) and not (self.tree.family == "rust" and nodes.is_test_code(call.node)):
                path = text(found[1])
                plain = _PLUMBING.fullmatch(path) if len(path) < 100 else None
                yield Access(found[0], plain[1] if plain else path, call.node, nodes.scope_of(self.tree, call.node))

    def origin(self, access: Access) -> str:
        """The path's expression, with a local variable replaced by its value."""
        values = nodes.bound(self.tree, access.scope).get(access.path, []) if access.scope != self.tree.root else []
        return text(values[0]) if len(values) == 1 else access.path

    def described(self, access: Access) -> str:
        """All that names the file: the expression, and the values of the constants and fields in it."""
        origin = self.origin(access)
        named = (self._values.get(name) for name in re.findall(r"(?:self\.|this\.)?\w+", origin))
        return " ".join([access.path, origin, *(text(node) for node in named if node)])

    @cached_property
    def _values(self) -> dict[str, Node]:
        fields = {name: values[0] for name, values in nodes.bound(self.tree, self.tree.root).items() if "." in name}
        return fields | nodes.constants(self.tree)


def _access(call: Call) -> tuple[Mode, Node] | None:
    if not re.search(r"(?i)open|read|write|create", call.name):
        return None
    arguments, receiver = call.arguments, text(call.receiver)
    dotted = f"{receiver[-30:]}.{call.name}".lstrip(".")
    mode = next((kind for kind, pattern in _OF_PATH.items() if arguments and pattern.fullmatch(dotted)), None)
    if mode:
        is_appended_or_new = re.search(r"['\"][wa]x|'a'", "".join(map(text, arguments[2:])))
        return None if is_appended_or_new else (mode, arguments[0])
    if call.receiver and call.name in _ON_PATH:
        return _ON_PATH[call.name], call.receiver
    if arguments and (dotted in ("os.OpenFile", "os.open") or (call.name == "open" and "OpenOptions" in receiver)):
        mode = _by_flags(text(call.node))
        return (mode, arguments[0]) if mode else None
    if call.name == "open" and call.node.type == "call":
        is_method = receiver not in ("", "io", "codecs", "aiofiles")
        path, rest = (call.receiver, arguments) if is_method else (next(iter(arguments), None), arguments[1:])
        keyword = next((field(node, "value") for node in rest if text(field(node, "name")) == "mode"), None)
        given = keyword or next((node for node in rest[:1] if node.type != "keyword_argument"), None)
        modes: dict[str, Mode] = {"": "read", "r": "read", "w": "write"}
        if path and (given is None or given.type == "string") and (mode := modes.get(text(given)[1:2])):
            return mode, path
    return None


def _by_flags(source: str) -> Mode | None:
    if re.search(r"O_EXCL|create_new|O_APPEND|append\(true", source):
        return None
    return "write" if re.search(r"O_TRUNC|truncate\(true", source) else "read"
