"""Filing a round's proposals, the handoff's issues and a bug report. Each has a key, so none is filed twice."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from outrider.base.clock import timestamp
from outrider.base.errors import GuardError, OutriderError, UsageError
from outrider.base.locks import FolderLock
from outrider.base.progress import Say
from outrider.base.repository import Repository
from outrider.base.text import printable, shorten, without_blank_ends
from outrider.discover import drafting, filing, memory
from outrider.discover.filters.dedup import Settled, norm_title
from outrider.discover.ledger import Ledger
from outrider.discover.memory import dismissals
from outrider.discover.records import Proposal, Severity
from outrider.discover.store.shelf import Shelf
from outrider.explore.markdown import code, prose
from outrider.loop.kinds import found_kind
from outrider.loop.records import Round, Run
from outrider.loop.tasks.jobs import Piece
from outrider.proof.table import PROOFS
from outrider.researchers.table import RESEARCHERS
from outrider.tracker.admission import Admission
from outrider.tracker.base import Tracker
from outrider.tracker.kinds import WorkKind, with_kind
from outrider.tracker.records import LONGEST_BODY, OPERATOR, Draft, Issue, Origin


def file_round(tracker: Tracker, say: Say, current: Round, pieces: Sequence[Piece], most: int) -> list[int]:
    """A piece that belongs to no proposal was seen by no skeptic, so it is not filed."""
    proposals = current.proposals
    numbers: dict[int, int] = {}  # the issue of each piece, by its place in the answer
    filed, spare = list[int](), most - len(proposals)
    with FolderLock(tracker.repository.own()) as lock:  # `discover --file` may have found the same
        lock.take(alone=True)
        tracker.refresh()
        others = [issue for issue in tracker.issues() if not (issue.origin and issue.origin.round == current.cycle)]
        settled = Settled(others, Ledger(tracker).rows(), dismissals(tracker.repository))
        items = {at: _item_of(piece, proposals) for at, piece in enumerate(pieces, 1) if piece.title.strip()}
        for item in dict.fromkeys([*filter(None, items.values()), *range(1, len(proposals) + 1)]):
            proposal, own = proposals[item - 1], [at for at in items if items[at] == item]
            if settled.objection(proposal):
                continue
            whole = drafting.draft_of(proposal, current.cycle, RESEARCHERS)
            assert whole.origin
            origin, key = replace(whole.origin, spec=current.spec), f"{current.key} {proposal.fingerprint}"
            text = whole.body
            if current.spec:
                text += f"\nIts spec is {code(current.spec)}, item {item}.\n"
            if proposal.adopts:
                filed.append(_create(tracker, say, replace(whole, origin=origin), key, proposal.adopts))
            elif not own or not may_be_split(proposal) or len(own) - 1 > spare:
                filed.append(_create(tracker, say, replace(whole, body=text[:LONGEST_BODY], origin=origin), key))
            else:
                spare -= len(own) - 1
                for at in own:
                    piece = pieces[at - 1]
                    draft = replace(whole, title=_title(piece), body=_body(piece, numbers, text), origin=origin)
                    draft = _as_part(draft, piece, is_last=at == own[-1])
                    numbers[at] = _create(tracker, say, draft, f"{key} {at}")
                    filed.append(numbers[at])
            numbers |= {at: filed[-1] for at in own if at not in numbers}
    return _admitted(tracker, say, filed)


def may_be_split(proposal: Proposal) -> bool:
    return not (proposal.adopts or proposal.foreign or proposal.reproduction)


def file_handoff(tracker: Tracker, say: Say, run: Run, pieces: Sequence[Piece]) -> list[int]:
    tracker.refresh()
    earlier = [issue for issue in tracker.issues() if issue.created_at < run.started_at and not _is_given_up(issue)]
    known = {norm_title(issue.title): issue.number for issue in earlier}
    numbers: dict[int, int] = {}
    filed, kind = [], run.options.kind or "defect"
    for at, piece in ((at, piece) for at, piece in enumerate(pieces, 1) if piece.title.strip()):
        if twin := known.get(norm_title(piece.title)):
            numbers[at] = twin
            continue
        claim = Proposal(title=_title(piece), evidence="", estimated_complexity=piece.size, confidence=1)
        origin = replace(_operators(claim.title, kind), complexity=piece.size, gap_checks=_gap_checks(piece, kind))
        text = _body(piece, numbers, f"From the operator's prompt: {prose(run.options.prompt, 2000)}\n")
        draft = replace(
            drafting.draft_of(replace(claim, severity=_severity(kind)), 0, RESEARCHERS), body=text, origin=origin
        )
        draft = replace(draft, labels=with_kind(draft.labels, run.options.kind))
        numbers[at] = known[norm_title(piece.title)] = _create(tracker, say, draft, f"{run.key} handoff {at}")
        filed.append(numbers[at])
    return _admitted(tracker, say, filed)


def _is_given_up(issue: Issue) -> bool:
    return bool(issue.close_reason) and not issue.commit


def names_a_finding(repository: Repository, text: str) -> bool:
    """Digits alone may also be an issue's number, and a few letters a word."""
    if not re.fullmatch(r"[0-9a-fA-F]{4,32}", text) or (text.isdigit() and len(text) < memory.ID_LENGTH):
        return False
    try:
        return bool(memory.named(repository, text))
    except UsageError:
        if text.isdigit() or text.isalpha():
            return False
        raise


