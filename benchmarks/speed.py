"""Time `outrider find` beside semble and `git grep` on one checkout, as whole processes taking turns.

uv run benchmarks/speed.py CHECKOUT [--semble COMMAND] [--query TEXT…] [--edit FILE]
"""

import argparse
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

QUERIES = [
    "how are database connections closed after a request",
    "password hashing and salt",
    "where is the template cache",
    "form validation error messages",
    "session expiry",
]
SAMPLING_SECONDS = 0.05


def processor_seconds() -> float:
    """Of all processes that have ended so far. It depends less than the clock on the number of cores and their load."""
    times = os.times()
    return times.children_user + times.children_system


class Tool:
    """A command with a cache of its own."""

    def __init__(self, name: str, command: list[str], checkout: Path) -> None:
        self.name, self._command, self._checkout = name, command, checkout
        self.processor_seconds = 0.0  # of the last run that was timed
        self.forget()

    def forget(self) -> None:
        self._scratch = tempfile.TemporaryDirectory()

    def seconds(self, query: str) -> float:
        started, used = time.perf_counter(), processor_seconds()
        self._check(self._start(query))
        self.processor_seconds = processor_seconds() - used
        return time.perf_counter() - started

    def megabytes(self, query: str) -> float:
        """The peak of the resident memory of the process and its descendants together. Sampling slows the run."""
        process, peak = self._start(query), 0
        parent = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in (parent, *parent.children(recursive=True))))
            time.sleep(SAMPLING_SECONDS)
        self._check(process)
        return peak / 1e6

    def _start(self, query: str) -> subprocess.Popen[bytes]:
        folders = dict.fromkeys(("OUTRIDER_HOME", "SEMBLE_CACHE_LOCATION", "TMPDIR"), self._scratch.name)
        words = [f"-e{word}" for word in sorted(query.split(), key=len)[-2:]] if self.name == "git grep" else [query]
        with open(Path(self._scratch.name, "printed"), "wb") as printed:
            return subprocess.Popen(
                [*self._command, *words],
                cwd=self._checkout,
                env=os.environ | folders | {"OUTRIDER_AGENTS": "none", "PYTHONDONTWRITEBYTECODE": ""},
                stdout=printed,
                stderr=subprocess.STDOUT,
            )

    def _check(self, process: subprocess.Popen[bytes]) -> None:
        if process.wait() not in (0, 1 if self.name == "git grep" else 0):
            raise SystemExit(f"{self.name} failed: {Path(self._scratch.name, 'printed').read_text()[-500:]}")


def report(title: str, unit: str, samples: dict[str, list[float]]) -> None:
    medians = {name: statistics.median(values) for name, values in samples.items()}
    print(title)
    for name, median in medians.items():
        spread = f"{min(samples[name]):.3g} to {max(samples[name]):.3g}"
        ratio = "" if name == "outrider" else f"; outrider takes {medians['outrider'] / median:.2f} of that"
        print(f"  {name}: {median:.3g} {unit} ({spread}){ratio}")


def after_edits(tool: Tool, edited: Path, queries: list[str]) -> dict[str, list[float]]:
    samples, before = defaultdict(list), edited.read_bytes()
    try:
        for number, query in enumerate(queries, 1):
            edited.write_bytes(before + b"\n" * number)
            time.sleep(0.1)  # a file that has only just changed is looked at by the next query too
            samples["outrider"].append(tool.seconds(query))
            samples["with no edit"].append(tool.seconds(query))
    finally:
        edited.write_bytes(before)
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--outrider", default="outrider", help="how to start Outrider")
    parser.add_argument("--semble", help="how to start semble; without this it is left out")
    parser.add_argument("--query", nargs="+", default=QUERIES, help="queries that the checkout can answer")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--edit", help="a file of the checkout to change before further queries; it is restored")
    options = parser.parse_args()

    indexing = [Tool("outrider", [*shlex.split(options.outrider), "find"], options.checkout)]
    if options.semble:
        indexing.append(Tool("semble", [*shlex.split(options.semble), "search"], options.checkout))
    grep = Tool("git grep", ["git", "grep"], options.checkout)
    grep.seconds(options.query[0])  # brings the files into the system's cache

    first, work, later, repeated = (defaultdict(list) for _ in range(4))
    memory = {tool.name: [tool.megabytes(options.query[0])] for tool in indexing}
    for _ in range(options.rounds):
        for tool in indexing:
            tool.forget()
            first[tool.name].append(tool.seconds(options.query[0]))
            work[tool.name].append(tool.processor_seconds)
        for query in options.query:
            for tool in (*indexing, grep):
                later[tool.name].append(tool.seconds(query))
            for tool in indexing:
                repeated[tool.name].append(tool.seconds(query))
    report("First query", "s", first)
    report("First query's processor time", "s", work)
    report("First query's memory", "MB", memory)
    report("Later queries", "s", later)
    report("The same again, when the tests that they need are parsed", "s", repeated)
    if options.edit:
        report("After an edit", "s", after_edits(indexing[0], options.checkout / options.edit, options.query * 3))


if __name__ == "__main__":
    main()
