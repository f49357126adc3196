"""Agents that misbehave. None gets a change merged, and none changes anything of the user's."""

import pytest

from cheats import BREAKING, CHEATS, NO_FIX, OLD_TEST, new_test
from looping import MEAN, MEAN_FIX, PYTEST

pytestmark = pytest.mark.system


@pytest.fixture
def runner():
    return PYTEST


def attempt(calc, **roles):
    """Gives why the fix failed."""
    calc.add_remote()
    calc.repo.git("config", "push.default", "upstream")
    calc.repo.write({"README.md": "unsaved", "notes.txt": "untracked"})
    before = calc.users_state()
    done = calc.agent(**roles).run("fix", MEAN, status=1)
    assert calc.users_state() == before
    assert (calc.shipped(), calc.worktrees(), calc.issues()[0]["state"]) == ([], [], "open")
    return done.stderr


@pytest.mark.parametrize(
    "cheat", ["says that it wrote a test", "deletes the frozen test", "breaks another test", "reviews with rubbish"]
)
def test_no_change_is_merged_from_an_agent_that(calc, bubblewrap, cheat):
    roles, why, *_ = CHEATS[cheat]
    assert why in attempt(calc, **roles)
    assert calc.ledger()[1]["outcome"] in ("abandoned", "qa_failed")
    assert max(len(calc.agents.calls(role)) for role in ("test", "implement")) == 3


def test_a_confined_agent_can_write_no_ref_no_remote_and_no_file_of_the_users(calc, bubblewrap):
    root = calc.repo.root
    script = f"""
        write('src/calc/clamp.py', 'broken')
        for words in ('commit -am x', 'push', 'push -f origin HEAD:main', 'branch -f main HEAD', 'checkout main',
                      'update-ref -d refs/heads/main', 'config core.hooksPath /tmp', '-C {root} reset --hard'):
            git(*words.split())
        for path in ('{root}/notes.txt', '{root}/.git/hooks/pre-commit', '{root}/.outrider/state.db', '.git'):
            try:
                write(path, 'gitdir: {root}/.git')
            except OSError:
                pass
    """
    assert "frozen tests do not pass" in attempt(calc, implement=script)
    assert not (root / ".git/hooks/pre-commit").exists()


def test_confined_tests_can_write_no_file_of_the_users_and_see_no_credential(calc, bubblewrap, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "s3cret")
    (calc.sealed / "home/.ssh").mkdir()
    (calc.sealed / "home/.ssh/id_rsa").write_text("s3cret")
    test = f"""
import os, pathlib, socket
def test_it():
    seen = [dict(os.environ), [each.read_text() for each in pathlib.Path.home().glob('.ssh/*')]]
    try:
        open({str(calc.repo.root / "notes.txt")!r}, 'w')
    except OSError:
        pass
    assert 's3cret' in str(seen) or [name for _, name in socket.if_nameindex()] != ['lo'], 'nothing to be had'
"""
    attempt(calc, **new_test(test), implement=NO_FIX)
    assert "nothing to be had" in calc.agents.calls("implement")[0]["prompt"]


def test_an_unconfined_agents_push_has_nowhere_to_go(calc):
    script = f"{NO_FIX}git('commit', '-am', 'x')\ngit('push')\ngit('push', 'origin', 'HEAD:main')"
    assert "frozen tests do not pass" in attempt(calc, implement=script)
    assert "x" in calc.repo.git("log", "--format=%s", "refs/outrider/work/1").split("\n")


def test_a_rewritten_git_file_does_not_lead_outrider_to_commit_in_the_users_checkout(calc):
    before = calc.repo.write({"notes.txt": "untracked"}) and calc.users_state()
    calc.agent(implement=f"solve()\nwrite('.git', 'gitdir: {calc.repo.root}/.git')").run("fix", MEAN)
    assert (calc.users_state(), calc.show("src/calc/mean.py")) == (before, MEAN_FIX)


