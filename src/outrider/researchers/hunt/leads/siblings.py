"""The odd one out among functions that do the same job."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from outrider.index.graph.dialects import CONSTRUCTORS
from outrider.index.imports.paths import folder_of, name_of
from outrider.researchers.hunt.leads.functions import CONDITION, WORD, Function, quoted
from outrider.researchers.hunt.leads.habits import lapses
from outrider.researchers.hunt.leads.project import Hint, Project, saturating

_LEAST_LIKENESS = 0.3  # the share of their words that siblings have in common
_FEWEST_LINES = 3
_MOST_HOLDERS = 8  # a statement that stands in more functions makes no twins
_FEWEST_SHARED = 3
_LEAST_SHARED = 0.55


def odd_sibling(project: Project) -> Iterator[Hint]:
    """Implementations of one method, or namesakes in parallel files, of which one lacks a call that most make."""
    calls = _called_names(project)
    for group in _groups(project):
        for function, name, keepers, strength in lapses({member: calls[member] for member in group}, 2):
            nearest = sorted(keepers, key=lambda other: -function.likeness(other))[:2]
            likeness = function.likeness(nearest[0])
            # One that calls its own name leaves the work to its base, or to what it wraps.
            if likeness >= _LEAST_LIKENESS and name not in function.words and function.name not in calls[function]:
                reason = (
                    f"Of the {len(group) - 1} other versions of `{function.name}`, {len(keepers)} call `{name}`, as "
                    f"{nearest[0].label} does, and this one does not: give them the same input."
                )
                places = tuple(other.place for other in nearest)
                yield Hint(function, strength * likeness**0.5, reason, "siblings", places)


def drifted_twin(project: Project) -> Iterator[Hint]:
    """A near copy of another function, without a condition that the other has."""
    for function in project.functions:
        holders = (project.holding[statement] for statement in function.statements)
        shared = Counter(twin for held in holders if len(held) <= _MOST_HOLDERS for twin in held)
        for twin, count in shared.items():
            share = 2 * count / (len(function.statements) + len(twin.statements))
            if twin is function or count < _FEWEST_SHARED or share < _LEAST_SHARED:
                continue
            if line := _extra_condition(twin, function):
                reason = (
                    f"It is a near copy of {twin.label}, but lacks its {quoted(twin.written[line])} (line {line}): "
                    "try that case on both."
                )
                yield Hint(function, share * saturating(count, 2), reason, "siblings", (twin.place,))


def _extra_condition(twin: Function, function: Function) -> int:
    """The line of a condition that the twin has in addition, and not in place of one; 0 if there is none."""
    theirs, own = _conditions(twin), _conditions(function)
    if len(theirs) <= len(own):
        return 0
    extra = [number for statement, number in theirs.items() if statement not in function.statements]
    return max(extra, key=lambda number: len(set(WORD.findall(twin.bare[number])) - function.words), default=0)


def _conditions(function: Function) -> dict[str, int]:
    return {key: number for key, number in function.statements.items() if CONDITION.search(function.bare[number])}


def _groups(project: Project) -> Iterator[list[Function]]:
    bases = {
        (path, definition.name): definition.bases
        for path in project.by_path
        for definition in project.index.outline(path).definitions
        if definition.bases
    }
    for name, namesakes in project.named.items():
        if name in CONSTRUCTORS or name == "main":
            continue
        groups = defaultdict(list)
        # Overloads differ on purpose, so the longest stands for them all.
        by_length = sorted(namesakes, key=lambda function: len(function.bare))
        for function in {(function.path, function.definition.owner): function for function in by_length}.values():
            if len(function.bare) >= _FEWEST_LINES:
                for tie in _ties(function, bases.get((function.path, function.definition.owner), ())):
                    groups[function.family, tie].append(function)
        yield from (group for group in groups.values() if len(group) > 2)


def _ties(function: Function, bases: tuple[str, ...]) -> list[tuple[str, str]]:
    """What it may have in common with a sibling: a base, a folder, or a file's name in another folder."""
    if bases:
        return [("base", base.rpartition(".")[2]) for base in dict.fromkeys(bases)]
    return [("folder", folder_of(function.path)), ("file", name_of(function.path))]


def _called_names(project: Project) -> dict[Function, set[str]]:
    found: dict[Function, set[str]] = defaultdict(set)
    for path in project.by_path:
        for call in project.index.calls(path):
            if (function := project.function_at(path, call.line)) and call.line >= function.definition.line:
                found[function].add(call.name)
    return found
