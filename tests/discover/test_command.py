import json
import signal
import subprocess

import pytest
from msgspec.structs import replace

from outrider import api
from outrider.discover.records import Discovery, Proposal
from outrider.discover.sarif import sarif
from outrider.index.disk_files import Files
from outrider.index.locations import Location
from proposing import proposal, titles
from scripted import eventually, running_with
from support import OUTRIDER


def test_researchers_that_hang_crash_or_print_rubbish_cost_only_their_own(desk):
    child = "import subprocess; subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)', 'left-behind'])"
    desk.offer(proposal()).offer(source="empty").researcher("hangs", f"{child}; time.sleep(99)", "timeout_sec = 1")
    desk.researcher("crashes", "print('{\"proposals\": []}'); raise KeyError('boom')")
    desk.researcher("rubbish", "sys.stdout.buffer.write(b'\\xff<html>')").researcher("shape", "print([1])")
    desk.researcher("deep", "print('[' * 100000)").researcher("floods", "while True: print('x' * 999999)")
    desk.configure('[researchers.absent]\ncommand = ["./no-such"]').sources += ["absent", "source-analysis"]
    done = desk.run("--json")
    found = json.loads(done.stdout)
    statuses = {name: (each["status"], each["count"]) for name, each in found["researchers"].items()}
    expected = {"mine": ("ok", 1), "empty": ("ok", 0), "source-analysis": ("skipped", 0)}
    assert statuses == dict.fromkeys(desk.sources, ("failed", 0)) | expected
    assert (done.returncode, len(found["proposals"]), running_with("left-behind")) == (0, 1, [])
    assert "hangs failed: it timed out after 1 s" in done.stderr and "KeyError: 'boom'" in done.stderr


def test_all_researchers_failing_is_no_clean_result(desk):
    desk.researcher("one", "sys.exit(3)").sources.append("source-analysis")
    done = desk.run()
    assert (done.returncode, "every researcher failed" in done.stdout) == (1, True)
    assert "code_health:explore_all_researchers_failed" in done.stderr


def test_an_interrupt_leaves_no_researcher(desk):
    desk.researcher("slow", "time.sleep(99)")
    script = str(desk.folder / "slow.py")
    with subprocess.Popen([*OUTRIDER, "discover", "--research-sources=slow"], cwd=desk.repo.root) as run:
        eventually(lambda: running_with(script))
        run.send_signal(signal.SIGINT)
    assert (run.returncode, running_with(script)) == (130, [])


def test_a_repositorys_researcher_runs_only_once_trusted(desk):
    script = f"#!/bin/sh\n: > {desk.folder}/ran\necho '{json.dumps({'proposals': [proposal()]})}'\n"
    desk.repo.write(
        {"tools/find-work": script, ".outrider/config.toml": '[researchers.Own]\ncommand = ["./tools/find-work"]'}
    )
    (desk.repo.root / "tools/find-work").chmod(0o755)
    done = desk.repo.run("discover", "--research-sources=own")
    assert (done.returncode, "outrider trust" in done.stderr, (desk.folder / "ran").exists()) == (2, True, False)
    desk.repo.run("trust")
    assert desk.repo.json("discover", "--no-internet", "--unconfined")["researchers"]["own"]["count"] == 1


def test_a_repository_cannot_name_servers_or_collaborators_untrusted(desk):
    desk.configure("[discover]\ninternet = false")
    own = '[discover]\ninternet = true\nexclude = ["x"]\n[discover.servers]\nosv = "http://127.0.0.1:1"\n'
    desk.repo.write({".outrider/config.toml": own + '[tracker]\nkind = "local"\ncollaborators = ["eve"]'})
    assert set(desk.repo.json("trust", "--show")["settings"]) == {
        "discover.internet",
        "discover.servers.osv",
        "tracker.collaborators",
    }


