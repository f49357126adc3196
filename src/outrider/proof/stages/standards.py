"""The project's own standards: its configured linter, formatter and type checker report nothing new."""

import shlex
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from outrider.base.text import printable, shorten
from outrider.base.wording import series
from outrider.ecosystems.files import paths_ending_in
from outrider.ecosystems.protocol import Project
from outrider.ecosystems.standards import Complaint
from outrider.proof.gate import Gate
from outrider.proof.records import Check
from outrider.proof.refusal import Refusal, RefusalOfTheTest
from outrider.proof.standards.choosing import Duty, configured_duties, detected_duties
from outrider.proof.standards.comparing import Comparison
from outrider.proof.standards.running import Look, Looker, Looks
from outrider.workbench.objects import LINK_MODE, SUBMODULE_MODE, Objects

NAME = "standards"

_COMPLAINTS_SHOWN, _LINE_SHOWN, _DIFF_SHOWN, _OUTPUT_SHOWN, _COMMAND_SHOWN = 20, 400, 1500, 2000, 600
_LOOKS: WeakKeyDictionary[Gate, Looks] = WeakKeyDictionary()


class _Verdict(NamedTuple):
    duty: Duty
    look: Look = Look()  # at the change
    new: Sequence[Complaint] = ()
    why_not_run: str = ""

    @property
    def is_broken_by_the_change(self) -> bool:
        return bool(self.look.fault) and not self.why_not_run


def require_no_new_complaint(gate: Gate, base: str, tree: str, with_types: bool = True, *, frozen: str = "") -> Check:
    """Without `with_types`, the tree's tests may use code that is still to be written.

    Complaints about what the commit `frozen` has added are for the test's author.
    """
    objects = gate.bench.objects
    duties = [duty for duty in _duties(gate, base, tree) if with_types or not duty.tool.needs_types]
    judge = _Judge(gate, base, tree, _unblinded(objects, base, tree, duties))
    verdicts = judge.verdicts(duties, with_types)

    def is_the_authors(complaint: Complaint) -> bool:
        return not frozen or not judge.comparison.is_in_the_tests(complaint, frozen)

    if objections := _objections([own._replace(new=list(filter(is_the_authors, own.new))) for own in verdicts]):
        raise Refusal(objections)
    if objections := _objections(verdicts):
        raise RefusalOfTheTest(f"With the change, the project's own checks object to the tests.\n\n{objections}")
    return _check(verdicts, judge.looker.seconds)


def _duties(gate: Gate, base: str, tree: str) -> list[Duty]:
    objects, configured = gate.bench.objects, gate.bench.settings.loop.lint
    changes = objects.changes(base, tree)
    changed = [
        change.path for change in changes if not change.new or change.new.mode not in (LINK_MODE, SUBMODULE_MODE)
    ]
    if configured is not None:
        return configured_duties(configured, changed)
    repository = Project(objects.paths(base), partial(objects.read, base), gate.bench.checkout)
    return list(detected_duties(repository, gate.suite.commands, changed))


def _unblinded(objects: Objects, base: str, tree: str, duties: list[Duty]) -> str:
    """The tree, with whatever could hide files from a tool as it is in the base."""
    blinds = paths_ending_in(duty.tool.blinded_by for duty in duties)
    old = {change.path: change.old for change in objects.changes(base, tree)}
    return objects.overlay(
        tree, {path: old[path] for duty in duties for path in old if blinds.search(duty.inside(path))}
    )


