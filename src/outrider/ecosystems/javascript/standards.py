"""The linters, formatters and type checker of JavaScript and TypeScript."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from outrider.ecosystems.javascript.packages import Package
from outrider.ecosystems.practice import Practice, matches
from outrider.ecosystems.protocol import Project
from outrider.ecosystems.standards import Complaint, Tool, files_like, lines_like, no_files, placed_lines

PRETTIER_CONFIG = r"\.prettierrc(\.\w+)?|prettier\.config\.\w+"

_CODE = r"\.[cm]?[jt]sx?"
_COMPONENTS = r"\.(vue|svelte|astro)"
_ESLINT_OFF = r"/\*\s*eslint-disable(?!-)|/\*\s*eslint\s[^*]*:\s*\[?\s*(?:0|[\"']?off)"
# Rules that look into the imported module.
_ABOUT_IMPORTS = r"\((import(-x)?/|(n|node)/no-missing-|@typescript-eslint/(no-unsafe-|await-|restrict-))"
_STRICTNESS = re.compile(
    r'"(extends|files|include|exclude|references|checkJs|allow[UJ]\w+|strict\w*|no(?!Emit)[A-Z]\w+)"'
    r"\s*:\s*(\[[^\]]*\]|[^,}\n]*)"
)


def tools(practice: Practice) -> Iterator[Tool]:
    package = Package.at("", practice.project.read)
    described = [describe(practice, package) for describe in (_eslint, _xo, _standard, _prettier, _tsc)]
    for tool in (*filter(None, described), *_biome(practice)):
        yield tool._replace(homes=("node_modules/.bin",), blinded_by=r"\.(git)?ignore|\.editorconfig")


def strictness_of(tsconfig: str) -> dict[str, Any]:
    """What decides which files the compiler checks, and how closely. The file may have comments."""
    found: dict[str, list[str]] = {}
    for key, value in _STRICTNESS.findall(re.sub(r'("(?:[^"\\]|\\.)*")|//.*|(?s:/\*.*?\*/)', r"\1", tsconfig)):
        found.setdefault(key, []).append("".join(value.split()))
    return found


def _eslint(practice: Practice, package: Package) -> Tool | None:
    is_flat = practice.has(r"eslint\.config\.\w+")
    is_configured = is_flat or practice.has(r"\.eslintrc(\.\w+)?") or "eslintConfig" in package.fields
    # With the old kind of config it reads any file that it is given, also one for which it has no parser.
    reads_more = is_flat or any(matches(r"typescript-eslint|vue|svelte|next", name) for name in package.dependencies)
    files = f"{_CODE}|{_COMPONENTS}" if reads_more else r"\.[cm]?jsx?"
    valued = "-c|--config|--ignore-path|--ignore-pattern|--rule|--rulesdir|--plugin|--env|--parser"
    if not (use := practice.use("eslint|hook:eslint", files, is_configured, "--quiet", valued)):
        return None
    command = ("eslint", *use.options, "--format=json")
    return Tool("eslint", use.covers, command, _eslint_report, is_premature=_is_about_imports, blanket=_ESLINT_OFF)


def _xo(practice: Practice, package: Package) -> Tool | None:
    is_configured = "xo" in package.fields or practice.has(r"xo\.config\.\w+|\.xo-config(\.\w+)?")
    if not (use := practice.use("xo", _CODE, is_configured, r"--(space|prettier|no-semicolon)(=\w+)?", "--ignore")):
        return None
    command = ("xo", *use.options, "--reporter=json")
    return Tool("xo", use.covers, command, _eslint_report, is_premature=_is_about_imports, blanket=_ESLINT_OFF)


def _standard(practice: Practice, package: Package) -> Tool | None:
    if "standard" not in package.dependencies:
        return None
    use = practice.use("standard", r"\.[cm]?jsx?", "standard" in package.fields, valued="--env|--global|--parser")
    return use and Tool("standard", use.covers, ("standard", *use.options), placed_lines, blanket=_ESLINT_OFF)


def _prettier(practice: Practice, package: Package) -> Tool | None:
    names = "prettier|hook:prettier"
    # A config alone does not say that it is meant for more than code.
    files = rf"{_CODE}|\.(vue|json|md|ya?ml|s?css|less|html)" if practice.calls(names) else _CODE
    flags = r"--(no-semi|(jsx-)?single-quote|use-tabs|no-bracket-spacing|bracket-same-line|no-config)"
    valued = r"--(config|ignore-path|plugin|(print|tab)-width|prose-wrap|trailing-comma|arrow-parens|end-of-line)"
    is_configured = practice.has(PRETTIER_CONFIG) or "prettier" in package.fields
    if not (use := practice.use(names, files, is_configured, flags, valued)):
        return None
    start, read = ("prettier", *use.options, "--ignore-unknown"), files_like(r"\[warn\] (.+\.\w+)")
    blanket = r"^[ \t]*(?:/?\*+|#|<!--) *@no(?:format|prettier)\b"
    return Tool("prettier", use.covers, (*start, "--check"), read, mend=(*start, "--write"), blanket=blanket)


def _biome(practice: Practice) -> Iterator[Tool]:
    both = "biome check|biome ci|hook:biome-check|hook:biome-ci"
    lint, layout = f"biome lint|hook:biome-lint|{both}", f"biome format|hook:biome-format|{both}"
    is_configured = practice.has(r"biome\.jsonc?") and not practice.calls(f"{lint}|{layout}")
    files, lenient = rf"{_CODE}|\.(jsonc?|css)", ("--no-errors-on-unmatched", "--files-ignore-unknown=true")
    reporting, blanket = (*lenient, "--reporter=github", "--max-diagnostics=none"), r"biome-ignore-(?:all|start)\b"
    if use := practice.use(lint, files, is_configured, valued="--config-path"):
        command = ("biome", "lint", *use.options, *reporting)
        yield Tool("biome lint", use.covers, command, _biome_report, blanket=blanket)
    if use := practice.use(layout, files, is_configured and not practice.has(PRETTIER_CONFIG), valued="--config-path"):
        start, read = ("biome", "format", *use.options), files_like(r"::error title=format,file=(.+?),line=.*")
        mend = (*start, "--write")
        yield Tool("biome format", use.covers, (*start, *reporting), read, mend=mend, blanket=blanket)


def _tsc(practice: Practice, package: Package) -> Tool | None:
    project = practice.project
    depends_on_it = any("typescript" in Package.at("", read).dependencies for read in (project.read, *project.above))
    is_configured = depends_on_it and "tsconfig.json" in project.paths
    use = practice.use("tsc", _CODE, is_configured, "--strict|--skipLibCheck", "-p|--project")
    has_a_project = use and any(option.startswith(("-p", "--project")) for option in use.options)
    if not use or not (has_a_project or "tsconfig.json" in project.paths):
        return None
    settings = project.read("tsconfig.json")
    only_refers = not has_a_project and matches(r'"files"\s*:\s*\[\s*\]', settings) and '"include"' not in settings
    files = _CODE if matches(r'"(check|allow)Js"\s*:\s*true', settings) else r"\.[cm]?tsx?"
    return Tool(
        "tsc",
        lambda path: matches(rf"{files}$", path),
        ("tsc", *use.options, "--noEmit", "--pretty", "false"),
        lines_like(r"(.+?)\((\d+),\d+\): error (TS\d+: .*)"),
        no_files,
        statuses=(0, 1, 2),
        is_whole=True,
        needs_types=True,
        blanket=r"^[ \t]*(?://+|/\*+)\s*@ts-nocheck",
        why_not_run="its config only refers to other projects, which would have to be built" if only_refers else "",
    )


def _is_about_imports(complaint: Complaint, project: Project) -> bool:
    return matches(_ABOUT_IMPORTS, complaint.message)


def _eslint_report(output: str) -> Iterator[Complaint]:
    """A message with no line only says that a file is ignored."""
    for line in output.split("\n"):
        with suppress(ValueError, TypeError, KeyError):
            for file in json.loads(line) if line.startswith("[{") else ():
                for said in (said for said in file["messages"] if said.get("line")):
                    yield Complaint(file["filePath"], said["line"], f"{said['message']} ({said.get('ruleId')})")


def _biome_report(output: str) -> Iterator[Complaint]:
    for rule, path, line, message in re.findall(
        r"(?m)^::(?:error|warning) title=(.*?),file=(.+?),line=(\d+),.*?::(.*)", output
    ):
        yield Complaint(unquote(path), int(line), f"{unquote(message)} ({rule})")
