"""`outrider issues`, `queue` and `request`."""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any, BinaryIO

import click
import msgspec

from outrider.base import git
from outrider.base.config.settings import GITHUB_NAME
from outrider.base.errors import UsageError
from outrider.base.text import decode, shorten, without_blank_ends
from outrider.cli.arguments import checked_argument, masked_with_notice, read_text, text_argument
from outrider.cli.options import folder_option, json_option, stacked
from outrider.cli.output import print_json, print_lines
from outrider.cli.tracking import issue_number, kind_option, open_tracker
from outrider.tracker.admission import Admission
from outrider.tracker.base import Tracker
from outrider.tracker.kinds import WorkKind, with_kind
from outrider.tracker.questions import answered_line, decision_text, question_lines
from outrider.tracker.records import OPERATOR, Draft, Issue, Review

_STANDING = {"pass": "admitted", "hold": "held", "block": "blocked", "error": "unreviewed", None: "unreviewed"}


def _number(context: click.Context, parameter: click.Parameter, typed: str | None) -> int | None:
    return None if typed is None else issue_number(typed)


_text_options = stacked(
    click.option("--title", help="Its title."),
    click.option("--body", help="Its text, in Markdown."),
    click.option("--body-file", type=click.File("rb"), help="The body from a file; - is standard input."),
)
number_argument = click.argument("number", callback=_number, metavar="N")


@click.group()
def issues() -> None:
    """The tracker."""


@issues.command("list")
@click.option("--all", "with_closed", is_flag=True, help="Also the closed ones.")
@click.option("--label", "labels", multiple=True, help="Only those with this label.")
@folder_option
@json_option
def list_issues(with_closed: bool, labels: tuple[str, ...], folder: Path, as_json: bool) -> None:
    """List the open ones, oldest first."""
    tracker = open_tracker(folder)
    found = [
        issue
        for issue in tracker.issues()
        if (with_closed or issue.state == "open") and {*_labels(labels)} <= {*issue.labels}
    ]
    reviews = Admission(tracker).standing(found)
    if as_json:
        print_json([_record(issue, reviews.get(issue.number)) for issue in found])
        return
    for issue in found:
        print_lines(
            [f"{issue.number:4}  {_standing(issue, reviews.get(issue.number)):10}  {shorten(issue.title, 120)}"]
        )
        print_lines(f"    {line}" for line in _question(issue))
    if not found:
        print_lines(["No issues to list: `outrider issues add` and `outrider discover --file` make them."])


@issues.command()
@number_argument
@folder_option
@json_option
def show(number: int, folder: Path, as_json: bool) -> None:
    """Show one."""
    (tracker := open_tracker(folder, refresh=False)).refresh(number)
    _present_in_full(tracker, tracker.issue(number), as_json)


@issues.command()
@click.argument("words", nargs=-1, metavar="TITLE")
@_text_options
@click.option("--label", "labels", multiple=True, help="A label; it may be given again.")
@kind_option
@click.option("--author", default=OPERATOR, help="Who wrote it, if not you. A stranger's issue waits for approval.")
@folder_option
@json_option
def add(
    words: tuple[str, ...],
    labels: tuple[str, ...],
    kind: WorkKind | None,
    author: str,
    folder: Path,
    as_json: bool,
    **text: Any,
) -> None:
    """Add one, and review it for admission."""
    title, body = _title_and_body(**text)
    if words and title is not None:
        raise UsageError("The title is given twice: use either the argument or --title.")
    title = _one_line(" ".join(words)) if title is None else title
    tracker = open_tracker(folder)
    labels = with_kind(_labels(labels), kind)
    draft = Draft(title=title, body=body or "", labels=labels, author=_one_line(author) or "unknown")
    issue = tracker.create(draft)
    Admission(tracker).review(issue.number, is_fresh=True)
    _present(tracker, issue, as_json)


@issues.command()
@number_argument
@_text_options
@kind_option
@folder_option
@json_option
def edit(number: int, kind: WorkKind | None, folder: Path, as_json: bool, **text: Any) -> None:
    """Change one's kind or its text. A new text revokes its review and its approval."""
    if not kind and all(value is None for value in text.values()):
        raise UsageError("Nothing to change: give --title, --body, --body-file or --kind.")
    tracker = open_tracker(folder)
    issue = tracker.edit(number, *_title_and_body(**text))
    if kind:
        issue = tracker.set_kind(number, kind)
    _present(tracker, issue, as_json)
    if text["body"] is not None or text["body_file"]:
        Admission(tracker).note_shown(issue)


