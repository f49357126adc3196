"""Random projects whose few names collide in every way. OUTRIDER_FUZZ_ROUNDS=100 searches further."""

import json
import os
import random

import pytest

from outrider.index.graph import Graph
from outrider.index.store import read_index
from outrider.index.units import is_unit

ROUNDS = int(os.environ.get("OUTRIDER_FUZZ_ROUNDS", "3"))
NAMES = ["a", "b", "src", "lib", "mod", "index", "__init__", "main", "tests", "A"]
ODD = ["", ".", "..", "*", "self", "super", "crate", "é", "a b", "@a", "#a", "default", "\\", "r#a", "%", "'"]
# By ending: the separator in a path of names, and statements in which {p} is such a path and {n} a name.
LANGUAGES = {
    "py": (".", "import {p}|import {p} as {n}|from {p} import {n}, {n}|from .{p} import *|from ... import {n}"
           "|class {n}({p}): pass|def {n}(): {p}()|{n} = {p}()"),
    "ts": ("/", "import {n} from './{p}'|export * from '{p}'|export {{ {n} as {n} }} from '../{p}'|{n}.{n}()"
           "|const {n} = require('{p}')|import * as {n} from '{p}'|export default class {n} extends {n} {{}}"),
    "go": ("/", 'package {n}|import "{p}"|import {n} "./{p}"|import . "{p}"|func {n}() {{ {n}.{n}() }}'
           "|type {n} struct {{ {n} }}"),
    "rs": ("::", "use {p};|pub use {p}::*;|mod {n};|mod {n} {{ use {p}; }}|use crate::{{{p}, {p} as {n}}};"
           "|use super::{p};|fn {n}() {{ {p}(); }}"),
    "java": (".", "package {p};|import {p};|import static {p}.*;|class {n} extends {p} {{ void {n}() {{ {p}(); }} }}"),
    "cs": (".", "namespace {p};|using {p};|using {n} = {p};|class {n} : {p} {{ void {n}() {{ {p}(); }} }}"),
    "php": ("\\", "<?php namespace {p};|use {p} as {n};|require __DIR__ . '/{n}.php';|class {n} extends {p} {{}}"),
    "rb": ("/", "require '{p}'|require_relative '{p}'|class {n} < {n}; include {n}; end|{n}.{n}"),
    "h": ("/", '#include "{p}.h"|#include <{p}.h>|int {n}() {{ return {n}(); }}'),
}  # fmt: skip
KEYS = [
    "name",
    "main",
    "exports",
    "imports",
    "paths",
    "baseUrl",
    "extends",
    "references",
    "compilerOptions",
    "path",
    ".",
    "./*",
    "*",
    "#a",
    "a",
]


def word(chance):
    return chance.choice(NAMES if chance.random() < 0.85 else ODD)


def joined(chance, separator):
    length = chance.choices([1, 2, 3, 1500], [50, 30, 19, 1])[0]
    return separator.join([word(chance) for _ in range(length)] if length < 9 else [word(chance)] * length)


def value(chance, depth=0):
    if depth < 3 and chance.random() < 1 - depth / 4:
        return {chance.choice(KEYS): value(chance, depth + 1) for _ in range(4)}
    return chance.choice([joined(chance, "/"), [joined(chance, "/")], f"./{word(chance)}/*", None, 1, "\ud800"])


def project(chance, ending):
    separator, statements = LANGUAGES[ending]

    def filled(text):
        while "{p}" in text or "{n}" in text:
            text = text.replace("{p}", joined(chance, separator), 1).replace("{n}", word(chance), 1)
        return text.replace("{{", "{").replace("}}", "}")

    def place(name):
        return "/".join([*chance.choices(NAMES[:4] + NAMES[-2:], k=chance.randrange(3)), name])

    first, *_ = choices = statements.split("|")
    files = {
        place(f"{chance.choice([*NAMES, ''])}.{ending}"): "\n".join(map(filled, [first, *chance.choices(choices, k=7)]))
        for _ in range(25)
    }
    for _ in range(3):
        files[place("package.json")], files[place("tsconfig.json")] = (json.dumps(value(chance)) for _ in "ab")
        files[place("go.mod")] = filled("module {p}\nreplace {p} => ./{p}\n")
        files[place("Cargo.toml")] = filled('[package]\nname = "{n}"\n[lib]\npath = "{n}.rs"\n[dependencies]\n{n} = 1')
    return {path: text.encode() for path, text in files.items()}


def check(index):
    graph = Graph(index)
    targets = {target for (target,) in index.db.execute("SELECT target FROM links")}
    assert {each for each in targets if not is_unit(each)} <= set(index.files)
    for path in index.files:
        assert {*graph.imports(path), *graph.importers(path)} <= set(index.files) - {path}
        for edge in graph.uses(path, 1, 99):
            assert edge.target.definition in index.outline(edge.target.path).definitions
            graph.references(edge.target)


@pytest.mark.parametrize("ending", LANGUAGES)
def test_every_import_ends_at_a_file_of_the_project_or_nowhere(repo, ending):
    for seed in range(ROUNDS):
        print("seed", seed)
        repo.git("clean", "-fdq")
        read_index(repo.write(project(random.Random(seed), ending)).root, check)
