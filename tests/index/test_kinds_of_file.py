"""Files that take more than reading: components, notebooks, submodules, generated code and other encodings."""

import json
import random
import shutil

import pytest

from outrider.api import find
from outrider.index.disk_files import Files
from outrider.index.languages.components import component_code
from outrider.index.languages.parse import parse_file
from outrider.index.snapshot import Snapshot
from outrider.index.store import read_index, read_own_index
from support import Repo, entry, paths

REFUND = "def refund_order(order):\n    return order.total\n"

COMPONENTS = {
    "fare-card.vue": """<template>
  <!-- <script>function inComment() {}</script> -->
  <zone-picker v-for="zone in zones()" @pick="choose"
    :price="zoneFare(zone)">Don't pay twice: {{ label({ zone }) }}</zone-picker>
</template>
<script setup lang="ts" generic="T extends Array<string>">
import { zoneFare } from './fare'
function choose(zone: number) { return <number>zone }
</script>
<style>.a { color: rgb(0, 0, 0) }</style>
""",
    "FareCard.svelte": """<svelte:head><script type="application/ld+json">{"a": ignored()}</script></svelte:head>
<!-- {inComment()} -->
{#each zones() as zone (zone.id)}<ZonePicker use:choose
  price={zoneFare(zone)} />Don't pay twice: {label({ zone })}{/each}

<script lang="ts">
import { zoneFare } from './fare'
function choose(zone: number) { return zone }
</script>
<style>.a { color: rgb(0, 0, 0) }</style>
""",
}


def facts(path, text):
    parsed = parse_file(path, text.encode(), path.rpartition(".")[2])
    definitions = [(each.name, each.start, each.end) for each in parsed.outline.definitions]
    return definitions, {(call.name, call.line) for call in parsed.calls}, parsed.outline


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("path", COMPONENTS)
def test_a_component_has_its_scripts_facts_and_its_templates_calls(path, ending):
    definitions, calls, outline = facts(path, COMPONENTS[path].replace("\n", ending))
    assert definitions == [("FareCard", 1, 10), ("choose", 8, 8)]
    assert calls == {("ZonePicker", 3), ("zones", 3), ("choose", 3), ("zoneFare", 4), ("label", 4)}
    assert [(each.module, each.line) for each in outline.imports] == [("./fare", 7)]
    assert outline.default_export == "FareCard"


def test_astro_has_front_matter_scripts_and_jsx():
    text = (
        "---\nconst zones = load()\n---\n<Page>{zones.map(zone =>\n<Zone />)}</Page>\n<script>function go() {}</script>"
    )
    definitions, calls, _ = facts("pages/[id].astro", text)
    assert definitions == [("zones", 2, 2), ("go", 6, 6)]
    assert calls == {("load", 2), ("Page", 4), ("map", 4), ("Zone", 5)}


@pytest.mark.parametrize("language", ["vue", "svelte", "astro"])
def test_any_component_keeps_its_lines(language):
    pieces = ["<script>", "</script>", "<style>", "</style>", "<!--", "-->", "{", "}", "{{", "}}", "\n", "\n", "---\n"]
    pieces += [' @a="', ' v-for="a\nin ', '"', "'", "<Ab ", ">", "f()", "{#if ", " as ", "{/if}", "é", " use:x"]
    chance = random.Random(language)
    for _ in range(300):
        text = "".join(chance.choices(pieces, k=chance.randrange(30)))
        assert component_code(text, language).count("\n") == text.count("\n")
        definitions, calls, _ = facts(f"A.{language}", text)
        assert all(1 <= place[-1] <= text.count("\n") + 1 for place in (*definitions, *calls))


def test_a_templates_text_is_searchable_and_twins_keep_their_names(repo):
    repo.write(dict.fromkeys(("One.vue", "two/index.vue"), COMPONENTS["fare-card.vue"]))
    assert sorted(paths(find("pay twice", repo.root))) == ["One.vue", "two/index.vue"]
    assert read_index(repo.root, lambda index: [index.defining("One"), index.defining("Two")]) == [
        ["One.vue"],
        ["two/index.vue"],
    ]


