"""What an editing agent and the tests find in their worktree."""

import os
import shutil
import time

import pytest

from looping import MEAN, MEAN_FIX, PLAIN
from outrider.base.locks import FolderLock
from outrider.ecosystems.records import Commands, Part
from outrider.loop.assembly import Parts
from outrider.loop.records import Work
from outrider.loop.tasks.reading import conventions_at
from outrider.workbench.hooks import Hooks
from outrider.workbench.pruning import prune
from outrider.workbench.suite import Suite
from support import Repo

RUN = """
def run(command):
    done = subprocess.run([os.environ["OUTRIDER_RUN"], command], capture_output=True, text=True)
    return f"{done.returncode} {done.stdout}"
"""


def bench_of(calc):
    bench = Parts(calc.repo.root, print).bench
    bench.get_ready(is_confined=(calc.sealed / "bin/bwrap").exists())
    return bench


def said_by_agents(calc):
    return [entry.said for work in Parts(calc.repo.root, print).store.all(Work) for entry in work.log]


def needing(calc, path, text):
    calc.repo.write(
        {"tests/test_data.py": f"def test_data():\n    assert open({path!r}).read() == {text!r}\n"}
    ).commit()
    calc.run("fix", MEAN)
    assert calc.status()["issues"][0]["proof"]["counts"] == {"passed": 4}
    return set(calc.repo.git("diff", "--name-only", "main", calc.branch).split())


@pytest.mark.system
def test_an_agent_runs_commands_as_the_gate_does_with_no_network(calc, bubblewrap, site, programs):
    programs("mv")
    calc.repo.write({"old.txt": "text"}).commit()
    fetching = f"{PLAIN.split()[0]} -c 'import urllib.request as r; r.urlopen(\"{site.serve('/', '')}\")'"
    implement = f"""
        before = run({PLAIN!r})
        solve()
        say([said[0] for said in (before, run({PLAIN!r}), run({fetching!r}), run("mv old.txt new.txt"))])
    """
    calc.set(test_network=True).agent(RUN, implement=implement).run("fix", MEAN)
    assert '["1", "0", "1", "0"]' in said_by_agents(calc)
    assert (site.requests, calc.show("new.txt")) == ([], "text")
    assert all("$OUTRIDER_RUN" in calc.agents.calls(role)[0]["prompt"] for role in ("test", "implement"))


@pytest.mark.system
def test_on_a_retry_git_diff_shows_the_work_so_far(calc, either_way):
    implement = f"""
        if asked() == 1:
            write('src/calc/mean.py', {MEAN_FIX.replace("else 0", "else 1")!r})
            write('src/calc/extra.py', 'X = 1')
            say('Done.')
        shown = run('git diff --name-only')
        solve()
        os.remove('src/calc/extra.py')
        say(shown.split())
    """
    calc.agent(RUN, implement=implement).run("fix", MEAN)
    assert '["0", "src/calc/extra.py", "src/calc/mean.py"]' in said_by_agents(calc)


@pytest.mark.system
def test_a_submodule_is_filled_from_the_users_clone(calc, bubblewrap, sealed, programs):
    programs("sed", "basename", "uname")
    engine = Repo.create(sealed / "engine").write({"rates.txt": "2"}).commit()
    calc.repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(engine.root), "engine")
    assert needing(calc, "engine/rates.txt", "2") == {"src/calc/mean.py", "tests/test_mean.py"}


@pytest.mark.system
def test_a_large_file_is_filled_from_the_users_store(calc, bubblewrap, programs):
    programs("git-lfs")
    calc.repo.git("lfs", "install", "--local", "--skip-repo")
    calc.repo.write({".gitattributes": "*.bin filter=lfs -text\n", "data.bin": "large"})
    assert needing(calc, "data.bin", "large") == {"src/calc/mean.py", "tests/test_mean.py"}


def test_nothing_that_an_agent_leaves_in_a_worktree_reaches_the_next_run(calc, programs):
    programs("mkdir")
    bench = bench_of(calc)
    head, commands = bench.objects.commit_of("main"), Commands("mkdir .venv && echo good > .venv/lib", PLAIN)
    with Suite(bench, commands, head) as suite:
        Repo(suite.lend(head).folder).write({".venv/lib": "bad!\n", ".venv/more": "", "__pycache__/x.pyc": ""})
    with Suite(bench, commands, head) as suite:
        assert suite.prepare(head) is None
        folder = suite.worktree.folder
        assert {path.name: path.read_text() for path in folder.glob("[._][v_]*/*")} == {"lib": "good\n"}


