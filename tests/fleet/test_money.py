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
