import json
from pathlib import Path

import jsonschema
import pytest

from outrider.discover.filters.dedup import norm_title
from proposing import proposal, reasons, titles

SCHEMA = json.loads((Path(__file__).parents[2] / "schemas/proposal.schema.json").read_text())


def check(kind, needle, haystack):
    return {"kind": kind, "needle": needle, "haystack": haystack}


def test_an_invalid_proposal_costs_only_itself_and_the_schema_agrees(desk):
    bad = [proposal(1, confidence=1.5), proposal(2, estimated_complexity="huge"), proposal(3, severity="dire")]
    bad += [proposal(4, title=" "), proposal(5, confidence=True), {"title": "Bare"}, "words", proposal(6, evidence=[])]
    found = desk.offer(*bad, proposal(0, ticket={"id": 7}, why=3, verdict="survived", score=99)).discover()
    assert (titles(found), len(reasons(found, "format")), found.proposals_total) == (["Step 0 divides"], len(bad), 1)
    assert not any(map(jsonschema.Draft202012Validator(SCHEMA).is_valid, bad))
    (shown,) = json.loads(desk.run("--json").stdout)["proposals"]
    assert (shown["ticket"], shown["why"], shown["verdict"], shown["score"]) == ({"id": 7}, 3, "unverified", 0.4)
    assert (shown["severity"], shown["named_consumer"], shown["source"]) == ("feature", "", "mine")
    jsonschema.validate(desk.offer(proposal()).repo.json("discover", "--research-sources=mine")["proposals"][0], SCHEMA)


@pytest.mark.parametrize(
    ("title", "normal"),
    [
        ("Fix:  Retry_count is WRONG!", "retry count is wrong"),
        ("feat(api)!: add x", "add x"),
        ("prefix: stays", "prefix stays"),
        ("docs: 修复「缓存」错误", "修复 缓存 错误"),
        ("हिन्दी में त्रुटि", "हिन्दी में त्रुटि"),
        ("Cafe\u0301", "café"),
    ],
)
def test_normal_titles(title, normal):
    assert norm_title(title) == normal


def test_twins_by_title_or_fingerprint_leave_the_best_score(desk):
    desk.offer(proposal(1, title="fix: Same thing", confidence=0.5), proposal(2, title="Same, thing", confidence=0.9))
    desk.offer(proposal(3, title="One wording"), proposal(3, title="Another", confidence=0.6), source="spec-vs-code")
    found = desk.discover()
    assert (titles(found), found.proposals_total, found.proposals_after_dedup) == (["One wording", "Same, thing"], 4, 2)


def test_equal_lines_in_one_function_are_different_findings(desk):
    desk.repo.write({"twice.py": "def f():\n    risky()\n    risky()\n"})
    desk.offer(proposal(1, evidence="twice.py:2"), proposal(2, evidence="twice.py:3"))
    assert len(desk.discover().proposals) == 2


@pytest.mark.parametrize(
    ("gap_check", "fate"),
    [
        (check("absent", "def missing", "pay.py"), "kept"),
        (check("absent", "def split", "pay.py"), "unconfirmed"),
        (check("present", "def split", "*.py"), "kept"),
        (check("present", "def s.lit", "<repo>"), "unconfirmed"),
        (check("present", "deep", "lib"), "kept"),
        (check("present", "one\ntwo", "lib/**/*.txt"), "kept"),
        (check("absent", "deep", "<repo>"), "unconfirmed"),
        (check("absent", "ignored words", "<repo>"), "kept"),
        (check("no-file", "", "docs/*.md"), "kept"),
        ({"kind": "no-file", "haystack": "pay.py"}, "unconfirmed"),
        ({"kind": "no-file", "haystack": "built.log"}, "unconfirmed"),
        (check("absent", "x", "nothing/*.py"), "malformed"),
        (check("absent", "", "pay.py"), "malformed"),
        (check("maybe", "x", "pay.py"), "malformed"),
        (check("present", "outside", "../outside.txt"), "malformed"),
        (check("present", "outside", "link.txt"), "malformed"),
        (check("no-file", "", "../*.none"), "malformed"),
        (check("absent", "x", "a\0b"), "malformed"),
        ("words", "malformed"),
    ],
)
def test_gap_checks(desk, gap_check, fate):
    desk.repo.write({"lib/in/a.txt": b"deep\r\none\r\ntwo\r\n", ".gitignore": "*.log", "built.log": "ignored words"})
    (desk.repo.root.parent / "outside.txt").write_text("outside")
    (desk.repo.root / "link.txt").symlink_to("../outside.txt")
    found = desk.offer(proposal(gap_check=gap_check)).discover()
    counts = (found.proposals_after_gap_confirm, found.gap_unconfirmed_dropped, found.gap_check_malformed)
    assert counts == tuple(int(fate == each) for each in ("kept", "unconfirmed", "malformed"))


