"""The caller of a function that does not do as most of its callers do."""

import re
from collections import defaultdict
from collections.abc import Iterator

from outrider.researchers.hunt.leads.functions import CONDITION, WORD, Function
from outrider.researchers.hunt.leads.habits import lapses
from outrider.researchers.hunt.leads.project import CallSite, Hint, Project

_FEWEST_KEEPERS = 3
_LONGEST_CALL = 12  # lines
_NAMED_ARGUMENT = re.compile(r"[(,]\s*(\w+)=(?!=)")
_ASSIGNMENT = re.compile(r"([^=(]*)=(?![=>])")
_TRY = re.compile(r"\s*(?:try|begin)\b")
_GIVES_BACK = re.compile(r"\s*(?:return|yield)\b")
_DECLARING = frozenset({"let", "const", "var", "val", "mut", "final", "self", "this"})
_CHECKS = "check its result"


def odd_caller(project: Project) -> Iterator[Hint]:
    for called, sites in project.calls_of.items():
        if len({site.caller for site in sites}) <= _FEWEST_KEEPERS:
            continue
        habits: dict[Function, set[str]] = defaultdict(set)
        for site in sites:
            habits[site.caller] |= _habits(site, called)
        lines = {site.caller: site.line for site in sites}
        for caller, habit, keepers, strength in lapses(habits, _FEWEST_KEEPERS):
            if habit == _CHECKS and _GIVES_BACK.match(caller.bare.get(lines[caller], "")):
                continue  # checking is then up to its own callers
            reason = (
                f"Of the {len(habits) - 1} other callers of `{called.qualified_name}`, {len(keepers)} {habit}, and "
                f"this one, in line {lines[caller]}, does not: see what that leaves out."
            )
            example = min(keepers, key=lambda keeper: (keeper.path != caller.path, len(keeper.written)))
            yield Hint(caller, strength, reason, "siblings", (called.place, example.place))


def _habits(site: CallSite, called: Function) -> set[str]:
    """Each reads on from "most callers"."""
    statement = _statement(site)
    arguments = statement.partition(called.name)[2]
    named = set(_NAMED_ARGUMENT.findall(arguments)) if site.caller.family == "python" else set()
    found = {f"pass at least {count} arguments" for count in range(2, site.arguments + 1)}
    # One that passes as many without their names, or passes them all on, has probably passed the same.
    if site.caller.family == "python":
        parameters = _parameters(called)
        given = parameters if "*" in arguments else [*parameters[: site.arguments - len(named)], *named]
        found = {f"pass `{name}`" for name in given if name in parameters}
    if _is_checked(site, statement, called):
        found.add(_CHECKS)
    if _is_tried(site):
        found.add("catch its errors")
    return found


def _parameters(function: Function) -> list[str]:
    numbers = range(function.definition.line, function.header_end + 1)
    header = " ".join(function.bare.get(number, "") for number in numbers)
    names = re.findall(r"[(,]\s*(\w+)\s*(?=[:=,)])", re.sub(r"\[.*?\]+", "", header))
    return [name for name in names if name not in ("self", "cls")]


def _statement(site: CallSite) -> str:
    """From the call's line to the one that closes its brackets."""
    found = ""
    for number in range(site.line, site.line + _LONGEST_CALL):
        found += site.caller.bare.get(number, "") + "\n"
        if found.count("(") <= found.count(")"):
            break
    return found


def _is_checked(site: CallSite, statement: str, called: Function) -> bool:
    """Whether it is kept in a variable that a condition then reads."""
    if not (assignment := _ASSIGNMENT.match(statement)):
        return bool(CONDITION.search(statement.partition(called.name)[0]))
    results = set(WORD.findall(assignment[1])) - _DECLARING
    following = (bare for number, bare in site.caller.bare.items() if number >= site.line)
    return any(CONDITION.search(bare) and results.intersection(WORD.findall(bare)) for bare in following)


def _is_tried(site: CallSite) -> bool:
    depth = _indent(site.caller.bare.get(site.line, ""))
    for number, bare in reversed(site.caller.bare.items()):
        if number < site.line and _indent(bare) < depth:
            if _TRY.match(bare):
                return True
            depth = _indent(bare)
    return False


def _indent(bare: str) -> int:
    return len(bare) - len(bare.lstrip())
