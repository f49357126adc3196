"""The user's `pre-commit` and `commit-msg` hooks are obeyed, confined, or named as not run."""

import subprocess
import sys
from collections import namedtuple

import pytest

from looping import MEAN, MEAN_FIX, MEAN_TEST
from outrider.ecosystems.records import Commands
from outrider.loop.assembly import Parts
from outrider.proof.hook_verdicts import HookJob, tidied, verdict_on_the_change, verdict_on_the_message
from outrider.proof.records import HookRun, Progress
from outrider.proof.refusal import Refusal, RefusalOfTheTest
from outrider.workbench.suite import Suite

MESSAGE = f"Mean crashes.\n\nProof: {'word ' * 40}\n\nOutrider-Issue: 1\nOutrider-Proof: test\n"
NO_TODO = "if git grep --cached TODO -- src tests; then exit 1; fi"
CONVENTIONAL = 'read subject < "$1"; case $subject in "fix: "*) ;; *) echo "Give a type."; exit 1;; esac'
SQUEEZE_BLANK_LINES = 'git diff --cached --name-only | while read f; do t=$(git stripspace < $f); echo "$t" > $f; done'


Obeyed = namedtuple("Obeyed", "message runs")


def install(file, script):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)


class Change:
    """A frozen test and a draft on it, as the merge gate has them."""

    def __init__(self, calc, code=MEAN_FIX, test=MEAN_TEST, **more):
        self.bench = Parts(calc.repo.root, print).bench
        self.bench.is_confined = (calc.sealed / "bin/bwrap").exists()
        base = self.bench.objects.commit_of("main")
        frozen = self._commit(base, {"tests/test_mean.py": test})
        draft = self._commit(frozen, {"src/calc/mean.py": code, **more})
        self.progress = Progress(kind="defect", base=base, frozen=frozen, draft=draft)
        self.job = HookJob("main", "defect")

    def _commit(self, parent, files):
        objects = self.bench.objects
        tree = objects.overlay(parent, {path: objects.store(text.encode()) for path, text in files.items()})
        return objects.commit(tree, [parent], "Draft\n")

    def obey(self):
        with Suite(self.bench, Commands(), self.progress.base) as suite:
            runs = verdict_on_the_change(self.bench, suite, self.job, self.progress)
            message, more = verdict_on_the_message(self.bench, suite, self.job, self.progress, MESSAGE)
        return Obeyed(message, runs + more)

    def outcomes(self):
        return {run.name: run.outcome for run in self.obey().runs}


@pytest.mark.parametrize("place", [".git/hooks", ".githooks", "untracked/hooks", "~/hooks", "husky", "a link"])
def test_a_hook_is_obeyed_wherever_it_lies(calc, sealed, bubblewrap, place):
    repo, root, meddling = calc.repo, calc.repo.root, {}
    if place == "husky":
        install(root / ".husky/_/h", 'exec /bin/sh -e "${0%/_/*}/${0##*/}" "$@"')
        for name in ("pre-commit", "commit-msg"):
            install(root / ".husky/_" / name, '. "${0%/*}/h"')
        repo.write({".husky/_/.gitignore": "*", ".husky/pre-commit": NO_TODO}).git(
            "config", "core.hooksPath", ".husky/_"
        )
        meddling = {".husky/pre-commit": "exit 0"}
    elif place == "a link":
        install(root / "check", NO_TODO)
        (root / ".git/hooks/pre-commit").symlink_to("../../check")
        meddling = {"check": "exit 0"}
    else:
        folder = root / place.replace("~", str(sealed / "home"))
        install(folder / "pre-commit", '. "${0%/*}/rules"')
        install(folder / "rules", NO_TODO)
        repo.write({".gitignore": "untracked"}).git("config", "core.hooksPath", place)
    repo.git("add", "-A")
    repo.git("commit", "-qnm", "Add a hook", "--allow-empty")
    assert Change(calc).obey().runs == (HookRun("pre-commit", "passed"),)
    with pytest.raises(Refusal, match=r"refuses the change: src/calc/mean\.py:# TODO"):
        Change(calc, code=f"{MEAN_FIX}# TODO\n", **meddling).obey()
    assert calc.worktrees() == []


def test_a_hook_may_write_its_own_git_but_reaches_nothing_of_the_users(calc, sealed, bubblewrap):
    repo, home = calc.repo, sealed / "home"
    (home / "notes").write_text("private\n")
    repo.git("config", "my.rule", "strict")
    script = f"""
        set -e
        [ "$(git config my.rule)" = strict ] && [ -z "$CI" ] && [ "$(git branch --show-current)" != main ] || exit 1
        git diff --quiet && git rev-parse main && git stash && git stash pop --index
        ! read line < {home}/notes || exit 1
        echo x > {repo.root}/README.md || git -C {repo.root} branch planted || true
    """
    install(repo.root / ".git/hooks/pre-commit", script)
    before = calc.users_state(), repo.git("for-each-ref")
    assert Change(calc).outcomes() == {"pre-commit": "passed"}
    assert (calc.users_state(), repo.git("for-each-ref")) == before


