"""Reading a query with the repository's help."""

import re

from msgspec.structs import replace

from outrider.find.exact import find_exact
from outrider.find.levels import ONE_ENTITY
from outrider.find.query import Query, parse_query
from outrider.find.spelling import corrections, respell
from outrider.find.unspaced import spaced
from outrider.index.snapshot import Snapshot
from outrider.index.words import terms

_MOST_FORMS = 20


def read_query(index: Snapshot, text: str) -> tuple[Query, list[str]]:
    """With notes on what was corrected. Exact text is still looked for as it was typed."""
    query = parse_query(text)
    if query.is_about_everything:
        return query, []
    words = query.typed if query.is_report else query.title
    reworded = _without_the_form(index, words) if query.is_report else words
    reworded = reworded if reworded.isascii() else spaced(index, reworded)
    better = corrections(index, query)
    if better and (find_exact(index, query) or index.left_out_holding(query.title)):
        better = {}
    if reworded == words and not better:
        return query, []
    again = parse_query(respell(reworded, better) if better else reworded)
    was_split = query.choice is ONE_ENTITY and not better  # without spaces, a question looked like a name
    kept = {"choice": again.choice if was_split else query.choice, "scope": query.scope, "exclusions": query.exclusions}
    notes = [f'"{word}" occurs nowhere, so "{other}" was searched for.' for word, other in better.items()]
    return replace(again, typed=again.typed if better else query.typed, **kept), notes


def _without_the_form(index: Snapshot, report: str) -> str:
    """The headings and check boxes of the project's issue templates are in every report."""
    forms = index.db.execute("SELECT path FROM files WHERE path LIKE '%issue_template%' LIMIT ?", (_MOST_FORMS,))
    lines = (line for (path,) in forms.fetchall() for line in index.lines(path))
    printed = {tuple(terms(re.sub(r"^\s*(- )?(label|description|value|placeholder):", "", line))) for line in lines}
    if not (printed := printed - {()}):
        return report
    title, *body = report.split("\n")
    kept = [line for line in body if tuple(terms(line)) not in printed]
    return "\n".join([title, *kept]) if any(map(str.strip, kept)) else report
