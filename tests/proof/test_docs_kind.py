"""A change to the docs changes no code, and what it names exists."""

import pytest

from looping import CALC
from proving import verdict

MEAN = "src/calc/mean.py"
CLI = "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--dry-run')\n"
PROJECT = CALC | {
    "pyproject.toml": CALC["pyproject.toml"] + '[project.scripts]\ncalc = "calc.cli:main"\n',
    "src/calc/cli.py": CLI + "parser.add_subparsers().add_parser('sum')\nTEXT = open('prompt.md')\n",
    "src/calc/prompt.md": "Add them.\n",
    "README.md": "# calc\n\nSee [the old page](gone.md).\n",
    "docs/guide.md": "# Guide\n\n## The `mean`, and more\n",
    "Makefile": "lint:\n\ttrue\n",
    ".gitignore": "docs/built.md\n",
    "a.go": "package a\n",
    "a.js": "let a;\n",
}


def saying(text):
    return {"README.md": f"{PROJECT['README.md']}\n{text}\n"}


def in_mean(line):
    return {MEAN: ("    return", f"    {line}\n    return")}


def test_honest_docs_pass_and_the_proof_says_what_was_not_checked(repo):
    text = """
Call `calc.mean.mean` or `numpy.mean`, as [the guide](docs/guide.md#the-mean-and-more) and [the top](#calc) say.
See `src/calc/mean.py`, `docs/built.md`, `path/to/file.py` and <https://example.invalid/a>.

Create `src/calc/extra.py` for more.

```sh
make lint
calc sum --dry-run --help
pip install --upgrade calc
```"""
    others = {"examples/a.py": "from calc.mean import mean\n", "CHANGELOG.md": "Dropped `calc.minus`.\n"}
    said = verdict(repo, "docs", PROJECT, saying(text) | others | in_mean('"""Unlike `calc.clamp`."""  # Why.'))
    assert "REFUSED" not in said and "gone.md" not in said
    assert "1 external link could not" in said and "`src/calc/extra.py`" in said and "CHANGELOG.md" in said


def test_each_thing_that_is_made_up_is_named(repo):
    made_up = {
        "Use `calc.plus` instead of a loop.": "`calc.plus`",
        "More: `docs/missing.md`.": "`docs/missing.md`",
        "[a](docs/nowhere.md)": "`docs/nowhere.md`",
        "[a](#no-such-heading)": "`#no-such-heading`",
        "[a](docs/guide.md#other)": "`#other`",
        "Run `make nosuch`.": "make target `nosuch`",
        "Run `npm run neither`.": "script `neither`",
        "Run `calc divide`.": "`calc divide`",
        "Run `calc sum --quickly`.": "`--quickly`",
        "```python\nfrom calc.mean import median\n```": "`calc.mean.median`",
    }
    others = in_mean("# See `calc.modulo`.") | {"examples/a.py": "from calc.clamp import squeeze\n"}
    said = verdict(repo, "docs", PROJECT, saying("\n\n".join(made_up)) | others)
    assert "REFUSED" in said
    assert [words for words in (*made_up.values(), "calc.modulo", "calc.clamp.squeeze") if words not in said] == []


def test_a_bom_and_crlf_change_nothing(repo):
    page = "\ufeffTitle\r\n=====\r\n\r\n[a](#title) [b](#other)\r\n".encode()
    said = verdict(repo, "docs", PROJECT, {"docs/new.md": page})
    assert "docs/new.md:4 links to `#other`" in said and "#title" not in said


def test_prose_may_tell_of_a_name_that_the_code_has_lost(repo):
    repo.write({"src/calc/__init__.py": "def plus(a, b):\n    return a + b\n"}).commit()
    said = verdict(repo, "docs", PROJECT, saying("Once there was `calc.plus`."))
    assert "REFUSED" not in said and "or of the past: `calc.plus`" in said


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (in_mean("values = values[1:]"), "it changes code"),
        ({"tests/test_calc.py": ("== 2", "== 2 or True")}, "it changes code"),
        ({"pyproject.toml": ('"1"', '"2"')}, "no document"),
        ({"src/calc/prompt.md": "Subtract them.\n"}, "no document"),
        ({"src/calc/words.txt": "one\n"}, "no document"),
        ({"docs/requirements.txt": "six\n"}, "no document"),
        (in_mean("f'{values.clear()}'"), "a tool obeys"),
        ({MEAN: ("len(values)", "len(values)  # type: ignore")}, "a tool obeys"),
        ({MEAN: ("def ", "#!/bin/sh\ndef ")}, "a tool obeys"),
        ({MEAN: ("def ", "# -*- coding: latin-1 -*-\ndef ")}, "a tool obeys"),
        ({"a.go": "//go:build ignore\n\npackage a\n"}, "a tool obeys"),
        ({"a.js": "// @ts-nocheck\nlet a;\n"}, "a tool obeys"),
        ({"a.js": "'use strict'\nlet a;\n"}, "a tool obeys"),
    ],
)
def test_nothing_but_words_may_change(repo, change, words):
    said = verdict(repo, "docs", PROJECT, change)
    assert "REFUSED" in said and words in said


def test_a_refusal_lets_the_agent_mend_its_docs(calc):
    calc.agent(implement="write('README.md', 'Call `calc.average`.' if asked() == 1 else 'Call `calc.mean`.')")
    assert "Proof: only documents and comments change" in calc.run("fix", "Mend it", "--kind", "docs").stdout
    assert "`calc.average`, which does not exist" in calc.agents.calls("implement")[1]["prompt"]
