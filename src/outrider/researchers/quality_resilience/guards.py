"""Whether a function checks a value or can fail, by itself or through what it calls. In doubt, it does."""

import re

from outrider.index.syntax import field, parts, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.callees import Callee, Callees
from outrider.researchers.quality_resilience.nodes import Call, mentions

# Library calls that take any value without complaint.
HARMLESS = re.compile(
    r"len|sum|round|str|repr|print|list|tuple|dict|set|range|enumerate|zip|sorted|isinstance|append|extend|add|get|"
    r"push|insert|join|strip|lower|upper|title|split|format|items|keys|values|trim|to[A-Z]\w+|to_\w+|into|clone|iter|"
    r"reduce|map|filter|floor|log|info|debug|println|Sprintf|Print\w+|float64|int64|Ok|Some|Lock|Unlock|To[A-Z]\w+"
)
_TESTS = (
    "assert_statement", "conditional_expression", "ternary_expression", "comparison_operator", "boolean_operator",
    "match_statement", "match_expression", "switch_statement", "expression_switch_statement", "while_statement",
    *nodes.BRANCHES,
)  # fmt: skip
_CONSTRAINED = re.compile(r"NonZero|Positive|NonEmpty|NonNeg|Annotated|Field\(|\bcon[a-z]+\(|Literal")
_DEEPEST = 3


def changed_fields(definition: Callee) -> list[str]:
    """The fields that it adds to, takes from, or sets."""
    updates = definition.tree.find(
        "augmented_assignment", "augmented_assignment_expression", "compound_assignment_expr", "assignment",
        "assignment_expression", "assignment_statement", within=definition.node,
    )  # fmt: skip
    changing = (update for update in updates if not re.fullmatch(r"[\d.]+|None|\[\]", text(field(update, "right"))))
    return [found[1] for node in changing if (found := re.fullmatch(r"\w+\.(\w+)", text(field(node, "left"))))]


def is_checked(definition: Callee, name: str, demand: str, callees: Callees) -> bool:
    declared = text(nodes.parameters(definition.node).get(name))
    is_unsigned = re.search(r"\b(u\d+|usize|uint\d*)\b", declared) and "negative" in demand
    if is_unsigned or _CONSTRAINED.search(declared) or (declared and _is_private(definition, callees)):
        return True
    if not declared:  # a field: any test at all may be what keeps it in bounds
        checking = (call for call in nodes.calls(*definition) if not HARMLESS.fullmatch(call.name))
        if definition.node.type not in nodes.CLASSES and (_conditions(definition) or any(checking)):
            return True
    return _tests(definition, name, callees, _DEEPEST)


def can_fail(function: Callee, callees: Callees, depth: int = _DEEPEST) -> bool:
    tree, node = function
    if tree.find(*nodes.RAISES, "assert_statement", "try_expression", "await", "await_expression", within=node):
        return True
    if tree.family in ("go", "rust"):
        body = text(field(node, "body"))
        if "error" in text(field(node, "result")):
            return any(not text(each).endswith("nil") for each in nodes.own(tree, node, *nodes.RETURNS))
        if re.search(r"\w\[| [/%] |\bErr\b", body):  # indexing and division panic
            return True
    for call in nodes.calls(tree, field(node, "body")):
        if callee := callees.resolve(tree, call):
            if not depth or _is_opaque(callee) or can_fail(callee, callees, depth - 1):
                return True
        elif not HARMLESS.fullmatch(call.name) or callees.defining(call.name) or call.name == "insert":
            return True
    return False


def _is_opaque(callee: Callee) -> bool:
    body = nodes.statements(field(callee.node, "body"))
    return callee.node.type in nodes.CLASSES or all(text(node) in ("pass", "...") for node in body)


def _is_private(function: Callee, callees: Callees) -> bool:
    """The few callers of an inner function can see to its preconditions."""
    tree, node = function
    name = nodes.name_of(node)
    hidden = {"go": name[:1].islower(), "rust": not text(node).startswith("pub ")}
    is_hidden = hidden.get(tree.family, name.startswith(("_", "#")) and not name.endswith("__"))
    return is_hidden and bool(callees.code.index.calling(name))


def _conditions(definition: Callee) -> list[str]:
    found = definition.tree.find(*_TESTS, within=definition.node)
    return [
        text(field(node, "initializer"))
        + text(field(node, "condition") or field(node, "subject") or field(node, "value") or node)
        for node in found
    ]


def _tests(definition: Callee, name: str, callees: Callees, depth: int) -> bool:
    tree, node = definition
    names = {name}
    for target, values in nodes.bound(tree, node).items():
        if any(mentions(text(value), each) for value in values for each in names):
            names.add(target.rpartition(".")[2])

    def is_about(source: str) -> bool:
        return any(mentions(source, each) for each in names)

    if any(map(is_about, _conditions(definition))):
        return True
    for call in nodes.calls(tree, field(node, "body")):
        handed = text(call.node) if call.is_macro else text(field(call.node, "arguments")) + " " + text(call.receiver)
        if is_about(handed) and _may_test(definition, call, name, callees, depth):
            return True
    # A property's setter can check what is assigned to it.
    return any(
        "setter" in nodes.marks(callee.node) and callee.node != node for callee in callees.named(tree.path, name)
    )


def _may_test(caller: Callee, call: Call, name: str, callees: Callees, depth: int) -> bool:
    callee = callees.resolve(caller.tree, call)
    if callee is None:
        return not HARMLESS.fullmatch(call.name) or call.name == "sorted"
    if not depth or _is_opaque(callee):
        return True
    taken = list(nodes.parameters(callee.node))
    given = [text(node) for node in parts(field(call.node, "arguments"))]
    receiving = taken[given.index(name) :][:1] if name in given else taken
    return not receiving or any(_tests(callee, each, callees, depth - 1) for each in receiving)
