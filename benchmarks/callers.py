"""The recall and precision of callers, against a language server or javac.

uv run benchmarks/callers.py CHECKOUT LANGUAGE CACHE [--show]

The server is asked for the definition of every word that looks like a call, in tests too. A caller is a line with a
function that it calls. The functions are those in source files, less constructors; overloads count as one. A caller
that Outrider lists where the server has no answer is neither right nor wrong, and is counted as unjudged.

Overrides are judged apart, as pairs of a method that is called and a method that the server says implements it.

Only direct calls are compared. Calls through an interface follow from them and from the overrides.

The servers in SERVERS must be on PATH. The answers are kept in CACHE, so an interrupted run goes on where it stopped.
"""

import argparse
import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import NamedTuple

from language_server import Javac, LanguageServer, Location

from outrider.index.facts import CALLABLE_KINDS, Definition
from outrider.index.graph import Graph, Symbol
from outrider.index.graph.dialects import CONSTRUCTORS
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_index

SERVERS = {
    "go": ["gopls"],
    "python": ["basedpyright-langserver", "--stdio"],
    "typescript": ["typescript-language-server", "--stdio"],
}
LANGUAGE_IDS = {".go": "go", ".java": "java", ".py": "python", ".ts": "typescript", ".tsx": "typescriptreact"}

# A word before a bracket, a decorator, a method reference or a JSX tag.
CALL = re.compile(r"[#$\w]+(?=(?:<[^()]*>|\[[\w.*, ]+\])?(?:\?\.|!)?\(|<$)|(?<=::)\w+|(?<=@)\w+\b(?!\.)|(?<=<)[A-Z]\w*")
COMMENT = re.compile(r"\s*(?://|/\*|\* |# )")


class Pair(NamedTuple):
    """What is at `path` and `line` calls `function`, or overrides it."""

    function: Symbol
    path: str
    line: int


class Truth:
    """The server's answers. It is started only if the cache lacks one."""

    def __init__(self, root: Path, language: str, cache_file: Path, stack: ExitStack) -> None:
        self._root, self._language, self._cache_file, self._stack = root, language, cache_file, stack
        self._known = dict(map(json.loads, cache_file.read_text().splitlines())) if cache_file.exists() else {}
        self._server = cache(self._start)

    def locate(self, kind: str, path: str, places: list[tuple[int, int]]) -> list[list[Location]]:
        key = f"{kind} {path} {places}"
        if key not in self._known:
            self._known[key] = self._server().locate(kind, path, LANGUAGE_IDS[Path(path).suffix], places)
            with self._cache_file.open("a") as file:
                print(json.dumps([key, self._known[key]]), file=file)
        return self._known[key]

    def _start(self) -> LanguageServer | Javac:
        if self._language == "java":
            return Javac(self._root)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        process = self._stack.enter_context(subprocess.Popen(SERVERS[self._language], cwd=self._root, **pipes))
        self._stack.callback(process.terminate)
        return LanguageServer(process, self._root)


