"""The proof of work that no test can show: a gap check that holds without the change, and no longer with it.

Where no such check can be had, the work needs a test, as a feature does.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from outrider.agents.overrides import quoted
from outrider.base.text import shorten
from outrider.index.disk_files import Files
from outrider.index.gaps import checked
from outrider.index.languages import language_of
from outrider.index.roles import Role, role
from outrider.proof import testcode
from outrider.proof.changed_files import ChangedFile
from outrider.proof.failing_test import FEATURE, WHAT_IS_LEFT
from outrider.proof.gate import Gate, Subject
from outrider.proof.protocol import Opening
from outrider.proof.records import Evidence, Progress
from outrider.proof.refusal import NothingToProve, Refusal


@dataclass(frozen=True)
class ClosedGap:
    own_code: tuple[Role, ...] = ()  # beside its source a project has code of these roles, which such work is about
    may_change_doc_tests: bool = False
    may_repair_tests: bool = False
    may_remove_code: bool = False
    name = "gap"
    evidence_kind = "gap-check"
    needs_a_test = False

    def begin(self, gate: Gate, progress: Progress) -> Opening:
        with gate.bench.view(progress.base) as root:
            checks = tuple(check for check in progress.gap_checks if not checked(check, Files(root)).reason)
            if progress.gap_checks and not checks:
                raise NothingToProve("Its gap is closed already.")
            checks = checks or gate.ask_for_gap_checks(root)
        if not checks:
            return Opening(replace(progress, kind=FEATURE.name))
        opened = replace(progress, kind=self.name, frozen=progress.base, draft="", gap_checks=checks)
        return Opening(opened, "No test can show it; its gap is open.")

    def check_test(self, gate: Gate, progress: Progress) -> Opening:
        wrote_nothing = not gate.bench.objects.changes(progress.base, progress.draft)
        if wrote_nothing and (opening := self.begin(gate, progress)).reason:
            return opening
        return FEATURE.check_test(gate, progress)

    def inspect_change(self, gate: Gate, progress: Progress) -> None:
        if not gate.inspect(progress.frozen, progress.draft, lambda file: self._objections(gate, file)):
            raise Refusal("No code was changed.")

    def check_change(self, gate: Gate, progress: Progress) -> Progress:
        _require_closed(gate, progress)
        return replace(progress, flaky=tuple(dict.fromkeys([*progress.flaky, *gate.run_the_old_tests(progress)])))

    def check_opening_again(self, gate: Gate, progress: Progress, has_moved: bool) -> Progress:
        if not (checks := _still_open(gate, progress.base, progress.gap_checks)):
            raise NothingToProve("Another change has closed its gap.")
        _require_closed(gate, progress := replace(progress, gap_checks=tuple(checks)))
        return progress

    def for_the_tester(self) -> str:
        return f"{FEATURE.for_the_tester()}\n- If no test can show this change, change no file and say so."

    def for_the_implementer(self, subject: Subject, progress: Progress) -> str:
        lines = [
            'No test can show this change. These checks hold now, and none may hold afterwards ("present": the text '
            'is in those\nfiles; "absent": it is not; "no-file": the file is missing):',
            quoted("\n".join(msgspec.json.encode(check).decode() for check in progress.gap_checks)),
            "You may change documents, comments, configuration and dependencies.",
        ]
        if self.may_remove_code:
            lines.append("You may remove whole lines of code, and add none.")
        else:
            lines.append("Leave the project's source code as it is.")
        if subject.repairs:
            lines.append("Keep every test. You may rewrite assertions only in these files:")
            lines.append(quoted("\n".join(subject.repairs)))
        else:
            lines.append("Leave the tests' assertions as they are.")
        return "\n".join(lines)

    def for_the_reviewer(self, subject: Subject) -> str:
        return f'No test can show this change, which is of the kind "{subject.kind}". {WHAT_IS_LEFT}'

    def describe(self, evidence: Evidence) -> Iterator[str]:
        before = evidence.before[:12]
        yield f"Proof: gap check only, as no test can show this change. These held at {before}, and no longer do:"
        yield from (f"  {shorten(json.dumps(check, ensure_ascii=False), 200)}" for check in evidence.gap_checks[:10])

    def _objections(self, gate: Gate, file: ChangedFile) -> Iterator[str]:
        if self._changes_code(file):
            yield "it changes code, which takes a failing test; only work of the kind `removal` may remove whole lines"
        if not (self.may_repair_tests and file.path in gate.subject.repairs):
            yield gate.inspector.weakening(file)
        if not self.may_change_doc_tests:
            yield gate.inspector.doc_test_change(file)

    def _changes_code(self, file: ChangedFile) -> bool:
        purpose, sides = role(file.path), (file.path, file.old_code, file.new_code)
        is_code = purpose == "source" or (language_of(file.path) and purpose not in ("test", *self.own_code))
        if not is_code or testcode.has_same_code(*sides):
            return False
        return not (self.may_remove_code and testcode.only_loses_code(*sides))


def _require_closed(gate: Gate, progress: Progress) -> None:
    if unflipped := _still_open(gate, progress.draft, progress.gap_checks):
        raise Refusal(f"The gap is still open, as this check still holds: {unflipped[0]}")


def _still_open(gate: Gate, commit: str, checks: Sequence[Any]) -> list[Any]:
    """Deleting a file closes a gap that was present in it, but not one that was absent from it."""
    with gate.bench.view(commit) as root:
        found = [(check, checked(check, Files(root))) for check in checks]
    return [check for check, why in found if not why.reason or (why.is_malformed and check.get("kind") != "present")]
