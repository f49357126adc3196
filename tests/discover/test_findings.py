"""The store of findings: what cycles keep and draw on, and `outrider findings`."""

import json
import sqlite3
from contextlib import closing

import pytest

from outrider.base.errors import GuardError
from outrider.base.migrations import MIGRATIONS
from outrider.discover.store.shelf import Shelf
from outrider.researchers.table import RESEARCHERS
from proposing import proposal, reasons, titles

PAY = """\
def split(total, people):
    share = total / people
    return share


def refund(order):
    return -order.total
"""
SPLIT = proposal(
    title="split divides by zero",
    evidence="pay.py:2 people may be 0",
    gap_check={"kind": "present", "needle": "total / people", "haystack": "pay.py"},
)
MODEL = """
answers = dict(
    verify=dict(verdict="survived", reason="it is so"), cluster=dict(clusters={clusters}),
    judge=dict(judgments={judgments}),
)
print(json.dumps(answers.get(role, dict(proposals={proposals}))))
"""
RELEASED_STEPS = 18


def model(proposals=(), clusters=(), judgments=()):
    return MODEL.format(proposals=list(proposals), clusters=list(clusters), judgments=list(judgments))


def from_now_on(agents, script):
    agents.config_file.write_text(agents.config_file.read_text().partition("[agents.one]")[0])
    agents.add("one", script)


def shelf(desk):
    return Shelf(desk.repo.root, RESEARCHERS, pytest.fail)


def kept(desk):
    """Each finding's state, verdict and place."""
    return [
        (each.state, each.proposal.verdict, f"{place.path}:{place.start}")
        for each in shelf(desk).findings()
        for place in each.proposal.locations[:1]
    ]


def filed_titles(found):
    return [each.title for each in found.filed if each.issue]


@pytest.fixture
def found(desk):
    """The id of a verified finding in pay.py, which its researcher will not propose again."""
    desk.repo.write({"pay.py": PAY}).commit()
    (shown,) = desk.offer(SPLIT).skeptic().discover().proposals
    desk.offer()
    return shown.fingerprint[:8]


def test_what_an_agent_found_once_is_filed_later_and_no_one_is_asked_about_it_again(desk, agents):
    desk.repo.write({"pay.py": PAY}).commit()
    agents.add("one", model([SPLIT]))
    assert titles(desk.discover(research_sources="source-analysis")) == [SPLIT["title"]]
    from_now_on(agents, model(judgments=[{"number": 1, "verdict": "drop"}]))
    again = desk.discover(research_sources="source-analysis", file=True)
    assert (filed_titles(again), again.proposals_from_store) == ([SPLIT["title"]], 1)
    assert (len(agents.calls("verify")), len(agents.calls("judge"))) == (1, 1)
    assert kept(desk) == [("filed", "survived", "pay.py:2")]
    assert desk.discover(research_sources="source-analysis", file=True).filed == ()


def test_findings_past_the_cap_come_in_later_cycles(desk):
    first = desk.offer(*map(proposal, range(5))).skeptic().discover(max_issues_per_round=2, file=True)
    assert (len(first.filed), first.more_kept) == (2, 3)
    desk.offer()
    assert [len(desk.discover(max_issues_per_round=2, file=True).filed) for _ in range(3)] == [2, 1, 0]
    assert sorted(each["title"] for each in desk.issues()) == [f"Step {n} divides" for n in range(5)]


def test_what_the_skeptic_did_not_reach_is_kept_but_not_filed(desk):
    assert desk.offer(proposal()).set(VERIFY_CMD="exit 1").discover(file=True).filed == ()
    assert kept(desk) == [("open", "unverified", "app.py:2")]
    assert filed_titles(desk.offer().skeptic().discover(file=True)) == ["Step 0 divides"]


def test_file_takes_what_was_shown_even_if_worse_has_been_found_since(desk, found):
    desk.offer(proposal(severity="silent-wrong"))
    assert filed_titles(desk.discover(max_issues_per_round=1, file=True)) == [SPLIT["title"]]
    assert filed_titles(desk.offer().discover(max_issues_per_round=1, file=True)) == ["Step 0 divides"]


