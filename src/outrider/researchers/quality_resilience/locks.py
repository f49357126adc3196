"""Locks in memory that stay held, or that nobody else can see."""

import re
from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

from outrider.discover.records import Proposal
from outrider.index.locations import Location
from outrider.index.syntax import FUNCTIONS, Tree, enclosing, field, line, parts, quoted, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.guards import HARMLESS
from outrider.researchers.quality_resilience.nodes import Call
from outrider.researchers.rules import Rule

_CONCURRENT = "anyone who runs this code concurrently"
LEAKED = Rule(
    "lock-not-released", "stability", 0.85, _CONCURRENT,
    "Once that path is taken the lock stays held, and everyone who asks for it afterwards waits for ever.",
    "Release locks only through `with`, `finally` or `defer`.",
)  # fmt: skip
FRESH = Rule(
    "lock-per-call", "correctness", 0.9, _CONCURRENT,
    "Each caller locks an object of its own, so nobody is kept out and the shared data is unprotected.",
    "Make each lock beside the data that it protects.",
)  # fmt: skip

_HINT = re.compile(r"acquire\(|Lock\(|Mutex|Semaphore\(")
_RELEASES = {"acquire": "release", "Lock": "Unlock", "RLock": "RUnlock"}
_NEW_LOCK = re.compile(
    r"((threading|asyncio|multiprocessing)\.)?(R?Lock\(\)|(Bounded)?Semaphore\(\w*\))|new Mutex\(\)"
    r"|&?sync\.(RW)?Mutex(\{\})?|new\(sync\.(RW)?Mutex\)|(\w+::)*Mutex::new\(\(\)\)"
)
_LOCKING = frozenset({*_RELEASES, *_RELEASES.values(), "lock", "runExclusive"})


def misused(tree: Tree) -> Iterator[Proposal]:
    if not nodes.has(tree, _HINT):
        return
    for function in tree.find(*FUNCTIONS):
        if _HINT.search(text(function)) and not function.has_error and not nodes.is_test_code(function):
            scope = function if nodes.name_of(function) else nodes.scope_of(tree, function)
            yield from islice(_leaks(tree, function, nodes.label(tree, scope)), 1)
            yield from islice(_fresh(tree, function, nodes.label(tree, scope)), 1)


def _leaks(tree: Tree, function: Node, label: str) -> Iterator[Proposal]:
    for call in map(Call.at, nodes.own(tree, function, *nodes.CALLS)):
        statement = enclosing(call.node, "expression_statement", "lexical_declaration")
        if call.name not in _RELEASES or not call.receiver or not statement or tree.family == "rust":
            continue
        lock = text(call.receiver)
        release = f"{lock}.{_RELEASES[call.name]}("
        if statement.type == "lexical_declaration":  # const release = await mutex.acquire()
            release = f"{nodes.sides(parts(statement)[0])[0]}("
        elif nodes.bare(statement) != call.node:
            continue
        if _is_assured(tree, function, release):
            continue
        later = [node for node in parts(statement.parent) if node.start_byte > statement.start_byte]
        if escape := _escape(tree, function, later, release):
            how = "can raise" if escape.type in nodes.CALLS else "leaves the function"
            yield LEAKED.finding(
                f"{label} can leave {lock} locked",
                Location(tree.path, line(statement), min(line(escape), line(statement) + 14)),
                f"{quoted(escape)} at line {line(escape)} {how} before `{release})` is reached.",
                f"Release it with {'`defer`' if tree.family == 'go' else '`with` or `finally`'}.",
            )


def _is_assured(tree: Tree, function: Node, release: str) -> bool:
    cleanups = tree.find("finally_clause", "defer_statement", *nodes.HANDLERS, *FUNCTIONS, within=function)
    return any(release in text(cleanup) for cleanup in cleanups if cleanup != function)


def _escape(tree: Tree, function: Node, later: list[Node], release: str) -> Node | None:
    """The first way out before the release. A function with no release hands the lock to its caller."""
    end = next((at for at, node in enumerate(later) if text(node).removeprefix("await ").startswith(release)), 0)
    held = later[:end]
    for statement in held:
        for way in tree.find(*nodes.RETURNS, *nodes.RAISES, within=statement):
            if enclosing(way, *FUNCTIONS) == function and not _is_released(way, statement, release):
                return way
        if text(statement).count(release) > len(tree.find(*nodes.RETURNS, *nodes.RAISES, within=statement)):
            return None  # a branch releases it and goes on
    if tree.family == "go":
        return None
    steps = (nodes.calls(tree, node) for node in held if node.type != "try_statement")
    risky = (call for calls in steps for call in calls if not HARMLESS.fullmatch(call.name))
    return next((call.node for call in risky if not re.match("release|notify|time|sleep|now", call.name)), None)


def _is_released(way: Node, statement: Node, release: str) -> bool:
    """Whether the release, or a function named for it, comes on the path to this exit."""
    for step in [way, *nodes.between(way, statement)] if way != statement else []:
        earlier: Node | None = step
        while earlier:
            is_plain = earlier == way or earlier.type in ("expression_statement", "go_statement")
            if is_plain and (release in text(earlier) or "unlock" in text(earlier).lower()):
                return True
            earlier = earlier.prev_named_sibling
    return False


def _fresh(tree: Tree, function: Node, label: str) -> Iterator[Proposal]:
    made = [node for node in nodes.own(tree, function, "with_item") if _NEW_LOCK.fullmatch(text(node))]
    for binding in nodes.own(tree, function, *nodes.BINDINGS):
        name, value = nodes.sides(binding)
        is_new = name.isidentifier() and _NEW_LOCK.fullmatch(text(value or field(binding, "type")))
        if is_new and binding.type != "static_item" and _is_private(tree, function, binding, name):
            made.append(binding)
    for node in made:
        yield FRESH.finding(
            f"{label} makes a new lock on every call",
            nodes.head(tree, node, 1),
            f"{quoted(node)} is made, locked and dropped within one call; no other thread or task can see it.",
            "Make the lock once, in the object or module that owns the data.",
        )


def _is_private(tree: Tree, function: Node, binding: Node, name: str) -> bool:
    """Whether it is locked here and goes nowhere else: not to a closure, a call or a field."""
    if binding.type in ("assignment_statement", "assignment_expression"):
        return False
    named = (node for node in tree.find("identifier", "shorthand_property_identifier", within=function))
    uses = [
        node for node in named if text(node) == name and not binding.start_byte <= node.start_byte < binding.end_byte
    ]
    return bool(uses) and all(
        use.parent
        and (use.parent.type == "with_item" or text(use.next_named_sibling) in _LOCKING)
        and enclosing(use, *FUNCTIONS, "async_block") == function
        for use in uses
    )
