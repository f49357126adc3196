"""How an overview names files and definitions, and quotes code."""

import re
from collections.abc import Iterator

from outrider.base.patterns import lazy
from outrider.base.text import fence_for, shorten
from outrider.find.overview.statements import past_bracket
from outrider.find.surroundings import Surroundings
from outrider.find.wording import label
from outrider.index.facts import Definition
from outrider.index.graph import Symbol

_LONGEST_CODE = 2000
_SHORT_BRACKET = 10
_ROUTING = lazy(
    r"\W*(?:\w+\.)*(?:route|get|post|put|patch|delete|command|(?:shared_)?task|receiver|\w+Mapping)\(", re.I
)


class Names:
    def __init__(self, grown: Surroundings) -> None:
        self._listed = grown.items

    def file(self, path: str) -> str:
        """A listed file's name alone, where that tells it from the others."""
        name = path.rpartition("/")[2]
        namesakes = [other for other in self._listed if other.rpartition("/")[2] == name]
        return name if namesakes == [path] else path

    def at(self, symbol: Symbol) -> str:
        return f"{self.file(symbol.path)}:{symbol.definition.line}"

    def seen_from(self, home: Symbol, other: Symbol) -> str:
        """Only listed files are named, so that the paragraph keeps to the level's limits."""
        name = label(other.definition)
        if other.path == home.path:
            return name.removeprefix(f"{home.definition.owner}.").removeprefix(f"{home.definition.name}.")
        return f"{name} in {self.file(other.path)}" if other.path in self._listed else name


def entry_mark(definition: Definition) -> str:
    """A decorator that hands the definition to a router, a command line or a task queue."""
    return next((decorator for decorator in definition.decorators if _ROUTING.match(decorator)), "")


def quoted_code(text: str, width: int = 90) -> str:
    """`text` is masked already. If it is too long, what stands in its innermost brackets is left out first."""
    text = text.rstrip(";,")[:_LONGEST_CODE]
    text += "…" if text.endswith("{") else ""
    for _, _, start in sorted(_brackets(text), reverse=True):
        if len(text.replace("\0", "")) > width and (end := past_bracket(text, start)) - start > _SHORT_BRACKET:
            text = text[: start + 1] + "…".ljust(end - start - 2, "\0") + text[end - 1 :]  # offsets stay as they are
    text = " ".join(text.replace("\0", "").split())
    text = text if len(text) <= width else shorten(text, width)
    return f"{fence_for(text, 1)} {text} {fence_for(text, 1)}" if "`" in text else f"`{text}`"


def _brackets(text: str) -> Iterator[tuple[int, int, int]]:
    """Each pair's depth, length and start. One that holds nearly all of the text is no pair to empty."""
    opened: list[int] = []
    for found in re.finditer(r"[][(){}]", text):
        if found[0] in "([{":
            opened.append(found.start())
        elif opened and (length := found.start() - (start := opened.pop())) < 0.6 * len(text):
            yield len(opened), length, start


def word_count(*texts: str) -> int:
    return sum(len(text.split()) for text in texts)
