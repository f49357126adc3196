"""Python's linters, formatters and type checkers."""

import re
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from outrider.base.globs import matcher
from outrider.ecosystems.practice import Practice, Use, matches, without
from outrider.ecosystems.protocol import Project, Site
from outrider.ecosystems.python import aids, environments
from outrider.ecosystems.python.origins import environment_of, interpreter_for
from outrider.ecosystems.sections import ini_of, table_of, texts_in, value_at
from outrider.ecosystems.standards import Complaint, Pinned, Tool, diffs, lines_like, no_files, placed_lines

_FILES = r"\.pyi?"
_HOMES = tuple(f"{name}/bin" for name in environments.VENV_NAMES)
_RUFF_FORMAT = "ruff format|hook:ruff-format|action:astral-sh/ruff-action format"
_RULES = r"--(extend-)?(select|ignore|exclude|per-file-ignores)|--config"
_NO_FORMATTING = r"(?s:^# *(?:fmt: *off|yapf: *disable)\b(?!.*# *(?:fmt: *on|yapf: *enable)))"
_NO_SORTING = r"# *(?:ruff: *)?isort: *(?:skip_file|off)\b"
_NO_TYPES = r"\A(?:[ \t]*(?:#.*)?\n)*?# *type: *ignore\b|^[ \t]*@(?:typing\.)?no_type_check\b"
_NOT_THE_PRODUCT = re.compile(r"(tests?|docs?|examples?)(/.*)?|(setup|noxfile|conftest|test_\w*)\.py")


def tools(practice: Practice) -> Iterator[Tool]:
    for describe in (_ruff_check, _ruff_format, _flake8, _black, _isort, _pylint, _mypy, _pyright):
        if tool := describe(practice):
            # The project's folders come first on PYTHONPATH, so a module of the tool's name would run in its place.
            impostor = rf"^(src/|lib/|python/)?{tool.command[0]}(\.py|/__init__\.py)"
            yield tool._replace(homes=_HOMES, blinded_by=rf"{impostor}|\.(git)?ignore")


def _ruff_check(practice: Practice) -> Tool | None:
    settings = _settings(practice.project, "ruff", ".ruff.toml", "ruff.toml")
    has_rules = not {"lint", "select", "extend-select", "ignore"}.isdisjoint(settings or ())
    is_for_formatting = "format" in (settings or ()) or practice.calls(_RUFF_FORMAT)
    is_configured = has_rules or (settings is not None and not is_for_formatting)
    valued = f"{_RULES}|--line-length|--target-version"
    if not (use := practice.use("ruff check|hook:ruff|hook:ruff-check", _FILES, is_configured, "--preview", valued)):
        return None
    return Tool(
        "ruff check",
        use.covers,
        ("ruff", "check", *use.options, "--no-fix", "--no-fix-only", "--force-exclude", "--output-format=concise"),
        placed_lines,
        is_premature=lambda complaint, project: "I001" in complaint.message and _awaits_a_module(complaint, project),
        blanket=rf"^[ \t]*# *(?i:(?:ruff|flake8) *: *noqa|ruff *: *(?:disable|file-ignore))|{_NO_SORTING}",
        pinned=_pinned(practice, "ruff", use),
    )


def _ruff_format(practice: Practice) -> Tool | None:
    settings = _settings(practice.project, "ruff", ".ruff.toml", "ruff.toml") or {}
    valued = "--config|--exclude|--line-length|--target-version"
    if not (use := practice.use(_RUFF_FORMAT, _FILES, "format" in settings, "--preview", valued)):
        return None
    mend, pinned = ("ruff", "format", *use.options, "--force-exclude"), _pinned(practice, "ruff", use)
    return Tool("ruff format", use.covers, (*mend, "--diff"), diffs, mend=mend, blanket=_NO_FORMATTING, pinned=pinned)


def _flake8(practice: Practice) -> Tool | None:
    settings = _settings(practice.project, "flake8", ".flake8")
    valued = rf"{_RULES}|--max-[\w-]+"
    if not (use := practice.use("flake8|hook:flake8", _FILES, settings is not None, valued=valued)):
        return None
    # It leaves out an excluded folder only when it walks into that.
    excluded = _listed(_values(settings, use, "exclude", "extend-exclude"))
    covers, command = without(map(matcher, excluded), use.covers), ("flake8", *use.options, "--format=default")
    return Tool("flake8", covers, command, placed_lines, blanket=r"^[ \t]*# *(?i:flake8[:=] *noqa)")


