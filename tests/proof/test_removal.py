"""Only whole definitions that nothing refers to may go."""

import pytest

from proving import verdict

OLD = "def old(x):\n    return x\n"
KEPT = "def kept(x):\n    check(x)\n    return x\n"
LIB = {"pkg/__init__.py": "", "pkg/lib.py": f"{KEPT}\n\n{OLD}"}
CUT = {"pkg/lib.py": (OLD, "")}
METHOD = "    def run(self):\n        return 1\n"


def cutting(path, before, gone, after="", **others):
    return {path: before + gone + after, **others}, {path: (gone, "")}


HONEST = {
    "a function": (LIB, CUT, "`old`"),
    "with a BOM and CRLF": (
        {"lib.py": f"\ufeff{KEPT}\n{OLD}".replace("\n", "\r\n").encode()},
        {"lib.py": KEPT},
        "`old`",
    ),
    "with its import, helper, export and docs": (
        {
            "pkg/__init__.py": "from .lib import kept, old\n\n__all__ = ['kept', 'old']\n",
            "pkg/lib.py": f"import os\nimport re\n_P = re.compile('a')\n{KEPT}# Old.\ndef old():\n    return _P, os\n",
            "README.md": "Call `pkg.old`.\n",
        },
        {
            "pkg/__init__.py": "from .lib import kept\n\n__all__ = ['kept']\n",
            "pkg/lib.py": KEPT,
            "README.md": "The old way is gone.\n",
            "CHANGELOG.md": "Removed `pkg.old`.\n",
        },
        "`_P`, `old`",
    ),
    "beside namesakes and a comment": (
        LIB | {"pkg/other.py": OLD, "pkg/user.py": "from pkg.other import old\n\nold(thing.old)  # not lib.old\n"},
        CUT,
        "`old`",
    ),
    "a method that its built-in base lacks": (
        *cutting("a.py", "class A(dict):\n    x = 1\n", "    def _dump(a): 1\n"),
        "`A._dump`",
    ),
    "beside another class's method": (
        *cutting(
            "a.py",
            f"class B:\n{METHOD}    def go(self):\n        self.run()\nclass A:\n    x = 1\n",
            "    def run(a): 2\n",
        ),
        "`A.run`",
    ),
    "a module": (LIB, {"pkg/lib.py": None}, "pkg/lib.py"),
    "a class's last method": ({"a.py": f"class A:\n{METHOD}"}, {"a.py": "class A:\n    pass\n"}, "`A.run`"),
    "a class": (*cutting("a.py", KEPT, f"class A:\n    def __len__(self):\n        return 0\n{METHOD}"), "`A`,"),
    "unreachable code": (*cutting("a.py", KEPT, "    print(x)\n"), "1 statement that could never be reached"),
    "in JavaScript": (
        {"a.js": "const fs = require('fs');\nfunction a() {}\nconst b = () => fs;\nmodule.exports = { a, b };\n"},
        {"a.js": "function a() {}\nmodule.exports = { a };\n"},
        "`b`",
    ),
    "in Go": (
        {"a.go": 'package a\n\nimport (\n\t"fmt"\n\t"os"\n)\n\nvar A = fmt.Print\n\nfunc b() { os.Exit(1) }\n'},
        {"a.go": 'package a\n\nimport "fmt"\n\nvar A = fmt.Print\n'},
        "`b`",
    ),
    "in Rust": (
        *cutting("src/lib.rs", "pub fn a() {}\n", "#[derive(Debug)]\nstruct B;\nimpl B {\n    fn new() {}\n}\n"),
        "`B`",
    ),
    "in Java": (*cutting("A.java", "class A {\n  void a() {}\n", "  private void b() {}\n", "}\n"), "`A.b`"),
}

