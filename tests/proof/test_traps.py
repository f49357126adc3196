import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.index.languages import language_of
from outrider.index.syntax import Tree
from outrider.proof.traps import Trap
from outrider.researchers.hunt.checks.stand_ins import replaced_by

# In each, the trap belongs before HERE, and after all that is named BEFORE.
SOURCES = {
    "plain.py": "def BEFORE(a):\n    return HERE\n",
    "one_line.py": "def BEFORE(a): return HERE\n",
    "inner.py": "def outer():\n    x = 1\n    def BEFORE():\n        if x:\n            return HERE\n",
    "lambda.py": "def BEFORE(a):\n    return map(lambda x: HERE, a)\n",
    "braces.py": "def BEFORE(a):\n    {HERE: 1}.get(a)\n",
    "crlf.py": "\ufeffdef BEFORE(a):\r\n\treturn HERE\r\n",
    "arrow.ts": "export const BEFORE = (a: number) => ({ a: HERE });\n",
    "callback.js": "function BEFORE(a) {\n  return a.map(x => HERE);\n}\n",
    "method.js": "class A {\n  BEFORE() {\n    return HERE;\n  }\n}\n",
    "method.go": "package a\n\nfunc (a A) BEFORE() int {\n\treturn HERE\n}\n",
    "impl.rs": "impl A {\n    fn BEFORE(&self) -> u8 {\n        self.0.map(|x| HERE)\n    }\n}\n",
    "A.java": "class A extends B {\n  A() {\n    super(BEFORE);\n    x = HERE;\n  }\n}\n",
    "a.kt": "fun BEFORE(): Int {\n    return HERE\n}\n",
    "a.c": "int BEFORE(void) {\n  return HERE;\n}\n",
    "a.rb": "def BEFORE(a)\n  a + HERE\nend\n",
    "a.php": "<?php\nfunction BEFORE() {\n  return HERE;\n}\n",
}


@pytest.mark.parametrize("path", SOURCES)
def test_a_trap_goes_at_the_start_of_the_accused_function_and_the_file_still_parses(path):
    source, trap = SOURCES[path], Trap()
    trapped = trap.set_in(path, source.encode(), source.partition("HERE")[0].count("\n") + 1).decode()
    assert "trap" in trapped.partition("BEFORE")[2].partition("HERE")[0] and trap.word not in trapped
    assert not Tree.of(path, language_of(path), trapped).root.has_error
    if path.endswith(".py"):
        ast.parse(trapped)


@given(st.lists(st.sampled_from(["x = 1", "# a remark", '"""Words."""', "if a:\n        pass", ""]), max_size=4))
def test_a_trapped_python_function_raises_its_word_whatever_it_begins_with(opening):
    source, trap, names = "".join(f"\n    {line}" for line in [*opening, "return a"]), Trap(), {}
    exec(trap.set_in("a.py", f"def f(a):{source}\n".encode(), 1), names)
    with pytest.raises(BaseException, match=trap.word):
        names["f"](1)
    exec(trap.set_in("a.py", f"def f(a):{source}\n".encode(), 1, is_armed=False), names)
    assert names["f"](1) == 1


def test_there_is_no_trap_outside_a_function_or_in_a_script():
    assert Trap().set_in("a.py", b"TABLE = {}\n\n\ndef f():\n    pass\n", 1) is None
    assert Trap().set_in("a.sh", b"f() {\n  true\n}\n", 2) is None


@pytest.mark.parametrize(
    ("path", "test", "replaced"),
    [
        ("test_a.py", "@mock.patch('calc.sums.add')", ["calc.sums.add"]),
        ("test_a.py", 'patch.object(\n    sums, "add", max)', ["add"]),
        ("test_a.py", "monkeypatch.setitem(sums.LIMITS, 'small', 0)", ["LIMITS"]),
        ("test_a.py", "import calc.sums as s\ns.add = max\ns.LIMITS['small'] = 0", ["LIMITS", "add"]),
        ("test_a.py", "from bank import Account\nmine = Account()\nmine.balance = 5", []),
        ("a.test.ts", "vi.mock('../src/sums.js'); vi.spyOn(sums, 'add')", ["../src/sums.js", "add"]),
        ("a.test.js", "const sums = require('../sums');\nsums.add = () => 0;", ["add"]),
        ("a_test.go", "\tnow = func() time.Time { return at }\n\tlocal := func() {}", ["now"]),
    ],
)
def test_what_a_test_replaces(path, test, replaced):
    assert replaced_by(test, test, path) == replaced
