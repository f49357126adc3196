"""Which functions the tests execute. Each gets a trap, and counts if a test then fails through that."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from outrider.base.text import decode, printable
from outrider.ecosystems.records import Selection, SuiteRun
from outrider.index.syntax import Tree, field, line, parts, text
from outrider.proof.essence import is_prose, parsed
from outrider.proof.traps import (
    ARMED_AT_IMPORT_TOO,
    DISARMED,
    TRAPS,
    Insertion,
    Trap,
    at_the_start,
    body_of,
    function_at,
    functions_in,
    inserted,
)
from outrider.proof.trials import Fate, Files, Trials

_DOING_NOTHING = ("pass", "...", "raise NotImplementedError", "raise NotImplementedError()")


class Function(NamedTuple):
    path: str
    name: str  # "" if it has none
    lines: range  # from 0
    start: int  # its first byte

    @property
    def title(self) -> str:
        return printable(f"{self.name or 'the function'} ({self.path}:{self.lines.start + 1})")


def functions_at(path: str, data: bytes, rows: Iterable[int]) -> dict[int, Function | None]:
    """For each of these lines that lies in one that can take a trap. It is None for one that does nothing."""
    tree, found = parsed(path, data), dict[int, Function | None]()
    functions = functions_in(tree) if tree and tree.language in TRAPS else []
    for row in rows:
        if node := function_at(functions, row + 1):
            name = text(field(node.parent if node.type == "arrow_function" else node, "name"))
            acts = any(not is_prose(part) and text(part) not in _DOING_NOTHING for part in parts(body_of(node)))
            lines = range(line(node) - 1, node.end_point[0] + 1)
            found[row] = Function(path, name, lines, node.start_byte) if acts or node.type == "arrow_function" else None
    return found


class Reach:
    def __init__(self, trials: Trials, read: dict[str, bytes]) -> None:
        """`read` has the files of the functions, as the tree of `trials` has them."""
        self._trials, self._read = trials, read

    def not_executed(self, functions: Collection[Function], only: Selection) -> list[Function]:
        """All are trapped at once. A sprung trap hides those behind it, so that is repeated with the rest."""
        left = {function: Trap() for function in functions}
        while left:
            run = self._trials.run(self._trapped(left, ARMED_AT_IMPORT_TOO), only)
            if self._trials.fate_in(run, only) == Fate.UNNOTICED:
                break
            if not (sprung := [function for function, trap in left.items() if _says(run, trap.word)]):
                return self._without_a_word(left, only)
            left = {function: trap for function, trap in left.items() if function not in sprung}
        return list(left)

    def _without_a_word(self, left: dict[Function, Trap], only: Selection) -> list[Function]:
        """The error may be caught, or be another process's. Or a trap spoils the build, and so shows nothing."""
        if len(left) > 1:
            return [function for alone in left for function in self.not_executed([alone], only)]
        is_harmless = self._trials.fate(self._trapped(left, DISARMED), only) == Fate.UNNOTICED
        return [] if is_harmless else list(left)

    def _trapped(self, traps: dict[Function, Trap], armed: int) -> Files:
        files = {}
        for path in {function.path for function in traps}:
            tree, code = parsed(path, self._read[path]), decode(self._read[path]).encode()
            assert tree
            own = {function.start: trap for function, trap in traps.items() if function.path == path}
            files[path] = inserted(code, _insertions(tree, code, own, armed))
        return files


def _insertions(tree: Tree, code: bytes, traps: dict[int, Trap], armed: int) -> list[Insertion]:
    bodies = ((body_of(node), traps[node.start_byte]) for node in functions_in(tree) if node.start_byte in traps)
    return [
        insertion
        for body, trap in bodies
        if body
        for insertion in at_the_start(code, body, trap.statement(tree.language, armed))
    ]


def _says(run: SuiteRun, word: str) -> bool:
    return word in run.output or any(word in case.message for case in (run.cases or {}).values())