def test_some_sources_must_give_a_check_or_a_consumer(desk):
    holds = check("present", "def", "app.py")
    desk.offer(proposal(1), proposal(2, gap_check=holds), source="source-analysis")
    whole = {"gap_check": holds, "severity": "feature"}
    desk.offer(proposal(3, **whole), proposal(4, **whole, named_consumer="ops"), source="specialist:x")
    desk.offer(proposal(5), proposal(6, named_consumer="CI"), source="quality-resilience").offer(proposal(7))
    found = desk.discover()
    assert sorted(titles(found)) == [f"Step {n} divides" for n in (2, 4, 6, 7)]
    assert (found.proposals_after_verify, found.proposals_after_roi) == (5, 4)
    desk.monkeypatch.setenv("AUTOSPEC_EXPLORE_GAP_CLAIMING_SOURCES", "Mine")
    assert sorted(titles(desk.discover())) == [f"Step {n} divides" for n in (1, 2, 4, 6)]


@pytest.mark.parametrize(
    ("evidence", "problem"),
    [
        ("gone.py:3 divides", "no file"),
        ("See pay.py:4 and src/gone.py:1", "no file"),
        ("../outside.py:1 divides", "no file"),
        ("pay.py:400 divides", "which has 8"),
        ("pay.py:4: `return total // crowd`", "is not at"),
        ('app.py:2 says "return x / 40"', "is not at"),
        ("pay.py:4 in share_out() divides by zero", "nowhere in the repository"),
        ("pay.py:4 `share_out` divides by zero", "nowhere in the repository"),
        ("pay.py:4 function `share_out` divides by zero", "nowhere in the repository"),
        ("pay.py:4 share_out() is missing a zero check", "nowhere in the repository"),
        ("ghost.py line 4 has a bug", "no file"),
        ("Ghostfile:3 is wrong", "no file"),
        ("pay.py:4-9000 is wrong", "which has 8"),
        ("pay.py:4\n```python\nreturn eval(data)\n```", "is not at"),
        ("pay.py:4: return eval(data)", "is not at"),
        ("it is just bad", "no path:line"),
        ("pay.py, line 4: return total / people (people may be 0)", ""),
        ("pay.py:4: return split(x) is what callers expect", ""),
        ("pay.py:4: `ZeroDivisionError` when people is 0", ""),
        ("pay.py:4 `if people == 0` is missing", ""),
        ("pay.py:4 crashes; it must raise ValueError() there", ""),
        ('pay.py:4 "division by zero" is what users see', ""),
        ("pay.py:4: as with requests.get(), it has no timeout", ""),
        ("lib\\util.py:1 is empty", ""),
        ("pay.py:4: `return total / people`", ""),
        ("(pay.py:2) `return total/people` in split()", ""),
        ("pay.py:1-4: `def split(total, ... return 0`", ""),
        ("pay.py:8 `refund` never calls validate(), and audit() does not exist", ""),
        ("At 12:30 http://localhost:8080/x and example.com:443 failed, see pay.py#L4", ""),
        ("It is in my docs/read me.txt:1", ""),
    ],
)
def test_invented_evidence_is_rejected_by_code(desk, evidence, problem):
    desk.repo.write({"my docs/read me.txt": "hello\n", "lib/util.py": ""})
    found = desk.offer(proposal(evidence=evidence)).skeptic().discover(file=True)
    assert [problem in each for each in reasons(found, "evidence")] == [True] * bool(problem)
    assert len(found.filed) == len([each for each in found.proposals if each.locations]) == (not problem)


