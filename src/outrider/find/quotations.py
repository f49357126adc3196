"""Finding quoted text, and the string that an error message was made from."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from outrider.base.patterns import lazy
from outrider.find.query import STOP_TERMS
from outrider.index.snapshot import Snapshot
from outrider.index.words import terms

_PHRASE = 4  # words of a quotation that are looked for at a time, since its other words may be filled in at run time
_MOST_PHRASES = 12
_MESSAGE_FILES = 100
_MOST_HITS = 20  # of one pair of words in one file
_MOST_JOINED = 4  # lines on either side
_LONGEST_LINE = 1000
_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|(?<![\w&<])[a-z]?'(?:[^'\\\n]|\\.)*+'|`[^`\n]*+`)"""
_JOINED_STRINGS = lazy(rf"{_STRING}(?:[\s+.]*[a-z]?{_STRING})*+")
_PLACEHOLDER = lazy(r"%(?:\(\w+\))?[\d.+#-]*[a-zA-Z]|[$#]?\{[^{}]*\}|\\.")
_COMMENT_LINE = lazy(r"\s*(?:#|//|/?\*|--)")


class Quoted(Struct, frozen=True):
    text: str
    line: int
    share: float  # of the quotation; for quoted text, divided among the source files that have it


def find_quoted(index: Snapshot, quote: str) -> dict[str, Quoted]:
    phrases = list(islice(_phrases(quote, _PHRASE), _MOST_PHRASES))
    by_path: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
    for phrase in phrases:
        wanted = terms(phrase)
        if not STOP_TERMS.issuperset(wanted):
            for path, _ in index.text.best({"body": dict.fromkeys(wanted, 1.0)}, 12, required=wanted):
                source = index.source(path)
                if (position := source.find(phrase)) >= 0:
                    by_path[path].append((phrase, source.count("\n", 0, position) + 1))
    sources = max(1, sum(index.files[path].role == "source" for path in by_path))
    found = {}
    for path, hits in by_path.items():
        phrase, line = hits[0]
        found[path] = Quoted(quote if quote in index.source(path) else phrase, line, len(hits) / len(phrases) / sources)
    return found


def find_message(index: Snapshot, message: str) -> dict[str, Quoted]:
    """The code files with a string that gives this text once its placeholders are filled in."""
    pairs = sorted(dict.fromkeys(_phrases(message, 2)), key=len, reverse=True)[:_MOST_PHRASES]
    weights = {term: index.text.rarity("body", term) for term in terms(message)} if " " in message else {}
    found: dict[str, Quoted] = {}
    for path, _ in index.text.best({"words": weights}, _MESSAGE_FILES, ["source", "example", "test"]):
        for line in _lines_with(index.source(path), pairs):
            for string in _strings_at(index.lines(path), line, pairs):
                if (share := _fit(message, string)) > (found[path].share if path in found else 0):
                    found[path] = Quoted(string, line, share)
    return found


def _phrases(quote: str, length: int) -> Iterator[str]:
    words = list(re.finditer(r"\S+", quote))
    for first in range(max(1, len(words) - length + 1) if words else 0):
        yield quote[words[first].start() : words[min(first + length, len(words)) - 1].end()]


def _lines_with(source: str, phrases: list[str]) -> list[int]:
    positions = []
    for phrase in phrases:
        position = -1
        for _ in range(_MOST_HITS):
            if (position := source.find(phrase, position + 1)) < 0:
                break
            positions.append(position)
    return sorted({source.count("\n", 0, position) + 1 for position in positions})


def _strings_at(lines: list[str], line: int, phrases: list[str]) -> Iterator[str]:
    """The strings on the line that have a phrase, each joined with those that it continues or that continue it."""
    own = lines[line - 1]
    if _COMMENT_LINE.match(own) or '"""' in own or len(own) > _LONGEST_LINE:
        return
    above = "".join(f"{text[:_LONGEST_LINE]}\n" for text in lines[max(0, line - 1 - _MOST_JOINED) : line - 1])
    below = "".join(f"\n{text[:_LONGEST_LINE]}" for text in lines[line : line + _MOST_JOINED])
    for joined in _JOINED_STRINGS.finditer(above + own + below):
        is_on_line = joined.start() < len(above + own) and joined.end() > len(above)
        if is_on_line and any(phrase in joined[0] for phrase in phrases):
            yield "".join(literal.lstrip("fbru")[1:-1] for literal in re.findall(_STRING, joined[0]))


def _fit(message: str, string: str) -> float:
    """The share of the message's words that the string has; 0 where that may be chance, as with a question."""
    words, fixed = (re.findall(r"\w+", text) for text in (message, _PLACEHOLDER.sub(" ", string)))
    shared = min(sum(word in fixed for word in words), sum(word in words for word in fixed))
    if shared < 2:
        return 0
    share = shared / len(words)
    is_whole = shared == len(fixed) and (share == 1 or (share >= 0.4 and bool(_PLACEHOLDER.search(string))))
    is_long_piece = shared >= 4 and share >= 0.8 and any(phrase in string for phrase in _phrases(message, 3))
    return share * (1 if is_whole else 0.85) if is_whole or is_long_piece else 0
