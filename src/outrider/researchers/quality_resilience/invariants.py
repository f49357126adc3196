"""What documentation or a comment demands of a value, or promises to raise, where no code sees to it."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from outrider.base.text import shorten
from outrider.discover.records import Proposal
from outrider.index.locations import Location
from outrider.index.syntax import FUNCTIONS, Tree, field, line, text
from outrider.researchers.quality_resilience import guards, nodes
from outrider.researchers.quality_resilience.callees import Callee, Callees
from outrider.researchers.rules import Rule

_CALLERS = "callers who rely on the documentation"
UNGUARDED = Rule(
    "unguarded-invariant", "correctness", 0.7, _CALLERS,
    "A value that breaks the stated rule is taken without complaint, and the damage shows up somewhere else.",
    "Check each documented constraint where the value comes in, with a test that passes a bad one.",
)  # fmt: skip
NEVER_RAISED = Rule(
    "promised-error-never-raised", "correctness", 0.75, _CALLERS,
    "Callers count on the documented error to reject bad input, and it never comes.",
    "Give each documented error a test that provokes it.",
)  # fmt: skip

_DEMAND = re.compile(
    r"\b(?:must(?: always| not| never)?|cannot|can't|can never|may not|(?:should|may) never|has to|shall(?: not)?) "
    r"(?:(?:be|go|become|drop|fall) (?:an? |strictly )?"
    r"(?:(?:positive|negative|non-?(?:negative|empty|zero)|empty|zero|blank|sorted|unique)\b"
    r"|(?:(?:greater|less|more|larger|smaller) than(?: or equal to)?|at (?:least|most)|between|below|above|[<>]=?"
    r"|in (?:the )?range) ?[\[(`]?(?:-?\d|zero|one))|exceed\b)",
    re.IGNORECASE,
)
_PROMISE = re.compile(
    r"\b[Rr]aises?:?\s+(?:an? )?`*(ValueError|(?!Key|Index|Type|Attr|Zero|OS|IO|File|NotImpl|Perm)[A-Z]\w+Error)\b"
    r"|@throws\b|\b[Tt]hrows (?:an? )?\w*(?:[eE]rror )?(?:if|when)\b|\b[Rr]eturns an error (?:if|when)\b"
    r"|\b[Pp]anics (?:if|when)\b"
)
_HINT = re.compile(r"[mM]ust|MUST|[cC]annot|can't|never|may not|has to|shall|[rR]aises|hrows|an error|anics")
_DELEGATED = re.compile(
    r"caller|assum|precondition|unchecked|not (check|validat|enforc)|already|validated|undefined|safety|guarantee",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.;]\s|\n\s*\n")
_ENTRY = re.compile(r"^[\s*/#-]*(?::param (?:\w+ )?|@param (?:\{[^}\n]*\} )?)?`?(\w+)`?(?: \([^)\n]*\))?(?::| - )")
_JSDOC_ENTRY = re.compile(r"@param (?:\{[^}\n]*\} )?\[?(\w+)")


def unguarded(tree: Tree, callees: Callees) -> Iterator[Proposal]:
    if not nodes.has(tree, _HINT):
        return
    for definition in tree.find(*FUNCTIONS, *nodes.CLASSES):
        if not nodes.name_of(definition):
            continue
        above = [node for node in nodes.preamble(definition) if node.type in nodes.COMMENTS]
        documentation = "\n".join(text(node).rstrip() for node in [*above, nodes.docstring(definition)] if node)
        is_class = definition.type in nodes.CLASSES
        has_remarks = not is_class and _HINT.search(text(definition))
        inside = tree.find(*nodes.COMMENTS, within=definition) if has_remarks else []
        said = "\n\n".join([documentation, *map(text, inside)])
        is_stated = _HINT.search(said) and (_DEMAND.search(said) or _PROMISE.search(documentation))
        if not is_stated or _DELEGATED.search(said) or _is_exempt(tree, definition):
            continue
        function = Callee(tree, definition)
        where = Location(tree.path, line(above[0]) if above else line(definition), nodes.head(tree, definition, 14).end)
        found = _broken_demand(function, said, where, callees)
        if found := found or (None if is_class else _broken_promise(function, documentation, where, callees)):
            yield found


def _is_exempt(tree: Tree, definition: Node) -> bool:
    """Stubs state the contract for others, and a decorator may enforce it."""
    body = nodes.statements(field(definition, "body"))
    is_stub = all(re.match(r"pass$|\.\.\.|raise NotImpl|throw |return( nil| None)?;?$", text(node)) for node in body)
    decorators = re.findall(r"@([\w.]+)", nodes.marks(definition)) if tree.family != "rust" else []
    is_wrapped = any(
        decorator not in ("staticmethod", "classmethod") and "setter" not in decorator for decorator in decorators
    )
    is_model = definition.type in nodes.CLASSES and field(definition, "superclasses")
    return bool(is_stub or is_wrapped or is_model or definition.has_error or nodes.is_test_code(definition))


def _broken_demand(function: Callee, said: str, where: Location, callees: Callees) -> Proposal | None:
    tree, node = function
    names = [*nodes.parameters(node), *guards.changed_fields(function)]
    for demand in _DEMAND.finditer(said):
        subject = subject_of(said[max(0, demand.start() - 300) : demand.start()], names)
        if subject and not guards.is_checked(function, subject, demand[0], callees):
            rule = shorten(demand[0] + re.split(r"[.;,]\s|[\n\"*]|\.$", said[demand.end() :][:60])[0], 80)
            return UNGUARDED.finding(
                f"{nodes.label(tree, node)} does not check that {subject} {rule[0].lower()}{rule[1:]}",
                where,
                f'It says that {subject} "{rule}", but neither it nor what it hands the value to tests {subject}.',
                f"Reject a bad {subject} before it is used, or correct the documentation.",
            )
    return None


def subject_of(before: str, names: list[str]) -> str:
    """Which of the names the words before a "must" speak of: the last word, or the parameter that the entry is for."""
    known = {name.lower().lstrip("_"): name for name in names}
    sentence = _SENTENCE_END.split(before)[-1].rpartition("\n")[2]
    last = next(iter(re.findall(r"\w+", sentence)[-1:]), "").lower()
    is_elliptic = last in ("", "it", "which", "and", "this") or sentence.rstrip()[-1:] in ",(:-"
    if last in known and not re.search(r"\b(of|in|for|from|by) (the |a |each )?\W?\w+\W*$", sentence):
        return known[last]
    if is_elliptic:
        row = before.rpartition("\n")[2]
        entry = _ENTRY.match(row) or _JSDOC_ENTRY.search(row)
        nearest = entry[1] if entry else next(reversed(re.findall(r"(\w+)`?,? (?:which|and) $", row)), "")
        return known.get(nearest.lower(), "")
    return ""


def _broken_promise(function: Callee, documentation: str, where: Location, callees: Callees) -> Proposal | None:
    promise = _PROMISE.search(documentation)
    is_denied = promise and re.search(r"(n't|not|never|no|that|which) $", documentation[: promise.start()][-8:])
    if not promise or is_denied or guards.can_fail(function, callees):
        return None
    for name in re.findall(r"\b(?:self|this)\.(\w+)", text(field(function.node, "body"))):
        if callees.named(function.tree.path, name):  # a property can fail as a call can
            return None
    sentence = shorten(_SENTENCE_END.split(documentation[promise.start() :])[0].strip("\"'*/ \n."), 120)
    if re.search(r"\b(fails|occurs|goes wrong)\b", sentence):  # it promises no check of its own
        return None
    return NEVER_RAISED.finding(
        f"{nodes.label(*function)} documents an error that it never gives",
        where,
        f'It says "{sentence}", but nothing in it or in what it calls can fail that way.',
        "Add the check, or take the promise out of the documentation.",
    )
