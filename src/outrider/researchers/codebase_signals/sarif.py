"""Bug-class results from any linter's SARIF 2.1.0 report."""

import re
from collections.abc import Collection, Iterator
from typing import Any
from urllib.parse import unquote

import msgspec

from outrider.base.text import shorten
from outrider.base.wording import counted
from outrider.discover.inquiry import Code, Inquiry, is_own
from outrider.discover.records import Proposal
from outrider.index.locations import Location
from outrider.researchers.codebase_signals.reports import Report, reports
from outrider.researchers.codebase_signals.sites import site, still_there
from outrider.researchers.rules import Rule

_REPORT_NAME = re.compile(r".+\.sarif(\.json)?")
_STYLE_TAGS = frozenset(
    {
        "style",
        "stylistic",
        "formatting",
        "layout",
        "convention",
        "naming",
        "readability",
        "maintainability",
        "documentation",
        "pedantic",
        "complexity",
        "suggestion",
        "best-practice",
    }
)
_BUG_TAGS = frozenset({"correctness", "reliability", "security", "bug", "problem", "suspicious"})
# Many linters report every result as an error, with no tags, so their names for matters of taste must be known.
_STYLE_NAME = re.compile(
    r"(?:^|[/:._-])(?:style|stylistic|prettier|indent|quotes|semi|spacing|spaces|whitespace|newline|trailing|naming|camelcase"
    r"|prefer|max|sort|order|jsdoc|docstring|docs?|needless|redundant|useless|unnecessary|collapsible|manual|complexity"
    r"|curly|eqeqeq|dangle|explicit|console|no-var|uninlined|too[_-](?:many|long)|unused[_-](?:vars?|variables?|imports?))(?:$|[/:._-])"
    r"|^(?:gofmt|gofumpt|goimports|gci|lll|godot|godox|misspell|revive|stylecheck|gosimple|wsl|nlreturn|funlen|gocyclo|gocognit"
    r"|cyclop|dupl|goconst|g?o?mnd|varnamelen)$|^(?:ST|S1|QF)\d{3,4}$|^(?:E[1-7]\d\d|W\d{3}|[CR]\d{3,4}|F40\d|F541|F841|MD\d+)$",
    re.IGNORECASE,
)
_BUGS_IN_RUFF = re.compile(r"(F|B0|PLE|ASYNC|S[2-7])\d+")


def findings(inquiry: Inquiry, code: Code, taken: Collection[tuple[str, int]]) -> Iterator[Proposal]:
    """`taken` are the lines on which Outrider has a finding of its own."""
    for report in reports(inquiry, code, _REPORT_NAME, inquiry.settings.sarif):
        try:
            runs = _at(msgspec.json.decode(report.data), "runs")
        except (ValueError, RecursionError):
            runs = None
        if not isinstance(runs, list):
            inquiry.notes.append(f"{report.path} was passed over: it is not SARIF.")
            continue
        stale = 0
        for run in runs:
            for result in _list(run, "results"):
                tool, rule = _text(run, "tool", "driver", "name") or "linter", _rule(run, result)
                name = _text(result, "ruleId") or _text(result, "rule", "id") or _text(rule, "id")
                if not _is_open(result) or not _is_bug(tool, name, _level(run, result, rule, name), result, rule):
                    continue
                if not (place := _place(code, report, run, _at(result, "locations", 0, "physicalLocation"))):
                    stale += 1
                elif _is_examined(code, place.path) and (place.path, place.start) not in taken:
                    yield _proposal(code, report, tool, name, rule, _message(result, rule) or name, place)
        if stale:
            inquiry.notes.append(
                f"{report.path}: passed over {counted(stale, 'result')} for code that is gone or has changed."
            )


def _at(value: Any, *steps: str | int) -> Any:
    """None wherever the report has another shape than the standard's."""
    for step in steps:
        if isinstance(value, list) and isinstance(step, int):
            value = value[step] if 0 <= step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _text(value: Any, *steps: str | int) -> str:
    return found if isinstance(found := _at(value, *steps), str) else ""


def _list(value: Any, *steps: str | int) -> list[Any]:
    return found if isinstance(found := _at(value, *steps), list) else []


def _number(value: Any, *steps: str | int) -> int:
    return found if type(found := _at(value, *steps)) is int else -1


def _rule(run: Any, result: Any) -> Any:
    component = _at(run, "tool", "extensions", _number(result, "rule", "toolComponent", "index"))
    rules = _list(component or _at(run, "tool", "driver"), "rules")
    name = _text(result, "ruleId") or _text(result, "rule", "id")
    indexed = _at(rules, max(_number(result, "ruleIndex"), _number(result, "rule", "index")))
    return indexed or next((rule for rule in rules if _text(rule, "id") == name), None)


