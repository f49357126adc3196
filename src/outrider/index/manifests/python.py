"""`pyproject.toml`, `Pipfile`, `setup.cfg` and `setup.py`, which is parsed and never run."""

import ast
import configparser
import posixpath
import re
import warnings
from collections.abc import Iterable, Iterator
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
from outrider.index.manifests.requirements import DEV, requirement

_PIN = re.compile(r"(?:==?\s*)?(\d[\w.!+]*)")
_ELSEWHERE = {"git", "path", "url", "file"}


def pyproject(document: ManifestText) -> Manifest | None:
    data = load_toml(document.text)
    project, tool = as_table(data, "project"), as_table(data, "tool")
    poetry, uv = as_table(tool, "poetry"), as_table(tool, "uv")
    found = list(_listed(document, strings(project.get("dependencies")), "\ndependencies", dev=False))
    for extra, listed in as_table(project, "optional-dependencies").items():
        found += _listed(document, strings(listed), f"\n{extra} =", dev=bool(DEV.search(extra)))
    groups = [*as_table(data, "dependency-groups").items(), *as_table(tool, "pdm", "dev-dependencies").items()]
    groups += [
        ("dependencies", as_table(environment).get("dependencies"))
        for environment in as_table(tool, "hatch", "envs").values()
    ]
    for group, listed in [*groups, ("dev-dependencies", uv.get("dev-dependencies"))]:
        found += _listed(document, strings(listed), f"\n{group} =", dev=True)
    found += _keyed(document, as_table(poetry, "dependencies"), "poetry.dependencies", dev=False)
    found += _keyed(document, as_table(poetry, "dev-dependencies"), "poetry.dev-dependencies", dev=True)
    for group, body in as_table(poetry, "group").items():
        found += _keyed(document, as_table(body, "dependencies"), f"group.{group}.dependencies", dev=True)
    if not (project or poetry or found):
        return None

    indexes = [*tables(uv.get("index")), *tables(poetry.get("source")), *tables(as_table(tool, "pdm").get("source"))]
    urls = [index.get("url") for index in indexes if not index.get("explicit") and index.get("priority") != "explicit"]
    urls += strings(uv.get("index-url")) + strings(uv.get("extra-index-url"))
    sourced = set(map(python_name, as_table(uv, "sources")))
    found = [dependency._replace(private=True) if dependency.name in sourced else dependency for dependency in found]
    files = strings(as_table(tool, "setuptools", "dynamic", "dependencies").get("file"))
    return Manifest(
        "PyPI",
        document.path,
        found,
        python_name(string(project.get("name") or poetry.get("name"))),
        includes=[posixpath.normpath(posixpath.join(posixpath.dirname(document.path), file)) for file in files],
        computed="dependencies" in strings(project.get("dynamic")) and not as_table(poetry, "dependencies"),
        other_index=not all(map(is_public, filter(None, urls))),
    )


def pipfile(document: ManifestText) -> Manifest:
    data = load_toml(document.text)
    found = [
        dependency
        for section in data
        if section not in ("requires", "scripts", "pipenv")
        for dependency in _keyed(document, as_table(data, section), f"[{section}]", dev=section != "packages")
    ]
    other_index = not all(is_public(table.get("url")) for table in tables(data.get("source"))[:1])
    return Manifest("PyPI", document.path, found, other_index=other_index)


def setup_cfg(document: ManifestText) -> Manifest | None:
    config = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        config.read_string(document.text)
    except configparser.Error as error:
        raise ValueError from error
    if not config.has_section("options"):
        return None
    required = config["options"].get("install_requires", "")
    found = list(_listed(document, required.splitlines(), "install_requires", dev=False))
    for extra, listed in config.items("options.extras_require") if "options.extras_require" in config else ():
        found += _listed(document, listed.splitlines(), "extras_require", dev=bool(DEV.search(extra)))
    name = python_name(config.get("metadata", "name", fallback=""))
    return Manifest("PyPI", document.path, found, name, computed=required.strip().startswith("file:"))


def setup_py(document: ManifestText) -> Manifest | None:
    with warnings.catch_warnings(action="ignore"):
        nodes = list(ast.walk(ast.parse(document.text)))
    calls = (node for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute))
    call = next(
        (candidate for candidate in calls if ast.unparse(candidate.func) in ("setup", "setuptools.setup")), None
    )
    if not call or not call.keywords:
        return None
    assigned = {ast.unparse(assign.targets[0]): assign.value for assign in nodes if isinstance(assign, ast.Assign)}
    mentions = [node.id for node in nodes if isinstance(node, ast.Name)]
    found, name, computed = [], "", False
    for keyword in call.keywords:
        value = keyword.value
        if isinstance(value, ast.Name) and mentions.count(value.id) == 2:  # set once, used once, never changed
            value = assigned.get(value.id, value)
        if keyword.arg == "name" and isinstance(value, ast.Constant):
            name = python_name(string(value.value))
        elif keyword.arg in ("install_requires", "extras_require", "tests_require", None):
            for node in (a_s_t for part in _values(value) for a_s_t in ast.walk(part)):
                computed |= isinstance(node, ast.Name)
                if isinstance(node, ast.List | ast.Tuple | ast.Set):
                    for item in (constant for constant in node.elts if isinstance(constant, ast.Constant)):
                        place = document.at(item.lineno)
                        found += requirement(document, string(item.value), place, keyword.arg == "tests_require")
    return Manifest("PyPI", document.path, found, name, computed=computed)


def _values(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "dict":
        return [*node.args, *(keyword.value for keyword in node.keywords)]
    return [node]


def _listed(document: ManifestText, texts: Iterable[str], after: str, dev: bool) -> Iterator[Dependency]:
    for text in filter(None, (written.partition(" #")[0].strip() for written in texts)):
        place = document.find(text, after)
        # A marker's quotes may be escaped, and a comment may follow.
        place = place if place.code else document.onward(text.partition(";")[0], "")
        yield from requirement(document, text, place, dev)


def _keyed(document: ManifestText, entries: dict[str, Any], after: str, dev: bool) -> Iterator[Dependency]:
    """Poetry's and Pipenv's `name = "range"` and `name = {version = "range"}`."""
    for name, value in entries.items():
        for entry in tables(value) or [as_table(value) or {"version": value}] if name != "python" else ():
            wanted, place = string(entry.get("version")), document.find(name, after)
            index = string(entry.get("source") or entry.get("index")).lower()
            yield Dependency(
                "PyPI",
                python_name(name),
                place,
                pin[1] if (pin := _PIN.fullmatch(wanted)) else "",
                wanted,
                dev=dev,
                private=bool(_ELSEWHERE & entry.keys()) or index not in ("", "pypi"),
                held="python" in entry or document.is_explained(place),
            )
