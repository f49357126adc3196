"""JavaScript and TypeScript: npm, pnpm or Yarn, and `node --test`, Jest, Vitest, Mocha, AVA, tap or tape."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from outrider.ecosystems.case_lines import NEVER_STARTED
from outrider.ecosystems.hunting import Examples, Explorer, Release, Reordering, TypeChecker, Upgrade
from outrider.ecosystems.javascript import (
    aids,
    commands,
    doc_examples,
    locks,
    managers,
    ordering,
    releasing,
    reports,
    standards,
    upgrading,
)
from outrider.ecosystems.practice import Practice
from outrider.ecosystems.protocol import Detected, Ecosystem, Places, Project, Reporting, Site, TestCall
from outrider.ecosystems.records import Part
from outrider.ecosystems.sections import sections
from outrider.ecosystems.standards import Tool

_PACKAGE_SECTIONS = (
    "scripts jest vitest mocha ava tap nyc c8 nx wireit eslintConfig eslintIgnore xo standard prettier husky "
    "lint-staged"
)
_SWITCHES = {
    # A task runner's cache must never stand in for a run, and it must pass on the variables that ask for a report.
    "TURBO_FORCE": "true",
    "TURBO_ENV_MODE": "loose",
    "TURBO_DAEMON": "false",
    "TURBO_TELEMETRY_DISABLED": "1",
    "NX_SKIP_NX_CACHE": "true",
    "NX_DAEMON": "false",
    "NX_NO_CLOUD": "true",
    "WIREIT_CACHE": "none",
    # Git's hooks are the user's, and can't be written from a worktree.
    "HUSKY": "0",
    "SKIP_INSTALL_SIMPLE_GIT_HOOKS": "1",
    # Else a package manager would change package.json, or install again before a script.
    "COREPACK_ENABLE_AUTO_PIN": "0",
    "pnpm_config_verify_deps_before_run": "false",
    "npm_config_update_notifier": "false",
    "YARN_ENABLE_TELEMETRY": "0",
}
_MISSING_NAME = re.compile(
    r"(?m)^(?:ReferenceError\b.* is not defined|(?:\w*Error\b.*: )?Cannot find (?:module|package) "
    r"|SyntaxError\b.* does not provide an export named "
    # An import that is not there. Compilers write its call as `(0, module.name)()`.
    r"|TypeError: (?:[\w$]+|\(0 ?, [\w$.]+\)|__vi\w+_import_\d+__\.[\w$]+) is not a (?:function|constructor))"
)
_FRAME = re.compile(r"(?m)^\s+at (?:.*? \()?(?:file://)?(?!node:|.*node_modules/)([^()\n]+?):\d+:\d+\)?$")


class JavaScript(Ecosystem):
    manifests = ("package.json",)
    code_files = r"[^/]*\.[cm]?[jt]sx?"
    build_files = r"package\.json|pnpm-workspace\.yaml|\.pnpmfile\.[cm]js|binding\.gyp|patches/[^/]+\.patch"
    lock_files = {
        "package-lock.json": locks.npm_facts,
        "npm-shrinkwrap.json": locks.npm_facts,
        "pnpm-lock.yaml": locks.pnpm_facts,
        "yarn.lock": locks.yarn_facts,
    }

    test_configuration = (
        r"(jest|vitest?|ava|karma|playwright|nyc|craco)(\.[\w-]+)?\.(config|conf|workspace|projects|setup)\.[^/]+"
        r"|setuptests\.\w+|jest[.-]preset\.\w+|\.(mocharc|nycrc|c8rc|taprc)[^/]*|mocha\.opts|node\.config\.json"
        r"|(turbo|nx|lerna)\.jsonc?|\.(npm|yarn)rc(\.yml)?|\.pnp\.[^/]+|\.yarn/(releases|plugins)/.*"
        rf"|(node_modules|{re.escape(managers.FOLDER)})(/.*)?"
    )
    lint_configuration = (
        r"\.eslint(rc|ignore)[^/]*|(eslint|xo)\.config\.\w+|biome\.jsonc?|\.oxlintrc\.jsonc?|eslint-suppressions\.json"
        rf"|\.xo-config[^/]*|\.prettierignore|{standards.PRETTIER_CONFIG}"
    )
    guarded_parts = {
        "package.json": sections(lambda text: json.loads(text or "{}"), _PACKAGE_SECTIONS),
        "project.json": sections(lambda text: json.loads(text or "{}"), "targets"),  # of Nx
        "tsconfig*.json": standards.strictness_of,
    }
    asks_if_tested = r"JEST_WORKER_ID|env\.VITEST|NODE_TEST_CONTEXT|MOCHA_WORKER_ID"

    languages = ("javascript", "typescript", "tsx")
    inline_test = r"if \(import\.meta\.vitest\)"

    traps = dict.fromkeys(languages, 'if (Number("ARMED")) throw new Error("FIRST" + "SECOND");')
    failures = dict.fromkeys(languages, 'if (Number("ONE") !== OTHER) throw new Error("expected ONE to be OTHER");')
    set_up_by_tests = r"(process|global|globalThis|window|chai|test)\."
    coverage_floor = r"coverageThreshold|check-?[cC]overage|\bthresholds\b|--100\b"
    stand_ins = (
        r"""\b(?:(?:vi|jest)\.(?:mock|doMock|unstable_mockModule)|mock\.module)\(\s*(?:import\()?["'`]([^"'`]+)""",
        r"""\b(?:spyOn|stub|replace|replaceProperty|mock\.method)\(\s*[^,\n]+,\s*["'`]([\w$]+)["'`]""",
    )

    # pnpm and Yarn write a lock file also where git tracks none.
    installed = ("node_modules", managers.FOLDER, ".yarn", ".pnp.*", "pnpm-lock.yaml", "yarn.lock")
    litter = (".turbo/", ".nx/", ".nyc_output/", ".tap/", ".eslintcache", "*.tsbuildinfo", "**/coverage/tmp/")
    caches = {
        "npm_config_cache": "npm",
        "TURBO_CACHE_DIR": "turbo",  # else it is the one in the user's checkout
    }
    stores = {"COREPACK_HOME": "corepack", "PNPM_HOME": "pnpm-home", "YARN_GLOBAL_FOLDER": "yarn-home"}
    withheld_variables = r"YARN_CACHE_FOLDER"

    def detect(self, project: Project) -> Detected | None:
        return commands.detect(project)

    def other_checks(self, project: Project) -> list[Part]:
        return commands.other_checks(project)

    def missing_runner(self, command: str, checkout: Path) -> str:
        return commands.missing_runner(command, checkout)

    def standards(self, practice: Practice) -> Iterable[Tool]:
        return standards.tools(practice)

    def variables(self, places: Places, given: Mapping[str, str]) -> dict[str, str]:
        folders = dict.fromkeys([*(places.worktree / part.folder for part in places.parts), places.worktree])
        programs = [
            str(folder / name)
            for folder in folders
            if (folder / "package.json").is_file()
            for name in (f"{managers.FOLDER}/bin", "node_modules/.bin")
        ]
        found = {"PATH": os.pathsep.join([*programs, given.get("PATH", os.defpath)])}
        if searched := places.in_the_worktree(given.get("NODE_PATH", "")):
            found["NODE_PATH"] = os.pathsep.join(map(str, searched))
        found["pnpm_config_store_dir"] = str(places.packages / "pnpm")
        if any("pnpm" in part.setup for part in places.parts):  # before version 11 it reads this, of which npm warns
            found["npm_config_store_dir"] = found["pnpm_config_store_dir"]
        return found | _SWITCHES | {reports.JEST_CACHE: str(places.builds / "jest")}

    def offline_variables(self, packages: Path) -> dict[str, str]:
        """npm and pnpm can make do with a cache that they only read."""
        switches = {"npm_config_offline": "true", "pnpm_config_offline": "true", "YARN_ENABLE_OFFLINE_MODE": "1"}
        return switches | {"XDG_CACHE_HOME": str(packages), "npm_config_cache": str(packages / "npm")}

    def only_runs_tests(self, command: str, project: Project) -> bool:
        return commands.only_runs_tests(command, project)

    def ask_for_report(self, call: TestCall) -> Reporting:
        return reports.ask_for_report(call)

    def never_started(self, failure: str) -> bool:
        return failure.startswith(NEVER_STARTED)

    def file_lacking_a_name(self, failure: str) -> str:
        """The first frame of a stack says where the error was thrown."""
        missing = _MISSING_NAME.search(failure)
        frame = missing and _FRAME.search(failure, missing.end())
        return frame[1] if frame else ""

    def explorer(self, site: Site) -> Explorer | None:
        return aids.fast_check(site)

    def type_checker(self, site: Site) -> TypeChecker | None:
        return aids.tsc(site)

    def release(self, site: Site) -> Release | None:
        return releasing.release(site)

    def upgrade(self, site: Site) -> Upgrade | None:
        return upgrading.upgrade(site)

    def examples(self, site: Site) -> Examples | None:
        return doc_examples.examples(site)

    def reordering(self, site: Site) -> Reordering | None:
        return ordering.reordering(site)
