"""Ruby: Bundler or the installed gems, and RSpec, Minitest or test-unit."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from outrider.ecosystems.case_lines import NEVER_STARTED
from outrider.ecosystems.hunting import Reordering, with_seeds
from outrider.ecosystems.lock_facts import Fact, fact, outline
from outrider.ecosystems.practice import Practice
from outrider.ecosystems.protocol import Detected, Ecosystem, Places, Project, Reporting, Site, TestCall
from outrider.ecosystems.ruby import commands, reports, standards
from outrider.ecosystems.standards import Tool

_STEERING = re.compile(r"\b(?:config\.|RSpec\.configure|Minitest\.|SimpleCov\b|at_exit\b|exit\b|prepend\b)")
_MISSING_NAME = re.compile(r"(?:NameError|LoadError): |NoMethodError: undefined method \S+ for (?!nil\b)")
_FRAME = re.compile(r"(?m)^  from (?!/|<internal:)(?:\./)?(.+?):\d+")


def _gemfile(text: str) -> Iterator[Fact]:
    source: list[str] = []  # a section's first lines say where its gems come from
    for row in outline(text):
        if row[1:2] == ["specs:"] and len(row) > 2:
            name, version = row[2].split()
            yield fact(" ".join(row[3:]) or f"from {' '.join(source)}", name, version.strip("()"))
        elif row[0] == "CHECKSUMS" and len(row) == 2:
            name, version, *checksums = row[1].split()
            yield fact(" ".join(checksums) or "no checksum", name, version.strip("()"))
        else:
            if len(row) == 1:
                source = []
            if row[-1] != "specs:":
                source.append(row[-1])
            yield fact(" ".join(row))


def _helpers_settings(text: str) -> dict[str, Any]:
    """All that acts on tests which do not ask for it. Plain helpers are test code."""
    lines = [line for line in map(str.strip, text.split("\n")) if _STEERING.search(line) and not line.startswith("#")]
    return {"the runner's settings or hooks": lines} if lines else {}


class Ruby(Ecosystem):
    manifests, other_marks = ("Gemfile",), ("Rakefile", ".rspec")
    code_files = r"[^/]*\.rb"
    traps = {"ruby": 'raise NotImplementedError, "FIRST" + "SECOND" if ARMED > 0'}  # a bare `rescue` lets it through
    failures = {"ruby": 'raise "expected OTHER, got ONE" if ONE != OTHER'}
    runner_call = r"\b(rspec|ruby)\b|\b(rake|rails) (test|spec)$"
    coverage_floor = r"\bminimum_coverage"
    stand_ins = (r"\b(?:receive|stubs?|expects|define_singleton_method)[( ]:(\w+[?!]?)",)
    build_files = r"gemfile|[^/]+\.gemspec|extconf\.rb"
    lock_files = {"Gemfile.lock": _gemfile}

    test_configuration = (
        r"\.rspec(-local|_parallel)?|rakefile(\.rb)?|rakelib/.*|\.simplecov|\.test-unit|\.bundle/.*"
        r"|minitest/[^/]+_plugin\.rb|^(lib/|test/|spec/)?(minitest|rspec)(/autorun|/core)?\.rb"
    )
    lint_configuration = r"\.(rubocop[^/]*|standard)\.yml"
    guarded_parts = dict.fromkeys(("spec_helper.rb", "rails_helper.rb", "test_helper.rb"), _helpers_settings)
    asks_if_tested = r"defined\?[( ]*(?:::)?(?:RSpec|Mini[tT]est|Test::Unit)\b"

    languages = ("ruby",)

    installed = ("Gemfile.lock",)  # where git does not track it
    litter = (".rspec_status", "**/coverage/.resultset.json*", "**/coverage/.last_run.json")
    caches = {"BUNDLE_USER_HOME": "bundler"}
    withheld_variables = r"BUNDLE_(PATH|GEMFILE)"

    def detect(self, project: Project) -> Detected | None:
        return commands.detect(project)

    def standards(self, practice: Practice) -> Iterable[Tool]:
        return standards.tools(practice)

    def variables(self, places: Places, given: Mapping[str, str]) -> dict[str, str]:
        """The user's gems serve, and those that are missing go to a folder of Outrider's."""
        users = [given[name] for name in ("GEM_HOME", "GEM_PATH") if given.get(name)]
        own = str(places.packages / "gems")
        # An empty last entry stands for the usual folders.
        found = {"GEM_HOME": own, "GEM_PATH": os.pathsep.join([own, *users, ""])}
        if folders := places.in_the_worktree(given.get("RUBYLIB", "")):
            found["RUBYLIB"] = os.pathsep.join(map(str, folders))
        return found | {"DISABLE_SPRING": "1"}  # it would keep an earlier tree's code loaded

    def ask_for_report(self, call: TestCall) -> Reporting:
        return reports.ask_for_report(call)

    def never_started(self, failure: str) -> bool:
        return failure.startswith(NEVER_STARTED)

    def file_lacking_a_name(self, failure: str) -> str:
        """The first frame in the project says where the error was raised."""
        frame = _MISSING_NAME.match(failure) and _FRAME.search(failure)
        return frame[1] if frame else ""

    def reordering(self, site: Site) -> Reordering | None:
        return with_seeds(site.part.test, r"(?<![\w./-])rspec(?![\w./:-])", "--order rand:{seed}")