def _black(practice: Practice) -> Tool | None:
    settings = _settings(practice.project, "black")
    flags = r"-[SC]|-l\d+|--skip-[\w-]+|--preview|--unstable"
    valued = r"-[lt]|--line-length|--target-version|--config|--(extend-|force-)?exclude"
    if not (use := practice.use("black|hook:black|action:psf/black", _FILES, settings is not None, flags, valued)):
        return None
    # It formats a file that it is given, even if that is excluded.
    patterns = [f"(?x){text}" if "\n" in text else text for text in _values(settings, use, "exclude", "extend-exclude")]
    covers = without([lambda path: any(matches(pattern, f"/{path}") for pattern in patterns)], use.covers)
    mend, pinned = ("black", *use.options), _pinned(practice, "black", use)
    return Tool("black", covers, (*mend, "--check", "--diff"), diffs, mend=mend, blanket=_NO_FORMATTING, pinned=pinned)


def _isort(practice: Practice) -> Tool | None:
    is_configured = _settings(practice.project, "isort", ".isort.cfg") is not None
    valued = r"-[lpms]|--profile|--line-length|--settings(-path|-file)?|--project|--(extend-)?skip(-glob)?"
    if not (use := practice.use("isort|hook:isort", _FILES, is_configured, r"--sl|--force-[\w-]+", valued)):
        return None
    mend = ("isort", *use.options, "--filter-files")
    return Tool(
        "isort",
        use.covers,
        (*mend, "--check-only", "--diff"),
        diffs,
        mend=mend,
        is_premature=_awaits_a_module,
        blanket=_NO_SORTING,
        pinned=_pinned(practice, "isort", use),
    )


def _pylint(practice: Practice) -> Tool | None:
    settings = _settings(practice.project, "pylint", "pylintrc", ".pylintrc", "pylintrc.toml", ".pylintrc.toml")
    valued = r"-[de]|--(dis|en)able|--rcfile|--load-plugins|--ignore[\w-]*|--max-[\w-]+"
    if not (use := practice.use("pylint|hook:pylint", r"\.py", settings is not None, "-E|--errors-only", valued)):
        return None
    shape = ("--output-format=text", "--msg-template={path}:{line}: {msg_id} {msg} ({symbol})", "--reports=n")
    return Tool(
        "pylint",
        without(map(matcher, _listed(_values(settings, use, "ignore"))), use.covers),
        ("pylint", *use.options, *shape),
        placed_lines,
        statuses=range(32),  # a bit for each kind of message
        needs_types=True,
        blanket=r"^# *pylint: *disable *=|# *pylint: *(?:skip-file|disable-all)",
        options_at=lambda site: [] if _has_installed(site, "pylint") else ["--disable=import-error"],
    )


def _mypy(practice: Practice) -> Tool | None:
    settings = _settings(practice.project, "mypy", "mypy.ini", ".mypy.ini")
    flags = r"--(strict|(dis)?allow|warn|check|ignore|implicit|explicit|namespace|no-(strict|warn|implicit))[\w-]*"
    valued = r"-[pm]|--package|--module|--config-file|--python-version|--exclude|--follow-imports|--\w+-error-code"
    if not (use := practice.use("mypy|hook:mypy", _FILES, settings is not None, flags, valued)):
        return None
    names_its_own = {"files", "packages", "modules", "-p", "-m", "--package", "--module"} & {
        *(settings or ()),
        *(option.partition("=")[0] for option in use.options),
    }
    only_hooks = bool(use.calls) and all(call.is_a_hook for call in use.calls)

    def targets(project: Project, changed: Sequence[str]) -> list[str] | None:
        if use.targets:
            return [f"./{path}" for path in _named(project, use)] or None
        if names_its_own:
            return []
        chosen = filter(use.covers, project.paths) if only_hooks else _product(project)
        return [f"./{path}" for path in _one_for_each_module(sorted(chosen))] or None

    # As the hook does, whose environment lacks the project's packages.
    lenient = ("--ignore-missing-imports", "--scripts-are-modules") if only_hooks else ()
    return Tool(
        "mypy",
        lambda path: matches(rf"{_FILES}$", path),
        ("mypy", *use.options, *lenient, "--no-pretty", "--no-install-types"),
        lines_like(r"(.+?):(\d+)(?::\d+)*: error: (.+)"),
        targets,
        is_whole=True,
        needs_types=True,
        blanket=rf"^# mypy: .*(?:ignore|allow|disable|no[-_]|[Ff]alse)|{_NO_TYPES}",
        options_at=partial(_interpreter_as, "--python-executable"),
        cache_variable="MYPY_CACHE_DIR",
    )


