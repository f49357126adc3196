"""Syntax trees of the languages that researchers know, and ways to walk them."""

from collections.abc import Collection, Iterator
from functools import cache
from importlib import import_module
from typing import NamedTuple

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from outrider.base.text import shorten
from outrider.index.languages import LANGUAGES
from outrider.index.locations import Location

FAMILIES = {
    "python": "python", "javascript": "javascript", "typescript": "javascript", "tsx": "javascript",
    "go": "go", "rust": "rust",
}  # fmt: skip

FUNCTIONS = (
    "function_definition", "function_declaration", "method_declaration", "method_definition", "function_item",
    "arrow_function", "function_expression", "generator_function_declaration", "func_literal", "lambda",
    "closure_expression",
)  # fmt: skip


class Tree(NamedTuple):
    path: str
    language: str
    root: Node

    @classmethod
    def of(cls, path: str, language: str, source: str) -> "Tree":
        return cls(path, language, Parser(_language(language)).parse(source.encode(errors="replace")).root_node)

    @property
    def family(self) -> str:
        return FAMILIES.get(self.language, self.language)

    def find(self, *types: str, within: Node | None = None) -> list[Node]:
        """The nodes of these types, in order. Types that this grammar lacks are passed over."""
        query = _query(self.language, types)
        found = QueryCursor(query).captures(within or self.root).get("node", []) if query else []
        return sorted(found, key=lambda node: (node.start_byte, -node.end_byte))

    def place(self, node: Node) -> Location:
        return Location(self.path, line(node), node.end_point[0] + (node.end_point[1] > 0))


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def line(node: Node) -> int:
    return node.start_point[0] + 1


def parts(node: Node | None) -> list[Node]:
    """Its named children, less the comments."""
    return [child for child in node.named_children if not child.type.endswith("comment")] if node else []


def ancestors(node: Node) -> Iterator[Node]:
    """Innermost first."""
    while parent := node.parent:
        yield (node := parent)


def enclosing(node: Node, *types: str) -> Node | None:
    return next((ancestor for ancestor in ancestors(node) if ancestor.type in types), None)


def marks_before(node: Node) -> Iterator[Node]:
    """The comments, attributes and decorators that stand right before it, nearest first."""
    while (before := node.prev_named_sibling) and before.type.endswith(("comment", "attribute_item", "decorator")):
        yield (node := before)


def quoted(node: Node | None) -> str:
    return f"`{shorten(text(node), 80)}`"


def descendants(node: Node, stop_at: Collection[str] = ()) -> Iterator[Node]:
    """Named nodes, in order. Those of the types in `stop_at` are given but not entered."""
    pending = node.named_children[::-1]
    while pending:
        descendant = pending.pop()
        yield descendant
        if descendant.type not in stop_at:
            pending += descendant.named_children[::-1]


@cache
def _language(name: str) -> Language:
    module, _, function = LANGUAGES[name].grammar.partition(".")
    return Language(getattr(import_module(f"tree_sitter_{module}"), function)())


@cache
def _query(language: str, types: tuple[str, ...]) -> Query | None:
    known = [f"({kind})" for kind in types if _language(language).id_for_node_kind(kind, True)]
    return Query(_language(language), f"[{' '.join(known)}] @node") if known else None