CELLS = [
    {"cell_type": "markdown", "source": ['# About "walruses"\n', "It's def not_code(): at all"]},
    {"cell_type": "code", "source": ["%matplotlib inline\n", "!pip install tram\n", "import tram"]},
    {"cell_type": "code", "source": ["%%bash\n", "for f in *; do echo '; done"]},
    {
        "cell_type": "code",
        "outputs": [{"data": {"source": ["penguins\n"], "image/png": "QUJD" * 600_000}}],
        "source": REFUND.splitlines(keepends=True),
    },
    {"cell_type": "code", "source": "for order in tram.orders():\n    refund_order(order)\n"},
]


@pytest.mark.parametrize("indent", [1, None])
def test_a_notebook_has_its_codes_facts_at_its_own_lines(repo, indent):
    repo.write({"study.ipynb": json.dumps({"cells": CELLS}, indent=indent), "torn.ipynb": '{"cells": ['})

    def line_of(text):
        return int(repo.git("grep", "--untracked", "-hnoF", text).partition(":")[0])

    outline, calls = read_index(repo.root, lambda index: (index.outline("study.ipynb"), index.calls("study.ipynb")))
    assert [(each.name, each.start, each.end) for each in outline.definitions] == [
        ("refund_order", line_of("def refund_order"), line_of("order.total"))
    ]
    assert [(each.module, each.line) for each in outline.imports] == [("tram", line_of("import tram"))]
    assert [(call.name, call.line) for call in calls] == [
        (name, line_of("for order")) for name in ("orders", "refund_order")
    ]
    assert "return order.total" in entry(find("refund_order", repo.root, code=True), "study.ipynb").code[0].text
    assert (paths(find("walruses", repo.root)), paths(find("penguins", repo.root))) == (["study.ipynb"], [])
    assert read_index(repo.root, Snapshot.left_out) == {"torn.ipynb": "not a readable notebook"}


@pytest.mark.parametrize(
    ("first_line", "encoding"),
    [
        ("", "utf-8-sig"),
        ("", "utf-16"),
        ("\ufeff", "utf-16-be"),
        ("", "utf-32"),
        ("# Jürgen -*- coding: latin-1 -*-", "latin-1"),
        ("# vim: set fileencoding=cp1252 :", "cp1252"),
        ("# coding: no-such-encoding", "utf-8"),
        ("# coding: rot13", "utf-8"),
    ],
)
def test_a_declared_encoding_is_read_alike_everywhere(repo, first_line, encoding):
    repo.write({"size.py": f"{first_line}\r\n\r\ndef größe(): pass\r\n".encode(encoding)})
    (found,) = find("größe", repo.root, code=True).files
    assert (found.ranges, found.code[0].text) == (((3, 3),), "def größe(): pass")
    assert Files(repo.root).excerpt("size.py", 3, 3) == ["def größe(): pass"]


def test_an_undeclared_encoding_is_not_guessed_and_a_wide_key_is_still_a_key(repo):
    key = f"-----BEGIN RSA PRIVATE KEY-----\n{'refund' * 10}\n"
    files = {"latin.py": f"# café\n{REFUND}".encode("latin-1"), "bare.py": REFUND.encode("utf-16-le")}
    repo.write(files | {"key.txt": key.encode("utf-16")})
    assert find("refund_order", repo.root, code=True).files[0].code[0].text.startswith("# caf\ufffd\n")
    assert read_index(repo.root, Snapshot.left_out) == {"bare.py": "binary", "key.txt": "holds a private key"}


def test_a_long_literal_is_no_reason_to_leave_a_file_out(repo):
    repo.write(
        {
            "logo.js": f'const LOGO = "{"QUJD" * 5000}"\nfunction drawLogo() {{}}\n',
            "styles.js": f"const CSS = '{'a{color:rgb(0,0,0);}' * 1000}'\nfunction addStyles() {{}}\n",
            "table.js": f"const TABLE = {list(range(5000))}\nfunction lookUp() {{}}\n",
            "de.json": json.dumps({f"key{number}": "Fahrkarte kaufen" for number in range(1000)}),
        }
    )
    assert read_index(repo.root, Snapshot.left_out) == {}
    assert entry(find("drawLogo", repo.root), "logo.js").ranges == ((2, 2),)
    assert paths(find("Fahrkarte", repo.root)) == ["de.json"]


