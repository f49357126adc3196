"""The proof of a change of dependencies: the lock has the wanted version, and a clean install works."""

import re
from collections.abc import Iterator

from outrider.base.text import printable
from outrider.base.wording import counted, series
from outrider.ecosystems.files import is_lock_file
from outrider.proof.changed_files import ChangedFile
from outrider.proof.dependency_moves import Move, moves_between, not_wholly_read
from outrider.proof.gate import Gate, Subject
from outrider.proof.kinds.no_failing_test import NoFailingTest
from outrider.proof.records import Progress
from outrider.proof.refusal import Refusal, listed
from outrider.proof.versions import Wanted, named_in, numbers
from outrider.workbench.objects import Objects

_COMMENT = re.compile(r"(?<![\w:])(#|//|<!--).*")
_RULES = """\
- Change manifests, vendored code and configuration. Leave the source code and the tests' assertions alone.
- A package that the issue names must be added, removed or changed. If the issue gives its version, the lock file must
  end up with that one; without a lock file, the manifest must ask for it, exactly or as the lowest of a range.
- Leave the other direct dependencies as they are declared. Downgrade none unless the issue gives that version, and
  take none from git, a URL or a path.
- You have no network, so leave the lock file stale. Outrider locks the manifests again once a reviewer has seen them,
  and runs the project's set-up, which must work."""


class Dependency(NoFailingTest):
    name = "dependency"
    rules = _RULES
    own_code = ("config", "vendored")
    depends_on_its_base = True

    def objections(self, gate: Gate, file: ChangedFile) -> Iterator[str]:
        yield from super().objections(gate, file)
        if is_lock_file(file.path) and not file.changed.new:
            yield "it is a lock file, and without it no version is fixed"

    def show(self, gate: Gate, progress: Progress) -> list[str]:
        return [*versions_shown(gate.bench.objects, gate.subject, progress), *_installed(gate, progress.draft)]


def versions_shown(objects: Objects, subject: Subject, progress: Progress) -> list[str]:
    moves = moves_between(objects, progress.base, progress.draft)
    unread = not_wholly_read(objects, progress.base, progress.draft)
    request = _Request(subject, progress, moves)
    asked = [move for move in moves if move.has_changed and move.name in request.named]
    if reasons := [reason for move in moves for reason in request.reasons_against(move, asked)]:
        raise Refusal("\n".join(["The dependencies are not as the issue asks:", *map(printable, reasons[:20])]))
    shown = [_seen(move) for move in asked] or [_seen_as_text(objects, subject, progress, unread)]
    others = [move for move in moves if move.has_changed and move not in asked]
    if direct := [str(move) for move in others if move.is_direct]:
        shown.append(f"among the direct dependencies, also {series(direct, len(direct))}.")
    if indirect := [move.name for move in others if not move.is_direct]:
        shown.append(f"it also changes {counted(len(indirect), 'other package')}: {listed(indirect)}.")
    if unread:
        shown.append(f"what else changes in {listed(unread)} was not checked, as Outrider can't read all of it.")
    return list(map(printable, shown))


class _Request:
    """What the issue asks for. The title comes first, since a body may quote release notes."""

    def __init__(self, subject: Subject, progress: Progress, moves: list[Move]) -> None:
        names = [move.name for move in moves if move.is_direct or move.has_changed]
        needles = "\n".join(str(check.get("needle", "")) for check in progress.gap_checks)
        in_title, in_body = named_in(subject.title, names), named_in(subject.body, names)
        self.named = {*in_title, *in_body, *named_in(needles, names)}
        self._versions = {name: in_title.get(name) or in_body.get(name, []) for name in in_title or in_body}
        self._is_said_by_a_gap_check = bool(progress.gap_checks)

    def reasons_against(self, move: Move, asked: list[Move]) -> Iterator[str]:
        mentioned = self._versions.get(move.name, [])
        wanted = None if self._is_said_by_a_gap_check else _wanted(move, mentioned)
        if wanted and not any(wanted.is_met_by(entry.version) for entry in move.new):
            has = series(f"{entry.path} has {entry.written or 'no version'}" for entry in move.new) or "it is gone"
            yield f"- {move.name} {wanted.version} is wanted, but {has}."
        is_its_version = any(Wanted(one.version).is_met_by(entry.version) for one in mentioned for entry in move.new)
        if move.is_a_downgrade and (move.is_direct or move in asked) and not is_its_version:
            yield f"- {move}, which is a downgrade."
        if _is_from_elsewhere(move):
            yield f"- {move.name} would come from git, a URL or a path."
        is_added_or_removed = move.is_direct and not (move.before and move.after)
        if (move.is_declared_anew or is_added_or_removed) and move not in asked and not _goes_with(move, asked):
            yield f"- {move}, but the issue does not name it."


