"""Changes as a reviewer reads them: each with its diff and its risks, riskiest first."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from outrider.base.git import GitError
from outrider.base.secrets import masked
from outrider.base.text import decode
from outrider.loop.report import IssueReport
from outrider.loop.statuses import WorkState
from outrider.proof.risks import EDITED_SINCE, Risk, lines_of_code, risks_of
from outrider.workbench.objects import Objects

LONGEST_DIFF = 200_000  # characters


class ChangedFile(Struct, frozen=True):
    path: str
    moved_from: str | None
    added: int
    removed: int


class Diff(NamedTuple):
    files: tuple[ChangedFile, ...] = ()  # in the order of the text
    text: str = ""
    is_cut: bool = False


class ToReview(NamedTuple):
    issue: IssueReport
    diff: Diff
    risks: list[Risk]


def riskiest_first(git_folder: Path, issues: Iterable[IssueReport]) -> list[ToReview]:
    """Those that have a commit. Of equal risks, the change with more code comes first."""
    ranked = []
    for issue in issues:
        if issue.commit:
            diff = _diff(git_folder, issue.commit)
            lines = {file.path: file.added + file.removed for file in diff.files}
            risks = risks_of(issue.proof, issue.attempts.get(WorkState.IMPLEMENT, 1), lines) if issue.proof else []
            if issue.proven_commit and _edited_lines(_diff(git_folder, issue.proven_commit)) != _edited_lines(diff):
                risks.insert(0, EDITED_SINCE)
            rank = sum(risk.weight for risk in risks), sum(lines_of_code(lines).values())
            ranked.append((rank, ToReview(issue, diff, risks)))
    return [change for _, change in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def _edited_lines(diff: Diff) -> list[str]:
    return [line for line in diff.text.split("\n") if line.startswith(("+", "-"))]


@lru_cache(maxsize=500)
def _diff(git_folder: Path, commit: str) -> Diff:
    """It is empty once git has pruned the commit."""
    objects = Objects(git_folder)
    compared = ("-c", "core.quotePath=false", "diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv")
    try:
        counts = objects.git(*compared, "--numstat", "-z", f"{commit}^", commit)
        text = masked(decode(objects.git(*compared, "--patch", f"{commit}^", commit)))  # before it is cut
    except GitError:
        return Diff()
    fields, files = iter(decode(counts).split("\0")[:-1]), []
    for field in fields:
        added, removed, path = field.split("\t", 2)
        moved_from, path = (None, path) if path else (next(fields), next(fields))
        is_binary = added == "-"
        files.append(ChangedFile(path, moved_from, *((0, 0) if is_binary else (int(added), int(removed)))))
    return Diff(tuple(files), text[:LONGEST_DIFF], len(text) > LONGEST_DIFF)
