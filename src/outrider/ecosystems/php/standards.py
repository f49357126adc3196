"""PHPStan, PHP_CodeSniffer and PHP CS Fixer."""

import re
from collections.abc import Iterator

from outrider.base.globs import matcher
from outrider.ecosystems.practice import Practice
from outrider.ecosystems.standards import Tool, diffs, lines_like, placed_lines

_FILES, _HOMES = r"\.php", ("vendor/bin",)
_RULESETS = (".phpcs.xml", "phpcs.xml", ".phpcs.xml.dist", "phpcs.xml.dist")


def tools(practice: Practice) -> Iterator[Tool]:
    return (tool._replace(homes=_HOMES) for tool in (_phpstan(practice), _phpcs(practice), _fixer(practice)) if tool)


def _phpstan(practice: Practice) -> Tool | None:
    is_configured = practice.has(r"phpstan(\.dist)?\.neon(\.dist)?")
    if not (use := practice.use("phpstan", _FILES, is_configured, valued="-[cl]|--configuration|--level")):
        return None
    targets = [f"./{target}" for target in use.targets]
    return Tool(
        "phpstan",
        lambda path: path.endswith(".php"),
        ("phpstan", "analyse", *use.options, "--no-progress", "--error-format=raw", "--memory-limit=-1"),
        lines_like(r"(.+?\.php)(?: \(.*?\))?:(\d+):(.+)"),
        lambda project, files: targets,
        is_whole=True,
        needs_types=True,
    )


def _phpcs(practice: Practice) -> Tool | None:
    ruleset = next(filter(None, map(practice.project.read, _RULESETS)), "")
    if not (use := practice.use("phpcs", _FILES, bool(ruleset), "-n", "--standard|--ignore|--exclude")):
        return None
    # Files on the command line come in place of those that the ruleset names.
    named = [matcher(f"./{place}") for place in re.findall(r"<file>\s*(.+?)\s*</file>", ruleset)]
    return Tool(
        "phpcs",
        lambda path: use.covers(path) and (not named or any(takes(path) for takes in named)),
        ("phpcs", *use.options, "-q", "--report=emacs"),
        placed_lines,
        statuses=(0, 1, 2, 3),
        blanket=r"phpcs:(?:ignoreFile|disable)|@codingStandardsIgnore(?:File|Start)",
    )


def _fixer(practice: Practice) -> Tool | None:
    has_config = practice.has(r"\.php-cs-fixer(\.dist)?\.php")
    if not (use := practice.use("php-cs-fixer", _FILES, has_config, valued="--config|--rules|--allow-risky")):
        return None
    mend = ("php-cs-fixer", "fix", *use.options, *(["--path-mode=intersection"] if has_config else []))
    command = (*mend, "--dry-run", "--diff", "--using-cache=no")
    return Tool("php-cs-fixer", use.covers, command, diffs, statuses=(0, 8), mend=mend)
