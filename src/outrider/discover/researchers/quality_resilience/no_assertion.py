"""Tests that check nothing, less those whose point is that the code runs at all."""

import re

from tree_sitter import Node

from outrider.discover.records import Proposal
from outrider.discover.researchers.quality_resilience import nodes
from outrider.discover.researchers.quality_resilience.assertions import CHECKING, Assertions
from outrider.discover.researchers.quality_resilience.callees import Callee, Callees
from outrider.discover.researchers.quality_resilience.cases import Case
from outrider.discover.researchers.quality_resilience.nodes import Call
from outrider.discover.rules import Rule
from outrider.discover.syntax import descendants, field, parts, text

NO_ASSERTION = Rule(
    "test-without-assertion", "correctness", 0.8, "maintainers who trust a green test run",
    "The test passes whatever the code returns, so it counts as coverage while a wrong result goes unnoticed.",
    "Fail the test run when a test makes no assertion.",
)  # fmt: skip

_SMOKE = re.compile(
    r"\b((not|no|t|never|without|nothing|doesnt|dont)( \w+){0,3} "
    r"(raise|throw|err|fail|exception|warn|block|hang|break|blow|explode|choke|loop|overflow|reject)\w*"
    r"|smoke|sanity|crash\w*|panic\w*|segfault|deadlock\w*|races?|leak\w*|compil\w+|regress\w*|issues? ?\d+|ticket|"
    r"refs|bug|noop|no op|accept\w*|allow\w*|tolerat\w+|can|safe\w*|importable|imports?|infer\w*|types?|typing|"
    r"concurren\w+|parallel|stress|bench\w*|perf\w*|fuzz\w*|miri|coverage|succe\w+|ok|gracefully|\d{4,})\b"
)
_PROMISE = re.compile(
    r"\b(returns|equals|adds|removes|updates|sets|increments|decrements|increases|decreases|reduces|computes|"
    r"calculates|stores|saves|deletes|applies|sorts|contains|correct|correctly|should (return|equal|add|update|set))\b"
)
_PRINTS = re.compile(r"p?print|e?println|dbg|console\.\w+|fmt\.Print\w*|\w+\.Logf?")


def check(case: Case, assertions: Assertions) -> Proposal | None:
    if assertions.made_by(case) or is_smoke_test(case):
        return None
    fault = _hollow_helper(case, assertions.callees) or _emptiness(case) or _lost_result(case, assertions.callees)
    if not fault:
        return None
    return NO_ASSERTION.finding(
        f"Test {case.label} asserts nothing",
        nodes.head(case.tree, case.node, 12),
        f"Neither {case.name} nor any helper that it calls makes an assertion: {fault}.",
        "Assert the expected result. If running without an error is the whole point, say so in the test's name.",
        subjects=[each.name for each in case.calls if CHECKING.search(each.name)],
    )


def is_smoke_test(case: Case) -> bool:
    """Whether it says that running without an error is the point."""
    return bool(_SMOKE.search(case.intent))


def _hollow_helper(case: Case, callees: Callees) -> str:
    for call in case.calls:
        callee = callees.resolve(case.tree, call) if CHECKING.match(call.name.lstrip("_")) else None
        is_hollow = callee and callees.is_helper(callee) and not field(callee.node, "type_parameters")
        if is_hollow and callee and nodes.parameters(callee.node):
            return f"{call.name}() is named like a check, but can't fail"
    return ""


def _emptiness(case: Case) -> str:
    if any(text(each) not in ("pass", "...") for each in case.statements):
        return ""
    if case.tree.family == "python":
        owner = nodes.around(case.node, nodes.CLASSES)
        # An empty override turns off an inherited test, and fixtures or a setUp can be what is tested.
        bases = {text(each).rpartition(".")[2] for each in parts(field(owner, "superclasses"))} - {"TestCase"}
        is_hook = owner and re.search("Base|Abstract|Mixin", nodes.name_of(owner))
        if bases or is_hook or nodes.parameters(case.function) or nodes.marks(case.node):
            return ""
    return "its body is empty"


def _lost_result(case: Case, callees: Callees) -> str:
    """The test ends by getting a value from the code under test, and never looks at it."""
    for statement in reversed(case.statements):
        action = _action(statement)
        if action is None:
            if _is_idle(statement):
                continue
            return ""
        call, is_kept = action
        callee = callees.resolve(case.tree, call)
        if callee is None or callees.is_helper(callee):
            is_ours = callee is None and callees.defining(call.name) and not call.name[:1].isupper()
            return f"the result of {call.name}() is never checked" if is_ours and is_kept else ""
        if callee.node.type in nodes.FUNCTIONS and _returns_value(callee) and not CHECKING.match(call.name):
            return f"the result of {call.name}() is never checked"
        promise = _PROMISE.search(nodes.words(case.name))
        return f'its name says "{promise[0]}", but nothing looks at what {call.name}() did' if promise else ""
    return ""


def _action(statement: Node) -> tuple[Call, bool] | None:
    """The call that the statement is there for, and whether its value is bound or printed."""
    node, is_kept = nodes.bare(statement), False
    while True:
        if node.type in ("lexical_declaration", "variable_declaration", "var_declaration"):
            inner = parts(node)[-1:]
        elif node.type in nodes.BINDINGS:
            name, value = nodes.sides(node)
            # A declared type makes it a check for the compiler.
            inner, is_kept = [value] if value and not field(node, "type") else [], not name.startswith("_")
        elif node.type in nodes.LOOPS:
            inner = _last_busy(field(node, "body"))
        elif node.type not in nodes.CALLS:
            return None
        elif _PRINTS.fullmatch((call := Call.at(node)).dotted):
            inner, is_kept = [each for each in call.arguments if each.type in nodes.CALLS][-1:], True
        elif call.name == "Run" and call.arguments and call.arguments[-1].type == "func_literal":
            inner = _last_busy(field(call.arguments[-1], "body"))
        else:
            return call, is_kept
        if not inner:
            return None
        node = nodes.bare(inner[0])


def _last_busy(body: Node | None) -> list[Node]:
    return [each for each in nodes.statements(body) if _action(each) or not _is_idle(each)][-1:]


def _is_idle(statement: Node) -> bool:
    """Whether it only prints a value or silences the compiler about it."""
    node = nodes.bare(statement)
    if node.type in nodes.CALLS:
        return bool(_PRINTS.fullmatch(Call.at(node).dotted)) or text(node) == "done()"
    return not field(node, "type") and not any(each.type in nodes.CALLS for each in descendants(node))


def _returns_value(callee: Callee) -> bool:
    tree, node = callee
    if tree.family in ("go", "rust"):
        return text(field(node, "result") or field(node, "return_type")) not in ("", "()", "Self", "&mut Self")
    body = field(node, "body")
    if body and body.type not in ("block", "statement_block"):
        return True
    values = (text(value) for each in nodes.own(tree, node, *nodes.RETURNS) for value in parts(each))
    return any(each not in ("None", "self", "this", "undefined") for each in values)
