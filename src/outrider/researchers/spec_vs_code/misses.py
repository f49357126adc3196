"""A claim that the code does not bear out, and the proposals made from such claims."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from outrider.discover.records import Proposal
from outrider.index.gaps import GapCheck
from outrider.index.locations import Location
from outrider.researchers.rules import Rule

_MOST_LOCATIONS = 20
_CROWD = 8


class Miss(NamedTuple):
    rule: Rule
    name: str  # as the document spells it; misses of one name or path are one finding
    where: Location
    title: str  # it follows the document's path
    detail: str
    instead: str = ""  # what the writer may have meant
    paths: tuple[str, ...] = ()  # where the missing file would be
    word: str = ""  # the missing name, as the code would spell it
    needs_history: bool = False  # it counts only if git shows that the thing existed
    prose: str = ""  # its line, if that is prose, which unlike a link or an example may speak of what is gone
    gap_check: GapCheck | None = None
    next_step: str = ""
    program: str = ""  # whose subcommand or task it would be


def with_doubt_of_crowds(misses: list[Miss]) -> list[Miss]:
    """When much that one program is given seems unknown, it is likelier that the program was misread."""
    unknown = Counter(program for program, _ in {(miss.program, miss.word) for miss in misses})
    return [
        miss._replace(needs_history=True) if miss.program and unknown[miss.program] >= _CROWD else miss
        for miss in misses
    ]


def _precedence(miss: Miss) -> tuple[bool, int, str]:
    """An original comes before its translations."""
    return "/en/" not in miss.where.path, len(miss.where.path), miss.where.path


def proposals(misses: Iterable[Miss]) -> Iterator[Proposal]:
    folded: dict[str, dict[str, Miss]] = {}
    for miss in misses:
        folded.setdefault(miss.paths[0] if miss.paths else miss.name, {}).setdefault(miss.where.path, miss)
    for by_document in folded.values():
        first, *others = sorted(by_document.values(), key=_precedence)
        step = f"If `{first.instead}` is meant, write that; otherwise" if first.instead else "Name what replaced it, or"
        yield first.rule.finding(
            f"{first.where.path} {first.title}",
            [miss.where for miss in (first, *others)][:_MOST_LOCATIONS],
            f"It {first.title}. {first.detail}" + (f" {len(by_document)} documents say the same." if others else ""),
            first.next_step or f"{step} remove the mention.",
            first.gap_check,
            filter(None, (first.word, *first.paths)),
        )
