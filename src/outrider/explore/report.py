"""An explorer's notes and the report, as Markdown. Only a finding whose citation holds is shown as a fact."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from outrider.agents.providers.table import CLIS
from outrider.agents.records import Tokens
from outrider.base.text import shorten
from outrider.base.wording import counted
from outrider.explore.joining import Joined
from outrider.explore.markdown import code, prose
from outrider.explore.notes import Answer, Checked, JoinedAnswer, Notes
from outrider.explore.plan import GAPS
from outrider.explore.records import Coverage, Exploration, Explorer, Outcome
from outrider.explore.team import BUILT_IN
from outrider.find.records import Entry
from outrider.find.render import place

_PRODUCTS = [cli.title or name for name, cli in CLIS.items()]
NO_MODEL = (
    "No model took part: every statement is a structural fact from the index. To add one, install "
    f"{', '.join(_PRODUCTS[:-1])} or {_PRODUCTS[-1]}, or name a server in the config; "
    "`outrider doctor` shows what is found."
)
_NOTHING = "None."
_LONGEST_ANSWER = 4000  # characters, as in the report
_MOST_UNCOVERED = 10
_MOST_WHEN_BRIEF = 3


def notes_text(exploration: Exploration, key: str, notes: Notes) -> str:
    explorer, answer = exploration.explorers[key], notes.answer
    return _document(
        [f"# {exploration.id}, notes of {key}: {explorer.role}"],
        _section("Scope explored", [prose(answer.scope)]),
        _section("Findings", _findings(check for check in notes.findings if not check.problem)),
        _unverified([check for check in notes.findings if check.problem]),
        *_lists(answer, []),
    )


def report_text(exploration: Exploration, answer: Answer, joined: Joined, uncovered: Sequence[Entry]) -> str:
    is_brief, provider = is_minority(exploration), exploration.claude_synthesis.provider
    title, _, more = exploration.goal.strip().partition("\n")
    gaps = [f"- No checked citation touches {code(place(entry))}: {prose(entry.reason)}" for entry in uncovered]
    if len(gaps) > _MOST_UNCOVERED:
        gaps[_MOST_UNCOVERED:] = [f"- And {counted(len(gaps) - _MOST_UNCOVERED, 'more file')} of the reading list."]
    contradictions = answer.contradictions if isinstance(answer, JoinedAnswer) else ()
    checking = f"Each quote was found in its file. The claims, and all without a quote, are the words of {provider}."
    preface = [] if provider == BUILT_IN else [checking, ""]
    return _document(
        [f"# {exploration.id}: {prose(title, 200)}{' …' if more else ''}"],
        [f"> **{shortfall(exploration)}**"] if is_brief else [],
        [f"> {NO_MODEL}"] if provider == BUILT_IN else [],
        _section("Scope explored", [prose(answer.scope), "", *_scope_lines(exploration)]),
        _section("Findings", [*preface, *_findings(joined.findings)]),
        _section("Contradictions", _bullets(contradictions), 3) if contradictions else [],
        _section("Also found by the explorers", _findings(joined.further), 3) if joined.further else [],
        _unverified(joined.unverified),
        *_lists(answer, gaps, _MOST_WHEN_BRIEF if is_brief else None),
        _section("Summary for follow-up", [prose(answer.summary)]),
    )


def summary_lines(found: Outcome, folder: Path) -> Iterator[str]:
    yield _status_line(found)
    if found.status == "completed" and found.explorers and is_minority(found):
        yield shortfall(found)
    if NO_MODEL in found.notes:
        yield NO_MODEL
    if found.answer.strip():
        yield from ("", "Answer:", shorten(found.answer, _LONGEST_ANSWER))
    for title, findings in (("Surest findings:", found.highlights), ("Other findings:", found.other_findings)):
        if findings:
            yield from ("", title)
        for finding in findings:
            yield f"- {citation(finding.path, finding.start, finding.end)} - {shorten(finding.claim, 400)}"
    if found.explorers:
        yield from ("", "Explorers:")
        yield from (f"- {explorer_line(key, explorer)}" for key, explorer in found.explorers.items())
    yield ""
    if found.coverage:
        yield coverage_line(found.coverage)
    yield tokens_line(found.tokens)
    if found.error:
        yield found.error
    if found.report:
        yield f"Report: {found.report}"
    for explorer in () if found.report else found.explorers.values():
        if explorer.status == "done" and explorer.output_file:
            yield f"Notes: {folder / explorer.output_file}"


def report_lines(found: Outcome, folder: Path, report: str | None) -> list[str]:
    """The report holds all that the summary does, so that stands in only where there is none."""
    if not report:
        return list(summary_lines(found, folder))
    head = [_status_line(found), *filter(None, [found.error]), f"Report: {found.report}"]
    return [*head, "", *report.rstrip().split("\n")]


def _status_line(found: Outcome) -> str:
    return f"{found.id} {found.status}: {shorten(found.goal, 100)}"


def is_minority(exploration: Exploration) -> bool:
    planned = _first_wave(exploration)
    return 2 * sum(explorer.status == "done" for explorer in planned.values()) < len(planned)


def shortfall(exploration: Exploration) -> str:
    explorers = _first_wave(exploration)
    causes = ", ".join(
        f"{key} ({explorer.failure or explorer.status})"
        for key, explorer in explorers.items()
        if explorer.status != "done"
    )
    done = sum(explorer.status == "done" for explorer in explorers.values())
    return f"Only {done} of {len(explorers)} explorers finished. Not done: {causes}."


def advice(exploration: Exploration) -> str:
    """What to do when no explorer finished."""
    explorers = exploration.explorers
    if list(explorers) == [BUILT_IN]:
        return f"{explorers[BUILT_IN].error}. Use the code's own words, or add an agent (`outrider doctor`)."
    causes = "; ".join(f"{key}: {explorer.failure or explorer.status}" for key, explorer in explorers.items())
    limits = {"budget": "Raise --budget-tokens", "timeout": "Raise explore.deadline_ms, narrow the goal"}
    cures = {
        limits.get(explorer.failure or "", "Check the agents with `outrider doctor --ping`")
        for explorer in explorers.values()
    }
    return f"No explorer finished ({causes}). {'. '.join(sorted(cures))}, or explore with no model: `--agents index`."


def _first_wave(exploration: Exploration) -> dict[str, Explorer]:
    return {key: explorer for key, explorer in exploration.explorers.items() if explorer.role != GAPS.role}


def explorer_line(key: str, explorer: Explorer) -> str:
    tier = "" if explorer.tier == "default" else f", tier {explorer.tier}"
    why = f" ({explorer.failure}): {explorer.error}" if explorer.failure else ""
    return f"{key}: {explorer.role} ({explorer.provider}{tier}) - {explorer.status}{why}"


def coverage_line(coverage: Coverage) -> str:
    """In counts: a percentage of a short list would pass for a share of the topic, which nobody knows."""
    of_list = "the reading list is empty"
    if coverage.total:
        of_list = f"{coverage.covered} of the {counted(coverage.total, 'file')} that the reading list says to read"
    if not coverage.indexed_files:  # older explorations did not record it
        return f"Coverage: {of_list}"
    of_all = f"{coverage.cited_files} of the repository's {counted(coverage.indexed_files, 'file')}"
    return f"Coverage: cites {of_all}; {of_list}"


def tokens_line(tokens: Tokens) -> str:
    cost = "" if tokens.cost_usd is None else f", ${tokens.cost_usd:.2f}"
    counts = f"{tokens.input:,} in, {tokens.cached:,} cached, {tokens.output:,} out"
    return f"Tokens: {counts}{cost}{' (estimated, wholly or in part)' if tokens.estimated else ''}"


def citation(path: str, start: int, end: int) -> str:
    return f"{path}:{start}" + (f"-{end}" if end > start else "")


def _scope_lines(exploration: Exploration) -> Iterator[str]:
    focus = f"; focus: {code(exploration.focus)}" if exploration.focus else ""
    yield f"- Level: {exploration.level}{focus}" + (f"; follows {exploration.follows}" if exploration.follows else "")
    yield from _bullets(f"Explorer {explorer_line(key, explorer)}" for key, explorer in exploration.explorers.items())
    if exploration.coverage:
        yield f"- {coverage_line(exploration.coverage)}"
    if exploration.tokens.counted:
        yield f"- {tokens_line(exploration.tokens)}"
    yield from _bullets(note for note in exploration.notes if note != NO_MODEL)


def _findings(findings: Iterable[Checked]) -> Iterator[str]:
    for check in findings:
        finding = check.finding
        where = f"{code(citation(finding.path, finding.start, finding.end))} " if finding.path else ""
        who = f" (reached by {', '.join(check.explorers)})" if len(check.explorers) > 1 else ""
        yield f"- {'' if check.is_fact else '*Inference:* '}{where}{prose(finding.claim)}{who}"
        if finding.path:
            yield f"  > {code(finding.quote, 240)}"


def _unverified(findings: Sequence[Checked]) -> list[str]:
    """Their quotes are left out: nothing says that they stand anywhere, and one may be a secret."""
    lines = []
    for check in findings:
        finding = check.finding
        cited = f"cites {code(citation(finding.path, finding.start, finding.end))}, but " if finding.path else ""
        who = f"{', '.join(check.explorers)}: " if check.explorers else ""
        lines.append(f"- {prose(finding.claim)} ({who}{cited}{check.problem})")
    return _section("Unverified claims", lines, 3) if lines else []


def _lists(answer: Answer, gaps: list[str], most: int | None = None) -> list[list[str]]:
    return [
        _section("Structural relations", _bullets(answer.relations[:most])),
        _section("Unexplored areas", [*_bullets(answer.unexplored), *gaps]),
        _section("Follow-up suggestions", _bullets(answer.follow_ups[:most])),
    ]


def _bullets(items: Iterable[str]) -> list[str]:
    return [f"- {prose(item)}" for item in items if item.strip()]


def _section(title: str, lines: Iterable[str], rank: int = 2) -> list[str]:
    return [f"{'#' * rank} {title}", "", "\n".join(lines).strip() or _NOTHING]


def _document(*blocks: list[str]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"
