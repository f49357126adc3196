"""Functions of which the docs promise something that a test can check."""

import re
from collections.abc import Iterator

from outrider.base.text import shorten
from outrider.researchers.hunt.leads.functions import Function
from outrider.researchers.hunt.leads.project import Hint, Project, saturating

_FEWEST_WORDS = 3
_CONTRACT = re.compile(
    r"(?i)\b(?:must|never|always|guarantee[sd]?|raises|throws|panics|unless|otherwise|at (?:most|least)|exactly"
    r"|equivalent|same as|preserv\w+|idempotent|defaults? to|returns?\b.{0,60}\b(?:if|when))\b"
)
_COMMENT_MARKS = re.compile(r"""^\s*(?:/\*+|\*+/?|//[/!]?|#+|--+|r?"{3}|'{3})|(?:\*/|"{3}|'{3})\s*$""")
_SENTENCE_END = re.compile(r"(?<=\.)\s+|\s+(?=[@:](?:param|returns?|raises|throws)\b)|\s{2,}")


def doc_contract(project: Project) -> Iterator[Hint]:
    for function in project.functions:
        if not function.definition.doc:
            continue
        promises = [sentence for sentence in _SENTENCE_END.split(_doc(function)) if _CONTRACT.search(sentence)]
        if not promises and len(function.definition.doc.split()) < _FEWEST_WORDS:
            continue
        reason = (
            f'Its doc says "{shorten(promises[0] if promises else function.definition.doc, 160)}": hold it to that.'
        )
        strength = saturating(len(promises) + 0.3, 1) * saturating(len(function.bare), 5)
        yield Hint(function, strength, reason, "docs")


def named_in_docs(project: Project) -> Iterator[Hint]:
    for function, place in project.in_docs.items():
        reason = f"{place.path} names it: check what is said there."
        yield Hint(function, saturating(len(function.bare), 5), reason, "docs", (place,))


def _doc(function: Function) -> str:
    """The comments and strings that come before the first statement of its body, on one line."""
    first = next((number for number in function.bare if number > function.header_end), function.end + 1)
    lines = (written for number, written in function.written.items() if number < first and number not in function.bare)
    doc = " ".join(_COMMENT_MARKS.sub("", written).strip() for written in lines).strip()
    return doc.partition(".. version")[0]  # Sphinx's notes on earlier releases
