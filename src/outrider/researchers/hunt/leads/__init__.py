"""Ranking a project's definitions by how likely they are to hold a bug, with no model and without running them."""

from collections.abc import Callable, Sequence

from outrider.discover.inquiry import Code
from outrider.index.facts import CALLABLE_KINDS
from outrider.researchers.hunt.leads.records import Complaint, Lead


def leads_in(code: Code, complaints: Sequence[Complaint], is_wanted: Callable[[str], bool]) -> list[Lead]:
    """One for each function of the project's own source in the wanted files, the best first. None overlap."""
    paths = [path for path, file in code.index.files.items() if file.language and code.role(path) == "source"]
    found = [
        Lead(
            path=path,
            start=definition.start,
            end=definition.end,
            name=definition.qualified_name,
            score=definition.end - definition.start,
            signals=("size",),
            reason=f"It has {definition.end - definition.start + 1} lines.",
            lens="docs",
        )
        for path in filter(is_wanted, paths)
        for definition in code.index.outline(path).definitions
        if definition.kind in CALLABLE_KINDS
    ]
    return sorted(found, key=lambda lead: -lead.score)
