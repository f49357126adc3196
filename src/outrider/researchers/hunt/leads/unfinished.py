"""Code that a small commit replaced, where it still stands elsewhere."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from outrider.discover.evidence import squeezed
from outrider.researchers.hunt.leads.changes import cited
from outrider.researchers.hunt.leads.functions import WORD, Function, quoted
from outrider.researchers.hunt.leads.history import Change, Commit
from outrider.researchers.hunt.leads.project import Hint, Project

_HALF_LIFE = 150  # commits
_MOST_PLACES = 4  # a line that stands in more is an idiom
_FEWEST_WORDS = 3
_SPECIFIC_LINE = 40  # characters; a shorter one may stand elsewhere by chance
_LONGEST_LINE = 300
_TOKEN = re.compile(r"\w+|\S")
_COMMENT = re.compile(r"\s(?://|#|--)\s.*")
_VARIABLE = re.compile(r"(?<![\w.:])[a-z_]\w*\b(?![(!])")
_LEAST_LIKENESS = 0.5  # of a line and the one that took its place


def unfinished_fix(project: Project) -> Iterator[Hint]:
    for commit in project.commits:
        if not commit.is_small:
            continue
        moved = {squeezed(line) for change in commit.changes for line in change.added}
        for change in commit.changes:
            for old in change.removed:
                if squeezed(old) not in moved and len(WORD.findall(old)) >= _FEWEST_WORDS:
                    yield from _left_behind(project, commit, change, old)


def _left_behind(project: Project, commit: Commit, change: Change, old: str) -> Iterator[Hint]:
    holders = project.holding.get(squeezed(old), [])
    if not 0 < len(holders) <= _MOST_PLACES or not (new := _successor(change, old)):
        return
    # If the new line is gone too, the change was undone or overtaken.
    fixed = next((function for function in change.functions if squeezed(new) in function.statements), None)
    if not fixed or _is_cosmetic(old, new, fixed):
        return
    weight = (0.5 + 0.5 * commit.fix_likeness) * 0.5 ** (commit.age / _HALF_LIFE)
    weight *= min(1, len(squeezed(old)) / _SPECIFIC_LINE) / len(holders) ** 0.5
    for function in holders:
        # One that has both lines was in front of whoever made the change.
        if squeezed(new) not in function.statements:
            reason = (
                f"Commit {cited(commit)} replaced {quoted(old)} with {quoted(new)} in {fixed.label}, but the old code "
                f"still stands here, in line {function.statements[squeezed(old)]}: see whether it fails as that did."
            )
            yield Hint(function, weight * _same_setting(function, fixed), reason, "siblings", (fixed.place,))


def _successor(change: Change, old: str) -> str:
    """The added line that took its place: each is the most like the other. "" if there is none."""
    new = max(change.added, key=lambda added: _likeness(old, added), default="")
    is_mutual = max(change.removed, key=lambda removed: _likeness(removed, new)) == old
    return new if is_mutual and _likeness(old, new) >= _LEAST_LIKENESS else ""


def _likeness(old: str, new: str) -> float:
    if max(len(old), len(new)) > _LONGEST_LINE:
        return 0
    return SequenceMatcher(None, _TOKEN.findall(old), _TOKEN.findall(new)).ratio()


def _is_cosmetic(old: str, new: str, fixed: Function) -> bool:
    """Whether only a comment changed, or the name of a variable."""
    if squeezed(_COMMENT.sub("", old)) == squeezed(_COMMENT.sub("", new)):
        return True
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    if len(before) != len(after):
        return False
    replaced = {token for token, successor in zip(before, after, strict=True) if token != successor}
    return replaced <= set(_VARIABLE.findall(old)) - fixed.words and '"' not in old and "'" not in old


def _same_setting(function: Function, fixed: Function) -> float:
    """A line in code that does other work is less likely to share the fault."""
    return 0.4 + 0.6 * function.likeness(fixed)
