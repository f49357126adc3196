"""Resolved imports, stored for each work tree. A link's target is a file or a unit."""

import sqlite3
from pathlib import Path

import msgspec

from outrider.index.facts import Import

SCHEMA = """
CREATE TABLE links (
    path TEXT, position INTEGER, target TEXT, member TEXT, alias TEXT, kind TEXT, PRIMARY KEY (path, position)
) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target, member, alias, kind);
CREATE TABLE units (path TEXT PRIMARY KEY, unit TEXT) WITHOUT ROWID;
CREATE INDEX units_by_name ON units (unit);
CREATE TABLE manifests (path TEXT PRIMARY KEY) WITHOUT ROWID;
"""


def update_links(db: sqlite3.Connection, root: Path, changed: set[str], reshaped: bool) -> None:
    """Resolve the imports of the `changed` files, or of all if a change can reach further."""
    from outrider.index.imports.project import Project
    from outrider.index.imports.table import resolvers

    select = "SELECT path, language, imports FROM files WHERE language != ''"
    if reshaped or any(path in changed for (path,) in db.execute("SELECT path FROM manifests").fetchall()):
        for table in ("links", "units", "manifests"):
            db.execute(f"DELETE FROM {table}")
        files = db.execute(f"{select} ORDER BY path").fetchall()
    else:
        for table in ("links", "units"):
            db.executemany(f"DELETE FROM {table} WHERE path = ?", [(path,) for path in changed])
        files = [row for path in changed for row in db.execute(f"{select} AND path = ?", (path,))]

    project = Project(db, root)
    by_language = resolvers(project)
    decode = msgspec.msgpack.Decoder(tuple[Import, ...]).decode
    links, units = [], []
    for path, language, encoded in files:
        if not (resolver := by_language.get(language)):
            continue
        if unit := resolver.unit(path):
            units.append((path, unit))
        imports = decode(encoded)
        for position, (statement, target) in enumerate(zip(imports, resolver.resolve_all(path, imports), strict=True)):
            if target:
                links.append(
                    (path, position, target.place, target.member, statement.alias or target.alias, statement.kind)
                )
    db.executemany("INSERT INTO links VALUES (?, ?, ?, ?, ?, ?)", links)
    db.executemany("INSERT INTO units VALUES (?, ?)", units)
    db.executemany("INSERT OR IGNORE INTO manifests VALUES (?)", [(path,) for path in project.manifests_read])
