"""What git knows of missing things: whether they are ignored on purpose, and when they were removed."""

import os
import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from outrider.base.git import Command, GitError, filters_off, locate
from outrider.base.text import decode
from outrider.discover.inquiry import Inquiry
from outrider.index.claims.misses import Miss
from outrider.index.imports.paths import folders_above

_COMMITS_FOR_PATHS = 5000
_COMMITS_FOR_NAMES = 300  # their contents are compared, which is far slower
_PLAIN = ("--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")
_CODE = ("*.py", "*.js", "*.mjs", "*.cjs", "*.ts", "*.tsx", "*.go", "*.rs")
_PAGES = ("*.md", "*.mdx", "*.markdown", "*.rst", "*.txt")
_DECLARED = re.compile(
    r"\b(?:def|class|function|fn|struct|interface|func(?: \([^()]*\))?) (\w+)"
    r"|^-\s*(?:(?:public|async|static) )+(\w+)\(|\bexport const (\w+)"
)


def confirmed(inquiry: Inquiry, misses: list[Miss]) -> Iterator[Miss]:
    ignored: set[str] = set()
    removed: dict[str, str] = {}
    if misses and (tree := locate(inquiry.root)).git_folder:
        try:
            ignored = _ignored(tree.root, {path for miss in misses for path in miss.paths})
            if tree.head and any(miss.paths for miss in misses):
                removed |= _removed_paths(tree.root)
            if tree.head and (words := {miss.word for miss in misses if miss.needs_history and miss.word}):
                removed |= _removed_names(tree.root, words)
        except GitError as error:
            inquiry.notes.append(f"Documents were checked without git's history: {error}")
    was_said = cache(partial(_was_said_before, inquiry.root))
    for miss in misses:
        if not ignored.isdisjoint(miss.paths):
            continue
        if not (gone := next((subject for subject in (*miss.paths, miss.word) if subject in removed), "")):
            yield from [] if miss.needs_history else [miss]
        # Whoever wrote of a thing after its removal knew that it was gone.
        elif not miss.prose or was_said(miss.prose, removed[gone]):
            when = f"in {removed[gone]}" if removed[gone] else "in the work tree"
            yield miss._replace(detail=f"{miss.detail} `{gone}` was removed or renamed {when}.")


def _was_said_before(root: Path, words: str, commit: str) -> bool:
    before = f"{commit}^" if commit else "HEAD"
    try:
        return bool(
            Command(root, "grep", "-lF", "--no-textconv", "-e", words, before, "--", *_PAGES).output(allow_status=1)
        )
    except GitError:
        return True


def _ignored(root: Path, paths: set[str]) -> set[str]:
    # A pattern for folders matches a missing path only if that ends with a slash.
    asked = b"".join(os.fsencode(f"./{path}{end}\0") for path in sorted(paths) if path for end in ("", "/"))
    output = Command(root, "check-ignore", "--no-index", "-z", "--stdin", stdin=asked).output(allow_status=1)
    return {path.removeprefix("./").rstrip("/") for path in os.fsdecode(output).split("\0")[:-1]}


def _changes(root: Path, commits: int, *options: str) -> Iterator[tuple[str, str]]:
    """Each commit with git's account of it, oldest first. The last is the work tree, as ""."""
    log = Command(root, "log", "--format=%x01%h", *_PLAIN, *_range(root, commits), *options).output()
    for entry in reversed(decode(log).split("\x01")[1:]):
        commit, _, change = entry.partition("\n")
        yield commit.rstrip("\0"), change
    pending = Command(root, "diff", *_PLAIN, "HEAD", *options, settings=filters_off(root))
    yield "", decode(pending.output())


def _range(root: Path, commits: int) -> list[str]:
    """`-n` would count only the commits that match, and so search all history."""
    beyond = Command(root, "rev-list", f"--skip={commits}", "-n1", "HEAD").output().decode().strip()
    return ["HEAD", f"^{beyond}"] if beyond else ["HEAD"]


def _removed_paths(root: Path) -> dict[str, str]:
    changes = _changes(root, _COMMITS_FOR_PATHS, "--diff-filter=D", "--name-only", "-z", "--")
    paths = ((path, when) for when, change in changes for path in change.split("\0") if path)
    return {removed: when for path, when in paths for removed in (path, *folders_above(path)) if removed}


def _removed_names(root: Path, words: set[str]) -> dict[str, str]:
    search = "|".join(sorted(word for word in words if re.fullmatch(r"[\w-]+", word, re.ASCII))[:500])
    return {
        word: when
        for when, change in _changes(root, _COMMITS_FOR_NAMES, "-p", "-U0", f"-G({search})", "--", *_CODE)
        for line in change.split("\n")
        if line.startswith("-")
        for groups in _DECLARED.findall(line[:300])
        if (word := "".join(groups)) in words
    }
