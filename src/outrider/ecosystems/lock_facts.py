"""Lock files as facts: those of each package, and the rest. Nothing that an installer reads is left out."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from outrider.base.limits import load_toml

UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

_HASH = re.compile(
    r"\b(?:sha(?:1|256|384|512)-[A-Za-z0-9+/]{26,86}={0,2}|h1:[A-Za-z0-9+/]{43}=|(?<!/)[0-9a-f]{64,128}\b)"
    r"|(?<=c0/)[0-9a-f]{128}\b|(?<=\.tgz#)[0-9a-f]{40}\b"
)
_OF_A_FILE = {"url", "file", "hash", "size", "upload-time", "upload_time"}


class Fact(NamedTuple):
    package: str  # "" if it is about none
    version: str
    exact: str
    brief: str  # without what differs with every version, such as a hash


LockReader = Callable[[str], Iterator[Fact]]  # it raises one of UNREADABLE on text of another form


def has_hash(text: str) -> bool:
    return bool(_HASH.search(text))


def fact(text: str, package: str = "", version: str = "") -> Fact:
    usual_file = f"/{package}/-/{package.rpartition('/')[2]}-{version}.tgz"  # in an npm registry
    return Fact(package, version, text, _HASH.sub("<hash>", text).replace(usual_file, "/<this release>"))


def json_table(text: str) -> dict[str, Any]:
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


def other_facts(table: dict[str, Any]) -> Iterator[Fact]:
    return map(fact, _fields(table) if table else ())


def package_facts(name: str, entry: dict[str, Any]) -> Iterator[Fact]:
    version = str(entry.get("version", ""))
    yield fact("listed", name, version)
    for key, value in entry.items():
        if key == "version" or (key, value) == ("name", name):
            continue
        for item in value if isinstance(value, list) and value else [value]:
            if brief := _as_release_file(item, name, version):
                yield Fact(name, version, f"{key} has {_written(item)}", f"{key}: {brief}")
            elif isinstance(value, list):
                yield fact(f"{key} has {_written(item)}", name, version)
            else:
                yield from (fact(field, name, version) for field in _fields(item, key))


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


def toml_facts(text: str) -> Iterator[Fact]:
    """Of a file with a table `[[package]]` for each."""
    data = load_toml(text)
    for entry in data.pop("package", []):
        yield from package_facts(entry["name"], entry)
    yield from other_facts(data)
    yield from map(fact, re.findall(r"(?m)(?:^|[ \t])(#.*?)\r?$", text))


def outline(text: str) -> Iterator[list[str]]:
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
