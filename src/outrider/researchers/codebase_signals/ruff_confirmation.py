"""Where one of ruff's rules also fires on working code, what the syntax tree must show for it to be a bug."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from tree_sitter import Node

from outrider.discover.inquiry import Code
from outrider.index.syntax import Tree, ancestors, enclosing, field, parts, text
from outrider.researchers.codebase_signals.sites import tests_for_nan

_MUTATORS = frozenset(
    "append appendleft extend insert add update setdefault pop popitem remove discard clear".split()  # noqa: SIM905
)
_KEEPERS = re.compile(
    r"append|add|insert|setdefault|setattr|connect|bind|register|subscribe|on|put|Timer|call_\w+|add_\w+"
)
_STARTERS = ("submit", "Thread", "create_task", "run_in_executor")
_CARRIERS = ("pair", "keyword_argument", "parenthesized_expression", "tuple", "dictionary")
_LOOPS = ("for_statement", "while_statement")
_NAMES_FROM_NOWHERE = re.compile(
    r"\b(globals|locals|vars)\(\)(\.update|\.setdefault|\[[^\n]{1,80}\] *=[^=])|= globals\(\)\s|(?<![\w.])exec\("
    r"|global_enum|\._convert_\(|setattr\(sys\.modules"
)
_FROM_A_HOST = frozenset({"get_ipython", "display", "__IPYTHON__", "snakemake", "dbutils", "spark", "WindowsError"})
_SERVED_BY_A_HOST = re.compile(r"(?i)(^|/)(sconstruct|sconscript|\w*_config\.py)$")
_REAL_ANNOTATION = re.compile(
    r": *([A-Z]|[a-z.]+\[|\w+\.[A-Z]|['\"][A-Z]|(int|str|bool|float|bytes|list|dict|set|tuple)\b)"
)
_GUARD = re.compile(r"version|\bPY_?[23]|(?i:py_?2|python_?2)|\b(globals|locals|dir|vars)\(\)|TYPE_CHECKING")


class Hit(NamedTuple):
    code: Code
    tree: Tree
    node: Node  # what ruff points at

    @property
    def line(self) -> str:
        return self.code.index.lines(self.tree.path)[self.node.start_point[0]]

    def uses(self, spelling: str, within: Node) -> list[Node]:
        return [node for node in self.tree.find("identifier", "attribute", within=within) if text(node) == spelling]


def is_confirmed(rule: str, hit: Hit) -> bool:
    return not _is_expected_to_raise(hit.node) and (rule not in _CHECKS or _CHECKS[rule](hit))


def _is_expected_to_raise(node: Node) -> bool:
    items = (
        child for ancestor in ancestors(node) if ancestor.type == "with_statement" for child in parts(ancestor)[:1]
    )
    return any(re.search(r"(?i)raises|suppress\([^)]*NameError", text(item)) for item in items)


def _handlers_around(node: Node) -> Iterator[str]:
    """What the `try` statements around it catch; "" for everything."""
    for ancestor in ancestors(node):
        if ancestor.parent and ancestor.parent.type == "try_statement" and ancestor == field(ancestor.parent, "body"):
            yield from (text(field(arm, "value")) for arm in parts(ancestor.parent) if arm.type == "except_clause")


def _is_undefined(hit: Hit) -> bool:
    name, path = text(hit.node), hit.tree.path
    if name in _FROM_A_HOST or _SERVED_BY_A_HOST.search(path) or re.search(r"# *(type|pyright): *ignore", hit.line):
        return False
    is_caught = any("NameError" in caught for caught in _handlers_around(hit.node))
    if is_caught or _NAMES_FROM_NOWHERE.search(hit.code.index.source(path)):
        return False
    if any(_GUARD.search(text(field(ancestor, "condition"))) for ancestor in ancestors(hit.node)):
        return False
    if hit.node.type != "identifier" or (enclosing(hit.node, "type") and _has_lazy_annotations(hit)):
        return False  # an annotation that is never evaluated
    if (statement := hit.node.parent) and statement.type == "expression_statement":
        return False  # a name on its own raises on purpose
    if any(hit.uses(name, node) for node in parts(hit.tree.root) if node.type == "delete_statement"):
        return not enclosing(hit.node, "function_definition")  # which may have run before the name was deleted
    if hit.code.index.files[path].role == "test" and _is_a_prop(hit):
        return False
    installs = re.compile(rf"builtins(__)?(\.{name} *=|(\.__dict__)?(\[|, *)['\"]{name}['\"])")
    if name in ("_", "ngettext"):
        return not any(".install(" in hit.code.index.source(file) for file in hit.code.index.containing("gettext"))
    return not any(installs.search(hit.code.index.source(file)) for file in hit.code.index.containing("builtins"))


def _is_a_prop(hit: Hit) -> bool:
    """Tests define inner functions that are only inspected, or that are meant to fail."""
    return sum(ancestor.type in ("function_definition", "lambda") for ancestor in ancestors(hit.node)) > 1


def _has_lazy_annotations(hit: Hit) -> bool:
    is_local = (enclosing(hit.node, "assignment") and enclosing(hit.node, "function_definition")) is not None
    return is_local or any("annotations" in text(node) for node in hit.tree.find("future_import_statement"))


def _changes(use: Node) -> bool:
    """Whether this use of a list, dict or set changes it in place."""
    if not (parent := use.parent) or not (outer := parent.parent):
        return False
    if parent.type == "attribute":
        return outer.type == "call" and use == field(parent, "object") and text(field(parent, "attribute")) in _MUTATORS
    if parent.type == "subscript" and use == field(parent, "value"):
        is_target = outer.type.endswith("assignment") and parent == field(outer, "left")
        return is_target or outer.type == "delete_statement" or _changes(parent)
    return parent.type == "augmented_assignment" and use == field(parent, "left")


def _assignment_of(use: Node, side: str) -> Node | None:
    return use.parent if use.parent and use.parent.type == "assignment" and field(use.parent, side) == use else None


def _default_is_changed(hit: Hit) -> bool:
    name, function = text(field(hit.node.parent, "name")), enclosing(hit.node, "function_definition")
    if not function or re.search(r"^_|cache|memo(?!r)", name) or not (body := field(function, "body")):
        return False
    if enclosing(function, "function_definition") or text(hit.node) == "[0]":
        return False  # the old way to give a closure or a counter its state
    # FastAPI and its like copy the defaults of a route.
    if function.parent and re.search(r"(?m)^\s*@\w+\.(get|post|put|patch|delete)\(", text(function.parent)):
        return False
    uses = list(takewhile(lambda use: not _assignment_of(use, "left"), hit.uses(name, body)))
    kept_as = [text(field(stored, "left")) for use in uses if (stored := _assignment_of(use, "right"))]
    owner = enclosing(function, "class_definition") or function
    uses += [use for alias in kept_as for use in hit.uses(alias, owner if "." in alias else body)]
    return any(map(_changes, uses))


def _closure_outlives_its_turn(hit: Hit) -> bool:
    if not (closure := enclosing(hit.node, "lambda", "function_definition")):
        return False
    loop = enclosing(closure, *_LOOPS)
    if closure.type == "lambda" or not loop:
        return _is_kept(hit, closure, loop)
    uses = hit.uses(text(field(closure, "name")), loop)
    if text(closure).startswith("async"):  # calling it only makes a coroutine
        uses = [use.parent if use.parent and use.parent.type == "call" else use for use in uses]
    return any(_is_kept(hit, use, loop) for use in uses)


def _is_kept(hit: Hit, value: Node, loop: Node | None) -> bool:
    while value.parent and value.parent.type in _CARRIERS:
        value = value.parent
    if not (parent := value.parent):
        return False
    if parent.type.endswith("_comprehension"):
        return True
    statement = enclosing(value, "expression_statement")
    if not loop or not statement or parts(statement.parent)[-1].type in ("break_statement", "return_statement"):
        return False
    if parent.type == "assignment":
        holder = field(field(parent, "left"), "value")
        return holder is not None and not _is_made_in(hit, holder, loop)
    if parent.type != "argument_list":
        return False
    called = field(parent.parent, "function")
    name, holder = text(called).rpartition(".")[2], field(called, "object")
    if name in _STARTERS:
        rest = text(loop).replace(text(enclosing(hit.node, "function_definition", "lambda")), "")
        return not re.search(r"\.join\(\)|\.result\(|\bawait\b", rest)
    return bool(_KEEPERS.fullmatch(name)) and not (holder and name in _MUTATORS and _is_made_in(hit, holder, loop))


def _is_made_in(hit: Hit, holder: Node, loop: Node) -> bool:
    return any(_assignment_of(use, "left") for use in hit.uses(text(holder), loop))


def _values_differ(hit: Hit) -> bool:
    pairs = parts(enclosing(hit.node, "dictionary"))
    same = [pair for pair in pairs if text(field(pair, "key")).strip("'\"") == text(hit.node).strip("'\"")]
    return len({text(field(node, "value")) for node in same}) > 1


def _replaces_a_definition(hit: Hit) -> bool:
    later = hit.node.parent
    if not later or not later.type.endswith("_definition") or text(hit.node) == "_":
        return False
    twins = [
        node
        for node in parts(enclosing(later, "block", "module"))
        if text(field(field(node, "definition") or node, "name")) == text(hit.node)
    ]
    marks = (text(mark) for twin in twins for mark in parts(twin) if mark.type == "decorator")
    return len(twins) > 1 and all(mark in ("@staticmethod", "@classmethod", "@property") for mark in marks)


def _replaces_a_field(hit: Hit) -> bool:
    later = hit.node if hit.node.type == "assignment" else next(iter(parts(hit.node)), None)
    name, block = text(field(later, "left")), enclosing(hit.node, "block")
    uses = hit.uses(name, block) if block else []
    earlier = [use for use in uses if use.start_byte < hit.node.end_byte]
    values = {text(field(use.parent, "right")) for use in earlier} - {""}  # a bare annotation gives none
    return all(_assignment_of(use, "left") for use in earlier) and len(values) > 1


def _stays_shared(hit: Hit) -> bool:
    """Unless it is a placeholder that each key's own value replaces."""
    name = re.escape(text(field(enclosing(hit.node, "assignment"), "left")))
    return not name or not re.search(rf"{name}\[\w+\] = ", text(enclosing(hit.node, "function_definition", "module")))


