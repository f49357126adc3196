"""The caller of a function that does not do as most of its callers do."""

import re
from collections import defaultdict
from collections.abc import Iterator

from outrider.researchers.hunt.leads.bodies import without_brackets
from outrider.researchers.hunt.leads.functions import CONDITION, WORD, Function
from outrider.researchers.hunt.leads.habits import lapses
from outrider.researchers.hunt.leads.project import CallSite, Hint, Project

_FEWEST_KEEPERS = 3
_LONGEST_CALL = 12  # lines
_NAMED_ARGUMENT = re.compile(r"(?:^|,)\s*(\w+)\s*=(?!=)")
_ASSIGNMENT = re.compile(r"([^=(]*)=(?![=>])")
_TRY = re.compile(r"\s*(?:try|begin)\b")
_RECEIVER = re.compile(r"\s*(?:await )?[\w.:>$-]*")
_DECLARING = frozenset({"let", "const", "var", "val", "mut", "final", "self", "this"})
_CHECKS = "check its result"


def odd_caller(project: Project) -> Iterator[Hint]:
    for called, sites in project.calls_of.items():
        by_caller = {site.caller: site for site in sites}
        if len(by_caller) <= _FEWEST_KEEPERS:
            continue
        parameters = _parameters(called)
        habits: dict[Function, set[str]] = defaultdict(set)
        for site in sites:
            habits[site.caller] |= _passed(site, called, parameters) | _guards(site, called)
        for caller, habit, keepers, strength in lapses(habits, _FEWEST_KEEPERS):
            if habit == _CHECKS and not _ignores_result(by_caller[caller], called):
                continue
            reason = (
                f"Of the {len(habits) - 1} other callers of `{called.qualified_name}`, {len(keepers)} {habit}, and "
                f"this one, in line {by_caller[caller].line}, does not: see what that leaves out."
            )
            example = min(keepers, key=lambda keeper: (keeper.path != caller.path, len(keeper.written)))
            yield Hint(caller, strength, reason, "siblings", (called.place, example.place))


def _passed(site: CallSite, called: Function, parameters: list[str]) -> set[str]:
    if called.family != "python":
        if "..." in _header(called):  # it takes any number
            return set()
        return {f"pass at least {count} arguments" for count in range(2, site.arguments + 1)}
    inside = _statement(site).partition(f"{called.name}(")[2]
    arguments = without_brackets(inside).partition(")")[0]
    named = _NAMED_ARGUMENT.findall(arguments)
    # `*args` and `**kwargs` may hold any, and so may a call that is written under another name.
    given = parameters if "*" in arguments or not inside else [*parameters[: site.arguments - len(named)], *named]
    return {f"pass `{name}`" for name in given if name in parameters[1:]}


def _guards(site: CallSite, called: Function) -> set[str]:
    before = site.caller.bare.get(site.line, "").partition(called.name)[0]
    is_checked = CONDITION.search(before) or _is_tested(site, before, within=_statement(site).count("\n") + 1)
    return ({_CHECKS} if is_checked else set()) | ({"catch its errors"} if _is_tried(site) else set())


def _ignores_result(site: CallSite, called: Function) -> bool:
    """It drops the result, or keeps it and never tests it. One that hands it on leaves the check to others."""
    before = site.caller.bare.get(site.line, "").partition(called.name)[0]
    if _ASSIGNMENT.match(before):
        return not _is_tested(site, before, within=len(site.caller.written))
    is_last = not any(WORD.search(bare) for number, bare in site.caller.bare.items() if number > site.line)
    is_alone = _RECEIVER.fullmatch(before) and _statement(site).rstrip().endswith((")", ";"))
    return bool(is_alone) and not is_last


def _header(function: Function) -> str:
    numbers = range(function.definition.line, max(function.definition.line, function.header_end) + 1)
    return " ".join(function.bare.get(number, "") for number in numbers)


def _parameters(function: Function) -> list[str]:
    names = re.findall(r"[(,]\s*(\w+)\s*(?=[:=,)])", re.sub(r"\[.*?\]+", "", _header(function)))
    return [name for name in names if name not in ("self", "cls")]


def _statement(site: CallSite) -> str:
    """From the call's line to the one that closes its brackets."""
    found = ""
    for number in range(site.line, site.line + _LONGEST_CALL):
        found += site.caller.bare.get(number, "") + "\n"
        if found.count("(") <= found.count(")"):
            break
    return found


def _is_tested(site: CallSite, before: str, within: int) -> bool:
    """Whether the result goes into a variable that a condition reads within so many lines."""
    assignment = _ASSIGNMENT.match(before)
    results = set(WORD.findall(assignment[1])) - _DECLARING if assignment else set()
    following = (site.caller.bare.get(site.line + distance, "") for distance in range(1, within + 1))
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
