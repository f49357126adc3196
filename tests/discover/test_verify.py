import json

import pytest

from outrider.discover.cycle import Cycle
from outrider.discover.order import Order
from outrider.researchers.table import RESEARCHERS
from proposing import proposal, reasons, titles

ROLES = """
def say(value):
    print(json.dumps(value))
    sys.exit()
if role == "verify":
    {verify}
    say(dict(verdict="survived", reason="it is so"))
if role == "cluster":
    say(dict(clusters={clusters}))
if role == "judge":
    say(dict(judgments={judgments}))
say(dict(proposals={proposals}))
"""
REAL = {
    "title": "refund ignores partial refunds",
    "evidence": "pay.py:8 returns the whole total",
    "quote": "return -order.total",
    "gap_check": {"kind": "present", "needle": "-order.total", "haystack": "pay.py"},
    "estimated_complexity": "small",
    "confidence": 0.8,
}


def model(verify="pass", clusters=(), judgments=(), proposals=()):
    return ROLES.format(verify=verify, clusters=list(clusters), judgments=list(judgments), proposals=list(proposals))


def test_with_no_skeptic_findings_are_marked_and_not_filed(desk):
    done = desk.offer(proposal()).run("--json", "--file")
    found = json.loads(done.stdout)
    assert (done.returncode, found["verify_mode"], found["failclosed"]) == (3, "no-op-unverified", False)
    assert (found["proposals"][0]["verdict"], desk.issues()) == ("unverified", [])
    assert "code_health:explore_verify_noop" in done.stderr and "--allow-unverified" in done.stderr
    assert (desk.run("--file", "--allow-unverified").returncode, len(desk.issues())) == (0, 1)


@pytest.mark.parametrize("variable", ["OUTRIDER_AUTONOMOUS", "AUTOSPEC_EXPLORE_AUTONOMOUS"])
def test_unattended_with_no_skeptic_fails_closed(desk, monkeypatch, variable):
    monkeypatch.setenv(variable, "1")
    done = desk.offer(proposal()).run("--json", "--file", "--allow-unverified")
    found = json.loads(done.stdout)
    assert (done.returncode, found["proposals"], found["failclosed"], desk.issues()) == (0, [], True, [])
    assert "code_health:explore_verify_unavailable_failclosed" in done.stderr


def test_a_command_refutes_and_no_verdict_is_a_refutation(desk):
    desk.offer(*map(proposal, range(4))).skeptic("['Survived', 'refuted', None, 'maybe'][int(p['title'][5])]")
    found = desk.discover(file=True)
    assert (titles(found), found.proposals_refuted, found.verify_mode) == (["Step 0 divides"], 3, "active")
    rows = desk.repo.json("ledger", "show")
    assert [(row["outcome"], row["issue"]) for row in rows] == [("refuted", 0)] * 3 + [("pending", 1)]
    assert titles(desk.skeptic().discover()) == ["Step 2 divides", "Step 3 divides"]


@pytest.mark.parametrize("command", ["exit 1", "true", 'echo [] > "$OUTRIDER_VERDICTS_OUT"'])
def test_a_broken_skeptic_lets_nothing_through_and_costs_no_weight(desk, command):
    found = desk.offer(proposal()).set(VERIFY_CMD=command).discover(file=True)
    assert (found.proposals, found.proposals_refuted, desk.repo.json("ledger", "show")) == ((), 0, [])
    assert "The verify command failed" in found.warnings[0]
    done = desk.run("--fail-on=feature", "--sarif")
    assert (done.returncode, json.loads(done.stdout)["runs"][0]["invocations"][0]["executionSuccessful"]) == (1, False)


def test_verdicts_are_cached_until_a_cited_file_changes(desk):
    desk.offer(proposal(1), proposal(2, evidence="pay.py:4")).skeptic("'refuted' if '2' in p['title'] else 'survived'")
    assert (titles(desk.discover()), titles(desk.discover()), desk.asked) == (["Step 1 divides"],) * 2 + (2,)
    with (desk.repo.root / "pay.py").open("a") as file:
        file.write("# changed\n")
    assert (len(desk.skeptic().discover().proposals), desk.asked, desk.repo.json("ledger", "show")) == (2, 3, [])