def _pyright(practice: Practice) -> Tool | None:
    is_configured = practice.has(r"pyrightconfig\.json") or _settings(practice.project, "pyright") is not None
    names, valued = "pyright|hook:pyright|action:jakebailey/pyright-action", "-p|--project|--level"
    use = practice.use(names, _FILES, is_configured, valued=valued)
    if not use:
        return None
    return Tool(
        "pyright",
        lambda path: matches(rf"{_FILES}$", path),
        ("pyright", *use.options),
        lines_like(r"\s*(.+?):(\d+):\d+ - (?:error|warning): (.+)"),
        (lambda project, files: [f"./{path}" for path in _named(project, use)]) if use.targets else no_files,
        is_whole=True,
        needs_types=True,
        blanket=rf"^[ \t]*# *pyright: *(?:basic|standard|.*= *(?:false|none|information))|{_NO_TYPES}",
        options_at=partial(_interpreter_as, "--pythonpath"),
    )


def _settings(project: Project, tool: str, *own_files: str) -> dict[str, Any] | None:
    """None if the tool has no file or section."""
    for name in own_files:
        if name in project.paths:
            text = project.read(name)
            return table_of(text) if name.endswith(".toml") else _merged(list(ini_of(text).values()))
    if isinstance(table := value_at(table_of(project.read("pyproject.toml")), f"tool.{tool}"), dict):
        return table
    for name in ("setup.cfg", "tox.ini"):
        sections = ini_of(project.read(name))
        if own := [values for title, values in sections.items() if re.fullmatch(rf"(tool:)?{tool}(\..*)?", title)]:
            return _merged(own)
    return None


def _merged(sections: list[dict[str, str]]) -> dict[str, Any]:
    return {key: value for section in sections for key, value in section.items()}


def _values(settings: dict[str, Any] | None, use: Use, *keys: str) -> list[str]:
    """What the config and the project's call give for these keys."""
    tables = [settings or {}, *(value for value in (settings or {}).values() if isinstance(value, dict))]
    configured = [value for table in tables for key, value in table.items() if key.replace("_", "-") in keys]
    words = [part for option in use.options for part in option.split("=", 1)]
    given = [value for name, value in pairwise(words) if name.removeprefix("--") in keys]
    return [*texts_in(configured), *given]


def _listed(texts: list[str]) -> list[str]:
    return re.findall(r"[^,\s]+", re.sub(r"#.*", "", "\n".join(texts)))


def _named(project: Project, use: Use) -> list[str]:
    """The targets that this tree has, with globs filled in."""
    found = []
    for target in use.targets:
        name = re.sub(r"^\{\w+:(.*)\}$", r"\1", target).removeprefix("./")
        files = sorted(filter(matcher(f"./{name}"), project.paths))
        found += files if "*" in name or not files else [name]
    return found


def _product(project: Project) -> set[str]:
    """The modules and packages at the top, for a type checker that is told of none."""
    code = [path for path in project.paths if matches(rf"{_FILES}$", path) and not _NOT_THE_PRODUCT.fullmatch(path)]
    if any(path.startswith("src/") for path in code):
        return {"src"}
    return {path.partition("/")[0] for path in code if matches(r"^[^/]+(/__init__\.pyi?)?$", path)}


def _one_for_each_module(paths: list[str]) -> list[str]:
    """mypy refuses a module beside its stub."""
    stubs = {path for path in paths if path.endswith(".pyi")}
    return [path for path in paths if f"{path}i" not in stubs]


def _awaits_a_module(complaint: Complaint, project: Project) -> bool:
    """Where an import is sorted to depends on whether the project has that module."""
    modules = re.findall(r"(?m)^(?:from|import) +(\w[\w.]*)", project.read(complaint.path))
    known = {*sys.stdlib_module_names, "pytest"}
    places = [re.escape(module.replace(".", "/")) for module in modules if module.partition(".")[0] not in known]
    return not all(any(matches(rf"(^|/){place}(\.pyi?$|/)", path) for path in project.paths) for place in places)


def _has_installed(site: Site, package: str) -> bool:
    environment = environment_of(site.part, site.places)
    return bool(environment and package in environment.distributions)


def _interpreter_as(option: str, site: Site) -> list[str]:
    """A checker from another environment must still find the project's packages."""
    python = shlex.split(interpreter_for(site))[0]
    return [option, python] if "/" in python else []


def _pinned(practice: Practice, package: str, use: Use) -> Callable[[Site], Pinned] | None:
    """Only for a tool that needs no plug-in. Another version than the project's would have other rules."""
    project = practice.project
    listing = re.compile(r"(uv|poetry|pdm)\.lock|pyproject\.toml|tox\.ini|[\w-]*requirements[\w/-]*\.txt")
    text = "\n".join(map(project.read, sorted(filter(listing.fullmatch, project.paths))))
    versions = [call.version.removeprefix("v") for call in use.calls]
    versions += re.findall(rf'(?<![\w-]){package}(?: *== *|"\nversion = ")([\w.*]+)', text)
    version = next((version for version in versions if re.fullmatch(r"\d+(\.\d+)+", version)), "")
    return partial(aids.pinned, package, version) if version else None
