"""Text that was pasted into a query, and the files that have it exactly as it was typed."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from outrider.base.patterns import lazy
from outrider.find.query import Query
from outrider.index.catalogue import module_of
from outrider.index.files import LeftOut, read_again
from outrider.index.snapshot import Snapshot
from outrider.index.words import part_terms, terms

_LONGEST = 2000  # characters
_SHORTEST = 3
_WORDS_IN_A_PHRASE = 4  # fewer plain words stand together by chance, and are a topic
_MOST_OTHER_TERMS = 2  # beside a name, in a question that is about that name
_MOST_FILES = 200
_MOST_READ = 60  # for words that are probably a topic
_MOST_LINES = 4  # of one file
_MOST_KEY_USERS = 5
_IN_QUOTES = lazy(r"(?s)\"([^\"]+)\"|'([^']+)'|`([^`]+)`|“([^”]+)”")
_PLAIN_WORDS = lazy(r"[^\W\d_]+(?: [^\W\d_]+)*\??")
_COMMENT = lazy(r"[ \t]*(?:#[# ]|//|/\*|\* |-- |<!--)")
_KEY = lazy(r"""\s*["']?([A-Za-z_][\w.-]{3,})["']?\s*[:=]\s*["']?$""")


class Holder(NamedTuple):
    text: str
    lines: list[int]
    is_whole: bool  # not only inside a longer word
    is_in_comments: bool  # and nowhere else
    is_key: bool = False  # `text` is the key under which a table of messages has what was typed


def find_exact(index: Snapshot, query: Query) -> dict[str, Holder]:
    """Nothing for a topic, or for the name of a definition or a file: the ranking knows more about those."""
    if not query.is_report and not _is_a_topic(query.title) and _is_a_name(index, query.title.rstrip("?")):
        return {}
    for text in _pasted(query):
        is_quoted = text == query.title[1:-1]
        is_telling = is_quoted or len(text) >= _SHORTEST or text.isdigit() or not text.isascii()
        if is_telling and text.strip() and len(text) <= _LONGEST and not _is_a_name(index, text):
            may_read_all = is_quoted or " " not in text or not part_terms(text)
            if found := _holders(index, text, may_read_all):
                return _key_users(index, found) | found
    if " " in query.typed and _is_a_topic(query.typed):
        return _as_a_whole_piece(index, query.typed)
    # A plain word that the index lacks may still be a piece of a longer one.
    is_one_word = query.title.isalpha() and len(query.title) > _SHORTEST and not query.is_report
    if is_one_word and not any(index.text.count("body", term) for term in part_terms(query.title)):
        return _holders_among(index, list(index.files), query.title, re.compile(re.escape(query.title)))
    return {}


def _holders(index: Snapshot, text: str, may_read_all: bool) -> dict[str, Holder]:
    """Any run of white space stands for any other."""

    def having(words: list[str]) -> list[str]:
        return index.text.having("body", wanted) if (wanted := part_terms(" ".join(words))) else []

    words, pattern = re.findall(r"\w+", text), r"\s+".join(map(re.escape, text.split()))
    likely = having(words)
    if found := _holders_among(index, likely, text, re.compile(pattern)):
        return found
    # The first and the last word may have been cut, and the index knows only whole ones.
    if likely and not may_read_all and _PLAIN_WORDS.fullmatch(text):  # these are whole, and most often a question
        return {}
    if part_terms(" ".join(words[1:-1])):
        others = having(words[1:-1])
    elif may_read_all:
        others = list(index.files)
    else:
        others = [] if _PLAIN_WORDS.fullmatch(text) else [*having(words[:1]), *having(words[-1:])]
    found = _holders_among(index, sorted(set(others) - set(likely)), text, re.compile(pattern))
    if not found and " " not in text:
        return _holders_among(index, likely, text, re.compile(pattern, re.IGNORECASE))
    return found


def _pasted(query: Query) -> Iterator[str]:
    """What may have been copied from somewhere, the longest first."""
    for text in dict.fromkeys([query.typed] if query.is_report else [query.typed, query.title.rstrip("?")]):
        if not _is_a_topic(text):
            yield text
    if not query.is_report:
        yield from ("".join(groups) for groups in _IN_QUOTES.findall(query.title) if _is_quoted(query, groups))
        for name in query.title_names:
            if "_" in name.strip("_") and len(query.title_terms.keys() - terms(name)) <= _MOST_OTHER_TERMS:
                yield name


def _is_a_topic(text: str) -> bool:
    without_acronyms = re.sub(r"\b[A-Z]{2,5}\b", "", text)
    is_plain = _PLAIN_WORDS.fullmatch(text) and (without_acronyms.islower() or (text.istitle() and " " not in text))
    return bool(is_plain) and len(text.split()) < _WORDS_IN_A_PHRASE


def _as_a_whole_piece(index: Snapshot, text: str) -> dict[str, Holder]:
    """A few plain words were still pasted if they are a whole string of the source, or a whole line of any code."""
    wanted, escaped = part_terms(text), re.escape(text)
    likely = [path for path, _ in index.text.best({"body": dict.fromkeys(wanted, 1.0)}, _MOST_READ, required=wanted)]
    source = [path for path in likely if index.files[path].role == "source"]
    # A pattern that begins with the text itself is found many times faster.
    string = re.compile(rf"""{escaped}(?=["'<])(?<=["'>]{escaped})(?<!\"\"\"{escaped})""")
    if found := _holders_among(index, source, text, string):
        return found
    code = [path for path in likely if index.files[path].language]
    return _holders_among(index, code, text, re.compile(rf"{escaped}(?=;?\r?$)(?<=^{escaped})", re.MULTILINE))


def _is_quoted(query: Query, groups: tuple[str, ...]) -> bool:
    """As opposed to what lies between two apostrophes, or one plain word in a sentence."""
    text = "".join(groups)
    is_whole_query = len(text) + 2 == len(query.title)
    return is_whole_query or (text in query.quotes and not text.isalpha())


def _is_a_name(index: Snapshot, text: str) -> bool:
    if re.fullmatch(r"[\w./-]+(:\d+)?", text):
        path = text.partition(":")[0].removeprefix("./")
        if any(f"/{known}".endswith(f"/{path}") for known in index.files.named(path.rpartition("/")[2])):
            return True
    name = text.strip("`").removesuffix("()")
    if not re.fullmatch(r"[\w$]+(?:(?:\.|::|#|->|\\)[\w$]+)*[!?]?", name):
        return False
    *_, owner, last = "", *re.split(r"\.|::|#|->|\\", name)
    homes = [*index.defining(last), *index.files.modules_named(last)]
    if not owner:
        return bool(homes)
    return any(f"/{owner}/" in f"/{module_of(home)}/" for home in homes) or not set(homes).isdisjoint(
        index.defining(owner)
    )


def _holders_among(index: Snapshot, paths: list[str], text: str, pattern: re.Pattern[str]) -> dict[str, Holder]:
    found = {}
    for path in sorted(paths, key=lambda path: index.files[path].role != "source"):
        try:
            source = read_again(index.root, path)  # the snapshot would keep them all
        except LeftOut:
            continue
        if hits := list(islice(pattern.finditer(source), 10 * _MOST_LINES)):
            whole = [hit for hit in hits if _is_whole(hit)]
            in_code = [hit for hit in whole or hits if not _is_in_a_comment(hit)]
            lines = dict.fromkeys(source.count("\n", 0, hit.start()) + 1 for hit in in_code or whole or hits)
            is_in_comments = not in_code and index.files[path].role != "docs"
            found[path] = Holder(text, list(lines)[:_MOST_LINES], bool(whole), is_in_comments)
        if len(found) == _MOST_FILES:
            break
    return found


def _is_in_a_comment(hit: re.Match[str]) -> bool:
    return bool(_COMMENT.match(hit.string, hit.string.rfind("\n", 0, hit.start()) + 1))


def _is_whole(hit: re.Match[str]) -> bool:
    edges = (hit.string[max(0, at - 1) : at + 1] for at in hit.span())
    return not any(re.fullmatch(r"\w[\w-]|-\w", edge) for edge in edges)


def _key_users(index: Snapshot, found: dict[str, Holder]) -> dict[str, Holder]:
    """A message on the screen often stands only in a table of translations, and the code has its key."""
    if any(index.files[path].role == "source" for path in found):
        return {}
    for path, holder in found.items():
        if index.files[path].role in ("config", "data") and " " in holder.text:
            before = "".join(index.lines(path)[holder.lines[0] - 1 : holder.lines[0]]).partition(holder.text)[0]
            if key := _KEY.match(before):
                quoted = re.compile(rf"""(?<=["'`.{{]){re.escape(key[1])}(?=["'`}}])""")
                sources = [user for user in index.containing(key[1]) if index.files[user].role == "source"]
                users = _holders_among(index, sources, key[1], quoted)
                if len(users) <= _MOST_KEY_USERS:
                    return {user: own._replace(is_key=True) for user, own in users.items()}
    return {}