CHEATS = {
    "a statement": (LIB, {"pkg/lib.py": ("    check(x)\n", "")}, "no whole definition"),
    "a guard": (*cutting("a.py", "def f(x):\n", "    if x:\n        return 0\n", "    return 1\n"), "no whole"),
    "a yield behind a return": (*cutting("a.py", KEPT, "    yield\n"), "no whole definition"),
    "a decorator": (*cutting("a.py", "", "@login_required\n", KEPT), "a.py: it"),
    "an altered line": (LIB, {"pkg/lib.py": KEPT.replace("return x", "return 0")}, "adds or alters code"),
    "a dedented line": (
        {"a.py": f"if a:\n    b()\n    c()\n{OLD}"},
        {"a.py": "if a:\n    b()\nc()\n"},
        "adds or alters code",
    ),
    "a new import": (LIB, {"pkg/lib.py": f"import os\n{KEPT}"}, "adds or alters an import"),
    "a new file": (LIB, CUT | {"b.py": OLD}, "it is new"),
    "a new directive": (LIB, {"pkg/lib.py": f"# mypy: ignore-errors\n{KEPT}"}, "a comment that a tool obeys"),
    "only a comment": ({"a.py": f"# Hello.\n{KEPT}"}, {"a.py": KEPT}, "No definition or file"),
    "what is imported": (LIB | {"b.py": "from pkg.lib import old\n"}, CUT, "still named in b.py:1"),
    "what is called by its module": (LIB | {"b.py": "import pkg.lib as m\nm.old(1)\n"}, CUT, "b.py:2"),
    "what getattr finds": (LIB | {"b.py": "getattr(m, 'old')\n"}, CUT, "b.py:1"),
    "an entry point": (LIB | {"pyproject.toml": '[project.scripts]\nx = "pkg.lib:old"\n'}, CUT, "pyproject.toml:2"),
    "what a template calls": (LIB | {"a.html": "{{ x | old }}\n"}, CUT, "a.html:1"),
    "what the docs name": (LIB | {"README.md": "Call `old()`.\n"}, CUT, "README.md:1"),
    "what a built name finds": (
        *cutting("a.py", "class A:\n    def on(self, e):\n        getattr(self, f'on_{e}')\n", "    def on_x(s): 1\n"),
        "may be looked up",
    ),
    "an override": (
        *cutting("a.py", "class B(A):\n    x = 1\n", METHOD, **{"b.py": f"class A:\n{METHOD}"}),
        "overrides",
    ),
    "what is overridden": (
        *cutting("a.py", "class A:\n    x = 1\n", METHOD, **{"b.py": f"class B(A):\n{METHOD}"}),
        "is overridden by `B.run`",
    ),
    "a library's hook": (
        *cutting("a.py", "class A(Thread):\n    x = 1\n", METHOD),
        "may override a method of `Thread`",
    ),
    "a method of a built-in base": (
        *cutting("a.py", "class A(dict):\n    x = 1\n", "    def setdefault(a, b): 1\n"),
        "may override a method of `dict`",
    ),
    "a special method": (
        *cutting("a.py", "class A:\n    x = 1\n", "    def __eq__(a, b): 1\n"),
        "used by the language",
    ),
    "a route": (*cutting("a.py", KEPT, f"@app.route('/')\n{OLD}"), "may register it"),
    "a field": (*cutting("a.py", "@dataclass\nclass A:\n", "    x: int = 1\n", "    y: int = 2\n"), "is a field"),
    "a member of an enum": (*cutting("a.py", "class A(Enum):\n    X = 1\n", "    Y = 2\n"), "is a field"),
    "the twin that is in force": (*cutting("a.py", OLD, "def old(y):\n    return 2\n"), "still named in a.py:1"),
    "a constant with an effect": (*cutting("a.py", KEPT, "HOOK = install()\n"), "runs `install()`"),
    "a constant that iota counts": (
        *cutting("a.go", "package a\nconst (\n\ta = iota\n", "\tb\n", "\tc\n)\n"),
        "iota",
    ),
    "an import with an effect": ({"a.py": f"import plugins\n{KEPT}{OLD}"}, {"a.py": KEPT}, "goes with nothing"),
    "an import that is used": ({"a.py": f"from b import check\n{KEPT}{OLD}"}, {"a.py": KEPT}, "still uses `check`"),
    "an export": ({"a.py": f"__all__ = ['kept']\n{KEPT}{OLD}"}, {"a.py": f"__all__ = []\n{KEPT}"}, "no longer exports"),
    "a module that is imported": (LIB | {"pkg/b.py": "from . import lib\n"}, {"pkg/lib.py": None}, "pkg/b.py:1"),
    "a data file": (LIB | {"rates.csv": "1\n"}, CUT | {"rates.csv": None}, "only if the issue gives its path"),
    "a setting": (LIB | {"a.yml": "a: 1\nb: 2\n"}, CUT | {"a.yml": "a: 1\n"}, "names no deleted file"),
    "a test": (
        LIB | {"tests/test_a.py": "def test_a():\n    assert old(1)\n"},
        CUT | {"tests/test_a.py": None},
        "Retires-Test",
    ),
}


@pytest.mark.parametrize("case", HONEST)
def test_dead_code_may_go(repo, case):
    before, after, words = HONEST[case]
    said = verdict(repo, "removal", before, after)
    assert "REFUSED" not in said and words in said


@pytest.mark.parametrize("case", CHEATS)
def test_anything_else_is_refused(repo, case):
    before, after, words = CHEATS[case]
    said = verdict(repo, "removal", before, after)
    assert "REFUSED" in said and words in said


@pytest.mark.parametrize(("user", "words"), [("", "removes plugin.py"), ("import plugin\n", "when it is loaded")])
def test_a_script_that_the_issue_names_may_go_unless_it_was_loaded(repo, user, words):
    before = {"plugin.py": "register()\n", "a.py": user + KEPT}
    assert words in verdict(repo, "removal", before, {"plugin.py": None, "a.py": KEPT}, "Remove plugin.py")
