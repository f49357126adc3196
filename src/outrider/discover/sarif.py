"""A cycle's findings as SARIF 2.1.0, for code scanning."""

import re
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from outrider.discover.records import Discovery, Location, Proposal, single_findings

_LEVELS = {"silent-wrong": "error", "correctness": "error", "stability": "warning", "operability": "warning"}


def sarif(found: Discovery) -> dict[str, Any]:
    """A structural fix gives a result for each instance, so that each line gets its mark."""
    findings = single_findings(*found.proposals)
    rules = {_rule_id(each): _rule(each) for each in reversed(findings)}
    notifications = [{"level": "warning", "message": _message(each)} for each in found.warnings]
    is_whole = not found.all_failed and all(each.filter != "no-verdict" for each in found.dropped)
    run = {
        "tool": {
            "driver": {"name": "Outrider", "version": version("outrider"), "rules": [rules[e] for e in sorted(rules)]}
        },
        "invocations": [{"executionSuccessful": is_whole, "toolExecutionNotifications": notifications}],
        "results": list(map(_result, findings)),
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule_id(proposal: Proposal) -> str:
    return proposal.rule or proposal.source


def _rule(proposal: Proposal) -> dict[str, Any]:
    texts = {"shortDescription": _rule_id(proposal)}
    texts |= {"fullDescription": proposal.why, "help": proposal.guard} if proposal.rule else {}
    return {"id": _rule_id(proposal)} | {key: {"text": text} for key, text in texts.items() if text}


def _result(proposal: Proposal) -> dict[str, Any]:
    kept = ("source", "severity", "confidence", "score", "verdict")
    return {
        "ruleId": _rule_id(proposal),
        "level": _LEVELS.get(proposal.severity, "note"),
        "message": _message(
            "\n".join(filter(None, [proposal.title, proposal.evidence, proposal.why, proposal.next_step]))
        ),
        "locations": list(map(_location, proposal.locations[:1])),
        "relatedLocations": [{"id": at, **_location(each)} for at, each in enumerate(proposal.locations[1:], 1)],
        "partialFingerprints": {"outrider/v1": proposal.fingerprint},
        "properties": {name: getattr(proposal, name) for name in kept},
    }


def _location(place: Location) -> dict[str, Any]:
    artifact = {"uri": quote(place.path), "uriBaseId": "%SRCROOT%"}
    return {
        "physicalLocation": {"artifactLocation": artifact, "region": {"startLine": place.start, "endLine": place.end}}
    }


def _message(text: str) -> dict[str, str]:
    """Viewers make a link of `[words](address)`."""
    return {"text": re.sub(r"\[([^\[\]]*)\](?=\()", r"\\[\1\\]", text)}
