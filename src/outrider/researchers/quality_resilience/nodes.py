"""One vocabulary for the syntax of Python, JavaScript, Go and Rust."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from outrider.index.locations import Location
from outrider.index.syntax import FUNCTIONS, Tree, ancestors, enclosing, field, line, parts, text

CLASSES = ("class_definition", "class_declaration")
CALLS = ("call", "call_expression", "new_expression", "macro_invocation")
BINDINGS = (
    "assignment", "variable_declarator", "assignment_expression", "short_var_declaration", "assignment_statement",
    "var_spec", "const_spec", "let_declaration", "const_item", "static_item",
)  # fmt: skip
BRANCHES = ("if_statement", "elif_clause", "if_expression")
LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement", "for_expression", "while_expression",
         "loop_expression")  # fmt: skip
RETURNS = ("return_statement", "return_expression")
RAISES = ("raise_statement", "throw_statement")
HANDLERS = ("except_clause", "catch_clause")
STRINGS = ("string", "template_string", "interpreted_string_literal", "raw_string_literal", "string_literal")
COMMENTS = ("comment", "line_comment", "block_comment")

_WRAPPERS = ("await", "await_expression", "parenthesized_expression", "expression_statement", "expression_list")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


class Call(NamedTuple):
    node: Node
    receiver: Node | None
    name: str

    @classmethod
    def at(cls, node: Node) -> "Call":
        callee = field(node, "function") or field(node, "constructor") or field(node, "macro")
        if callee and callee.type in ("generic_function", "await_expression"):
            callee = callee.named_children[0]
        if callee and callee.named_child_count > 1 and callee.type not in CALLS:
            return cls(node, callee.named_children[0], text(callee.named_children[-1]))
        return cls(node, None, "" if callee and callee.named_child_count else text(callee))

    @property
    def dotted(self) -> str:
        return f"{text(self.receiver)}.{self.name}" if self.receiver else self.name

    @property
    def arguments(self) -> list[Node]:
        return parts(field(self.node, "arguments"))

    @property
    def is_macro(self) -> bool:
        return self.node.type == "macro_invocation"


def calls(tree: Tree, within: Node | None = None) -> list[Call]:
    return [Call.at(node) for node in tree.find(*CALLS, within=within)]


def bare(node: Node) -> Node:
    """Without the statement, parentheses or `await` around it."""
    while node.type in _WRAPPERS and len(inner := parts(node)) == 1:
        node = inner[0]
    return node


def statements(body: Node | None) -> list[Node]:
    """Of a block, less the docstring. An arrow function's expression is its one statement."""
    if body is None or body.type not in ("block", "statement_block"):
        return [body] if body else []
    found = parts(body)
    if found and found[0].type == "statement_list":
        return parts(found[0])
    return found[1:] if found and found[0].type == "expression_statement" and bare(found[0]).type == "string" else found


def sides(binding: Node) -> tuple[str, Node | None]:
    """The first name that it binds, and the value."""
    target = field(binding, "left") or field(binding, "name") or field(binding, "pattern")
    value = field(binding, "right") or field(binding, "value")
    if target and target.type == "expression_list":
        target = target.named_children[0]
    return text(target), bare(value) if value else None


def bound(tree: Tree, within: Node) -> dict[str, list[Node]]:
    """The values that each name is given."""
    values: dict[str, list[Node]] = {}
    for name, value in map(sides, tree.find(*BINDINGS, within=within)):
        if value:
            values.setdefault(name, []).append(value)
    return values


def constants(tree: Tree) -> dict[str, Node]:
    """The values that are bound outside all functions."""
    outer = (sides(node) for node in tree.find(*BINDINGS) if not enclosing(node, *FUNCTIONS))
    return {name: value for name, value in outer if value}


def between(node: Node, outer: Node) -> Iterator[Node]:
    """Its ancestors inside `outer`."""
    for ancestor in ancestors(node):
        if ancestor == outer:
            return
        yield ancestor


def own(tree: Tree, function: Node, *types: str) -> list[Node]:
    """The function's nodes, without those of functions inside it."""
    return [node for node in tree.find(*types, within=function) if enclosing(node, *FUNCTIONS) == function]


def name_of(definition: Node) -> str:
    holder = definition.parent if definition.type in ("arrow_function", "function_expression") else None
    return text(field(definition, "name") or field(holder, "name") or field(holder, "key") or field(holder, "left"))


def scope_of(tree: Tree, node: Node) -> Node:
    """The named function around it, or else the file."""
    return next(
        (ancestor for ancestor in ancestors(node) if ancestor.type in FUNCTIONS and name_of(ancestor)), tree.root
    )


def label(tree: Tree, definition: Node) -> str:
    """`Cart.add in shop/cart.py`, or the path for the file's top level."""
    if definition == tree.root:
        return tree.path
    holder = enclosing(definition, *CLASSES, "impl_item", "mod_item")
    receiver = field(next(iter(parts(field(definition, "receiver"))), None), "type")
    owner = text(receiver or field(holder, "name") or field(holder, "type")).lstrip("*")
    return f"{owner}{'.' if owner else ''}{name_of(definition)} in {tree.path}"


def parameters(function: Node) -> dict[str, Node]:
    """Each name with its declaration, without `self`."""
    found: dict[str, Node] = {}
    for node in parts(field(function, "parameters")) or filter(None, [field(function, "parameter")]):
        names = node.children_by_field_name("name") or [field(node, "pattern") or next(iter(parts(node)), node)]
        found |= {text(name): node for name in names}
    return {name: node for name, node in found.items() if name not in ("self", "cls")}


def preamble(definition: Node) -> list[Node]:
    """The decorators, attributes and comments that stand right above it."""
    wrappers = ("export_statement", "variable_declarator", "lexical_declaration", "expression_statement")
    while definition.parent and definition.parent.type in wrappers:
        definition = definition.parent
    found: list[Node] = []
    while (above := definition.prev_named_sibling) and above.type in (*COMMENTS, "decorator", "attribute_item"):
        if above.type in COMMENTS and line(definition) - above.end_point[0] > 2:
            break
        found.insert(0, definition := above)
    return found


def marks(definition: Node) -> str:
    return "\n".join(text(node) for node in preamble(definition) if node.type not in COMMENTS)


def docstring(definition: Node) -> Node | None:
    first = next(iter(parts(field(definition, "body"))), None)
    return first if first and bare(first).type == "string" else None


def words(source: str) -> str:
    """`saveState(x_y)` gives `save state x y`, so that patterns can match whole words in any spelling."""
    return " ".join(_WORD.findall(source)).lower()


def has(tree: Tree, pattern: re.Pattern[str]) -> bool:
    """A quick look that spares most files the walk."""
    return bool(pattern.search(_source(tree)))


@lru_cache(1)
def _source(tree: Tree) -> str:
    return text(tree.root)


def is_test_code(node: Node) -> bool:
    """Whether it lies in one of Rust's inline tests."""
    holders = (outer for outer in (node, *ancestors(node)) if outer.type in ("mod_item", "function_item"))
    return any(re.search(r"(?<!not\()\btest\b", marks(holder)) for holder in holders)


def head(tree: Tree, node: Node, most: int = 8) -> Location:
    """Its first few lines."""
    return Location(tree.path, line(node), min(tree.place(node).end, line(node) + most - 1))
