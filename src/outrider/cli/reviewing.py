"""What waits for a reviewer, and the dialogue that takes them through it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import click
from msgspec.structs import asdict

from outrider.base.errors import OutriderError
from outrider.base.text import shorten
from outrider.base.wording import counted
from outrider.cli.arguments import checked_argument
from outrider.cli.discover import print_styled
from outrider.cli.output import notify, print_lines, shown
from outrider.cli.terminal import print_coloured
from outrider.discover import memory
from outrider.discover.render import filed_line, finding_lines
from outrider.discover.store.records import Finding
from outrider.discover.store.shelf import Shelf
from outrider.discover.store.views import list_lines, listed_json
from outrider.index.disk_files import ROUND_SPEC
from outrider.loop import deciding
from outrider.loop.advice import advice_lines
from outrider.loop.assembly import Parts
from outrider.loop.choosing import named_or_latest
from outrider.loop.records import Sandbox
from outrider.loop.report import IssueReport, Report
from outrider.loop.reviewing import ToReview, riskiest_first
from outrider.loop.summary import cost_in_words, review_state
from outrider.proof.wording import note_lines, proof_lines
from outrider.researchers.table import RESEARCHERS
from outrider.tracker.questions import answered_line, question_lines

_LINES_OF_DIFF = 150  # that are shown unasked
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}  # by a line's first character


class Agenda(NamedTuple):
    sandbox: Sandbox | None
    report: Report
    questions: list[IssueReport]
    changes: list[ToReview]
    findings: list[Finding]
    shelf: Shelf

    @classmethod
    def of(cls, parts: Parts, sandbox_name: str) -> "Agenda":
        sandbox = named_or_latest(parts.sandboxes, sandbox_name)
        report, shelf = parts.reporter.report(sandbox), Shelf(parts.bench.repository.root, RESEARCHERS, notify)
        changes = riskiest_first(parts.bench.objects.git_folder, (issue for issue in report.issues if issue.waits))
        findings = [finding for finding in shelf.findings() if finding.state == "open"]
        return cls(sandbox, report, [issue for issue in report.issues if issue.question], changes, findings, shelf)

    @property
    def headline(self) -> str:
        counts = counted(len(self.questions), "question"), counted(len(self.changes), "change")
        where = f" on {self.sandbox.branch}" if self.sandbox else ""
        return f"For you: {' and '.join(counts)}{where}, and {counted(len(self.findings), 'open finding')}."


def agenda_json(agenda: Agenda) -> dict[str, Any]:
    return {
        "sandbox": agenda.report.sandbox,
        "questions": agenda.questions,
        "changes": [_change_json(change) for change in agenda.changes],
        "findings": listed_json(agenda.findings, with_all=False),
    }


def _change_json(change: ToReview) -> dict[str, Any]:
    return asdict(change.issue) | {"risks": [risk.reason for risk in change.risks]}


def agenda_lines(agenda: Agenda) -> Iterator[str]:
    yield from (agenda.headline, "")
    for issue in agenda.questions:
        yield from (_heading(issue), *question_lines(issue.issue, issue.question or ""), "")
    for change in agenda.changes:
        yield from (_heading(change.issue), *_about(change), "")
    yield from (line.text for line in list_lines(agenda.findings, with_all=False) if agenda.findings)
    yield from advice_lines(agenda.report)


class _Ended(Exception):
    """The reviewer wants no more of this kind."""


class Review:
    def __init__(self, parts: Parts, agenda: Agenda, unconfined: bool) -> None:
        self._parts, self._agenda, self._unconfined = parts, agenda, unconfined

    def run(self) -> int:
        """Gives the exit status, which is that of a promotion that failed."""
        agenda, status = self._agenda, 0
        print_lines([agenda.headline])
        _go_through("Question", agenda.questions, self._question)
        if sandbox := agenda.sandbox:
            _go_through("Change", agenda.changes, lambda change: self._change(sandbox, change))
            try:
                self._promote(sandbox)
            except OutriderError as error:
                notify(str(error))
                status = error.exit_status
        if agenda.findings and click.confirm(f"Go through {counted(len(agenda.findings), 'open finding')}?"):
            _go_through("Finding", agenda.findings, self._finding)
        print_lines(advice_lines(self._parts.reporter.report(sandbox and self._parts.store.fresh(sandbox))))
        return status

    def _question(self, issue: IssueReport) -> None:
        def answer() -> None:
            self._parts.tracker.answer(issue.issue, _typed("Your answer"))
            print_lines([answered_line(issue.issue)])

        print_coloured([(_heading(issue), "bold"), (f"The agent asks: {issue.question}", "")])
        _offer({"answer": answer})

    def _change(self, sandbox: Sandbox, change: ToReview) -> None:
        parts, issue, commit = self._parts, change.issue, change.issue.commit or ""

        def reject() -> None:
            reason = _typed("What is wrong with it")
            deciding.waiting_changes(parts, sandbox, [commit])
            done = deciding.reject(parts, sandbox.key, issue.issue, reason, self._unconfined)
            print_lines(deciding.rejection_lines(issue.issue, *done))

        def page_the_diff() -> bool:
            click.echo_via_pager("\n".join(shown(diff)))
            return True

        diff = _diff_lines(change)
        print_coloured([(_heading(issue), "bold"), *((line, "") for line in _about(change)), ("", "")])
        print_coloured((line, _DIFF_STYLES.get(line[:1], "")) for line in diff[:_LINES_OF_DIFF])
        marking = {"unmark" if issue.taken else "take": lambda: deciding.take(parts, sandbox, commit, not issue.taken)}
        if len(diff) > _LINES_OF_DIFF:
            print_lines([f"… and {counted(len(diff) - _LINES_OF_DIFF, 'more line')}"])
        _offer({**marking, "reject": reject, **({"diff": page_the_diff} if len(diff) > _LINES_OF_DIFF else {})})

    def _promote(self, sandbox: Sandbox) -> None:
        report = self._parts.reporter.report(self._parts.store.fresh(sandbox))
        if not (taken := [issue for issue in report.issues if issue.taken]):
            return
        print_lines(["", "You have taken:", *(f"  {_heading(issue)}" for issue in taken)])
        if report.own_commits:
            print_lines(["Your own commits on the sandbox are not included; `outrider promote` takes all."])
        if report.qa_obstacle or report.running:
            print_lines([report.qa_obstacle or "They can be promoted once the loop has ended."])
        elif click.confirm(f"Promote {counted(len(taken), 'change')} to {sandbox.base}?"):
            options = deciding.PromoteOptions(unconfined=self._unconfined, is_attended=True)
            done = deciding.promote_reviewed(self._parts, sandbox, [issue.commit or "" for issue in taken], options)
            print_lines(deciding.promotion_lines(*done))

    def _finding(self, finding: Finding) -> None:
        shelf, ids = self._agenda.shelf, [finding.proposal.fingerprint]

        def queue() -> bool:
            if not finding.is_verified and not click.confirm("It is unverified. Queue it all the same?"):
                return True
            print_lines(map(filed_line, shelf.file(ids, allow_unverified=not finding.is_verified)))
            return False

        def dismiss() -> None:
            memory.dismiss(self._parts.bench.repository, ids, _typed("Why, if you like"))
            print_lines([f"Dismissed. `outrider dismiss --undo {ids[0][: memory.ID_LENGTH]}` restores it."])

        print_styled(finding_lines(None, finding.proposal, shelf.files))
        _offer({"queue": queue, "dismiss": dismiss})


def _go_through(noun: str, items: Sequence[Any], decide: Callable[[Any], None]) -> None:
    for number, item in enumerate(items, 1):
        print_coloured([("", ""), (f"── {noun} {number} of {len(items)} ──", "dim")])
        try:
            decide(item)
        except _Ended:
            return


def _offer(actions: Mapping[str, Callable[[], bool | None]]) -> None:
    """Each is chosen by its name or its first letter. It asks again after a refusal, or if the action gives True."""
    names = [*actions, "skip", "end"]
    question = ", ".join(f"[{name[0]}]{name[1:]}" for name in names)
    while True:
        typed = click.prompt(question, default="s").strip().lower()
        chosen = next((name for name in names if typed in (name, name[0])), "")
        if chosen == "end":
            raise _Ended
        try:
            if chosen == "skip" or (chosen and not actions[chosen]()):
                return
        except OutriderError as error:
            notify(str(error))


def _typed(question: str) -> str:
    return checked_argument(click.prompt(question, default="", show_default=False)).strip()


def _heading(issue: IssueReport) -> str:
    return f"Issue {issue.issue}: {shorten(issue.subject or issue.title, 200)}"


def _about(change: ToReview) -> Iterator[str]:
    issue = change.issue
    yield ", ".join(filter(None, [f"Commit {(issue.commit or '')[:12]}", review_state(issue), cost_in_words(issue)]))
    yield from (f"Look closely: {risk.reason}." for risk in change.risks)
    yield from [*proof_lines(issue.proof), *note_lines(issue.proof.notes)] if issue.proof else []


def _diff_lines(change: ToReview) -> list[str]:
    """Without the box that it ticks in its round's spec."""
    lines, is_spec = [], False
    for line in change.diff.text.replace("\r\n", "\n").removesuffix("\n").split("\n"):
        if line.startswith("diff --git "):
            is_spec = bool(ROUND_SPEC.fullmatch(line.rpartition(" b/")[2]))
        lines += [] if is_spec else [line]
    return lines + [f"The rest: git show {change.issue.commit}"] * change.diff.is_cut