def file_finding(tracker: Tracker, say: Say, typed: str, internet: bool) -> Issue:
    """The issue that it is, or becomes. Whoever names a finding to be fixed stands in for a skeptic."""
    (filed,) = Shelf(tracker.repository.root, RESEARCHERS, say, internet).file([typed], allow_unverified=True)
    if filed.issue is None:
        raise UsageError(f"The finding {typed} can't be filed, since {filed.reason}.")
    return tracker.issue(filed.issue)


def report_of(tracker: Tracker, text: str) -> Issue | Draft:
    """What `fix` was given, if not a finding: an issue's number, or a report whose first line is its title."""
    if number := re.fullmatch(r"#?([0-9]{1,9})", text):
        return tracker.issue(int(number[1]))
    if not text:
        raise UsageError("There is nothing to fix: describe the bug, or give an issue's number.")
    first, _, rest = text.partition("\n")
    title = printable(shorten(first.lstrip("# "), 120))
    (draft := Draft(title=title, body=without_blank_ends(rest) if title == first.strip() else text)).check()
    return draft


def file_report(tracker: Tracker, report: Issue | Draft, kind: WorkKind | None) -> Issue:
    """The same words give the same issue. Asking for a fix lets one that had failed be tried again."""
    issue = report if isinstance(report, Issue) else tracker.create(report, key=f"fix {report.text_hash}")
    if issue.state == "closed" and not issue.setback:
        how = f"fixed by {issue.commit[:12]}" if issue.commit else "closed"
        raise UsageError(f"Issue {issue.number} is {how}: `outrider issues reopen {issue.number}` opens it again.")
    if (review := Admission(tracker).review(issue.number)).outcome != "pass":
        cure = f"`outrider issues approve {issue.number}` admits it" if review.outcome == "hold" else "edit or close it"
        raise GuardError(f"Issue {issue.number} is not admitted, since it {', and '.join(review.reasons)}: {cure}.")
    return tracker.set_kind(issue.number, kind) if kind else issue


def origin_for(tracker: Tracker, issue: Issue, kind: WorkKind) -> Origin:
    """An issue that no researcher proposed gets one too, so that the ledger has its fate."""
    if issue.origin:
        return issue.origin
    tracker.adopt(issue.number, (), origin := _operators(issue.title, kind))
    return origin


def _operators(title: str, kind: WorkKind) -> Origin:
    mark = hashlib.sha256(title.encode()).hexdigest()[:16]
    return Origin(0, OPERATOR, "small", 1.0, timestamp(), (mark,), (norm_title(title),), _severity(kind))


def _severity(kind: WorkKind) -> Severity:
    if kind == "defect":
        return "correctness"
    return "feature" if kind == "feature" else "nicety"


def _item_of(piece: Piece, proposals: Sequence[Proposal]) -> int:
    """Counted from 1; 0 if there is none."""
    if piece.item:
        return piece.item if 1 <= piece.item <= len(proposals) else 0
    if len(proposals) == 1:
        return 1
    return next((at for at, proposal in enumerate(proposals, 1) if proposal.norm_title == norm_title(piece.title)), 0)


def _as_part(draft: Draft, piece: Piece, is_last: bool) -> Draft:
    """The last part has the finding's own proof. Those that prepare a defect's fix add something, as a feature does."""
    assert draft.origin
    kind = found_kind(draft.origin)
    if kind == "defect" and not is_last:
        return replace(draft, origin=replace(draft.origin, kind="feature"))
    if PROOFS[kind].needs_a_failing_test or (is_last and draft.origin.gap_checks):
        return draft
    return replace(draft, origin=replace(draft.origin, gap_checks=_gap_checks(piece, kind)))


def _gap_checks(piece: Piece, kind: WorkKind) -> tuple[Any, ...]:
    return (msgspec.to_builtins(piece.gap_check),) if piece.gap_check and not PROOFS[kind].needs_a_failing_test else ()


def _title(piece: Piece) -> str:
    return printable(shorten(piece.title, 200))[:300]


def _body(piece: Piece, numbers: dict[int, int], rest: str) -> str:
    paragraphs = [prose(paragraph, 2000) for paragraph in re.split(r"\n\s*\n", piece.body)[:10] if paragraph.strip()]
    if criteria := "\n".join(f"- [ ] {prose(criterion, 500)}" for criterion in piece.criteria[:10]):
        paragraphs += ["## Acceptance criteria", criteria]
    if needed := sorted({numbers[place] for place in piece.depends_on if numbers.get(place)}):
        paragraphs.append(f"Depends on {', '.join(f'#{number}' for number in needed)}")
    return "\n\n".join([*paragraphs, rest])[:LONGEST_BODY]


def _create(tracker: Tracker, say: Say, draft: Draft, key: str, adopts: int = 0) -> int:
    """0 if it can't be filed."""
    try:
        return filing.filed(tracker, draft, key, adopts).number
    except OutriderError as error:
        say(f"Not filed ({error}): {draft.title}")
        return 0


def _admitted(tracker: Tracker, say: Say, numbers: list[int]) -> list[int]:
    for number in (numbers := list(filter(None, numbers))):
        review, title = Admission(tracker).review(number), tracker.issue(number).title
        fate = "filed" if review.outcome == "pass" else f"not admitted, since it {', and '.join(review.reasons)}"
        say(f"Issue {number} {fate}: {title}")
    Ledger(tracker).refresh()
    return numbers
