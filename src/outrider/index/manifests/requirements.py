"""One Python requirement, and pip's files of them."""

import posixpath
import re

from packaging.requirements import InvalidRequirement, Requirement

from outrider.index.locations import Location
from outrider.index.manifests.document import ManifestText, is_public
from outrider.index.manifests.records import Dependency, Manifest, python_name

DEV = re.compile(r"(?<![a-z])(dev(el(op(ment)?)?)?|test(s|ing)?|docs?|lint(ing)?|typing|ci|bench\w*)(?![a-z])")
_OPTION = re.compile(r"(--[\w-]+|-\w)[\s=]*(\S*)")
_LINKED_NAME = re.compile(r"#egg=([\w.-]+)|([A-Za-z][\w.-]{0,99}?)(?:\.git|-\d[^/]{0,99})?(?:@[^/]{0,99})?/?$")


def requirement(document: ManifestText, text: str, place: Location, dev: bool = False) -> list[Dependency]:
    """It, or nothing if it is malformed."""
    try:
        parsed = Requirement(text)
    except InvalidRequirement:
        return []
    pins = [
        specifier.version
        for specifier in parsed.specifier
        if specifier.operator in ("==", "===") and "*" not in specifier.version
    ]
    held = "python" in str(parsed.marker) or document.is_explained(place)
    name, version, wanted = python_name(parsed.name), min(pins, default=""), str(parsed.specifier)
    return [Dependency("PyPI", name, place, version, wanted, dev=dev, private=bool(parsed.url), held=held)]


def requirements(document: ManifestText) -> Manifest:
    found: list[Dependency] = []
    includes = []
    other_index = False
    dev = bool(DEV.search(document.path.lower()))
    for number, line in enumerate(document.lines, 1):
        # A continued line goes on with hashes, which read as options of no interest.
        line = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].strip().removesuffix("\\").strip()
        option, value = given.groups() if (given := _OPTION.match(line)) else ("", line)
        if option in ("-r", "--requirement", "-c", "--constraint"):
            includes.append(posixpath.normpath(posixpath.join(posixpath.dirname(document.path), value)))
        elif option in ("-i", "--index-url", "--extra-index-url", "-f", "--find-links"):
            other_index |= not is_public(value)
        elif value and option in ("", "-e", "--editable"):
            place = document.at(number)
            if not option and (plain := requirement(document, value.partition(" --")[0], place, dev)):
                found.append(plain[0]._replace(direct=_is_direct(document, number)))
            elif "/" in value and (linked := _LINKED_NAME.search(value[-300:])):
                found.append(Dependency("PyPI", python_name(linked[1] or linked[2]), place, dev=dev, private=True))
    return Manifest("PyPI", document.path, found, includes=includes, other_index=other_index)


def project_folder(folder: str) -> str:
    """The files in a folder `requirements` are those of the project above it."""
    return re.sub(r"(^|/)requirements$", "", folder)


def _is_direct(document: ManifestText, number: int) -> bool:
    """A compiled file says under each entry who asked for it: `# via flask`, or `# via -r requirements.in`."""
    notes = document.lines[number - 1]
    while number < len(document.lines) and document.lines[number].startswith((" ", "\t")):
        notes += document.lines[number]
        number += 1
    return "# via" not in notes or any(mark in notes for mark in (" -r ", "(pyproject.toml)", "(setup."))
