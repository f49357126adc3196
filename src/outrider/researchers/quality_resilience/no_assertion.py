"""Tests that check nothing, less those whose point is that the code runs at all."""

import re

from tree_sitter import Node

from outrider.discover.records import Proposal
from outrider.index.syntax import FUNCTIONS, descendants, enclosing, field, parts, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.assertions import CHECKING, HARMLESS, Assertions, in_block
from outrider.researchers.quality_resilience.callees import Callee, Callees
from outrider.researchers.quality_resilience.cases import TRUSTING_MAINTAINERS, Case
from outrider.researchers.quality_resilience.nodes import Call
from outrider.researchers.rules import Rule

NO_ASSERTION = Rule(
    "test-without-assertion", "correctness", 0.5, TRUSTING_MAINTAINERS,
    "The test passes whatever the code returns, so it counts as coverage while a wrong result goes unnoticed.",
    "Fail the test run when a test makes no assertion.",
)  # fmt: skip

_SMOKE = re.compile(
    r"\b((not|no|t|never|without|nothing|doesnt|dont)( \w+){0,3} "
    r"(raise|throw|problem|err|fail|exception|warn|block|hang|break|blow|explode|choke|loop|overflow|reject)\w*"
    r"|smoke|sanity|scratch|throwing|will (throw|raise)|crash\w*|panic\w*|segfault|deadlock\w*|races?|leak\w*"
    r"|recursion|compil\w+|regress\w*|issues? ?\d+|ticket|refs|bug|noop|no op|accept\w*|allow\w*|tolera\w+|can"
    r"|safe\w*|importable|imports?|infer\w*|types?|typing|concurren\w+|parallel|stress|bench\w*|perf\w*|fuzz\w*"
    r"|miri|may|able|placeholder|dummy|handles?|malform\w+|instan[tc]iat\w+|callable|suppress\w*|ignor\w+"
    r"|coverage|succe\w+|ok|gracefully|\d{4,})\b"
)
_PROMISE = re.compile(
    r"\b(returns|equals|adds|removes|updates|sets|increments|decrements|increases|decreases|reduces|computes|"
    r"calculates|stores|saves|deletes|applies|sorts|contains|correct|correctly|"
    r"should (return|equal|add|update|set|create|generate|write|save|remove|delete|call))\b"
)
_NAMED_AS_CHECK = re.compile(r"_?(assert|expect|check|verify|validate|confirm)", re.IGNORECASE)
_FAILS = re.compile(r"\.(unwrap|expect)\(|\bpanic!?\(|\bassert")
_TYPES = ("_item", "interface_declaration", "type_alias_declaration")
_PRINTS = re.compile(r"p?print|e?println|dbg|console\.\w+|fmt\.Print\w*|\w+\.(Logf?|Helper)")


def check(case: Case, assertions: Assertions) -> Proposal | None:
    if assertions.are_plain_in(case) or is_smoke_test(case):
        return None
    fault = _hollow_helper(case, assertions.callees) or _emptiness(case) or _lost_result(case, assertions.callees)
    if not fault or assertions.are_reached_by(case):
        return None
    return NO_ASSERTION.finding(
        f"Test {case.label} asserts nothing",
        nodes.head(case.tree, case.node, 12),
        f"Neither {case.name} nor any helper that it calls makes an assertion: {fault}.",
        "Assert the expected result. If running without an error is the whole point, say so in the test's name.",
        subjects=[call.name for call in case.calls if CHECKING.search(call.name)],
    )


def is_smoke_test(case: Case) -> bool:
    """Whether it says that running without an error is the point."""
    # A test that declares types of its own is one for the compiler.
    declares = any(statement.type.endswith(_TYPES) for statement in case.statements)
    declares = declares or bool(re.search(r"\bvar _ \S+ =", case.source))
    return declares or bool(_SMOKE.search(case.intent))


