"""A budget in money, and what each run and each change has cost."""

import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from in_process import run_in_process
from looping import CLAMP, FINDINGS, MEAN
from outrider.agents.money import Bill
from outrider.agents.providers.table import CLIS
from outrider.agents.records import AgentError, Task, Tokens
from outrider.agents.spending import Charge, Spending, book, charges_of
from outrider.base.config import load_config
from outrider.base.config.settings import AgentSettings, Prices
from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.cli.loop import run as run_command
from outrider.loop.costs import Cost, Costs, cost_of
from outrider.loop.records import Run, Work
from outrider.loop.store import Store
from scripted import eventually

A_DOLLAR_A_THOUSAND = "[agents.worker.prices]\ninput = 1000\noutput = 1000"


def charge(key, tokens, cost, run="night", outcome="done"):
    return Charge(key, run, "2026-01-01T00:00:00.000Z", "claude", "test", "A", outcome, tokens, 0, 0, cost, False)


def task(repo, tokens=100, tier="A"):
    return Task("test", "x" * 3 * tokens, repo.root, tier=tier)


@pytest.mark.parametrize(
    ("typed", "amount"), [("5", 5), ("$5", 5), (" $ 2.50 ", 2.5), (".5", 0.5), ("0.004", 0.004), ("$1,250.75", 1250.75)]
)
def test_an_amount_as_people_type_it(typed, amount):
    assert run_command.make_context("run", ["--budget-usd", typed]).params["budget_usd"] == amount


@pytest.mark.parametrize(
    "typed", ["nan", "inf", "-5", "0", "$0.00", "", "$", "2,50", "0,500", "5€", "1e999", "9" * 400]
)
def test_what_is_no_amount_is_refused(repo, typed):
    for command in (["run"], ["hunt"], ["fleet", "loop", "list"]):
        done = run_in_process(repo.root, [*command, "--no-internet", "--budget-usd", typed], b"")
        assert done.returncode == 2 and "Invalid value for '--budget-usd'" in done.stderr


@pytest.mark.parametrize(
    "prices",
    ["input = 1", "input = nan\noutput = 1", "input = inf\noutput = 1", "input = -1\noutput = 1", "input = '$1'"],
)
def test_bad_prices_are_refused(repo, agents, prices):
    agents.configure(f"[agents.codex.prices]\n{prices}")
    with pytest.raises(UsageError, match=r"agents\.codex\.prices(\.input)? must be"):
        load_config(Repository.at(repo.root))


def test_a_repository_cannot_make_an_agent_free_without_trust(repo, agents):
    agents.configure("[agents.codex.prices]\ninput = 2\noutput = 8")
    repo.write({".outrider/config.toml": "[agents.codex.prices]\ninput = 0\noutput = 0\n"})
    assert load_config(Repository.at(repo.root)).settings.agents["codex"].prices == Prices(2, None, 8)


def test_prices_go_by_tier_and_give_way_to_a_reported_cost():
    agent = CLIS["codex"]("codex", AgentSettings(prices=Prices(2, 0.5, 8), tier_b_prices=Prices(1, None, 3)))
    used = Tokens(1_000_000, 2_000_000, 500_000)
    assert [agent.priced(used, tier).cost_usd for tier in ("A", "default", "B")] == [7, 7, 4.5]
    assert agent.priced(Tokens(1_000_000, cost_usd=0.1), "A").cost_usd == 0.1


def test_a_call_without_a_cost_counts_at_the_rate_of_the_others_also_after_a_restart(repo):
    repository, claude = Repository.at(repo.root), CLIS["claude"]("claude", AgentSettings())
    spending = Spending(0, repository, "night", limit_usd=5)
    spending.begin("answered", claude, task(repo))
    spending.finish("answered", Tokens(1000, cost_usd=1), "done")
    spending.begin("cut off", claude, task(repo))
    spending.update("cut off", Tokens(3900))
    assert not spending.is_exhausted
    spending.update("cut off", Tokens(4100))
    assert spending.is_exhausted

    again = Spending(0, repository, "night", charges_of(repository, "night"), limit_usd=5)
    with pytest.raises(AgentError, match=r"about \$5\.10 of the budget of \$5\.00 is spent"):
        again.begin("next", claude, task(repo))
    assert Costs(repository).of_run("night") == Cost(5100, 1, partial=True)
    assert Costs(repository).of_run("night").in_dollars == "at least $1.00"


def test_an_agent_that_answers_without_the_cost_that_it_should_report_is_not_asked_again(repo):
    opencode, spending = CLIS["opencode"]("opencode", AgentSettings()), Spending(limit_usd=5)
    spending.begin("first", opencode, task(repo))
    spending.finish("first", Tokens(100), "done")
    with pytest.raises(AgentError, match="reports no cost") as refused:
        spending.begin("second", opencode, task(repo))
    assert refused.value.kind == "unpriced"
    spending.begin("second", CLIS["opencode"]("opencode", AgentSettings(prices=Prices(0, 0, 0))), task(repo))


