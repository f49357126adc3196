"""What is worse in one run of the tests than in another."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import NamedTuple

from outrider.ecosystems.records import SuiteRun


class Regressions(NamedTuple):
    failing: list[str]
    vanished: list[str]
    skipped: list[str]
    status: bool  # the command now fails, and no test says why


def regressions(before: SuiteRun, after: SuiteRun, is_excused: Callable[[str], bool]) -> Regressions:
    """An excused test may vanish or be skipped."""
    old, new = before.cases or {}, after.cases or {}
    failing = newly_failing(before, after)
    # Parameters may differ from run to run, so a test vanishes only if its family has shrunk.
    shrunk = Counter(map(family, old)) - Counter(map(family, new))
    gone = [test for test in before.having("passed", "failed", "skipped") if test not in new and family(test) in shrunk]
    skipped = [test for test in after.having("skipped") if before.outcome(test) in ("passed", "failed")]
    return Regressions(
        failing,
        [test for test in gone if not is_excused(test)],
        [test for test in skipped if not is_excused(test)],
        bool(after.status and not before.status and not failing),
    )


def newly_failing(before: SuiteRun, after: SuiteRun) -> list[str]:
    """Not one that failed already under other parameters, such as the time of day."""
    renamed = Counter(family(test) for test in before.having("failed") if after.outcome(test) is None)
    failing = [test for test in after.having("failed", "broken") if before.outcome(test) not in ("failed", "broken")]
    grown = Counter(map(family, failing)) - renamed
    return [test for test in failing if before.outcome(test) or family(test) in grown]


def new_tests(before: SuiteRun, after: SuiteRun) -> list[str]:
    grown = Counter(map(family, after.cases or ())) - Counter(map(family, before.cases or ()))
    return [test for test in after.cases or () if before.outcome(test) is None and family(test) in grown]


def family(test: str) -> str:
    """Without pytest's parameters, Go's subtests, or the number of a namesake."""
    place, _, name = test.partition("::")
    return f"{place}::" + re.sub(r"^(Test[^/ ]*)/.*| ?\[.*", lambda found: found[1] or "", name, flags=re.DOTALL)


def bare_name(test: str) -> str:
    """As it is written in its file."""
    return re.split("::| > ", family(test))[-1]


def written_name(test: str) -> str:
    """Also without the brackets that a JVM's runner adds."""
    return re.sub(r"^(\w+)\(.*", r"\1", bare_name(test))


def lies_in(test: str, path: str) -> bool:
    """Runners name a place by its file, its module or class, or, for Go, its package."""
    place, file = test.partition("::")[0], PurePosixPath(path)
    module = ".".join([*file.parent.parts, file.stem])
    if file.suffix == ".go":
        return place.endswith(f"/{file.parent}") or not file.parent.parts
    is_its_class = file.suffix in (".java", ".kt") and place.partition("$")[0].rpartition(".")[2] == file.stem
    in_a_module = f".{module}." in f".{place.replace('/', '.')}." or f"::{file.stem}::" in test
    return path in place.split(" ") or in_a_module or is_its_class
