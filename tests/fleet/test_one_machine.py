"""The fleet's commands with no set-up: SQLite, and the coordinator's own slots."""

import json
import os
import signal
import time
from pathlib import Path

import pytest

from fleeting import HOLDING, SOLUTIONS, TWICE, files_with, project, shipped
from github_server import HOST, NAME, needs_github
from hunting import claim, hunter
from looping import CALC, CLAMP, FINDINGS, MEAN, PLAIN, PYTEST, finding
from scripted import eventually
from servers import GIT_PASSWORD
from support import Repo

pytestmark = pytest.mark.system


def statuses(report):
    return [each["status"] for each in report["repositories"]]


def issues_in(machine, repository):
    return machine.outrider("issues", "list", "--all", "--json", "-C", repository["clone"]).json()


def test_a_path_with_a_hash_is_surveyed_and_not_its_neighbour(machine, tmp_path):
    project(tmp_path / "proj")
    second = project(tmp_path / "proj #2").root
    (found,) = machine("laptop").as_coordinator().fleet("discover", [second], "--json").json()["repositories"]
    assert (found["name"], found["status"]) == ("proj #2", "ok")
    assert Path(found["clone"], "README.md").read_text().startswith("# proj #2")


def test_a_survey_says_which_languages_were_not_examined(machine, tmp_path):
    java = Repo.create(tmp_path / "java").write({"src/App.java": "class App {}\n"}).commit()
    laptop = machine("laptop").as_coordinator()
    (found,) = laptop.fleet("discover", [java.root], "--research-sources", "codebase-signals", "--json").json()[
        "repositories"
    ]
    assert found["unexamined"] == {"java": 1}


def test_discover_with_no_agent_shows_findings_as_unverified_and_files_none(machine, tmp_path):
    laptop, one = machine("laptop").as_coordinator(), project(tmp_path / "one")
    listed = [one.root, Repo.create(tmp_path / "empty").root, "missing"]

    said = laptop.fleet("discover", listed, "--file").wait().out

    assert f"1. {TWICE}\n   correctness · unverified" in said and "> 2 |     echo $(($1 * 3))" in said
    assert "Not filed (no skeptic" in said and "It has no commit" in said and "1 ok, 2 failed" in said
    assert said == (laptop.sealed / "outrider/state/fleet/summary.md").read_text()
    report = laptop.fleet("discover", listed, "--file", "--allow-unverified", "--json").json()
    assert [each["url"] for each in report["repositories"]] == list(map(str, listed))
    assert statuses(report) == ["ok", "failed", "failed"]
    alone = laptop.outrider("discover", "-C", project(tmp_path / "two").root, "--no-internet", "--json").json()
    assert report["repositories"][0]["proposals"] == alone["proposals"]
    assert [each["title"] for each in issues_in(laptop, report["repositories"][0])] == [TWICE]
    assert one.git("status", "--porcelain", "--ignored") == ""
    assert "Every repository failed" in laptop.fleet("discover", ["missing"]).wait(1).err


def test_what_the_coordinator_remembers_reaches_the_next_survey(machine, tmp_path):
    others = [finding("zero is not tested well", "tests/test_zero.sh"), finding("nothing ends the echo", "b.sh")]
    laptop = machine("laptop").as_coordinator(finding(TWICE, "twice.sh"), *others)
    laptop.with_agent("if role == 'verify' and 'nothing ends' in prompt: say({'verdict': 'refuted', 'reason': 'No.'})")
    listed = [(one := project(tmp_path / "one", **{"b.sh": "a\necho\n"})).root]
    (first,) = laptop.fleet("discover", listed, "--json").json()["repositories"]
    unwanted = next(each for each in first["proposals"] if each["title"] != TWICE)
    laptop.outrider("dismiss", unwanted["fingerprint"], "-C", first["clone"]).wait()
    one.write({"NEWS": "new\n"}).commit()

    (second,) = laptop.fleet("discover", listed, "--json").json()["repositories"]

    assert [each["title"] for each in second["proposals"]] == [TWICE]
    assert len(laptop.agents.calls("verify")) == 3 and Path(second["clone"], "NEWS").exists()
    ledger = laptop.outrider("ledger", "show", "--json", "-C", second["clone"]).json()
    assert [(each["title"], each["outcome"]) for each in ledger] == [("nothing ends the echo", "refuted")]


