"""The map that a question about the whole repository gets."""

import pytest

from outrider.api import find
from support import paths

QUERY = "explain the architecture"
README = """
    <p align="center"><img src="logo.png"></p>

    # Tram

    [![Build](https://ci.example/b.svg)](https://ci.example) [![Chat](https://c.example/c.svg)](https://c.example)

    > [!NOTE]
    > We are hiring people who like trams and also buses.

    Tram is a **ticket shop** for [small towns](https://towns.example).

    ## Install

    Run the installer and then answer all of its questions.
"""
DESIGN = """
    # Architecture

    Requests pass from the server to the store, and never back.

    | Folder | Job |
    |---|---|
    | `store/` | Keeps tickets in SQLite |
"""
TRAM = {
    "README.md": README,
    "docs/architecture.md": DESIGN,
    "Dockerfile": 'FROM golang\nCMD ["build"]\nFROM scratch\nENTRYPOINT ["/tram"]\nCMD ["serve"]\n',
    "go.mod": "module tram\n",
    "cmd/tram/main.go": 'package main\n\nimport "tram/server"\n\nfunc main() {\n\tserver.Start()\n}\n',
    "server/server.go": 'package server\n\nimport "tram/store"\n\nfunc Start() {\n\tstore.Open()\n}\n',
    "store/store.go": "package store\n\nfunc Open() {}\n",
    "scripts/seed.go": "package main\n\nfunc main() {}\n",
    "web/package.json": '{"private": true, "dependencies": {"vue": "3"}}',
    "web/index.html": '<script type="module" src="/src/boot.ts"></script>',
    "web/src/boot.ts": "import { createApp } from 'vue'\n\ncreateApp()\n",
}


def test_the_map_has_the_docs_the_parts_and_the_entry_points(indexed):
    overview = find(QUERY, indexed(TRAM).root).overview
    assert overview.startswith(
        'README.md:10 says: "Tram is a ticket shop for small towns". '
        'docs/architecture.md:3 says: "Requests pass from the server to the store, and never back".'
    )
    for fact in (
        "server/ (1 file, Go) holds server.go; it uses store/.",
        'is described as "Keeps tickets in SQLite" (docs/architecture.md:7)',
        "is a package of its own that mostly imports vue",
        "cmd/tram/main.go:5 has main()",
        "web/src/boot.ts is loaded by web/index.html",
        "Dockerfile:4 runs `/tram serve`",
    ):
        assert fact in overview
    assert "seed" not in overview


@pytest.mark.parametrize("level", [None, "medium"])
def test_the_docs_and_entry_points_lead_the_list(indexed, level):
    found = find(QUERY, indexed(TRAM).root, level=level)
    assert paths(found, "must") == ["README.md", "docs/architecture.md", "cmd/tram/main.go", "web/src/boot.ts"]
    assert {"server/server.go", "store/store.go"} <= set(paths(found, "should"))


def test_the_map_keeps_to_the_scope(indexed):
    found = find(QUERY, indexed(TRAM).root, exclude=["web/**", "docs/**"])
    assert not any(word in f"{found.overview} {paths(found)}" for word in ("web/", "docs/"))


def test_a_flat_package_is_shown_by_its_modules(repo):
    repo.write(
        {
            "pyproject.toml": '[project]\nname = "tram"\n\n[project.scripts]\ntram = "tram.cli:run"\n',
            "package.json": "{ not json",
            "src/tram/cli.py": "from tram.fares import price\n\n\ndef run():\n    price()\n",
            "src/tram/fares.py": '"""What a ride costs."""\n\n\ndef price():\n    return 2\n',
        }
    )
    readme = "Tram\n~~~~\n\n.. image:: https://ci.example/b.svg\n\n"
    readme += "Sells tickets for `small towns <https://t.example>`_ by mail.\n"
    (repo.root / "Readme.RST").write_bytes(readme.replace("\n", "\r\n").encode("utf-8-sig"))
    overview = find(QUERY, repo.root).overview
    for fact in (
        'Readme.RST:6 says: "Sells tickets for small towns by mail".',
        "cli.py defines run(); it uses fares.py.",
        'fares.py is described as "What a ride costs"',
        "src/tram/cli.py:4 is the command `tram` (pyproject.toml)",
    ):
        assert fact in overview


def test_deep_packages_are_named_from_the_folder_that_they_share(repo):
    source = "src/main/java/org/tram"
    use = "package org.tram.web;\nimport org.tram.model.Ticket;\nclass Shop { Ticket ticket; }\n"
    repo.write({f"{source}/web/Shop.java": use, f"{source}/web/Page.java": "package org.tram.web;\nclass Page {}\n"})
    for package, name in (("model", "Ticket"), ("model", "Zone"), ("mail", "Mailer")):
        repo.write({f"{source}/{package}/{name}.java": f"package org.tram.{package};\npublic class {name} {{}}\n"})
    overview = find(QUERY, repo.root).overview
    assert f"Its main parts, under {source}/, are these." in overview
    assert "web/ (2 files) holds Shop.java and Page.java; it uses model/." in overview


def test_code_without_imports_depends_on_the_types_that_it_names(repo):
    repo.write(
        {
            f"{folder}/{name}.rb": f"class {name.title()}\nend\n"
            for folder, name in (("models", "zone"), ("jobs", "mail"))
        }
    )
    repo.write({"models/ticket.rb": "class Ticket\n  # Not Mail\nend\n", "pages/home.rb": "class Home\nend\n"})
    repo.write({"pages/shop.rb": "class Shop\n  def show = Ticket.first\nend\n"})
    overview = find(QUERY, repo.root).overview
    assert ("it uses models/." in overview, "uses jobs/" in overview) == (True, False)


def test_a_package_that_is_shown_by_its_files_is_used_where_its_names_are(indexed):
    files = {f"ware/{name.lower()}.go": f"package ware\n\nfunc {name}() {{}}\n" for name in ("Auth", "Log", "Zip")}
    files |= {
        "go.mod": "module web\n",
        "mux.go": 'package web\n\nimport "web/ware"\n\nfunc Serve() {\n\tware.Log()\n}\n',
        "ware/pool.go": "package ware\n\ntype Pool struct {\n\tZip int\n}\n\nvar pool = Pool{Zip: 1}\n",
        "tree.go": "package web\n\nfunc Walk() {}\n",
        "_examples/hello/main.go": 'package main\n\nimport "web"\n\nfunc main() {\n\tweb.Serve()\n}\n',
    }
    found = find(QUERY, indexed(files).root)
    assert "The top folder (2 files) holds mux.go and tree.go; it uses ware/log.go." in found.overview
    assert "_examples" not in found.overview
    assert "uses ware/zip.go" not in found.overview
