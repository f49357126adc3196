import json
import sqlite3
import subprocess
import time

import pytest

from outrider.base.config.settings import TrackerSettings
from outrider.base.errors import OutriderError
from outrider.base.repository import Repository
from outrider.discover.filing import file_all
from outrider.researchers.table import RESEARCHERS
from outrider.tracker.local import LocalTracker
from proposing import APP, proposal, reasons, titles
from support import OUTRIDER


def age(repo):
    """Everything was filed long ago."""
    with sqlite3.connect(repo.root / ".outrider/state.db") as db:
        db.execute("UPDATE issues SET record = json_set(record, '$.origin.filed_at', '2001-01-01T00:00:00.000Z')")
    db.close()


def test_filed_issues_have_labels_and_pass_admission(desk):
    desk.skeptic().offer(
        proposal(1, severity="stability", why="<script> [x](y)"),
        proposal(2, estimated_complexity="large"),
        proposal(3, estimated_complexity="medium", confidence=0.3),
        proposal(4, severity="nicety", title="Print the API key at start"),
    )
    found, issues = desk.discover(file=True), desk.issues()
    assert [issue["labels"][3:] for issue in issues] == [
        ["ctx:32k", "reasoning:deep"],
        ["ctx:120k", "reasoning:deep"],
        ["ctx:64k", "reasoning:medium"],
        ["ctx:32k", "reasoning:shallow"],
    ]
    assert issues[0]["labels"][:3] == ["auto-implement", "origin:self", "explore"]
    assert [(each.admission, issue["admitted"]) for each, issue in zip(found.filed, issues, strict=True)] == [
        ("pass", True)
    ] * 3 + [("block", False)]
    assert "return x / 1" in issues[0]["body"] and r"\<script> \[x\](y)" in issues[0]["body"]
    assert desk.repo.git("status", "--porcelain") == ""


def test_a_finding_that_returns_reworded_and_moved_is_still_one_issue(desk):
    desk.skeptic().offer(proposal(3, rule="zero")).discover(file=True)
    desk.repo.write({"app.py": ("import os\n\n" + APP["app.py"]).replace("\n", "\r\n").encode()})
    again = dict(reversed(proposal(4, rule="zero", title="Quite another wording").items()))
    found = desk.offer(again).discover(file=True)
    assert (reasons(found, "dedup"), len(desk.issues())) == (["it is issue 1, which is open"], 1)


def test_what_was_closed_stays_settled_unless_it_returns_after_its_fix(desk):
    desk.skeptic().offer(proposal(1), proposal(2)).discover(file=True)
    desk.repo.run("issues", "close", "1", "--reason", "intended")
    desk.repo.run("issues", "close", "2", "--commit", "HEAD")
    assert desk.discover().proposals == ()
    age(desk.repo)
    assert titles(desk.discover()) == ["Step 2 divides"]


def test_what_was_fixed_after_the_scan_began_is_not_filed(desk):
    wanted = {"kind": "no-file", "haystack": "LICENSE"}
    desk.offer(proposal(1, rule="r"), proposal(2, rule="r", evidence="pay.py:4"), proposal(3, gap_check=wanted))
    found = desk.skeptic(then="open('pay.py', 'w').write('fixed'); open('LICENSE', 'w')").discover(file=True)
    assert [(each.issue, each.reason) for each in found.filed] == [(1, ""), (None, "LICENSE exists")]
    (issue,) = desk.issues()
    assert (issue["title"], "pay.py" in issue["body"]) == ("Step 1 divides", False)