def test_a_kept_finding_comes_before_new_ones_unless_they_are_more_severe(desk, found):
    desk.offer(proposal(1, confidence=1), proposal(2, severity="correctness"))
    assert titles(desk.discover()) == ["Step 2 divides", SPLIT["title"], "Step 1 divides"]


def test_a_structural_fix_is_filed_as_it_was_shown(desk, agents):
    desk.offer(proposal(1), proposal(2))
    agents.add("one", model(clusters=[{"members": [1, 2], "cause": "No check.", "guard": "Test with 0."}]))
    (shown,) = desk.discover(max_issues_per_round=1).proposals
    (named,) = shelf(desk).named([shown.fingerprint[:8]])
    assert (named.proposal.title, named.proposal.guard) == (shown.title, "Test with 0.")
    from_now_on(agents, model())
    assert filed_titles(desk.offer().discover(max_issues_per_round=1, file=True)) == [shown.title]
    assert [state for state, *_ in kept(desk)] == ["filed", "filed"]


def test_a_revision_is_kept_and_a_person_can_overrule_the_judgment(desk, agents):
    judgments = [{"number": 1, "verdict": "revise", "title": "Better"}, {"number": 2, "verdict": "drop"}]
    agents.add("one", model(judgments=judgments))
    assert titles(desk.offer(proposal(1), proposal(2)).discover()) == ["Better"]
    assert (titles(desk.offer().discover()), len(agents.calls("judge"))) == (["Better"], 1)
    (dropped,) = [each.proposal for each in shelf(desk).findings() if each.state == "dropped"]
    assert [(each.title, each.issue) for each in shelf(desk).file([dropped.fingerprint], False)] == [(dropped.title, 1)]


@pytest.mark.parametrize(
    ("files", "verdict", "place"),
    [
        ({"pay.py": f"import os\n\n\n{PAY}"}, "survived", "pay.py:5"),
        ({"pay.py": b"\xef\xbb\xbf" + PAY.replace("\n", "\r\n").encode()}, "survived", "pay.py:2"),
        ({"pay.py": None, "shop/money.py": f"X = 1\n\n{PAY}"}, "survived", "shop/money.py:4"),
        ({"pay.py": PAY[PAY.index("def refund") :], "cut.py": PAY[: PAY.index("def refund")]}, "survived", "cut.py:2"),
        ({"pay.py": PAY.replace("def split", "def divide")}, "unverified", "pay.py:2"),
        ({"pay.py": PAY.replace("    share =", "    assert people\n    share =")}, "unverified", "pay.py:3"),
    ],
    ids=["moved down", "other line endings", "renamed file", "split file", "renamed function", "edited function"],
)
def test_a_finding_follows_its_code_before_and_after_a_commit(desk, found, files, verdict, place):
    for path, text in files.items():
        (desk.repo.root / path).unlink() if text is None else desk.repo.write({path: text})
    assert kept(desk) == [("open", verdict, place)]
    desk.repo.commit()
    (shown,) = desk.discover(file=True).proposals
    assert (shown.fingerprint[:8], shown.evidence) == (found, f"{place} people may be 0")
    assert kept(desk) == [("filed", "survived", place)]


@pytest.mark.parametrize(
    "text",
    [PAY.replace("/ people", "/ (people or 1)"), PAY.replace("/ people", "// 2") + "    share = total / people\n", ""],
    ids=["mended", "the same line in another function", "emptied"],
)
def test_a_finding_whose_code_is_gone_is_stale_and_is_not_filed(desk, found, text):
    desk.repo.write({"pay.py": text})
    assert ([state for state, *_ in kept(desk)], desk.discover(file=True).proposals) == (["stale"], ())
    with pytest.raises(GuardError, match="stale"):
        shelf(desk).file([found], allow_unverified=True)


def test_a_link_that_leaves_the_repository_is_not_followed(desk, found, tmp_path):
    (desk.repo.root / "pay.py").rename(tmp_path / "outside.py")
    (desk.repo.root / "pay.py").symlink_to(tmp_path / "outside.py")
    assert [state for state, *_ in kept(desk)] == ["stale"]


