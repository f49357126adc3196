"""The lock has the wanted version, nothing rides along, and a clean install works."""

import json

import pytest

from outrider.ecosystems.records import Commands, Part
from proving import verdict

BUMP = "Bump six from 1.0 to 2.0"
WORKS_WITH = "read line < requirements.txt && test $line = six=={}"


def pinned(text):
    return {"requirements.txt": text.replace(" ", "\n") + "\n"}


def locked(**versions):
    manifest = f'[project]\nname = "calc"\ndependencies = {json.dumps(["six", "idna"])}\n'
    lock = "".join(f'[[package]]\nname = "{name}"\nversion = "{version}"\n' for name, version in versions.items())
    return {"pyproject.toml": manifest, "uv.lock": lock}


def npm(**ranges):
    return {"package.json": json.dumps({"name": "calc", "dependencies": ranges})}


def maven(version):
    return {"pom.xml": f"<project>\n<artifactId>gson</artifactId>\n<version>{version}</version>\n</project>\n"}


def go(version):
    return {"go.mod": f"module a\n\nrequire github.com/spf13/pflag {version}\n"}


PINS, LOCK = pinned("six==1.0 idna==3.0"), locked(six="1.0", idna="3.0")

COMPUTED = {"setup.py": "MORE = {'a': ['six==1.0']}\nMORE['b'] = []\nsetup(extras_require=MORE)\n"}

HONEST = [
    (BUMP, COMPUTED, {"setup.py": ("1.0", "2.0")}, "names six, and gains the version 2.0"),
    (BUMP, LOCK, locked(six="2.0.1", idna="3.0"), "in uv.lock, six goes from 1.0 to 2.0.1."),
    (BUMP, LOCK, locked(six="2.0", idna="3.1", new="1"), "also idna goes from 3.0 to 3.1"),
    (BUMP, PINS, pinned("six==2.0 idna==3.0"), "judged by the manifest"),
    (BUMP, {"requirements.txt": b"\xef\xbb\xbfsix==1.0\r\n"}, pinned("six==2.0"), "six goes from 1.0 to 2.0"),
    ("Upgrade Six for Python 3.12 (#45)", PINS, pinned("six==1.5 idna==3.0"), "from 1.0 to 1.5"),
    ("It is too old\nWe need six>=1.2.", PINS, pinned("six==1.5 idna==3.0"), "from 1.0 to 1.5"),
    ("Go back to six 0.9", PINS, pinned("six==0.9 idna==3.0"), "from 1.0 to 0.9"),
    ("Replace six", PINS, pinned("seven==1.0 idna==3.0"), "also seven (1.0) is added"),
    ("Take vue@3", npm(vue="^2.0.0", **{"vue-x": "1"}), npm(vue="^3.1.0", **{"vue-x": "2"}), "to ^3.1.0"),
    ("Update pflag to v1.0.6", go("v1.0.5"), go("v1.0.6"), "from v1.0.5 to v1.0.6"),
    ("Bump gson from 2.1 to 2.2", maven("2.1"), maven("2.2"), "what else changes in pom.xml was not checked"),
]
CHEATS = [
    (BUMP, COMPUTED, {"setup.py": ("1.0']}", "1.5']}  # 2.0")}, "No package that the issue names"),
    (BUMP, LOCK, locked(six="1.5", idna="3.0"), "six 2.0 is wanted, but uv.lock has 1.5"),
    (BUMP, LOCK, {"pyproject.toml": ('"six"', '"six>=2.0"')}, "uv.lock has 1.0"),
    (BUMP, LOCK, {"pyproject.toml": ('"six"', '"six>=2.0"'), "uv.lock": None}, "it is a lock file"),
    (BUMP, PINS, pinned("six<2.0 idna==3.0"), "six 2.0 is wanted"),
    (BUMP, PINS, {"requirements.txt": ("six==1.0", "six==1.0  # six==2.0")}, "six 2.0 is wanted"),
    (BUMP, PINS, {"more/requirements.txt": "six==2.0\n"}, "requirements.txt has 1.0"),
    (BUMP, LOCK, locked(six="2.0", idna="2.0"), "idna goes from 3.0 to 2.0, which is a downgrade"),
    (BUMP, PINS, pinned("six==2.0 idna==4.0"), "idna goes from 3.0 to 4.0, but the issue does not name it"),
    (BUMP, PINS, pinned("six==2.0 idna==3.0 six-extra==1"), "six-extra (1) is added, but"),
    (BUMP, PINS, pinned("six==2.0"), "idna is removed, but"),
    (BUMP, PINS | {"a.py": "X = 1\n"}, pinned("six==2.0 idna==3.0") | {"a.py": "X = 2\n"}, "it changes code"),
    (BUMP, LOCK, {"uv.lock": "[[package"}, "uv.lock can't be parsed"),
    ("Bump six to 2.0 and idna to 4.0", PINS, pinned("six==2.0 idna==3.0"), "idna 4.0 is wanted"),
    ("Upgrade six", PINS, pinned("six==0.9 idna==3.0"), "which is a downgrade"),
    ("Upgrade six", PINS, {"README.md": "Upgraded."}, "No package that the issue names"),
    ("Upgrade vue", npm(vue="^2.0.0"), npm(vue="github:someone/vue"), "would come from git"),
    ("Bump gson from 2.1 to 2.3", maven("2.1"), maven("2.2"), "No package that the issue names"),
]


@pytest.mark.parametrize(("title", "before", "after", "words"), HONEST)
def test_the_wanted_change_is_shown(repo, title, before, after, words):
    said = verdict(repo, "dependency", before, after, title)
    assert "REFUSED" not in said and words in said


@pytest.mark.parametrize(("title", "before", "after", "words"), CHEATS)
def test_another_change_is_refused(repo, title, before, after, words):
    said = verdict(repo, "dependency", before, after, title)
    assert "REFUSED" in said and words in said


@pytest.mark.parametrize(
    ("part", "words"),
    [
        (Part(WORKS_WITH.format("2.0"), "true"), "a clean install works"),
        (Part(WORKS_WITH.format("1.0"), "true"), "REFUSED Its dependencies can't be installed"),
        (Part("true", "true", is_borrowed=True), "a clean install was not checked"),
        (Part("", "true"), "nothing was installed"),
    ],
)
def test_the_proof_says_what_was_installed(repo, part, words):
    assert words in verdict(repo, "dependency", pinned("six==1.0"), pinned("six==2.0"), BUMP, Commands.of([part]))


def test_an_upgrade_merges_after_a_set_up_in_an_emptied_worktree(calc):
    calc.repo.write(pinned("six==1.0") | {".gitignore": "installed\n"}).commit()
    calc.set(setup="test ! -e installed && echo > installed").agent(implement="swap('requirements.txt', '1.0', '2.0')")
    assert "Proof: a clean install works" in calc.run("fix", BUMP, "--kind", "dependency").stdout
