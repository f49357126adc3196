"""The lock files of uv, Poetry, PDM and Pipenv."""

import json
import re
from typing import Any

from outrider.base.limits import load_toml
from outrider.index.imports.project import as_table
from outrider.index.manifests.document import (
    ManifestText,
    is_public,
    string,
    strings,
    tables,
)
from outrider.index.manifests.records import Dependency, Manifest, python_name

# Hashes are most of a lock file, and tomllib is slow.
_FILE_LINE = re.compile(r'^ +\{ ?(?:url|file) = "[^\n]*\},?$', re.MULTILINE)


def toml_lock(document: ManifestText) -> Manifest:
    found = []
    for entry in tables(load_toml(_FILE_LINE.sub("", document.text)).get("package")):
        name, source = string(entry.get("name")), as_table(entry, "source")
        elsewhere = bool(source) and not is_public(source.get("registry") or source.get("url"))
        found.append(
            Dependency(
                "PyPI",
                python_name(name),
                document.onward(f'name = "{name}"\n', "version = "),
                string(entry.get("version")),
                direct=False,
                private=elsewhere or bool({"git", "path", "url"} & entry.keys()),
                held="resolution-markers" in entry,
                requires=_requires(entry),
            )
        )
    return Manifest("PyPI", document.path, found, is_lock=True)


def _requires(entry: dict[str, Any]) -> tuple[str, ...]:
    """Poetry has a table of names, uv a list of tables, and PDM a list of requirements."""
    listed = entry.get("dependencies")
    names = [*as_table(listed), *(re.split(r"[^\w.-]", requirement)[0] for requirement in strings(listed))]
    for group in (listed, *as_table(entry, "optional-dependencies").values()):
        names += [string(table.get("name")) for table in tables(group)]
    return tuple(map(python_name, names))


def pipfile_lock(document: ManifestText) -> Manifest:
    data = as_table(json.loads(document.text))
    sources = tables(as_table(data, "_meta").get("sources"))
    public = {string(source.get("name")): is_public(source.get("url")) for source in sources}
    found = [
        Dependency(
            "PyPI",
            python_name(name),
            document.onward(f'"{name}":', '"version"'),
            string(as_table(entry).get("version")).removeprefix("=="),
            direct=False,
            dev=section != "default",
            private=not public.get(string(as_table(entry).get("index")), all(public.values()))
            or bool({"git", "path", "file"} & as_table(entry).keys()),
        )
        for section in data
        if section != "_meta"
        for name, entry in as_table(data, section).items()
    ]
    return Manifest("PyPI", document.path, found, is_lock=True)
