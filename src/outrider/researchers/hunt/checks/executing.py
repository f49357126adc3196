"""Whether a test executes the accused function: it is in the traceback, or a trap that is put there is sprung."""

import re
from pathlib import PurePosixPath

from outrider.discover.records import Reproduction
from outrider.ecosystems.records import SuiteRun
from outrider.index.locations import Location
from outrider.proof.refusal import Refusal
from outrider.proof.traps import Trap
from outrider.workbench.suite import Suite

_VARYING = re.compile(r"0x[0-9a-f]+|\d+")  # addresses and times
# As Python, pytest, Node, Rust and Go write them.
_FRAME = r"""(?m)(?:File "|^\s*|\bat (?:.* \()?(?:file://)?)(?:\./)?PATH(?:", line |:)(\d+)"""


def is_in_the_traceback(found: Reproduction, function: Location) -> bool:
    if PurePosixPath(function.path).name in found.test:  # its own message could then look like a frame
        return False
    lines = re.findall(_FRAME.replace("PATH", re.escape(function.path)), found.output)
    return any(function.start <= int(line) <= function.end for line in lines)


def springs_a_trap(found: Reproduction, path: str, line: int, suite: Suite, is_steady: bool) -> bool | None:
    """None if a trap can't tell. If the test `is_steady`, it fails in the same words each time."""
    trap, objects = Trap(), suite.objects
    blob, data = objects.file(found.commit, path)

    def run(is_armed: bool, with_the_test: bool = True) -> SuiteRun | None:
        if not (trapped := trap.set_in(path, data, line, is_armed)):
            return None
        tree = objects.overlay(found.commit, {path: objects.store(trapped, blob.mode)})
        tree = objects.patched(tree, found.patch) if with_the_test else tree
        try:
            return suite.run(tree, found.selection) if tree else None
        except Refusal:
            return None

    if not (armed := run(is_armed=True)):
        return None
    if not any(map(armed.outcome, found.tests)):
        # No test is named. Another one may have sprung it, or loading the code.
        times = armed.output.count(trap.word)
        control = run(is_armed=True, with_the_test=False) if times and not armed.having("broken") else None
        return True if control and times > control.output.count(trap.word) else None
    if any(trap.word in _how_it_ended(test, armed) for test in found.tests):
        return True
    # Its error may be caught, or be another process's, and then shows only by its effect.
    if not (disarmed := run(is_armed=False)):
        return None
    if any(armed.outcome(test) == "passed" and disarmed.outcome(test) == "failed" for test in found.tests):
        return True
    if not is_steady:
        return None
    return not all(is_alike(_how_it_ended(test, armed), _how_it_ended(test, disarmed)) for test in found.tests)


def is_alike(one: str, other: str) -> bool:
    return _VARYING.sub("", one) == _VARYING.sub("", other)


def _how_it_ended(test: str, run: SuiteRun) -> str:
    return run.cases[test].message if run.cases and test in run.cases else ""