@pytest.mark.parametrize(
    ("files", "given"),
    [
        ({"AGENTS.md": "rule\n" * 9000}, "rule\n" * 8999 + "rule"),
        ({"Claude.md": "\ufeffOne.\r\n"}, "One."),
        ({"AGENTS.md": "One.", "CLAUDE.md": "@AGENTS.md\n"}, "One."),
        ({"AGENTS.md": "One.", "CLAUDE.md": "Two."}, "One.\n\nTwo."),
    ],
    ids=["long", "as saved", "only names the other", "both"],
)
def test_the_projects_conventions_are_given_whole(calc, files, given):
    calc.repo.write(files).commit()
    assert conventions_at(bench_of(calc).objects, "main") == given


def test_caches_are_pruned_by_age_and_size_but_not_while_in_use(tmp_path):
    for name, days in {"new": 0, "large": 1, "small": 2, "old": 40, "old and busy": 41}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "used").write_bytes(b"." * (900 if name in ("new", "large") else 10))
        os.utime(tmp_path / name / "used", (time.time() - days * 86_400,) * 2)
    with FolderLock(tmp_path / "old and busy") as lock:
        lock.take(alone=False)
        prune(tmp_path / "new", most_days=30, most_bytes=1000)
    assert {path.name for path in tmp_path.iterdir() if path.is_dir()} == {"new", "small", "old and busy"}


@pytest.mark.system
def test_what_the_tests_leave_when_an_agent_runs_them_is_no_part_of_its_change(calc):
    command = f"echo built > tests/program && {PLAIN}"
    calc.set(test=command).agent(f"{RUN}\nif role in ('test', 'implement'): run({command!r})").run("fix", MEAN)
    assert calc.repo.git("diff", "--name-only", "main", calc.branch).split() == [
        "src/calc/mean.py",
        "tests/test_mean.py",
    ]


def test_a_path_in_a_detected_command_lets_nothing_into_confinement(calc, bubblewrap, sealed):
    (secret := sealed / "home/notes.txt").write_text("planted-words\n")
    bench, reading = bench_of(calc), f"read line < {secret}; echo $line"
    head = bench.objects.commit_of("main")
    for ecosystem, is_let_in in (("", True), ("python", False)):
        with Suite(bench, Commands.of([part := Part(test=reading, ecosystem=ecosystem)]), head) as suite:
            assert ("planted-words" in suite.runner.check(reading, part).output) == is_let_in


def test_the_tests_see_the_real_repository_after_a_hook_has_had_its_own(calc):
    calc.repo.git("tag", "v1")
    (hook := calc.repo.root / ".git/hooks/pre-commit").write_text("#!/bin/sh\n")
    hook.chmod(0o755)
    bench = bench_of(calc)
    with Suite(bench, Commands("", "git tag"), head := bench.objects.commit_of("main")) as suite:
        Hooks(bench, suite, "main").pre_commit(head, head)
        assert suite.run(head).output == "v1"


def test_a_submodule_that_is_initialised_after_a_first_try_is_filled(calc, sealed, programs):
    programs("sed", "basename", "uname")
    engine = Repo.create(sealed / "engine").write({"rates.txt": "2"}).commit()
    calc.repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(engine.root), "engine")
    calc.repo.commit()
    shutil.rmtree(calc.repo.root / ".git/modules")
    shutil.rmtree(calc.repo.root / "engine")
    for is_there in (False, True):
        bench = bench_of(calc)
        with Suite(bench, Commands("", "test -f engine/rates.txt"), head := bench.objects.commit_of("main")) as suite:
            assert (suite.run(head).status == 0) == is_there
        calc.repo.git("-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init")


@pytest.mark.system
def test_a_test_that_failed_in_the_baseline_for_a_passing_reason_still_guards(calc, sealed):
    (down := sealed / "down").touch()
    test = f"import os\ndef test_far():\n    if os.path.exists({str(down)!r}): raise OSError('down')\n"
    calc.repo.write({"tests/test_far.py": f"{test}    assert 'BAD' not in open('src/calc/mean.py').read()\n"}).commit()
    implement = (
        f"Path({str(down)!r}).unlink(missing_ok=True)\nsolve()\nif asked() == 1: append('src/calc/mean.py', 'BAD = 1')"
    )
    calc.agent(implement=implement).run("fix", MEAN)
    assert "newly fail: tests.test_far::test_far" in calc.agents.calls("implement")[1]["prompt"]
