"""Functions that the code depends on and that, by a coverage report, no test executes."""

import re
from collections.abc import Iterator

from outrider.base.wording import counted, series
from outrider.discover.inquiry import Code, Inquiry
from outrider.discover.records import Proposal
from outrider.find.wording import label
from outrider.index.facts import CALLABLE_KINDS, Definition
from outrider.index.graph import Symbol
from outrider.index.locations import Location
from outrider.index.syntax import FUNCTIONS, field, line, parts
from outrider.researchers.codebase_signals.coverage_formats import Span, measured
from outrider.researchers.codebase_signals.reports import reports
from outrider.researchers.rules import Rule

UNTESTED_CORE = Rule(
    "untested-core-code",
    "operability",
    0.75,
    "whoever changes this code next",
    "Other code relies on it, yet it could break entirely and every test would still pass.",
    "Set a coverage threshold for the modules that others import.",
    "medium",
)

_REPORT_NAME = re.compile(
    r"(coverage|cobertura)([._-][\w.-]+)?\.(xml|json)(?<!summary\.json)|(lcov|coverage)\.info|.+\.(lcov|coverprofile)"
    r"|(c|cov|cover|coverage|profile)\.(out|cov)|cover(age)?\.txt"
)
_NO_STATEMENT = re.compile(r"\s*($|//|#(?!\w))")
_MOST_ASTRAY = 0.1  # the share of a report's statements that may fall on blank lines and comments
_FEWEST_LINES = 2
_MOST_FINDINGS = 20


def findings(inquiry: Inquiry, code: Code) -> list[Proposal]:
    found = [
        rated
        for path, (report, spans) in _coverage(inquiry, code).items()
        for function in _never_run(code, path, spans)
        if (rated := _proposal(code, Symbol(path, function), report))
    ]
    if len(found) > _MOST_FINDINGS:
        inquiry.notes.append(f"Of {len(found)} untested functions, only the {_MOST_FINDINGS} most used are reported.")
    return [proposal for _, proposal in sorted(found, key=lambda pair: -pair[0])[:_MOST_FINDINGS]]


def _coverage(inquiry: Inquiry, code: Code) -> dict[str, tuple[str, list[Span]]]:
    """For each source file, a report that has it, and what all the reports say."""
    found: dict[str, tuple[str, list[Span]]] = {}
    sources = set(code.paths("source"))
    for report in reports(inquiry, code, _REPORT_NAME, inquiry.settings.coverage):
        files, changed = measured(report.data), []
        if not any(span.was_run for file in files for span in file.spans):
            reason = "it shows no code being run" if files else "it is no coverage report in a known format"
            inquiry.notes.append(f"{report.path} was passed over: {reason}.")
            continue
        for names, spans in files:
            if (path := next(filter(None, map(report.resolve, names)), "")) not in sources:
                continue
            if _fits(code.index.lines(path), spans) and not report.is_older_than(path):
                found.setdefault(path, (report.path, []))[1].extend(spans)
            else:
                changed.append(path)
        if changed:
            inquiry.notes.append(f"{report.path} no longer fits {series(changed)}: measure the coverage again.")
    return found


def _fits(lines: list[str], spans: list[Span]) -> bool:
    starts = {span.start for span in spans if span.start > 0}
    if any(max(span.start, span.end) > len(lines) for span in spans):
        return False
    # V8 and LLVM count every line of a function, so blank ones inside a run of counted lines prove nothing.
    astray = [at for at in starts if _NO_STATEMENT.match(lines[at - 1]) and not {at - 1, at + 1} <= starts]
    return len(astray) <= _MOST_ASTRAY * len(starts)


def _never_run(code: Code, path: str, spans: list[Span]) -> Iterator[Definition]:
    if all(span.was_run for span in spans):
        return
    tree = code.tree(path)
    bodies = {line(node): field(node, "body") for node in reversed(tree.find(*sorted(FUNCTIONS)))}
    for function in code.index.outline(path).definitions:
        if function.kind not in CALLABLE_KINDS or not (statements := parts(bodies.get(function.line))):
            continue
        if tree.family == "python" and statements[0].text and statements[0].text.lstrip(b"r")[:1] in b"'\"":
            statements = statements[1:] or statements
        # The line of the definition itself runs when the file is loaded.
        first, last = max(line(statements[0]), function.line + 1), tree.place(statements[-1]).end
        inside = [span for span in spans if span.start <= last and span.end >= first]
        if inside and last - first + 1 >= _FEWEST_LINES and not any(span.was_run for span in inside):
            yield function


def _proposal(code: Code, symbol: Symbol, report: str) -> tuple[int, Proposal] | None:
    """With the number of its calls."""
    path, function = symbol.path, symbol.definition
    calls = [edge for edge in code.graph.callers(symbol) if (edge.path, edge.source) != (path, function)]
    roles = [code.index.files[edge.path].role for edge in calls]
    calls = [edge for edge, role in zip(calls, roles, strict=True) if role == "source"]
    # A test that calls it was skipped, or left out of this report.
    if "test" in roles or function.name == "main" or (len(calls) < 2 and all(edge.path == path for edge in calls)):
        return None
    return len(calls), UNTESTED_CORE.finding(
        f"No test executes {label(function)} of {path}",
        Location(path, function.line, min(function.end, function.line + 3)),
        f"{report} shows none of its lines being run, yet it has {counted(len(calls), 'call')} "
        f"in {series(edge.path for edge in calls)}.",
        "Add a test that runs it and checks the result, directly or through a caller.",
        subjects=[function.name],
    )
