"""Seeded mornings: whatever Outrider's commands and the user's own git do, every view agrees with the files in git.

OUTRIDER_TRUTH_SEEDS=50 tries more sequences.
"""

import json
import os
import random
import re
import subprocess

import pytest

from nights import Nights, path_of
from outrider.serve.dashboard.documents import Documents

pytestmark = pytest.mark.system

SEEDS, STEPS = int(os.environ.get("OUTRIDER_TRUTH_SEEDS", 4)), 14


class Morning:
    def __init__(self, calc, chance):
        self.calc, self.chance, self.git = calc, chance, calc.repo.git
        self.nights, self.done = Nights(calc, values=3 * STEPS + 3), []
        self.page = Documents(calc.repo.root, print)  # one for all steps, so that what it keeps is tested too

    def step(self):
        report, choice = self.calc.status(), self.chance.choice
        changes = [issue for issue in report["issues"] if issue["commit"]]
        waiting = [issue for issue in changes if issue["state"] == "merged" and not issue["promoted"]]
        promoted, branch = [issue for issue in changes if issue["promoted"]], report["sandbox"]
        steps = [self.night, self.fix, self.work_on_the_base, self.take_the_last_commit_back]
        if waiting:
            one = choice(waiting)
            steps += 2 * [
                lambda: self.outrider("promote", "--yes"),
                lambda: self.outrider("promote", "--yes", "--only", one["issue"]),
                lambda: self.outrider("reject", one["issue"], "--reason", "No."),
                lambda: self.user(f"merge {choice(['--ff', '--no-ff'])} -m Take {branch}"),
                lambda: self.user(f"cherry-pick {one['commit']}"),
            ]
            steps += [
                lambda: self.outrider("discard", "--yes"),
                lambda: self.user(f"merge --squash {branch}", f"commit {choice(['--no-edit', '-mSquashed'])}"),
                lambda: self.user(f"cherry-pick -n {one['commit']}", "commit -mMine"),
                lambda: self.user(f"switch {branch}", f"revert --no-edit {one['commit']}"),
                lambda: self.user(f"switch {branch}", "rebase main"),
                lambda: self.user(f"branch -D {branch}"),
            ]
        if promoted:
            last = self.git("log", "-1", "--format=%H", "main", "--", path_of(choice(promoted)["issue"])).strip()
            steps += 2 * [
                lambda: self.user(f"revert --no-edit {last}"),
                lambda: self.user(f"revert -n {last}", "commit -mOut"),
            ]
        choice(steps)()

    def night(self):
        self.done.append(f"night {(prompt := self.chance.choice(['tidy', 'harden']))}")
        self.nights.night(prompt, self.chance.randint(2, 3))

    def fix(self):
        self.done.append("fix")
        self.nights.fix()

    def work_on_the_base(self):
        self.done.append("commit")
        self.calc.repo.write({"NEWS": f"{len(self.done)}\n"}).commit()

    def take_the_last_commit_back(self):
        """Only one that no sandbox has started from."""
        if (
            self.git("branch", "--contains", "main").count("\n") == 1
            and self.git("rev-list", "--count", "main") != "2\n"
        ):
            self.user("reset --hard HEAD^")

    def outrider(self, *words):
        self.done.append(" ".join(map(str, words)))
        before = self.views()["status"]
        done = self.calc.repo.run(*map(str, words))
        assert done.returncode == 0 or (done.returncode == 3 and "conflicts" in done.stderr), (done.stderr, self.done)
        brought_back = [n for n, fate in before.items() if fate == "out" and self.nights.is_fixed(n)]
        assert not brought_back, self.done

    def user(self, *commands):
        """One that conflicts is given up, as a person might."""
        self.done += commands
        try:
            for command in commands:
                self.git(*command.split())
        except subprocess.CalledProcessError:
            self.done.append("(given up)")
            subprocess.run(["git", "rebase", "--abort"], cwd=self.calc.repo.root, capture_output=True)
            self.git("reset", "-q", "--hard")
        self.git("switch", "-q", "main")

    def by_git(self, number, branch):
        """From the contents of the files alone."""
        if self.nights.is_fixed(number):
            return "promoted"
        versions = self.git("log", "--first-parent", "--format=%H", "main", "--", path_of(number)).split()
        was_on_the_base = any(self.nights.is_fixed(number, commit) for commit in versions)
        is_on_the_sandbox = self.git("branch", "--list", branch) and self.nights.is_fixed(number, branch)
        return "waiting" if is_on_the_sandbox and not was_on_the_base else "out"

    def views(self):
        report = self.calc.status()
        own = [night for night in self.document("tonight")["nights"] if night["sandbox"] == report["sandbox"]]
        own = [night for night in own if night["id"] in (run["night"] for run in report["runs"])]
        on_the_page = [issue for night in own for issue in self.document(f"tonight/{night['id']}")["issues"]]
        status = fates_in(report["issues"])
        summary = self.calc.own("explore-summary.md")
        return {"status": status, "page": fates_in(on_the_page), "summary": {n: in_summary(summary, n) for n in status}}

    def document(self, name):
        return json.loads(self.page.get(name))

    def check(self):
        views, branch = self.views(), self.calc.status()["sandbox"]
        truth = {number: self.by_git(number, branch) for number in views["status"]}
        assert views == dict.fromkeys(views, truth), self.done
        on_the_page = {row["issue"]: row["outcome"] for row in self.document("ledger")["rows"]}
        assert on_the_page == {number: row["outcome"] for number, row in self.calc.ledger().items()}, self.done
        assert {n: on_the_page[n] == "merged_clean" for n in truth} == {n: truth[n] != "out" for n in truth}, self.done
        assert ("waiting" in truth.values()) == any(step.startswith("promote") for step in self.nights.advice()), (
            self.done
        )


def fates_in(issues):
    return {
        issue["issue"]: "out" if issue["state"] != "merged" else "promoted" if issue["promoted"] else "waiting"
        for issue in sorted(issues, key=lambda issue: issue["state"] == "merged")
        if issue["commit"]
    }


def in_summary(summary, number):
    shipped = re.search(rf"### Issue {number}: .*\n\n(.*)|Issue {number} \(merged as (.*?)\)", summary)
    return "out" if not shipped else "promoted" if "promoted" in (shipped[1] or shipped[2]) else "waiting"


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_page_status_the_summary_and_the_ledger_agree_with_git(calc, seed):
    morning = Morning(calc, random.Random(seed))
    morning.night()
    for _ in range(STEPS):
        morning.step()
        morning.check()