@given(st.lists(st.tuples(st.integers(0, 10**7), st.none() | st.floats(0, 100))))
def test_a_budget_never_counts_less_than_is_known(calls):
    charges = [charge(str(number), *call) for number, call in enumerate(calls)]
    cost, bill = cost_of(charges), sum((each.bill for each in charges), Bill())
    assert bill.usd >= (cost.cost_usd or 0) - 1e-6
    assert cost.partial == ({usd is None for tokens, usd in calls if tokens} == {True, False})


def test_unknown_is_not_free_and_a_call_that_spent_nothing_hides_nothing(repo):
    repository = Repository.at(repo.root)
    book(repository, [charge("a", 10, None, "unknown"), charge("b", 10, 0.5), charge("c", 0, None, outcome="auth")])
    costs = Costs(repository)
    assert [costs.of_run(key) for key in ("unknown", "night", "none")] == [Cost(10), Cost(10, 0.5), Cost()]


def test_a_budget_in_money_needs_prices_before_anything_is_spent(calc):
    for words in (["fix", MEAN], ["hunt"]):
        assert "[agents.worker.prices]" in calc.run(*words, "--budget-usd", "$5", status=2).stderr
    assert calc.agents.calls() == []


@pytest.mark.system
def test_each_change_has_its_own_cost_also_the_second_after_a_rejection(calc):
    calc.configure(prices=A_DOLLAR_A_THOUSAND).file(MEAN, CLAMP).run("run")
    calc.run("reject", 1, "--reason", "Not so.")
    calc.run("fix", 1)
    repository = Repository.at(calc.repo.root)
    costs, works, runs = Costs(repository), Store(repository).all(Work), Store(repository).all(Run)
    of_works, of_runs = [costs.of_work(work) for work in works], [costs.of_run(run.key) for run in runs]
    with closing(sqlite3.connect(repository.own("state.db"))) as db:
        roles = [
            sorted(role for (role,) in db.execute("SELECT role FROM spending WHERE account = ?", [work.account]))
            for work in works
        ]
        (pings,) = db.execute("SELECT sum(input + output) FROM spending WHERE role = 'ping'").fetchone()
    assert len(works) == 3 and all(each.count("implement") == each.count("review") == 1 for each in roles)
    assert sum(cost.tokens for cost in of_works) + pings == sum(cost.tokens for cost in of_runs)
    assert all(cost.cost_usd == pytest.approx(cost.tokens / 1000) and not cost.partial for cost in of_works + of_runs)


@pytest.mark.system
def test_the_money_that_was_spent_still_counts_after_a_kill(calc):
    hold = calc.sealed / "calls/hold"
    calc.agent(f"while role == 'implement' and Path({str(hold)!r}).exists(): time.sleep(0.05)")
    calc.configure(prices=A_DOLLAR_A_THOUSAND).file(MEAN)
    hold.touch()
    process = calc.start("run", "--budget-usd", 50)
    eventually(lambda: calc.agents.calls("implement"))
    process.kill()
    process.wait()
    hold.unlink()
    repository = Repository.at(calc.repo.root)
    (run,) = Store(repository).all(Run)
    so_far = Costs(repository).of_run(run.key).cost_usd
    book(repository, [charge("dear", 1, 49.99 - so_far, run.key)])
    calls = len(calc.agents.calls())

    report = json.loads(calc.run("resume", "--json").stdout)
    assert report["status"] == "cost_cap" and report["detail"].startswith("$49.99 of the budget of $50.00 is spent")
    assert len(calc.agents.calls()) == calls and calc.shipped() == []


@pytest.mark.system
def test_one_cycle_keeps_to_its_money(calc):
    calc.offer(*FINDINGS)
    assert "[agents.worker.prices]" in calc.run("loop", "--once", "--budget-usd", 5, status=2).stderr
    found = json.loads(calc.configure(prices=A_DOLLAR_A_THOUSAND).run("loop", "--once", "--budget-usd", 0.05).stdout)
    assert (found["filed"], calc.agents.calls()) == (0, [])


@pytest.mark.system
def test_a_hunt_stops_at_its_money(calc):
    calc.configure(prices=A_DOLLAR_A_THOUSAND)
    found = json.loads(calc.run("hunt", "--budget-usd", "0.05", "--json").stdout)
    assert (found["areas"], calc.agents.calls("hunt")) == (0, []) and found["definitions_left"]
    assert "Its money is spent." in found["hunters"]["notes"] and 0 <= (found["cost_usd"] or 0) <= 0.05
