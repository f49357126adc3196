"""Where faults may show that new tests are worth having: in the functions that those tests lead to."""

import re
from collections.abc import Collection, Iterator

from outrider.base.text import decode
from outrider.index.roles import role
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_own_index
from outrider.index.syntax import enclosing, text
from outrider.proof.changed_files import ChangedFile
from outrider.proof.gate import Gate
from outrider.proof.mutants import Mutant, faults, omissions
from outrider.proof.reaching import Function, functions_at

_MOST_FUNCTIONS, _MOST_NAMESAKES, _DEPTH = 40, 8, 3
_NAME = re.compile(r"[A-Za-z_$][\w$]*")
_WORD = re.compile(r"[A-Za-z][a-z]{2,}")


def functions_behind(gate: Gate, base: str, files: list[ChangedFile]) -> dict[Function, bytes]:
    """Each with its file. Those that the issue or the new tests name come first, and then those that they call."""
    in_the_issue = _NAME.findall(f"{gate.subject.title} {gate.subject.body}")
    in_the_tests = _NAME.findall(_new_lines(files))
    names = [*(name for name in in_the_issue if name in in_the_tests), *in_the_tests, *in_the_issue]
    with gate.bench.view(base) as root:
        return read_own_index(root, lambda index: _defined(gate, base, index, list(dict.fromkeys(names))))


def mutants_in(functions: dict[Function, bytes], files: list[ChangedFile]) -> list[Mutant]:
    """The likeliest first: those in a branch that shares words with the new tests, such as an error's message."""
    words, ranked = _words(_new_lines(files)), []
    for place, (function, data) in enumerate(functions.items()):
        inside = function.lines[1:] or function.lines
        mutants = [*faults(function.path, data, inside), *omissions(function.path, data, inside)]
        mutants.sort(key=lambda mutant: -_likeness(mutant, words))
        ranked += [((rank + 1) * (place + 3), mutant) for rank, mutant in enumerate(mutants)]
    return [mutant for _, mutant in sorted(ranked, key=lambda pair: pair[0])]


def _defined(gate: Gate, base: str, index: Snapshot, names: list[str]) -> dict[Function, bytes]:
    found: dict[Function, bytes] = {}
    seen = set[str]()
    for _ in range(_DEPTH):
        level = {function: data for name in names for function, data in _called(gate, base, index, name)}
        seen.update(names)
        found |= level
        if len(found) >= _MOST_FUNCTIONS:
            break
        lines = [
            line for called, data in level.items() for line in data.split(b"\n")[called.lines.start : called.lines.stop]
        ]
        names = [name for name in dict.fromkeys(_NAME.findall(decode(b"\n".join(lines)))) if name not in seen]
    return dict(list(found.items())[:_MOST_FUNCTIONS])


def _called(gate: Gate, base: str, index: Snapshot, name: str) -> Iterator[tuple[Function, bytes]]:
    """Calling a class calls its first function."""
    paths = [path for path in index.defining(name) if role(path) == "source"]
    for path in paths if len(paths) <= _MOST_NAMESAKES else ():
        data = gate.bench.objects.file(base, path)[1]
        for definition in index.outline(path).definitions:
            rows = range(definition.start - 1, definition.end) if definition.name == name else ()
            if function := next(filter(None, functions_at(path, data, rows[:60]).values()), None):
                yield function, data


def _likeness(mutant: Mutant, words: Collection[str]) -> float:
    branch = enclosing(mutant.node, "if_statement", "if_expression", "if", "elif_clause", "except_clause")
    is_a_branch = mutant.node.type.startswith(("if", "elif", "except"))
    own = _words(text(mutant.node if is_a_branch or not branch else branch))
    return len(own.intersection(words)) / (len(own) + 2)


def _new_lines(files: list[ChangedFile]) -> str:
    lines = []
    for file in files:
        old = set(file.old_tests.splitlines())
        lines += [line for line in file.new_tests.splitlines() if line not in old]
    return decode(b"\n".join(lines))


def _words(code: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(code)}
