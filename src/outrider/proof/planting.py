"""Tests that must fail: a copy of one of the project's own under a name like theirs, or that test itself."""

import random
import re
from collections.abc import Collection
from typing import NamedTuple

from outrider.base.text import decode
from outrider.ecosystems.table import ECOSYSTEMS
from outrider.index.syntax import Tree
from outrider.proof.essence import parsed
from outrider.proof.traps import Insertion, at_the_start, inserted
from outrider.proof.written_tests import WrittenTest, tests_in

_FAILURES = {language: failure for ecosystem in ECOSYSTEMS for language, failure in ecosystem.failures.items()}
_WORD = re.compile(r"[A-Za-z][a-z]{2,}")


class Planted(NamedTuple):
    data: bytes  # of the whole file
    name: str


def with_a_failing_copy(path: str, data: bytes, passing: Collection[str], taken: str) -> Planted | None:
    """Of a test with one of the names in `passing`, if there is one. The new name stands nowhere in `taken`."""
    if not (tree := parsed(path, data)) or not (tests := _tests_in(tree)):
        return None
    code = decode(data).encode()
    known = [test for test in tests if test.name in passing] or tests
    plain = [test for test in known if test.whole.type != "decorated_definition"] or known  # it has only one case
    model = random.choice(plain)
    start = model.start
    ending = _new_ending(model.name, " ".join(test.name for test in tests), f"{taken} {decode(data)}")
    changes = [(model.end_of_name, ending.encode()), *_failure_in(tree, code, model)]
    copy = inserted(code[start : model.whole.end_byte], [(at - start, addition) for at, addition in changes])
    # It comes last, since some runners number their tests.
    last = [test for test in tests if test.whole.parent == model.whole.parent][-1]
    indent = re.sub(rb"\S.*", b"", code[:start].rpartition(b"\n")[2])
    return Planted(inserted(code, [(last.whole.end_byte, b"\n\n" + indent + copy)]), model.name + ending)


def with_tests_broken(path: str, data: bytes, names: Collection[str]) -> tuple[bytes, list[str]]:
    """The file, and those of these tests that now fail in it."""
    if not (tree := parsed(path, data)):
        return data, []
    code, tests = decode(data).encode(), [test for test in _tests_in(tree) if test.name in names]
    failures = [insertion for test in tests for insertion in _failure_in(tree, code, test)]
    return inserted(code, failures), [test.name for test in tests]


def _failure_in(tree: Tree, code: bytes, test: WrittenTest) -> list[Insertion]:
    one, other = random.sample(range(2, 100), 2)
    statement = _FAILURES[tree.language].replace("OTHER", str(other)).replace("ONE", str(one))
    return at_the_start(code, test.body, statement.replace("CONTEXT", test.context))


def _tests_in(tree: Tree) -> list[WrittenTest]:
    """Those that can be made to fail."""
    if tree.language not in _FAILURES:
        return []
    needs_context = "CONTEXT" in _FAILURES[tree.language]
    return [test for test in tests_in(tree) if test.context not in ("", "_") or not needs_context]


def _new_ending(name: str, names_nearby: str, taken: str) -> str:
    """Words of the project's own, joined as in `name`."""
    words = sorted({word.lower() for word in _WORD.findall(f"{names_nearby} {taken[-2000:]}")} - {"test"})
    joint = " " if " " in name else "_" if "_" in name or name.islower() else ""
    ending = ""
    while not ending or (name + ending).lower() in taken.lower():
        word = random.choice(words or ["again"])
        ending += joint + word if joint else word.capitalize()
    return ending
