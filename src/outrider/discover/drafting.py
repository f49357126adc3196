"""A proposal as the text, labels and origin of an issue."""

import json
from collections.abc import Iterator

from msgspec.structs import replace

from outrider.agents.overrides import quoted
from outrider.base.clock import timestamp
from outrider.base.text import printable
from outrider.discover.kinds import kind_by_rule
from outrider.discover.memory import ID_LENGTH
from outrider.discover.records import PROOF_KEY, SEVERITIES, Proposal, Reproduction, single_findings
from outrider.discover.researcher import Catalogue
from outrider.explore.markdown import code, prose
from outrider.tracker.kinds import strongest
from outrider.tracker.records import AUTO_IMPLEMENT, LONGEST_BODY, OUTRIDER, Draft, Origin

_CONTEXT = {"small": "ctx:32k", "medium": "ctx:64k", "large": "ctx:120k"}
_WITH_CODE = 10  # instances of a structural fix
_LONGEST_BLOCK = 8000


def draft_of(proposal: Proposal, number: int, catalogue: Catalogue) -> Draft:
    title, origin = printable(proposal.title)[:300], origin_of(proposal, number, catalogue)
    return Draft(title=title, body=body(proposal), labels=labels(proposal), author=OUTRIDER, origin=origin)


def origin_of(proposal: Proposal, number: int, catalogue: Catalogue) -> Origin:
    """A fix for several findings needs the strongest of their proofs, since a model may have grouped them."""
    kinds = (
        kind_by_rule(_origin(finding, number), catalogue, is_a_models=bool(finding.agent))
        for finding in single_findings(proposal)
    )
    return replace(_origin(proposal, number), kind=strongest(kinds))


def _origin(proposal: Proposal, number: int) -> Origin:
    known_as = (proposal, *proposal.instances)
    return Origin(
        round=number,
        source=proposal.source,
        complexity=proposal.estimated_complexity,
        confidence=proposal.confidence,
        filed_at=timestamp(),
        fingerprints=tuple(dict.fromkeys(finding.fingerprint for finding in known_as)),
        norm_titles=tuple(dict.fromkeys(finding.norm_title for finding in known_as)),
        severity=proposal.severity,
        gap_checks=tuple(finding.gap_check for finding in known_as if finding.gap_check is not None),
        paths=tuple(dict.fromkeys(finding.locations[0].path for finding in known_as if finding.locations)),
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
        "What is expected" if proposal.reproduction else "Why it matters": prose(proposal.why),
        "Reproduction": "\n\n".join(_reproduced(proposal.reproduction)) if proposal.reproduction else "",
        "Who benefits": prose(proposal.named_consumer, 300),
        "What to do": prose(proposal.next_step),
        "The guard that would catch them all": prose(proposal.guard) if proposal.instances else "",
        "Verdict": prose(verdict),
    }
    ending = "".join(f"\n\n## {heading}\n\n{text}" for heading, text in sections.items() if text)
    facts = f"{proposal.severity}, {proposal.estimated_complexity}, confidence {proposal.confidence:g}"
    ending += f"\n\nFound by {code(proposal.source)} ({facts}) as `{proposal.fingerprint[:ID_LENGTH]}`.\n"
    text, parts = "## Evidence", single_findings(proposal)
    for at, part in enumerate(parts):
        block = "\n\n" + "\n\n".join(_evidence(part, in_full=at < _WITH_CODE))
        if len(text) + len(block) + len(ending) > LONGEST_BODY - 100:
            return f"{text}\n\nAnd {len(parts) - at} more, which there is no room to list.{ending}"
        text += block
    return text + ending


def _evidence(proposal: Proposal, in_full: bool) -> Iterator[str]:
    yield prose(proposal.evidence, 4000 if in_full else 300)
    for place in proposal.locations[:3] if in_full else ():
        if place.code.strip():
            yield f"{code(f'{place.path}:{place.start}')}\n{quoted(place.code)}"
    if proof := proposal.extra.get(PROOF_KEY):
        yield f"Proof: {prose(str(proof), 400)}"
    if in_full and proposal.gap_check:
        yield f"The gap is open while this holds: {code(json.dumps(proposal.gap_check, ensure_ascii=False))}"


def _reproduced(reproduction: Reproduction) -> Iterator[str]:
    if reproduction.test:
        yield f"This test, in {code(reproduction.test_file)}:\n{_excerpt(reproduction.test)}"
    yield f"Outrider ran this at {reproduction.commit[:12]}:\n{_excerpt(reproduction.command)}"
    yield f"It failed so:\n{_excerpt(reproduction.output)}"
    if reproduction.mend:
        yield f"The test passed with this trial change, which may be too narrow:\n{_excerpt(reproduction.mend)}"


def _excerpt(text: str) -> str:
    return quoted(text[:_LONGEST_BLOCK].rstrip())
