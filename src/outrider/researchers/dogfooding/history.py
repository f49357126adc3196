"""What recent commits show: source that keeps being repaired, and scripts that have lost their last caller."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from outrider.base import git
from outrider.base.text import decode, shorten
from outrider.discover.inquiry import Code, Inquiry
from outrider.discover.records import Proposal
from outrider.index.disk_files import Files
from outrider.index.locations import Location

_COMMITS = 200
_LEAST_REVERTS, _LEAST_FIXES = 2, 4
_SCRIPT = re.compile(r"(scripts?|tools)/[^/]+\.(sh|bash|py|[cm]?js)")
_FIX = re.compile(
    r"(?i)(bug|hot)?fix(e[sd])?\b(?!.*\b(typos?|lint\w*|docs?|format\w*|types?|typing|comments?|ci|mypy)\b)"
)


class Commit(NamedTuple):
    id: str
    subject: str
    paths: list[str]


def recent_commits(inquiry: Inquiry) -> list[Commit]:
    if not git.locate(inquiry.root).head:
        return []
    words = ("log", f"-{_COMMITS}", "--no-merges", "--no-renames", "--name-only", "-z", "--format=%x01%H %s")
    records = [part.split(b"\0") for part in git.Command(inquiry.root, *words).output().split(b"\x01")[1:]]
    return [
        Commit(*decode(header).partition(" ")[::2], [os.fsdecode(path).lstrip("\n") for path in paths if path])
        for header, *paths in records
    ]


def fragile(code: Code, commits: list[Commit]) -> Iterator[Proposal]:
    """Source that was reverted or repaired again and again since a test last came with a change to it."""
    source, tests = set(code.paths("source")), set(code.paths("test"))
    guarded, repairs = set[str](), defaultdict[str, list[Commit]](list)
    for commit in commits:
        own, is_revert = source.intersection(commit.paths), commit.subject.startswith('Revert "')
        if tests.intersection(commit.paths) and not is_revert:
            guarded |= own
        elif len(own) <= 3 and (is_revert or _FIX.match(commit.subject)):
            for path in own - guarded:
                repairs[path].append(commit)
    for path, own_repairs in sorted(repairs.items()):
        reverts = [repair for repair in own_repairs if repair.subject.startswith('Revert "')]
        has_own_tests = "#[test]" in code.index.source(path)
        if not has_own_tests and (len(reverts) >= _LEAST_REVERTS or len(own_repairs) >= _LEAST_FIXES):
            listed = "; ".join(f"{repair.id[:10]} {shorten(repair.subject, 70)}" for repair in own_repairs[:6])
            yield Proposal(
                title=f"{path} keeps being repaired, with no regression test",
                evidence=f"{path}:1: {len(own_repairs)} of the last {len(commits)} commits repair or revert it, "
                f"and no test has changed with it since: {listed}.",
                estimated_complexity="medium",
                confidence=0.55,
                severity="operability",
                named_consumer=f"whoever changes {path} next",
                rule="untested-churn",
                why="Each of those faults can come back unnoticed.",
                next_step="Add a test for each of those repairs.",
                locations=(Location(path, 1),),
            )


def orphaned_scripts(inquiry: Inquiry, commits: list[Commit]) -> Iterator[Proposal]:
    """A script that nothing ever named may be run by hand. One that has lost its last caller is likelier dead."""
    touched = {path for commit in commits for path in commit.paths}
    for path in [each for each in Files(inquiry.root).paths if _SCRIPT.fullmatch(each) and each not in touched]:
        stem, others = path.rpartition("/")[2].rpartition(".")[0], ("--", f":(exclude,literal){path}")
        if not commits or git.Command(inquiry.root, "grep", "-lF", "-e", stem, *others).output(allow_status=1):
            continue
        search = ("log", "-1", "--no-textconv", "--format=%h %s", f"-S{path}", f"{commits[-1].id}..", *others)
        if last := decode(git.Command(inquiry.root, *search).output()).strip():
            yield Proposal(
                title=f"{path} is unused since its last caller went",
                evidence=f"{path}:1: no file names it since {shorten(last, 120)}, and none of the last "
                f"{len(commits)} commits changes it.",
                estimated_complexity="small",
                confidence=0.55,
                severity="nicety",
                named_consumer="whoever looks through the scripts",
                rule="dead-code",
                why="It goes stale, and misleads.",
                next_step="Delete it, or say in the docs when to run it.",
                locations=(Location(path, 1),),
            )
