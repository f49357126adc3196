"""The tools that answer at once, inside the server."""

import sys
from bisect import bisect_left
from pathlib import Path

from outrider.base.text import shorten
from outrider.discover.store.shelf import Shelf
from outrider.discover.store.views import finding_json, list_lines, listed_json, show_lines
from outrider.find.answer import answer
from outrider.find.budget import ample_budget, fit, tokens_in
from outrider.find.render import json_object, text_lines
from outrider.find.request import Request
from outrider.find.symbol import checked_name, describe_symbol
from outrider.find.symbol_text import symbol_lines
from outrider.index.scanner import Scanner
from outrider.index.store import Kept, Progress, read_index
from outrider.loop.assembly import Parts
from outrider.loop.summary import status_lines
from outrider.researchers.table import RESEARCHERS
from outrider.serve.mcp.arguments import Find, Findings, Symbol
from outrider.serve.mcp.replies import Listed, Reply
from outrider.serve.mcp.structured import structured_reading_list

_BRIEF_ROWS = 3


def find(
    given: Find, folder: Path, budget: int, text_only: bool, scanner: Scanner, kept: Kept, progress: Progress
) -> Reply:
    globs = (tuple(given.scope), tuple(given.exclude))
    request = Request(given.query, folder, given.level or None, *globs, code=given.code, research_log=False)
    request = request._replace(diff=given.diff or None)
    request.check()
    found = answer(request, scanner.scan(), progress, kept)
    if not text_only:
        return structured_reading_list(found, budget)
    found = fit(found, budget, "text")
    return Reply.of(text_lines(found), json_object(found))


def symbol(given: Symbol, text_only: bool, scanner: Scanner, kept: Kept, progress: Progress) -> Reply:
    name = checked_name(given.name)
    found = read_index(scanner.scan(), lambda index: describe_symbol(index, name), progress, kept=kept)
    if not text_only:
        rows = 1 if len(found.definitions) > 1 else _BRIEF_ROWS
        return Reply.of((), found, brief=symbol_lines(found, rows, "see the structured content"))
    whole = list(symbol_lines(found, sys.maxsize))
    rest = f"a budget of {ample_budget(tokens_in(whole))} holds all"
    if not (budget := given.budget):
        return Reply.of(symbol_lines(found, rest=rest), found)
    # Every section gets as many rows as fit, so that a long one does not push out those below it.
    rows = bisect_left(range(1, len(whole)), True, key=lambda rows: tokens_in(symbol_lines(found, rows, rest)) > budget)
    return Reply.of(symbol_lines(found, max(1, rows), rest), found, rest=f"{rest.capitalize()}.")


def status(folder: Path) -> Reply:
    warnings: list[str] = []
    parts = Parts(folder, warnings.append)
    found = parts.reporter.report(parts.sandboxes.latest())
    lines = list(status_lines(found))
    return Reply.of([*lines, *warnings], found, brief=[*warnings, *lines])


def findings(given: Findings, folder: Path) -> Reply:
    warnings: list[str] = []
    shelf = Shelf(folder, RESEARCHERS, warnings.append, internet=False)
    if given.id:
        (named,) = shelf.named([given.id])
        lines, records = list(show_lines(named, shelf.files)), [finding_json(named)]
        proposal = named.proposal
        facts = (proposal.title, f"{proposal.severity}, {named.first.state}", proposal.evidence, proposal.why)
        brief = [shorten(fact, 300) for fact in facts if fact]
    else:
        found = shelf.findings()
        lines, records = list(list_lines(found, given.all)), listed_json(found, given.all)
        brief = [line.text for line in lines]
    return Reply.of([*(line.text for line in lines), *warnings], Listed(records), brief=[*warnings, *brief])
