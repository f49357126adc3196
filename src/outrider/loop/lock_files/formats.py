"""Lock files as facts: those of each package, and the rest. Nothing that an installer reads is left out."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from outrider.base.limits import load_toml

_HASH = re.compile(
    r"\b(?:sha(?:1|256|384|512)-[A-Za-z0-9+/]{26,86}={0,2}|h1:[A-Za-z0-9+/]{43}=|(?<!/)[0-9a-f]{64,128}\b)"
    r"|(?<=c0/)[0-9a-f]{128}\b|(?<=\.tgz#)[0-9a-f]{40}\b"
)
_LOCK_NAME = re.compile(
    r"[.-]lock(?:b|file|\.(?:json|ya?ml|toml|hcl))?$|(?:^|/)(?:package\.resolved|pylock\.[^/]*toml)$", re.IGNORECASE
)
_OF_A_FILE = {"url", "file", "hash", "size", "upload-time", "upload_time"}


class Fact(NamedTuple):
    package: str  # "" if it is about none
    version: str
    exact: str
    brief: str  # without what differs with every version, such as a hash


Reader = Callable[[str], Iterator[Fact]]


def reader_for(path: str) -> Reader | None:
    """A reader raises one of UNREADABLE on text of another form."""
    return _READERS.get(path.rpartition("/")[2])


def is_lock_file(path: str) -> bool:
    """Also of a format that has no reader."""
    return bool(reader_for(path) or _LOCK_NAME.search(path))


def has_hash(text: str) -> bool:
    return bool(_HASH.search(text))


def _fact(text: str, package: str = "", version: str = "") -> Fact:
    usual_file = f"/{package}/-/{package.rpartition('/')[2]}-{version}.tgz"  # in an npm registry
    return Fact(package, version, text, _HASH.sub("<hash>", text).replace(usual_file, "/<this release>"))


def _json(text: str) -> dict[str, Any]:
    def without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(table := dict(pairs)) < len(pairs):
            raise ValueError("a key comes twice")
        return table

    return {**json.loads(text, object_pairs_hook=without_twins)}


def _written(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)


def _fields(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict) and value:
        for name, inner in value.items():
            yield from _fields(inner, f"{key}.{name}" if key else name)
    else:
        yield f"{key} = {_written(value)}"


def _rest(table: dict[str, Any]) -> Iterator[Fact]:
    return map(_fact, _fields(table) if table else ())


def _entry(name: str, entry: dict[str, Any]) -> Iterator[Fact]:
    version = str(entry.get("version", ""))
    yield _fact("listed", name, version)
    for key, value in entry.items():
        if key == "version" or (key, value) == ("name", name):
            continue
        for item in value if isinstance(value, list) and value else [value]:
            if brief := _as_release_file(item, name, version):
                yield Fact(name, version, f"{key} has {_written(item)}", f"{key}: {brief}")
            elif isinstance(value, list):
                yield _fact(f"{key} has {_written(item)}", name, version)
            else:
                yield from (_fact(field, name, version) for field in _fields(item, key))


def _as_release_file(item: Any, name: str, version: str) -> str:
    """A Python package has dozens, which differ in the platform alone. It is "" for anything else."""
    if not isinstance(item, dict) or not item.keys() <= _OF_A_FILE or "hash" not in item:
        return ""
    folder, _, file = str(item.get("url") or item.get("file")).rpartition("/")
    release = re.sub(r"[-_.]+", "-", f"{name}-{version}-".lower())
    if not re.fullmatch(r"[\w.+-]+", file) or not re.sub(r"[-_.]+", "-", file.lower()).startswith(release):
        return ""
    source = re.sub(r"/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{60}$", "", folder)
    return f"files of this release, from {source or 'its index'}"


def _toml(text: str) -> Iterator[Fact]:
    """Of uv, Poetry, PDM and Cargo."""
    data = load_toml(text)
    for entry in data.pop("package", []):
        yield from _entry(entry["name"], entry)
    yield from _rest(data)
    yield from map(_fact, re.findall(r"(?m)(?:^|[ \t])(#.*?)\r?$", text))


def _npm(text: str) -> Iterator[Fact]:
    data = _json(text)
    entries = [*data.pop("packages", {}).items(), *_npm_tree(data.pop("dependencies", {}), "")]
    for place, entry in entries:
        within, _, name = place.rpartition("node_modules/")
        usual = {"integrity": None, "resolved": None} if name != place else {}  # so that it shows if one copy has none
        yield from _entry(name or "(the project)", usual | entry | ({"within": within} if within else {}))
    yield from _rest(data)


def _npm_tree(entries: dict[str, Any], within: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The first version of the format nests its packages."""
    for name, entry in entries.items():
        place, inner = f"{within}node_modules/{name}", entry.pop("dependencies", {})
        yield place, entry
        yield from _npm_tree(inner, f"{place}/")


