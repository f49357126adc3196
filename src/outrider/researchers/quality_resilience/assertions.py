"""Whether test code checks anything, by itself or through its helpers. In doubt, it does."""

import re

from tree_sitter import Node

from outrider.index.syntax import Tree, enclosing, field, line, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.callees import Callee, Callees
from outrider.researchers.quality_resilience.cases import Case
from outrider.researchers.quality_resilience.nodes import Call

# Library calls that take any value without complaint.
HARMLESS = re.compile(
    r"len|sum|round|str|repr|print|list|tuple|dict|set|range|enumerate|zip|sorted|isinstance|append|extend|add|get|"
    r"push|insert|join|strip|lower|upper|title|split|format|items|keys|values|trim|to[A-Z]\w+|to_\w+|into|clone|iter|"
    r"reduce|map|filter|floor|log|info|debug|println|Sprintf|Print\w+|float64|int64|Ok|Some|Lock|Unlock|To[A-Z]\w+"
)
CHECKING = re.compile(r"assert|expect|check|verif|validat|ensure|compare|should|must|confirm", re.IGNORECASE)
ASSERTING = re.compile(
    r"_?(assert|[aA]ssert[A-Z_]|expect|fail(If|Unless|$))|(raises|warns|deprecated_call|Expect)$", re.IGNORECASE
)
_FAILING = {
    "python": re.compile(
        r"snapshot|benchmark|simplefilter|filterwarnings|^(eq|ne)_|^(exit|that|check_call|register|add_response)$"
    ),
    "javascript": re.compile(r"^(get|find)(All)?By|^waitFor|[sS]napshot|^(reject|rejects|throws|exit)$|[eE]qual"),
    "go": re.compile(r"^(Fatal|Fatalf|Fatalln|Fail|FailNow|panic|Panic|Panicf|Exit|Must\w*)$"),
    "rust": re.compile(r"^(unwrap|unwrap_err|compile_fail|pass|model)$"),
}
_LIBRARIES = re.compile(r"(assert|require|should|expect|chai|cy|browser|page|check|npt|tm)\b")
_QUIET_MACROS = frozenset({"println", "eprintln", "print", "eprint", "dbg", "format", "vec", "json"})
_QUIET_TESTING = frozenset({"Log", "Logf", "Run", "Parallel", "Helper", "TempDir", "Setenv", "Cleanup", "Name"})
_UNSEEN_CHECKS = re.compile(
    r"\.should\b|@ts-expect-error|\bsatisfies\b|type: ignore|\.EXPECT\(|match_lines?\(|\n\s*assert "
)
_TEARDOWN = re.compile(r"tear_?down|afterEach|autouse", re.IGNORECASE)
_DEEPEST = 8