def _hollow_helper(case: Case, callees: Callees) -> str:
    for call in case.calls:
        if not _NAMED_AS_CHECK.match(call.name):
            continue
        helper = callees.resolve(case.tree, call)
        if helper and callees.is_helper(helper) and not field(helper.node, "type_parameters"):
            if in_block(*helper):
                return ""
            said = nodes.words(call.name + text(nodes.docstring(helper.node)))
            if not _SMOKE.search(said) and not _only_runs(helper, callees):
                return f"{call.name}() is named like a check, but can't fail"
    return ""


def _only_runs(helper: Callee, callees: Callees) -> bool:
    """Whether it calls something for its effect, which may be to raise."""
    done = (nodes.bare(node) for node in helper.tree.find("expression_statement", within=helper.node))
    for call in (Call.at(node) for node in done if node.type in nodes.CALLS):
        callee = callees.resolve(helper.tree, call)
        is_idle = callee and (callees.is_helper(callee) or _returns_value(callee))
        if not is_idle and not _PRINTS.fullmatch(call.dotted) and not HARMLESS.fullmatch(call.name):
            return True
    return False


def _emptiness(case: Case) -> str:
    if any(text(statement) not in ("pass", "...") for statement in case.statements):
        return ""
    if case.tree.family == "python":
        owner = enclosing(case.node, *nodes.CLASSES)
        # An empty override turns off an inherited test, and fixtures or a setUp can be what is tested.
        bases = {text(node).rpartition(".")[2] for node in parts(field(owner, "superclasses"))} - {"TestCase"}
        is_hook = owner and (re.search("Base|Abstract|Mixin", nodes.name_of(owner)) or nodes.marks(owner))
        if bases or is_hook or nodes.parameters(case.function) or nodes.marks(case.node):
            return ""
    return "its body is empty"


def _lost_result(case: Case, callees: Callees) -> str:
    """The test ends by getting a value from the code under test, and never looks at it."""
    for statement in reversed(case.statements):
        if statement.type in nodes.BRANCHES and _only_prints(case, statement):
            return "a wrong result is only printed"
        action = _action(statement)
        if action is None:
            if _is_idle(statement):
                continue
            return ""
        call, is_kept = action
        callee = callees.resolve(case.tree, call)
        if callee and callees.is_helper(callee):
            return _lost_in_helper(case, call, callee, callees)
        if callee is None:
            is_ours = callees.defining(call.name) and not call.name[:1].isupper()
            return f"the result of {call.name}() is never checked" if is_ours and is_kept else ""
        promise = _PROMISE.search(nodes.words(case.name))
        if callee.node.type in FUNCTIONS and _returns_value(callee):
            is_lost = is_kept or promise or _is_called_for_its_value(case, call, callee, callees)
            return f"the result of {call.name}() is never checked" if is_lost else ""
        return f'its name says "{promise[0]}", but nothing looks at what {call.name}() did' if promise else ""
    return ""


def _only_prints(case: Case, branch: Node) -> bool:
    """An `if` that compares, and then does no more than print."""
    arms = filter(None, (field(branch, "consequence"), field(branch, "alternative")))
    called = [call for arm in arms for call in nodes.calls(case.tree, arm)]
    is_comparison = re.search(r"[!=]=", text(field(branch, "condition")))
    return bool(is_comparison and called) and all(_PRINTS.fullmatch(call.dotted) for call in called)


def _lost_in_helper(case: Case, call: Call, helper: Callee, callees: Callees) -> str:
    """All that the test and its helper run only works out values, and the helper looks at none."""
    given = [(case.tree, Call.at(argument)) for argument in call.arguments if argument.type in nodes.CALLS]
    made = [(helper.tree, inner) for inner in nodes.calls(*helper) if not _PRINTS.fullmatch(inner.dotted)]
    resolved = [(inner.name, callees.resolve(tree, inner)) for tree, inner in (*given, *made)]
    is_idle = all(
        callee and not callees.is_helper(callee) and _is_query(callee, callees) and _returns_value(callee)
        for _, callee in resolved
    )
    return f"{call.name}() never checks the result of {resolved[0][0]}()" if resolved and is_idle else ""


