"""The map in words."""

import re
from collections import Counter
from collections.abc import Iterator
from posixpath import commonpath, dirname

from outrider.base.secrets import masked
from outrider.base.text import shorten
from outrider.base.wording import counted, series
from outrider.find.architecture import Map
from outrider.find.architecture.components import Component
from outrider.find.architecture.documents import purpose_of
from outrider.find.architecture.entry_points import EntryPoint
from outrider.find.overview.comments import said_in
from outrider.find.overview.names import word_count
from outrider.find.wording import MOST_WORDS, label
from outrider.index.facts import CALLABLE_KINDS, Definition
from outrider.index.graph import Graph
from outrider.index.snapshot import Snapshot

_MOST_PARTS = 10
_MOST_ENTRY_POINTS = 5
_MOST_WEIGHED = 200  # files of one part
_MANY_FILES = 50
_TOLD_IN_FULL = 3
_QUOTE_WIDTH = 300
_PURPOSE_WIDTH = 100
_LANGUAGE_NAMES = {
    "javascript": "JavaScript", "typescript": "TypeScript", "tsx": "TypeScript", "php": "PHP", "cpp": "C++",
    "csharp": "C#", "bash": "shell",
}  # fmt: skip
_PACKAGE_DOCS = ("__init__.py", "doc.go", "package-info.java", "mod.rs", "lib.rs", "src/lib.rs")
_OPENING_COMMENT = re.compile(r'\A\s*(?:"""(.*?)"""|((?://!.*?\n)+))|^(// Package .*?)\npackage ', re.DOTALL | re.M)


def describe(index: Snapshot, found: Map, unlisted: int) -> str:
    opening = list(_quotations(found))
    ending = list(_entry_points(index, found.entry_points[:_MOST_ENTRY_POINTS]))
    ending += [f"{unlisted} additional files exist."] if unlisted else []
    for most in range(_MOST_PARTS, -1, -1):
        sentences = [*opening, *_parts(index, found, most), *ending]
        if word_count(*sentences) <= MOST_WORDS:
            break
    return " ".join(sentences)


def _quotations(found: Map) -> Iterator[str]:
    for passage in found.passages:
        if passage.text:
            yield f'{passage.path}:{passage.line} says: "{_first_sentences(passage.text, _QUOTE_WIDTH)}".'
        elif passage.heading:
            yield f'{passage.path}:{passage.start} has a section "{shorten(passage.heading, 60)}".'


