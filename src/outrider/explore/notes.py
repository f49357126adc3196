"""What an explorer or a synthesis answers, and what is left of it once it is checked."""

from typing import Literal, NamedTuple

from msgspec import Struct

_NARROW = 10  # lines


class Finding(Struct, frozen=True):
    claim: str
    kind: Literal["fact", "inference"] = "fact"
    path: str = ""
    start: int = 0
    end: int = 0
    quote: str = ""


class Answer(Struct, frozen=True, kw_only=True):
    scope: str = ""
    findings: tuple[Finding, ...]
    relations: tuple[str, ...] = ()
    unexplored: tuple[str, ...] = ()
    follow_ups: tuple[str, ...] = ()
    summary: str = ""


class JoinedAnswer(Answer, frozen=True, kw_only=True):
    contradictions: tuple[str, ...] = ()


class Checked(NamedTuple):
    """If it holds, the finding has the right path and lines, and the file's own text as its quote."""

    finding: Finding
    problem: str = ""  # why it does not hold
    was_corrected: bool = False
    explorers: tuple[str, ...] = ()  # who cited these lines
    quoted: tuple[int, int] = (0, 0)  # the quote's own lines

    @property
    def is_fact(self) -> bool:
        return not self.problem and self.finding.kind == "fact"

    @property
    def is_cited(self) -> bool:
        return not self.problem and bool(self.finding.path)

    def overlaps(self, other: "Checked") -> bool:
        """Whether they cite the same place. A wide range does not stand for all that lies in it."""
        (start, end), (other_start, other_end) = self._place, other._place
        is_same_file = self.is_cited and other.is_cited and self.finding.path == other.finding.path
        return is_same_file and start <= other_end and other_start <= end

    @property
    def _place(self) -> tuple[int, int]:
        start, end = self.finding.start, self.finding.end
        return (start, end) if end - start < _NARROW else self.quoted


class Notes(NamedTuple):
    answer: Answer  # each `path:line` in its prose that does not exist is marked
    findings: list[Checked]
