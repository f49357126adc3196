"""Definitions that only the repository's own code could use, and that their own file does not name."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from outrider.discover.inquiry import Code
from outrider.index.locations import Location
from outrider.index.syntax import Tree, field, line, marks_before, parts, text
from outrider.researchers.codebase_signals.suppressions import Suppressions

_SEPARATORS = bytes(byte if re.match(rb"\w", bytes([byte])) else ord(" ") for byte in range(256))
_LINTERS = frozenset(
    {
        "no-unused-vars",
        "no-unused-private-class-members",
        "unused",
        "deadcode",
        "U1000",
        "dead_code",
        "unused-private-member",
    }
)
_KEPT_ON_PURPOSE = re.compile(
    r"(?i)deprecat|compatib|\bkept\b|\bkeep (this|it|for)|reserved for|future use|debugg"
    r"|\bpickl|pyright: *ignore|vulture"
)
_PLAIN_DECORATOR = re.compile(
    r"@(\w+\.)?(staticmethod|classmethod|property|cached_property|lru_cache|cache|dataclass|(async)?contextmanager)\b"
)
_PLAIN_ATTRIBUTE = re.compile(
    r"#\[(inline|must_use|cold|doc|track_caller|allow"
    r"|derive\(((Debug|Clone|Copy|Default|PartialEq|Eq|Hash),? ?)*\))"
)


class Candidate(NamedTuple):
    name: str
    kind: str  # function, method, class or type
    family: str
    place: Location
    is_exported: bool  # then it is dead only in an application
    owner: str = ""


class _Found(NamedTuple):
    node: Node  # the whole declaration
    name: Node | None
    kind: str
    is_exported: bool = False
    owner: str = ""


def words(data: bytes) -> list[bytes]:
    return data.translate(_SEPARATORS).split()


def candidates(code: Code, tree: Tree, suppressions: Suppressions) -> Iterator[Candidate]:
    if tree.root.has_error:
        return
    counts = Counter(words(tree.root.text or b""))
    for found in _FINDERS[tree.family](tree, code.index.source(tree.path)):
        name = text(found.name).lstrip("#")
        if not found.name or not name.isascii() or not name.strip("_").isidentifier():
            continue
        if name[0] == "_" and tree.family != "python" and not found.owner:  # there it marks what is unused on purpose
            continue
        # Its own comment and its calls of itself are no uses.
        whole = b"\n".join(node.text or b"" for node in (found.node, *marks_before(found.node)))
        word = name.encode()
        if counts[word] > whole.count(word) or counts[word] > words(whole).count(word):  # the first is only quicker
            continue
        is_kept = _KEPT_ON_PURPOSE.search(whole.decode(errors="replace"))
        if not is_kept and not suppressions.hide(tree, found.name, _LINTERS):
            place = Location(tree.path, line(found.name), tree.place(found.node).end)
            yield Candidate(name, found.kind, tree.family, place, found.is_exported, found.owner)


def _python(tree: Tree, source: str) -> Iterator[_Found]:
    if re.search(r"\b(globals|locals|vars)\(\)|getmembers\(|sys\.modules\[|\bdir\((self|cls)|(?<![\w.])eval\(", source):
        return
    for outer in parts(tree.root):
        inner = field(outer, "definition") or outer
        is_class, name = inner.type == "class_definition", field(inner, "name")
        # A base class or a metaclass may register its subclasses.
        has_plain_bases = all(
            re.fullmatch(r"object|Exception|\w+Error|NamedTuple|TypedDict|Enum", text(base))
            for base in parts(field(inner, "superclasses"))
        )
        if _is_plain_python(outer) and has_plain_bases:
            yield _Found(outer, name, "class" if is_class else "function", not text(name).startswith("_"))
        for member in parts(field(inner, "body")) if is_class else ():
            method = field(field(member, "definition") or member, "name")
            if text(method).startswith("_") and _is_plain_python(member):
                yield _Found(member, method, "method", owner=text(name))


def _is_plain_python(node: Node) -> bool:
    """A definition that no decorator registers, and that is no hook like `__getattr__` or `_repr_html_`."""
    inner = field(node, "definition") or node
    is_hook = text(field(inner, "name")).endswith("_")
    marks = (text(child) for child in node.children if child.type == "decorator")
    return inner.type.endswith("_definition") and not is_hook and all(map(_PLAIN_DECORATOR.match, marks))


def _javascript(tree: Tree, source: str) -> Iterator[_Found]:
    # What a plain script defines is global.
    is_module = any(node.type in ("import_statement", "export_statement") for node in parts(tree.root))
    if not (is_module or re.search(r"\brequire\(|\bmodule\.exports\b|\bexports\.\w+ =", source)) or "eval(" in source:
        return
    for outer in parts(tree.root):
        is_exported = outer.type == "export_statement"
        inner = field(outer, "declaration") if is_exported else outer
        if not inner or field(inner, "decorator") or field(outer, "decorator"):
            continue
        kind, name = "class" if inner.type.endswith("class_declaration") else "function", field(inner, "name")
        if inner.type == "lexical_declaration" and len(declared := parts(inner)) == 1:
            value = field(declared[0], "value")
            is_function = value and value.type in ("arrow_function", "function_expression")
            name = field(declared[0], "name") if is_function else None
        elif not inner.type.endswith(("class_declaration", "function_declaration")):
            continue
        if not text(outer).startswith("export default") and not tree.find("class_static_block", within=outer):
            yield _Found(outer, name, kind, is_exported)
        for member in parts(field(inner, "body")) if kind == "class" and "this[" not in source else ():
            is_private = text(field(member, "name")).startswith("#") or text(member).startswith("private ")
            is_decorated = any(mark.type == "decorator" for mark in marks_before(member))
            if (
                member.type == "method_definition"
                and is_private
                and not is_decorated
                and not re.match(r"\{\s*throw ", text(field(member, "body")))  # it tells old callers what has changed
                and text(field(member, "name")) != "constructor"
            ):
                yield _Found(member, field(member, "name"), "method", owner=text(name))


def _go(tree: Tree, source: str) -> Iterator[_Found]:
    if re.search(r"(?m)^//( \+build|go:build|go:linkname|export) ", source):
        return
    for node in parts(tree.root):
        name = field(node, "name")
        if node.type == "type_declaration" and len(specs := parts(node)) == 1:
            name, remarks = field(specs[0], "name"), "".join(map(text, marks_before(node)))
            if text(name)[:1].islower() and not re.search(r"swagger:|// ?[+@]\w", remarks):
                yield _Found(node, name, "type")
        elif not field(node, "body") or text(name) in ("main", "init") or text(name).startswith("_"):
            continue
        elif node.type == "function_declaration":
            yield _Found(node, name, "function", text(name)[:1].isupper())
        elif text(name)[:1].islower() and parts(field(node, "body")):
            receiver = next(iter(parts(field(node, "receiver"))), None)
            yield _Found(node, name, "method", owner=text(field(receiver, "type")).lstrip("*"))


def _rust(tree: Tree, source: str) -> Iterator[_Found]:
    pending = [] if re.search(r"paste!|concat_idents!", source) else [(node, "") for node in parts(tree.root)]
    for node, owner in pending:
        if not node.type.endswith(("function_item", "struct_item", "enum_item", "impl_item", "mod_item")):
            continue
        marks = (text(mark) for mark in marks_before(node) if mark.type == "attribute_item")
        if not all(map(_PLAIN_ATTRIBUTE.match, marks)) or field(node, "trait"):
            continue
        name = field(node, "name")
        if node.type in ("impl_item", "mod_item"):
            pending += [(part, text(field(node, "type")).partition("<")[0]) for part in parts(field(node, "body"))]
        elif text(name) != "main" and not text(name).startswith("_") and "extern" not in text(node).partition("fn ")[0]:
            kind = "type" if node.type != "function_item" else "method" if owner else "function"
            yield _Found(node, name, kind, text(node).startswith("pub "), owner)


_FINDERS = {"python": _python, "javascript": _javascript, "go": _go, "rust": _rust}
