"""What is checked at the start, the sandbox branch, and the QA gate."""

import json
import subprocess
import sys

import pytest

from looping import MEAN, PYTEST


def branches(calc):
    return calc.repo.git("branch", "--format=%(refname:short)").split()


def test_all_that_is_missing_is_said_before_an_agent_is_given_work(calc, monkeypatch):
    assert "--unconfined" in calc.repo.run("loop", "--no-internet").stderr
    assert "could not be started" in calc.set(test="no-such-runner").run("fix", MEAN, status=2).stderr
    calc.repo.git("rm", "-rq", "tests")
    calc.repo.commit()
    assert "No test command" in calc.set(test=None).offer().loop(status=2).stderr
    assert "no-such" in calc.loop("--research-sources", "no-such", status=2).stderr
    monkeypatch.setenv("OUTRIDER_AGENTS", "none")
    (calc.sealed / "home/.gitconfig").unlink()
    said = calc.loop(status=2).stderr
    assert "No agent" in said and "user.email" in said
    assert ({call["role"] for call in calc.agents.calls()}, branches(calc)) == ({"ping"}, ["main"])
    assert "No loop has run" in calc.run("resume", status=2).stderr


def test_an_agent_must_answer(calc):
    assert "No agent answers (worker:" in calc.agent("sys.exit(1)").run("fix", MEAN, status=2).stderr
    assert branches(calc) == ["main"]


@pytest.mark.parametrize(
    "flags",
    [
        ["--sandbox-slug", "../main"],
        ["--sandbox-slug", "a.lock"],
        ["--base", "main~1"],
        ["--base", "missing"],
        ["--budget-tokens", "lots"],
        ["--budget-hours", "nan"],
        ["--jobs", "0"],
    ],
)
def test_a_bad_flag_is_refused(calc, flags):
    assert flags[1] in calc.offer().loop(*flags, status=2).stderr
    assert branches(calc) == ["main"]


def test_the_sandbox_starts_from_the_remotes_base_and_has_no_upstream(calc):
    remote = calc.add_remote()
    calc.repo.commit("Pushed by someone else").git("push", "-q", str(remote), "main")
    pushed = calc.repo.git("rev-parse", "HEAD").strip()
    calc.repo.commit("Only here")
    done = calc.run("sandbox", "--slug", "night", "--no-internet")
    assert "lacks 1 of your commits" in done.stderr
    mode = calc.own("explore-mode.json")
    assert list(mode) == ["branch", "slug", "base", "head_sha", "created_at"]
    assert (mode["branch"], mode["base"], mode["head_sha"]) == (done.stdout.strip(), "main", pushed)
    assert calc.repo.git("for-each-ref", "--format=%(upstream)", f"refs/heads/{calc.branch}") == "\n"


def test_a_slug_reuses_its_branch_from_an_earlier_day_and_refuses_another_base(calc):
    calc.repo.git("branch", old := "outrider/explore/2020-01-02-night")
    calc.repo.git("branch", "develop")
    assert calc.run("sandbox", "--slug", "night").stdout == f"{old}\n"
    calc.repo.commit("More").git("branch", "-f", old)
    assert calc.repo.json("sandbox", "--slug", "night")["head_sha"] == calc.repo.git("rev-parse", "HEAD").strip()
    done = calc.run("sandbox", "--slug", "night", "--base", "develop", status=3)
    assert done.stderr.startswith("code_health:explore_sandbox_base_mismatch\n")


def test_a_sandbox_that_autospec_made_is_taken_over_but_never_one_that_names_the_base(calc):
    mode = {"branch": "main", "slug": "old", "base": "main", "head_sha": "0", "created_at": "2020-01-02T00:00:00Z"}
    calc.repo.write({".autospec/explore-mode.json": json.dumps(mode)})
    assert "forbidden_ref" in calc.run("run", status=3).stderr
    calc.repo.git("branch", branch := "autospec/explore/2020-01-02-old")
    calc.repo.write({".autospec/explore-mode.json": f"\ufeff{json.dumps(mode | {'branch': branch})}\r\n"})
    names = ("explore-summary.md", "explore-loop.json", "explore-qa-gate.json", "explore-specialists.json")
    calc.repo.write({f".autospec/{name}": f"their {name}" for name in names})
    theirs = sorted(file.read_bytes() for file in calc.repo.root.glob(".autospec/*"))
    calc.run("fix", MEAN)
    assert (calc.branch, calc.shipped()) == (branch, [MEAN])
    assert sorted(file.read_bytes() for file in calc.repo.root.glob(".outrider/replaced/*")) == theirs


