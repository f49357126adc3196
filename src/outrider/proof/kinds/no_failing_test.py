"""What all proofs share that have no failing test. If the issue has gap checks, they hold before and not after."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from outrider.agents.overrides import quoted
from outrider.base.text import shorten
from outrider.index.disk_files import Files
from outrider.index.gaps import checked
from outrider.index.languages import language_of
from outrider.index.roles import Role, role
from outrider.proof.changed_files import ChangedFile
from outrider.proof.essence import has_same_code
from outrider.proof.gate import Gate, Subject
from outrider.proof.protocol import Behaviour, Opening
from outrider.proof.records import Evidence, Progress
from outrider.proof.refusal import NothingToProve, Refusal

GAP_CHECK = "gap-check"  # the kind of evidence that has one


class NoFailingTest:
    """A kind states `name`, `rules` and `show`."""

    name = ""
    rules = ""  # what its author is told
    needs_a_failing_test = False
    behaviour: Behaviour = "untouched"
    own_code: tuple[Role, ...] = ()  # beside its source a project has code of these roles, which such work is about
    depends_on_its_base = False  # `show` is asked again if other changes are merged first

    @property
    def evidence_kind(self) -> str:
        return self.name

    def show(self, gate: Gate, progress: Progress) -> list[str]:
        """Refuses, or gives sentences that say what Outrider saw."""
        return []

    def objections(self, gate: Gate, file: ChangedFile) -> Iterator[str]:
        if self.changes_code(file):
            yield f"it changes code, which work of the kind `{self.name}` may not"
        yield gate.inspector.weakening(file)
        yield gate.inspector.doc_test_change(file)

    def changes_code(self, file: ChangedFile) -> bool:
        purpose = role(file.path)
        is_code = purpose == "source" or (language_of(file.path) and purpose not in ("test", *self.own_code))
        return bool(is_code) and not has_same_code(file.path, file.old_code, file.new_code)

    def begin(self, gate: Gate, progress: Progress) -> Opening:
        opened = replace(with_its_open_gaps(gate, progress), frozen=progress.base, draft="")
        return Opening(opened, "It needs no failing test.")

    def check_test(self, gate: Gate, progress: Progress) -> Opening:
        return self.begin(gate, progress)

    def inspect_change(self, gate: Gate, progress: Progress) -> None:
        if not gate.inspect(progress.frozen, progress.draft, lambda file: self.objections(gate, file)):
            raise Refusal("Nothing was changed.")

    def check_change(self, gate: Gate, progress: Progress) -> Progress:
        _require_closed(gate, progress)
        progress = replace(progress, flaky=tuple(dict.fromkeys([*progress.flaky, *gate.run_the_old_tests(progress)])))
        return replace(progress, shown=tuple(self.show(gate, progress)))

    def check_opening_again(self, gate: Gate, progress: Progress, has_moved: bool) -> Progress:
        if progress.gap_checks:
            if not (checks := _still_open(gate, progress.base, progress.gap_checks)):
                raise NothingToProve("Another change has closed its gap.")
            _require_closed(gate, progress := replace(progress, gap_checks=tuple(checks)))
        if has_moved and self.depends_on_its_base:
            return replace(progress, shown=tuple(self.show(gate, progress)))
        return progress

    def for_the_tester(self, subject: Subject) -> str:
        return self.rules

    def for_the_implementer(self, subject: Subject, progress: Progress) -> str:
        return "\n".join(filter(None, [self.rules, about_gap_checks(progress)]))

    def for_the_reviewer(self, subject: Subject) -> str:
        return f'It is work of the kind "{self.name}", which has no failing test. Its author was told:\n{self.rules}'

    def describe(self, evidence: Evidence) -> Iterator[str]:
        yield from (f"Proof: {sentence}" for sentence in evidence.shown)
        if evidence.gap_checks:
            extent = "gap check" if evidence.shown else "gap check only, as no test can show this change"
            yield f"Proof: {extent}. These held at {evidence.before[:12]}, and no longer do:"
            for check in evidence.gap_checks[:10]:
                yield f"  {shorten(json.dumps(check, ensure_ascii=False), 200)}"


def with_a_gap_check(gate: Gate, progress: Progress) -> Progress:
    """An agent is asked for one if the issue has none. It may give none."""
    if progress.gap_checks:
        return progress
    with gate.bench.view(progress.base) as root:
        return replace(progress, gap_checks=gate.ask_for_gap_checks(root))


def with_its_open_gaps(gate: Gate, progress: Progress) -> Progress:
    if not progress.gap_checks:
        return progress
    with gate.bench.view(progress.base) as root:
        checks = tuple(check for check in progress.gap_checks if not checked(check, Files(root)).reason)
    if not checks:
        raise NothingToProve("Its gap is closed already.")
    return replace(progress, gap_checks=checks)


def about_gap_checks(progress: Progress) -> str:
    if not progress.gap_checks:
        return ""
    checks = quoted("\n".join(msgspec.json.encode(check).decode() for check in progress.gap_checks))
    return (
        'These checks hold now, and none may hold afterwards ("present": the text is in those files; "absent": it is '
        f'not;\n"no-file": the file is missing):\n{checks}'
    )


def _require_closed(gate: Gate, progress: Progress) -> None:
    if progress.gap_checks and (unflipped := _still_open(gate, progress.draft, progress.gap_checks)):
        raise Refusal(f"The gap is still open, as this check still holds: {unflipped[0]}")


def _still_open(gate: Gate, commit: str, checks: Sequence[Any]) -> list[Any]:
    """Deleting a file closes a gap that was present in it, but not one that was absent from it."""
    with gate.bench.view(commit) as root:
        found = [(check, checked(check, Files(root))) for check in checks]
    return [check for check, why in found if not why.reason or (why.is_malformed and check.get("kind") != "present")]
