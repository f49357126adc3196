"""What a Python project's files say that it and its tests need."""

import configparser
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from posixpath import dirname, join, normpath
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from outrider.ecosystems.protocol import Project, Read
from outrider.ecosystems.sections import table_of, value_at

_FOR_TESTS = re.compile(r"(?i)(unit[-_]?)?test(s|ing)?")
_FOR_DEVELOPERS = re.compile(r"(?i)dev(el(op(ment)?)?)?|local|ci")
_REQUIREMENTS_FILE = re.compile(
    r"(?i)(?:(?P<before>\w+)[-_/])?requirements(?:[-_/.](?P<after>[\w-]+?))?(?:[-_]requirements)?\.txt"
)
_NATIVE_SOURCE = re.compile(r"\.(c|cc|cpp|pyx|rs|f90)$")
_NATIVE_BUILD = re.compile(r"ext[-_]modules|cythonize|cffi_modules|maturin|mesonpy|scikit_build|setuptools.rust")
_GENERATING = re.compile(r"\b(build_py|develop|editable_wheel)\b|\.write(_text|_bytes|lines)?\(|\bfile=")
_VERSION_FILE_KEYS = (
    *("tool.setuptools_scm.version_file", "tool.setuptools_scm.write_to", "tool.hatch.build.hooks.vcs.version-file"),
    *("tool.pdm.version.write_to", "tool.versioningit.write.file"),
)
_DEEPEST_INCLUSION = 5