@issues.command()
@number_argument
@click.option("--reason", default="", help="Why.")
@click.option("--commit", metavar="REV", help="The commit that fixed it, which counts for its source in the ledger.")
@folder_option
@json_option
def close(number: int, reason: str, commit: str | None, folder: Path, as_json: bool) -> None:
    """Close one. Its finding is not filed again."""
    tracker = open_tracker(folder)
    if commit is not None:
        asked = git.Command(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{commit}^{{commit}}")
        if not (commit := decode(asked.output(allow_status=1)).strip()):
            raise UsageError("--commit names no commit: give a hash, a branch or HEAD.")
    _present(tracker, tracker.close(number, _one_line(reason), commit), as_json)


@issues.command()
@number_argument
@folder_option
@json_option
def reopen(number: int, folder: Path, as_json: bool) -> None:
    """Open a closed one again."""
    tracker = open_tracker(folder)
    _present(tracker, tracker.reopen(number), as_json)


@issues.command()
@number_argument
@folder_option
@json_option
def approve(number: int, folder: Path, as_json: bool) -> None:
    """Admit one that is held for a person, as its text stands now."""
    tracker = open_tracker(folder, refresh=False)
    Admission(tracker).approve(number)
    _present_in_full(tracker, tracker.issue(number), as_json)


@issues.command()
@number_argument
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@folder_option
@json_option
def answer(number: int, words: tuple[str, ...], folder: Path, as_json: bool) -> None:
    """Answer an agent's question, so that the work on its issue can go on. With -, TEXT is standard input."""
    text = without_blank_ends(text_argument(words))
    tracker = open_tracker(folder, refresh=False)
    _present(tracker, tracker.answer(number, text), as_json)
    if not as_json:
        print_lines([answered_line(number)])


@click.group()
def queue() -> None:
    """What may be worked on."""


@queue.command("review-safety")
@click.option("--repo", default="", metavar="R", help="Whose tracker: a folder, or OWNER/NAME on GitHub.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Review at most this many.")
@click.option("--issue", "number", callback=_number, metavar="N", help="Only this one, and not all that are open.")
@folder_option
@json_option
def review_safety(repo: str, limit: int | None, number: int | None, folder: Path, as_json: bool) -> None:
    """Review issues' text with plain code, and print how many pass, are held or are blocked, as JSON."""
    is_folder = not repo or os.path.isdir(repo)
    if not is_folder and not re.fullmatch(GITHUB_NAME, repo):
        raise UsageError(f"{shorten(repo, 80)!r} is neither a folder nor OWNER/NAME: correct --repo.")
    tracker = open_tracker(Path(repo or folder), False) if is_folder else open_tracker(folder, False, repo)
    admission = Admission(tracker)
    reviews = [admission.review(number)] if number else admission.review_open(limit)
    outcomes = Counter[str](review.outcome for review in reviews)
    counts = {outcome: outcomes[outcome] for outcome in ("pass", "hold", "block", "error")}
    print_lines([json.dumps(counts | {"reviews": msgspec.to_builtins(reviews)})])
    if outcomes["error"]:
        raise click.exceptions.Exit(1)


@click.command()
@click.option("--from", "--from-explore", "typed", required=True, metavar="EXP-NNN", help="The exploration.")
@click.option("--title", default="", help="By default its goal.")
@kind_option
@folder_option
@json_option
def request(typed: str, title: str, kind: WorkKind | None, folder: Path, as_json: bool) -> None:
    """File an issue from an exploration's report."""
    make_request(typed, title, folder, as_json, kind)


def make_request(typed: str, title: str, folder: Path, as_json: bool, kind: WorkKind | None = None) -> None:
    from outrider.explore.request import file_request

    tracker = open_tracker(folder)
    _present(tracker, file_request(tracker, typed, _one_line(title), kind), as_json)


def _title_and_body(title: str | None, body: str | None, body_file: BinaryIO | None) -> tuple[str | None, str | None]:
    if body_file and body is not None:
        raise UsageError("The body is given twice: use either --body or --body-file.")
    if body_file:
        body = read_text(body_file, "The body")
    elif body:
        body = checked_argument(body)
    return title and _one_line(title), body and without_blank_ends(masked_with_notice(body))


def _one_line(typed: str) -> str:
    return " ".join(checked_argument(typed).split())


def _labels(typed: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_one_line, ",".join(typed).lower().split(",")))))


def _standing(issue: Issue, review: Review | None) -> str:
    return "closed" if issue.state == "closed" else _STANDING[review.outcome if review else None]


def _question(issue: Issue) -> list[str]:
    return list(question_lines(issue.number, issue.open_question)) if issue.open_question else []


def _record(issue: Issue, review: Review | None) -> dict[str, Any]:
    return dict(msgspec.to_builtins(issue)) | {"admitted": _standing(issue, review) == "admitted", "review": review}


def _present(tracker: Tracker, issue: Issue, as_json: bool) -> None:
    review = Admission(tracker).standing([issue]).get(issue.number)
    if as_json:
        print_json(_record(issue, review))
        return
    print_lines([f"Issue {issue.number} ({_standing(issue, review)}): {issue.title}"])
    if review and _standing(issue, review) in ("held", "blocked"):
        cure = f"`outrider issues approve {issue.number}` admits it" if review.outcome == "hold" else "Edit or close it"
        print_lines([f"It {', and '.join(review.reasons)}. {cure}."])
    print_lines(_question(issue))


def _present_in_full(tracker: Tracker, issue: Issue, as_json: bool) -> None:
    _present(tracker, issue, as_json)
    if not as_json:
        facts = [f"By {issue.author} on {issue.created_at[:10]}", ", ".join(issue.labels), issue.close_reason]
        print_lines([" · ".join(filter(None, [*facts, issue.url])), "", *issue.body.rstrip().split("\n")])
        for decision in issue.decisions:
            print_lines(["", *decision_text(decision).split("\n")])
    Admission(tracker).note_shown(issue)
