"""Text that occurs as it was typed."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outrider.api import find
from support import paths

RIVAL = """
    package tram

    // Port is the tram's port, where a visit can be booked in reading time.
    func Port(tram string, visit int, booked bool) int { return 1 }

    func ReadingTime(api string, stops int) int { return 404 }
"""
TRAM = {
    "tram/port.go": RIVAL,
    "deploy/Dockerfile": 'FROM scratch\nENV TRAM_PORT="80"\n',
    "web/site.css": ".reading-time {\n  color: #0fa9c3;\n}\n",
    "conf/routes.yml": "stops: /api/v2/stops\ntram.port.open: true\n",
    "web/page.html": "<p>Your visit\r\n   was booked</p>\n",
    "tools/old.py": "def old(a, b):\n    # the tram never leaves its port\n    return a <=> b or 8675309123\n",
    "tests/data/answers.txt": "ERR-TRAM-404\n",
    "tools/log.js": "debug('tram port')\nconsole.log('🚋 保存失败了')\n",
    "tests/test_it.py": "import tram\n",
    "README.md": "Set TRAM_PORT first. See --dry-port.\n",
}


@pytest.mark.parametrize(
    ("query", "path", "line"),
    [
        ("TRAM_PORT", "deploy/Dockerfile", 2),
        ("tram_port", "deploy/Dockerfile", 2),
        ("RAM_POR", "deploy/Dockerfile", 2),
        ("where is TRAM_PORT set?", "deploy/Dockerfile", 2),
        ('ENV TRAM_PORT="80"', "deploy/Dockerfile", 2),
        ("FROM scratch\r\nENV TRAM_PORT", "deploy/Dockerfile", 1),
        ("reading-time", "web/site.css", 1),
        ("#0fa9c3", "web/site.css", 2),
        ("/api/v2/stops", "conf/routes.yml", 1),
        ("tram.port.open", "conf/routes.yml", 2),
        ("Your visit was booked", "web/page.html", 1),
        ('"visit was"', "web/page.html", 1),
        ("the tram never leaves its port", "tools/old.py", 2),
        ("<=>", "tools/old.py", 3),
        ("8675309123", "tools/old.py", 3),
        ("ERR-TRAM-404", "tests/data/answers.txt", 1),
        ("--dry-port", "README.md", 1),
        ("\x1b[1;31mERR-TRAM-404\x1b[0m", "tests/data/answers.txt", 1),
        ('"=>"', "tools/old.py", 3),
        ("80", "deploy/Dockerfile", 2),
        ("🚋", "tools/log.js", 2),
        ("失败", "tools/log.js", 2),
        ("tram port", "tools/log.js", 1),
        ("import tram", "tests/test_it.py", 1),
    ],
)
@pytest.mark.parametrize("options", [{}, {"flat": True}])
def test_it_comes_first_in_any_file(indexed, query, path, line, options):
    found = find(query, indexed(TRAM).root, **options)
    assert (found.files[0].path, found.files[0].line, found.match) == (path, line, "strong")
    assert found.files[0].reason.startswith("Has the text")


def test_all_that_have_it_come_before_the_rest_and_code_before_prose(indexed):
    found = find("TRAM_PORT", indexed(TRAM).root, level="medium")
    assert paths(found)[:2] == ["deploy/Dockerfile", "README.md"]


def test_those_that_a_level_has_no_room_for_are_counted(repo):
    repo.write({f"conf/{n:02}.yml": "port: $TRAM_PORT\n" for n in range(15)})
    found = find("TRAM_PORT", repo.root, level="medium")
    assert (len(found.files), found.notes[0].endswith("and 2 more. `--flat -k 15` lists all.")) == (10, True)


def test_the_scope_holds(indexed):
    assert "deploy/Dockerfile" not in paths(find("TRAM_PORT", indexed(TRAM).root, exclude="deploy"))


def test_the_name_of_a_definition_still_leaves_a_comment_out(repo):
    repo.write({"a.py": "def zone_fare():\n    return 1\n", "b.py": "# zone_fare is slow\nx = 1\n"})
    assert paths(find("zone_fare", repo.root)) == ["a.py"]
    assert paths(find("where is zone_fare", repo.write({"README.md": "Ask: where is zone_fare"}).root))[0] == "a.py"


def test_a_translated_message_leads_on_to_the_code_that_has_its_key(repo):
    repo.write({"lang/en.json": '{\n  "errors.tooFar": "That stop is too far away"\n}\n'})
    repo.write(
        {"plan.js": "function plan() {\n  alert(t('errors.tooFar'))\n}\n", "far.js": "function tooFar(stop) {}\n"}
    )
    assert paths(find("That stop is too far away", repo.root, flat=True))[:2] == ["lang/en.json", "plan.js"]


def test_any_stretch_of_a_file_is_found(indexed):
    root, text = indexed(TRAM).root, TRAM["conf/routes.yml"] + TRAM["deploy/Dockerfile"]

    @settings(max_examples=40)
    @given(st.sampled_from(text.splitlines()), st.integers(0, 5), st.integers(10, 25))
    def check(line, start, end):
        stretch = line[start:end].strip()
        first = find(f"`{stretch}`", root, flat=True).files[0]
        assert stretch in (root / first.path).read_text()

    check()
