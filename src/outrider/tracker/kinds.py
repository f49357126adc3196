"""The kinds of work that an issue can be, and the labels that say so."""

import re
from collections.abc import Iterable
from typing import Literal, get_args

WorkKind = Literal["defect", "feature", "performance", "refactor", "docs", "config", "dependency", "tests", "removal"]
WORK_KINDS: tuple[WorkKind, ...] = get_args(WorkKind)  # from the strongest proof down, as in proof/table.py

_OWN_LABELS = {f"kind:{kind}": kind for kind in WORK_KINDS}
# `config` and `tests` are not among them: as labels, they mostly name the place of a bug.
_USUAL_LABELS: dict[str, WorkKind] = {
    "bug": "defect",
    "defect": "defect",
    "enhancement": "feature",
    "feature": "feature",
    "performance": "performance",
    "perf": "performance",
    "refactor": "refactor",
    "refactoring": "refactor",
    "documentation": "docs",
    "docs": "docs",
    "dependencies": "dependency",
    "dependency": "dependency",
}
_PREFIX = re.compile(r"^(?:kind|type)[:/ -]+")


def strongest(kinds: Iterable[WorkKind | None]) -> WorkKind | None:
    return min(filter(None, kinds), key=WORK_KINDS.index, default=None)


def labelled_kind(labels: Iterable[str]) -> WorkKind | None:
    """Outrider's own label comes before those that a project has anyway."""
    names = [label.lower() for label in labels]
    own = strongest(_OWN_LABELS.get(name.replace(" ", "")) for name in names)
    return own or strongest(_USUAL_LABELS.get(_PREFIX.sub("", name)) for name in names)


def with_kind(labels: tuple[str, ...], kind: WorkKind | None) -> tuple[str, ...]:
    """Its label takes the place of any other kind's."""
    if not kind:
        return labels
    others = (label for label in labels if label.lower().replace(" ", "") not in _OWN_LABELS)
    return (*others, f"kind:{kind}")