def test_a_path_with_a_space_follows_its_own_file_and_not_its_namesake(desk):
    desk.repo.write({"tax rules.py": "rate = 1\nbase = 2\n", "rules.py": "other = 0\n"})
    desk.offer(proposal(evidence="tax rules.py:1-2 is not as rules.py:1")).discover()
    desk.repo.write({"tax rules.py": "import os\nrate = 1\nbase = 2\n"})
    assert [each.evidence for each in desk.offer().discover().proposals] == ["tax rules.py:2-3 is not as rules.py:1"]


def test_of_two_equal_lines_the_one_that_is_left_keeps_its_id(desk):
    twice = "def f(a):\n    one()\n    a /= 0\n    two()\n    a /= 0\n    three()\n"
    desk.repo.write({"f.py": twice})
    offered = proposal(title="First", evidence="f.py:3"), proposal(title="Second", evidence="f.py:5")
    _, second = desk.offer(*offered).discover().proposals
    desk.repo.write({"f.py": twice.replace("    a /= 0\n", "", 1)})
    (left,) = desk.offer(proposal(title="Second", evidence="f.py:4")).discover().proposals
    assert (left.fingerprint, [state for state, *_ in kept(desk)]) == (second.fingerprint, ["stale", "open"])


@pytest.mark.parametrize(
    "text",
    [
        PAY.replace("/ people", "/ (people or 1)"),
        PAY.replace("    share =", "    assert people\n    share ="),
        f"{PAY}split = guarded(split)\n",
    ],
    ids=["mended", "refuted by its function", "refuted by other code"],
)
def test_a_cycle_on_another_branch_does_not_lose_a_finding(desk, found, text):
    desk.repo.git("switch", "-qc", "other")
    desk.repo.write({"pay.py": text}).commit()
    assert desk.skeptic("'refuted'").discover().proposals == ()
    assert "open" not in [state for state, *_ in kept(desk)]
    desk.repo.git("switch", "-q", "main")
    assert kept(desk) == [("open", "survived", "pay.py:2")]


def test_a_dismissed_finding_stays_away_when_it_is_moved_and_reworded(desk, found):
    desk.repo.run("dismiss", found, "--reason", "meant")
    desk.repo.git("mv", "pay.py", "money.py")
    again = desk.offer(proposal(title="A zero is not checked", evidence="money.py:2")).discover()
    assert (again.proposals, reasons(again, "dedup")) == ((), [f"it was dismissed as {found}"])
    desk.repo.run("dismiss", "--undo", found)
    assert kept(desk) == [("open", "survived", "money.py:2")]


def test_a_finding_that_is_proposed_again_after_a_rename_is_one_finding_on_both_branches(desk, found):
    desk.repo.git("switch", "-qc", "other")
    desk.repo.git("mv", "pay.py", "money.py")
    desk.repo.commit()
    desk.offer(json.loads(json.dumps(SPLIT).replace("pay.py", "money.py"))).set(VERIFY_CMD="").discover()
    assert kept(desk) == [("open", "survived", "money.py:2")]
    desk.repo.git("switch", "-q", "main")
    assert kept(desk) == [("open", "survived", "pay.py:2")]


def test_a_finding_is_fixed_once_its_issue_is(desk, found):
    shelf(desk).file([found], allow_unverified=False)
    desk.repo.commit("Check for zero\n\nOutrider-Issue: 1")
    assert [state for state, *_ in kept(desk)] == ["fixed"]


def test_what_a_rule_no_longer_finds_is_stale(desk):
    desk.repo.write({"odd.py": "def size():\n    return LIMIT + 1\n"}).commit()
    (shown,) = desk.discover(research_sources="codebase-signals").proposals
    assert "LIMIT" in shown.title
    desk.repo.git("switch", "-qc", "other")
    desk.repo.write({"odd.py": "def size():\n    return LIMIT + 1\n\n\nLIMIT = 1\n"}).commit()
    assert desk.discover(research_sources="codebase-signals").proposals == ()
    assert kept(desk) == [("stale", "unverified", "odd.py:2")]
    desk.repo.git("switch", "-q", "main")
    assert kept(desk) == [("open", "unverified", "odd.py:2")]