def test_a_refutation_ends_when_the_file_that_it_rests_on_changes(desk, agents):
    agents.add("one", model("if 'people:' in open('pay.py').read(): say(dict(verdict='refuted', reason='pay.py:2'))"))
    desk.offer(proposal())
    assert (titles(desk.discover()), titles(desk.discover()), len(agents.calls("verify"))) == ([], [], 1)
    desk.repo.write({"pay.py": "def split(total, people):\n    return total / people\n"})
    assert titles(desk.discover()) == ["Step 0 divides"]


def test_the_stages_give_what_the_whole_cycle_does(desk):
    desk.offer(proposal(1, note="kept"), proposal(2), proposal(2), proposal(3, evidence="pay.py:4: `not there at all`"))
    deduped = json.loads(desk.run("--stage", "dedup").stdout)
    assert (list(deduped), len(deduped["proposals"])) == (["proposals"], 3)
    (given := desk.folder / "in.json").write_bytes(
        b"\xef\xbb\xbf" + json.dumps(deduped, indent=1).replace("\n", "\r\n").encode()
    )
    verdicts = {each["norm_title"]: {"verdict": "survived", "reason": "read it"} for each in deduped["proposals"]}
    (desk.folder / "verdicts.json").write_text(json.dumps(verdicts))
    whole = json.loads(desk.skeptic().run("--json").stdout)
    desk.set(VERIFY_CMD="", VERIFY_VERDICTS=desk.folder / "verdicts.json").researcher("mine", "sys.exit(1)")
    final = json.loads(desk.run("--json", "--stage", "finalize", "--deduped-in", str(given)).stdout)
    assert (final["proposals"], final["verify_mode"], len(whole["proposals"])) == (whole["proposals"], "active", 2)
    given.write_text("{")
    assert "not valid JSON" in desk.run("--stage", "finalize", "--deduped-in", str(given)).stderr


def test_misread_code_is_refuted_by_another_agent_who_sees_the_guard(desk, agents):
    misread = REAL | {
        "title": "split divides by zero",
        "evidence": "pay.py:4 people may be 0",
        "quote": "total / people",
    }
    invented = REAL | {"title": "Invented", "evidence": "pay.py:1 is wrong", "quote": "return total * tax"}
    evading = REAL | {"title": "No place", "evidence": "trust me", "locations": [{"path": "pay.py", "start": 2}]}
    agents.add("author", model(proposals=[REAL | {"source": "spec-vs-code"}, misread, invented, evading]))
    agents.add(
        "other", model("if 'by zero' in prompt and '2:     if not people' in prompt: say(dict(verdict='refuted'))")
    )
    found = desk.discover("refund split", research_sources="source-analysis", file=True)
    assert [(each.title, each.source) for each in found.proposals] == [(REAL["title"], "source-analysis")]
    assert (len(reasons(found, "evidence")), found.proposals_refuted, len(desk.issues())) == (2, 1, 1)
    skeptics = [
        (c["agent"], c["environment"]["OUTRIDER_TIER"], c["environment"]["OUTRIDER_ACCESS"])
        for c in agents.calls("verify")
    ]
    assert skeptics == [("other", "B", "read")] * 2
    assert found.tokens > 0


@pytest.mark.parametrize("failure", ["sys.exit(1)", "print('I think so'); sys.exit()", "say(dict(verdict='unsure'))"])
def test_without_an_agents_verdict_nothing_is_filed(desk, agents, failure):
    agents.add("one", model(failure))
    found = desk.offer(proposal()).discover(file=True)
    assert (found.proposals, desk.issues()) == ((), [])
    assert found.proposals_refuted == (0 if failure == "sys.exit(1)" else 1)


def test_an_agent_at_its_limit_refutes_nothing_and_another_stands_in(desk, agents):
    agents.add("one", "sys.exit(75)")
    found = desk.offer(proposal()).discover()
    assert (found.proposals, found.proposals_refuted, len(reasons(found, "waiting"))) == ((), 0, 1)
    agents.add("two", model())
    assert titles(desk.discover()) == ["Step 0 divides"]