def test_cycles_at_once_file_each_finding_once(desk):
    desk.skeptic().offer(*map(proposal, range(3)))
    command = [*OUTRIDER, "discover", "--research-sources=mine", "--file"]
    running = [subprocess.Popen(command, cwd=desk.repo.root, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert ([each.wait() for each in running], len(desk.issues())) == ([0] * 4, 3)


@pytest.mark.parametrize(
    ("failures", "is_made", "issues"), [(1, True, [1, 2]), (1, False, [1, 2]), (2, False, [None, 1])]
)
def test_a_failed_creation_is_retried_once_without_a_twin(desk, failures, is_made, issues):
    left = [failures]

    class Unreliable(LocalTracker):
        def create(self, draft, key=None):
            left[0] -= 1
            issue = super().create(draft, key) if is_made or left[0] < 0 else None
            if left[0] >= 0:
                raise OutriderError("timed out")
            return issue

    found = desk.offer(proposal(1), proposal(2)).discover()
    tracker = Unreliable(Repository.at(desk.repo.root), TrackerSettings(), print)
    filed = file_all(found.proposals, tracker, RESEARCHERS, 1, time.time_ns())
    assert ([each.issue for each in filed], len(desk.issues())) == (issues, issues[1])


def test_dismissing_an_instance_or_a_whole_fix(desk):
    fix, _ = desk.offer(*(proposal(n, rule="r") for n in range(3)), proposal(9)).discover().proposals
    assert desk.repo.run("dismiss", fix.fingerprints[0][:8].upper(), "--reason", "fine").returncode == 0
    fix, _ = desk.discover().proposals
    assert len(fix.instances) == 2
    desk.repo.run("dismiss", fix.fingerprint[:6])
    assert titles(desk.discover()) == ["Step 9 divides"]
    assert [each["reason"] for each in desk.repo.json("dismiss", "--list")] == ["fine", ""]
    desk.repo.run("dismiss", "--undo", fix.fingerprint)
    assert len(desk.discover().proposals) == 2
    assert [desk.repo.run("dismiss", *each).returncode for each in (["0000000000"], ["a"], ["%"], [])] == [2] * 4


def test_weights_are_learned_and_a_revert_is_noticed(desk):
    def weight():
        return desk.repo.json("ledger", "weights").get("mine")

    assert desk.repo.json("ledger", "weights")["spec-vs-code"] == 1.0
    assert not (desk.repo.root / ".outrider").exists()
    desk.offer(*map(proposal, range(5))).skeptic("'refuted' if p['title'][5] in '34' else 'survived'").discover(
        file=True
    )
    desk.discover()
    assert weight() == pytest.approx(0.5 * (1 - 0.5 * 2 / 7))
    desk.repo.write({"fix.txt": "x"}).commit("Fix it\n\nOutrider-Issue: 1")
    desk.repo.run("issues", "close", "2")
    assert weight() == pytest.approx((1 + 2.5) / 7 * (1 - 0.5 * 2 / 9))
    assert desk.offer(proposal(7)).discover().proposals[0].score == pytest.approx(0.8 * weight())
    desk.repo.git("revert", "--no-edit", "HEAD")
    rows = desk.repo.json("ledger", "show")
    assert [row["outcome"] for row in rows if row["issue"]] == ["reverted", "abandoned", "pending"]
    assert weight() == pytest.approx(2.5 / 7 * (1 - 0.5 * 2 / 9))
    assert [json.loads(line) for line in desk.repo.run("ledger", "export").stdout.splitlines()] == rows
    desk.repo.git("revert", "--no-edit", "HEAD")
    assert "merged_clean" in desk.repo.run("ledger", "show").stdout


def test_rebuild_restores_the_ledger(desk):
    desk.skeptic().offer(proposal(1), proposal(2)).discover(file=True)
    desk.repo.commit("Fix it\n\nOutrider-Issue: #2")
    before = [row | {"ts": ""} for row in desk.repo.json("ledger", "show")]
    with sqlite3.connect(desk.repo.root / ".outrider/state.db") as db:
        db.execute("UPDATE ledger SET source = 'damaged', outcome = 'stalled'")
    db.close()
    assert desk.repo.json("ledger", "rebuild") == {"rows": 2, "outcomes": {"pending": 1, "merged_clean": 1}}
    assert [row | {"ts": ""} for row in desk.repo.json("ledger", "show")] == before


def test_the_first_releases_state_is_migrated_whole(desk):
    (desk.repo.root / ".outrider").mkdir()
    row = ("k", "EXP-001", "2026-01-01T00:00:00.000Z", "codex", "explore", "B", "done", 10, 2, 3, 0.5, 0)
    with sqlite3.connect(desk.repo.root / ".outrider/state.db") as db:
        db.executescript("""
            CREATE TABLE spending (
                key TEXT PRIMARY KEY, run TEXT NOT NULL, at TEXT NOT NULL, agent TEXT NOT NULL, role TEXT NOT NULL,
                tier TEXT NOT NULL, outcome TEXT NOT NULL, input INTEGER NOT NULL, cached INTEGER NOT NULL,
                output INTEGER NOT NULL, cost_usd REAL, estimated INTEGER NOT NULL
            );
            CREATE INDEX spending_by_run ON spending (run);
            PRAGMA user_version = 2;
        """)
        db.execute(f"INSERT INTO spending VALUES ({','.join('?' * 12)})", row)
    assert desk.skeptic().offer(proposal()).discover(file=True).filed[0].issue == 1
    assert db.execute("SELECT * FROM spending").fetchall() == [(*row, "")]
    db.close()
