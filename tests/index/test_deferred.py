"""Tests and data are skimmed, and read in full when needed, with the answers that reading them all would give."""

import random
from pathlib import Path

import msgspec
import pytest

from outrider.api import find
from outrider.index import content
from outrider.index.cache import Place
from outrider.index.languages.parse import parse
from outrider.index.languages.skim import skim_python
from outrider.index.store import read_index
from outrider.index.syntax import Tree

STATEMENTS = [
    "import os.path, json as j",
    "from . import (  # why (not\n  a as b,\nc,\n)",
    "from ..pay import \\\n  *",
    "from __future__ import annotations",
    "LIMIT = other = 3",
    "first, second = late_import(1)",
    "size: int",
    "total += 1",
    "shop.total = prices[0] = {'a': (\n1)}",
    'TEXT = """\ndef quoted():\n  import nothing\n"""',
    "note = 'a # b' \"c'\" r'\\''  # def commented(): it's",
    'label = f"{shown(1)!r} {{hidden()}}"',
    'label = f"{row["a"].shown()}"',
    "check(\nkeyword=1)",
    "wrapped = (split\n())",
    "if ready: flag = 1",
    "one = 1; import two",
    "größe = 1",
    "type Pair = tuple[int, int]",
    "class Short: field = 1",
    "def stub(): ...",
    "broken = (",
    "unclosed = 'a",
]
HEADERS = [
    "class Cart(Base, metaclass=Meta):",
    "def test_pay(self,\nlimit=3) -> None:",
    "@mark.slow\n@patch('a')\nasync def test_wait():",
    "def _():",
    "if ready():",
    "with opened() as file:",
]


def random_code(chance, indent=""):
    lines = []
    for _ in range(chance.randint(1, 3)):
        if len(indent) < 12 and chance.random() < 0.5:
            header = chance.choice(HEADERS).replace("\n@", f"\n{indent}@").replace("\nasync", f"\n{indent}async")
            lines += [indent + header, random_code(chance, indent + "    ")]
        else:
            lines.append(indent + chance.choice(STATEMENTS))
    return "\n".join(lines)


def is_skimmed_as_it_is_parsed(source):
    """False if the skim declines, or the grammar stumbles."""
    if not (skimmed := skim_python(source)) or Tree.of("", "python", source.decode()).root.has_error:
        return False
    parsed = parse(source, "python")
    assert set(skimmed.defined) == {each.name for each in parsed.outline.definitions}, source
    assert skimmed.called >= {each.name for each in parsed.calls}, source
    imports = ([msgspec.structs.replace(each, line=0) for each in own.imports] for own in (skimmed, parsed.outline))
    assert next(imports) == next(imports), source
    return True


def test_a_skim_finds_what_the_parser_finds_or_declines():
    chance = random.Random(1)
    sources = [random_code(chance).replace("\n", chance.choice(["\n", "\r\n"])).encode() for _ in range(1500)]
    assert sum(map(is_skimmed_as_it_is_parsed, sources)) > 300


def test_real_tests_are_skimmed_alike():
    files = [*Path(__file__).parent.rglob("*.py"), *Path(__file__).parents[1].glob("*.py")]
    assert sum(is_skimmed_as_it_is_parsed(file.read_bytes()) for file in files) > 0.9 * len(files)


@pytest.fixture
def tram(repo):
    fares = "from tram.fares import zone_fare\n\n\nclass FareTests:\n    ZONES = 3\n\n    def test_zone_fare(self):\n"
    return repo.write(
        {
            "tram/fares.py": 'def zone_fare(zone):\n    """The price of a ticket."""\n    return zone\n',
            "tests/test_fares.py": f'{fares}        """A ticket costs more."""\n        zone_fare(self.ZONES)\n',
            "locale/de.po": 'msgid "ticket prices"\nmsgstr "Fahrpreise"\n',
            "tests/test_doors.py": "def test_doors_close():\n    pass\n",
        }
    ).commit()


def parsed_files(repo):
    return list(read_index(repo.root, lambda index: Place.of(index.tree).parsed).glob("*"))


def test_answers_are_those_of_an_index_that_parsed_everything(tram, monkeypatch):
    queries = ["zone_fare", "FareTests", "tests for ticket prices", "zone_fare is wrong\nA ticket costs too much."]

    def answers():
        return [find(query, tram.root, level="thorough", code=True).files for query in queries]

    assert parsed_files(tram) == []
    find(queries[0], tram.root, level="thorough")
    assert len(parsed_files(tram)) == 1
    deferred = answers()
    assert answers() == deferred
    monkeypatch.setattr(content, "_is_skimmed", lambda path, language: False)
    read_index(tram.root, lambda index: None, rebuild=True)
    assert answers() == deferred
    assert parsed_files(tram) == []
    assert all("tests/test_fares.py" in [file.path for file in files] for files in deferred)


def test_a_test_that_changes_before_it_is_parsed_spoils_nothing(tram):
    path = "tests/test_doors.py"
    before = (tram.root / path).read_text()

    def names(index):
        return [each.name for each in index.outline(path).definitions]

    read_index(tram.root, lambda index: tram.write({path: "def test_other(): pass\n"}) and names(index))
    tram.write({path: before})
    assert read_index(tram.root, names) == ["test_doors_close"]
    for file in parsed_files(tram):
        file.write_bytes(b"torn")
    assert read_index(tram.root, names) == ["test_doors_close"]
