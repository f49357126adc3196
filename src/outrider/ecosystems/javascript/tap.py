"""TAP, as tape and node-tap print it. Both have a line for each assertion, which is no test of its own."""

import re
from collections.abc import Iterator

from outrider.ecosystems.records import Case, Outcome

_RESULT = re.compile(r"( *)(not )?ok \d+(?: -)? ?(.*?)(?: # (?i:(skip|todo)\b|time=).*)?")
_SUBTEST = re.compile(r"( *)# Subtest: (.*)")
_LINES_OF_A_FAILURE = 30


def tap_cases(lines: list[str]) -> list[Case]:
    if not any(line.startswith("TAP version ") for line in lines):
        return []
    return list(_of_node_tap(lines) if any(map(_SUBTEST.fullmatch, lines)) else _of_tape(lines))


def _of_tape(lines: list[str]) -> Iterator[Case]:
    """A comment names a test, and its assertions follow. No file is named."""
    starts = [at for at, line in enumerate(lines) if line.startswith("# ")]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        name, below = lines[start][2:], lines[start + 1 : end]
        if name.startswith("SKIP "):
            yield Case(f"::{name.removeprefix('SKIP ')}", "skipped")
        elif results := [found for found in map(_RESULT.fullmatch, below) if found]:
            failures = [found[0] for found in results if _outcome(found) == "failed"]
            message = "\n".join(below[below.index(failures[0]) :][:_LINES_OF_A_FAILURE]) if failures else ""
            yield Case(f"::{name}", "failed" if failures else "passed", message)


def _of_node_tap(lines: list[str]) -> Iterator[Case]:
    """Each file is a subtest, and the tests are subtests of that."""
    begun: list[tuple[int, str, int]] = []  # with their depth and first line
    has_tests = has_failure = False  # of the file
    for at, line in enumerate(lines):
        if subtest := _SUBTEST.fullmatch(line):
            begun.append((len(subtest[1]), subtest[2], at))
        elif (result := _RESULT.fullmatch(line)) and begun and len(result[1]) <= begun[-1][0]:
            file, *names = (name for _, name, _ in begun)
            outcome, start = _outcome(result), begun.pop()[2]
            message = "\n".join(lines[start : at + 1][-_LINES_OF_A_FAILURE:]) if outcome == "failed" else ""
            if names:
                yield Case(f"{file}::{' > '.join(names)}", outcome, message)
                has_tests, has_failure = True, has_failure or outcome == "failed"
                continue
            if outcome == "failed" and not has_failure:
                yield Case(file, "broken", message)
            elif not has_tests:
                yield Case(f"{file}::(the file)", outcome)
            has_tests = has_failure = False


def _outcome(result: re.Match[str]) -> Outcome:
    is_failed = result[2] and (result[4] or "").lower() != "todo"
    return "failed" if is_failed else "skipped" if result[4] else "passed"
