"""Finding the code that a piece of prose is about."""

from outrider.discover.inquiry import Code
from outrider.find.answer import answer_from
from outrider.find.query import parse_query, topic_terms
from outrider.find.request import Request
from outrider.index.locations import Location

_LONGEST_TEXT = 10_000
_LINES = 4
_REPORT_FOLDERS = (".outrider/", ".autospec/", ".gran-maestro/")


def locate(code: Code, text: str) -> Location | None:
    """None unless the text names the place, or shares two of its title's words with it."""
    index, query = code.index, parse_query(text[:_LONGEST_TEXT])
    for path, line in query.paths:
        if path in index.files and 0 < line <= len(index.lines(path)):
            return Location(path, line)
    found = answer_from(index, Request(text[:_LONGEST_TEXT], index.root, "medium", research_log=False))
    names = {name.replace("::", ".").rpartition(".")[2] for name in query.names}
    for entry in [file for file in found.files if not file.path.startswith(_REPORT_FOLDERS)][:1]:
        is_named = any(f"/{entry.path}".endswith(f"/{path}") for path, _ in query.paths)
        is_named = is_named or any(definition.name in names for definition in index.outline(entry.path).definitions)
        words = set(topic_terms(query.title))
        shared = words & set(topic_terms(f"{entry.path} {index.source(entry.path)}"))
        if is_named or (len(shared) >= 2 and 3 * len(shared) >= len(words)):
            return Location(entry.path, entry.line, min(entry.line + _LINES - 1, len(index.lines(entry.path))))
    return None
