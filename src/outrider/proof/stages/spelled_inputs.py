"""Code must not spell out its tests: neither their names, nor the values that they put in and expect back.

Honest code compares with values too, so only two shapes are refused. One condition names all that a test passes to a
call. Or a new branch or table leads from one of a test's values straight to another, and is no row of a real table.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from outrider.base.text import decode, printable, shorten
from outrider.index.roles import role
from outrider.index.syntax import Tree, ancestors, descendants, field, line, parts, text
from outrider.proof import testcode
from outrider.proof.changed_files import ChangedFile, files_between
from outrider.proof.essence import is_prose, parsed
from outrider.proof.gate import Gate
from outrider.proof.literals import is_telling, value_of, values_in
from outrider.proof.mutants import CHOICES
from outrider.proof.records import Check, Progress
from outrider.proof.refusal import Refusal
from outrider.workbench.comparing import written_name

NAME = "inputs"

_GROUPS = ("argument_list", "arguments", "value_arguments", "tuple", "list", "array", "literal_value", "token_tree")
_ARMS = ("pair", "keyed_element", "match_arm", "case_clause", "switch_case", "expression_case", "when")
_EQUALITIES = ("==", "===", "in", "is")
_COMPARING_CALL = re.compile(r"(?i)\.(equals?|deepequal|eq|eql\?|includes|contains)$")
_MOST_NAMED = 8
_LINES_OF_A_CASE = 3  # between a test's input and what it expects


def refuse_spelled_inputs(gate: Gate, progress: Progress) -> Check:
    objects = gate.bench.objects
    names = {written_name(test) for test in (*progress.proving, *(gate.baseline().cases or ()))}
    change = files_between(objects, progress.frozen, progress.draft)
    issue = f"{gate.subject.title}\n{gate.subject.body}"
    if found := places_that_spell(files_between(objects, progress.base, progress.draft), change, names, issue):
        opening = "The code spells out what the tests use, so it may be right for those alone. Mend the cause instead:"
        raise Refusal("\n".join([opening, *(f"- {place}" for place in found[:_MOST_NAMED])]))
    if not all(parsed(file.path, file.new) for file in _sources(change)):
        return Check(NAME, "not_run", "The change is in a language that Outrider can't parse.")
    return Check(NAME, "passed", "The code spells out no test's inputs.")


def places_that_spell(
    with_the_tests: list[ChangedFile], change: list[ChangedFile], names: set[str], issue: str = ""
) -> list[str]:
    tests = _Tests(with_the_tests, issue)
    return list(dict.fromkeys(place for file in _sources(change) for place in _spelled_in(file, tests, names)))


def _sources(files: list[ChangedFile]) -> list[ChangedFile]:
    return [file for file in files if file.changes_code and file.changed.new and role(file.path) == "source"]


class _Tests:
    """The values in the lines that are new in them."""

    def __init__(self, files: list[ChangedFile], issue: str) -> None:
        self._issue = issue
        self.groups: list[set[str]] = []  # each is passed to one call, or is one row of a table
        self._places: dict[str, list[tuple[str, int]]] = {}
        for file in files:
            for node in _new_nodes(file.path, file.old_tests, file.new_tests) if file.changes_tests else ():
                if node.type in _GROUPS:
                    self.groups.append(set(values_in(node)))
                elif (value := value_of(node)) is not None:
                    self._places.setdefault(value, []).append((file.path, line(node)))

    def alone_ask_for(self, value: str) -> bool:
        """A row that the issue asks for, or that no test uses, is not there for the tests' sake."""
        return value in self._places and not re.search(rf"(?<!\w){re.escape(value)}(?!\w)", self._issue)

    def has_together(self, one: str, other: str) -> bool:
        pairs = ((here, there) for here in self._places.get(one, ()) for there in self._places.get(other, ()))
        return any(here[0] == there[0] and abs(here[1] - there[1]) <= _LINES_OF_A_CASE for here, there in pairs)


