"""Sample caller edges for someone to judge: one at random for each of some random functions that have callers.

uv run benchmarks/edges.py CHECKOUT LANGUAGE [--count N] [--seed N]
"""

import argparse
import random
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from outrider.base.text import shorten
from outrider.index.facts import CALLABLE_KINDS
from outrider.index.graph import Edge, Graph, Symbol
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_index


def sampled(index: Snapshot, language: str, chance: random.Random) -> Iterator[Edge]:
    paths = [path for path, file in index.files.items() if (file.language, file.role) == (language, "source")]
    symbols = [Symbol(p, each) for p in paths for each in index.outline(p).definitions if each.kind in CALLABLE_KINDS]
    for symbol in chance.sample(symbols, len(symbols)):
        if edges := index.view(Graph).callers(symbol):
            yield chance.choice(edges)


def described(index: Snapshot, edge: Edge) -> str:
    """The call, its supposed target, and the nearest line above that binds the receiver or the name."""
    lines, target = index.lines(edge.path), edge.target.definition
    call = re.search(rf"(?:(\w+)[.?!]+)?{re.escape(target.name)}\b", lines[edge.line - 1])
    name = re.escape(call[1] or target.name) if call else "$^"
    binding = (
        rf"import.*\b{name}\b|^\s*{name},$|\b{name}(?:, \w+)* ?(?::?=|: )|[(,] ?{name} [*\w]|(?:def|function) {name}\b"
    )
    bound = next((line for line in reversed(lines[: edge.line - 1]) if re.search(binding, line)), "")
    caller = edge.source.qualified_name if edge.source else ""
    return (
        f"{edge.path}:{edge.line} {caller}: {shorten(lines[edge.line - 1], 110)}"
        f"\n  -> {'' if edge.target.path == edge.path else edge.target.path} {target.qualified_name}"
        f" ({index.text.count('defines', target.name)} define it) | {shorten(bound, 110)}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("language")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    def show(index: Snapshot) -> None:
        for edge in islice(sampled(index, options.language, random.Random(options.seed)), options.count):
            print(described(index, edge))

    read_index(options.checkout, show)
