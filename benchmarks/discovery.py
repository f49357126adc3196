"""Time `outrider discover`, with a warm index and no agent, beside `ast.parse` of the checkout's Python files.

uv run benchmarks/discovery.py CHECKOUT
"""

import argparse
import shlex
import sys
from pathlib import Path

from speed import Tool, report

PARSE = """
import ast, contextlib, pathlib, warnings
warnings.simplefilter("ignore")
for path in pathlib.Path().rglob("*.py"):
    with contextlib.suppress(SyntaxError, ValueError):
        ast.parse(path.read_bytes())
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--outrider", default="outrider", help="how to start Outrider")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    outrider = Tool("outrider", [*shlex.split(options.outrider), "discover", "--no-internet"], options.checkout)
    peer = Tool("ast.parse", [sys.executable, "-I", "-c", PARSE], options.checkout)
    outrider.seconds("")  # builds the index
    seconds = {"outrider": [], "ast.parse": []}
    for _ in range(options.rounds):
        for tool in (outrider, peer):
            seconds[tool.name].append(tool.seconds(""))
    report("A cycle", "s", seconds)
    report("Its memory, all processes together", "MB", {"outrider": [outrider.megabytes("")]})


if __name__ == "__main__":
    main()
