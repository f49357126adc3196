"""Who can see a file's names, read from the stored links alone."""

import sqlite3
from collections.abc import Collection
from typing import NamedTuple


class Reach(NamedTuple):
    named: set[tuple[str, str]]  # the files that import one of the names, each with what it calls it
    whole: set[str]  # the files that import, as a whole, a module that has one of the names


def reach(db: sqlite3.Connection, path: str, names: Collection[str]) -> Reach:
    """Follow some of a file's names through every re-export."""
    found = Reach(set(), set())
    pending, seen = [(path, frozenset(names))], {(path, name) for name in names}
    while pending:
        place, offered = pending.pop()
        passed_on: dict[str, set[str]] = {}
        for importer, member, alias, kind in db.execute(
            "SELECT path, member, alias, kind FROM links WHERE target = ?", (place,)
        ):
            first = member.partition(".")[0]
            if first in offered:
                taken = {alias}
                found.named.add((importer, alias))
            elif first in ("", "*", "default"):
                taken = set(offered) if first == "*" else {alias}
                found.whole.add(importer)
                if first != "*" and "default" in offered:
                    found.named.add((importer, alias))
            else:
                continue
            # Any name that a Python module imports can be imported from it, and a Rust module's children see it.
            if kind != "import" or importer.endswith((".py", ".pyi", ".rs", "index.js", "index.ts")):
                passed_on.setdefault(importer, set()).update(name for name in taken if (importer, name) not in seen)
        for importer, taken in passed_on.items():
            if taken:
                seen.update((importer, name) for name in taken)
                pending.append((importer, frozenset(taken)))
    return found
