"""In each sample, `<!>` marks the lines that must be reported. All others are look-alikes that must not be."""

from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.researchers.codebase_signals.markers import defect_in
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


PATTERNS = {
    "a.ts": """
        export function f(a, b, next) {
          if (a.id === a.id) b();<!>
          if (next() === next() || a !== a) b();
          if (b && a.ok && a.ok) b();<!>
          if (typeof a === "strnig") b();<!>
          if (typeof a === undefined) b();<!>
          if (typeof a === "string") b();
          if (a !== "x" || a !== "y") b();<!>
          if (a !== "x" && a !== "y") b();
          if (a === []) b();<!>
          if (!"k" in a) b();<!>
          if ((!a) in b || !("k" in a)) b();
          if (a = 1) b();<!>
          while ((a = next())) b();
          if (a > 1) b(1);
          else if (a > 2) b(2);
          else if (a > 1) b(3);<!>
          if (next()) b(1);
          else if (next()) b(2);
          if (a.big) { b(1); } else { b(1); }<!>
          switch (a) {
            case "a": break;
            case 'a': break;<!>
          }
          new Error("lost");<!>
          a.src = a.src;
          // eslint-disable-next-line no-self-compare
          if (a.x === a.x) b();
          if (a.y === a.y) b(); // eslint-disable-line
          /* eslint-disable no-self-compare -- on purpose */
          if (a.z === a.z) b();
          /* eslint-enable no-self-compare */
          if (a.w === a.w) b(); // eslint-disable-line no-console<!>
          return hoisted();
          function hoisted() {}
        }
        export const bad = (a) => a === NaN;<!>
        export const o = {
          a: 1, get b() {}, set b(v) {}, [o]: 1, [o]: 2,
          "a": 2,<!>
        };
        export class A {
          constructor(a) { this.a = this.a; }<!>
          f(a: string): void;
          f(a) {}
          static f() {}
          g() {}
          g() {}<!>
          h() {
            throw new Error("a");
            this.g();<!>
          }
        }
        """,
    "off/.eslintrc.json": '{"rules": {"no-dupe-keys": "off"}}',
    "off/a.js": "export const o = {a: 1, a: 2};",
    "a.go": """
        package a

        func F(a, b T, c chan int) error {
            f, err := os.Open("a")
            defer f.Close()<!>
            if err != nil {
                return err
            }
            g, err := os.Open("b")
            if err != nil {
                return err
            }
            defer g.Close()
            _ = a.x < a.x<!>
            _ = <-c == <-c
            _ = a.y < a.y //nolint:staticcheck
            //nolint
            _ = a.z < a.z
            _ = a.w < a.w //nolint:lll<!>
            _ = a.f == math.NaN()<!>
            a.x = a.x<!>
            a.x += a.x
            fmt.Errorf("lost")<!>
            if v, ok := a.(X); ok {
                b(v)
            } else if v, ok := a.(Y); ok {
                b(v, 1)
            }
            switch {
            case a.x > 1:
                return nil
            case a.x > 1:<!>
            }
            go func() {
                wg.Add(1)<!>
                defer wg.Done()
            }()
            return nil
        again:
            goto again
        }

        func G() int {
            return 1
            fmt.Println("done")<!>
        }
        """,
    "src/lib.rs": """
        pub fn f(a: T) -> u8 {
            if a.x == a.x { g(); }<!>
            #[allow(clippy::eq_op)]
            if a.y == a.y { g(); }
            if a.big { g(); } else if a.big { h(); }<!>
            match a.k {
                1 if a.big => g(),
                1 => g(),
                #[cfg(unix)]
                2 => g(),
                #[cfg(windows)]
                2 => h(),
                1 => h(),<!>
            }
            #[cfg(unix)]
            return 1;
            return 2;
            g();<!>
        }
        pub fn nan(a: f64) -> bool { a == f64::NAN }<!>
        #[allow(clippy::all)]
        pub fn quiet(a: T) -> bool { a.x > a.x }
        """,
    "a.py": """
        def f(a):
            if a.x == a.x:<!>
                return 1
            elif a.y != 1 or a.y != 2:<!>
                return 2
            if a.z:
                return 3
            elif a.z:<!>
                return 4
            return 5
            print("done")<!>
        def empty():
            return
            yield
        def later(a):
            raise NotImplementedError
            print(a)
        """,
}


def test_bug_patterns(repo):
    check(repo, PATTERNS)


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


def test_markers_are_read_from_comments_in_any_language(repo):
    found = check(
        repo,
        {
            "a.py": "x = '# FIXME: crashes when the list is empty'\n# FIXME: crashes when<!>\n# the list is empty\n",
            "A.java": "/*\n * BUG(ann): off by one on the last page<!>\n */\nclass A {}",
            "a.rs": "// TODO: this leaks the socket on timeout<!>\n// TODO: add retries\n",
            "tests/test_a.py": "# FIXME: crashes when the list is empty",
        },
    )
    assert "Known defect in a.py: crashes when the list is empty" in [each.title for each in found]


@pytest.mark.parametrize(
    ("comment", "is_defect"),
    [
        ("FIXME if the list is empty this crashes", True),
        ("FIXME returns the wrong total for refunds", True),
        ("FIXME doesn't handle negative amounts", True),
        ("TODO add a lock: this races with the flush", True),
        ("XXX there is no lock here so it races with close", True),
        ("TODO fix the crash on empty input", True),
        ("HACK this leaks a handle on every call", True),
        ("BUG the discount is applied after tax", True),
        ("FIXME ", False),
        ("FIXME this is wrong", False),
        ("TODO doesn't handle YAML yet", False),
        ("TODO add crash reporting to the worker", False),
        ("TODO add a check so it fails when empty", False),
        ("FIXME does this leak memory when cancelled?", False),
        ("HACK copy the list to avoid a race with the writer", False),
        ("HACK Safari crashes on large canvases", False),
        ("FIXME workaround: the driver hangs on close", False),
        ("TODO remove once the parser no longer crashes on tabs", False),
    ],
)
def test_only_a_present_defect_counts(comment, is_defect):
    marker, _, remark = comment.partition(" ")
    assert bool(defect_in(marker, remark)) == is_defect


@given(st.lists(st.sampled_from(["this", "crashes", "when", "add", "so", ". ", ", ", "é", "?", "empty"])).map(" ".join))
def test_a_defect_is_quoted_from_its_remark(remark):
    assert defect_in("FIXME", remark) in remark


def test_a_python_file_that_could_not_be_checked_is_named(repo):
    repo.write({"pay.py": "def split(:\n    return typo\n", "fine.py": "x = 1\n"}).commit()
    findings(repo, SOURCE, inquiry=(inquiry := inquiry_for(repo)))
    assert inquiry.notes == ["ruff finds a syntax error in pay.py, so its check there is incomplete."]
