"""From a proposal to an admitted issue."""

import json
import os
import time
from collections.abc import Iterator, Sequence

from outrider.base.clock import timestamp
from outrider.base.errors import OutriderError
from outrider.base.locks import FolderLock
from outrider.base.text import fence_for, printable
from outrider.discover.files import Files
from outrider.discover.filters.dedup import Settled
from outrider.discover.filters.gaps import gap_objection
from outrider.discover.filters.patterns import structural
from outrider.discover.ledger import Ledger
from outrider.discover.memory import ID_LENGTH, dismissals
from outrider.discover.records import SEVERITIES, Filed, Proposal, single_findings
from outrider.discover.style.records import PROOF_KEY
from outrider.explore.markdown import code, prose
from outrider.tracker.admission import Admission
from outrider.tracker.base import Tracker
from outrider.tracker.records import AUTO_IMPLEMENT, LONGEST_BODY, OUTRIDER, Draft, Issue, Origin

_CONTEXT = {"small": "ctx:32k", "medium": "ctx:64k", "large": "ctx:120k"}
_WITH_CODE = 10  # instances of a structural fix


def settled(tracker: Tracker) -> Settled:
    return Settled(tracker.issues(), Ledger(tracker).refresh(), dismissals(tracker.repository))


def file_all(proposals: Sequence[Proposal], tracker: Tracker, number: int, began_ns: int) -> list[Filed]:
    """`number` is the round's. Each proposal is checked once more against the tracker and the files as they are now."""
    files, found = Files(tracker.repository.root), []
    with FolderLock(tracker.repository.own()) as lock:  # two cycles may have found the same
        lock.take(alone=True)
        tracker.refresh()
        known = settled(tracker)
        for proposal in proposals:
            parts = single_findings(proposal)
            objections = [known.objection(each) or _staleness(each, files, began_ns) for each in parts]
            if not (open_ones := [each for each, objection in zip(parts, objections, strict=True) if not objection]):
                found.append(Filed(proposal.fingerprint, proposal.title, None, reason=objections[0]))
                continue
            rest = structural(open_ones, proposal.guard, proposal.why) if any(objections) else proposal
            found.append(_file(rest, proposal.fingerprint, tracker, number))
        Ledger(tracker).refresh()
    return found


def _staleness(proposal: Proposal, files: Files, began_ns: int) -> str:
    for path in {each.path for each in proposal.locations}:
        if not files.is_file(path) or began_ns < os.stat(files.root / path).st_ctime_ns <= time.time_ns():
            return f"{path} changed after the scan began"
    return gap_objection(proposal, files, ()).reason


def _file(proposal: Proposal, shown_as: str, tracker: Tracker, number: int) -> Filed:
    try:
        issue = filed(tracker, draft_of(proposal, number), f"round {number} {proposal.fingerprint}", proposal.adopts)
    except OutriderError as error:
        return Filed(shown_as, proposal.title, None, reason=str(error))
    review = Admission(tracker).review(issue.number)
    return Filed(shown_as, issue.title, issue.number, review.outcome, "; ".join(review.reasons))


def filed(tracker: Tracker, draft: Draft, key: str, adopts: int = 0) -> Issue:
    """A failure is tried once more."""

    def attempt() -> Issue:
        if adopts and draft.origin:
            return tracker.adopt(adopts, draft.labels, draft.origin)
        return tracker.create(draft, key)

    try:
        return attempt()
    except OutriderError:
        return attempt()


def draft_of(proposal: Proposal, number: int) -> Draft:
    title, origin = printable(proposal.title)[:300], origin_of(proposal, number)
    return Draft(title=title, body=body(proposal), labels=labels(proposal), author=OUTRIDER, origin=origin)


def origin_of(proposal: Proposal, number: int) -> Origin:
    known_as = (proposal, *proposal.instances)
    return Origin(
        round=number,
        source=proposal.source,
        complexity=proposal.estimated_complexity,
        confidence=proposal.confidence,
        filed_at=timestamp(),
        fingerprints=tuple(dict.fromkeys(each.fingerprint for each in known_as)),
        norm_titles=tuple(dict.fromkeys(each.norm_title for each in known_as)),
        severity=proposal.severity,
        gap_checks=tuple(each.gap_check for each in known_as if each.gap_check is not None),
        paths=tuple(dict.fromkeys(each.locations[0].path for each in known_as if each.locations)),
        rule=proposal.rule,
        foreign=proposal.foreign and not proposal.adopts,
    )


def labels(proposal: Proposal) -> tuple[str, ...]:
    is_deep = proposal.severity in SEVERITIES[:3] or proposal.estimated_complexity == "large"
    reasoning = "deep" if is_deep else "shallow" if proposal.severity == "nicety" else "medium"
    own = () if proposal.adopts else ("origin:self",)
    return AUTO_IMPLEMENT, *own, "explore", _CONTEXT[proposal.estimated_complexity], f"reasoning:{reasoning}"


def body(proposal: Proposal) -> str:
    """Markdown, in which all that came from a repository or a model is only text."""
    verdict = (
        f"Survived a skeptic: {proposal.reason}" if proposal.verdict == "survived" else "Not verified by a skeptic."
    )
    sections = {
        "Why it matters": prose(proposal.why),
        "Who benefits": prose(proposal.named_consumer, 300),
        "What to do": prose(proposal.next_step),
        "The guard that would catch them all": prose(proposal.guard) if proposal.instances else "",
        "Verdict": prose(verdict),
    }
    ending = "".join(f"\n\n## {heading}\n\n{text}" for heading, text in sections.items() if text)
    facts = f"{proposal.severity}, {proposal.estimated_complexity}, confidence {proposal.confidence:g}"
    ending += f"\n\nFound by {code(proposal.source)} ({facts}) as `{proposal.fingerprint[:ID_LENGTH]}`.\n"
    text, parts = "## Evidence", single_findings(proposal)
    for at, each in enumerate(parts):
        block = "\n\n" + "\n\n".join(_evidence(each, in_full=at < _WITH_CODE))
        if len(text) + len(block) + len(ending) > LONGEST_BODY - 100:
            return f"{text}\n\nAnd {len(parts) - at} more, which there is no room to list.{ending}"
        text += block
    return text + ending


def _evidence(proposal: Proposal, in_full: bool) -> Iterator[str]:
    yield prose(proposal.evidence, 4000 if in_full else 300)
    for place in proposal.locations[: 3 * in_full]:
        if place.code.strip():
            fence = fence_for(place.code)
            yield f"{code(f'{place.path}:{place.start}')}\n{fence}\n{place.code}\n{fence}"
    if proof := proposal.extra.get(PROOF_KEY):
        yield f"Proof: {prose(str(proof), 400)}"
    if in_full and proposal.gap_check:
        yield f"The gap is open while this holds: {code(json.dumps(proposal.gap_check, ensure_ascii=False))}"
