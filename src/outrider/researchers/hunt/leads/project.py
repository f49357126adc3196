"""What the signals are given, and what they give."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from outrider.discover.inquiry import Code
from outrider.index.languages import LANGUAGES
from outrider.index.locations import Location
from outrider.researchers.hunt.leads.functions import WORD, Function, functions_of, inline_tests
from outrider.researchers.hunt.leads.history import Commit, recent_commits
from outrider.researchers.hunt.leads.mentions import mentions_in_docs
from outrider.researchers.hunt.leads.records import Complaint, Lens


class Hint(NamedTuple):
    """What one signal has to say of one function."""

    function: Function
    strength: float  # from 0 to 1
    reason: str  # "" if it would tell a hunter nothing
    lens: Lens | None = None
    related: tuple[Location, ...] = ()


class CallSite(NamedTuple):
    caller: Function
    line: int
    arguments: int


def saturating(amount: float, half: float) -> float:
    """A strength that grows with the amount, and is 0.5 at `half`."""
    return amount / (amount + half)


class Project:
    """All of the project's own functions, also those in files that are not wanted: they are others' siblings."""

    def __init__(self, code: Code, complaints: Sequence[Complaint]) -> None:
        self.code, self.index, self.complaints = code, code.index, complaints
        parsed = (path for path, file in code.index.files.items() if file.language in LANGUAGES)
        paths = [path for path in parsed if code.role(path) == "source"]
        self._inline_tests = {path: inline_tests(code, path) for path in paths}
        self.by_path = {path: functions_of(code, path, self._inline_tests[path]) for path in paths}
        self.functions = [function for functions in self.by_path.values() for function in functions]

    def function_at(self, path: str, line: int) -> Function | None:
        functions = self.by_path.get(path, [])
        after = bisect_right(functions, line, key=lambda function: function.start)
        return functions[after - 1] if after and line <= functions[after - 1].end else None

    @cached_property
    def named(self) -> dict[str, list[Function]]:
        found = defaultdict(list)
        for function in self.functions:
            if function.name:
                found[function.name].append(function)
        return dict(found)

    @cached_property
    def holding(self) -> dict[str, list[Function]]:
        """For each squeezed statement, the functions in which it stands."""
        found = defaultdict(list)
        for function in self.functions:
            for statement in function.statements:
                found[statement].append(function)
        return dict(found)

    @cached_property
    def calls_of(self) -> dict[Function, list[CallSite]]:
        found = defaultdict(list)
        for path, functions in self.by_path.items():
            for edge in self.code.graph.callees(path, 1, functions[-1].end) if functions else ():
                caller = self.function_at(path, edge.line)
                called = self.function_at(edge.target.path, edge.target.definition.line)
                if caller and called and caller is not called and called.name == edge.target.definition.name:
                    found[called].append(CallSite(caller, edge.line, edge.arguments or 0))
        return dict(found)

    @cached_property
    def commits(self) -> list[Commit]:
        return recent_commits(self.index, self.by_path)

    @cached_property
    def in_docs(self) -> dict[Function, Location]:
        return mentions_in_docs(self.index, self.named)

    @cached_property
    def words_in_tests(self) -> set[str]:
        found: set[str] = set()
        for path, file in self.index.files.items():
            if file.language and file.role == "test":
                found.update(WORD.findall(self.index.source(path)))
        for path, numbers in self._inline_tests.items():
            for number, written in enumerate(self.index.lines(path) if numbers else (), 1):
                if number in numbers:
                    found.update(WORD.findall(written))
        return found
