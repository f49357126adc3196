"""What to tell of a query that found nothing, or little."""

import re

from outrider.base.wording import series
from outrider.find.core import Search
from outrider.find.query import VAGUE_TERMS
from outrider.find.scope import Scope
from outrider.find.spelling import terms_that_occur, words_of
from outrider.index.snapshot import Snapshot
from outrider.index.words import part_terms, stem, terms

NOTHING_FOUND = "No files found matching query"
ONLY_THE_CLOSEST = "The files listed are only the closest."
_MOST_WORDS = 8
_MOST_LOOKED_FOR = 3  # words, in the files that are left out


def absent_words(search: Search) -> tuple[str, ...]:
    """Those of the title that no indexed file has, as they were typed."""
    if search.evidence.mentions.exact or search.evidence.mentions.messages:
        return ()
    title, absent = search.query.title, set(search.relevance.absent) - VAGUE_TERMS
    words = dict.fromkeys(re.findall(r"\w+", title))
    return tuple(word for word in words if not absent.isdisjoint(part_terms(word) if word.isascii() else terms(word)))


def lacking(search: Search) -> list[str]:
    """A note on the words that no file has, indexed or not."""
    words = [word for word in absent_words(search)[:_MOST_WORDS] if not search.index.left_out_holding(word)]
    return [f"Not in this repository: {', '.join(words)}."] if words else []


def doubt_about(search: Search, said: str = "This may not be in the repository, or it has other words for it.") -> str:
    if absent := absent_words(search):
        said += f" No indexed file has these words: {series((f'`{word}`' for word in absent), _MOST_WORDS)}."
    return f"{said} {ONLY_THE_CLOSEST}"


def no_source(index: Snapshot) -> str:
    names = [path.rpartition("/")[2] for path in (*index.files, *index.left_out())]
    return f"No source code files found in repository. Found: {series(sorted(names), 8) or 'no files'}."


def why_nothing(search: Search, scope: Scope) -> list[str]:
    index, query, notes = search.index, search.query, [NOTHING_FOUND]
    if scope.among is not None and Search(index, query, None).ranked:
        return [*notes, "It matches only code that is out of scope."]
    if passing := search.relevance.passing_mentions():
        notes.append(f"It occurs only in comments, log strings or unused names, in {series(passing)}.")
        notes.append("Put it in quotation marks to list those.")
    else:
        notes += lacking(search)
    present = [word for word in words_of(query) if stem(word) in search.relevance.topic and not passing]
    if occurring := [*present, *terms_that_occur(index, query)]:
        notes.append(f"Terms that do occur here: {', '.join(dict.fromkeys(occurring))}")
    return notes


def in_files_left_out(search: Search) -> list[str]:
    """A note for the whole query, or else for each of its absent words, that a file outside the index has."""
    query = search.query
    if query.is_report or search.evidence.mentions.exact or search.relevance.entity:
        return []
    if search.strength == "strong" and (" " in query.title or query.title.isalpha()):
        return []

    def note(text: str) -> str:
        files = [f"{path} ({why})" for path, why in search.index.left_out_holding(text).items()]
        return f"`{text}` is in files that are not indexed: {series(files)}." if files else ""

    if whole := note(query.title.strip("\"'`")):
        return [whole]
    return list(filter(None, map(note, absent_words(search)[:_MOST_LOOKED_FOR])))