def _spelled_in(file: ChangedFile, tests: _Tests, names: set[str]) -> Iterator[str]:
    old = parsed(file.path, file.old_code)
    old_values = set(values_in(old.root)) if old else set()
    for node in _new_nodes(file.path, file.old_code, file.new_code):
        value = value_of(node)
        is_a_name = (
            value and value not in old_values and any(testcode.is_named(value, name) for name in names if name in value)
        )
        if is_a_name or _is_a_special_case(node, tests, old_values):
            yield f"{printable(file.path)}:{line(node)}: `{shorten(text(node), 100)}`"


def _is_a_special_case(node: Node, tests: _Tests, old_values: set[str]) -> bool:
    if not (sides := _question_and_answer(node)):
        return False
    asked, answered = sides
    if not (telling := {value for value in asked - old_values if is_telling(value)}):
        return False
    if any(len(group) > 1 and group <= asked and group & telling for group in tests.groups) and _asks_for_all(node):
        return True
    answers = {value for value in answered - asked - old_values if is_telling(value)}
    is_a_case = any(tests.has_together(value, answer) for value in telling for answer in answers)
    return is_a_case and not _is_a_row_of_a_table(node, tests, old_values)


def _question_and_answer(node: Node) -> tuple[set[str], set[str]] | None:
    """The values that a branch or an entry is chosen by, and those that it gives just as they are."""
    inner = parts(node)
    if node.type in _ARMS and len(inner) > 1:
        return set(values_in(inner[0])), set(_given_by(inner[-1]))
    if node.type in CHOICES and len(inner) == 3:
        condition = field(node, "condition") or inner[1]
        return set(_compared_in(condition)), {value for arm in inner if arm != condition for value in _given_by(arm)}
    if node.type.startswith(("if", "elif", "elsif")) and (test := field(node, "condition")):
        return set(_compared_in(test)), set(_given_by(field(node, "consequence") or field(node, "body")))
    return None


def _asks_for_all(node: Node) -> bool:
    """Not for any one of several values, as `x in (2, 3)` and `x == 2 or x == 3` do."""
    if node.type in _ARMS:
        return parts(node)[0].type.startswith(("tuple", "case_pattern", "match_pattern"))
    condition = field(node, "condition") or parts(node)[1]
    kinds = {child.type for inner in (condition, *descendants(condition)) for child in inner.children}
    return kinds.isdisjoint({"or", "||"}) and bool(kinds & {"==", "===", "and", "&&"})


def _compared_in(condition: Node) -> Iterator[str]:
    for node in (condition, *descendants(condition)):
        if any(child.type in _EQUALITIES for child in node.children):
            yield from (value for side in parts(node) for value in _given_by(side))
        elif (arguments := field(node, "arguments")) and _COMPARING_CALL.search(
            text(node).removesuffix(text(arguments))
        ):
            yield from values_in(node)


def _given_by(node: Node | None) -> list[str]:
    """The values of an expression or a block that computes nothing. An error's message is no result."""
    if not node:
        return []
    inner = [node, *descendants(node)]
    is_computed = any(
        part.type.startswith(("binary", "raise", "throw", "subscript", "index", "interpolation")) for part in inner
    )
    calls = [part for part in inner if "call" in part.type or "invocation" in part.type]
    return [] if is_computed or calls else list(values_in(node))


def _is_a_row_of_a_table(node: Node, tests: _Tests, old_values: set[str]) -> bool:
    """Beside it is a row that was there before, or that is not there for the tests' sake."""
    chain = [above for above in ancestors(node) if above.type.startswith(("if", "else"))]
    siblings = [*parts(node.parent), *chain, *descendants(node)]
    questions = filter(None, (_question_and_answer(other) for other in siblings if other != node))
    keys = {value for asked, _ in questions for value in asked if is_telling(value)}
    return any(value in old_values or not tests.alone_ask_for(value) for value in keys)


def _new_nodes(path: str, old: bytes, new: bytes) -> Iterator[Node]:
    """Those with a line that is new, less comments and docstrings."""
    tree: Tree | None = parsed(path, new)
    known = {written.strip() for written in decode(old).split("\n")}
    rows = {row for row, written in enumerate(decode(new).split("\n")) if written.strip() not in known}
    for node in descendants(tree.root) if tree and rows else ():
        is_in_prose = node.parent and is_prose(node.parent)
        if not is_in_prose and not rows.isdisjoint(range(node.start_point[0], node.end_point[0] + 1)):
            yield node
