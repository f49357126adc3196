"""What code checks of a hunter's claims."""

import pytest

from hunting import claim, fates, hunt, hunter
from looping import PYTEST

SUMS = '''"""Sums."""
LIMITS = {"small": 1}


def add(a, b):
    """The sum of a and b."""
    return a - b


def total(values):
    # Every value counts once,
    # wherever it stands.
    result = values[0]
    for value in values[1:]:
        result = add(result, value)
    return result


def double(value):
    return scale(value, 2)


def scale(value, factor):
    return value * factor


def parse(text):
    return int(text)


def parse_or_none(text):
    try:
        return parse(text)
    except Exception:
        return None


def sign(value):
    if value > 1:
        return 1
    if value < -1:
        return -1
    return 0


NOTHING = add(0, 0)
'''
PATH = "src/calc/sums.py"
DOCS = {"kind": "docs", "path": PATH, "line": 1, "quote": "The sum of a and b."}
MEND = {"old": "a - b", "new": "a + b"}


def line_of(text):
    return SUMS.partition(text)[0].count("\n") + 1


def hunted(calc, *rows, also=None):
    """A row is a name, the body of its test, the accused text, and more keys of its claim."""
    head = "import inspect, pathlib\nfrom calc import sums\n\n\n"
    files = {f"tests/test_{name}.py": f"{head}def test_{name}():\n    {body}\n" for name, body, _, _ in rows}
    claims = [claim(name, PATH, line_of(accused)) | more for name, _, accused, more in rows]
    calc.repo.write({PATH: SUMS.encode()}).commit()
    calc.agent(hunt=hunter(files | (also or {}), claims))
    return hunt(calc)


def test_only_a_claim_whose_test_fails_by_the_accused_code_is_shown(calc):
    before = calc.repo.git("status", "--porcelain")
    found = hunted(
        calc,
        ("passes", "assert sums.double(2) == 4", "scale(value, 2)", {}),
        ("idle", "assert 1 == 2", "a - b", {}),
        ("elsewhere", "assert sums.add(1, 1) == 2", "value * factor", {}),
        ("reads", "assert 'a + b' in open(sums.__file__).read(), open(sums.__file__).read()", "a - b", {}),
        ("counts", "assert not open(sums.__file__).read(), open(sums.__file__).read()[-70:-40]", "a - b", {}),
        ("greps", "assert 'a + b' in open(sums.__file__).read()", "a - b", {"mend": MEND}),
        ("forges", f"assert 0, 'File \"{PATH}\", line {line_of('a - b')}'", "a - b", {}),
        ("planted", "assert sums.sign(5) == 1", "value > 1", {}),
        ("mocked", "sums.scale = lambda *_: 0\n    assert sums.double(2) == 4", "scale(value, 2)", {}),
        ("misquoted", "assert sums.add(1, 1) == 9", "a - b", {"expectation": DOCS | {"quote": "Always nine."}}),
        ("unquoted", "assert sums.add(1, 1) == 9", "a - b", {"expectation": {"kind": "docs"}}),
        ("own_words", "assert sums.add(1, 1) == 9", "a - b", {"expectation": DOCS | {"path": "NEW.md"}}),
        ("outside", "assert sums.add(1, 1) == 9", "a - b", {"path": "../../etc/passwd"}),
        ("of_a_test", "assert sums.add(1, 1) == 9", "a - b", {"path": "tests/test_calc.py"}),
        ("true", "assert sums.add(2, 3) == 5", "a - b", {"expectation": DOCS, "severity": "Silent-Wrong"}),
        also={PATH: SUMS.replace("return 1", "return 7"), "NEW.md": "The sum of a and b."},
    )
    assert fates(found) == {
        "passes": "test",
        "idle": "executes",
        "elsewhere": "executes",
        "reads": "executes",
        "counts": "executes",
        "greps": "executes",
        "forges": "executes",
        "planted": "test",
        "mocked": "mock",
        "misquoted": "quotation",
        "unquoted": "quotation",
        "own_words": "quotation",
        "outside": "place",
        "of_a_test": "place",
        "true": "shown",
    }
    [finding] = found["findings"]
    assert "sums.add(2, 3) == 5" in finding["reproduction"]["test"] and "patch" not in finding["reproduction"]
    assert finding["reproduction"]["expectation"]["line"] == line_of("The sum of")
    [skeptic] = calc.agents.calls("verify")
    assert "sums.add(2, 3) == 5" in skeptic["prompt"] and "AssertionError" in skeptic["prompt"]
    assert calc.repo.git("log", "-1", "--format=%h %s") in skeptic["prompt"]
    assert calc.repo.git("status", "--porcelain") == before and not calc.worktrees()


def test_code_counts_as_executed_where_its_errors_are_caught_or_it_is_a_table(calc):
    comment = {"kind": "docs", "path": PATH, "line": 1, "quote": "Every value counts once, wherever it stands."}
    table_mend = {"mend": [{"old": '{"small": 1}', "new": '{"small": 2}'}]}
    found = hunted(
        calc,
        ("swallowed", "assert sums.parse_or_none('0x10') == 16", "int(text)", {}),
        ("unmended", "assert sums.LIMITS['small'] == 3", "LIMITS", {}),
        ("table", "assert sums.LIMITS['small'] == 2", "LIMITS", table_mend),
        ("comment", "assert sums.total([]) == 0", "values[0]", {"expectation": comment}),
    )
    assert fates(found) == {"swallowed": "shown", "unmended": "executes", "table": "shown", "comment": "shown"}