def _wanted(move: Move, mentioned: list[Wanted]) -> Wanted | None:
    """Of "from 1.0 to 2.0" it is the one that the project does not have yet."""
    others = [one for one in mentioned if not any(Wanted(one.version).is_met_by(entry.version) for entry in move.old)]
    return max(others, key=lambda one: numbers(one.version), default=None)


def _is_from_elsewhere(move: Move) -> bool:
    was, is_now = (any(entry.is_from_elsewhere for entry in side) for side in (move.before, move.after))
    return is_now and not was


def _goes_with(move: Move, asked: list[Move]) -> bool:
    """A plug-in or the types of a package move with it, and one that is removed may need a replacement."""
    if not move.before:
        return any(not other.after for other in asked)
    return any(re.search(rf"(?<![a-z]){re.escape(other.name)}(?![a-z])", move.name) for other in asked)


def _seen(move: Move) -> str:
    entries = move.new or move.old
    limit = "" if entries[0].is_locked else " No lock file has it, so it was judged by the manifest."
    return f"in {series(entry.path for entry in entries)}, {move}.{limit}"


def _seen_as_text(objects: Objects, subject: Subject, progress: Progress, paths: list[str]) -> str:
    """For a manifest that Outrider can't read: a changed line or its neighbour has a package of the issue's title."""
    for path in paths:
        patch = objects.word("diff-tree", "-p", "-U2", progress.base, progress.draft, "--", f":(literal){path}")
        lines = [_COMMENT.sub("", line) for line in patch.partition("\n@@")[2].split("\n")[1:]]
        added = [word for line in lines if line[:1] == "+" for word in re.findall(r"\d+(?:\.\d+)+", line)]
        removed = [word for line in lines if line[:1] == "-" for word in re.findall(r"\d+(?:\.\d+)+", line)]
        names = re.findall(r"""(?<=["'>:/<])[A-Za-z][\w.-]{2,}(?=["'<:>=~\[])""", "\n".join(lines))
        for name, mentioned in named_in(subject.title.replace(":", " "), names).items():
            wanted = [one for one in mentioned if not any(map(one.is_met_by, removed))]
            if all(any(map(one.is_met_by, added)) for one in wanted):
                version = f", and gains the version {wanted[-1].version}" if wanted else ""
                return f"{path} changes where it names {name}{version}."
    raise Refusal("No package that the issue names was added, removed or given the version that it asks for.")


def _installed(gate: Gate, tree: str) -> Iterator[str]:
    """A slot is emptied and set up anew whenever a manifest or a lock file differs from those of its last set-up."""
    if failure := gate.suite.prepare(tree):
        raise Refusal(f"Its dependencies can't be installed, since {failure.why}")
    parts = gate.bench.detector.set_up_at(tree, gate.suite.commands).projects
    if clean := [f"`{part.from_the_root(part.setup)}`" for part in parts if part.setup and not part.is_borrowed]:
        yield f"a clean install works: {series(clean)} succeeded in an emptied worktree."
    if any(part.is_borrowed for part in parts):
        yield "a clean install was not checked where the tests use your own environment, whose versions may differ."
    elif not clean:
        yield "nothing was installed, as no set-up command is known, so the tests may not have used these versions."
