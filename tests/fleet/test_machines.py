"""A coordinator with no agent, and workers that share nothing with it but PostgreSQL and a git server."""

import os
import signal
import sys
import time

import pytest

from fleeting import FIX, TWICE, files_with, project, shipped
from outrider.agents.records import estimate
from scripted import eventually
from servers import DATABASE_PASSWORD, GIT_PASSWORD
from support import Repo

pytestmark = pytest.mark.system


class Organisation:
    def __init__(self, machine, postgres, git_server, tmp_path, hidden):
        self._machine, self.postgres, self.git, self._folder, self._hidden = (
            machine,
            postgres,
            git_server,
            tmp_path,
            hidden,
        )
        self.head = machine("head", postgres.url).as_coordinator(takeover_sec=8)
        self.workers = []

    def repositories(self, count):
        return [self.git.add(name, project(self._folder / name)) for name in (f"r{n}" for n in range(count))]

    def add_worker(self, reaches_git=True):
        worker = self._machine(f"w{len(self.workers) + 1}", self.postgres.url).with_agent()
        ports = [self.postgres.port, *[self.git.port] * reaches_git]
        self.workers.append(worker.isolated([self._hidden, self.postgres.folder], ports))
        return worker

    def calls(self, role=None):
        return [call for each in self.workers for call in each.agents.calls(role)]

    def require_whole(self, report):
        """Nothing is lost, nothing is merged twice, and every call is on the one bill."""
        for each in report["repositories"]:
            assert (each["status"], [issue["state"] for issue in each["issues"]]) == ("round_cap", ["merged"]), each
            spec, fix = shipped(each)
            assert "spec" in spec and TWICE in fix
            assert Repo(self.head.sealed).git("-C", each["clone"], "show", f"{each['sandbox']}:twice.sh") == FIX
        self.require_billed(report)

    def require_billed(self, report):
        prompts = sum(estimate(each["prompt"]) for each in self.calls())
        assert prompts <= report["tokens"] == sum(each["tokens"] for each in report["repositories"])
        assert report["tokens"] <= min(report["budget_tokens"], prompts + 100 * len(self.calls()))


@pytest.fixture
def acme(bubblewrap, machine, postgres, git_server, tmp_path, tmp_path_factory):
    return Organisation(machine, postgres, git_server, tmp_path, tmp_path_factory.getbasetemp())


def test_three_separate_workers_ship_proven_fixes_to_twenty_repositories(acme):
    urls, running = acme.repositories(20), [acme.add_worker().worker() for _ in range(3)]
    looking = f"import os; print(os.path.exists({str(acme.head.sealed)!r}), os.path.exists({str(acme.git.folder)!r}))"
    assert acme.workers[0].execute(sys.executable, "-c", looking).wait().out == "False False\n"
    networks = {os.readlink(f"/proc/{each.family()[-1].pid}/ns/net") for each in running}
    assert len(networks | {os.readlink("/proc/self/ns/net")}) == 4

    report = (run := acme.head.one_round(urls, "--push")).json()

    acme.require_whole(report)
    assert [each["url"] for each in report["repositories"]] == [acme.git.address(f"r{n}", "") for n in range(20)]
    for number, each in enumerate(report["repositories"]):
        served = Repo(acme.git.folder / f"acme/r{number}.git")
        assert served.git("rev-parse", each["sandbox"]).strip() == each["head_sha"]
        assert served.git("log", "-1", "--format=%an", each["sandbox"]) == "Operator\n"
        assert served.git("rev-list", "--count", "main") == "1\n"
        assert each["issues"][0]["proof"]["kind"] == "test"
        assert [(e["title"], e["verdict"]) for e in each["proposals"]] == [(TWICE, "survived")]
    assert all(each.agents.calls() for each in acme.workers)
    assert len(acme.calls("implement")) == 20
    status = acme.head.fleet_status()
    assert [(each["name"][:3], each["status"]) for each in status["workers"]] == [(f"w{n}:", "idle") for n in (1, 2, 3)]
    assert acme.postgres.ask("SELECT count(*) FROM dbos.workflow_status") == [(0,)]
    # Logs, summaries, clones and each agent's recorded environment.
    leaks = [e for each in (acme.head, *acme.workers) for e in files_with(each.sealed, DATABASE_PASSWORD, GIT_PASSWORD)]
    assert leaks == [acme.head.sealed / "repos.txt"], run.err
    acme.postgres.ask("SELECT pg_switch_wal()")  # all that it ever stored is then in its files
    assert not files_with(acme.postgres.folder, GIT_PASSWORD)


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_lost_workers_task_is_taken_over_once(acme, blow):
    first, second = acme.add_worker().hold("implement"), acme.add_worker().hold("review")
    victim, run = first.worker(), acme.head.one_round(acme.repositories(2))
    eventually(lambda: first.is_held, 120)
    victim.signal_all(blow)
    struck, _ = time.monotonic(), second.worker("--jobs", 2)
    eventually(lambda: len(second.agents.calls("review")) == 2, 120)
    assert time.monotonic() - struck < 60
    assert "has been silent for 8 s" in run.err
    if blow == signal.SIGSTOP:  # it wakes while its successor is at the same task, and its agent then answers
        first.release()
        victim.signal_all(signal.SIGCONT)
        eventually(lambda: "taken for dead" in victim.err)
    second.release()

    acme.require_whole(run.json())
    assert [len(each.agents.calls("implement")) for each in (first, second)] == [1, 2]
    assert len(acme.calls("test")) == 2
    if blow == signal.SIGSTOP:
        eventually(lambda: len(acme.head.fleet_status()["workers"]) == 2)
        assert "Traceback" not in victim.err