def _is_probe(hit: Hit) -> bool:
    """A statement that is there to see whether it raises."""
    return len(parts(enclosing(hit.node, "block"))) == 1 and any(True for _ in _handlers_around(hit.node))


def _is_standard_logging(hit: Hit) -> bool:
    call = enclosing(hit.node, "call")
    has_braces = re.search(r"\{[^{}]*\}", text(call))  # which other loggers fill in
    return not has_braces and not re.search("loguru|structlog", hit.code.index.source(hit.tree.path))


def _can_swallow(hit: Hit) -> bool:
    arms = parts(enclosing(enclosing(hit.node, "finally_clause") or hit.node, "try_statement"))
    catch_alls = [arm for arm in arms if re.match(r"except( \(?(Base)?Exception\b|:)", text(arm))]
    return not catch_alls or any(hit.tree.find("raise_statement", within=arm) for arm in arms[1:])


def _is_no_nan_test(hit: Hit) -> bool:
    comparison = enclosing(hit.node, "comparison_operator")
    return "!=" not in text(comparison) and not tests_for_nan(hit.code, hit.tree.path, hit.node)


def _is_served(hit: Hit) -> bool:
    """Blocking matters where other tasks share the loop, which a script's `main` or an example seldom has."""
    name = text(field(enclosing(hit.node, "function_definition"), "name"))
    is_pause = bool(re.search(r"sleep\(0\)", hit.line))
    return hit.code.role(hit.tree.path) == "source" and name != "main" and not is_pause


