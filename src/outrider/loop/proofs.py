"""Which proof an issue needs, and a proof in words."""

import json
import re
from collections.abc import Iterator
from typing import Any

from outrider.base.text import printable, shorten
from outrider.discover.ledger import TRAILER
from outrider.discover.records import SEVERITIES
from outrider.loop.gate import listed
from outrider.loop.records import Kind, Proof
from outrider.loop.testcode import role
from outrider.tracker.records import Issue, Origin

_REMOVAL = re.compile(r"\b(?:dead|unused|unreachable|never (?:used|called))\b", re.IGNORECASE)
_PROSE = r"(?:docs?|documentation|document|docstrings?|comments?|readme|changelog|\S+\.(?:md|rst|txt))\b"
_ABOUT_PROSE = re.compile(
    rf"\btypos?\b|^\W*(?:(?:the|fix|update|correct|add|an?) )*{_PROSE}|\b(?:in|to) (?:the )?{_PROSE}", re.I
)
_UPKEEP = re.compile(r"\b(?:dependenc(?:y|ies)|bump|upgrade|pin|flaky|repair the test)\b", re.IGNORECASE)
_MISBEHAVIOUR = re.compile(r"\b(?:crash\w*|panics?|hangs?|raises|throws|returns|leaks?)\b", re.IGNORECASE)


def is_about_removal(issue: Issue) -> bool:
    is_found_dead = issue.origin and issue.origin.rule == "dead-code"
    return bool(is_found_dead or _REMOVAL.search(issue.title) or re.match(r"(?i)remove|delete|drop", issue.title))


def may_be_untestable(title: str) -> bool:
    """By the issue's own words. An agent's failure to write a test does not make it so."""
    return not _MISBEHAVIOUR.search(title) and any(each.search(title) for each in (_ABOUT_PROSE, _REMOVAL, _UPKEEP))


def kind_of(title: str, origin: Origin) -> Kind:
    """Code decides, so that no model can spare a defect its test."""
    is_defect = origin.severity in SEVERITIES[:3]
    is_in_source = any(role(path) == "source" for path in origin.paths)
    roles = {_haystack_role(each) for each in origin.gap_checks}
    if roles and "source" not in roles:
        is_untestable = not is_defect or not is_in_source or roles == {"config"}
    elif roles:
        is_untestable = origin.rule == "dead-code" or (not is_defect and bool(_REMOVAL.search(title)))
    else:
        is_untestable = origin.rule == "dead-code" or (bool(origin.paths) and not is_in_source)
    return "gap" if is_untestable else "defect" if is_defect else "feature"


def _haystack_role(check: Any) -> str:
    haystack = str(check.get("haystack", "")) if isinstance(check, dict) else ""
    is_file = re.search(r"\w\.\w+$|^\.|^[A-Z]\w+$", haystack.rpartition("/")[2]) or "*." in haystack
    if is_file:
        return "config" if re.search(r"(^|/)go\.sum$|[.-]lock(\.\w+)?$", haystack) else role(haystack)
    return "docs" if re.match(r"docs?(/|$)", haystack) else "test" if role(f"{haystack}/x") == "test" else "source"


def proof_lines(proof: Proof) -> Iterator[str]:
    before = proof.before[:12]
    if proof.kind == "gap-check":
        yield f"Proof: gap check only, as no test can show this change. These held at {before}, and no longer do:"
        yield from (f"  {shorten(json.dumps(each, ensure_ascii=False), 200)}" for each in proof.gap_checks[:10])
    elif proof.tests:
        yield f"Proof: Outrider saw these tests fail at {before}, and pass with this change:"
        yield from (f"  {shorten(each, 200)}" for each in proof.tests[:10])
        yield from [f"  and {len(proof.tests) - 10} more"] * (len(proof.tests) > 10)
    else:
        yield f"Proof: Outrider saw the test command fail with the new test at {before}, and pass with this change."
    if proof.failure:
        yield f"Before: {gist(proof.failure)}"
    counts = ", ".join(f"{count} {outcome}" for outcome, count in proof.counts.items())
    yield f"Suite: {counts or 'compared by exit status'} ({shorten(proof.command, 200)})"
    if proof.already_failing:
        yield f"Failing as before: {shorten(listed(proof.already_failing), 400)}"
    if proof.retired:
        yield f"Removed or skipped, as the issue names them: {shorten(listed(proof.retired), 400)}"
    if proof.flaky:
        yield f"Flaky: {shorten(listed(proof.flaky), 400)}"
    yield f"Review: {proof.reviewer} approved" + f": {shorten(proof.review, 300)}" * bool(proof.review)


def gist(failure: str) -> str:
    """The start of what the runner said of the first test."""
    first, _, message = failure.partition("\n")
    lines = [each for each in (message if "::" in first else failure).split("\n") if each.strip()]
    errors = [each for each in lines if re.match(r"E +\S|error\b|\w*Error\b|\s*Error:", each)]
    said = dict.fromkeys(re.sub(r"^E +", "", each).strip() for each in (errors or lines)[:3])
    return shorten(" ".join(said), 200)


def commit_message(number: int, title: str, proof: Proof) -> str:
    lines = [shorten(title, 100), "", *proof_lines(proof), "", f"{TRAILER}: {number}", f"Outrider-Proof: {proof.kind}"]
    return "".join(f"{printable(each)}\n" for each in lines)