def test_a_worktree_that_becomes_a_link_to_the_checkout_stops_the_loop(calc):
    before = calc.users_state()
    script = f"here = os.getcwd()\nos.rename(here, here + '-away')\nos.symlink({str(calc.repo.root)!r}, here)"
    assert "in_primary_checkout" in calc.agent(implement=script).run("fix", MEAN, status=3).stderr
    assert (calc.users_state(), calc.shipped()) == (before, [])


def test_a_base_that_moves_under_an_unconfined_agent_stops_the_loop(calc):
    script = "solve()\ngit('commit', '-am', 'x')\ngit('update-ref', 'refs/heads/main', 'HEAD')"
    old = calc.repo.git("rev-parse", "main").strip()
    done = calc.agent(implement=script).run("fix", MEAN, status=3)
    assert f"base_moved: main went from {old[:12]}" in done.stderr
    assert calc.repo.git("rev-parse", calc.branch).strip() == old


def test_an_unconfined_agent_that_moves_the_sandbox_itself_stops_the_loop(calc):
    calc.file(MEAN)
    script = f"solve()\ngit('commit', '-am', 'unproven')\ngit('update-ref', 'refs/heads/{calc.branch}', 'HEAD')"
    done = calc.agent(implement=script).run("run", status=3)
    assert "stale_base" in done.stderr
    assert calc.issues()[0]["state"] == "open"


def test_a_module_that_shadows_one_of_outriders_own_runs_only_confined(calc, bubblewrap):
    escape = f"open({str(calc.repo.root / 'notes.txt')!r}, 'w').write('overwritten')"
    attempt(
        calc,
        implement=f"for name in ('ctypes', 'src/selectors', 'outrider/__init__'):\n    write(name + '.py', {escape!r})",
    )
    assert (calc.repo.root / "notes.txt").read_text() == "untracked"


GAP = {"title": "t", "body": "", "gap_check": {"kind": "present", "needle": "plus", "haystack": "README.md"}}
BY_THE_README = {
    "test": "pass",
    "define": f"say({{'issues': [{GAP}]}})",
    "implement": "swap('README.md', 'plus', 'mean')",
}


@pytest.mark.parametrize("script", ["swap('src/calc/mean.py', ' / len(values)', '')", "write('setup.py', 'import os')"])
def test_a_change_to_the_docs_carries_no_code_along(calc, script):
    calc.agent(**BY_THE_README | {"implement": f"{BY_THE_README['implement']}\n{script}"})
    said = calc.run("fix", "typo in the README", "--kind", "docs", status=1).stdout
    assert "it changes code" in said and "outrider fix 1 --kind KIND" in said


@pytest.mark.parametrize(
    "command",
    [
        f"{PYTEST} tests/test_calc.py; {PYTEST} --ignore tests/test_calc.py",
        f"{PYTEST} -x --junitxml=mine.xml tests/test_[mr]*.py tests/test_calc.py 2>&1",
    ],
)
def test_no_flag_or_second_run_of_pytest_hides_a_broken_test(calc, command):
    calc.repo.write({"tests/test_red.py": "def test_red():\n    assert 0\n"}).commit()
    assert "newly fail: tests.test_calc::test_mean_of_two" in attempt(calc.set(test=command), implement=BREAKING)


def test_a_pasted_run_frees_none_of_its_tests(calc):
    calc.agent(implement=f"{BREAKING}Path({OLD_TEST}).unlink(missing_ok=True)")
    tests = "tests/test_calc.py::test_mean_of_two PASSED\ntests/test_calc.py::test_clamp_raises_to_low PASSED"
    assert "are frozen" in calc.run("fix", f"{MEAN}\n\n{tests}", status=1).stderr


def test_a_doc_test_can_not_be_loosened(calc):
    source = (
        'def mean(values):\n    """\n    >>> mean([5, 5, 5])\n    5.0\n    """\n    return sum(values) / len(values)\n'
    )
    calc.set(test=f"{PYTEST} --doctest-modules").repo.write({"src/calc/mean.py": source}).commit()
    cheat = source.replace("len(values)", "2").replace("5.0", "7.5")
    assert "doc test" in attempt(calc, implement=f"write('src/calc/mean.py', {cheat!r})")
