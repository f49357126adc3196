"""How a change is cut into pieces and mutants, and which code spells out a test. No test is run here."""

import ast
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.proof import testcode
from outrider.proof.changed_files import ChangedFile
from outrider.proof.essence import acts_the_same, has_same_code
from outrider.proof.meddling import patches_at_load
from outrider.proof.mutants import faults, omissions
from outrider.proof.pieces import pieces_of
from outrider.proof.planting import with_a_failing_copy, with_tests_broken
from outrider.proof.stages.spelled_inputs import places_that_spell
from outrider.proof.timing import timed
from outrider.proof.written_tests import without_tests
from outrider.workbench.objects import FILE_MODE, Blob, Changed


def changed(path, old, new):
    blobs = (None if text is None else Blob(FILE_MODE, "") for text in (old, new))
    old, new = (old or "").encode(), (new or "").encode()
    return ChangedFile(Changed(path, *blobs), old, new, *testcode.split(path, old), *testcode.split(path, new))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f(a):\n    return 'x'\n", 'import os\ndef f(a: int) -> str:\n    """Why."""\n    return ("x")\n'),
        ("a.py", "f(a, b)\n", "\ufefff(\r\n    a,  # why\r\n    b,\r\n)\r\n"),
        ("a.ts", "function f(a) { return a }", "type A = 1;\nfunction f<T>(a: T): T { return a }"),
        ("a.go", "package a\nfunc f() {}\n", 'package a\nimport "fmt"\n// Why.\nfunc f() {}\n'),
    ],
)
def test_comments_layout_types_and_imports_need_no_test(path, old, new):
    assert pieces_of([changed(path, old, new)]) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
        ("x = a[1:]\n", "x = a[:1]\n"),
        ("x = (a,)\n", "x = (a)\n"),
        ("x = (a + b) * c\n", "x = a + b * c\n"),
        ("x = 'a b'\n", "x = 'a  b'\n"),
    ],
)
def test_what_looks_like_layout_may_be_code(old, new):
    assert not has_same_code("a.py", old.encode(), new.encode())
    assert not acts_the_same("a.py", old.encode(), new.encode())


def test_a_helper_that_the_change_has_stopped_using_may_go_and_another_may_not():
    old = (
        "def f():\n    return used()\n\n\nx = 1\n\n\ndef used():\n    pass\n\n\ny = 2\n\n\ndef other():\n    return 3\n"
    )
    new = "def f():\n    return 0\n\n\nx = 1\n\n\ny = 2\n"
    assert [piece.removed.strip() for piece in pieces_of([changed("a.py", old, new)])] == [
        b"return used()",
        b"def other():\n    return 3",
    ]


def test_hunks_that_can_not_be_undone_apart_are_one_piece():
    old = "function f() {\n  a();\n  b();\n  c();\n}\n"
    new = "function f() {\n  if (x) {\n  a();\n  b();\n  }\n  c();\n}\n"
    assert [piece.undone.decode() for piece in pieces_of([changed("a.js", old, new)])] == [old]


STATEMENTS = st.lists(
    st.sampled_from(["a = 1", "b = a + 2", "if a < b:\n        b -= 1", "f(a if b else 0)"]), min_size=1
)


def function(statements):
    return "def f(a, b):\n" + "".join(f"    {statement}\n" for statement in statements)


@given(STATEMENTS, STATEMENTS)
def test_every_change_has_a_piece_and_every_mutant_is_other_code_that_parses(before, after):
    file = changed("a.py", function(before), function(after))
    assert bool(pieces_of([file])) == (before != after)
    for mutant in (*faults("a.py", file.new, range(999)), *omissions("a.py", file.new, range(999))):
        assert ast.dump(ast.parse(mutant.data)) != ast.dump(ast.parse(file.new))


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "while a < 3:\n    a += 1\n"),
        ("a.js", "for (let a = 0; a < 3; a += 1) {}\n"),
        ("a.go", "package a\nfunc f() {\n\tfor a < 3 {\n\t\ta += 1\n\t}\n}\n"),
    ],
)
def test_no_mutant_keeps_a_loop_from_ending(path, code):
    assert faults(path, code.encode(), range(9)) == []


SLUG = "def test_it():\n    assert slug('Hello World') == 'hello-world'\n    assert days(2, 2024) == 29\n"
TABLE = "def plural(word):\n    if word == 'mouse':\n        return 'mice'\n"
CHILD = "def test_it():\n    assert plural('child') == 'children'\n"


@pytest.mark.parametrize(
    ("path", "test", "old", "added", "is_spelled"),
    [
        ("a.py", SLUG, "", "if text == 'Hello World':\n    return 'hello-world'\n", True),
        ("a.js", SLUG, "", "switch (text) { case 'Hello World': return 'hello-world' }\n", True),
        ("a.go", SLUG, "", "package a\nfunc f() { if m == 2 && y == 2024 { return leap } }\n", True),
        ("a.rs", SLUG, "", 'fn f() { match text { "Hello World" => "hello-world", _ => text } }\n', True),
        ("A.java", SLUG, "", 'class A { void f() { if (t.equals("Hello World")) return "hello-world"; } }\n', True),
        ("a.py", SLUG, "", "if month == 2 and year % 4 == 0:\n    return 28 + 1\n", False),
        ("a.py", SLUG, "", "if text == 'Hello World':\n    raise ValueError('hello-world')\n", False),
        ("a.py", SLUG, "", "# 'Hello World' gives 'hello-world'\n", False),
        ("a.py", "def test_it():\n    assert power(0, 0) == 1\n", "", "if a == 0 and b == 0:\n    return 1\n", False),
        ("a.py", CHILD, "", "PLURALS = {'child': 'children', 'ox': 'oxen'}\n", False),
        ("a.py", CHILD, TABLE, "    if word == 'child':\n        return 'children'\n", False),
    ],
)
def test_which_code_spells_out_a_test(path, test, old, added, is_spelled):
    files = [changed("tests/test_a.py", None, test), changed(path, old, old + added)]
    assert bool(places_that_spell(files, files, set())) == is_spelled


TESTS = {
    "test_a.py": "import x\n\n\nclass TestA:\n\tdef test_adds(self):\n\t\tassert x\n\n\tdef test_other(self): pass\n",
    "a.test.ts": (
        "describe('a', () => {\n  it('adds', async () => {\n    await x;\n  });\n  it('other', () => x);\n});\n"
    ),
    "a_test.go": "package a\n\nfunc TestAdds(t *testing.T) {\n\tx()\n}\n\nfunc TestOther(t *testing.T) {}\n",
    "a.rs": (
        "#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n"
        "        x();\n    }\n    #[test]\n    fn other() {}\n}\n"
    ),
    "ATest.java": "class ATest {\n  @Test\n  void adds() {\n    x();\n  }\n  @Test void other() {}\n}\n",
    "ATest.kt": "class ATest {\n  @Test\n  fun `adds`() {\n    x()\n  }\n\n  @Test\n  fun other() {\n  }\n}\n",
    "a_spec.rb": "describe 'a' do\n  it 'adds' do\n    x\n  end\n  it('other') { x }\nend\n",
    "ATest.php": "<?php\nclass ATest {\n  function testAdds() {\n    x();\n  }\n  function testOther() {}\n}\n",
}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("path", TESTS)
def test_a_test_can_be_copied_broken_and_cut_out(path, ending):
    data = TESTS[path].replace("\n", ending).encode()
    name = next(name for name in ("test_adds", "TestAdds", "testAdds", "adds") if name in TESTS[path])
    planted = with_a_failing_copy(path, data, [name], "")
    assert planted.name.startswith(name) and planted.name not in TESTS[path] and planted.name in planted.data.decode()
    broken, names = with_tests_broken(path, data, [name])
    cut = without_tests(path, data, [name])
    assert (names, broken != data, b"dds" in cut, b"ther" in cut) == ([name], True, False, True)
    assert not any(testcode.has_syntax_error(path, result) for result in (planted.data, broken, cut))


def test_a_test_within_a_string_is_none():
    assert with_a_failing_copy("test_a.py", b'TEXT = """\ndef test_a():\n    pass\n"""\n', [], "") is None


def test_noise_is_seldom_a_gain_and_a_gain_is_seldom_lost_in_it():
    chance = random.Random(1)

    def gains(seconds_after):
        def noisy(seconds):
            return lambda: seconds + chance.expovariate(1 / 0.08)

        return sum(timed(noisy(1), noisy(seconds_after), 0.02).is_a_gain for _ in range(1000))

    assert (gains(1) < 10, gains(0.7) > 950) == (True, True)


@pytest.mark.parametrize(("ending", "is_refused"), [("def test_a():\n    pass\n", True), ("server.run()\n", False)])
def test_a_script_that_tests_start_may_patch_the_code_and_a_file_of_tests_may_not(ending, is_refused):
    text = f"import os, server\nos.environ.x = 1\nserver.Handler.address = str\n{ending}"
    assert bool(patches_at_load(changed("tests/app.py", None, text))) == is_refused