def _has_no_lazy_names(hit: Hit) -> bool:
    return not re.search(r"def __getattr__|globals\(\)|sys\.modules", hit.code.index.source(hit.tree.path))


def _returns_a_literal(hit: Hit) -> bool:
    return hit.node.type != "identifier"  # ruff points at the name of a method that has no `return`, as in a stub


_CHECKS: dict[str, Callable[[Hit], bool]] = {
    "ASYNC210": _is_served,
    "ASYNC251": _is_served,
    "B006": _default_is_changed,
    "B012": _can_swallow,
    "B015": lambda hit: not _is_probe(hit),
    "B023": _closure_outlives_its_turn,
    "B032": lambda hit: not _REAL_ANNOTATION.search(text(hit.node)),
    "B034": lambda hit: bool(re.match(r"re\.[A-Z]+\b", "".join(map(text, parts(field(hit.node, "arguments"))[-1:])))),
    "F507": lambda hit: not text(hit.node).endswith(("locals()", "locals())", "vars()")),
    "F601": _values_differ,
    "F602": _values_differ,
    "F811": _replaces_a_definition,
    "F821": _is_undefined,
    "F822": _has_no_lazy_names,
    "PIE794": _replaces_a_field,
    "PLE0101": lambda hit: "__init__(" not in text(hit.node) and not re.match(r"return self\.\w+\(", text(hit.node)),
    "RUF024": _stays_shared,
    "PLE0237": lambda hit: not re.search(r"__setattr__|\.setter", text(enclosing(hit.node, "class_definition"))),
    "PLE0303": _returns_a_literal,
    "PLE0304": _returns_a_literal,
    "PLE0307": _returns_a_literal,
    "PLE0309": _returns_a_literal,
    "PLE0604": lambda hit: any(
        re.search(rf"(import|def|class) [^\n]*\b{name}\b", hit.code.index.source(hit.tree.path))
        for name in (text(node) for node in parts(field(hit.node.parent, "right")) if node.type == "identifier")
    ),
    "PLE0605": lambda hit: bool(re.fullmatch(r"\(?\s*['\"]\w\w+['\"]\s*\)?", text(field(hit.node.parent, "right")))),
    "PLE1142": lambda hit: enclosing(hit.node, "function_definition") is not None,
    "PLE1205": _is_standard_logging,
    "PLE1206": _is_standard_logging,
    "PLE1310": lambda hit: bool(re.search(r"(?<!\\)[a-zA-Z]{3}", text(hit.node))) and len(text(hit.node)) < 24,
    "PLR0124": _is_no_nan_test,
    "PLW0127": lambda hit: text(field(enclosing(hit.node, "function_definition"), "name")) == "__init__",
    "PLW0129": lambda hit: len(text(hit.node)) > 2,
    "PLW0177": lambda hit: bool(re.search("[=!]=", text(enclosing(hit.node, "comparison_operator")))),
}