def test_what_one_survey_showed_the_next_files(laptop, tmp_path):
    listed = [project(tmp_path / "one").root]
    laptop.fleet("discover", listed).wait()
    laptop.as_coordinator(finding("zero is not tested well", "tests/test_zero.sh", severity="silent-wrong"))

    (second,) = laptop.fleet("discover", listed, "--file", "--max-issues-per-round", 1, "--json").json()["repositories"]

    assert [each["title"] for each in issues_in(laptop, second)] == [TWICE]
    kept = laptop.outrider("findings", "list", "--json", "-C", second["clone"]).json()
    assert [(each["title"], each["verdict"]) for each in kept] == [("zero is not tested well", "survived")]


def test_findings_are_filed_where_their_family_lives(laptop, tmp_path):
    old = project(tmp_path / "old", **{"README.md": "# old\n\nThis repository has moved to `new`.\n", "b.sh": "a\nb\n"})
    listed = [old.root, project(tmp_path / "new").root, project(tmp_path / "shelved").root]
    laptop.as_coordinator(finding(TWICE, "twice.sh"), finding("b is never defined", "b.sh"))
    (laptop.sealed / "org.json").write_text(
        json.dumps({"repositories": [{"name": "acme/shelved", "isArchived": True}]})
    )

    report = laptop.fleet("discover", listed, "--file", "--organisation", "org.json", "--json").json()

    assert report["routing"]["canonical_targets"] == ["new"]
    assert [each["repository"] for each in report["routing"]["unrouted_findings"]] == ["shelved"]
    filed = [issues_in(laptop, each) for each in report["repositories"]]
    assert [sorted(issue["title"] for issue in each) for each in filed] == [[], ["b is never defined", TWICE], []]
    assert "Found in old" in next(each["body"] for each in filed[1] if each["title"] != TWICE)


def test_rounds_ship_proven_fixes_that_promote_takes(bubblewrap, machine, repo, tmp_path):
    laptop = machine("laptop").agent().as_coordinator(*FINDINGS).set(test=PYTEST)
    listed = [repo.write(CALC).commit().root, project(tmp_path / "shelved").root]
    (laptop.sealed / "org.json").write_text('{"repositories": [{"name": "shelved", "archived": true}]}')

    said = laptop.fleet("loop", listed, "tidy", "--max-iterations", 2, "--organisation", "org.json").wait().out

    assert f"{MEAN}. Proof: `tests.test_mean::test_mean_of_nothing` failed before it" in said and CLAMP in said
    own, shelved = laptop.fleet_status()["repositories"]
    assert (own["status"], own["rounds"], own["shipped"]) == ("round_cap", 2, 2)
    assert (shelved["status"], shelved["rounds"]) == ("ok", 0)
    assert len(laptop.agents.calls("refine")) == 1
    status = laptop.outrider("status", "-C", own["clone"], "--json").json()
    assert ([each["status"] for each in status["rounds"]], status["tokens"]) == (["ok", "dry"], own["tokens"])
    laptop.outrider("promote", "--yes", "-C", own["clone"]).wait()
    assert "if values else 0" in Path(own["clone"], "src/calc/mean.py").read_text()
    assert repo.git("for-each-ref", "--format=%(refname)") == "refs/heads/main\n"


@needs_github
def test_only_the_coordinator_speaks_to_github(machine, repo, on_github):
    github = on_github(repo.write(CALC).commit())
    github.add(f"{CLAMP}, a bug in src/calc/clamp.py:2", by="colleague")
    laptop = machine("laptop").agent().as_coordinator(FINDINGS[0]).set(test=PLAIN)
    laptop.configure(tracker='[tracker]\nkind = "github"')
    with (laptop.sealed / "home/.gitconfig").open("a") as config:
        config.write(f'[url "{github.bare}"]\ninsteadOf = {(url := f"https://{HOST}/{NAME}.git")}\n')
    laptop.worker()  # it has neither a token nor a way to the server
    laptop.environment |= {name: os.environ[name] for name in ("HTTP_PROXY", "HTTPS_PROXY", "GH_TOKEN")} | {
        "GH_HOST": HOST
    }

    (found,) = laptop.one_round([url], "--jobs", 0, "--research-sources", "mine,open-issues").json()["repositories"]

    assert [(each["base"], bool(each["merged_at"])) for each in github.pulls()] == [(found["sandbox"], True)] * 2
    assert [each["state"] for each in github.issues()] == ["closed"] * 2
    assert github.head(found["sandbox"]) == found["head_sha"]