def test_a_fault_in_the_frozen_test_goes_back_to_the_test(calc):
    install(calc.repo.root / ".git/hooks/pre-commit", NO_TODO)
    with pytest.raises(RefusalOfTheTest, match=r"test_mean\.py"):
        Change(calc, test=f"{MEAN_TEST}# TODO\n").obey()


@pytest.mark.parametrize(
    "script, why", [("missing-linter", "could not be started"), ("echo No network.; exit 1", "no change: No network.")]
)
def test_a_hook_that_cannot_work_here_is_named(calc, script, why):
    install(calc.repo.root / ".git/hooks/pre-commit", script)
    (run,) = Change(calc).obey().runs
    assert run.outcome == "not_run" and why in run.reason


def test_a_hook_that_also_fails_when_nothing_is_staged_is_obeyed(calc):
    install(calc.repo.root / ".git/hooks/pre-commit", f"git diff --cached --quiet && exit 1\n{NO_TODO}")
    with pytest.raises(Refusal, match="# TODO"):
        Change(calc, code=f"{MEAN_FIX}# TODO\n").obey()


def test_hooks_that_are_switched_off_are_named_and_one_that_git_ignores_is_not(calc):
    for name in ("pre-commit", "commit-msg"):
        install(calc.repo.root / ".git/hooks" / name, "exit 1")
    (calc.repo.root / ".git/hooks/commit-msg").chmod(0o644)
    assert Change(calc.set(hooks=False)).obey().runs == (HookRun("pre-commit", "not_run", "`loop.hooks` is off"),)


def test_what_a_hook_stages_joins_the_draft_but_not_its_litter_or_a_filtered_file(calc, either_way):
    script = "for name in made litter vault; do echo x > $name; done; git add made vault"
    calc.repo.write({".gitattributes": "vault filter=lock"}).commit()
    install(calc.repo.root / ".git/hooks/pre-commit", script)
    change = Change(calc)
    draft = tidied(change.bench, Commands(), change.job, change.progress, may_add_files=True)
    assert [each.path for each in change.bench.objects.changes(change.progress.draft, draft)] == ["made"]


@pytest.mark.parametrize(
    "script, outcome, subject, end",
    [
        ('echo "Change-Id: I1" >> "$1"', "passed", "Mean crashes.", "test\nChange-Id: I1\n"),
        (CONVENTIONAL, "passed", "fix: mean crashes", "Outrider-Proof: test\n"),
        ('echo "Nothing else" > "$1"', "refused", "Mean crashes.", "Outrider-Proof: test\n"),
        ("missing-linter", "not_run", "Mean crashes.", "Outrider-Proof: test\n"),
    ],
)
def test_a_message_is_as_its_hook_wants_it(calc, script, outcome, subject, end):
    install(calc.repo.root / ".git/hooks/commit-msg", script)
    message, (run,) = Change(calc).obey()
    assert (run.outcome, message.partition("\n")[0]) == (outcome, subject) and message.endswith(end)


@pytest.mark.system
def test_the_pre_commit_framework_uses_its_installed_tools_confined(calc, sealed, bubblewrap, programs):
    programs("bash", "dirname", "basename", "sed", "uname", "grep", "wc")
    repo, tools = calc.repo, type(calc.repo).create(sealed / "tools")
    install(tools.root / "check", NO_TODO)
    tools.write({".pre-commit-hooks.yaml": "- {id: todo, name: todo, entry: check, language: script}"}).commit()
    config = f"repos:\n- {{repo: '{tools.root}', rev: '{tools.git('rev-parse', 'HEAD').strip()}', hooks: [id: todo]}}"
    repo.write({".pre-commit-config.yaml": config}).commit()

    def pre_commit(command):
        subprocess.run([sys.executable, "-m", "pre_commit", command], cwd=repo.root, check=True)

    pre_commit("install")
    assert Change(calc).outcomes() == {"pre-commit": "not_run"}
    pre_commit("install-hooks")
    assert Change(calc).outcomes() == {"pre-commit": "passed"}
    with pytest.raises(Refusal, match="# TODO"):
        Change(calc, code=f"{MEAN_FIX}# TODO\n").obey()


@pytest.mark.system
def test_a_fix_is_formatted_and_sent_back_and_promote_holds_a_refused_message(calc, bubblewrap):
    hooks = calc.repo.root / ".git/hooks"
    install(hooks / "pre-commit", f"{SQUEEZE_BLANK_LINES}\ngit diff --quiet || exit 1\n{NO_TODO}")
    install(hooks / "commit-msg", "echo Name a ticket.; exit 1")
    calc.agent(
        implement="solve()\nif 'pre-commit hook refuses' not in prompt: append('src/calc/mean.py', '# TODO')",
    )
    said = calc.run("fix", MEAN).stdout
    assert "Your pre-commit hook passed." in said and "Your commit-msg hook refused its message (Name a" in said
    assert (calc.show("tests/test_mean.py"), calc.show("src/calc/mean.py")) == (
        MEAN_TEST.replace("\n\n\n", "\n\n"),
        MEAN_FIX,
    )
    assert calc.status()["issues"][0]["attempts"] == {"test": 1, "implement": 2}
    before = calc.users_state()
    assert "Name a ticket." in calc.run("promote", "--yes", status=3).stderr and calc.users_state() == before
    assert "Name a ticket." in calc.run("promote", "--yes", "--no-verify").stderr
