"""Which file a `path:line` in prose names."""

import random
import unicodedata

import pytest

from outrider.explore.citations import Checker
from outrider.explore.markdown import prose
from outrider.explore.notes import Finding

# Each path, and a namesake that matches only its end.
NAMESAKES = {
    "tax rules.py": "rules.py",
    "src/plan b/notes.txt": "b/notes.txt",
    "src/größe.py": "e.py",
    "app/(shop)/[id]/page.tsx": "page.tsx",
    "app/[[...slug]]/route.ts": "route.ts",
    "routes/$user.{id}.tsx": "tsx",
    "docs/notes (copy).md": "(copy).md",
    "a,b.py": "b.py",
    "it's.py": "s.py",
    "r&d/कर नियम.py": "नियम.py",
    "pkg/__init__.py": "init__.py",
}
SETTINGS = [
    "{}",
    "`{}`",
    "see {}.",
    "({})",
    "[{}]",
    '"{}"',
    "'{}'",
    "f({}, 2)",
    "in (`{}`), so",
    "x.py:9,{}",
    "見る：{}",
]


@pytest.fixture
def checker(repo):
    """A path has two lines, and its namesake has nine."""
    files = dict.fromkeys(NAMESAKES, "one\ntwo\n") | dict.fromkeys([*NAMESAKES.values(), "x.py"], "other\n" * 9)
    return Checker(repo.write(files).root, list(files))


def marked(checker, said):
    return checker.check(Finding(said, "inference")).finding.claim


def opened(checker, said):
    return {written: cited.path for written, cited in checker.cited_in(prose(said)).items() if cited.path != "x.py"}


@pytest.mark.parametrize("path", NAMESAKES)
def test_a_citation_is_checked_against_and_opens_the_file_that_is_written(checker, path):
    for setting in SETTINGS:
        true, false = setting.format(f"{path}:2"), setting.format(f"{path}:4")
        assert (marked(checker, true), opened(checker, true)) == (true, {f"{path}:2": path})
        assert (marked(checker, false).count("(unverified)"), opened(checker, false)) == (1, {}), false


@pytest.mark.parametrize("said", ["`old rules.py:4`", "src/old rules.py:4", "app/(cart)/[id]/page.tsx:4", "süße.py:4"])
def test_a_file_that_is_not_there_is_not_taken_for_its_namesake(checker, said):
    assert (marked(checker, said), opened(checker, said)) == (f"{said} (unverified)", {})


def test_the_end_of_a_path_stands_for_it_only_if_nothing_else_is_meant(repo):
    files = {
        "a.py": "1\n",
        "old/a.py": "1\n2\n",
        "x/b.py": "1\n2\n",
        "y/b.py": "1\n",
        "x/tax c.py": "1\n2\n",
        "c.py": "",
    }
    checker = Checker(repo.write(files).root, list(files))
    assert marked(checker, "a.py:2 b.py:2 tax c.py:2") == "a.py:2 (unverified) b.py:2 (unverified) tax c.py:2"
    assert opened(checker, "a.py:2 b.py:2 tax c.py:2") == {"tax c.py:2": "x/tax c.py"}


def test_a_name_is_the_same_however_its_accents_are_stored(repo):
    stored = unicodedata.normalize("NFD", "mes règles.py")
    checker = Checker(repo.write({stored: "1\n", "règles.py": "2\n"}).root, [stored, "règles.py"])
    assert [cited.lines for cited in checker.cited_in("See mes règles.py:1.").values()] == [("1",)]


def test_a_file_that_is_not_listed_is_not_opened_and_neither_is_its_namesake(repo):
    repo.write({"tax rules.py": "1\n", "rules.py": "1\n"})
    (repo.root / "link.py").symlink_to("tax rules.py")
    assert not Checker(repo.root, ["rules.py", "link.py"]).cited_in("tax rules.py:1 and link.py:1")


def test_in_any_run_of_citations_each_opens_its_own_file(checker):
    chance = random.Random(21)
    for _ in range(200):
        paths = chance.choices([*NAMESAKES, *NAMESAKES.values()], k=4)
        said = " and ".join(chance.choice(SETTINGS).format(f"{path}:1-2") for path in paths)
        assert (marked(checker, said), opened(checker, said)) == (said, {f"{path}:1-2": path for path in paths})