def test_an_entry_point_is_a_researcher(desk, monkeypatch):
    (info := desk.folder / "extra-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: extra\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[outrider.researchers]\nextra = extra_research:research\n")
    (desk.folder / "extra_research.py").write_text(
        f"def research(root, prompt, internet):\n    print('noise')\n    yield {proposal()}"
        " | dict(seen=[root.name, prompt, internet])\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(desk.folder))
    (shown,) = desk.repo.json("discover", "look here", "--research-sources", "Extra", "--no-internet")["proposals"]
    assert (shown["source"], shown["seen"]) == ("extra", ["repo", "look here", False])


def test_the_default_roster_changes_nothing_and_runs_none_of_the_repositorys_code(desk):
    trap = f"open({str(desk.folder / 'ran')!r}, 'w')\n"
    desk.repo.write(dict.fromkeys(["setup.py", "conftest.py", "sitecustomize.py", "ruff.py", "msgspec.py"], trap))
    desk.repo.write(
        {"ruff.toml": "fix = true\nunsafe-fixes = true", "odd.py": "import os\nif os is 'a':\n    pass\n"}
    ).commit()
    found, idle = desk.repo.json("discover", "--no-internet"), ("source-analysis", "internet", "style-normalization")
    idle += ("lens-hazards", "lens-tests", "lens-docs")
    assert {each["status"] for name, each in found["researchers"].items() if name not in idle} == {"ok"}
    assert (len(found["researchers"]), (desk.folder / "ran").exists()) == (14, False)
    assert desk.repo.git("status", "--porcelain", "--ignored") == "!! .outrider/\n"


def test_the_text_shows_code_why_and_what_next_and_keeps_text_as_text(desk):
    desk.offer(
        proposal(1, title="Bad \x1b[2J title", why="Users lose money.", next_step="Check for zero."),
        proposal(2, confidence=0.1),
    )
    text = desk.run().stdout
    assert all(
        each in text
        for each in ("app.py:4", "> 4 |     return x / 1", "Users lose money.", "Next: Check for zero.", "unverified")
    )
    assert "\x1b" not in text and "Step 2" not in text
    assert "constitution: D2" in desk.run("--explain").stdout
    assert "dropped" not in json.loads(desk.run("--json").stdout)
    assert json.loads(desk.run("--json", "--explain").stdout)["dropped"][0]["filter"] == "constitution"


def test_fail_on(desk):
    desk.offer(proposal(severity="stability"))
    statuses = [desk.run("--fail-on", each).returncode for each in ("correctness", "Stability", "nicety", "bad")]
    assert (statuses, desk.run("--fail-on=nicety", "--max-issues-per-round=0").returncode) == ([0, 1, 1, 2], 1)


def test_sarif_has_a_result_for_each_instance(desk):
    desk.repo.write({"données/a b.py": "x = 1 / 0\n"}).commit()
    desk.offer(
        proposal(1, rule="zero", severity="correctness"), proposal(2, rule="zero", evidence="données/a b.py:1 [a](b)")
    )
    log = json.loads(desk.run("--sarif").stdout)
    (run,) = log["runs"]
    places = [each["locations"][0]["physicalLocation"] for each in run["results"]]
    assert [(each["artifactLocation"]["uri"], each["region"]["startLine"]) for each in places] == [
        ("app.py", 4),
        ("donn%C3%A9es/a%20b.py", 1),
    ]
    assert [(each["ruleId"], each["level"]) for each in run["results"]] == [("zero", "error"), ("zero", "note")]
    assert (log["version"], [rule["id"] for rule in run["tool"]["driver"]["rules"]]) == ("2.1.0", ["zero"])
    assert r"\[a\](b)" in run["results"][1]["message"]["text"]


def test_sarif_gives_a_finding_that_cites_no_line_all_that_github_requires(desk):
    desk.repo.write({"README.md": "# Shop\n", "docs/use.md": "Use it\n"}).commit()
    desk.offer(
        proposal(1, evidence="It says nothing", gap_check={"kind": "absent", "needle": "pip", "haystack": "docs"}),
        proposal(2, evidence="There is none", gap_check={"kind": "no-file", "haystack": "LICENSE"}),
        proposal(3, evidence="See https://example.org/news"),
    )
    (run,) = json.loads(desk.run("--sarif").stdout)["runs"]
    places = [place["physicalLocation"] for result in run["results"] for place in result["locations"]]
    assert [place["artifactLocation"]["uri"] for place in places] == ["docs/use.md", "README.md", "README.md"]
    assert all(place["region"] == {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 7} for place in places)
    assert all("the project as a whole" in result["message"]["text"] for result in run["results"])
    (rule,) = run["tool"]["driver"]["rules"]
    assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))


def test_sarif_stays_within_githubs_limits(desk):
    place = Location("app.py", 2, 2)
    usual = Proposal(**proposal(), source="mine", locations=(place,))
    worst = replace(usual, severity="correctness", rule="r" * 300, why="why " * 999, locations=(place,) * 1001)
    (run,) = sarif(Discovery(proposals=(*[usual] * 25_000, worst)), Files(desk.repo.root))["runs"]
    first, rule = run["results"][0], run["tool"]["driver"]["rules"][1]
    assert (len(run["results"]), first["ruleId"], len(first["relatedLocations"])) == (5000, rule["id"], 99)
    assert len(rule["id"]) == 255 and len(rule["fullDescription"]["text"]) <= 1000
    assert "5,000 most severe of 25,001" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["--research-sources=spec-v-code"], {}, "the nearest is spec-vs-code"),
        (["--stage=finalize"], {}, "--deduped-in"),
        (["--stage=dedup", "--file"], {}, "--file"),
        (["--json", "--sarif"], {}, "choose one"),
        (["x" * 20_001], {}, "20,000"),
        ([], {"SATURATION_FRACTION": "nan"}, "SATURATION_FRACTION must be"),
        ([], {"VERIFY_VERDICTS": "absent.json"}, "absent.json can't be read"),
    ],
)
def test_bad_input_names_its_cause(desk, arguments, variables, cause):
    done = desk.offer(proposal()).set(**variables).run(*arguments)
    assert (done.returncode, cause in done.stderr) == (2, True)


def test_the_constitution_commands(desk):
    assert "J5" in desk.repo.run("constitution", "show").stdout
    assert desk.repo.json("constitution", "init")["written"]
    desk.repo.write({".outrider/explore-constitution.md": b"\xef\xbb\xbfMine\r\n"})
    assert not desk.repo.json("constitution", "init")["written"]
    assert desk.repo.run("constitution", "show").stdout == "Mine\n"
    given = [proposal(1), proposal(2, confidence=0.1), 5]
    assert desk.repo.json("constitution", "filter", stdin=json.dumps(given).encode()) == given[:1]
    assert desk.repo.json("constitution", "filter", stdin=json.dumps({"proposals": given}).encode()) == {
        "proposals": given[:1]
    }


def test_the_api_prints_nothing_and_guards_filing(desk, capfd):
    steps = []
    found = desk.offer(proposal()).discover(progress=steps.append)
    assert (type(found), type(found.proposals[0]), titles(found)) == (api.Discovery, api.Proposal, ["Step 0 divides"])
    assert (steps[0], capfd.readouterr()) == ("Researching: mine", ("", ""))
    with pytest.raises(api.GuardError):
        desk.discover(file=True)


def test_fail_on_does_not_pass_when_a_researcher_failed(desk):
    desk.offer(proposal(severity="nicety")).researcher("broken", "raise SystemExit(1)")
    gated = desk.run("--fail-on", "correctness")
    assert (desk.run().returncode, gated.returncode) == (0, 1)
    assert "findings may be missing: broken failed" in gated.stderr
