import json
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from outrider.index.facts import Import
from outrider.index.imports.project import Project
from outrider.index.imports.table import resolvers
from outrider.index.store import read_index
from outrider.index.units import is_unit
from support import Repo

VERSIONS = {
    "a/__init__.py": ["", "from .b import f\n"],
    "a/b.py": ["import c\n", "from . import b\nimport a.c\n"],
    "a/c.py": ["import a.b\n"],
    "web/x.ts": ['import "@/y";\nimport "lib";\n', 'import "./y.js";\n'],
    "web/y.ts": [""],
    "lib/y.ts": [""],
    "lib/package.json": ['{"name": "lib", "main": "y.js"}', '{"name": "other"}'],
    "tsconfig.json": ['{"extends": "./base.json"}', "{"],
    "base.json": [json.dumps({"compilerOptions": {"paths": {"@/*": [f"{each}/*"]}}}) for each in ("web", "lib")],
    "go.mod": ["module m\n", "module n\n"],
    "main.go": ['package main\nimport "m/p"\n'],
    "p/p.go": ["package p\n", "package q\n"],
    "Cargo.toml": ['[package]\nname = "k"\n', '[package]\nname = "j"\n'],
    "src/lib.rs": ["mod m;\n", ""],
    "src/m.rs": ["use crate::X;\nuse k::m::Y;\n"],
    "A.java": ["package a;\nimport b.B;\n"],
    "B.java": ["package b;\n", "package c;\nimport a.*;\n"],
    "x.c": ['#include "x.h"\n'],
    "x.h": [""],
    "x.rb": ['require "x"\n'],
    "X.cs": ["using N;\nnamespace N;\n"],
    "x.php": ["<?php\nnamespace N;\nuse N\\x;\n"],
}
FILES = {path: versions[0] for path, versions in VERSIONS.items()}

edits = st.sampled_from([(path, text) for path, versions in VERSIONS.items() for text in (*versions, None)])
pieces = st.sampled_from([*"./\\:*#@?`\0 é", "..", "::", "a", "b", "m", "p", "N", "lib", "x.h", "crate", "super"])
specifiers = st.lists(pieces, max_size=6).map("".join)
keys = st.sampled_from(
    ["name", "main", "exports", "imports", "extends", "compilerOptions", "paths", "baseUrl", "*", "."]
)
values = st.recursive(
    st.none() | st.integers() | specifiers,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys | specifiers, inner, max_size=4),
    max_leaves=8,
)
statements = st.builds(
    Import, specifiers, specifiers, specifiers, st.just(1), st.sampled_from(["import", "submodule", "relative"])
)


def stored(index):
    return [sorted(index.db.execute(f"SELECT * FROM {table}")) for table in ("links", "units")]


def new_repo():
    return Repo.create(Path(tempfile.mkdtemp()) / "repo").write(FILES)


def test_updated_links_equal_rebuilt_ones():
    repo = new_repo()

    @settings(max_examples=12)
    @given(st.lists(edits, min_size=1, max_size=4))
    def check(changes):
        for path, text in changes:
            if text is None:
                (repo.root / path).unlink(missing_ok=True)
            else:
                repo.write({path: text})
            updated = read_index(repo.root, stored)
        assert updated == read_index(repo.root, stored, rebuild=True)

    check()


def test_editing_a_config_that_another_extends_moves_the_links(resolved):
    assert resolved(FILES, "web/x.ts") == ["web/y.ts", "lib/y.ts"]
    assert resolved({"base.json": VERSIONS["base.json"][1]}, "web/x.ts") == ["lib/y.ts", "lib/y.ts"]


def test_odd_specifiers_and_manifests_give_indexed_targets_or_none():
    repo = new_repo()

    def work(index):
        units = {unit for (unit,) in index.db.execute("SELECT unit FROM units")}

        @given(st.lists(statements, min_size=3, max_size=8), values, specifiers)
        def check(imports, manifest, text):
            repo.write(dict.fromkeys(["tsconfig.json", "lib/package.json"], json.dumps(manifest)))
            repo.write({"go.mod": f"module {text}\nreplace m => .{text}\n", "Cargo.toml": f"[lib]\npath = '{text}'"})
            by_language = resolvers(Project(index.db, index.root))
            for path, language, _ in index.files.values():
                targets = by_language[language].resolve_all(path, imports) if language else []
                assert all(each.place in (units if is_unit(each.place) else index.files) for each in targets if each)

        check()

    read_index(repo.root, work)
