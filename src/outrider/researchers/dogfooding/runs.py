"""What the loop's own runs show: flaky tests, failing checks, and trouble with the machine.

The loop's records belong to a package above this one, so they are read as plain JSON.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from msgspec.structs import replace

from outrider.base.clock import timestamp
from outrider.base.repository import Repository
from outrider.base.state import reading
from outrider.base.text import shorten
from outrider.discover.inquiry import Code, Inquiry
from outrider.discover.records import Proposal
from outrider.index.locations import Location
from outrider.workbench.comparing import bare_name, family
from outrider.workbench.validation.records import Checked

_RUNS = 20
_SILENCE = timedelta(minutes=5)
_COMMIT = re.compile(r"\b[0-9a-f]{12}\b")  # the same fault on another commit counts as the same
_MOST_RED = 5  # more failures than these have one cause, which is likely the machine


def recent_runs(repository: Repository) -> tuple[list[Any], list[Any]]:
    """The runs, newest first, and the work on issues since the oldest of them began."""
    with reading(repository) as db:
        latest = db.execute("SELECT record FROM loop_runs ORDER BY rowid DESC LIMIT ?", (_RUNS,))
        runs = [json.loads(record) for (record,) in latest]
        works = [json.loads(record) for (record,) in db.execute("SELECT record FROM loop_work")]
    if not runs:
        return [], []
    return runs, [work for work in works if work["log"] and work["log"][-1]["at"] >= runs[-1]["started_at"]]


def troubles(runs: list[Any], works: list[Any]) -> Iterator[str]:
    """These are the operator's to mend, since they lie in the config or the machine and not in the code."""
    long_ago = timestamp(datetime.now(UTC) - _SILENCE)
    died = [
        run
        for run in runs
        if run["crashes"] or run["status"] == "crashed" or (run["status"] == "running" and run["heartbeat"] < long_ago)
    ]
    if died:
        yield f"{len(died)} of the last {len(runs)} runs died without a word: see whether memory runs out."
    faults = Counter(
        shorten(_COMMIT.sub("COMMIT", entry["reason"].partition("\n")[0]), 200)
        for work in works
        for entry in work["log"]
        if entry["verdict"] in ("fault", "crashed")
    )
    yield from (f"{count} tasks ended so: {reason}" for reason, count in faults.most_common(3) if count > 1)


def flaky(code: Code, works: list[Any]) -> Iterator[Proposal]:
    seen: defaultdict[str, list[int]] = defaultdict(list)
    for work in works:
        for test in {family(test_id) for test_id in (work["proof"] or work["progress"])["flaky"]}:
            seen[test].append(work["issue"])
    for test, issues in sorted(seen.items()):
        if place := _place_of(code, test):
            yield Proposal(
                title=f"The test `{bare_name(test)}` is flaky",
                evidence=f"{place.path}:{place.start}: Outrider saw it both fail and pass on the same files, while it "
                f"gated issue {', '.join(map(str, issues))}.",
                estimated_complexity="small",
                confidence=0.85 if len(issues) > 1 else 0.7,
                severity="operability",
                named_consumer="whoever waits for the tests, the loop's gate too",
                rule="flaky-test",
                why="It costs reruns, and a real failure of it would be taken for chance.",
                next_step="Find what it depends on (time, order, chance or the network), and fix that.",
                locations=(place,),
            )


def failing(code: Code, inquiry: Inquiry, works: list[Any]) -> Iterator[Proposal]:
    """A loop brings its validation sweep. Outside one, the last proof says what was failing."""
    proofs = [work["proof"] for work in sorted(works, key=lambda work: work["log"][-1]["at"]) if work["proof"]]
    if proofs and not inquiry.checks:
        yield from _red(code, proofs[-1]["already_failing"], "after the last change that Outrider gated")
    for check in inquiry.checks:
        if check.status != "fail":
            continue
        if tests := [line for line in check.first_diagnostic_lines if check.cwd == "." and _place_of(code, line)]:
            yield from _red(code, tests, "on the sandbox's head")
        else:
            yield from _failed_check(code, check)


def _failed_check(code: Code, check: Checked) -> Iterator[Proposal]:
    said, folder = " / ".join(check.first_diagnostic_lines), f"{check.cwd}/".removeprefix("./")
    cited = [Location(folder + path, int(line)) for path, line in re.findall(r"([\w./-]+\.\w+):(\d+)", said)]
    real = [
        location
        for location in cited
        if location.path in code.index.files and 0 < location.start <= len(code.index.lines(location.path))
    ]
    inner = (Location(path, 1) for path in sorted(code.index.files, key=lambda file: file.count("/")))
    if place := next(iter(real), None) or next(
        (location for location in inner if location.path.startswith(folder)), None
    ):
        title = f"`{shorten(check.command or '', 80)}` fails in {folder or 'the root'}"
        found = _failure("check", title, place, f"Outrider ran it on the sandbox's head, and it said: {said}")
        yield replace(found, subjects=(f"check {folder} {check.command}",))


def _red(code: Code, failed: Iterable[str], when: str) -> Iterator[Proposal]:
    tests = list(dict.fromkeys(map(family, failed)))
    if len(tests) > _MOST_RED:
        return
    for test in tests:
        if place := _place_of(code, test):
            detail = f"it failed {when}. That may have been without a network."
            yield _failure("test", f"The test `{bare_name(test)}` fails", place, detail)


def _failure(kind: Literal["check", "test"], title: str, place: Location, detail: str) -> Proposal:
    return Proposal(
        title=title,
        evidence=f"{place.path}:{place.start}: {detail}",
        estimated_complexity="small",
        confidence=0.6,
        severity="correctness",
        named_consumer=f"whoever relies on {'the suite' if kind == 'test' else 'that check'} being green",
        rule=f"failing-{kind}",
        why=f"Either the code is wrong, or this {kind} guards nothing.",
        next_step="Run it, and mend the code that it shows to be wrong.",
        locations=(place,),
    )


def _place_of(code: Code, test: str) -> Location | None:
    """Of several files that have its name, the one whose path shares most with its id."""
    name, words = re.escape(bare_name(test)), set(re.findall(r"\w+", test))
    heading = re.compile(rf"\b(?:def|fn|func) {name}\b|\b(?:it|test)(?:\.\w+)*\(\s*[\"'`]{name}[\"'`]")
    paths = [path for path in code.paths("test", "source") if heading.search(code.index.source(path))]
    if not (path := max(paths, key=lambda candidate: len(words & set(re.findall(r"\w+", candidate))), default=None)):
        return None
    return Location(path, next((at for at, line in enumerate(code.index.lines(path), 1) if heading.search(line)), 1))
