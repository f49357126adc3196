"""Telling a file that only gains tests from one whose old tests may now run differently."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.proof.testcode import changed_names, only_gains

OLD = "import a\n\n\nclass TestA:\n    @mark.slow\n    def test_old(self):\n        assert a.x\n"
NEW_TEST = "\n    @cases(\n        1,\n    )\n    def test_new(self):\n        assert a.y\n"


def is_a_test(name):
    return name.startswith(("test", "adds"))


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        (OLD, "import b\n" + OLD + NEW_TEST, "test_new"),
        (OLD, OLD.replace("import a", "import a, b") + NEW_TEST, "test_new"),
        (
            "describe('a', () => {\n  it('is', () => {\n    f()\n  })\n})\n",
            "  it('adds one', () => {\n    g()\n  })\n})\n",
            "adds one",
        ),
        (
            "class T {\n  @Test\n  void old() {\n    f();\n  }\n}\n",
            "  @Test public void testNew() {\n    g();\n  }\n}\n",
            "testNew",
        ),
        ("describe 'a' do\n  it 'is' do\n    f\n  end\nend\n", "  it 'adds one' do\n    g\n  end\nend\n", "adds one"),
    ],
)
def test_a_whole_new_test_leaves_the_old_ones_as_they_were(old, new, name):
    if not new.startswith("import"):  # it goes before the last line
        new = "".join(old.splitlines(keepends=True)[:-1]) + new
    assert only_gains(old.encode(), new.encode(), is_a_test)
    assert changed_names(old.encode(), new.replace("\n", "\r\n").encode()) == [name]


@pytest.mark.parametrize(
    "new",
    [
        OLD.replace("        assert", "        return\n        assert"),
        OLD.replace("    def", "    @patch('a.x')\n    def"),
        OLD.replace("class", "@patch('a.x')\nclass"),
        OLD + "a.x = 1\n",
        OLD + "    def setup_method(self):\n        a.x = 1\n",
        OLD + "    def test_old(self):\n        pass\n",
        "import a\n",
        OLD.replace("import a", "import b as a"),
        OLD.replace("import a", "import a\nfrom b import a"),
        OLD.replace("import a", "import a\nfrom b import *"),
        OLD.replace("TestA", "TestA(Patched)"),
    ],
)
def test_anything_else_may_change_them(new):
    assert not only_gains(OLD.encode(), (new + NEW_TEST).encode(), is_a_test)


@given(st.lists(st.sampled_from((OLD + NEW_TEST).splitlines(keepends=True))).map("".join).map(str.encode) | st.binary())
def test_any_file_is_as_it_was(text):
    assert only_gains(text, text, is_a_test) and changed_names(text, text) == []


def test_a_test_inside_a_javascript_function_has_its_own_name():
    old = "function cases(mode) {\n  it('is', () => {\n    f()\n  })\n}\n"
    assert changed_names(old.encode(), old.replace("f()", "g()").encode()) == ["is"]