def _first_sentences(text: str, width: int) -> str:
    ends = [found.start() for found in re.finditer(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?: |$)|。", text[: width + 1])]
    is_cut = ends and (len(text) > width or text.endswith((":", ".")))
    return text[: ends[-1]] if is_cut else shorten(text, width)


def _parts(index: Snapshot, found: Map, most: int) -> Iterator[str]:
    components = found.components
    shown = [part for part in components if not _is_incidental(part, found)][:most]
    others = [part for part in components if part not in shown]
    if not shown:
        return
    languages = Counter(_language(index.files[path].language) for part in components for path in part.files)
    main = [name for name, count in languages.most_common(3) if count >= 0.1 * languages.total()]
    # A folder that all parts lie in is said once.
    folder = commonpath([dirname(part.name.rstrip("/")) for part in shown])
    prefix = f"{folder}/" if folder else ""

    def name_of(name: str) -> str:
        if name == f"{prefix}*":
            return f"the top folder of {prefix}" if prefix else "the top folder"
        if name.endswith("*"):
            return f"the top folder of {name_of(name[:-1])}" if name != "*" else "the repository's top folder"
        return name.removeprefix(prefix) if name.startswith(prefix) else f"/{name}"

    yield f"The code is in {series(main or languages)}. Its main parts{f', under {prefix},' * bool(prefix)} are these."
    for place, part in enumerate(shown):
        facts = [counted(len(part.files), "file")] if part.name not in index.files else []
        facts += [_language(part.language)] if main != [_language(part.language)] else []
        said = [*_described(index, found, part)]
        if not said or (place < _TOLD_IN_FULL and part.name not in index.files):
            said += _contents(index, part)
        if part.uses:
            used = sorted(part.uses, key=lambda name: all(other.name != name for other in shown))
            said.append(f"uses {series(map(name_of, used), 3)}")
        elif part.is_package and not part.is_imported:
            said.append(f"is a package of its own{_built_on(index, part)}")
        name = name_of(part.name)
        subject = name[0].upper() + name[1:] if part.name.endswith("*") else name
        subject += f" ({', '.join(facts)})" if facts else ""
        yield f"{subject} {'; it '.join(said) or 'uses no other part'}."
    if others:
        yield f"Smaller parts: {series((name_of(part.name) for part in others), 6)}."


def _is_incidental(part: Component, found: Map) -> bool:
    """A file or two in a large repository, which nothing imports or starts."""
    is_small = len(part.files) <= 2 and sum(len(other.files) for other in found.components) > _MANY_FILES
    return is_small and not part.is_imported and all(entry.path not in part.files for entry in found.entry_points[:2])


def _described(index: Snapshot, found: Map, part: Component) -> Iterator[str]:
    """What the docs say of it, or else what it says of itself."""
    last = part.name.rstrip("/").rpartition("/")[2]
    is_unique = sum(other.name.rstrip("/").rpartition("/")[2] == last for other in found.components) == 1
    if said := purpose_of(index, found.passages, [part.name, *[last] * is_unique]):
        yield f'is described as "{_first_sentences(said[1], _PURPOSE_WIDTH)}" ({said[0]})'
    elif purpose := _purpose(index, part):
        yield f'is described as "{_first_sentences(purpose, _PURPOSE_WIDTH)}"'


def _contents(index: Snapshot, part: Component) -> Iterator[str]:
    if part.name in index.files:
        definitions = index.outline(part.name).definitions
        members = Counter(definition.owner for definition in definitions)
        outer = [found for found in definitions if not found.owner and found.end > found.line]
        outer.sort(
            key=lambda found: (_is_private(index, part.name, found), found.line - found.end - 10 * members[found.name])
        )
        yield from [f"defines {series(map(label, outer[:3]))}"] if outer else []
        return
    sizes: Counter[str] = Counter()
    for place, path in enumerate(part.files):
        child, slash, _ = path[len(part.name.rstrip("*")) :].removeprefix("src/").partition("/")
        sizes[child + slash] += len(index.outline(path).definitions) if place < _MOST_WEIGHED else 1
    yield f"holds {series((name for name, _ in sizes.most_common()), 4)}"


def _is_private(index: Snapshot, path: str, definition: Definition) -> bool:
    return definition.name.startswith("_") or (index.files[path].language == "go" and definition.name[0].islower())


def _built_on(index: Snapshot, part: Component) -> str:
    """The libraries from its manifest that it imports most."""
    manifest = f"{part.name}package.json"
    declared = index.source(manifest) if manifest in index.files else ""
    imported = Counter(
        module
        for path in part.files[:_MOST_WEIGHED]
        for module in dict.fromkeys(statement.module for statement in index.outline(path).imports)
    )
    libraries = [module for module, _ in imported.most_common() if f'"{module}":' in declared]
    return f" that mostly imports {series(libraries[:2])}" if libraries else ""


def _purpose(index: Snapshot, part: Component) -> str:
    is_folder = part.name.endswith("/")
    for path in (f"{part.name}{name}" for name in ("package.json", "Cargo.toml", "pyproject.toml") if is_folder):
        if path in index.files and (
            found := re.search(r'^\s{0,4}"?description"? ?[:=] ?"(.+)"', index.source(path), re.M)
        ):
            return shorten(found[1], 300)
    for path in (f"{part.name}{name}" for name in (_PACKAGE_DOCS if is_folder else [""])):
        found = _OPENING_COMMENT.search(masked(index.source(path)[:3000])) if path in index.files else None
        if found and (said := said_in(next(filter(None, found.groups()), ""), _PURPOSE_WIDTH)):
            return said
    return ""


def _entry_points(index: Snapshot, entries: list[EntryPoint]) -> Iterator[str]:
    for place, entry in enumerate(entries):
        where = entry.path if entry.line == 1 else f"{entry.path}:{entry.line}"
        calls = f", which calls {series(called, 4)}" if place < 2 and (called := _first_calls(index, entry)) else ""
        yield f"{'Entry points: ' if place == 0 else ''}{where} {entry.how}{calls}."


def _first_calls(index: Snapshot, entry: EntryPoint) -> list[str]:
    definitions = index.outline(entry.path).definitions
    started = [found for found in definitions if found.line == entry.line and found.kind in CALLABLE_KINDS]
    calls = [edge for found in started for edge in index.view(Graph).callees(entry.path, found.line, found.end)]
    targets = [edge.target for edge in calls if edge.target.definition.kind in CALLABLE_KINDS]
    targets = [target for target in dict.fromkeys(targets) if target.definition.end - target.definition.line > 5]
    is_handed_on = len(targets) == 1 and targets[0].path != entry.path
    return [label(target.definition) + f" in {target.path}" * is_handed_on for target in targets]


def _language(name: str) -> str:
    return _LANGUAGE_NAMES.get(name, name.capitalize())
