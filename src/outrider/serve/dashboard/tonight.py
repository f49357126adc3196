"""One night: its runs and rounds, and each change with its diff and its proof."""

from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from outrider.base.errors import UsageError
from outrider.base.text import shorten
from outrider.loop.advice import next_steps
from outrider.loop.assembly import Parts
from outrider.loop.nights import Runs
from outrider.loop.records import Sandbox
from outrider.loop.report import IssueReport, Report, RunReport
from outrider.loop.reviewing import ToReview, riskiest_first
from outrider.loop.statuses import Status
from outrider.loop.summary import cost_in_words, qa_lines, state_of
from outrider.proof.wording import gist, hook_line, note_lines
from outrider.tracker.questions import answering


def tonight(parts: Parts, chosen: str = "") -> dict[str, Any]:
    """`chosen` is the id of one of the `nights`; by default it is the last."""
    known = nights(parts)
    sandbox = _sandbox_of(parts, known, chosen) if chosen else parts.sandboxes.latest()
    found = parts.reporter.report(sandbox)
    runs = found.runs_of(chosen)
    is_last = runs == found.runs_of()
    own_runs = {run.run for run in runs}
    own = [issue for issue in found.issues if issue.run in own_runs or (is_last and not issue.commit)]
    # `promote` takes these too, and an answer is owed whichever night asked.
    others = [issue for issue in found.issues if issue not in own and (issue.waits or issue.question)]
    return (
        dict(msgspec.to_builtins(found))
        | (_of_the_runs(runs, found if is_last else None) if runs else {})
        | {
            "nights": known,
            "night": runs[0].run if runs else sandbox and sandbox.key,
            "sandbox_key": sandbox and sandbox.key,
            "rounds": [facts for facts in found.rounds if facts["run"] in own_runs],
            "issues": _issues(parts, own),
            "from_other_nights": _issues(parts, others),
            "qa": list(qa_lines(found)),
            "next": list(next_steps(replace(found, other_sandboxes=[]))),  # the page links to those
        }
    )


def nights(parts: Parts) -> list[dict[str, str]]:
    """Of all sandboxes, newest first. One on which nothing has run counts as a night too."""
    found = []
    for sandbox in parts.store.sandboxes():
        leads = [night.lead for night in Runs(parts.store, sandbox).nights()]
        facts = [(run.key, run.started_at, str(run.options.command), run.options.prompt) for run in leads]
        for key, at, command, prompt in facts or [(sandbox.key, sandbox.created_at, "sandbox", "")]:
            heading = {"id": key, "started_at": at, "command": command, "prompt": shorten(prompt, 60)}
            found.append(heading | {"sandbox": sandbox.branch, "sandbox_key": sandbox.key})
    return sorted(found, key=lambda night: night["started_at"], reverse=True)


def _sandbox_of(parts: Parts, known: list[dict[str, str]], chosen: str) -> Sandbox:
    if not (night := next((night for night in known if night["id"] == chosen), None)):
        raise UsageError("There is no such night here.")
    return parts.store.get(Sandbox, night["sandbox_key"])


def _of_the_runs(runs: list[RunReport], current: Report | None) -> dict[str, Any]:
    """The goal, tokens and time are those of the run that began the night. Its fixes have their own."""
    lead, *fixes = runs
    # A fix lends the night its status only while it is unfinished, or if the night is all fixes.
    is_a_fixs = current and (current.running or current.status == Status.CRASHED or lead.command == "fix")
    standing = {"status": current.status, "detail": current.detail} if current and is_a_fixs else {}
    return asdict(lead) | standing | {"fixes": [_fix(run) for run in fixes]}


def _fix(run: RunReport) -> dict[str, Any]:
    return asdict(run) | {"in_dollars": run.cost.in_dollars}


def _issues(parts: Parts, issues: list[IssueReport]) -> list[dict[str, Any]]:
    changes = [_change(change) for change in riskiest_first(parts.bench.objects.git_folder, issues)]
    return changes + [_issue(issue) for issue in issues if not issue.commit]


def _issue(issue: IssueReport) -> dict[str, Any]:
    shown = asdict(issue) | {"standing": state_of(issue), "spent": cost_in_words(issue)}
    return shown | ({"answer_with": answering(issue.issue)} if issue.question else {})


def _change(change: ToReview) -> dict[str, Any]:
    shown = _issue(change.issue) | {"risks": [risk.reason for risk in change.risks]}
    if proof := change.issue.proof:
        shown |= {
            "gist": gist(proof),
            "notes": list(note_lines(proof.notes)),
            "hooks": list(map(hook_line, proof.hooks)),
        }
    return shown | {"files": change.diff.files, "diff": change.diff.text, "is_cut": change.diff.is_cut}
