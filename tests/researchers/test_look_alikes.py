"""Innocent code that rules once took for a defect, each kind in a small repository, through the whole cycle."""

import pytest

from outrider import api
from outrider.researchers.table import RESEARCHERS

SHOP = {"pyproject.toml": '[project]\nname = "shop"\ndependencies = ["uuid7", "sphinx"]\n', "shop/__init__.py": ""}
CART = {"cart.js": "export function total(prices) { return prices.length }\n", "package.json": '{"name": "cart"}'}
LOOK_ALIKES = {
    "the two quote marks are different keys and cases": {
        "escape.js": """
            export const names = { "'": 'apos', '"': 'quot' }
            export function name(c) { switch (c) { case "'": return 1; case '"': return 2 } }
        """
    },
    "a playground is odd on purpose": CART | {"playground/a.js": "import 'missing'\nfunction shaken() {\n  a()\n}\n"},
    "a module that a plugin makes up": CART
    | {"client.js": "import '@cart/env'\n", "plugin.js": "export const alias = { find: '@cart/env' }\n"},
    "a distribution that is imported by another name": SHOP
    | {"shop/ids.py": "import uuid_extensions\nimport docutils\n"},
    "a program that hands its command line on": {
        "pyproject.toml": '[project]\nname = "shop"\n[project.scripts]\nshop = "shop:main"\n',
        "shop/__init__.py": """
            import argparse, sys
            def main(engine):
                argparse.ArgumentParser().add_subparsers().add_parser("init")
                sys.argv = ["engine", *sys.argv[1:]]
                engine.main()
        """,
        "README.md": "```sh\nshop login\nshop init --fast\n```\n",
    },
    "made-up paths and names": SHOP
    | {
        "README.md": """
            Tests go in `shop/test_EventNameHere.py`.

            You might say "it is in `shop/types.py`" to the agent.

            | `shop/*.py` | `shop/api.py` |

            For example, take the module `shop.awesome`.
        """
    },
    "pages of a generator that is not known": {
        "docs/a/index.md": "See [tools](reference/tools) and [m](org/Model-3.3-B)."
    },
    "a link that the host resolves from the root": {"LICENSE": "MIT", ".github/CONTRIBUTING.md": "[Licence](LICENSE)"},
    "a page that says it is out of date": SHOP
    | {"docs/a.md": '!!! warning "This is deprecated"\n\nUse `shop.Assert`.\n'},
    "two calls that are meant to agree": CART
    | {"cart.test.js": "it('works', () => { const a = total([]); const b = total([]); expect(a).toBe(b) })\n"},
    "a test that keeps its result for later ones": CART
    | {"cart.test.js": "import { total } from './cart.js'\nlet kept\nit('starts', () => { kept = total([]) })\n"},
    "a test that drives code with effects, or a strict mock": {
        "shop.py": """
            class Pool:
                def create(self, worker):
                    worker.pool = self
                    return self.size
            def install(flags):
                run(flags)  # noqa: F821
        """,
        "test_shop.py": """
            from shop import Pool, install
            def test_pool_create(worker):
                pool = Pool()
                pool.create(worker)
            def test_install_adds_the_flag(process):
                process.register(["uv", "--frozen"])
                install(["--frozen"])
        """,
    },
    "saving to where the caller says": {
        "history.py": """
            import json
            class History:
                def save(self, path):
                    with open(path, "w") as file:
                        json.dump(self.steps, file)
                def load(self, path):
                    with open(path) as file:
                        self.steps = json.load(file)
        """
    },
    "a task runner's own manual": {
        "Cargo.toml": '[package]\nname = "just"\n',
        "src/main.rs": "fn main() {}\n",
        "justfile": "test:\n  true\n",
        "README.md": "```sh\njust backup\n```\n",
    },
    "a record of its day": SHOP | {"docs/pr-7-review.md": "See `shop/old.py`.", "docs/whats_new.md": "Use `shop.Old`."},
    "a standard package with the name of an own one": {
        "go.mod": "module example.com/web\n",
        "expvar/expvar.go": "package expvar\nfunc New() {}\n",
        "README.md": '```go\nvar count = expvar.NewInt("count")\n```\n',
    },
    "a field that is declared and then set, and an error from a property": {
        "tool.py": '''
            class Tool:
                body: bytes | None
                body = None
                @property
                def project(self):
                    raise ValueError
                def root(self):
                    """Raises ValueError if there is no project."""
                    return self.project.root
        ''',
        "test_tool.py": "def test_pair(pair):\n    assert (1, 2) == pair\n",
    },
    "working papers, and prose that is indented": SHOP
    | {
        "work/03/evidence.md": "See `shop/old.py`.",
        "README.md": "!!! note\n\n    make sure the tests pass\n",
        "Makefile": "a:\n",
    },
    "branches that differ in a string's spaces, and a habit of JSX": {
        "a.rs": 'pub fn indent(wide: bool) -> &\'static str { if wide { "    " } else { "  " } }\n',
        "a.js": "export const shown = (icon) => ({ ...(icon && icon) })\n",
    },
    "an adapter for an optional package": SHOP | {"shop/cares_resolver.py": "import pycares\n"},
    "a script that runs its own tests": {
        "test_live.py": """
            def test_ping(client=None):
                try:
                    assert client.ping()
                except Exception as error:
                    print(error)
                    return False
            if __name__ == "__main__":
                raise SystemExit(test_ping() is False)
        """
    },
    "a caption, a copied page and an interface that only the pages declare": SHOP
    | {
        "README.md": "`shop/hook.sh`:\n\n```sh\necho hello\n```\n",
        "deploy/all.md": " ".join(f"[page](../core/page-{n}.md)" for n in range(7)),
        "docs/index.rst": "Write :meth:`~shop.Middleware.process` yourself.\n",
    },
    "a crate whose library has another name": {
        "Cargo.toml": '[package]\nname = "keys"\n[dependencies]\ntiny-bip39 = "2"\n',
        "src/lib.rs": "use bip39::Mnemonic;\n",
    },
    "a Rust file that is not built, a local alias, and a test for the compiler": {
        "Cargo.toml": '[package]\nname = "ui"\n',
        "src/lib.rs": "pub fn wide() {\n    use wide as broad;\n}\n",
        "src/list.rs": "use unicode_width::UnicodeWidthStr;\n",
        "tool.go": "package tool\nfunc New() int { return 1 }\n",
        "tool_test.go": "package tool\nfunc TestNew(t *testing.T) {\n\tmade := New()\n\tvar _ Tool = made\n}\n",
    },
    "a logger of loguru's, and a dependency that a plugin declares for itself": SHOP
    | {
        "shop/base.py": "try:\n    from loguru import logger\nexcept ImportError:\n    logger = None\n",
        "shop/chat/manifest.py": 'NEEDS = ["slackify>=1"]\n',
        "shop/chat/run.py": 'import slackify\ndef run(self):\n    self.logger.info("took {}s", 3)\n',
    },
    "tests for the type checker, and a query that throws": CART
    | {
        "types/cart.test-d.ts": "import { total } from '../cart'\nclass Custom extends total {\n}\n",
        "ui.test.js": "it('has a link', () => { expect(getByRole('link')) })\n",
    },
    "a module of the program's own folder, and an optional integration": SHOP
    | {
        "shop/settings_file.py": "",
        "shop/jobs/run.py": "import settings_file\n",
        "shop/contrib/chat.py": "import openai\n",
    },
    "a sample page, a file that the site makes, and a warning about order": {
        "parser/markdown_example.md": "[Licence](LICENSE)",
        "docs/conf.py": "",
        "docs/index.rst": "`llms.txt <llms.txt>`_\n",
        "pty.rs": "// XXX: Dropping the pipe before the backend will cause a deadlock here.\npub struct Pty;\n",
    },
    "a kit of parts, and a quoted value of a task": {
        "package.json": '{"name": "app", "private": true}',
        "src/main.js": "import { Card } from './kit.js'\nCard()\n",
        "src/kit.js": "".join(f"export function {name}() {{\n  return 1\n}}\n" for name in ("Card", "Head", "Foot")),
        "Makefile": "revise:\n",
        "README.md": '```sh\nmake revise MSG="add column to runs"\n```\n',
    },
    "borrowed code, what is unused on purpose, and a lock that both branches release": {
        "lib/pip/LICENSE": "MIT",
        "lib/pip/base.py": "def _unused(a):\n    b = a\n    return b\n",
        "colours.mjs": "import 'fs'\nconst _yellow = (text) => {\n  return text\n}\n",
        "gate.go": """
            package gate
            func Enter(full, late bool) {
                mu.Lock()
                if full { mu.Unlock(); return } else { mu.Unlock() }
                if late { return }
                mu.Lock()
                mu.Unlock()
            }
        """,
    },
    "a lock that is handed on, parked code, and a hazard that the next line removes": {
        "forest.py": """
            import threading
            def predict(trees, run):
                lock = threading.Lock()
                run(trees, lock)
            def render(node):
                raise NotImplementedError  # TODO: can this happen?
                node.add("::")
            def pick(ids):
                # XXX: rounding can result in an index out of range
                return min(ids, 9)
        """
    },
    "matchers in words, tests of focus, and a second module file": {
        "test/a.spec.js": "it('adds', () => { expect(1 + 1, 'to be', 2) })\n",
        "test/only/a.spec.js": "it.only('runs', () => { expect(1).toBe(one) })\n",
        "go.mod": "module example.com/bus\n",
        "go_test.mod": "module example.com/bus\nrequire example.com/jwt v1.0.0\n",
        "bus_test.go": 'package bus\nimport _ "example.com/jwt"\n',
    },
    "a skill that was copied from elsewhere": {".cursor/skills/pdf/SKILL.md": "Read [forms](./forms.md).\n"},
    "subcommands that are the functions of a module": {
        "pyproject.toml": '[project]\nname = "shop"\n[project.scripts]\nshop = "shop:main"\n',
        "shop/__init__.py": """
            import argparse
            from shop import command
            def main():
                choices = argparse.ArgumentParser().add_subparsers()
                return [choices.add_parser(name) for name in dir(command)]
        """,
        "shop/command.py": "def history():\n    return 1\n",
        "README.md": "```sh\nshop history\n```\n",
    },
    "a marker that only wonders or plans": {
        "plan.py": "# TODO: there is a possible race condition\n# TODO: this hook loses information\n"
    },
}


@pytest.mark.parametrize("files", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_nothing_is_proposed(repo, files):
    sources = [name for name, one in RESEARCHERS.named.items() if one.is_usual() and not one.asks_agents]
    sources = [name for name in sources if name not in ("prior-reports", "open-issues")]
    found = api.discover(root=repo.write(files).commit().root, research_sources=sources, no_internet=True)
    assert {each.status for each in found.researchers.values()} == {"ok"}
    assert ([each.evidence for each in found.proposals], found.dropped) == ([], ())


def test_prose_that_was_written_after_a_removal_means_it(repo):
    repo.write({"lib/old.py": "", "lib/stale.py": "", "lib/kept.py": "", "README.md": "See `lib/stale.py`.\n"}).commit()
    repo.git("rm", "-q", "lib/old.py", "lib/stale.py")
    repo.write({"docs/rules.md": "Forbidden names are in `lib/old.py`.\n"}).commit()
    (found,) = api.discover(root=repo.root, research_sources="spec-vs-code").proposals
    assert found.title == "README.md refers to `lib/stale.py`, which does not exist"
