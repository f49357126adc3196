"""Which commands set a repository's projects up and run their tests, told from their files."""

import re
from collections.abc import Collection, Iterable, Iterator
from posixpath import basename, dirname

from msgspec.structs import replace

from outrider.base.command_lines import words_in
from outrider.base.config.settings import LoopSettings
from outrider.ecosystems.paths import folders_above
from outrider.ecosystems.protocol import Detected, Ecosystem, Project, Read
from outrider.ecosystems.records import Commands, Part
from outrider.ecosystems.table import ECOSYSTEMS

BORROWED_CODE = re.compile(r"(?i)(^|/)(node_modules|_?vendor(ed)?|third[_-]?party|site-packages|\.venv|venv)(/|$)")
SAMPLE_CODE = re.compile(
    r"(?i)(^|/)(_*examples?|samples?|demos?|_*fixtures?_*|test_?data|templates?|playgrounds?|(tests?|__tests__)/.+)(/|$)"
)
_BESIDE_THE_PRODUCT = re.compile(r"(?i)(^|/)(\.[^/]+|docs?|website|bench(marks?|es)?|fuzz(ing)?|e2e)(/|$)")

Ways = tuple[Part, ...]  # to run one project's tests, the likeliest first


def reader_in(folder: str, read_from_root: Read) -> Read:
    return lambda path: read_from_root(f"{folder}/{path}".lstrip("/"))


def project_in(folder: str, repository: Project) -> Project:
    if not folder:
        return repository
    paths = {path.removeprefix(f"{folder}/") for path in repository.paths if path.startswith(f"{folder}/")}
    above = tuple(reader_in(place, repository.read) for place in folders_above(folder))
    return Project(paths, reader_in(folder, repository.read), repository.checkout / folder, above)


def detected_in(project: Project) -> list[Detected]:
    """In its own folder alone."""
    found = filter(None, (_detected_by(ecosystem, "", project) for ecosystem in ECOSYSTEMS))
    return sorted(found, key=lambda detected: detected.is_last_resort)


def ways_for(settings: LoopSettings, repository: Project) -> list[Ways]:
    """For each project: what is configured, and else what is detected. It is empty if there is neither."""
    found = list(_all_detected(repository))
    if test := settings.test.strip():
        parts = _set_up_for(test, found) if settings.setup is None else _with_set_up(settings.setup, test, found)
        return [(part,) for part in (*parts, Part(test=test))]
    tested = [detected for detected in found if detected.part.test]
    tested = [detected for detected in tested if not detected.is_last_resort] or tested
    if settings.setup is None:
        return [(detected.part, *detected.otherwise) for detected in tested]
    tests = [replace(detected.part, setup="", rebuild="", relock="", is_borrowed=False) for detected in tested]
    return [(part,) for part in (*_with_set_up(settings.setup, Commands.of(tests).test, found), *tests) if tests]


def likeliest(projects: Iterable[Ways], untested: Iterable[Part] = ()) -> Commands:
    """The test command is "" if there is none."""
    return Commands.of((ways[0] for ways in projects), untested)


def _all_detected(repository: Project) -> Iterator[Detected]:
    for ecosystem in ECOSYSTEMS:
        for folder in project_folders(ecosystem, repository.paths):
            detected = _detected_by(ecosystem, folder, project_in(folder, repository))
            if detected and not detected.is_tested_from_above:
                yield detected


def project_folders(ecosystem: Ecosystem, paths: Collection[str]) -> list[str]:
    marked = {dirname(path) for path in paths if basename(path) in (*ecosystem.manifests, *ecosystem.other_marks)}
    left_out = (BORROWED_CODE, SAMPLE_CODE, _BESIDE_THE_PRODUCT)
    return sorted({"", *(folder for folder in marked if not any(kind.search(folder) for kind in left_out))})


def _detected_by(ecosystem: Ecosystem, folder: str, project: Project) -> Detected | None:
    if not (detected := ecosystem.detect(project)):
        return None
    first, *others = (
        replace(part, folder=folder, ecosystem=ecosystem.name) for part in (detected.part, *detected.otherwise)
    )
    return detected._replace(part=first, otherwise=tuple(others))


def _set_up_for(test: str, found: list[Detected]) -> Iterator[Part]:
    """Of the projects whose tools a configured test command names, and of those that the user has set up."""
    for detected in found:
        ways = (detected.part, *detected.otherwise)
        borrowed = [part for part in ways if part.is_borrowed]
        # A wrapper and the program on PATH may be of different versions, which need different packages.
        alike = (part for part in ways if part.setup.split()[:1] == part.test.split()[:1] == test.split()[:1])
        for part in [next(alike, detected.part)] if _is_named_in(test, detected) else borrowed[:1]:
            yield replace(part, test="")


def _with_set_up(setup: str, test: str, found: list[Detected]) -> Iterator[Part]:
    """A configured one is all that installs, but a changed manifest is still locked again."""
    for detected in found:
        if _is_named_in(f"{setup}\n{test}", detected) and detected.part.relock:
            yield replace(detected.part, setup="", test="", rebuild="", is_borrowed=False)
    if setup := setup.strip():
        yield Part(setup, rebuild=setup)
    else:
        ways = (part for detected in found for part in (detected.part, *detected.otherwise))
        yield from (replace(part, setup="", test="", rebuild="", relock="") for part in ways if part.is_borrowed)


def _is_named_in(command: str, detected: Detected) -> bool:
    words = [inner.removeprefix("./") for word in words_in(command) for inner in word.split()]
    folder = detected.part.folder
    has_folder = not folder or any(f"/{folder}/" in f"/{word.rpartition('=')[2]}/" for word in words)
    names = {*words, *map(basename, words)}
    return has_folder and not names.isdisjoint(detected.tools)