def test_a_sandbox_that_the_user_has_checked_out_is_not_moved(calc):
    calc.file(MEAN).repo.git("switch", "-q", calc.branch)
    assert "in_primary_checkout" in calc.run("run", status=3).stderr
    assert calc.agents.calls() == []


def test_status_makes_no_file_and_loads_no_workflow_engine(calc):
    assert calc.status()["status"] == "not_started" and not (calc.repo.root / ".outrider").exists()
    calc.file(MEAN)
    command = [sys.executable, "-X", "importtime", "-m", "outrider", "status"]
    imported = subprocess.run(command, cwd=calc.repo.root, capture_output=True, text=True, check=True).stderr
    assert "outrider.loop.report" in imported and "dbos" not in imported


def test_a_repositorys_own_commands_wait_for_trust(calc):
    calc.repo.write({".outrider/config.toml": f"[loop]\nsetup = 'echo > {calc.sealed}/ran'\n"})
    calc.offer().loop(rounds=0)
    assert not (calc.sealed / "ran").exists()
    calc.run("trust")
    calc.loop(rounds=0)
    assert (calc.sealed / "ran").exists()


@pytest.mark.parametrize(
    ("required", "optional", "flags", "verdict", "promotes"),
    [
        ([PYTEST], ["echo > README.md"], [], "PASS", True),
        (["true"], ["false"], [], "PARTIAL", False),
        (["no-such-checker"], [], ["--qa-gate-pass-on-partial"], "PARTIAL", True),
        (["echo why; false"], ["true"], ["--qa-gate-pass-on-partial"], "FAIL", False),
        ([], [], [], "skipped", True),
    ],
)
@pytest.mark.system
def test_the_qa_verdict_decides_whether_the_merge_is_offered(calc, required, optional, flags, verdict, promotes):
    calc.configure(qa=f"[qa]\nrequired = {json.dumps(required)}\noptional = {json.dumps(optional)}")
    done = calc.offer().loop("--qa-gate", *flags)
    gate, record = calc.own("explore-qa-gate.json"), calc.own("explore-loop.json")
    keys = ["verdict", "sandbox_branch", "sandbox_head_sha", "qa_verdict_path", "blocking_findings", "ran_at"]
    assert (list(gate), gate["verdict"], gate["sandbox_head_sha"]) == (keys, verdict, record["head_sha"])
    assert [record[f"qa_gate{key}"] for key in ("", "_verdict", "_promote", "_stale")] == [
        True,
        verdict,
        promotes,
        False,
    ]
    assert f"sandbox QA: {verdict}{' (no QA config)' * (verdict == 'skipped')}\n" in done.stdout
    assert ("git merge" in done.stdout, "git branch -D" in done.stdout) == (promotes, True)
    assert ("code_health:explore_qa_gate_failed" in done.stderr) != promotes
    assert ("code_health:explore_qa_gate_skipped_no_config" in done.stderr) == (verdict == "skipped")
    assert promotes or gate["qa_verdict_path"] in done.stdout
    assert len(calc.own("qa-verdict.json")["checks"]) == len(required + optional)
    calc.run("promote", "--yes", status=0 if promotes else 3)


def test_a_verdict_goes_stale_when_the_branch_moves(calc):
    calc.configure(qa='[qa]\nrequired = ["true"]').file(MEAN).run("qa", "--unconfined")
    assert "QA" not in calc.run("run").stdout
    assert "stale" in calc.run("promote", "--yes", status=3).stderr
    calc.run("qa")
    calc.run("reject", 1, "--reason", "No.")
    assert "may be stale" in calc.own("explore-summary.md") and calc.own("explore-loop.json")["qa_gate_stale"]
    assert "sandbox QA: error" in calc.set(setup="false").run("qa", status=1).stdout


def test_a_branch_that_takes_the_sandboxes_name_is_named(calc):
    calc.repo.git("branch", "outrider")
    assert "git branch -m" in calc.run("fix", MEAN, status=3).stderr
    assert calc.agents.calls() == []
