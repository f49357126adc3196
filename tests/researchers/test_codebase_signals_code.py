"""In each sample, `<!>` marks the lines that must be reported. All others are look-alikes that must not be."""

from textwrap import dedent

import pytest

from outrider.researchers.codebase_signals.ruff_results import ROWS
from researching import findings, inquiry_for

SOURCE = "codebase-signals"


def check(repo, files, inquiry=None):
    texts = {path: dedent(text).lstrip("\n") for path, text in files.items()}
    marked = {
        (path, at) for path, text in texts.items() for at, line in enumerate(text.split("\n"), 1) if "<!>" in line
    }
    repo.write({path: text.replace("<!>", "") for path, text in texts.items()}).commit()
    found = findings(repo, SOURCE, inquiry=inquiry)
    assert {(each.locations[0].path, each.locations[0].start) for each in found} == marked
    for each in found:
        if each.gap_check:
            assert each.gap_check["needle"] in (repo.root / each.gap_check["haystack"]).read_text()
    return found


# For each rule: the defect, then its innocent twin.
RUFF = {
    "B002": "def f(n):\n    ++n<!>\n    return -n",
    "B003": "os.environ = {}<!>",
    "B006": """
        def f(x, seen=[]):<!>
            seen.append(x)
        class A:
            def __init__(self, rows={}):<!>
                self.rows = rows
            def put(self, k):
                self.rows[k] = 1
        def reads(x, known=[]):
            return x in known
        def copies(x, seen=[]):
            seen = list(seen)
            seen.append(x)
        def outer():
            def seen(x, met={}):
                met[x] = True
        def fib(n, memo={}):
            memo[n] = n
        """,
    "B012": """
        def f(g):
            try:
                g()
            finally:
                return 1<!>
        def h(g):
            try:
                g()
            except Exception:
                pass
            finally:
                return 1
        """,
    "B015": """
        def f(a, b):
            a.state == 1<!>
            try:
                a < b
            except TypeError:
                return False
        """,
    "B016": "def f():\n    raise 'bad'<!>",
    "B023": """
        def f(xs, out):
            for x in xs:
                out.append(lambda: x)<!>
        def g(xs, out):
            for x in xs:
                def h():
                    return x<!>
                out[x] = h
        def made(xs):
            return [lambda: x for x in xs]<!>
        def fine(xs, out, retry):
            for x in xs:
                out.append(retry(lambda: x))
                out.append(lambda x=x: x)
                def h():
                    return x
                out.append(h())
        """,
    "B025": "try:\n    pass\nexcept KeyError:\n    pass\nexcept KeyError:<!>\n    pass",
    "B029": "try:\n    pass\nexcept ():<!>\n    pass",
    "B032": "def f(d):\n    d['a']: 1<!>\n    d.b: int",
    "B034": "re.sub('a', 'b', 'c', re.I)<!>\nre.sub('a', 'b', 'c', 1)",
    "B035": "x = {'k': v for v in 'ab'}<!>",
    "ASYNC210": "import requests\nasync def f(u):\n    requests.get(u)<!>",
    "ASYNC251": "async def f():\n    time.sleep(1)<!>\n    def g():\n        time.sleep(1)",
    "F501": "x = '%(a' % {'a': 1}<!>",
    "F502": "x = '%(a)s' % (1,)<!>",
    "F503": "x = '%s %s' % {'a': 1}<!>",
    "F505": "x = '%(a)s %(b)s' % {'a': 1}<!>",
    "F506": "x = '%s %(a)s' % os.environ<!>",
    "F507": "x = '%s %s' % (1,)<!>",
    "F509": "x = '%y' % os.sep<!>",
    "F521": "x = '{'.format(1)<!>",
    "F523": "x = '{}'.format(1, 2)<!>",
    "F524": "x = '{} {}'.format(1)<!>",
    "F525": "x = '{} {0}'.format(1)<!>",
    "F601": "x = {'é': 1, 'é': 2}<!>\ny = {'b': 1, 'b': 1}",
    "F602": "k = 1\nx = {k: 1, k: 2}<!>",
    "F631": "assert (os, 'why')<!>",
    "F632": "x = os.name is 'nt'<!>\ny = os.name is None",
    "F633": "print >> os, 'a'<!>",
    "F634": "if (os, re):<!>\n    pass",
    "F701": "def f():\n    break<!>",
    "F702": "def f():\n    continue<!>",
    "F707": "try:\n    pass\nexcept:<!>\n    pass\nexcept KeyError:\n    pass",
    "F811": """
        import json
        import json
        class A:
            def f(self): ...
            def f(self): ...<!>
            @os.register(int)
            def g(self): ...
            @os.register(str)
            def g(self): ...
        """,
    "F821": """
        import sys
        def f():
            return totl<!>
        try:
            text = unicode
        except NameError:
            text = str
        if sys.version_info[0] == 2:
            text = basestring
        table = {}
        def fill():
            table[1] = 2
        fill()
        del table
        def g(a: "Later"):
            get_ipython()
            return injected  # type: ignore[name-defined]
        """,
    "F822": "__all__ = ['gone']<!>",
    "F823": "n = 0\ndef f():\n    n += 1<!>",
    "F901": "def f():\n    raise NotImplemented<!>\ndef g():\n    return NotImplemented",
    "PIE794": "class A:\n    a = 1\n    a = 2<!>\n    b = 1\n    c = b\n    b = 2",
    "PLE0100": "class A:\n    def __init__(self):\n        yield<!>",
    "PLE0101": "class A:\n    def __init__(self):\n        return self<!>\nclass B(A):\n    def __init__(self):\n"
    "        return super().__init__()",
    "PLE0117": "def f():\n    def g():\n        nonlocal x<!>",
    "PLE0118": "x = 1\ndef f():\n    print(x)<!>\n    global x",
    "PLE0237": "class A:\n    __slots__ = ('a',)\n    def __init__(self):\n        self.b = 1<!>",
    "PLE0241": "class A(int, int): ...<!>",
    "PLE0302": "class A:\n    def __eq__(self):<!>\n        return True",
    "PLE0303": "class A:\n    def __len__(self):\n        return '1'<!>",
    "PLE0304": "class A:\n    def __bool__(self):\n        return 1<!>",
    "PLE0307": "class A:\n    def __str__(self):\n        return 1<!>",
    "PLE0309": "class A:\n    def __hash__(self):\n        return 'a'<!>",
    "PLE0604": "__all__ = [os]<!>",
    "PLE0605": "__all__ = ('os')<!>",
    "PLE0643": "x = [1, 2][2]<!>",
    "PLE1132": "dict(a=1, **{'a': 2})<!>",
    "PLE1142": "def f(g):\n    await g()<!>",
    "PLE1205": "logging.info('got', 1)<!>\nlogging.warning('got {}', 1)",
    "PLE1206": "logging.info('%s %s', 1)<!>",
    "PLE1307": "x = '%d' % 'a'<!>",
    "PLE1310": "x = 'a.txt'.rstrip('.txt')<!>\ny = 'a'.strip('  ')",
    "PLE1507": "os.getenv(1)<!>",
    "PLE1700": "async def f():\n    yield from []<!>",
    "PLR0124": "def f(a):\n    return a == a<!>\ndef g(a):\n    return a != a",
    "PLW0127": "os = os\nclass A:\n    def __init__(self, a):\n        a = a<!>",
    "PLW0129": "assert 'must be set'<!>",
    "PLW0133": "def f(a):\n    if a:\n        ValueError('bad')<!>",
    "PLW0177": "x = os == float('nan')<!>",
    "PLW0245": "class A(int):\n    def f(self):\n        super.f()<!>",
    "PLW0711": "try:\n    pass\nexcept KeyError or OSError:<!>\n    pass",
    "PLW1501": "open('a', 'rw')<!>",
    "RUF016": "x = [1, 2]['a']<!>",
    "RUF024": "x = dict.fromkeys('ab', [])<!>",
    "RUF034": "x = 1 if os else 1<!>",
}


