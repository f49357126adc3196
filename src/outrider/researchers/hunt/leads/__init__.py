"""Ranking a project's definitions by how likely they are to hold a bug, with no model and without running them."""

from collections.abc import Callable, Sequence

from outrider.discover.inquiry import Code
from outrider.researchers.hunt.leads.functions import Function
from outrider.researchers.hunt.leads.project import Hint, Project
from outrider.researchers.hunt.leads.records import Complaint, Lead
from outrider.researchers.hunt.leads.table import WEIGHTS
from outrider.researchers.hunt.leads.use import reach

_MOST_REASONS = 2
_MOST_RELATED = 4


def leads_in(code: Code, complaints: Sequence[Complaint], is_wanted: Callable[[str], bool]) -> list[Lead]:
    """One for each function of the project's own source in the wanted files, the best first. None overlap."""
    project = Project(code, complaints)
    hints: dict[Function, dict[str, Hint]] = {
        function: {} for function in project.functions if is_wanted(function.path)
    }
    if not hints:
        return []
    for signal, weight in WEIGHTS.items():
        # Of one signal's hints for a function, the strongest is the one that stays.
        for hint in sorted(signal(project), key=lambda hint: hint.strength):
            if hint.function in hints and hint.strength > 0:
                hints[hint.function][signal.__name__] = hint._replace(strength=weight * hint.strength)
    leads = [_lead(project, function, found) for function, found in hints.items()]
    return sorted(leads, key=lambda lead: (-lead.score, lead.path, lead.start))


def _lead(project: Project, function: Function, hints: dict[str, Hint]) -> Lead:
    signals = sorted(hints, key=lambda name: -hints[name].strength)
    telling = sorted((hint for hint in hints.values() if hint.reason), key=_helpfulness, reverse=True)[:_MOST_REASONS]
    related = dict.fromkeys(place for hint in telling for place in hint.related if place != function.place)
    return Lead(
        path=function.path,
        start=function.start,
        end=function.end,
        name=function.qualified_name,
        score=round(sum(hint.strength for hint in hints.values()), 3),
        signals=tuple(signals),
        reason=" ".join(hint.reason for hint in telling)
        or "Nothing stands out: check that it does what its name says.",
        lens=next((hint.lens for hint in telling if hint.lens), "hostile-input"),
        related=tuple(related)[:_MOST_RELATED],
        reach=round(reach(project, function), 2),
    )


def _helpfulness(hint: Hint) -> float:
    """A hint with a lens says what to try, and one without only that a bug is likely."""
    return hint.strength * (5 if hint.lens else 1)
