"""What a change cuts out of one file of code, if it does nothing else."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property

from tree_sitter import Node

from outrider.base.text import decode
from outrider.index.facts import Definition, Import, Outline
from outrider.index.languages.parse import parse
from outrider.index.syntax import Tree, descendants, field, line, quoted, text
from outrider.proof.essence import is_import, is_prose, parsed, words_of

_REQUIRE = re.compile(r"""(const|let|var) [\w\s{},:$]+= *require\(["'][^"']+["']\)(\.\w+)?;?""")
_SEPARATORS = (",", ";", "\n")


class NoRemoval(Exception):
    """The message says why, to follow a file's path."""


class Code:
    """One version of a file in a language that Outrider parses."""

    def __init__(self, tree: Tree, source: str) -> None:
        self.tree, self.source, self.path, self.family = tree, source, tree.path, tree.family
        self.data = source.encode()

    @classmethod
    def of(cls, path: str, data: bytes) -> "Code | None":
        source = decode(data).replace("\r\n", "\n")
        tree = parsed(path, source.encode())
        return cls(tree, source) if tree else None

    @cached_property
    def outline(self) -> Outline:
        return parse(self.source.encode(), self.tree.language).outline

    @cached_property
    def leaves(self) -> list[Node]:
        """Its names and the stretches of its strings, without comments and docstrings."""
        found, pending = [], [self.tree.root]
        while pending:
            if not is_prose(node := pending.pop()):
                pending += reversed(node.named_children)
                found += [node] if node.type == "string_content" or not node.named_children else []
        return found

    def defined_by(self, node: Node) -> list[Definition]:
        """The definitions whose names stand in this node, outer before inner."""
        names = {(line(inner), text(inner)) for inner in descendants(node) if not inner.named_children}
        last = self.tree.place(node).end
        return [found for found in self.outline.definitions if (found.line, found.name) in names and found.end <= last]


def cut_nodes(old: Code, new: Code) -> list[Node]:
    """Imports aside. Raises NoRemoval if any code is added or altered."""
    if new.tree.root.has_error and not old.tree.root.has_error:
        raise NoRemoval("it leaves a syntax error")
    added = Counter(map(_what_it_binds, new.outline.imports)) - Counter(map(_what_it_binds, old.outline.imports))
    if added or not _imported_words(new) <= _imported_words(old):
        raise NoRemoval("it adds or alters an import, and a removal only deletes")
    return list(_cut(old.tree.root, new.tree.root))


def dropped_imports(old: Code, new: Code) -> list[Import]:
    kept = set(map(_what_it_binds, new.outline.imports))
    return [found for found in old.outline.imports if _what_it_binds(found) not in kept]


def only_imports(node: Node) -> bool:
    if node.type in ("lexical_declaration", "variable_declaration"):
        return bool(_REQUIRE.fullmatch(text(node)))
    is_export_from = node.type == "export_statement" and field(node, "source")
    return is_import(node) or bool(is_export_from) or (node.type == "mod_item" and not field(node, "body"))


def _what_it_binds(found: Import) -> tuple[str, str, str]:
    return found.module, found.name, found.alias


def _imported_words(code: Code) -> set[str]:
    statements = filter(only_imports, descendants(code.tree.root))
    return {word for node in statements for word in words_of(node) if re.search(r"\w", word)}


def _cut(old: Node, new: Node) -> Iterator[Node]:
    before, after = _members(old), _members(new)
    matcher = SequenceMatcher(None, list(map(_shape, before)), list(map(_shape, after)), autojunk=False)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind == "equal":
            continue
        left = before[start:end]
        for node in after[new_start:new_end]:
            at = next((at for at, earlier in enumerate(left) if _may_be_the_same(earlier, node)), None)
            if at is None:
                raise NoRemoval(f"it adds or alters code at line {line(node)}, {quoted(node)}; a removal only deletes")
            yield from left[:at]
            yield from _cut(left[at], node)
            left = left[at + 1 :]
        yield from left


def _members(node: Node) -> list[Node]:
    """A class that loses its last method needs a `pass`."""
    return [
        child
        for child in node.children
        if not (is_prose(child) or only_imports(child) or child.type == "pass_statement")
        and not (child.type in _SEPARATORS and node.type not in ("tuple", "subscript", "for_statement"))
    ]


def _shape(root: Node) -> tuple[tuple[int, str], ...]:
    found, pending = [], [(0, root)]
    while pending:
        depth, node = pending.pop()
        is_leaf = not node.children or "string" in node.type
        found.append((depth, text(node) if is_leaf else node.type))
        pending += [] if is_leaf else [(depth + 1, child) for child in _members(node)]
    return tuple(found)


def _may_be_the_same(old: Node, new: Node) -> bool:
    if old.type != new.type or not old.children or "string" in old.type:
        return False
    old_words, new_words = (Counter(word for _, word in _shape(node)) for node in (old, new))
    return text(field(old, "name")) == text(field(new, "name")) and new_words <= old_words