class _Judge:
    def __init__(self, gate: Gate, base: str, change: str, tree: str) -> None:
        self._suite, self._base, self._tree = gate.suite, base, tree
        self.looker = Looker(gate, base, change, _LOOKS.setdefault(gate, Looks()))
        self.comparison = Comparison(gate.bench.objects, base, tree)

    def verdicts(self, duties: list[Duty], with_types: bool) -> list[_Verdict]:
        """All look at the change first, so that the slot goes back to the base at most once."""
        verdicts = [_Verdict(duty, why_not_run=duty.tool.why_not_run) for duty in duties if duty.tool.why_not_run]
        looks = [(duty, self.looker.look(duty, self._tree, duty.paths)) for duty in duties if not duty.tool.why_not_run]
        for duty, look in looks:
            if look is not None:
                verdict = self._against_the_base(duty, look if with_types else self._without_premature(duty, look))
                verdicts.append(verdict._replace(new=[*self.comparison.blanket_suppressions(duty), *verdict.new]))
        return verdicts

    def _without_premature(self, duty: Duty, look: Look) -> Look:
        project = self._suite.project(self._tree, duty.part)

        def is_due(complaint: Complaint) -> bool:
            return not duty.tool.is_premature(complaint._replace(path=duty.inside(complaint.path)), project)

        return look._replace(complaints=tuple(filter(is_due, look.complaints)))

    def _against_the_base(self, duty: Duty, look: Look) -> _Verdict:
        if look.is_missing or not (look.fault or look.complaints):
            return _Verdict(duty, look, why_not_run=look.fault)
        before = self.looker.look(duty, self._base, sorted({*duty.paths, *map(self.comparison.old_name, duty.paths)}))
        if before is None and look.fault:
            before = self._look_at_any_file(duty) or look
        if before and before.fault:
            return _Verdict(duty, look, why_not_run=f"it fails without the change: {before.fault}")
        return _Verdict(duty, look, self.comparison.new_among(before.complaints if before else (), look.complaints))

    def _look_at_any_file(self, duty: Duty) -> Look | None:
        """Where all files are new, only another can show whether the tool works at all."""
        paths = filter(duty.part.is_about, sorted(self._suite.objects.paths(self._base)))
        return self.looker.look(duty, self._base, [path for path in paths if duty.tool.covers(duty.inside(path))][:1])


def _objections(verdicts: list[_Verdict]) -> str:
    return "\n\n".join(_objection(verdict) for verdict in verdicts if verdict.new or verdict.is_broken_by_the_change)


def _objection(verdict: _Verdict) -> str:
    duty, look, new, _ = verdict
    command = printable(shorten(look.command or duty.tool.name, _COMMAND_SHOWN))
    if verdict.is_broken_by_the_change:
        return f"`{command}` works without the change, and fails with it:\n{look.output[-_OUTPUT_SHOWN:] or look.fault}"
    lines = [f"The project checks its code with `{command}`. These complaints are new:"]
    for complaint in new[:_COMPLAINTS_SHOWN]:
        place = f"{complaint.path}:{complaint.line}" if complaint.line else complaint.path
        lines.append(printable(shorten(f"- {place}: {complaint.message}", _LINE_SHOWN)))
        lines += [f"    {line}" for line in complaint.diff[:_DIFF_SHOWN].splitlines()]
    if len(new) > _COMPLAINTS_SHOWN:
        lines.append(f"- and {len(new) - _COMPLAINTS_SHOWN} more")
    if duty.tool.mend and (files := [f"./{duty.inside(complaint.path)}" for complaint in new if not complaint.line]):
        program = look.program if duty.tool.mend[0] == duty.tool.command[0] else duty.tool.mend[0]
        mend = duty.part.from_the_root(f"{program} {shlex.join([*duty.tool.mend[1:], *files])}")
        lines.append(f"`{printable(mend)}` mends that.")
    return "\n".join(lines)


def _check(verdicts: list[_Verdict], seconds: float) -> Check:
    content = [verdict.duty.title for verdict in verdicts if not verdict.why_not_run]
    sentences = [f"Nothing new was found by {series(content, len(content))}."] if content else []
    sentences += [
        f"{verdict.duty.title} could not run, since {verdict.why_not_run.rstrip('.')}."
        for verdict in verdicts
        if verdict.why_not_run
    ]
    excused = [
        complaint.path
        for verdict in verdicts
        if verdict.duty.tool.mend and not verdict.why_not_run
        for complaint in verdict.look.complaints
        if complaint.path in verdict.duty.paths
    ]
    if excused:
        sentences.append(f"The layout of {series(excused)} was not checked, as it was unformatted before.")
    found = " ".join(sentences) or "No linter, formatter or type checker is configured for the changed files."
    return Check(NAME, "passed" if content else "not_run", printable(found), round(seconds, 2))