class Assertions:
    def __init__(self, callees: Callees) -> None:
        self.callees = callees

    def are_plain_in(self, case: Case) -> bool:
        """A quick look, which settles most tests."""
        return bool(case.asserts) or any(self._is_library_assertion(case.tree, call) for call in case.calls)

    def are_reached_by(self, case: Case) -> bool:
        return self.within(Callee(case.tree, case.function)) or self._made_around(case)

    def within(self, start: Callee) -> bool:
        level, seen = [start], set()
        for _ in range(_DEEPEST):
            deeper: list[Callee] = []
            for callee in level:
                if (key := (callee.tree.path, callee.node.byte_range)) not in seen:
                    seen.add(key)
                    if _fails_directly(callee) or (helpers := self._helpers(callee)) is None:
                        return True
                    deeper += helpers
            level = deeper
        return bool(level)

    def _is_library_assertion(self, tree: Tree, call: Call) -> bool:
        if not ASSERTING.match(call.name):
            return False
        # A name that tests define is followed, since it may be hollow. Namesakes in other files are too many for that.
        defined = self.callees.in_tests(call.name)
        is_local = tree.path in self.callees.defining(call.name)
        return call.is_macro or (not is_local and len(defined) != 1)

    def _helpers(self, function: Callee) -> list[Callee] | None:
        """The test code that it uses. None if it calls a check that can't be looked into."""
        tree, node = function
        found: list[Callee] = []
        handles = _handles(function)
        for call in nodes.calls(tree, node):
            symbol = self.callees.symbol(tree, call)
            possible = [self.callees.helper(tree, symbol)] if symbol else self._guesses(tree, call)
            helpers = [helper for helper in possible if helper and self.callees.is_helper(helper)]
            is_known = helpers and (symbol or not call.receiver)
            if not is_known and _is_check(tree, call, handles, is_ours=symbol is not None):
                return None
            found += helpers
        for edge in self.callees.code.graph.uses(tree.path, line(node), node.end_point[0] + 1):
            is_passed = edge.arguments is None and edge.target.definition.kind in ("function", "method")
            if is_passed and (callee := self.callees.helper(tree, edge.target)):
                found.append(callee)
        return found

    def _guesses(self, tree: Tree, call: Call) -> list[Callee]:
        """A method as common as `get` says nothing about which one is called."""
        is_common = text(call.receiver) not in ("", "self", "this") and HARMLESS.fullmatch(call.name)
        return [] if is_common else self.callees.namesakes(tree, call.name)

    def _made_around(self, case: Case) -> bool:
        """By a decorator, a fixture or a teardown."""
        tree = case.tree
        if tree.family == "javascript":
            hooks = (call.node for call in nodes.calls(tree) if call.name == "afterEach")
            return any(self.within(Callee(tree, hook)) for hook in hooks)
        if tree.family != "python":
            return False
        marks = nodes.marks(case.node)
        if CHECKING.search(re.sub(r"\(.*", "", marks)) or "filterwarnings" in marks:
            return True
        owner = enclosing(case.node, *nodes.CLASSES)
        decorators = [callee for name in re.findall(r"@(\w+)", marks) for callee in self.callees.namesakes(tree, name)]
        teardowns = [
            Callee(tree, node)
            for node in tree.find("function_definition")
            if enclosing(node, *nodes.CLASSES) in (owner, None)
            and _TEARDOWN.search(nodes.name_of(node) + nodes.marks(node))
        ]
        if any(map(self.within, decorators + teardowns)):
            return True
        used = [*nodes.parameters(case.function), *re.findall(r"usefixtures\(.(\w+)", marks)]
        fixtures = (callee for name in used for callee in self.callees.namesakes(tree, name))
        return any(re.search("assert|fail|raise", text(callee.node).partition("yield")[2]) for callee in fixtures)


def _fails_directly(function: Callee) -> bool:
    failing = function.tree.find("assert_statement", "try_expression", *nodes.RAISES, within=function.node)
    return bool(failing or _UNSEEN_CHECKS.search(text(function.node)))


def _handles(function: Callee) -> set[str]:
    """The names through which it can report a failure: Go's `t`, JavaScript's `done`, a fixture that is called."""
    tree, node = function
    if tree.family == "go":
        declared = tree.find("parameter_declaration", within=node)
        return {text(field(parameter, "name")) for parameter in declared if "esting" in text(field(parameter, "type"))}
    holder = node.parent.parent if node.parent else None
    is_table = holder is not None and ".each" in text(field(holder, "function"))
    is_javascript_test = tree.family == "javascript" and not nodes.name_of(node) and not is_table
    return set(nodes.parameters(node)) if is_javascript_test else set()


def _is_check(tree: Tree, call: Call, handles: set[str], is_ours: bool) -> bool:
    if call.is_macro:
        return call.name not in _QUIET_MACROS or bool(re.search(r"unwrap|expect|\?[,)]", text(call.node)))
    receiver = text(call.receiver)
    if receiver in handles:
        return call.name not in _QUIET_TESTING
    if call.name in handles:
        return bool(call.arguments)
    if any(text(argument) in handles for argument in call.arguments) or ASSERTING.match(call.name):
        return True
    is_named_so = CHECKING.search(call.name) or _FAILING[tree.family].search(call.name) or _LIBRARIES.match(receiver)
    return not is_ours and bool(is_named_so or "check=True" in text(call.node))


def in_block(tree: Tree, block: Node) -> list[Node]:
    """The assertions that are spelled out in it."""
    called = (
        call.node for call in nodes.calls(tree, block) if ASSERTING.match(call.name) or text(call.receiver) == "assert"
    )
    return [*tree.find("assert_statement", within=block), *called]
