"""Whether what is cut out of a file is whole definitions, with what goes with them."""

import re
from collections import Counter
from typing import NamedTuple

from tree_sitter import Node

from outrider.index.facts import CALLABLE_KINDS, Definition, Import
from outrider.index.syntax import FUNCTIONS, ancestors, descendants, enclosing, field, line, parts, quoted, text
from outrider.proof.directives import directives
from outrider.proof.removing.cuts import Code, NoRemoval, cut_nodes, dropped_imports

_JUMPS = ("return_statement", "raise_statement", "throw_statement", "break_statement", "continue_statement")
# These take effect, or can be reached, also behind a jump.
_NEVER_DEAD = re.compile(r"yield|label|case|default|global|nonlocal|function_declaration|variable_declaration")
_MARKS = ("attribute_item", "decorator")
_GROUPS = ("impl_item", "const_declaration", "var_declaration", "type_declaration")
_HEADERS = ("package_clause", "package_declaration", "php_tag", "inner_attribute_item")
_CONTROL = re.compile(r"(if|else|elif|for|while|try|with|except|switch)_")
_EXPORT_LIST = re.compile(r"__all__\b|(module\.)?exports(\.\w+)? *=|export (type )?\{|export default \w+;?$")
_OF_AN_EXPORT_LIST = frozenset({"__all__", "module", "exports", "export", "type", "default"})


class Gone(NamedTuple):
    code: Code  # its file before the change
    definition: Definition
    node: Node

    @property
    def title(self) -> str:
        return f"`{self.definition.qualified_name}`"


class Loss(NamedTuple):
    old: Code
    new: Code
    gone: list[Gone]  # without the members of what goes whole
    imports: list[Import]
    exports: list[str]  # the names that leave its export lists
    unreachable: list[Node]
    others: list[Node]  # what is none of these


def loss_between(old: Code, new: Code) -> Loss:
    loss = Loss(old, new, [], dropped_imports(old, new), [], [], [])
    cut = cut_nodes(old, new)
    for node in cut:
        if _is_unreachable(node):
            loss.unreachable.append(node)
        elif (names := _exported(node)) is not None:
            loss.exports.extend(names)
        elif defined := _whole_definitions(old, node):
            loss.gone.extend(Gone(old, definition, node) for definition in defined)
        elif not (_marks_what_goes(node, cut) or (node.type in _HEADERS and not new.source)):
            loss.others.append(node)
    if new.source:
        _require_the_same_directives(loss, cut)
    return loss


def require_only_definitions(loss: Loss) -> None:
    for node in loss.others[:1]:
        raise NoRemoval(f"it deletes {quoted(node)} at line {line(node)}, which is no whole definition")


def _is_unreachable(node: Node) -> bool:
    earlier = [sibling for sibling in parts(node.parent) if sibling.end_byte <= node.start_byte]
    is_in_a_block = node.parent and re.search(r"block$|statement_list|compound_statement", node.parent.type)
    for sibling in reversed(earlier if is_in_a_block else []):
        if sibling.type in _JUMPS or [inner.type for inner in parts(sibling)] == ["return_expression"]:
            return not any(_NEVER_DEAD.match(inner.type) for inner in (node, *descendants(node)))
        if _NEVER_DEAD.match(sibling.type):
            break
    return False


def _exported(node: Node) -> list[str] | None:
    """The names in an export list or an entry of one; None if it is neither."""
    statement = [node, *ancestors(node)][-2]
    is_only_names = re.fullmatch(r"""[\w\s$.,:;=+"'\[\]{}]+""", text(node))
    is_inside = any(outer.type in FUNCTIONS for outer in ancestors(node))
    if not _EXPORT_LIST.match(text(statement)) or not is_only_names or is_inside:
        return None
    own_names = re.sub(r"\bas \w+|\w+ *:|exports\.\w+", "", text(node))
    names = [word for word in re.findall(r"[\w$]+", own_names) if word not in _OF_AN_EXPORT_LIST]
    return names or None


def _whole_definitions(code: Code, node: Node) -> list[Definition]:
    defined = code.defined_by(node)
    if not defined or _CONTROL.match(node.type):
        return []
    outer = [
        found
        for found in defined
        if not any(
            other.start <= found.start <= found.end <= other.end and found.owner == other.name for other in defined
        )
    ]
    is_covered = outer and outer[0].start <= line(node) and code.tree.place(node).end <= outer[-1].end
    is_local_value = enclosing(node, *FUNCTIONS) and any(found.kind not in CALLABLE_KINDS for found in outer)
    return outer if (is_covered or node.type in _GROUPS) and not is_local_value else []


def _marks_what_goes(node: Node, cut: list[Node]) -> bool:
    """In some grammars an attribute stands before its definition, and not in it."""
    marked: Node | None = node
    while marked and marked.type.endswith((*_MARKS, "comment")):
        marked = marked.next_named_sibling
    return node.type in _MARKS and marked in cut and not field(node.parent, "definition")


def _require_the_same_directives(loss: Loss, cut: list[Node]) -> None:
    old, new = loss.old, loss.new
    before, after = (directives(code.path, code.source.encode()) for code in (old, new))
    lines = {number for node in cut for number in range(line(node), old.tree.place(node).end + 1)}
    lines |= {number for gone in loss.gone for number in range(gone.definition.start, gone.definition.end + 1)}
    lines |= {found.line for found in loss.imports}
    needed = Counter(found.words for found in before if found.line not in lines)
    if not needed <= Counter(found.words for found in after) <= Counter(found.words for found in before):
        raise NoRemoval("it changes a comment that a tool obeys")