class Comparison:
    def __init__(self, index: Snapshot, language: str, truth: Truth) -> None:
        self._index, self._graph, self._truth = index, Graph(index), truth
        self._paths = [path for path in index.files if LANGUAGE_IDS.get(Path(path).suffix, "").startswith(language)]
        self._functions: dict[tuple[str, int], Symbol] = {}  # by the line of any overload
        self._by_path: dict[str, list[tuple[Definition, Symbol]]] = defaultdict(list)
        for path in self._paths:
            if index.files[path].role == "source":
                self._add_functions(path)
        self._called_at: dict[str, set[tuple[int, int]]] = defaultdict(set)  # where the called functions are named

    def _add_functions(self, path: str) -> None:
        overloads: dict[str, list[Symbol]] = defaultdict(list)
        for definition in self._index.outline(path).definitions:
            if definition.kind in CALLABLE_KINDS and definition.name not in (*CONSTRUCTORS, definition.owner):
                symbol, namesakes = Symbol(path, definition), overloads[definition.name]
                namesakes.append(symbol)
                self._functions[path, definition.line] = next(s for s in namesakes if self._graph.same(s, symbol))
                self._by_path[path].append((definition, self._functions[path, definition.line]))

    def calls(self) -> tuple[set[Pair], set[Pair], set[Pair]]:
        """The server's, Outrider's, and those of Outrider's that the server can't judge."""
        true, unanswered = set(), set()
        for path in self._paths:
            words = list(self._call_like_words(path))
            answers = self._truth.locate("definition", path, [(line, column) for line, column, _ in words])
            for (line, column, word), targets in zip(words, answers, strict=True):
                if not targets:
                    unanswered.add((path, line, word))
                elif [path, line, column] not in map(list, targets):  # or else it is being declared here
                    for target in targets:
                        if function := self._function_at(*target):
                            true.add(Pair(function, path, line))
                            if self._is_named_at(function, *target):
                                self._called_at[target[0]].add((target[1], target[2]))
        asked = set(self._paths)
        listed = {
            Pair(function, edge.path, edge.line)
            for function in set(self._functions.values())
            for edge in self._graph.callers(function, asked.__contains__)
            if edge.arguments is not None
        }
        unjudged = {
            pair for pair in listed - true if (pair.path, pair.line, pair.function.definition.name) in unanswered
        }
        return true, listed - unjudged, unjudged

    def _function_at(self, path: str, line: int, column: int) -> Symbol | None:
        """The function that is named just there: a parameter on its line is something else."""
        if not (functions := self._by_path.get(path)):
            return None
        text = self._index.lines(path)[line - 1]
        # TypeScript's server may point to a later overload, or to the arrow function that a name is given.
        match = (
            re.search(r"([#$\w]+)['\"]?(?: =|:) (?:async )?$", text[:column])
            if text[column : column + 1] in "(<a"
            else None
        )
        names = {match and match[1], *re.findall(r"^['\"]?([#$\w]+)", text[column:])}
        for definition, function in functions:
            is_overload = definition.line <= line <= definition.end and re.fullmatch(
                r"\s*(?:(?:export|function|async) )*", text[:column]
            )
            if function.definition.name in names and (line == definition.line or is_overload):
                return function
        return None

    def _is_named_at(self, function: Symbol, path: str, line: int, column: int) -> bool:
        rest = self._index.lines(path)[line - 1][column:]
        return (path, line) in self._functions and rest.lstrip("'\"").startswith(function.definition.name)

    def overrides(self) -> tuple[set[Pair], set[Pair]]:
        """The server's and Outrider's, among the source files' methods. `calls` must have run."""
        true, listed = set(), set()
        for path, places in self._called_at.items():
            methods = sorted(place for place in places if self._may_be_overridden(path, place[0]))
            for (line, _), targets in zip(methods, self._truth.locate("implementation", path, methods), strict=True):
                method = self._functions[path, line]
                true |= self._pairs(method, [(target[0], target[1]) for target in targets])
                own = Symbol(path, next(d for d in self._index.outline(path).definitions if d.line == line))
                listed |= self._pairs(method, [(s.path, s.definition.line) for s in self._graph.implementations(own)])
        return true, listed

    def _may_be_overridden(self, path: str, line: int) -> bool:
        # Of a concrete method, gopls gives the interfaces instead.
        is_concrete_go = self._index.lines(path)[line - 1].startswith("func ")
        return self._functions[path, line].definition.kind == "method" and not is_concrete_go

    def _pairs(self, method: Symbol, places: list[tuple[str, int]]) -> set[Pair]:
        others = {self._functions.get(place) for place in places} - {None, method}
        return {Pair(method, other.path, other.definition.line) for other in others}

    def _call_like_words(self, path: str) -> Iterator[tuple[int, int, str]]:
        for number, line in enumerate(self._index.lines(path), 1):
            for match in () if COMMENT.match(line) else CALL.finditer(line):
                yield number, len(line[: match.start()].encode("utf-16-le")) // 2, match[0]


def report(index: Snapshot, title: str, true: set[Pair], listed: set[Pair], show: bool) -> None:
    for mark, pairs in (("missing", true - listed), ("wrong", listed - true)) if show else ():
        for function, path, line in sorted(pairs, key=lambda pair: (pair.function.definition.name, *pair[1:])):
            code = index.lines(path)[line - 1].strip()
            print(f"{mark} {title} {function.definition.qualified_name} {path}:{line} {code}")
    right = len(true & listed)
    recall, precision = right / max(1, len(true)), right / max(1, len(listed))
    print(f"{title}: {len(true)}, recall {recall:.3f}, precision {precision:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("language", choices=[*SERVERS, "java"])
    parser.add_argument("cache", type=Path)
    parser.add_argument("--show", action="store_true", help="print what is missing or wrong")
    options = parser.parse_args()

    def measure(index: Snapshot) -> None:
        with ExitStack() as stack:
            comparison = Comparison(index, options.language, Truth(index.root, options.language, options.cache, stack))
            true, listed, unjudged = comparison.calls()
            report(index, "calls", true, listed, options.show)
            outside_tests = (
                {pair for pair in pairs if index.files[pair.path].role != "test"} for pairs in (true, listed)
            )
            report(index, "calls outside tests", *outside_tests, show=False)
            print(f"unjudged: {len(unjudged)}")
            report(index, "overrides", *comparison.overrides(), options.show)

    read_index(options.checkout, measure)


if __name__ == "__main__":
    main()
