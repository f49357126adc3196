"""PHP: Composer and PHPUnit."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from outrider.ecosystems.lock_facts import Fact, json_table, other_facts, package_facts
from outrider.ecosystems.php import commands, reports, standards
from outrider.ecosystems.practice import Practice
from outrider.ecosystems.protocol import Detected, Ecosystem, Places, Project, Reporting, TestCall
from outrider.ecosystems.sections import sections
from outrider.ecosystems.standards import Tool

_COMPOSER_SECTIONS = "scripts autoload-dev.files config.allow-plugins config.bin-dir config.vendor-dir"
_MISSING_NAME = re.compile(
    r"""(?m)^Error: (?:Call to undefined (?:function|method) |Undefined constant |\w+ ["'].*["'] not found).*"""
    r"\s+^(.+):\d+$"
)


def _composer(text: str) -> Iterator[Fact]:
    data = json_table(text)
    for section in ("packages", "packages-dev"):
        for entry in data.pop(section, []):
            yield from package_facts(entry["name"], entry | {"in section": section})
    yield from other_facts(data)


class Php(Ecosystem):
    manifests, other_marks = ("composer.json",), commands.CONFIGURATIONS
    code_files = r"[^/]*\.php"
    traps = {"php": 'if (ARMED) throw new \\Error("FIRST" . "SECOND");'}
    failures = {"php": "$this->assertSame(ONE, OTHER);"}
    runner_call = r"\bphpunit\b"
    stand_ins = (r"""->(?:method|shouldReceive)\(["'](\w+)""",)
    build_files = r"composer\.json"
    lock_files = {"composer.lock": _composer}

    test_configuration = (
        r"phpunit[^/]*\.xml(\.dist)?|tests?/bootstrap\.php|vendor/(autoload\.php|(bin|composer|phpunit)/.*)"
    )
    lint_configuration = r"(phpstan[^/]*\.neon|(psalm|\.?phpcs)[^/]*\.xml)(\.dist)?|\.php-cs-fixer[^/]*\.php"
    guarded_parts = {"composer.json": sections(lambda text: json.loads(text or "{}"), _COMPOSER_SECTIONS)}
    asks_if_tested = r"PHPUNIT_COMPOSER_INSTALL|__PHPUNIT_\w+|class_exists\(\W*PHPUnit\b"

    languages = ("php",)

    installed = ("composer.lock",)  # where git does not track it
    litter = (".phpunit.result.cache", ".phpunit.cache/")
    caches = {"COMPOSER_CACHE_DIR": "composer"}

    def detect(self, project: Project) -> Detected | None:
        return commands.detect(project)

    def standards(self, practice: Practice) -> Iterable[Tool]:
        return standards.tools(practice)

    def variables(self, places: Places, given: Mapping[str, str]) -> dict[str, str]:
        return {"COMPOSER_NO_INTERACTION": "1", "COMPOSER_PROCESS_TIMEOUT": "0"}

    def offline_variables(self, packages: Path) -> dict[str, str]:
        return {"COMPOSER_DISABLE_NETWORK": "1"}

    def ask_for_report(self, call: TestCall) -> Reporting:
        return reports.ask_for_report(call)

    def file_lacking_a_name(self, failure: str) -> str:
        """The first line of the stack says where the error was thrown."""
        return found[1] if (found := _MISSING_NAME.search(failure)) else ""