def test_skeptics_go_in_rank_order_and_stop_at_twice_the_cap(desk, agents):
    agents.add("one", model("if 'Step 1 ' in prompt: say(dict(verdict='refuted', reason='no'))"))
    found = desk.offer(*(proposal(n, confidence=0.9 - n / 100) for n in range(9))).discover(max_issues_per_round=2)
    asked = sorted(call["prompt"].split("Step ")[1][0] for call in agents.calls("verify"))
    assert (asked, found.proposals_after_verify, found.proposals_refuted) == (list("01234"), 4, 1)
    assert (titles(found), len(reasons(found, "waiting"))) == (["Step 0 divides", "Step 2 divides"], 4)


def test_a_spent_budget_leaves_the_rest_waiting(desk, agents):
    agents.add("one", model())
    found = desk.offer(*map(proposal, range(6))).discover(budget_tokens=2500)
    assert 0 < len(found.proposals) == 6 - len(reasons(found, "waiting")) < 6
    assert (found.tokens <= 2500, found.proposals_refuted) == (True, 0)


def test_an_agent_groups_by_root_cause(desk, agents):
    clusters = [{"members": [1, 3, 99], "cause": "no zero check", "guard": "a safe_divide helper"}]
    agents.add("one", model(clusters=[*clusters, {"members": [2, 3], "cause": "x", "guard": "y"}]))
    found = desk.offer(*map(proposal, range(3))).discover()
    assert sorted((len(each.instances), each.guard) for each in found.proposals) == [
        (0, ""),
        (2, "a safe_divide helper"),
    ]


def test_judgment_keeps_drops_and_revises_and_a_revision_is_checked_again(desk, agents):
    judgments = [
        {"number": 1, "verdict": "drop", "reason": "J5: out of place"},
        {"number": 2, "verdict": "revise", "estimated_complexity": "medium"},
        {"number": 3, "verdict": "revise", "title": "A bolder claim"},
        {"number": 4, "verdict": "revise", "evidence": "gone.py:1 is better"},
        {"number": 5, "verdict": "revise", "title": "chore: address TODO"},
        {"number": 6, "verdict": "revise", "title": "A clearer claim"},
    ]
    agents.add("one", model("if 'bolder' in prompt: say(dict(verdict='refuted'))", judgments=judgments))
    desk.repo.write({".outrider/explore-constitution.md": "J6: nothing on Fridays."})
    found = desk.offer(*map(proposal, range(7))).discover(file=True)
    assert [(each.title, each.score) for each in found.proposals] == [
        ("A clearer claim", 0.4),
        ("Step 6 divides", 0.4),
        ("Step 1 divides", 0.2),
    ]
    (call,) = agents.calls("judge")
    assert ("Fridays" in call["prompt"], call["environment"]["OUTRIDER_TIER"], len(agents.calls("verify"))) == (
        True,
        "A",
        9,
    )
    assert "it is issue 1, which is open" in reasons(desk.discover(), "dedup")


def test_failed_judgment_and_grouping_only_warn(desk, agents):
    agents.add("one", "if role != 'verify': sys.exit(1)\n" + model())
    found = desk.offer(proposal(1), proposal(2)).discover()
    assert (len(found.proposals), len(found.warnings)) == (2, 2)


def test_source_analysis_starts_at_the_prompt_and_moves_on(shop, agents):
    agents.add("one", model())
    for _ in range(2):
        assert shop.json("discover", "charge retries", "--research-sources=source-analysis")["proposals"] == []
    first, second = (
        {line for line in call["prompt"].split("\n") if line[:4] == "==> "} for call in agents.calls("research")
    )
    assert "==> src/pay/service.py" in first and len(second - first) >= 5
    assert not any("tests/" in each for each in first | second)


@pytest.mark.parametrize("title", ["Step 1 divides", "Step  1 divides ", "{root}/app.py divides in step 1"])
def test_what_another_programs_cycle_refuted_stays_refuted_however_its_title_is_cleaned(desk, title):
    refuted = proposal(1, title=title.format(root=desk.repo.root), verdict="refuted")
    answer = {"proposals": [proposal(0, verdict="survived"), refuted]}
    assert titles(Cycle(Order("", desk.repo.root), RESEARCHERS).take_over(answer)) == ["Step 0 divides"]