def test_a_misplaced_quotation_is_corrected_and_a_false_twin_does_not_win(desk):
    true = proposal(evidence="pay.py:3", quote="return total / people", confidence=0.4)
    (shown,) = desk.offer(true, proposal(evidence="gone.py:1", confidence=1)).discover().proposals
    assert (shown.locations[0].start, shown.locations[0].definition, shown.confidence) == (4, "split", 0.4)


@pytest.mark.parametrize(("many", "few", "kept"), [(10, 2, 4), (9, 2, 9), (12, 0, 12)])
def test_saturation(desk, many, few, kept):
    desk.offer(*(proposal(n, confidence=0.9 - n / 100) for n in range(many)), source="loud")
    found = desk.offer(*(proposal(30 + n) for n in range(few))).discover()
    loud = [each for each in found.proposals if each.source == "loud"]
    assert [each.title for each in loud] == [f"Step {n} divides" for n in range(kept)]
    assert (found.saturated_sources, loud[0].score) == ((("loud",), 0.225) if kept < many else ((), 0.45))


def test_the_fixed_rules(desk):
    bare = ["chore: address TODO", "Chore: address FIXME in app.py:3", "chore: address the HACK comments"]
    desk.offer(
        *(proposal(n, title=title) for n, title in enumerate(bare)),
        proposal(4, evidence=" "),
        proposal(5, confidence=0.29),
        proposal(6, confidence=0.3),
        proposal(7, title="fix: FIXME says that step 7 overflows"),
    )
    found = desk.discover()
    assert sorted(each[:2] for each in reasons(found, "constitution")) == ["D1", "D2", "D3", "D3", "D3"]
    assert (
        found.proposals_after_constitution,
        desk.set(MIN_CONFIDENCE=0.5).discover().proposals_after_constitution,
    ) == (2, 1)


def test_findings_of_one_rule_become_one_fix(desk):
    checks = [check("present", f"x / {n}", "app.py") for n in (1, 2)]
    desk.offer(
        proposal(1, rule="division", gap_check=checks[0], severity="nicety", confidence=0.9),
        proposal(2, rule="division", gap_check=checks[1], severity="stability", confidence=0.6, guard="A lint rule."),
        proposal(3, rule="other"),
    )
    found = desk.discover()
    fix, other = found.proposals
    assert (fix.severity, fix.confidence, fix.guard, found.structural_fixes) == ("stability", 0.6, "A lint rule.", 1)
    assert (list(fix.gap_checks), other.instances) == (checks[::-1], ())
    assert fix.fingerprints == tuple(each.fingerprint for each in fix.instances)
    assert all(each in fix.evidence for each in ("app.py:4", "app.py:6", "A lint rule."))


def test_a_recurring_theme_makes_a_structural_fix_of_one(desk):
    desk.repo.write({"docs/memory/feedback_swallowed_errors.md": "We keep doing this.", "docs/memory/b.md": "zero-div"})
    desk.offer(proposal(1, title="Errors are swallowed in step 1"), proposal(2, rule="zero-div"), proposal(3))
    found = desk.discover()
    assert {each.title: "docs/memory/" in each.evidence for each in found.proposals} == {
        "Errors are swallowed in step 1": True,
        "Step 2 divides": True,
        "Step 3 divides": False,
    }
    assert found.structural_fixes == 2


def test_severity_ranks_before_score_and_the_cap_comes_last(desk):
    desk.offer(
        proposal(1, confidence=1), proposal(2, confidence=1, estimated_complexity="large"), source="spec-vs-code"
    )
    desk.offer(
        proposal(3, severity="silent-wrong", confidence=0.3), *(proposal(n, severity="nicety") for n in (4, 5, 6))
    )
    found = desk.discover(max_issues_per_round=None)
    assert [(each.title[5], each.score) for each in found.proposals][:4] == [
        ("3", 0.15),
        ("1", 1),
        ("2", 0.25),
        ("4", 0.4),
    ]
    assert (len(found.proposals), len(reasons(found, "cap"))) == (5, 1)


