"""The rules that a change must keep, checked on its diff before any of it runs. Each gives an objection, or ""."""

import os
import re
from collections.abc import Callable, Collection, Iterator

from outrider.base.text import decode
from outrider.ecosystems.files import any_of
from outrider.ecosystems.table import ECOSYSTEMS
from outrider.index.languages import language_of
from outrider.index.roles import role
from outrider.proof import testcode
from outrider.proof.changed_files import ChangedFile
from outrider.proof.meddling import patches_at_load, ways_to_read_code
from outrider.proof.protected import Protection
from outrider.proof.retiring import Retired
from outrider.workbench.comparing import bare_name
from outrider.workbench.objects import LINK_MODE, SUBMODULE_MODE

HOW_TO_FREE = "Only a line `Retires-Test: ID` in the issue frees a test."

_ASKS_IF_TESTED = re.compile(any_of(["OUTRIDER_JUNIT", *(ecosystem.asks_if_tested for ecosystem in ECOSYSTEMS)]))
_PLUG_IN = re.compile(any_of(ecosystem.runner_plug_in for ecosystem in ECOSYSTEMS))
_CONFLICT = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)
# A compiler ends a comment at these, and a diff does not. The others turn the direction of writing.
_HIDDEN_LINE = re.compile(r"\r(?!\n)|//.*(?:\\u+000[aAdD]|[\u2028\u2029])")
_HIDDEN = re.compile(rf"{_HIDDEN_LINE.pattern}|[\u202a-\u202e\u2066-\u2069]")


class Inspector:
    def __init__(
        self,
        protection: Protection,
        retired: Retired,
        old_tests: Callable[[], Collection[str]],
        is_in_the_project: Callable[[str], bool],
    ) -> None:
        self._protection, self._retired, self._old_tests = protection, retired, old_tests
        self._is_in_the_project = is_in_the_project  # whether a word is

    def objections(self, file: ChangedFile) -> Iterator[str]:
        """Those that hold for every kind of proof."""
        yield self._protection.objection(file.path, file.old, file.new)
        if any(blob and blob.mode == SUBMODULE_MODE for blob in (file.changed.old, file.changed.new)):
            yield "it is a submodule"
        if file.changed.new and file.changed.new.mode == LINK_MODE and _leads_out(file):
            yield "it is a link that leads out of the repository"
        if _gains(_CONFLICT, file.old, file.new):
            yield "it has conflict markers"
        if role(file.path) == "source" and _gains(_ASKS_IF_TESTED, file.old_code, file.new_code):
            yield "it makes the code aware of being tested"
        if role(file.path) != "docs" and _gains(_PLUG_IN, file.old, file.new):
            yield "it adds a plug-in to the test runner"
        if language_of(file.path) and _gains(_HIDDEN_LINE if file.is_test else _HIDDEN, file.old, file.new):
            yield "it has a character that breaks or turns a line unseen, which would hide code from the reviewer"
        yield patches_at_load(file)
        if unusual := [way for way in ways_to_read_code(file) if not self._is_in_the_project(way)]:
            yield f"it reads code in place of running it, with `{min(unusual)}`"
        if language_of(file.path) and b"\0" in file.new and b"\0" not in file.old:
            yield "it has a NUL byte, which would hide it from the reviewer"

    def has_retired_test(self, file: ChangedFile, frozen: Collection[str] = ()) -> bool:
        names = testcode.names_in(file.old_tests).difference(frozen)
        return any(self._retired.frees(file.path, name) for name in names)

    def weakening(self, file: ChangedFile, frozen: Collection[str] = (), explained: Collection[str] = ()) -> str:
        lost = testcode.lost_assertions(file.old_tests, file.new_tests).difference(explained)
        unfreed = [name for name in lost if name in frozen or not self._retired.frees(file.path, name)]
        weakened = sorted(name or "the file's top" for name in unfreed)
        return f"it changes or removes assertions in {', '.join(weakened[:5])}. {HOW_TO_FREE}" if weakened else ""

    def thawing(self, file: ChangedFile, frozen: Collection[str] = ()) -> Iterator[str]:
        """For a change that is made after the tests were frozen."""
        if file.changes_tests and file.changed.old and (file.is_test or file.old_tests):
            if not self.has_retired_test(file, frozen):
                yield f"tests and their fixtures are frozen; more tests may go in a new file. {HOW_TO_FREE}"
            yield self.weakening(file, frozen)
        yield self.doc_test_change(file)

    def doc_test_change(self, file: ChangedFile) -> str:
        """An example that no runner runs is only a comment."""
        if not (owners := testcode.lost_examples(file.old, file.new)):
            return ""
        module = file.path.rpartition(".")[0].replace("/", ".")
        tests = [test for test in self._old_tests() if test.startswith(f"{module}::") or f"::{file.path} - " in test]
        freed = {re.split(r"\W+", bare_name(test))[-1] for test in tests if test in self._retired.ids}
        if tests and not freed.issuperset(owner or module.rpartition(".")[2] for owner in owners):
            return f"it changes or removes a doc test. {HOW_TO_FREE}"
        return ""


def _leads_out(link: ChangedFile) -> bool:
    target = os.path.normpath(os.path.join(os.path.dirname(link.path), decode(link.new)))
    return bool(re.match(r"/|\.\.(/|$)|\.git(/|$)", target))


def _gains(pattern: re.Pattern[str], old: bytes, new: bytes) -> bool:
    return len(pattern.findall(decode(new))) > len(pattern.findall(decode(old)))
