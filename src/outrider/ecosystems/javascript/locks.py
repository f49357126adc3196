"""The lock files of npm, Yarn and pnpm, as facts."""

import re
from collections.abc import Iterator
from typing import Any

from outrider.ecosystems.lock_facts import Fact, fact, json_table, other_facts, outline, package_facts


def npm_facts(text: str) -> Iterator[Fact]:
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


def yarn_facts(text: str) -> Iterator[Fact]:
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


def pnpm_facts(text: str) -> Iterator[Fact]:
    # `/name/1.0.0_peer:` in version 5, `/name@1.0.0(peer):` in 6, `name@1.0.0:` in 9.
    key = re.compile(r"""['"]?/?((?:@[^@/\s]+/)?[^@/\s]+)[@/](\d[A-Za-z0-9.+-]*)([_(].*?)?['"]?:(?: \{\})?""")
    for row in outline(text):
        if row[0] in ("packages:", "snapshots:") and len(row) > 1 and (head := key.fullmatch(row[1])):
            heading = f"installed with {head[3]}" if head[3] else "listed"
            yield fact(" ".join(row[2:]) or heading, head[1], head[2])
        else:
            yield fact(" ".join(row))