def test_every_ruff_rule_finds_its_defect_and_spares_its_twin(repo):
    found = check(
        repo, {f"lib/{code}.py": f"import logging, os, re, time\n{dedent(each)}\n" for code, each in RUFF.items()}
    )
    assert {(each.rule, each.locations[0].path) for each in found} == {
        (f"ruff-{code}", f"lib/{code}.py") for code in ROWS
    }


BUG = "print(missing)"
SETTINGS = {
    "comments": {
        "a.py": f"{BUG}  # noqa\n{BUG}  # noqa: F821\n{BUG}  # pylint: disable=undefined-variable\n"
        f"# pylint: disable-next=E0602\n{BUG}\n{BUG}  # noqa: E501<!>\n",
        "b.py": f"# flake8: noqa\n{BUG}",
        "c.py": f"# ruff: noqa: F821\n{BUG}",
        "d.py": f"def f():\n    # pylint: disable=undefined-variable\n    {BUG}\ndef g():\n    {BUG}<!>",
        "e.py": f"def f():  # pylint: disable=undefined-variable\n    {BUG}\ndef g():\n    {BUG}<!>",
    },
    "nearest file": {
        "pyproject.toml": "[tool.ruff.lint]\nextend-ignore = ['F8']",
        "a.py": BUG,
        "own/ruff.toml": "line-length = 80",
        "own/a.py": f"{BUG}<!>",
        "heir/.ruff.toml": "extend = '../pyproject.toml'",
        "heir/a.py": BUG,
        "silent/pyproject.toml": "[project]\nname = 'a'",
        "silent/a.py": BUG,
    },
    "closer selection": {"ruff.toml": "[lint]\nignore = ['F']\nselect = ['F821']", "a.py": f"{BUG}<!>"},
    "paths": {
        "ruff.toml": "extend-exclude = ['old']\n[lint.per-file-ignores]\n'gen/*' = ['F821']\n'b.py' = ['E501']",
        "old/a.py": BUG,
        "gen/deep/a.py": BUG,
        "b.py": f"{BUG}<!>",
    },
    "builtins": {"ruff.toml": "builtins = ['missing']", "a.py": f"{BUG}\nprint(other)<!>"},
    "version": {
        "ruff.toml": "target-version = 'py39'",
        "a.py": "print(ExceptionGroup)<!>",
        "new/ruff.toml": "target-version = 'py314'",
        "new/a.py": "def f(a: Later): print(ExceptionGroup)\nclass Later: ...",
    },
    "flake8": {
        "setup.cfg": "[flake8]\nexclude = .git,./old\nper-file-ignores =\n  a.py, b.py:E501,F821\n  c.py: E1",
        "old/z.py": BUG,
        "a.py": BUG,
        "b.py": BUG,
        "c.py": f"{BUG}<!>",
        "sub/tox.ini": "[flake8]\nignore = E1, # why\n  F821",
        "sub/c.py": BUG,
    },
    "pylintrc": {".pylintrc": "[MESSAGES CONTROL]\ndisable=undefined-variable", "a.py": BUG},
    "tests and fixtures": {
        "tests/test_a.py": f"import pytest\nassert (1, 2)\nwith pytest.raises(NameError):\n    {BUG}\nprint(typo)<!>",
        "tests/data/bad.py": BUG,
        "src/fixtures/bad.py": BUG,
    },
    "odd files": {
        "ruff.toml": "[lint]\nignore = 3\nper-file-ignores = [1]",
        "broken.py": "def (:",
        "deep.js": "x = " + "(\n" * 3000 + "a" + ")\n" * 3000 + "+ a\n" * 3000,
        "empty.go": "",
        "@odd.py": f"\ufeff{BUG}<!>\r\n",
        "-a b.py": f"{BUG}<!>",
    },
}