def _pipfile(text: str) -> Iterator[Fact]:
    data = _json(text)
    yield from _rest({"_meta": data.pop("_meta", {})})
    for section, entries in data.items():
        for name, entry in entries.items():
            yield from _entry(name, entry | {"in section": section})


def _composer(text: str) -> Iterator[Fact]:
    data = _json(text)
    for section in ("packages", "packages-dev"):
        for entry in data.pop(section, []):
            yield from _entry(entry["name"], entry | {"in section": section})
    yield from _rest(data)


def _go_sum(text: str) -> Iterator[Fact]:
    for line in filter(str.strip, text.split("\n")):
        module, version, checksum = line.split()
        part = "go.mod" if version.endswith("/go.mod") else "code"
        yield _fact(f"{part} {checksum}", module, version.removesuffix("/go.mod"))


def _outline(text: str) -> Iterator[list[str]]:
    """Each line, after those that it is indented under."""
    above: list[tuple[int, str]] = []
    for line in filter(str.strip, text.split("\n")):
        depth = len(line) - len(line.lstrip())
        if line.lstrip().startswith("#"):  # it ends no block
            yield [line.strip()]
            continue
        above = [*((indent, words) for indent, words in above if indent < depth), (depth, line.strip())]
        if len(above) > 20:
            raise ValueError("it is nested too deeply")
        yield [words for _, words in above]


def _yarn(text: str) -> Iterator[Fact]:
    """Yarn's first format and its later YAML are laid out alike."""
    rows = list(_outline(text))
    versions = {row[0]: row[1].split()[-1].strip('"') for row in rows if _is_yarn_version(row)}
    for row in rows:
        if head := re.match(r'"?(@?[^@\s]+)@', row[0]):
            if not _is_yarn_version(row):
                yield _fact(" ".join(row[1:]) or f"asked for as {row[0]}", head[1], versions[row[0]])
        else:
            yield _fact(" ".join(row))


def _is_yarn_version(row: list[str]) -> bool:
    return len(row) == 2 and bool(re.fullmatch(r"version:? \S+", row[1]))


def _pnpm(text: str) -> Iterator[Fact]:
    # `/name/1.0.0_peer:` in version 5, `/name@1.0.0(peer):` in 6, `name@1.0.0:` in 9.
    key = re.compile(r"""['"]?/?((?:@[^@/\s]+/)?[^@/\s]+)[@/](\d[A-Za-z0-9.+-]*)([_(].*?)?['"]?:(?: \{\})?""")
    for row in _outline(text):
        if row[0] in ("packages:", "snapshots:") and len(row) > 1 and (head := key.fullmatch(row[1])):
            heading = f"installed with {head[3]}" if head[3] else "listed"
            yield _fact(" ".join(row[2:]) or heading, head[1], head[2])
        else:
            yield _fact(" ".join(row))


def _gemfile(text: str) -> Iterator[Fact]:
    source: list[str] = []  # a section's first lines say where its gems come from
    for row in _outline(text):
        if row[1:2] == ["specs:"] and len(row) > 2:
            name, version = row[2].split()
            yield _fact(" ".join(row[3:]) or f"from {' '.join(source)}", name, version.strip("()"))
        elif row[0] == "CHECKSUMS" and len(row) == 2:
            name, version, *checksums = row[1].split()
            yield _fact(" ".join(checksums) or "no checksum", name, version.strip("()"))
        else:
            if len(row) == 1:
                source = []
            if row[-1] != "specs:":
                source.append(row[-1])
            yield _fact(" ".join(row))


UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_READERS: dict[str, Reader] = {
    "package-lock.json": _npm,
    "npm-shrinkwrap.json": _npm,
    "pnpm-lock.yaml": _pnpm,
    "yarn.lock": _yarn,
    "uv.lock": _toml,
    "poetry.lock": _toml,
    "pdm.lock": _toml,
    "Cargo.lock": _toml,
    "Pipfile.lock": _pipfile,
    "go.sum": _go_sum,
    "go.work.sum": _go_sum,
    "Gemfile.lock": _gemfile,
    "composer.lock": _composer,
}
