"""Functions that were often fixed, or changed of late."""

from collections import defaultdict
from collections.abc import Iterator

from outrider.base.text import shorten
from outrider.researchers.hunt.leads.functions import Function
from outrider.researchers.hunt.leads.history import Commit
from outrider.researchers.hunt.leads.project import Hint, Project, saturating

# The ages, in commits, at which a change counts half.
_FIX_HALF_LIFE = 100
_CHANGE_HALF_LIFE = 10
_LEAST_FIX_LIKENESS = 0.2
_SWEEPING = 10  # a commit that changes more functions says less about each


def cited(commit: Commit) -> str:
    return f'{commit.hash[:8]} ("{shorten(commit.subject, 80)}")'


def often_fixed(project: Project) -> Iterator[Hint]:
    weights: dict[Function, list[tuple[float, Commit]]] = defaultdict(list)
    for commit in project.commits:
        weight = commit.fix_likeness * 0.5 ** (commit.age / _FIX_HALF_LIFE)
        for function in commit.functions if commit.fix_likeness >= _LEAST_FIX_LIKENESS else ():
            weights[function].append((weight, commit))
    for function, changes in weights.items():
        reason = ""
        if earlier := changes[1:]:  # `recently_changed` tells of the newest
            _, likeliest = max(earlier, key=lambda change: change[0])
            reason = f"{len(changes)} small commits changed it, such as {cited(likeliest)}: try similar cases."
        yield Hint(function, saturating(sum(weight for weight, _ in changes), 1), reason)


def recently_changed(project: Project) -> Iterator[Hint]:
    for commit in project.commits[: 5 * _CHANGE_HALF_LIFE]:
        functions = commit.functions
        for function in functions:
            strength = 0.5 ** (commit.age / _CHANGE_HALF_LIFE) * min(1, _SWEEPING / len(functions)) ** 0.5
            yield Hint(function, strength, f"Commit {cited(commit)} changed it lately: look for cases that it missed.")
