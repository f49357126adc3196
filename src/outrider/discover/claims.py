"""What a proposal's prose says that code can look up: citations, quotations and the names of functions."""

import builtins
import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from outrider.explore.references import spellings
from outrider.index.languages import language_of
from outrider.index.roles import role_of

_MOST = 50  # of each, in one proposal
_CITATION = re.compile(
    r"(?<![^\s\"'`(<,;\[])([^\s\"'`<,;:]{1,300}?)(?::|#L|(?<=\w)[`\"]?,? \(?lines? )"
    r"(\d{1,9})(?:[-–]L?(\d{1,9})|:\d+)?(?![\w/])"
)
_QUOTATION = re.compile(
    r"[`)]{0,2}[\s:,(—–-]{1,5}"
    r"(?P<verb>(?:it |which |the line )?(?:says|reads|has|contains|is|does|runs|calls|shows|uses):?\s{1,3})?"
    r"(?:```\w*\n(?P<block>(?s:.{1,2000}?))```|`(?P<span>[^`]+)`|[\"“](?P<said>[^\"”]+)[\"”]|'(?P<single>[^']+)')"
)
# As grep prints it: a statement with no quotation marks, up to where a remark begins.
_STATEMENT = re.compile(
    r": +((?:(?:return|raise|throw|assert|await|def|func|const|let|var) [\w.]+(?: =|[(\[])|[\w.]+ :?= )[^\n]{1,200}?)"
    r"(?:  | [—–#(-] ?[a-z]|[,;.] |\.?$)"
)
_ENGLISH = re.compile(r"\b(?:is|are|the|when|which|that|so|but|it|can|may|has|with|here|never|\w{4,}e[sd])\b(?![(.\[])")
_FUNCTION = re.compile(
    r"(?<![\w$.])(?:self\.|this\.|[A-Z]\w*\.)?([A-Za-z_$][\w$]{2,})\((?:\)|[^`\n]{0,80}\)`)"
    r"|\b(?:function|method|class) (?:`([\w$]+)`|([a-z]+(?:_|[A-Z])\w+))"
)
# A name or a line may be given because it is missing or wanted.
_WANTED_BEFORE = re.compile(
    r"\b(?:no|not|never|without|lacks?|missing|should|could|add|implement|introduce|create|use|instead|needs?|prefer"
    r"|undefined|nonexistent|replace|rename|extract|call|promises?|documents?|expects?|(?:un)?like|fix is)\b|n't\b",
    re.IGNORECASE,
)
_WANTED_AFTER = re.compile(
    r"`? ?(?:\w+ ){0,3}(?:exists?|(?:missing|absent)(?! (?:an?|the|any|its)\b)|undefined|(?:not|never) (?:defined"
    r"|implemented)"
    r"|would|instead)\b"
)


class Citation(NamedTuple):
    spellings: tuple[str, ...]  # what its path may be, the longest first, since it can hold spaces
    start: int
    end: int
    quote: str
    must_exist: bool  # as opposed to `localhost:8080`, `12:30` or `redis/redis:7`


def citations(evidence: str, root: Path) -> Iterator[Citation]:
    for match in islice(_CITATION.finditer(evidence), _MOST):
        names = spellings(evidence, match.end(1), root)
        with_slashes = [name.replace("\\", "/") for name in names]
        quote, must_exist = _quotation(evidence, match.end()), _is_file(names[-1], not match.start())
        yield Citation((*with_slashes, names[-1]), int(match[2]), int(match[3] or 0), quote, must_exist)


def with_citations_changed(
    evidence: str, change: Callable[[str, int], tuple[str, int]], paths: Collection[str] = ()
) -> str:
    """`change` is given the path and the first line of each citation. A range keeps its length.

    A path with spaces is given whole if it is one of `paths`.
    """
    pieces, done = [], 0
    for match in _CITATION.finditer(evidence):
        before = evidence[done : match.end(1)]
        whole = (path for path in paths if re.search(rf"(?<![\w./-]){re.escape(path)}\Z", before))
        written = max([match[1], *whole], key=len)
        path, start = change(written, int(match[2]))
        pieces += [before.removesuffix(written), path, evidence[match.end(1) : match.start(2)], str(start)]
        done = match.end(2)
        if match[3]:
            pieces += [evidence[done : match.start(3)], str(start + int(match[3]) - int(match[2]))]
            done = match.end(3)
    return "".join([*pieces, evidence[done:]])


def _is_file(written: str, is_first: bool) -> bool:
    if not re.search(r"\.[A-Za-z]\w*$|^[A-Z][a-z]+file$", written) or written.startswith("//"):
        return False
    return is_first or "/" in written or role_of(written, language_of(written)) != "data"


def _quotation(evidence: str, at: int) -> str:
    if found := _QUOTATION.match(evidence, at):
        quote = found["block"] or found["span"] or found["said"] or found["single"]
        is_code = found["verb"] or found["block"] or found["span"] or re.search(r"[=()\[\]{}/*+<>_]", quote)
        return quote if is_code and not _WANTED_AFTER.match(evidence, found.end()) else ""
    found = _STATEMENT.match(evidence, at)
    return found[1] if found and not _ENGLISH.search(found[1]) else ""


def is_of_the_language(name: str) -> bool:
    return hasattr(builtins, name) or name.endswith(("Error", "Exception"))


def functions(prose: str) -> Iterator[str]:
    """The functions that it speaks of as being in the repository."""
    for clause in re.split(r"[;\n]|[.!?] ", prose):
        for match in islice(_FUNCTION.finditer(clause), _MOST):
            name = match[match.lastindex or 0]
            is_wanted = _WANTED_BEFORE.search(clause, 0, match.start()) or _WANTED_AFTER.match(clause, match.end())
            if not is_wanted and not is_of_the_language(name):
                yield name
