"""The texts that stand for a source file: one for the whole of it, one for each of its passages, and its commits'.

The model was trained on English, so it gets no code: names are split into words, comments come first, and keywords go.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from outrider.index.content import NO_DEFINITION
from outrider.index.history import commit_facts
from outrider.index.snapshot import Snapshot
from outrider.index.words import parts

RECIPE = 1  # raise it when these texts change, so that all vectors are made again

_MOST_PASSAGES = 300  # of one file
_MOST_PATHS = 12  # of one commit
_SHORT, _SHORTEST = 40, 4  # words; short neighbours share a passage
_MOST_COMMENT_WORDS = 45
_LONGEST_LINE, _LONGEST_WORD = 300, 19
_COMMENT = re.compile(r"(?:^|\s)(?://+|#+ |/\*+|^\s*\* |<!--|-- )(.*)")
_IMPORT = re.compile(r"\s*(?:import|from|use|package|require|#include|using)\b")
_KEYWORDS = frozenset(
    parts(
        "abstract and any args as assert async await bool boolean break case catch char class const continue ctx def "
        "default del div do elif else end endif enum err error except export extends false final finally float fmt fn "
        "for from func function get if impl implements import in instanceof int interface is len let long match mod "
        "mut new nil none not null number of ok option or override package php private props protected pub public px "
        "raise react rem result return self set some span static str string struct super switch the this throw throws "
        "to true try type typeof undefined unwrap use val value var vec void while with yield"
    )
)


class Text(NamedTuple):
    start: int
    end: int
    text: str


@dataclass
class _Passage:
    start: int
    end: int
    names: list[str]
    comments: list[str]
    code: list[str]

    def joined(self, later: "_Passage") -> "_Passage":
        code = list(dict.fromkeys([*self.code, *later.code]))
        return _Passage(self.start, later.end, self.names + later.names, self.comments + later.comments, code)

    @property
    def size(self) -> int:
        return len(self.names) + len(self.comments) + len(self.code)


def title_of(path: str) -> str:
    *folders, name = path.split("/")
    return " ".join(dict.fromkeys(words_of(" ".join([*folders[-1:], name.rpartition(".")[0] or name]))))


def texts_of(index: Snapshot, path: str) -> list[Text]:
    """The first is for the whole file."""
    title, passages = title_of(path), list[_Passage]()
    for passage in _chunks(index, path):
        if passages and (both := passages[-1].joined(passage)).size <= _SHORT:
            passages[-1] = both
        else:
            passages.append(passage)
    names = (word for definition in index.outline(path).definitions for word in words_of(definition.name))
    texts = [Text(0, 0, f"{title}: {' '.join(dict.fromkeys(word for word in names if word not in _KEYWORDS))}")]
    for passage in [passage for passage in passages if passage.size >= _SHORTEST][:_MOST_PASSAGES]:
        said = (passage.names, passage.comments[:_MOST_COMMENT_WORDS])
        code = [word for word in passage.code if not any(word in words for words in said)]
        texts.append(Text(passage.start, passage.end, f"{title}: {'. '.join(map(' '.join, (*said, code)))}"))
    return texts


def text_of_commit(index: Snapshot, commit: str) -> str:
    """Its subject, which often has a user's words for what the files do; "" if it says little of any source file."""
    subject, paths = commit_facts(index.db, commit)
    has_source = any(path in index.files and index.files[path].role == "source" for path in paths)
    is_telling = has_source and len(paths) <= _MOST_PATHS and len(subject.split()) > 2
    return re.sub(r"\(?#\d+\)?", "", subject) if is_telling else ""


def words_of(text: str) -> list[str]:
    found = (word for name in re.findall(r"\w+", text) for word in parts(name))
    return [word for word in found if 1 < len(word) <= _LONGEST_WORD and not word.isdigit()]


def _chunks(index: Snapshot, path: str) -> Iterator[_Passage]:
    lines, definitions = index.lines(path), index.outline(path).definitions
    for chunk in index.terms(path).chunks:
        definition = definitions[chunk.definition] if chunk.definition != NO_DEFINITION else None
        comments, code = list[str](), list[str]()
        for line in (line[:_LONGEST_LINE] for line in lines[chunk.start - 1 : chunk.end] if not _IMPORT.match(line)):
            comment = _COMMENT.search(line)
            comments += words_of(comment[1]) if comment else []
            code += words_of(line[: comment.start()] if comment else line)
        if definition and " ".join(documented := words_of(definition.doc)) not in " ".join(comments):
            comments = documented + comments
        if not definition and {"copyright", "license"} & set(comments):
            comments = []
        code = [word for word in dict.fromkeys(code) if word not in _KEYWORDS]
        yield _Passage(chunk.start, chunk.end, words_of(definition.name) if definition else [], comments, code)
