"""JavaScript and TypeScript, with npm, pnpm or Yarn, and Vitest, Jest or Mocha."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from outrider.ecosystems.junit import DAMAGED, report_bytes
from outrider.ecosystems.lock_facts import Fact, fact, json_table, other_facts, outline, package_facts
from outrider.ecosystems.protocol import Detected, Ecosystem, Places, Project, Read, Reporting, TestCall
from outrider.ecosystems.records import Case, Outcome, Part
from outrider.ecosystems.sections import sections

_INSTALLERS = {
    "pnpm-lock.yaml": ("pnpm", "install --frozen-lockfile"),
    "yarn.lock": ("yarn", "install --frozen-lockfile"),
    "package.json": ("npm", "install --no-save --no-audit --no-fund"),
}
_TOOLS = ("npm", "pnpm", "yarn", "npx", "node", "vitest", "jest", "mocha")
_SCRIPT_CALL = re.compile(r"\b(?P<tool>npm|pnpm|yarn) +(?:run +)?(?P<name>[\w:.-]+)( +--(?= |$))?([^;&|]*)$")
_RUNNER_CALL = re.compile(r"(?<![\w.-])(vitest|jest|mocha)(?![\w./-])[^;&|]*$")
_REPORT_OPTIONS = {
    "vitest": "--reporter=default --reporter=json --outputFile.json={json}",
    "jest": "--json --outputFile={json}",
    "mocha": "--reporter=xunit --reporter-option=output={junit}",
}
_PACKAGE_SECTIONS = "scripts jest vitest mocha ava nyc c8 eslintConfig xo husky lint-staged"
_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}


def _npm(text: str) -> Iterator[Fact]:
    data = json_table(text)
    entries = [*data.pop("packages", {}).items(), *_npm_tree(data.pop("dependencies", {}), "")]
    for place, entry in entries:
        within, _, name = place.rpartition("node_modules/")
        usual = {"integrity": None, "resolved": None} if name != place else {}  # so that it shows if one copy has none
        yield from package_facts(name or "(the project)", usual | entry | ({"within": within} if within else {}))
    yield from other_facts(data)


def _npm_tree(entries: dict[str, Any], within: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The first version of the format nests its packages."""
    for name, entry in entries.items():
        place, inner = f"{within}node_modules/{name}", entry.pop("dependencies", {})
        yield place, entry
        yield from _npm_tree(inner, f"{place}/")


def _yarn(text: str) -> Iterator[Fact]:
    """Yarn's first format and its later YAML are laid out alike."""
    rows = list(outline(text))
    versions = {row[0]: row[1].split()[-1].strip('"') for row in rows if _is_yarn_version(row)}
    for row in rows:
        if head := re.match(r'"?(@?[^@\s]+)@', row[0]):
            if not _is_yarn_version(row):
                yield fact(" ".join(row[1:]) or f"asked for as {row[0]}", head[1], versions[row[0]])
        else:
            yield fact(" ".join(row))


def _is_yarn_version(row: list[str]) -> bool:
    return len(row) == 2 and bool(re.fullmatch(r"version:? \S+", row[1]))


def _pnpm(text: str) -> Iterator[Fact]:
    # `/name/1.0.0_peer:` in version 5, `/name@1.0.0(peer):` in 6, `name@1.0.0:` in 9.
    key = re.compile(r"""['"]?/?((?:@[^@/\s]+/)?[^@/\s]+)[@/](\d[A-Za-z0-9.+-]*)([_(].*?)?['"]?:(?: \{\})?""")
    for row in outline(text):
        if row[0] in ("packages:", "snapshots:") and len(row) > 1 and (head := key.fullmatch(row[1])):
            heading = f"installed with {head[3]}" if head[3] else "listed"
            yield fact(" ".join(row[2:]) or heading, head[1], head[2])
        else:
            yield fact(" ".join(row))