@pytest.mark.parametrize("files", SETTINGS.values(), ids=SETTINGS)
def test_the_projects_suppressions_are_honoured(repo, files):
    check(repo, files)


def test_ruff_changes_nothing_whatever_the_settings_say(repo, monkeypatch):
    monkeypatch.setenv("RUFF_OUTPUT_FILE", str(repo.root / "out.txt"))
    inquiry = inquiry_for(repo)
    check(
        repo,
        {"ruff.toml": "fix = true", "a.py": "x = id is 'a'<!>", "b/ruff.toml": "[[", "b/a.py": f"{BUG}<!>"},
        inquiry,
    )
    assert repo.git("status", "--porcelain", "--ignored") == ""
    assert inquiry.notes == ["The linter settings in b/ruff.toml can't be read."]


CHAINS = {
    "a.ts": """
        export function f(a, b, next) {
          if (a > 1) b(1);
          else if (a > 2) b(2);
          else if (a > 1) b(3);<!>
          if (next()) b(1);
          else if (next()) b(2);
          if (a.x) b(1);
          // eslint-disable-next-line no-dupe-else-if
          else if (a.x) b(2);
          if (a.y) b(1); else if (a.y) b(2); // eslint-disable-line
          /* eslint-disable no-dupe-else-if -- on purpose */
          if (a.z) b(1); else if (a.z) b(2);
          /* eslint-enable no-dupe-else-if */
          if (a.w) b(1); else if (a.w) b(2); // eslint-disable-line no-console<!>
        }
        """,
    "off/.eslintrc.json": '{"rules": {"no-dupe-else-if": "off"}}',
    "off/a.js": "export function f(a) { if (a) f(1); else if (a) f(2); }",
    "a.go": """
        package a

        func F(a, b T, c chan bool) {
            if a.x { b(1) } else if a.x { b(2) }<!>
            if <-c { b(1) } else if <-c { b(2) }
            if a.y { b(1) } else if a.y { b(2) } //nolint:staticcheck
            //nolint
            if a.z { b(1) } else if a.z { b(2) }
            if a.w { b(1) } else if a.w { b(2) } //nolint:lll<!>
            if v, ok := a.(X); ok {
                b(v)
            } else if v, ok := a.(Y); ok {
                b(v, 1)
            }
        }
        """,
    "src/lib.rs": """
        pub fn f(a: T) {
            if a.big { g(); } else if a.big { h(); }<!>
            #[allow(clippy::ifs_same_cond)]
            if a.y { g(); } else if a.y { h(); }
        }
        #[allow(clippy::all)]
        pub fn quiet(a: T) { if a.x { g(); } else if a.x { h(); } }
        """,
    "a.py": """
        def f(a):
            if a.z:
                return 3
            elif a.z:<!>
                return 4
        """,
}