def test_paths_and_secrets_never_reach_a_proposal(desk, sealed):
    key = "ghp_" + "a1B2" * 9
    desk.repo.write({"conf.py": f'TOKEN = "{key}"\npassword = "hunter2hunter2"\n', ".env": "PLAIN=visible-word\n"})
    evidence = f"{desk.repo.root}/conf.py:1-2 {key} {sealed}/home/notes /Users/ann/x postgres://me:pw0rd@db/x .env:1"
    desk.offer(proposal(evidence=evidence, more=[{"k": f"api_key={key}"}], gap_check=check("present", key, "conf.py")))
    done = desk.skeptic().run("--json", "--file")
    assert json.loads(done.stdout)["proposals"][0]["evidence"].startswith("conf.py:1-2 [masked] ~/notes ~/x ")
    everything = done.stdout + json.dumps(desk.issues())
    assert not [
        each for each in (key, "hunter2", "pw0rd", "visible-word", str(sealed), "/Users/") if each in everything
    ]


def test_a_researchers_cap_is_not_used_up_by_what_is_settled(desk):
    holds = check("present", "def", "app.py")
    desk.offer(*(proposal(n, gap_check=holds, named_consumer="ops") for n in range(52)), source="self-leverage")
    found = desk.discover()
    assert (len(found.proposals), len(reasons(found, "researcher-cap"))) == (50, 2)
    desk.repo.run("dismiss", found.proposals[0].fingerprint)
    assert len(desk.discover().proposals) == 50


def test_excluded_paths_are_not_reported(desk):
    desk.repo.write({".outrider/config.toml": '[discover]\nexclude = ["pay.*"]'})
    assert titles(desk.offer(proposal(1), proposal(2, evidence="pay.py:4")).discover()) == ["Step 1 divides"]


def test_since_keeps_what_changed_and_what_the_change_caused(desk):
    desk.repo.write({"README.md": "Call refund().\nSee old.txt.\nCall never().\n", "old.txt": "x"}).commit()
    desk.repo.git("checkout", "-qb", "work")
    (desk.repo.root / "old.txt").unlink()
    desk.repo.write({"pay.py": "def split(total, people):\n    return total / people\n"}).commit().write(
        {"new.py": "1/0\n"}
    )
    desk.offer(
        proposal(1, title="Untouched"),
        proposal(title="Lost its guard", evidence="pay.py:2"),
        proposal(title="Untracked", evidence="new.py:1"),
        proposal(title="Name gone", evidence="README.md:1", gap_check=check("absent", "def refund", "pay.py")),
        proposal(title="File gone", evidence="README.md:2", subjects=["old.txt"]),
        proposal(title="Never there", evidence="README.md:3", subjects=["never"]),
    )
    assert sorted(titles(desk.discover(since="main"))) == ["File gone", "Lost its guard", "Name gone", "Untracked"]
    assert desk.run("--since", "nowhere").returncode == 2


@pytest.mark.parametrize("path", ["tax rules.py", "src/plan b/rules.py", "app/(a shop)/[id]/rules.py", "a,rules.py"])
def test_evidence_is_looked_up_in_the_file_that_is_written_and_never_in_a_namesake(desk, path):
    desk.repo.write({path: "one = 1\ntwo = 2\n"} | dict.fromkeys(["rules.py", "b/rules.py"], "other = 0\n" * 9))
    said = [f"In {path}:1 it is so", f"`{path}` line 2 is so", f"({path}:4) is so", "`old rules.py:5` is so"]
    found = desk.offer(*(proposal(n, evidence=evidence) for n, evidence in enumerate(said))).discover()
    assert sorted((place.path, place.start) for each in found.proposals for place in each.locations) == [
        (path, 1),
        (path, 2),
    ]
    assert len(reasons(found, "evidence")) == 2