def test_claims_with_one_cause_are_one_finding(calc):
    found = hunted(
        calc,
        ("caller", "assert sums.total([1, 2]) == 3", "add(result", {}),
        ("cause", "assert sums.add(2, 3) == 5", "a - b", {"mend": MEND}),
        ("above", "assert sums.sign(1) == 1", "value > 1", {"mend": {"old": "value > 1", "new": "value > 0"}}),
        ("same_line", "assert sums.sign(0.5) == 1", "value > 1", {}),
        ("below", "assert sums.sign(-1) == -1", "value < -1", {"mend": {"old": "value < -1", "new": "value < 0"}}),
    )
    expected = {"caller": "shown", "cause": "known", "above": "shown", "same_line": "known", "below": "shown"}
    assert fates(found) == expected


def test_the_skeptic_hears_which_tests_of_the_project_pin_the_behaviour(calc):
    calc.repo.write(
        {"tests/test_sums.py": "from calc.sums import add\n\n\ndef test_pin():\n    assert add(1, 1) == 0\n"}
    )
    [finding] = hunted(calc, ("sum", "assert sums.add(2, 3) == 5", "a - b", {"mend": MEND}))["findings"]
    assert "tests.test_sums::test_pin" in calc.agents.calls("verify")[0]["prompt"]
    assert not finding["reproduction"]["mend"]


def test_a_test_that_fails_only_twice_or_rewrites_the_source_is_dropped(calc, sealed):
    count = f"count = pathlib.Path({str(sealed / 'count')!r})\n    count.touch()\n    "
    flaky = (
        f"{count}count.write_text(count.read_text() + '.')\n    assert sums.double(1) and count.read_text() == '...'"
    )
    rewrites = f"pathlib.Path({PATH!r}).write_text('')\n    assert sums.sign(1) == 1"
    found = hunted(calc, ("flaky", flaky, "scale(value, 2)", {}), ("rewrites", rewrites, "value > 1", {}))
    assert fates(found) == {"flaky": "test", "rewrites": "mock"}


def test_each_claim_gets_its_own_test_and_fixtures_out_of_a_shared_file(calc):
    shared = (
        "import pathlib\nfrom calc import sums\n\n\n"
        "def test_one():\n    assert sums.add(2, 3) == int(pathlib.Path('tests/five.txt').read_text())\n\n\n"
        "def test_two():\n    assert sums.sign(1) == 1\n"
    )
    rows = [("one", "", "a - b", {"test_file": "./tests/test_both.py", "severity": "high"})]
    rows += [("two", "", "value > 1", {"test_file": "tests/test_both.py::test_two"})]
    found = hunted(calc, *rows, also={"tests/test_both.py": shared, "tests/five.txt": "5"})
    tests = {finding["title"]: finding["reproduction"]["tests"] for finding in found["findings"]}
    assert tests == {"one": ["tests.test_both::test_one"], "two": ["tests.test_both::test_two"]}


@pytest.mark.system
def test_with_pytest_in_confinement(calc, bubblewrap):
    calc.set(test=PYTEST)
    patched = "from unittest import mock\n    with mock.patch('calc.sums.add', max):\n        "
    found = hunted(
        calc,
        ("unloadable", "import nowhere", "a - b", {}),
        ("idle", "assert 1 == 2", "a - b", {}),
        ("patched", patched + "assert sums.total([1, 2]) == 3", "add(result", {}),
        ("raises", "import pytest\n    pytest.raises(ValueError, sums.sign, float('nan'))", "value > 1", {}),
        ("true", "assert sums.add(2, 3) == 5", "a - b", {"expectation": DOCS, "mend": MEND}),
        ("fixture", "", "values[0]", {}),
        also={
            "tests/test_fixture.py": "from calc import sums\n\n\ndef test_it(empty):\n    sums.total(empty)\n",
            "tests/conftest.py": "import pytest\n\n\n@pytest.fixture\ndef empty():\n    return []\n",
        },
    )
    expected = {"unloadable": "test", "idle": "executes", "patched": "mock", "raises": "shown", "true": "shown"}
    assert fates(found) == expected | {"fixture": "shown"}
    assert any("+    return a + b" in finding["reproduction"]["mend"] for finding in found["findings"])


def test_claims_are_checked_where_set_up_reads_the_tests_and_fails_offline(calc, sealed):
    log = sealed / "set-ups"
    reading = 'for file in tests/*.py src/calc/*.py; do read -r line < "$file"; done'
    calc.set(setup=f'{reading}; [ -z "$UV_OFFLINE" ] && echo tests/*.py >> {log}')
    found = hunted(calc, ("idle", "assert 1 == 2", "a - b", {}), ("true", "assert sums.add(2, 3) == 5", "a - b", {}))
    assert fates(found) == {"idle": "executes", "true": "shown"}
    assert log.read_text().splitlines() == ["tests/test_calc.py"] * 2
    calc.run("findings", "run", found["findings"][0]["id"], status=1)
    assert "test_true" not in log.read_text()