class JavaScript(Ecosystem):
    manifests = ("package.json",)
    build_files = r"package\.json|pnpm-workspace\.yaml|\.pnpmfile\.[cm]js|binding\.gyp"
    lock_files = {"package-lock.json": _npm, "npm-shrinkwrap.json": _npm, "pnpm-lock.yaml": _pnpm, "yarn.lock": _yarn}

    test_configuration = (
        r"(jest|vitest?|ava|karma|playwright)\.(config|conf|workspace|setup)\.[^/]+|setuptests\.\w+"
        r"|\.(mocharc|nycrc|c8rc)[^/]*|\.(npm|yarn)rc(\.yml)?|node_modules(/.*)?"
    )
    lint_configuration = r"\.eslint(rc|ignore)[^/]*|eslint\.config\.\w+|biome\.jsonc?"
    guarded_parts = {"package.json": sections(lambda text: json.loads(text or "{}"), _PACKAGE_SECTIONS)}
    asks_if_tested = r"JEST_WORKER_ID|env\.VITEST"

    languages = ("javascript", "typescript", "tsx")
    inline_test = r"if \(import\.meta\.vitest\)"

    installed = ("node_modules",)
    caches = {
        "npm_config_cache": "npm",
        "npm_config_store_dir": "pnpm",
        "pnpm_config_store_dir": "pnpm",
        "YARN_CACHE_FOLDER": "yarn",
    }
    stores = {"COREPACK_HOME": "corepack", "PNPM_HOME": "pnpm-home", "YARN_GLOBAL_FOLDER": "yarn-home"}

    def detect(self, project: Project) -> Detected | None:
        if "package.json" not in project.paths:
            return None
        tool, install = next(installer for name, installer in _INSTALLERS.items() if name in project.paths)
        script = _script(project.read, "test")
        test = f"{tool} test" if script and "no test specified" not in script else ""
        if not re.search(r'(?i)dependencies"|"workspaces"', project.read("package.json")):
            return Detected(Part("", test))
        return Detected(Part(f"{tool} {install}", test), _TOOLS, installs=("node_modules", ".pnp.cjs"))

    def other_checks(self, project: Project) -> list[Part]:
        return [Part("", f"npm run {name}") for name in ("check", "validate") if _script(project.read, name)]

    def variables(self, places: Places, given: Mapping[str, str]) -> dict[str, str]:
        found = {"PATH": os.pathsep.join([str(places.worktree / "node_modules/.bin"), given.get("PATH", os.defpath)])}
        if folders := places.in_the_worktree(given.get("NODE_PATH", "")):
            found["NODE_PATH"] = os.pathsep.join(map(str, folders))
        return found

    def offline_variables(self, packages: Path) -> dict[str, str]:
        """npm and pnpm can make do with a cache that they only read."""
        switches = {"npm_config_offline": "true", "pnpm_config_offline": "true", "YARN_ENABLE_OFFLINE_MODE": "1"}
        return switches | {"XDG_CACHE_HOME": str(packages), "npm_config_cache": str(packages / "npm")}

    def ask_for_report(self, call: TestCall) -> Reporting:
        command, script_call = call.command, _SCRIPT_CALL.search(call.command)
        script = _script(call.project.read, script_call["name"]) if script_call else ""
        if not (runner := _RUNNER_CALL.search(command) or _RUNNER_CALL.search(script)):
            return Reporting(command)
        if script_call and script_call["tool"] == "npm" and not re.search(r" --( |$)", script_call[0]):
            command += " --"
        json_file = call.scratch / "jest.json"
        files = {"json": shlex.quote(str(json_file)), "junit": shlex.quote(str(call.junit_file))}
        options = _REPORT_OPTIONS[runner[1]].format(**files)
        return Reporting(f"{command} {options}", cases=lambda printed_lines: jest_cases(json_file))


def jest_cases(path: Path) -> list[Case]:
    """Vitest writes the same JSON."""
    with suppress(*DAMAGED):
        found = []
        for file in json.loads(report_bytes(path))["testResults"]:
            tests = file["assertionResults"]
            for test in tests:
                name = " > ".join(filter(None, [*test["ancestorTitles"], test["title"]]))
                message = "\n".join(test.get("failureMessages") or ())
                found.append(Case(f"{file['name']}::{name}", _OUTCOMES.get(test["status"], "skipped"), message))
            if file["status"] == "failed" and all(test["status"] != "failed" for test in tests):
                found.append(Case(str(file["name"]), "broken", str(file.get("message", ""))))
        return found
    return []


def _script(read: Read, name: str) -> str:
    try:
        return str(json.loads(read("package.json"))["scripts"][name])
    except (ValueError, LookupError, TypeError):
        return ""