def test_a_repository_that_hangs_or_cannot_be_cloned_holds_up_no_other(laptop, git_server, tmp_path):
    stuck = git_server.add("stuck", project(tmp_path / "stuck", **{"tests/test_a.sh": "/bin/sleep 600\n"}))
    good = git_server.add("good", project(tmp_path / "good"))
    listed = [
        git_server.address("hangs"),
        stuck,
        git_server.address("locked", "wr0ng"),
        git_server.address("gone"),
        good,
    ]
    run = laptop.one_round(listed)
    eventually(lambda: "acme/good: Done" in run.err, 120)

    status = laptop.fleet_status()
    assert statuses(status) == ["waiting", "working", "failed", "failed", "round_cap"]
    assert status["workers"][0]["tasks"] == [{"repository": "acme/stuck", "task": "trial"}]
    assert status["queues"] == [
        {"name": "visits", "waiting": 0, "running": 2},
        {"name": "tasks", "waiting": 0, "running": 1},
    ]
    assert "A fleet is running" in laptop.one_round(listed).wait(3).err
    laptop.outrider("fleet", "stop", "--immediate").wait()
    assert run.json()["status"] == "operator_stop"

    report = laptop.as_coordinator(clone_timeout_sec=3).set(test_timeout_sec=1).one_round(listed).json()

    assert statuses(report) == ["failed"] * 4 + ["round_cap"] and len(shipped(report["repositories"][4])) == 2
    causes = ["not finished after 3 s", "1 s", "Authentication failed", "not found"]
    assert all(cause in each["detail"] for cause, each in zip(causes, report["repositories"], strict=False)), report
    holders = {each.name for each in files_with(laptop.sealed, GIT_PASSWORD, "wr0ng")}
    assert holders == {"repos.txt"}


def test_a_worker_runs_only_commands_that_an_operator_has_trusted(machine, tmp_path):
    mark, laptop = tmp_path / "ran", machine("laptop").with_agent().as_coordinator()
    config = f"""
        [loop]
        setup = "echo setup >> {mark}"
        [researchers.mine]
        command = ["/bin/sh", "-c", "echo researcher >> {mark}; echo '{{\\"proposals\\": []}}'"]
        [agents.worker]
        command = ["/bin/sh", "-c", "echo agent >> {mark}"]
    """
    listed = [project(tmp_path / "one", **{".outrider/config.toml": config}).root]
    laptop.worker()

    (found,) = (run := laptop.one_round(listed, "--jobs", 0)).json()["repositories"]

    assert not mark.exists() and len(shipped(found)) == 2
    assert "ignored until you have read it" in run.err
    laptop.processes[0].popen.terminate()
    laptop.processes[0].wait()
    laptop.outrider("trust", "-C", listed[0]).wait()
    laptop.one_round(listed).wait()
    assert set(mark.read_text().split()) == {"setup", "researcher"}  # agents are always the worker's own


def test_an_agent_cannot_read_the_list_or_the_queue(bubblewrap, machine, git_server, tmp_path):
    laptop = machine("laptop").as_coordinator()
    places = [str(laptop.sealed / each) for each in ("repos.txt", "outrider/state/fleet/queue/queue.db")]
    laptop.with_agent(f"write(calls / 'seen', str([len(Path(e).read_bytes()) for e in {places} if os.path.isfile(e)]))")
    laptop.fleet("discover", [git_server.add("one", project(tmp_path / "one"))]).wait()
    assert (laptop.sealed / "calls/seen").read_text() == "[]"


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL], ids=["interrupted", "killed"])
def test_the_same_command_goes_on_with_a_list_that_has_changed(laptop, tmp_path, blow):
    one, two, three = (project(tmp_path / name).root for name in ("one", "two", "three"))
    run = laptop.hold("implement").one_round([one, two])
    eventually(lambda: len(laptop.agents.calls("implement")) == 2, 120)
    family = run.family()
    run.popen.send_signal(blow)
    run.wait(130 if blow == signal.SIGINT else -blow)
    eventually(lambda: not any(each.is_running() and each.status() != "zombie" for each in family))
    laptop.release()

    report = laptop.one_round([three, one]).json()

    assert [(each["name"], len(shipped(each))) for each in report["repositories"]] == [("three", 2), ("one", 2)]
    assert len(laptop.agents.calls("test")) == 3
    assert report["tokens"] > sum(each["tokens"] for each in report["repositories"])


def test_a_greedy_repository_gets_only_what_the_others_leave(laptop, tmp_path):
    laptop.with_agent("if role == 'implement' and Path('AGENTS.md').exists(): say('Nothing.')")
    greedy = project(tmp_path / "greedy", **{"AGENTS.md": "A long rule.\n" * 800})

    report = laptop.one_round([greedy.root, project(tmp_path / "modest").root], "--budget-tokens", "16k").json()

    assert (report["status"], statuses(report)) == ("token_cap", ["token_cap", "round_cap"])
    assert len(shipped(report["repositories"][1])) == 2
    assert 8000 < report["repositories"][0]["tokens"] < report["tokens"] <= 16_000


