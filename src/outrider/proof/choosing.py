"""Which tests to run before the merge gate, which alone runs them all."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from outrider.ecosystems.records import Selection, SuiteRun
from outrider.index.graph.importers import reach
from outrider.index.languages import language_of
from outrider.index.roles import role
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_own_index
from outrider.proof import testcode
from outrider.proof.changed_files import ChangedFile
from outrider.workbench.bench import Workbench
from outrider.workbench.comparing import bare_name, lies_in
from outrider.workbench.objects import Objects
from outrider.workbench.suite import ALL_TESTS

LONGEST_WHOLE_RUN = 3  # seconds: a stage runs a suite this short whole, if its runner can't select

_MOST_NAMES, _MOST_RELATED = 50, 20
# What related tests may take: this many seconds, or this share of the whole suite if that is more.
_SECONDS_FOR_RELATED, _SHARE_FOR_RELATED = 2, 0.15


def ever_wider(files: list[ChangedFile], with_old_tests: Collection[str] = ()) -> list[Selection]:
    """Selections that may hold the new tests in these files, from the narrowest on. Each has those files too."""
    code = [file for file in files if file.changed.new and language_of(file.path)]
    chosen = [file for file in code if testcode.names_in(file.new_tests)] or code
    paths = tuple(dict.fromkeys([*(file.path for file in chosen), *with_old_tests]))
    names = tuple(name for file in chosen for name in testcode.changed_names(file.old_tests, file.new_tests))
    # A line that goes may be part of any old test's expectation.
    only_adds = not with_old_tests and not any(file.loses_test_lines for file in files)
    by_name = Selection(paths, names if only_adds and len(names) <= _MOST_NAMES else ())
    return list(dict.fromkeys([by_name, Selection(paths), ALL_TESTS]))


def holding_the_new(files: list[ChangedFile]) -> Selection | None:
    """The files in which tests are new or changed."""
    tested = [file.path for file in files if file.changes_tests and testcode.names_in(file.new_tests)]
    return Selection(tuple(tested)) if tested else None


def holding(tests: Collection[str], objects: Objects, tree: str) -> Selection:
    """The files of these tests. If that of one is unknown, it is all tests."""
    candidates = objects.files_with(tree, {bare_name(test) for test in tests if "::" in test})
    files = [
        [path for path in candidates if language_of(path) and lies_in(test, path)] or _defining(test, objects, tree)
        for test in tests
    ]
    return Selection(tuple(sorted({path for paths in files for path in paths}))) if all(files) else ALL_TESTS


def _defining(test: str, objects: Objects, tree: str) -> list[str]:
    """For an id that names no file, as Mocha's."""
    name = bare_name(test)
    files = (path for path in objects.files_with(tree, [name]) if role(path) == "test") if "::" in test else ()
    return [path for path in files if name in testcode.names_in(objects.read(tree, path).encode())]


def old_tests_to_run(
    bench: Workbench, base: str, files: list[ChangedFile], baseline: SuiteRun, of_new_tests: SuiteRun | None
) -> Selection | None:
    """All whose files the change has altered, and as many as are quick of those that the index ties to it."""
    passing = of_new_tests.having("passed") if of_new_tests else []
    new_names = {bare_name(test).partition("(")[0].strip() for test in passing}
    altered = [file for file in files if file.changes_tests and file.changed.old and file.old_tests.strip()]
    needed = [
        file.path
        for file in altered
        if not testcode.only_gains(
            file.old_tests, file.new_tests, lambda name: name.partition("(")[0].strip() in new_names
        )
    ]
    if not baseline.cases or (of_new_tests and not of_new_tests.is_partial):  # the runner can't select
        return ALL_TESTS if needed else None
    costs = Costs(baseline, bench.objects, base)
    if any(costs.of(path) is None for path in needed):  # a helper or data, which any test may use
        return ALL_TESTS
    related = _tied_to(bench, base, files)
    others = (path for path in (*(file.path for file in altered), *related) if path not in needed)
    chosen = needed + costs.within(max(_SECONDS_FOR_RELATED, _SHARE_FOR_RELATED * baseline.seconds), others)
    return Selection(tuple(chosen)) if chosen else None


def related_tests(
    bench: Workbench, base: str, files: list[ChangedFile], baseline: SuiteRun, seconds: float
) -> tuple[str, ...]:
    """As many of the test files that the index ties to the change as take that long."""
    return tuple(
        Costs(baseline, bench.objects, base).within(seconds, _tied_to(bench, base, files)) if baseline.cases else ()
    )


def _tied_to(bench: Workbench, base: str, files: list[ChangedFile]) -> list[str]:
    with bench.view(base) as root:
        return read_own_index(root, lambda index: list(tests_near(index, _changed_code(index, files))))


class Costs:
    def __init__(self, baseline: SuiteRun, objects: Objects, tree: str) -> None:
        self._objects, self._tree = objects, tree
        self._cases = cases = list((baseline.cases or {}).values())
        self._average = 0 if any(case.seconds for case in cases) else baseline.seconds / len(cases)
        self._by_name: defaultdict[str, float] = defaultdict(float)
        for case in cases:
            self._by_name[bare_name(case.id)] += case.seconds or self._average

    def within(self, seconds: float, paths: Iterable[str]) -> list[str]:
        """As many of these test files as fit, from the first on."""
        chosen = []
        for path in list(dict.fromkeys(paths))[:_MOST_RELATED]:
            if (cost := self.of(path)) is not None and cost <= seconds:
                chosen.append(path)
                seconds -= cost
        return chosen

    def of(self, path: str) -> float | None:
        """The seconds that a file's tests take; None if it has none."""
        is_a_place = language_of(path) and not path.endswith(".go")  # Go names only the package
        if own := [case.seconds or self._average for case in self._cases if is_a_place and lies_in(case.id, path)]:
            return sum(own)
        names = testcode.names_in(self._objects.read(self._tree, path).encode()) & self._by_name.keys()
        return sum(self._by_name[name] for name in names) if names else None


def tests_near(index: Snapshot, changed: Mapping[str, Collection[str]]) -> Iterator[str]:
    """Of these names in these files. The closest test files come first: by their name, their calls, their imports."""
    tests = [path for path in index.files if role(path) == "test"]
    stems = {PurePosixPath(path).stem.lower() for path in changed}
    yield from (path for path in tests if _subject_of(path) in stems)
    for names in changed.values():
        yield from _tests_among(path for name in names for path in index.calling(name))
    for path, names in changed.items():
        found = reach(index.db, path, names)
        yield from _tests_among(sorted({*(importer for importer, _ in found.named), *found.whole}))


def _changed_code(index: Snapshot, files: list[ChangedFile]) -> dict[str, list[str]]:
    return {file.path: _changed_definitions(index, file) for file in files if file.changes_code}


def _changed_definitions(index: Snapshot, file: ChangedFile) -> list[str]:
    if file.path not in index.files:
        return []
    edits = SequenceMatcher(None, file.old.splitlines(), file.new.splitlines()).get_opcodes()
    spans = [(start + (start < end), end) for kind, start, end, _, _ in edits if kind != "equal"]
    return [
        definition.name
        for definition in index.outline(file.path).definitions
        if any(first <= definition.end and definition.start <= last for first, last in spans)
    ]


def _subject_of(test_file: str) -> str:
    stem = PurePosixPath(test_file).name.partition(".")[0].lower()
    return stem.removeprefix("test_").removesuffix("test").removesuffix("_spec").rstrip("_")


def _tests_among(paths: Iterable[str]) -> Iterator[str]:
    return (path for path in paths if role(path) == "test")
