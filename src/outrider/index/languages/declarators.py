"""C and C++ bury a name in any number of declarators, as in `char *(*name[2])(int)`. No query reaches that deep."""

from tree_sitter import Node


def declared_name(node: Node) -> tuple[Node, bool]:
    """The name in a declarator, and whether it is that of a function."""
    is_function = False
    while node.type.endswith("_declarator") and node.named_child_count:
        if node.type not in ("parenthesized_declarator", "attributed_declarator"):
            is_function = node.type == "function_declarator"
        position = 0 if node.type == "attributed_declarator" else -1
        node = node.child_by_field_name("declarator") or node.named_children[position]
    return node, is_function