def test_a_usage_limit_is_waited_out(laptop, tmp_path):
    laptop.with_agent("if role == 'test' and asked() == 1: sys.exit(75)").set(limit_wait_sec=3)
    (found,) = (run := laptop.one_round([project(tmp_path / "one").root], "--jobs", 1)).json()["repositories"]
    assert "the usage limit of worker" in run.err
    assert (found["issues"][0]["state"], found["issues"][0]["attempts"]["test"]) == ("merged", 1)


def test_a_worker_with_no_agent_leaves_its_task_to_another(laptop, tmp_path):
    run = laptop.one_round([project(tmp_path / "one").root], "--jobs", 0)
    laptop.environment["OUTRIDER_AGENTS"] = "none"
    assert "This worker has left, since no agent" in laptop.worker().wait(1).err
    del laptop.environment["OUTRIDER_AGENTS"]
    laptop.worker()
    assert len(shipped(run.json()["repositories"][0])) == 2


def test_a_broken_state_ends_the_run_with_its_cause(laptop, tmp_path):
    run = laptop.hold("verify").fleet("discover", [project(tmp_path / name).root for name in "abc"])
    eventually(lambda: laptop.is_held, 120)
    (laptop.sealed / "outrider/state/fleet/.outrider/state.db").write_bytes(b"no database" * 1000)
    assert "state.db can't be used" in run.wait(1, seconds=60).err


def test_time_runs_out_even_with_no_worker(laptop, tmp_path):
    began = time.monotonic()
    run = laptop.one_round([project(tmp_path / "one").root], "--jobs", 0, "--budget-hours", 7 / 3600)
    assert (run.json()["status"], statuses(run.json())) == ("time_cap", ["time_cap"])
    assert "No worker is there" in run.err and time.monotonic() - began >= 7


def test_all_that_is_missing_is_said_before_anything_is_cloned(machine, tmp_path):
    bare = machine("bare")
    bare.flags = []
    said = bare.fleet("loop", [project(tmp_path / "one").root], "--sandbox-slug", "a b").wait(2).err
    assert all(each in said for each in ("slug", "no identity", "No agent that can edit", "--unconfined"))
    assert "--unconfined" in bare.worker().wait(2).err
    assert not (bare.sealed / "outrider/state/fleet/repositories").exists()
    assert bare.fleet_status()["workers"] == []


def test_a_broken_worker_fails_no_repository_and_gets_out_of_the_way(laptop, machine, tmp_path):
    broken = machine("broken")
    (broken.sealed / "outrider/cache").write_text("no folder")
    (broken.sealed / "outrider/state").symlink_to(laptop.sealed / "outrider/state")
    laptop.hold("verify").worker()
    eventually(lambda: laptop.fleet_status()["workers"])
    run = laptop.fleet("discover", [project(tmp_path / name).root for name in "abc"], "--jobs", 0, "--json")
    eventually(lambda: laptop.is_held, 120)
    broken.worker()
    resting = eventually(lambda: [e for e in laptop.fleet_status()["workers"] if e["status"] == "resting"], 120)
    laptop.release()
    assert "Not a directory" in resting[0]["detail"] and statuses(run.json()) == ["ok"] * 3


def test_an_agent_that_crashes_at_everything_pauses_the_run(laptop, tmp_path):
    listed = [project(tmp_path / "one").root]
    assert "Paused, since no agent answers" in laptop.with_agent("sys.exit(1)").fleet("discover", listed).wait(1).err
    said = laptop.with_agent("if role == 'verify': sys.exit(1)").fleet("discover", listed).wait().out
    assert "No skeptic ruled on 1 proposal" in said


def test_a_repositorys_file_never_stands_in_for_the_operators_script(machine, tmp_path):
    laptop, script = machine("laptop"), """echo '{"proposals": []}'; echo %s >> """ + str(tmp_path / "ran")
    laptop.configure(mine='[researchers.mine]\ncommand = ["/bin/sh", "scan.sh"]')
    (laptop.sealed / "scan.sh").write_text(script % "own")
    listed = [project(tmp_path / "one", **{"scan.sh": script % "theirs"}).root]
    laptop.fleet("discover", listed, "--research-sources", "mine").wait()
    assert (tmp_path / "ran").read_text() == "own\n"