def _level(run: Any, result: Any, rule: Any, name: str) -> str:
    overrides = (
        override
        for override in _list(run, "invocations", 0, "ruleConfigurationOverrides")
        if _text(override, "descriptor", "id") == name
    )
    configured = _text(next(overrides, None), "configuration", "level") or _text(rule, "defaultConfiguration", "level")
    return _text(result, "level") or configured or "warning"


def _is_open(result: Any) -> bool:
    is_suppressed = any(
        _text(suppression, "status") in ("", "accepted") for suppression in _list(result, "suppressions")
    )
    return not is_suppressed and _text(result, "kind") in ("", "fail") and _text(result, "baselineState") != "absent"


def _is_bug(tool: str, name: str, level: str, result: Any, rule: Any) -> bool:
    labels = [
        *_list(rule, "properties", "tags"),
        *_list(result, "properties", "tags"),
        _text(rule, "properties", "category"),
    ]
    tags = {label.lower() for label in labels if isinstance(label, str)}
    if level not in ("error", "warning") or (tool.lower() in ("ruff", "flake8") and not _BUGS_IN_RUFF.fullmatch(name)):
        return False
    return bool(tags & _BUG_TAGS) or not (tags & _STYLE_TAGS or _STYLE_NAME.search(name))


def _is_examined(code: Code, path: str) -> bool:
    return is_own(path) and code.index.files[path].role != "vendored"


def _place(code: Code, report: Report, run: Any, physical: Any) -> Location | None:
    """Where the result is now, if that can be told."""
    if not (path := _path(report, run, _at(physical, "artifactLocation"))):
        return None
    lines, start = code.index.lines(path), max(1, _number(physical, "region", "startLine"))
    extent = min(max(0, _number(physical, "region", "endLine") - start), 5)
    if snippet := [line.strip() for line in _text(physical, "region", "snippet", "text").strip().split("\n") if line]:
        fitting = [
            number
            for number, first in enumerate(lines, 1)
            if snippet[0] in first
            and all(quoted_line in "\n".join(lines[number - 1 : number + 2 * len(snippet)]) for quoted_line in snippet)
        ]
        if start not in fitting and len(fitting) != 1:
            return None
        start = start if start in fitting else fitting[0]
    elif start > len(lines) or report.is_older_than(path):
        return None
    return Location(path, start, min(start + extent, len(lines)))


def _path(report: Report, run: Any, artifact: Any) -> str | None:
    if not _text(artifact, "uri"):
        artifact = _at(run, "artifacts", _number(artifact, "index"), "location")
    spellings = [_text(artifact, "uri")]
    while len(spellings) < 8 and not re.match(r"/|file:", spellings[0]):
        if not (artifact := _at(run, "originalUriBaseIds", _text(artifact, "uriBaseId"))) or not _text(artifact, "uri"):
            break
        spellings.insert(0, f"{_text(artifact, 'uri').removesuffix('/')}/{spellings[0]}")
    local = (re.sub(r"^file:(//[^/]*)?", "", spelling) for spelling in spellings if not re.match("https?:", spelling))
    return next(filter(None, (report.resolve(unquote(uri)) for uri in local)), None)


def _message(result: Any, rule: Any) -> str:
    template = _text(result, "message", "text") or _text(rule, "messageStrings", _text(result, "message", "id"), "text")
    filled = re.sub(
        r"\{(\d)\}", lambda found: _text(result, "message", "arguments", int(found[1])) or found[0], template[:1000]
    )
    return re.sub(r"\[([^\[\]]*)\]\(\d+\)", r"\1", filled) or _text(rule, "shortDescription", "text")


def _proposal(
    code: Code, report: Report, tool: str, name: str, described: Any, message: str, place: Location
) -> Proposal:
    tool, name = shorten(tool, 40), shorten(name, 80) or "result"
    why = _text(described, "fullDescription", "text") or _text(described, "shortDescription", "text")
    rule = Rule(
        f"sarif-{tool}-{name}".replace(" ", "-"),
        "correctness",
        0.7,
        "whoever runs this code",
        shorten(why, 300) or f"{tool} counts this as a fault, and nobody has fixed or suppressed it.",
        f"Fail CI on {tool}'s {name}.",
    )
    return rule.finding(
        f"{shorten(message, 100).rstrip('.')} in {site(code, place.path, place.start)}",
        place,
        f"{tool} reports {name} in {report.path}: {message}",
        f"Fix it, or suppress it with a reason, and run {tool} again.",
        still_there(code, place.path, place.start),
    )
