"""Who can see a file's names, read from the stored links alone."""

import sqlite3
from collections.abc import Callable, Collection
from typing import NamedTuple

import msgspec

_LINKS_TO = """
SELECT target, path, member, alias, kind FROM links WHERE target IN (SELECT value FROM json_each(?))
AND (member IN (SELECT value FROM json_each(?)) OR instr(member, '.'))
"""


class Reach(NamedTuple):
    named: set[tuple[str, str]]  # the files that import one of the names, each with what it calls it
    whole: set[str]  # the files that import, as a whole, a module that has one of the names


def reach(
    db: sqlite3.Connection,
    path: str,
    names: Collection[str],
    listed: Callable[[str, str], Collection[str]] = lambda importer, alias: (),
) -> Reach:
    """Follow some of a file's names through every re-export.

    `listed` gives the names under which an importer passes one on in a later statement, which the links don't show.
    """
    found = Reach(set(), set())
    offers, seen = {path: set(names)}, {(path, name) for name in names}
    while offers:
        passed_on: dict[str, set[str]] = {}
        members = {"", "*", "default"}.union(*offers.values())
        asked = [msgspec.json.encode(list(values)).decode() for values in (offers, members)]
        for target, importer, member, alias, kind in db.execute(_LINKS_TO, asked):
            offered, first = offers[target], member.partition(".")[0]
            if first in offered or (not first and "default" in offered):
                found.named.add((importer, alias))
            elif first in ("", "*", "default"):
                found.whole.add(importer)
            else:
                continue
            # Whatever a Python module imports can be imported from it, and a Rust module's children see it.
            re_exporters = (".py", ".rs", "index.js") if first else ("__init__.py", "index.js")
            passed = set(listed(importer, alias))
            if kind != "import" or importer.endswith(re_exporters):
                passed.update(offered if first == "*" else (alias,))
            for name in passed:
                if (importer, name) not in seen:
                    seen.add((importer, name))
                    passed_on.setdefault(importer, set()).add(name)
        offers = passed_on
    return found