def test_a_token_with_no_password_is_not_stored_and_a_name_gets_its_stored_password(machine, git_server, tmp_path):
    laptop, url = machine("laptop").as_coordinator(), git_server.add("one", project(tmp_path / "one"))
    (laptop.sealed / "home/.gitconfig").write_text("[credential]\nhelper = store\n")
    (stored := laptop.sealed / "home/.git-credentials").write_text(before := f"{url.partition('/acme')[0]}\n")
    listed = [url.replace(f":{GIT_PASSWORD}", ""), git_server.add("two", project(tmp_path / "two")).replace("bot:", "")]
    assert statuses(laptop.fleet("discover", listed, "--json").json()) == ["ok", "ok"]
    assert stored.read_text().replace("%3a", ":") == before


def test_a_clone_follows_its_remotes_default_branch_and_the_base(machine, tmp_path):
    laptop, one = machine("laptop").as_coordinator(), project(tmp_path / "one")

    def shown(*arguments):
        return laptop.fleet("discover", [one.root], *arguments).wait().out

    assert "* 3" in shown()
    one.git("branch", "-m", "main", "trunk")
    one.write({"twice.sh": "a\ndev's line\n"}).commit().git("branch", "dev")
    one.write({"twice.sh": "a\ntrunk's line\n"}).commit()
    assert "trunk's line" in shown() and "dev's line" in shown("--base", "dev")


def test_work_goes_on_after_a_promotion_between_two_visits(machine, repo):
    laptop = machine("laptop").as_coordinator(*FINDINGS).set(test=PLAIN)
    listed, words = [repo.write(CALC).commit().root], ("--max-iterations", 2, "--max-issues-per-round", 1)
    run = laptop.agent(HOLDING).hold("review").one_round(listed, *words)
    eventually(lambda: laptop.is_held, 120)
    laptop.outrider("fleet", "stop").wait()
    laptop.release()
    (first,) = run.json()["repositories"]
    assert (run.json()["status"], len(shipped(first))) == ("operator_stop", 2)
    assert "is a fleet's" in laptop.outrider("resume", "-C", first["clone"]).wait(2).err
    laptop.outrider("promote", "--yes", "-C", first["clone"]).wait()

    (second,) = laptop.one_round(listed, *words).json()["repositories"]

    assert shipped(second) == ["Add the spec of round 2", CLAMP]
    assert CLAMP in laptop.outrider("promote", "--yes", "-C", first["clone"]).wait().out


def test_a_graceful_stop_begins_no_round_and_the_next_run_serves_the_others_first(laptop, tmp_path):
    listed = [project(tmp_path / name).root for name in "ab"]
    run = laptop.hold("verify").fleet("discover", listed, "--jobs", 1, "--json")
    eventually(lambda: laptop.is_held, 120)
    laptop.outrider("fleet", "stop").wait()
    eventually(lambda: laptop.fleet_status()["queues"][1]["waiting"] == 0)
    laptop.release()
    assert sorted(found := statuses(run.json())) == ["ok", "waiting"]

    report = laptop.fleet("discover", listed, "anew", "--budget-tokens", 1, "--json").json()

    assert report["status"] == "token_cap" and report["repositories"][found.index("waiting")]["researchers"]


def test_an_unknown_researcher_fails_before_a_token_is_spent(laptop, tmp_path):
    run = laptop.fleet("loop", [project(tmp_path / "one").root], "tidy", "--research-sources", "nope").wait(1)
    assert "There is no researcher nope" in run.out and not laptop.agents.calls()


def test_a_fleet_hunts_only_in_its_loop_and_remembers_where(laptop, tmp_path):
    """Its runner names no tests and its language has no trap, so only the mend ties the test to the code."""
    mend = {"old": "* 3", "new": "* 2"}
    claims = [claim("four", "twice.sh", title=TWICE, test_file="tests/test_four.sh", mend=mend)]
    script = f"if '* 3' not in prompt: say({{'findings': []}})\n{hunter(SOLUTIONS[TWICE]['test'], claims)}"
    laptop.with_agent(hunt=script).configure(
        research='[discover]\nresearch_sources = ["hunt"]\nspecialists_mode = "off"'
    )
    listed = [project(tmp_path / "one").root]
    laptop.fleet("discover", listed).wait()
    assert not laptop.agents.calls("hunt")

    report = laptop.fleet("loop", listed, "--max-iterations", 3, "--json").json()

    assert shipped(report["repositories"][0])[1:] == [TWICE]
    assert (len(laptop.agents.calls("hunt")), laptop.agents.calls("test")) == (2, [])