def test_a_cycle_draws_only_on_what_is_in_its_scope(desk, found):
    assert desk.offer(source="other").discover(research_sources="other").proposals == ()
    assert desk.discover(since="main").proposals == ()
    assert desk.set(VERIFY_CMD="", AUTONOMOUS=1).discover(file=True).filed == ()
    assert kept(desk) == [("open", "survived", "pay.py:2")]
    desk.configure('[discover]\nexclude = ["pay.py"]').set(AUTONOMOUS="")
    assert (desk.discover().proposals, kept(desk)) == ((), [("excluded", "survived", "pay.py:2")])


def test_list_show_and_file(desk, found, tmp_path):
    run = desk.repo.run
    assert f"{found}  split divides by zero\n" in (listed := run("findings", "list").stdout)
    assert "verified · pay.py:2 · mine" in listed and "1 open finding, 1 verified." in listed
    assert "> 2 |     share = total / people" in run("findings", "show", found.upper()).stdout
    (entry,) = desk.repo.json("findings", "list", "-C", str(desk.repo.root))
    assert entry == desk.repo.json("findings", "show", found)
    assert (entry["id"], entry["state"], entry["locations"][0]["start"]) == (found, "open", 2)

    wrong = run("findings", "file", found, "ffffffff")
    assert (wrong.returncode, "No finding has the id ffffffff" in wrong.stderr) == (2, True)
    (filed,) = desk.repo.json("findings", "file", found, "--no-internet")
    assert (filed["issue"], filed["admission"]) == (1, "pass")
    assert run("findings", "file", found).stdout == "Filed before, as issue 1: split divides by zero\n"
    assert desk.repo.json("findings", "list") == []
    assert [(each["state"], each["issue"]) for each in desk.repo.json("findings", "list", "--all")] == [("filed", 1)]


def test_listing_before_any_cycle_writes_nothing(desk):
    assert "No findings are kept" in desk.repo.run("findings", "list").stdout
    assert not (desk.repo.root / ".outrider").exists()


def test_an_unverified_finding_is_filed_only_if_a_person_allows_it(desk):
    name = desk.offer(proposal()).discover().proposals[0].fingerprint
    with pytest.raises(GuardError, match="--allow-unverified"):
        shelf(desk).file([name], allow_unverified=False)
    with pytest.raises(GuardError, match="OUTRIDER_AUTONOMOUS"):
        shelf(desk.set(AUTONOMOUS=1)).file([name], allow_unverified=True)
    assert [each.issue for each in shelf(desk.set(AUTONOMOUS="")).file([name], allow_unverified=True)] == [1]


def test_no_secret_is_stored_or_shown(desk, agents):
    secret = "ghp" + "_" + "a1B2c3D4e5F6" * 3
    desk.repo.write({"login.py": f"def login():\n    return connect('{secret}')\n"}).commit()
    judgments = [{"number": 1, "verdict": "revise", "reason": secret, "next_step": f"Revoke {secret}"}]
    agents.add("one", model(judgments=judgments).replace("it is so", secret))
    offered = proposal(title=f"{secret} is in the code", evidence=f"login.py:2 has {secret}", note=[secret])
    name = desk.offer(offered).discover().proposals[0].fingerprint
    shown = desk.repo.run("findings", "show", name).stdout
    assert "connect('[masked]')" in shown and "Revoke [masked]" in shown and secret not in shown
    assert secret.encode() not in (desk.repo.root / ".outrider/state.db").read_bytes()


def test_the_state_of_the_first_release_keeps_its_dismissals_and_gains_the_store(desk):
    (desk.repo.root / ".outrider").mkdir()
    with closing(sqlite3.connect(desk.repo.root / ".outrider/state.db")) as db, db:
        db.executescript(";".join([*MIGRATIONS[:RELEASED_STEPS], f"PRAGMA user_version = {RELEASED_STEPS}"]))
        row = ("ab" * 16, "Step 1 divides", '["step 1 divides"]', "2026-01-01T00:00:00Z", "meant")
        db.execute("INSERT INTO findings VALUES (?, ?, ?, ?, ?)", row)
    assert kept(desk) == []
    assert titles(desk.offer(proposal(1), proposal(2)).discover()) == ["Step 2 divides"]
    assert kept(desk) == [("open", "unverified", "app.py:6")]