def test_a_worker_that_cannot_reach_the_git_server_fails_no_repository(acme):
    acme.add_worker(reaches_git=False).worker()
    run = acme.head.one_round(acme.repositories(1))
    eventually(lambda: "r0: It is queued again: On w1:" in run.err, 120)
    acme.workers[0].close()
    acme.add_worker().worker()
    acme.require_whole(run.json())


def test_a_crash_of_the_database_pauses_work_and_loses_none(acme):
    worker = acme.add_worker().hold("implement")
    running, run = worker.worker("--jobs", 2), acme.head.one_round(acme.repositories(3))
    eventually(lambda: worker.is_held, 120)
    acme.postgres.crash()
    worker.release()
    eventually(lambda: "so work pauses" in run.err and "so work pauses" in running.err)
    status = acme.head.outrider("fleet", "status").wait(1).out
    assert "can't be used" in status and "loop from this machine: running" in status
    time.sleep(8)  # longer than a worker may be silent
    acme.postgres.start()

    acme.require_whole(run.json())
    assert [len(acme.calls(role)) for role in ("verify", "test", "implement", "review")] == [3] * 4
    assert "The database is back" in run.err and "silent" not in run.err
    assert DATABASE_PASSWORD not in run.err + running.err + status and "Traceback" not in running.err


def test_a_killed_coordinator_goes_on_with_what_the_workers_did_meanwhile(acme):
    worker, urls = acme.add_worker().hold("implement"), acme.repositories(3)
    running, run = worker.worker("--jobs", 2), acme.head.one_round(urls)
    eventually(lambda: worker.is_held, 120)
    run.signal_all(signal.SIGKILL)
    worker.release()
    eventually(lambda: "implement-2 ends (passed)" in running.err)
    assert acme.head.fleet_status()["fleets"][0]["status"] == "crashed"

    acme.require_whole((again := acme.head.one_round(urls)).json())
    assert "Going on with the run of" in again.err
    assert [len(acme.calls(role)) for role in ("verify", "test", "implement", "review")] == [3] * 4


def test_the_budget_holds_through_one_blow_after_another(acme):
    first, second = acme.add_worker().hold("verify"), acme.add_worker().hold("define")
    urls, budget = acme.repositories(3), ("--budget-tokens", 5000)
    victim, run = first.worker(), acme.head.one_round(urls, *budget)
    eventually(lambda: first.is_held, 120)
    victim.signal_all(signal.SIGKILL)
    second.worker("--jobs", 2)
    eventually(lambda: second.is_held, 120)
    run.signal_all(signal.SIGKILL)
    acme.postgres.crash()
    second.release()
    acme.postgres.start()

    report = acme.head.one_round(urls, *budget).json()

    assert report["status"] == "token_cap"
    assert 3500 < sum(estimate(each["prompt"]) for each in acme.calls()) <= min(5000, report["tokens"])
    assert report["tokens"] <= 5000 + 2 * 100  # the answers of the last calls
    assert min(each["tokens"] for each in report["repositories"]) > 5000 / 3 / 2


def test_a_coordinator_can_be_stopped_in_an_outage(machine, postgres, tmp_path):
    head = machine("head", postgres.url).as_coordinator()
    run = head.fleet("discover", [project(tmp_path / "one").root])
    eventually(lambda: "Researching" in run.err)
    postgres.crash()
    run.popen.terminate()
    assert "the same command goes on" in run.wait(1).err


def test_a_single_loop_keeps_its_workflows_on_postgresql_and_away_from_workers(machine, postgres, tmp_path):
    own, other = machine("own", postgres.url).with_agent().as_coordinator(), machine("other", postgres.url).with_agent()
    other.worker()
    own.hold("implement")
    words = ("--max-iterations", 1, "--no-initial-handoff", "--no-internet", "--unconfined", "--json")
    run = own.outrider("loop", "tidy", "-C", project(tmp_path / "one").root, *words)
    eventually(lambda: own.is_held, 120)
    schemas = "SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'loop%'"
    assert postgres.ask(schemas) == [(1,)]
    own.release()

    assert [each["state"] for each in run.json()["issues"]] == ["merged"]
    assert postgres.ask(schemas) == [(0,)] and not other.agents.calls()
    assert not files_with(own.sealed, DATABASE_PASSWORD)


@pytest.mark.parametrize("command", [("worker", "--unconfined"), ("fleet", "discover", "repos.txt")])
def test_a_wrong_password_is_refused_at_once_and_not_repeated(machine, postgres, command):
    own = machine("own", postgres.url.replace(DATABASE_PASSWORD, "wr0ng"))
    (own.sealed / "repos.txt").write_text("a\n")
    said = own.outrider(*command).wait(2).err
    assert "password authentication failed" in said and "wr0ng" not in said
