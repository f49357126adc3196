"""A Python package as it would be published: an sdist, and the wheel that is built from that."""

import re
import shlex
import shutil
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from outrider.ecosystems.hunting import Release, Start, Unsupported
from outrider.ecosystems.protocol import Project, Site
from outrider.ecosystems.python.commands import MANIFESTS
from outrider.ecosystems.python.crashes import crash_in
from outrider.ecosystems.python.declared import Declared, name_in
from outrider.ecosystems.scripting import reported_in, script

_PYTHON = ".venv/bin/python"
_FOR_DEVELOPERS = re.compile(r"(?i)(unit[-_]?)?test(s|ing)?|dev\w*|docs?|lint\w*|mypy|flake8|typ(es|ing)|ci")
_MOST_MODULES = 10


def release(site: Site) -> Release | None:
    project, declared = site.project, Declared(site.project)
    if not declared.is_installable:
        return None
    needs = set(map(name_in, declared.dependencies))
    if needs.intersection(map(name_in, declared.at("tool.uv.sources"))):
        raise Unsupported("it takes a dependency from elsewhere than the index")
    if shutil.which("uv"):
        prepare, building = 'uv venv --quiet "$CLEAN/.venv"', 'uv build --out-dir "$CLEAN/dist"'
        installing = f"uv pip install --quiet --python {_PYTHON}"
    else:
        prepare = 'python3 -m venv "$CLEAN/.venv" "$CLEAN/tools" && "$CLEAN/tools/bin/pip" install --quiet build'
        building, installing = '"$CLEAN/tools/bin/pyproject-build" -o "$CLEAN/dist"', ".venv/bin/pip install --quiet"
    return Release(
        name=declared.name or "the package",
        manifest=next(name for name in MANIFESTS if name in project.paths),
        needs=needs,
        prepare=prepare,
        build=building,
        control=f"{building} --sdist --wheel",  # both from the source tree
        install=f"{installing} dist/*.whl",
        listing=f"{_PYTHON} -I -c {script('list_starts.py')}",
        starts=partial(_starts, project, installing),
        unset=("PYTHONPATH",),
    )


def _starts(project: Project, installing: str, listed: str) -> Iterator[Start]:
    found = defaultdict[str, list[str]](list)
    for record in reported_in(listed):
        found[record["outrider"]].append(str(record["name"]))
    if "end" not in found:
        raise Unsupported("what its wheel installs could not be listed")
    extras = ",".join(name for name in found["extra"] if not _FOR_DEVELOPERS.fullmatch(name))
    optional = extras and f'{installing} "$(echo dist/*.whl)"{shlex.quote(f"[{extras}]")}'
    with_dependencies = partial(crash_in, project, optional=optional, blames_dependencies=True)
    own_files_only = partial(crash_in, project, optional="", blames_dependencies=False)
    own_name = Declared(project).name
    for name in found["package"]:
        # Another one may be a plug-in for a program that its user has.
        is_main = len(found["package"]) == 1 or name_in(name) == own_name
        yield Start(f"import {name}", _importing(name), with_dependencies if is_main else own_files_only, is_main)
    for name in found["command"]:
        yield Start(f"{name} --help", f"{shlex.quote(f'.venv/bin/{name}')} --help", with_dependencies)
    for name in found["module"][:_MOST_MODULES]:
        yield Start(f"import {name}", _importing(name), own_files_only)


def _importing(module: str) -> str:
    return f"{_PYTHON} -I -c {shlex.quote(f'import {module}')}"
