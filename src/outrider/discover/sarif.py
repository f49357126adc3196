"""Findings as SARIF 2.1.0, within what GitHub's code scanning takes. One bad result makes it refuse the whole file."""

import re
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from outrider.base.text import shorten
from outrider.base.wording import counted
from outrider.discover.records import SEVERITIES, Discovery, Proposal, single_findings
from outrider.discover.unexamined import unexamined_notice
from outrider.index.disk_files import Files, Outside
from outrider.index.gaps import haystack_paths
from outrider.index.locations import Location

_LEVELS = {"silent-wrong": "error", "correctness": "error", "stability": "warning", "operability": "warning"}
_MOST_RESULTS = 5000  # GitHub shows no more, and refuses a file with 25,000
_MOST_RELATED = 99
_LONGEST_ID, _LONGEST_DESCRIPTION, _LONGEST_EVIDENCE = 255, 1000, 4000
_WHOLE_PROJECT = "This concerns the project as a whole, and not the line at which it is shown."


def sarif(found: Discovery, files: Files) -> dict[str, Any]:
    """A structural fix gives a result for each instance, so that each line gets its mark."""
    findings = single_findings(*found.proposals)
    notices = list(found.warnings)
    if found.unexamined:
        notices.append(unexamined_notice(found.unexamined))
    if found.undecided:
        notices.append(f"Left out, since no skeptic has ruled on them: {counted(found.undecided, 'proposal')}.")
    if len(findings) > _MOST_RESULTS:
        notices.append(f"Only the {_MOST_RESULTS:,} most severe of {len(findings):,} findings are here.")
        findings = sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))[:_MOST_RESULTS]
    rules = {_rule_id(finding): _rule(finding) for finding in reversed(findings)}
    is_whole = not found.all_failed and all(dropped.filter != "no-verdict" for dropped in found.dropped)
    invocation = {
        "executionSuccessful": is_whole,
        "toolExecutionNotifications": [{"level": "warning", "message": _message(notice)} for notice in notices],
    }
    driver = {"name": "Outrider", "version": version("outrider"), "rules": [rules[name] for name in sorted(rules)]}
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, files) for finding in findings],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule_id(proposal: Proposal) -> str:
    return (proposal.rule or proposal.source or "outrider")[:_LONGEST_ID]


def _rule(proposal: Proposal) -> dict[str, Any]:
    """GitHub requires all three texts. Findings with no rule share their source's name, and nothing else."""
    why, guard = (proposal.why, proposal.guard) if proposal.rule else ("", "")
    description = shorten(why, _LONGEST_DESCRIPTION) or f"A finding of Outrider's researcher {proposal.source}."
    return {
        "id": _rule_id(proposal),
        "shortDescription": {"text": _rule_id(proposal)},
        "fullDescription": {"text": description[:_LONGEST_DESCRIPTION]},
        "help": {"text": guard.strip() or "Each alert says what is wrong, and what to do next."},
    }


def _result(proposal: Proposal, files: Files) -> dict[str, Any]:
    texts = [proposal.title, proposal.evidence[:_LONGEST_EVIDENCE], proposal.why, proposal.next_step]
    if reproduction := proposal.reproduction:
        texts += [(reproduction.test or reproduction.command)[:_LONGEST_EVIDENCE], reproduction.output]
    if proposal.locations:
        main, *related = proposal.locations
    else:
        main, related = Location(_stand_in(proposal, files), 1, 1), []
        texts.append(_WHOLE_PROJECT)
    return {
        "ruleId": _rule_id(proposal),
        "level": _LEVELS.get(proposal.severity, "note"),
        "message": _message("\n".join(filter(None, texts))),
        "locations": [_location(main, files)],
        "relatedLocations": [
            {"id": at, **_location(place, files)} for at, place in enumerate(related[:_MOST_RELATED], 1)
        ],
        "partialFingerprints": {"outrider/v1": proposal.fingerprint},
        "properties": {
            name: getattr(proposal, name) for name in ("source", "severity", "confidence", "score", "verdict")
        },
    }


def _stand_in(proposal: Proposal, files: Files) -> str:
    """The file on which to show a finding that cites no line: the one that its check reads, or the README."""
    haystack = proposal.gap_check.get("haystack") if isinstance(proposal.gap_check, dict) else None
    try:
        checked = haystack_paths(haystack.strip(), files) if isinstance(haystack, str) else []
    except Outside:
        checked = []
    candidates = [path for path in checked if files.is_file(path)] or files.paths

    def preference(path: str) -> tuple[int, bool, bool, str]:
        name = path.rpartition("/")[2].lower()
        return path.count("/"), not name.startswith("readme"), name.startswith("."), path

    return min(candidates, key=preference, default="README.md")


def _location(place: Location, files: Files) -> dict[str, Any]:
    artifact = {"uri": quote(place.path, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    last_line = "".join(files.lines(place.path)[place.end - 1 : place.end])
    region = {"startLine": place.start, "startColumn": 1, "endLine": place.end, "endColumn": len(last_line) + 1}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _message(text: str) -> dict[str, str]:
    """Viewers make a link of `[words](address)`."""
    return {"text": re.sub(r"\[([^\[\]]*)\](?=\()", r"\\[\1\\]", text)}