class Declared:
    def __init__(self, project: Project) -> None:
        self._paths, self._read = project.paths, project.read
        self.pyproject = table_of(self._read("pyproject.toml"))

    def at(self, dotted_key: str) -> dict[str, Any]:
        return table if isinstance(table := value_at(self.pyproject, dotted_key), dict) else {}

    @property
    def name(self) -> str:
        written = self.at("project").get("name") or self.at("tool.poetry").get("name")
        in_setup = re.search(r"""\bname *= *["']([\w.-]+)""", self._read("setup.py"))
        return canonicalize_name(
            str(written or self._setup_cfg.get("metadata", {}).get("name") or (in_setup or ["", ""])[1])
        )

    @property
    def is_installable(self) -> bool:
        """An application often has a manifest, and no package."""
        if self.at("tool.uv").get("package") is False or self.at("tool.poetry").get("package-mode") is False:
            return False
        return bool(self.at("build-system") or self._read("setup.py"))

    @property
    def builds_code(self) -> bool:
        """Whether installing it compiles or generates some of what its tests import."""
        compiles = _NATIVE_BUILD.search(self._read("pyproject.toml") + self._read("setup.py"))
        has_a_hook = self._read("hatch_build.py") or self._read("pdm_build.py") or self.at("tool.poetry").get("build")
        generates = has_a_hook or _GENERATING.search(self._read("setup.py"))
        return bool(generates or (compiles and any(map(_NATIVE_SOURCE.search, self._paths))))

    @property
    def build_requirements(self) -> list[str]:
        listed = list(filter(parsed, _strings(self.at("build-system").get("requires")))) or ["setuptools"]
        return [*listed, "editables"] if "hatchling" in map(name_in, listed) else listed

    @property
    def version_files(self) -> list[str]:
        return [path for key in _VERSION_FILE_KEYS if isinstance(path := value_at(self.pyproject, key), str)]

    @cached_property
    def dependencies(self) -> list[str]:
        """Of the project itself."""
        in_setup = re.search(r"install_requires *= *\[((?:[^][]|\[[^]]*\])*)\]", self._read("setup.py"))
        return [
            *_strings(self.at("project").get("dependencies")),
            *_of_poetry(self.at("tool.poetry.dependencies")),
            *_lines(self._setup_cfg.get("options", {}).get("install_requires", "")),
            *(text for _, text in re.findall(r"""(["'])(\w.*?)\1""", in_setup[1] if in_setup else "")),
        ]

    @cached_property
    def extras(self) -> dict[str, list[str]]:
        found = {name: _strings(listed) for name, listed in self.at("project.optional-dependencies").items()}
        found |= {name: _lines(text) for name, text in self._setup_cfg.get("options.extras_require", {}).items()}
        in_setup = re.findall(r"""["'](\w+)["']: *\[([^]]*)""", self._read("setup.py").partition("extras_require")[2])
        return found | {name: re.findall(r"""["'](\w[^"']*)""", listed) for name, listed in in_setup}

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """The standard's, with those that they include."""
        table = self.at("dependency-groups")

        def members(name: str, depth: int) -> Iterator[str]:
            for entry in listed if isinstance(listed := table.get(name), list) else ():
                if isinstance(entry, str):
                    yield entry
                elif isinstance(entry, dict) and depth < _DEEPEST_INCLUSION:
                    yield from members(str(entry.get("include-group")), depth + 1)

        return {name: list(members(name, 0)) for name in table}

    @cached_property
    def groups_of_tools(self) -> dict[str, list[str]]:
        """Poetry's, PDM's and uv's own."""
        found = {name: _strings(listed) for name, listed in self.at("tool.pdm.dev-dependencies").items()}
        found |= {
            name: _of_poetry(self.at(f"tool.poetry.group.{name}.dependencies")) for name in self.at("tool.poetry.group")
        }
        older = _of_poetry(self.at("tool.poetry.dev-dependencies")) + _strings(
            self.at("tool.uv").get("dev-dependencies")
        )
        return found | {"dev": found.get("dev", []) + older} if older else found

    @cached_property
    def test_extras(self) -> list[str]:
        named = [*self.tox("extras"), *_strings(self._hatch.get("features"))]
        return [name for name in named if re.fullmatch(r"[\w.-]+", name)] or for_tests(self.extras)

    @cached_property
    def test_groups(self) -> list[str]:
        named = [*self.tox("dependency_groups"), *_strings(self._hatch.get("dependency-groups"))]
        return [name for name in named if name in self.groups] or for_tests(self.groups)

    @cached_property
    def requirements_files(self) -> list[str]:
        """The application's own, and those for its tests."""
        in_tox = [found[1] for line in self.tox("deps") if (found := re.fullmatch(r"-r *(\S+)", line))]
        by_purpose: dict[str, list[str]] = {}
        for path in sorted(self._paths):
            if found := _REQUIREMENTS_FILE.fullmatch(path):
                by_purpose.setdefault(found["before"] or found["after"] or "base", []).append(path)
        contents = {purpose: self._requirements_in(paths) for purpose, paths in by_purpose.items()}
        chosen = [path for purpose in ("base", *for_tests(contents)) for path in by_purpose.get(purpose, ())]
        return list(dict.fromkeys([*filter(self._read, in_tox)] or chosen))

    @property
    def requirements_read(self) -> list[str]:
        """Those files, and all that they include."""
        found = list(self.requirements_files)
        for path in found:
            named = (
                re.fullmatch(r"(?:-[rc]|--requirement|--constraint)[ =]*(\S+)", line)
                for line in _lines(self._read(path))
            )
            included = {normpath(join(dirname(path), name[1])) for name in named if name}
            found += sorted(included.difference(found))
        return found

    @cached_property
    def test_requirements(self) -> list[str]:
        """Those that no installer finds by itself."""
        found = [text for name in self.test_groups for text in self.groups[name]]
        found += [text for name in for_tests(self.groups_of_tools) for text in self.groups_of_tools[name]]
        found += [*self.tox("deps"), *_strings(self._hatch.get("dependencies"))]
        found += _strings(self._hatch.get("extra-dependencies"))
        return [text for text in dict.fromkeys(found) if parsed(text)]

    @cached_property
    def needed(self) -> list[str]:
        """All that its tests need."""
        of_extras = [text for name in self.test_extras for text in self.extras.get(name, ())]
        found = [*self.dependencies, *of_extras, *self._requirements_in(self.requirements_files)]
        return [
            text for text in dict.fromkeys([*found, *self.test_requirements]) if name_in(text) not in ("", self.name)
        ]

    @property
    def everything(self) -> list[str]:
        """Whatever it is for."""
        tables = (self.extras, self.groups, self.groups_of_tools)
        found = [*self.needed, *(text for table in tables for listed in table.values() for text in listed)]
        return [text for text in dict.fromkeys(found) if name_in(text) not in ("", self.name)]

    def tox(self, key: str) -> list[str]:
        """The lines of a setting that hold for a plain test environment."""
        table = table_of(self._read("tox.toml")).get("env_run_base") or self.at("tool.tox.env_run_base")
        if isinstance(table, dict) and table:
            listed = table[key] if isinstance(table.get(key), list) else []
            return [entry if isinstance(entry, str) else " ".join(_strings(entry)) for entry in listed]
        text = self._read("tox.ini") or str(self.at("tool.tox").get("legacy_tox_ini", ""))
        sections = ini_sections(text) or self._setup_cfg
        lines = _lines(sections.get("testenv", {}).get(key, "").replace("{toxinidir}/", ""))
        lines = list(filter(None, map(_without_condition, lines)))
        is_a_list = key in ("extras", "dependency_groups")
        return [name.strip() for line in lines for name in line.split(",")] if is_a_list else lines

    @property
    def test_commands(self) -> list[str]:
        """Those of tox, and of the Makefile's target `test`."""
        recipe = re.search(r"(?m)^tests? *:.*\n((?:\t.*\n?)+)", self._read("Makefile"))
        return [*self.tox("commands"), *_lines(recipe[1] if recipe else "")]

    @cached_property
    def _hatch(self) -> dict[str, Any]:
        names = (f"tool.hatch.envs.{name}" for name in ("hatch-test", "test", "tests", "default"))
        own = table_of(self._read("hatch.toml"))
        tables = (self.at(name) or value_at(own, name.removeprefix("tool.hatch.")) for name in names)
        return next((table for table in tables if isinstance(table, dict) and table), {})

    @cached_property
    def _setup_cfg(self) -> dict[str, dict[str, str]]:
        return ini_sections(self._read("setup.cfg"))

    def _requirements_in(self, paths: Iterable[str]) -> list[str]:
        return [text for path in paths for text in _in_a_file(self._read, path, 0)]