def test_repeated_conditions(repo):
    check(repo, CHAINS)


DEAD = {
    "python library": {
        "pyproject.toml": "[project]\nname = 'lib'",
        "lib/a.py": """
            import cmd
            def _lost(n):<!>
                return _lost(n - 1)
            class _Gone: ...<!>
            def public(): ...
            def _imported(): ...
            def _configured(): ...
            @cmd.register
            def _registered(): ...
            class _Plugin(cmd.Cmd):
                def _hook(self): ...
            class Visitor:
                def visit(self, kind):
                    return getattr(self, f"_visit_{kind}")()
                def _visit_name(self): ...
                def _repr_html_(self): ...
                def _stale(self): ...<!>
            """,
        "lib/b.py": "from lib.a import _imported",
        "hooks.yml": "run: lib.a:_configured",
    },
    "python application": {
        "main.py": "from util import used\nif __name__ == '__main__':\n    used()",
        "util.py": "def used(): ...\ndef left_over(): ...<!>\ndef lambda_handler(): ...",
        "loose.py": "def loaded_by_someone(): ...",
    },
    "javascript": {
        "package.json": '{"name": "lib"}',
        "a.ts": """
            function lost() {}<!>
            const gone = () => 1;<!>
            function passed() {}
            // eslint-disable-next-line @typescript-eslint/no-unused-vars
            function spared() {}
            export function api() { return passed; }
            export class A {
              private stale() {}<!>
              @On("x")
              private listens() {}
              open() {}
            }
            """,
        "page.js": "function onGlobalLoad() {}",
    },
    "go": {
        "a.go": """
            package a
            // lost is documented.
            func lost() {}<!>
            func Public() {}
            func init() {}
            func fromGenerated() {}
            //nolint:unused
            func spared() {}
            func (t T) marker() {}
            """,
        "z.go": "// Code generated by x. DO NOT EDIT.\npackage a\nvar _ = fromGenerated",
        "tagged.go": "//go:build debug\n\npackage a\nfunc dump() {}",
        "internal/b/b.go": "package b\nfunc Orphan() {}<!>\nfunc (t T) String() string { return `` }",
    },
    "rust": {
        "Cargo.toml": "[package]\nname = 'a'",
        "src/lib.rs": """
            #[allow(dead_code)]
            mod quiet;
            fn lost() {}<!>
            pub(crate) fn gone() {}<!>
            pub fn api() {}
            #[no_mangle]
            fn exported() {}
            #[allow(dead_code)]
            fn spared() {}
            fn _assert_send() {}
            impl Drop for A { fn drop(&mut self) {} }
            impl A { fn stale(&self) {} }<!>
            #[cfg(test)]
            mod tests { fn helper() {} }
            """,
        "src/quiet.rs": "fn hidden() {}",
    },
}


@pytest.mark.parametrize("files", DEAD.values(), ids=DEAD)
def test_dead_code(repo, files):
    assert {(each.rule, each.severity) for each in check(repo, files)} == {("dead-code", "nicety")}


def test_a_python_file_that_could_not_be_checked_is_named(repo):
    repo.write({"pay.py": "def split(:\n    return typo\n", "fine.py": "x = 1\n"}).commit()
    findings(repo, SOURCE, inquiry=(inquiry := inquiry_for(repo)))
    assert inquiry.notes == ["ruff finds a syntax error in pay.py, so its check there is incomplete."]