def _is_called_for_its_value(case: Case, call: Call, callee: Callee, callees: Callees) -> bool:
    """A smoke test drives code with effects through a special case; a forgotten assertion follows a plain example."""
    if re.search(r"raise|strict|check", text(field(call.node, "arguments"))):
        return False
    if CHECKING.match(call.name) or any(statement.type in nodes.LOOPS for statement in case.statements):
        return False
    subject = set(nodes.words(call.name).split()) - {"get"}
    is_namesake = bool(subject) and subject <= set(nodes.words(case.label.rpartition(" in ")[0]).split())
    is_example = bool(call.arguments) and not case.tree.find(*nodes.CALLS, within=field(call.node, "arguments"))
    is_brief = len(case.statements) == 1
    if _is_query(callee, callees):
        return is_namesake or (is_example and is_brief)
    return is_namesake and is_example and is_brief and not call.receiver


def _is_query(callee: Callee, callees: Callees, depth: int = 2) -> bool:
    """Whether it does nothing but work out its result, so that running it shows nothing."""
    if callee.node.type not in FUNCTIONS or _FAILS.search(text(callee.node)):
        return False
    for call in nodes.calls(*callee):
        inner = callees.resolve(callee.tree, call)
        if inner and inner.node != callee.node and not (depth and _is_query(inner, callees, depth - 1)):
            return False
    for step in map(nodes.bare, callee.tree.find("expression_statement", within=callee.node)):
        is_own = bool(re.match(r"(self|this)\b", text(step)))
        if step.type in nodes.CALLS and (is_own or not HARMLESS.fullmatch(Call.at(step).name)):
            return False
        if step.type in nodes.BINDINGS and "." in nodes.sides(step)[0]:
            return False
    return True


def _action(statement: Node) -> tuple[Call, bool] | None:
    """The call that the statement is there for, and whether its value is bound or printed."""
    node, is_kept = nodes.bare(statement), False
    while True:
        if node.type == "assignment_expression":  # to a variable from outside, which later tests look at
            return None
        if node.type in ("lexical_declaration", "variable_declaration", "var_declaration"):
            inner = parts(node)[-1:]
        elif node.type in nodes.BINDINGS:
            name, value = nodes.sides(node)
            # A declared type makes it a check for the compiler.
            inner = [value] if value and not field(node, "type") else []
            is_kept = bool(re.fullmatch(r"[^\W_]\w*", name))
        elif node.type in (*nodes.LOOPS, "with_statement"):
            inner = _last_busy(field(node, "body"))
        elif node.type not in nodes.CALLS:
            return None
        elif _PRINTS.fullmatch((call := Call.at(node)).dotted):
            inner, is_kept = [argument for argument in call.arguments if argument.type in nodes.CALLS][-1:], True
        elif call.name == "Run" and call.arguments and call.arguments[-1].type == "func_literal":
            inner = _last_busy(field(call.arguments[-1], "body"))
        else:
            return call, is_kept
        if not inner:
            return None
        node = nodes.bare(inner[0])


def _last_busy(body: Node | None) -> list[Node]:
    return [statement for statement in nodes.statements(body) if _action(statement) or not _is_idle(statement)][-1:]


def _is_idle(statement: Node) -> bool:
    """Whether it only prints a value or silences the compiler about it."""
    node = nodes.bare(statement)
    if node.type in nodes.CALLS:
        return bool(_PRINTS.fullmatch(Call.at(node).dotted)) or text(node) == "done()"
    return not field(node, "type") and not any(descendant.type in nodes.CALLS for descendant in descendants(node))


def _returns_value(callee: Callee) -> bool:
    tree, node = callee
    if tree.family in ("go", "rust"):
        return text(field(node, "result") or field(node, "return_type")) not in ("", "()", "Self", "&mut Self")
    body = field(node, "body")
    if body and body.type not in ("block", "statement_block"):
        return True
    values = (text(value) for statement in nodes.own(tree, node, *nodes.RETURNS) for value in parts(statement))
    return any(value not in ("None", "self", "this", "undefined") for value in values)
