"""One budget in money for a whole fleet."""

import pytest

from fleeting import project

pytestmark = pytest.mark.system


def test_a_fleet_ends_at_its_money_and_needs_prices_for_that(laptop, tmp_path):
    repositories = [project(tmp_path / name).root for name in ("one", "two")]
    assert "[agents.worker.prices]" in laptop.one_round(repositories, "--budget-usd", 3).wait(2).err

    laptop.configure(prices="[agents.worker.prices]\ninput = 1000\noutput = 1000")
    report = laptop.one_round(repositories, "--budget-usd", 3).json()
    assert (report["status"], report["budget_usd"]) == ("cost_cap", 3)
    assert {each["status"] for each in report["repositories"]} == {"cost_cap"}
    # Each of the two slots may begin one call before it sees the other's.
    longest = max(len(call["prompt"]) for call in laptop.agents.calls()) / 3000
    assert 0 < report["cost"]["cost_usd"] == pytest.approx(report["tokens"] / 1000)
    assert report["cost"]["cost_usd"] < 3 + longest + 0.1

    (fleet,) = laptop.fleet_status()["fleets"]
    assert (fleet["cost"]["cost_usd"], fleet["budget_usd"]) == (pytest.approx(report["cost"]["cost_usd"]), 3)
    assert f"${report['cost']['cost_usd']:.2f} of $3.00" in laptop.outrider("fleet", "status").wait().out


def test_a_worker_counts_by_its_own_prices_and_leaves_if_it_has_none(machine, postgres, tmp_path):
    head, hand = machine("head", postgres.url).as_coordinator(), machine("hand", postgres.url).with_agent()
    run = head.one_round([project(tmp_path / "one").root], "--budget-usd", 3)
    assert "[agents.worker.prices]" in hand.worker().wait(1).err and hand.agents.calls() == []

    hand.configure(prices="[agents.worker.prices]\ninput = 1000\noutput = 1000").worker()
    report = run.json()
    assert report["status"] == "cost_cap" and 0 < report["cost"]["cost_usd"] < 3.1