def test_generated_code_is_indexed_below_the_projects_own(repo):
    header = "# Code generated by protoc. DO NOT EDIT.\n"
    repo.write({"a.py": header + REFUND, "b_pb2.py": REFUND, "shop.py": REFUND})
    assert paths(find("refund_order", repo.root))[0] == "shop.py"
    assert read_index(repo.root, lambda index: index.defining("refund_order")) == ["a.py", "b_pb2.py", "shop.py"]

    def roles():
        return read_index(repo.root, lambda index: [file.role for file in index.files.values()])

    assert roles() == ["vendored", "vendored", "source"]
    repo.write({"a.py": REFUND})
    assert roles() == ["source", "vendored", "source"]


@pytest.fixture
def superproject(repo):
    engine = Repo.create(repo.root / "engine").write({"lib.py": REFUND, ".gitignore": "out.py\n"})
    Repo.create(engine.root / "inner").write({"deep.py": REFUND}).commit()
    head = engine.commit().git("rev-parse", "HEAD").strip()
    engine.git("init", "-q", "--separate-git-dir", str(repo.root / ".git/engine"))
    repo.write({"app.py": REFUND}).commit()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{head},absent")
    (repo.root / "absent").mkdir()
    return repo


def refunding(index):
    return index.defining("refund_order"), index.left_out()


def test_submodules_are_searched_as_they_are_on_disk_but_are_not_the_repositorys_own(superproject):
    root, absent = superproject.root, {"absent": "a submodule that is not checked out"}
    assert read_index(root, refunding) == (["app.py", "engine/inner/deep.py", "engine/lib.py"], absent)
    assert read_own_index(root, refunding) == (["app.py"], absent | {"engine": "submodule"})
    assert Files(root).paths == ["app.py"]
    superproject.write({"engine/new.py": REFUND, "engine/out.py": REFUND, "engine/inner/deep.py": ""})
    assert read_index(root, refunding) == (["app.py", "engine/lib.py", "engine/new.py"], absent)
    shutil.rmtree(root / ".git/engine")
    assert read_index(root, refunding) == (["app.py"], absent | {"engine": "a submodule that git can't read"})


def test_a_submodules_config_runs_nothing_and_leads_nowhere(superproject, tmp_path):
    engine, trace = Repo(superproject.root / "engine"), tmp_path / "ran"
    Repo(tmp_path).write({"elsewhere/private.py": REFUND})
    engine.write({".gitattributes": "* filter=own\n", "lib.py": f"\n{REFUND}"})
    for key in ("core.fsmonitor", "filter.own.clean", "filter.own.process"):
        engine.git("config", key, f"touch {trace}")
    engine.git("config", "core.worktree", str(tmp_path / "elsewhere"))
    assert sorted(paths(find("refund_order", superproject.root))) == ["app.py", "engine/inner/deep.py", "engine/lib.py"]
    assert not trace.exists()


def test_left_out_files_that_hold_a_word_are_named_but_no_secret_can_be_guessed(repo, tmp_path):
    settings = 'export TRAM_KEY=hunter2\nCERT="a\nINSIDE=b"\nQUJDRA==\n# TRAM_OLD=swordfish\n'
    key = f"-----BEGIN RSA PRIVATE KEY-----\n{'refund' * 10}\nhunter2\n"
    repo.write({".env.production": settings, "secrets.json": '{"hunter2": 1}', "large_key.txt": key + " " * 3_000_000})
    repo.write({"lib.min.js": "zoneFare()", "dump.sql": "zonefare\n" * 300_000, "logo.png": b"\0zoneFare"})
    repo.write({"moved/a.min.js": ""}).commit()
    Repo(tmp_path).write({"outside/a.min.js": "zoneFare()"})
    shutil.rmtree(repo.root / "moved")
    (repo.root / "moved").symlink_to(tmp_path / "outside")
    (repo.root / "link.min.js").symlink_to(tmp_path / "outside/a.min.js")

    def holding(*texts):
        return read_index(repo.root, lambda index: [index.left_out_holding(text) for text in texts])

    assert holding("zoneFare", "TRAM_KEY") == [
        {"dump.sql": "over 2 MB", "lib.min.js": "minified"},
        {".env.production": "may hold secrets"},
    ]
    assert not any(holding("zone", "hunter2", "TRAM_KEY=h", "TRAM_KEY=hunter2", "INSIDE", "QUJDRA", "swordfish", ""))