def for_tests(sets: dict[str, list[str]]) -> list[str]:
    """Of sets of requirements, the names of those that tests need: by their name, or else by holding a runner."""
    if named := [name for name in sets if _FOR_TESTS.fullmatch(name)]:
        return named
    with_runner = [name for name, listed in sets.items() if "pytest" in map(name_in, listed)]
    return sorted(with_runner, key=lambda name: len(sets[name]))[:1] or [*filter(_FOR_DEVELOPERS.fullmatch, sets)][:1]


def parsed(text: str) -> Requirement | None:
    try:
        return Requirement(text)
    except InvalidRequirement:
        return None


def name_in(text: str) -> str:
    return canonicalize_name(requirement.name) if (requirement := parsed(text)) else ""


def ini_sections(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}


def _without_condition(line: str) -> str:
    """Of tox's. With no factor, `!latest: x` holds, and `py311: x` does not."""
    if not (found := re.fullmatch(r"([\w{},.! -]+): (.*)", line)):
        return line
    alternatives = (alternative.strip().split("-") for alternative in found[1].split(","))
    return found[2] if any(all(factor.startswith("!") for factor in factors) for factors in alternatives) else ""


def _in_a_file(read: Read, path: str, depth: int) -> Iterator[str]:
    for line in _lines(read(path)):
        if not (included := re.fullmatch(r"(?:-r|--requirement)[ =]*(\S+)", line)):
            yield line.partition(" --")[0].rstrip("\\ ")
        elif depth < _DEEPEST_INCLUSION:
            yield from _in_a_file(read, normpath(join(dirname(path), included[1])), depth + 1)


def _of_poetry(table: dict[str, Any]) -> list[str]:
    """Its `^1.2` and `~1.2` become lower bounds."""
    found = []
    for name, wanted in table.items():
        facts = wanted if isinstance(wanted, dict) else {"version": wanted}
        if name != "python" and isinstance(facts.get("version"), str) and not facts.get("optional"):
            bounds = re.sub(r"^(?=\d)", "==", re.sub(r"^\^|^~(?!=)", ">=", facts["version"]))
            found.append(name + bounds if parsed(name + bounds) else name)
    return found


def _strings(value: object) -> list[str]:
    return [entry for entry in value if isinstance(entry, str)] if isinstance(value, list) else []


def _lines(text: str) -> list[str]:
    return list(filter(None, (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.splitlines())))
