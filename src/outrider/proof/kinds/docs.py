"""The proof of a change to the docs: no code changes, and the links, names and commands that it adds exist."""

import os
from collections.abc import Iterator
from pathlib import Path

from outrider.base import git
from outrider.base.text import printable
from outrider.base.wording import counted
from outrider.ecosystems.files import steers_set_up
from outrider.index.claims.misses import BROKEN_LINK, MISSING_NAME, Miss
from outrider.index.roles import role
from outrider.index.store import read_own_index
from outrider.proof.added_claims import Claims, added_claims
from outrider.proof.changed_files import ChangedFile, files_between
from outrider.proof.directives import has_same_directives
from outrider.proof.documents import is_document
from outrider.proof.essence import has_same_code, parsed
from outrider.proof.gate import Gate
from outrider.proof.kinds.no_failing_test import NoFailingTest
from outrider.proof.records import Progress
from outrider.proof.refusal import Refusal, listed
from outrider.workbench.objects import Objects

_MISSES_SHOWN = 20
_COMMITS_SEARCHED = 500
_RULES = """\
- Change only documents, comments, docstrings and examples: no source code, tests, configuration or data.
  A comment that a tool obeys, such as a shebang, `//go:build` or `# type: ignore`, is code.
- Outrider looks up what you add: relative links and their anchors, paths and the project's names in code spans and
  examples, make targets, package scripts, and the subcommands and flags of the project's programs. Each must exist."""


class Docs(NoFailingTest):
    name = "docs"
    rules = _RULES
    own_code = ("example",)
    depends_on_its_base = True

    def objections(self, gate: Gate, file: ChangedFile) -> Iterator[str]:
        path, (_, old, new) = file.path, file.changed
        is_example = role(path) in self.own_code and not steers_set_up(path)
        if is_example or is_document(gate.bench.objects, gate.base, path):
            return
        if not parsed(path, file.new or file.old):
            yield "it is no document or example, and work of the kind `docs` changes only those and comments"
        elif not (old and new and old.mode == new.mode and has_same_code(path, file.old, file.new)):
            yield "it changes code, which work of the kind `docs` may not"
        elif not has_same_directives(path, file.old, file.new):
            yield "it changes a comment or a string that a tool obeys, which work of the kind `docs` may not"

    def show(self, gate: Gate, progress: Progress) -> list[str]:
        objects = gate.bench.objects
        files = files_between(objects, progress.base, progress.draft)
        with gate.bench.view(progress.draft) as root:
            claims = read_own_index(root, lambda index: added_claims(index, files))
            excused = [
                miss for miss in claims.false if _is_built(root, miss) or _once_existed(objects, progress.base, miss)
            ]
        if false := [miss for miss in claims.false if miss not in excused]:
            lines = list(dict.fromkeys(map(_complaint, false)))[:_MISSES_SHOWN]
            raise Refusal("\n".join(["What the docs name must exist. Correct or drop these:", *lines]))
        changed = "documents, comments and examples" if _has_an_example(files) else "documents and comments"
        return [
            f"only {changed} change. Of the links, paths, names and commands that it adds, "
            "none that is clearly the project's is missing.",
            *_not_checked(claims._replace(doubtful=[*claims.doubtful, *excused])),
        ]


def _has_an_example(files: list[ChangedFile]) -> bool:
    return any(role(file.path) == "example" for file in files)


def _is_built(root: Path, miss: Miss) -> bool:
    """A file that git ignores is made by a build or by the reader."""
    if not miss.paths or miss.rule == BROKEN_LINK:
        return False
    asked = git.Command(root, "check-ignore", "--no-index", "-z", "--stdin", stdin=os.fsencode(f"./{miss.paths[0]}\0"))
    return bool(asked.output(allow_status=1))


def _once_existed(objects: Objects, base: str, miss: Miss) -> bool:
    """Prose may tell of a name that the code has lost, but an example may not use one."""
    if miss.rule != MISSING_NAME:
        return False
    oldest = objects.word("rev-list", f"--skip={_COMMITS_SEARCHED}", "-n1", base)
    definition = rf"-G(def|class|function|fn|func|struct|type|const) {miss.word}[^[:alnum:]_]"
    commits = f"{oldest}..{base}" if oldest else base
    changed = objects.word("log", "--format=", "--name-only", "--no-textconv", definition, commits).split("\n")
    return any(role(path) == "source" for path in changed)


def _complaint(miss: Miss) -> str:
    hint = f" Is `{miss.instead}` meant?" if miss.instead else ""
    return printable(f"- {miss.where.path}:{miss.where.start} {miss.title}.{hint}")


def _not_checked(claims: Claims) -> Iterator[str]:
    if names := list(dict.fromkeys(f"`{printable(miss.name)}`" for miss in claims.doubtful)):
        yield f"not found, and taken to be the reader's, another project's or of the past: {listed(names)}."
    if claims.urls:
        yield f"{counted(len(claims.urls), 'external link')} could not be checked."
    if claims.only_links:
        yield f"only links were checked in what tells of the past or of plans: {listed(claims.only_links)}."
    if claims.unread:
        yield f"nothing was looked up in {listed(claims.unread)}, as Outrider does not read that format."
