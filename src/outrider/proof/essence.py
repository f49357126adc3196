"""What is left of code without its comments and layout, and what is left without its types and imports too."""

from collections.abc import Callable, Collection, Iterator

from tree_sitter import Node

from outrider.base.text import decode
from outrider.index.languages import language_of
from outrider.index.languages.parse import parse
from outrider.index.syntax import Tree, text

IMPORTS = (
    "import_statement", "import_from_statement", "future_import_statement", "import_declaration", "use_declaration",
    "namespace_use_declaration", "import", "import_header", "preproc_include",
)  # fmt: skip

_TYPES = {
    "python": ("type",),
    **dict.fromkeys(
        ("typescript", "tsx"),
        ("type_annotation", "type_alias_declaration", "interface_declaration", "type_arguments", "type_parameters"),
    ),
}
_ONLY_TYPES = (".pyi", ".d.ts", ".d.mts", ".d.cts")
_NEEDING_NO_BRACKETS = ("return_statement", "assignment", "if_statement", "variable_declarator", "keyword_argument")

Token = tuple[int, str]  # with the number of blocks around it, which in Python only indentation shows


def parsed(path: str, data: bytes) -> Tree | None:
    language = language_of(path, data[:200])
    return Tree.of(path, language, decode(data)) if language and not path.endswith(".ipynb") else None


def has_same_code(path: str, old: bytes, new: bytes) -> bool:
    """Comments, docstrings and layout aside."""
    return _tokens(path, old, is_prose) == _tokens(path, new, is_prose)


def acts_the_same(path: str, old: bytes, new: bytes) -> bool:
    """Types aside too, and imports that only come or go. No test can be expected to need those."""
    types = _TYPES.get(language_of(path), ())

    def is_idle(node: Node) -> bool:
        introduces_a_type = node.type in (":", "->") and node.next_sibling and node.next_sibling.type in types
        return is_prose(node) or is_import(node) or (node.is_named and node.type in types) or bool(introduces_a_type)

    if path.endswith(_ONLY_TYPES):
        return True
    code = _tokens(path, old, is_idle)
    return code == _tokens(path, new, is_idle) and not _imports_act(path, old, new, {word for _, word in code})


def rebinds_a_name(path: str, old: bytes, new: bytes) -> bool:
    """By its imports."""
    return _imports_act(path, old, new, {word for _, word in _tokens(path, new, is_import)})


def is_prose(node: Node) -> bool:
    is_docstring = node.type == "expression_statement" and [child.type for child in node.children] == ["string"]
    return node.type.endswith("comment") or is_docstring


def is_import(node: Node) -> bool:
    return node.type in IMPORTS and bool(node.children)


def words_of(node: Node) -> tuple[str, ...]:
    return tuple(word for _, word in _leaves(node, is_prose))


def _imports_act(path: str, old: bytes, new: bytes, used: Collection[str]) -> bool:
    """Whether a name that the code uses now stands for something else, or a package stops offering one."""
    if not (language := language_of(path)):
        return False
    before, after = (_imported(language, data) for data in (old, new))
    is_rebound = any(name in used and before[name] != after[name] for name in before.keys() & after.keys())
    return is_rebound or (path.endswith("__init__.py") and bool(before.keys() - after.keys()))


def _imported(language: str, data: bytes) -> dict[str, tuple[str, str]]:
    imports = parse(decode(data).encode(), language).outline.imports
    return {found.alias or found.module.rpartition("/")[2]: (found.module, found.name) for found in imports}


def _tokens(path: str, data: bytes, is_left_out: Callable[[Node], bool]) -> list[Token]:
    if tree := parsed(path, data):
        return list(_leaves(tree.root, is_left_out))
    return [(0, word) for word in decode(data).split()]


def _leaves(root: Node, is_left_out: Callable[[Node], bool]) -> Iterator[Token]:
    pending = [(0, root)]
    while pending:
        depth, node = pending.pop()
        if is_left_out(node) or _is_layout(node):
            continue
        if node.children and "string" not in node.type:
            pending += [(depth + (node.type == "block"), child) for child in reversed(node.children)]
        elif word := text(node).strip():
            yield depth, word.replace("'", '"') if word.count("'") == 2 and '"' not in word else word


def _is_layout(node: Node) -> bool:
    """What a formatter adds or drops: a last comma, and brackets around a whole value."""
    if node.type not in (",", "(", ")") or not (parent := node.parent):
        return False
    if node.type == ",":
        is_last = node.next_sibling and node.next_sibling.type in (")", "]", "}")
        return bool(is_last) and not parent.type.startswith(("tuple", "subscript"))
    return parent.type == "parenthesized_expression" and bool(
        parent.parent and parent.parent.type in _NEEDING_NO_BRACKETS
    )
