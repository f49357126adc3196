"""Invariants of the parts that decide what may be written, and what is test code."""

import re

from hypothesis import given
from hypothesis import strategies as st

from outrider.base.config.settings import Settings
from outrider.discover.records import Proposal
from outrider.ecosystems.records import Commands
from outrider.loop import spec
from outrider.loop.backlog import dependencies
from outrider.loop.records import Sandbox
from outrider.loop.refs import may_write
from outrider.loop.sandbox import slug_for
from outrider.proof import testcode
from outrider.proof.protected import Protection
from outrider.workbench.combining import side_by_side

NAMES = st.lists(st.sampled_from(["outrider", "autospec", "explore", "work", "main", "x"]), min_size=1, max_size=4).map(
    "/".join
)
SOME_TESTS = st.sets(st.integers(0, 6))


@given(NAMES, NAMES)
def test_the_base_and_the_users_branches_are_never_writable(branch, base):
    assert not may_write(f"refs/heads/{base}", base)
    assert not may_write(f"refs/tags/{branch}", base) and not may_write(f"refs/remotes/{branch}", base)
    assert not may_write(f"refs/heads/{branch}", base) or re.match("(outrider|autospec)/explore/", branch)


@given(st.text())
def test_any_prompt_gives_a_slug_that_git_takes(prompt):
    assert re.fullmatch(r"[a-z0-9][a-z0-9-]{0,39}", slug_for(prompt))


@given(
    st.lists(st.integers(1, 999)),
    st.sampled_from(["Depends on", "- depends-on:", "**Blocked by**"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_dependencies_are_read_however_they_are_typed(numbers, words, end):
    assert dependencies(f"See #5.{end}{words} {', '.join(f'#{n}' for n in numbers)}{end}Like #6.") == numbers


@given(SOME_TESTS, SOME_TESTS, SOME_TESTS, st.sampled_from(["\n", "\r\n"]))
def test_tests_side_by_side_merge_as_sets_do(ours, base, theirs, end):
    def text(numbers):
        return (
            "".join(f"\n\ndef test_{n}():\n    x = 1\n\n    assert x\n" for n in sorted(numbers))
            .replace("\n", end)
            .encode()
        )

    merged = side_by_side(text(ours), text(base), text(theirs))
    if base - ours - theirs and (ours | theirs) - base:
        assert merged is None
    else:
        wanted = (ours & theirs) | ((ours | theirs) - base)
        assert (sorted(map(int, re.findall(rb"test_(\d)", merged))), len(merged)) == (sorted(wanted), len(text(wanted)))


@given(
    st.lists(
        st.sampled_from(
            ["fn a() {}", "const B: u8 = 1;", "#[test]\nfn t() {}", "#[cfg(test)]\nmod tests { fn u() {} }"]
        )
    )
)
def test_splitting_a_shared_file_loses_nothing(items):
    code, tests = testcode.split("src/lib.rs", "\n\n".join(items).encode())
    assert code.decode().split() == " ".join(each for each in items if "test" not in each).split()
    assert tests.decode().split() == " ".join(each for each in items if "test" in each).split()


@given(
    st.sampled_from(["pyproject.toml", "package.json", "Cargo.toml", "setup.cfg", "conftest.py"]),
    st.binary(),
    st.binary(),
)
def test_protection_takes_any_bytes_and_has_nothing_against_an_unchanged_manifest(name, old, new):
    protection = Protection(Settings(), Commands())
    assert isinstance(protection.objection(name, old, new), str)
    assert protection.objection(name, old, old) == ""


def test_a_shared_manifest_is_protected_by_section():
    objection, old = (
        Protection(Settings(), Commands()).objection,
        b'[project]\ndependencies = ["a"]\n[tool.ruff]\nx = 1\n',
    )
    assert objection("pyproject.toml", old, old.replace(b'"a"', b'"a>=2"')) == ""
    assert "tool.ruff" in objection("pyproject.toml", old, old.replace(b"x = 1", b"x = 2"))


@given(st.lists(st.text(min_size=1, max_size=40), min_size=1, max_size=3), st.text(max_size=40))
def test_whatever_the_titles_a_tick_changes_one_box_and_can_be_undone(titles, goal):
    sandbox = Sandbox(key="", branch="", slug="s", base="", created_at="", used_at="", head="")
    usual = {"evidence": "- [ ] no box", "estimated_complexity": "small", "confidence": 1}
    text = spec.render_spec(
        sandbox, 1, goal, [Proposal(title=e, fingerprint=f"{n:08}", **usual) for n, e in enumerate(titles)]
    )
    ticked = spec.ticked(text, mark := spec.mark_of("0" * 8))
    assert re.findall(r"^- \[(.)\]", ticked, re.MULTILINE) == ["x", *" " * (len(titles) - 1)]
    assert spec.unticked(ticked, mark, 1) == text


WHOLE_TESTS = [
    "def test_a():\n    def helper():\n        pass\n\n    assert helper() is None\n",
    "@pytest.mark.parametrize('should, expect', [(1, 1)])\ndef test_b(should, expect):\n    assert should == expect\n",
    "class TestC:\n    def test_c(self):\n        assert 3\n",
    "def test_d():\n    assert 4\n",
]


@given(st.permutations(WHOLE_TESTS), st.integers(0, 3))
def test_an_assertion_belongs_to_its_own_test_wherever_others_are_put(order, count):
    old, new = "\n".join(sorted(order[:count])).encode(), "\n".join(order).encode()
    assert testcode.lost_assertions(old, new) == set()
    assert testcode.lost_assertions(new, new.replace(b"is None", b"or 1").replace(b"assert 3", b"pass")) == {
        "test_a",
        "test_c",
    }


def test_a_test_with_a_name_of_plain_words_is_named_only_in_quotes():
    assert not testcode.is_named("It is right for even numbers.", "even numbers")
    assert testcode.is_named("Drop `even numbers`.", "even numbers") and testcode.is_named(
        "Drop test_even.", "test_even"
    )
