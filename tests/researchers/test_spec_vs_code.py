"""Each claim is a document of its own, in a small project of one language."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.index.claims.markdown import read_markdown
from outrider.index.claims.markup import Document
from outrider.index.claims.restructured import read_restructured
from outrider.index.claims.shell import invocations
from researching import findings, places

PYTHON = {
    "pyproject.toml": '[project]\nname = "shop"\n[project.scripts]\nshop = "shop.cli:main"\n',
    ".gitignore": "build/\nsrc/shop/local.py\n",
    "Makefile": "include extra.mk\ntest lint:\n\tpytest\n",
    "extra.mk": "docs:\n\ttrue\n",
    "justfile": "serve port='80':\n  true\n",
    "docs/logo.png": b"\x89PNG\0",
    "docs/user guide.md": "Hello\n",
    "scripts/seed.py": "import argparse\nargparse.ArgumentParser().add_argument('--rows')\n",
    "src/shop/__init__.py": "from .cart import *\nfrom .pay import charge as bill\n",
    "src/shop/lazy.py": "def __getattr__(name):\n    return name\n",
    "src/shop/pay.py": "def charge(card):\n    pass\n\ndef reset_password(user):\n    send_email(user)\n",
    "src/shop/cart.py": """
        from pydantic import BaseModel
        class Base:
            def save(self): pass
        class Cart(Base):
            def add_item(self): self.total = 0
        class Order(BaseModel): pass
        def load_cart(): pass
        """,
    "src/shop/cli.py": """
        import argparse
        def main():
            # --quiet is not done
            parser = argparse.ArgumentParser()
            parser.add_argument("--verbose")
            parser.add_argument("--color", action=argparse.BooleanOptionalAction)
            parser.add_subparsers().add_parser("export").add_argument("--format")
            parser.parse_args()
        """,
}
TYPER = {
    "pyproject.toml": PYTHON["pyproject.toml"],
    "shop/__init__.py": "",
    "shop/cli.py": "import typer\napp = typer.Typer()\n@app.command()\ndef sync_all(dry_run: bool): pass\n",
}
JAVASCRIPT = {
    "package.json": '{"name": "shop", "main": "dist/index.js", "bin": "cli.js", "scripts": {"build": "tsc"}}',
    "web/package.json": '{"name": "web", "scripts": {"dev": "vite"}}',
    "cli.js": "const { program } = require('commander')\nprogram.command('pay <id>').option('--no-cache')\n",
    "src/index.ts": "export * from './cart.js'\nexport { charge as bill } from './pay'\n",
    "src/cart.ts": "export class Cart { addItem() {} }\nexport type Item = {}\n",
    "src/pay.ts": "export function charge() {}\nexport function hidden() {}\n",
}
GO = {
    "go.mod": "module example.com/shop\n",
    "cart/cart.go": "package cart\ntype Cart struct{}\nfunc New() *Cart { return nil }\n",
    "cart/cart.pb.go": "package cart\ntype Wire struct{}\n",
    "cmd/shop/main.go": 'package main\nimport "flag"\nfunc main() { flag.Bool("dry-run", false, "") }\n',
}
RUST = {
    "Cargo.toml": '[package]\nname = "my-shop"\n[[bin]]\nname = "shop"\npath = "src/main.rs"\n',
    "examples/basic.rs": "fn main() {}\n",
    "src/lib.rs": "pub mod cart;\npub use cart::Cart;\n",
    "src/cart.rs": "pub struct Cart;\nimpl Cart { pub fn new() {} }\n",
    "src/main.rs": "use clap::Parser;\n#[derive(Parser)]\nstruct Cli { dry_run: bool, command: Action }\n"
    "#[derive(Subcommand)]\nenum Action {\n    CheckOut,\n}\n",
}


def block(language, text):
    return f"```{language}\n{text}\n```"


def sh(text):
    return block("sh", text)


def criterion(text):
    return f"# Cart\n## Acceptance criteria\n- [ ] {text}"


# For each project: the wrong claims by rule, and the look-alikes.
CASES = {
    "python": (
        PYTHON,
        {
            "doc-broken-link": ["[a](gone.md)", "![a](gone.png)", "[a][b]\n\n[b]: ../src/shop/nope.py#L3"],
            "doc-missing-path": ["See `src/shop/gone.py`.", "See `docs/absent.md` for more."],
            "doc-missing-command": [
                *map(sh, ["make deploy", "just ship", "python scripts/gone.py", "./scripts/setup.sh", "shop import"]),
                sh("uv run python -m shop.worker"),
                "Run `make check` first.",
            ],
            "doc-example-missing-name": [
                block("python", "from shop import (\n    Cart,\n    Basket,\n)"),
                block("python", "from shop.gone import thing"),
                block("pycon", ">>> import shop as s\n>>> s.refund(1)"),
                block("python", "from shop import Cart\ncart = Cart()\ncart.empty()"),
            ],
            "doc-missing-name": ["Call `load_basket()`.", "`Cart.remove_item` drops one.", "See `shop.pay.void`."],
            "spec-unmet-criterion": [
                *map(criterion, ["`export_csv()` gives rows", "Takes --currency", "`src/shop/tax.py` has rates"]),
                criterion("Invoices can be signed with a hardware token"),
            ],
        },
        [
            "[a](logo.png) [b](user%20guide.md#x) [c](../../../issues) [d](https://a.test/x.md) [e](#top)",
            "<!-- [a](gone.md) -->\n\n" + block("md", "[a](gone.md)"),
            "Create `src/shop/plugin.py`. Output is in `build/out/a.json`. See `src/shop/local.py`.",
            "See `shop/cart.py`, `path/to/file.py` and `src/shop/<name>.py`. `src/shop/old.py` was removed.",
            sh("make lint docs\njust serve 80\npython -m shop.cli --verbose\npython -m pip install --user x"),
            sh("shop export --format x --no-color --verb --help | jq --raw-output\nshop -- --other"),
            sh("git clone https://a.test/other.git\ncd other\nmake world"),
            block("console", "$ shop export\nshop finished --fast"),
            "## Docker\n- `--rm`: removes\n- `--network`: joins\n- `--verbose`: more",
            block("python", "from shop import Cart, bill\nfrom shop.lazy import thing\nfrom other import Gone"),
            block("python", "shop = connect()\nshop.anything()\n# from shop import Nope"),
            "`Cart.save`, `Cart.total`, `Order.model_dump()`, `json.loads()`, `isinstance()` and `shop.toml`.",
            "Call `make_thing()`:\n" + block("python", "def make_thing(): pass"),
            "## Migrating from 1.0\n`Cart.wipe` and `shop --fast`",
            criterion("`load_cart()` takes `--format`\n- [ ] Users can reset their password by email"),
            criterion("Remove `old_helper`\n- [x] `never_built()`\n- [ ] Reviewed by the legal team"),
            "# Release checklist\n- [ ] Bump `VERSION_TAG`",
            "Status: superseded\n" + criterion("`never_built()`"),
            block("md", criterion("`never_built()`")),
        ],
    ),
    "typer": (
        TYPER,
        {"doc-missing-command": [sh("shop purge")]},
        [sh("shop sync-all --dry-run --no-dry-run")],
    ),
    "javascript": (
        JAVASCRIPT,
        {
            "doc-missing-command": [*map(sh, ["npm run lint", "cd web && pnpm run preview", "npx shop refund"])],
            "doc-example-missing-name": [
                block("ts", "import { Basket } from 'shop'"),
                block("js", "const { hidden } = require('shop')"),
                block("ts", "import { Cart } from 'shop'\nconst cart = new Cart()\ncart.clearAll()"),
            ],
        },
        [
            sh("npm run build\nnpm run dev -w web\ncd web\nyarn run dev"),
            sh("npm create vite\nnpm run preview"),
            sh("shop pay 1 --no-cache"),
            block("ts", "import { Cart as C, type Item, bill } from 'shop'\nimport { useState } from 'react'"),
        ],
    ),
    "go": (
        GO,
        {
            "doc-missing-command": [sh("go run ./cmd/server")],
            "doc-example-missing-name": [block("go", "c := cart.Open()")],
            "doc-missing-name": ["`cart.Merge` joins two."],
        },
        [
            sh("go build -o ./bin/shop ./cmd/shop\ngo build ./...\nshop -dry-run --dry-run"),
            block("go", "c := cart.New()\nvar w cart.Wire\nfmt.Println(c)"),
            block("go", "cart := load()\ncart.Total()"),
            block("go", 'import "other.test/cart"\ncart.Theirs()'),
        ],
    ),
    "rust": (
        RUST,
        {
            "doc-missing-command": [*map(sh, ["cargo run --example fancy", "cargo run --bin admin", "shop refund"])],
            "doc-example-missing-name": [block("rust", "use my_shop::{cart::Basket, Cart};")],
            "doc-missing-name": ["`Cart::with_capacity` reserves room."],
        },
        [
            sh("cargo run --example basic\ncargo run --bin shop\nshop check-out --dry-run"),
            block("rust", "use my_shop::cart::{self, Cart as C};\nuse serde::Gone;\nmy_shop::Cart::default();"),
        ],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_wrong_claims_are_found_and_look_alikes_are_not(repo, name):
    code, wrong, fine = CASES[name]
    claims = [(rule, text) for rule, texts in wrong.items() for text in texts] + [("", text) for text in fine]
    documents = {f"docs/page{number}.md": claim for number, claim in enumerate(claims)}
    repo.write(code | {path: f"{text}\n" for path, (_, text) in documents.items()}).commit()
    found = findings(repo, "spec-vs-code")
    reported = sorted((each.rule, documents[place.path][1]) for each in found for place in each.locations)
    assert reported == sorted(claim for claim in claims if claim[0])
    for check in (each.gap_check for each in found):
        texts = [path.read_text() for path in repo.root.glob(check["haystack"])]
        assert any(check["needle"] in text for text in texts) == (check["kind"] == "present")


@pytest.mark.parametrize(
    "path", ["CHANGELOG.md", "docs/blog/a.md", "docs/v1/a.md", ".github/PULL_REQUEST_TEMPLATE.md", "CONTRIBUTING.md"]
)
def test_some_documents_make_no_claims(repo, path):
    text = "" if path == "CONTRIBUTING.md" else "See `src/shop/gone.py`.\n"
    repo.write(PYTHON | {path: text + "## Checklist\n- [ ] Set `NEVER_BUILT`\n"}).commit()
    assert findings(repo, "spec-vs-code") == []


def test_translations_are_one_finding_with_the_nearest_name(repo):
    text = "Intro\n\n" + block("python", "import os\nfrom shop import load_carts")
    repo.write(PYTHON | {"README.md": text, "README.de.md": text}).commit()
    (found,) = findings(repo, "spec-vs-code")
    assert [(each.path, each.start) for each in found.locations] == [("README.md", 5), ("README.de.md", 5)]
    assert "`shop.load_cart`" in found.next_step
    assert found.subjects == ("load_carts",)


def test_history_settles_doubtful_claims(repo):
    text = "Helpers such as `old_total()` or `zip_all()` are in, for example, `tools/sums/add.py` or `a/b/c.py`.\n"
    repo.write(PYTHON | {"README.md": text, "tools/sums/add.py": "def old_total(): pass\n"}).commit()
    assert findings(repo, "spec-vs-code") == []
    repo.git("rm", "-q", "tools/sums/add.py")
    assert all("in the work tree" in each.evidence for each in findings(repo, "spec-vs-code"))
    commit = repo.commit().git("rev-parse", "--short", "HEAD").strip()
    found = findings(repo, "spec-vs-code")
    assert sorted(each.subjects[0] for each in found) == ["old_total", "tools/sums/add.py"]
    assert all(f"in {commit}." in each.evidence for each in found)


def test_a_site_has_routes_and_readers_with_projects_of_their_own(repo):
    page = "[a](../guide/) [b](/api/cart) [c](cart.html)\n\nOpen `src/shop/views.py`.\n\n[d](gone.md)\n"
    repo.write(PYTHON | {"mkdocs.yml": "", "docs/index.md": page + sh("make deploy")}).commit()
    assert places(findings(repo, "spec-vs-code")) == ["docs/index.md:5"]


def test_restructured_text_and_mdx(repo):
    rst = "Shop\n====\n\nUse ``shop.refund()``::\n\n    $ make fast\n\n.. deprecated:: 2\n\n   ``shop.wipe()``\n"
    mdx = "<Tabs>\n    <Tab>\n    ```python\n    from shop import Basket\n    ```\n    </Tab>\n</Tabs>\n"
    repo.write(PYTHON | {"README.rst": rst, "docs/a.mdx": mdx}).commit()
    assert places(findings(repo, "spec-vs-code")) == ["README.rst:4", "README.rst:6", "docs/a.mdx:4"]


def test_odd_files_are_passed_over(repo):
    text = "\ufeff# A\r\n\r\n[a](gone.md) [b](%00) [c](link/x.md)\r\n" + sh("npm run x\nshop 'open\ncargo run --bin y")
    odd = {"package.json": "[1", "Cargo.toml": "bin = 3\n[", "src/shop/pay.py": "def (", "docs/b.md": ">" * 400}
    repo.write(PYTHON | odd | {"README.md": text.encode(), "docs/a.md": "`shop.pay.nope()`"})
    (repo.root / "link").symlink_to("docs")
    assert [each.subjects for each in findings(repo, "spec-vs-code")] == [("gone.md",)]


FRAGMENTS = [
    "\n",
    "\n\n",
    "```",
    "`a b`",
    "``c``",
    "- [ ] x",
    "    ",
    "# h",
    "[a](b)",
    "|",
    "::",
    "===",
    "$ ",
    "\\",
    "'",
]


@given(st.lists(st.sampled_from([*FRAGMENTS, ".. code:: sh", "cd x && make y"]), max_size=30).map("".join))
def test_pieces_lie_within_their_document(text):
    for read in (read_markdown, read_restructured):
        read(document := Document("a.md", text))
        lines = [each.line for each in (*document.spans, *document.links, *document.boxes)]
        lines += [each.start for each in invocations(document)]
        assert all(1 <= line <= text.count("\n") + 1 for line in lines)
