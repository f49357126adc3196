"""The accounts of real cycles: their bars and lists add up, alone and together."""

import random
from itertools import pairwise

import pytest

from outrider.base.repository import Repository
from outrider.discover import accounts as accounting
from outrider.discover.accounts import STAGES, accounts
from outrider.discover.distinct import distinct
from proposing import proposal

# It groups the first two, and of those that it judges it drops one and revises one into a false claim.
AGENT = """
if role == "cluster":
    print(json.dumps(dict(clusters=[dict(members=[1, 2], cause="One cause", guard="One guard")])))
else:
    revised = dict(number=3, verdict="revise", evidence="gone.py:1 divides")
    print(json.dumps(dict(judgments=[dict(number=2, verdict="drop", reason="No"), revised])))
sys.exit()
"""


def kept(desk):
    return accounts(Repository.at(desk.repo.root))


def some_proposals(chance):
    def one():
        n = chance.randrange(30)
        flaws = [{"confidence": "high"}, {"confidence": 0.1}, {"evidence": "gone.py:1"}, {"evidence": "pay.py:4"}]
        flaws += [{"title": "A twin"}, {"source": "dogfooding"}, {"source": "other"}, {"rule": f"rule-{n % 3}"}]
        return proposal(n, **chance.choice([*flaws, flaws[-1], {}, {}, {}]))

    return [one() for _ in range(chance.randrange(15, 40))]


def assert_adds_up(survivors, chosen, dropped):
    lost = [survivors[before] - survivors[stage] for before, stage in pairwise(STAGES)]
    assert lost == [sum(drop.filter in filters for drop in dropped) for filters in list(STAGES.values())[1:]]
    assert (survivors["shown"], survivors["proposals_total"]) == (len(chosen), len(chosen) + len(dropped))


@pytest.mark.parametrize("seed", range(4))
def test_the_bars_and_the_lists_always_add_up(desk, agents, seed):
    chance = random.Random(seed)
    desk.configure('[discover]\nexclude = ["pay.py"]\nspecialists_mode = "off"')
    desk.skeptic("[None, 'refuted', *['survived'] * 7][int(p['fingerprint'], 16) % 9]")
    if seed % 2:
        agents.add("one", AGENT)
    for _ in range(3):
        offered = some_proposals(chance)
        found = desk.offer(*offered).discover(max_issues_per_round=chance.randrange(5), file=chance.random() < 0.3)
        account = kept(desk)[-1]
        assert account.survivors["proposals_total"] == len(offered) + found.proposals_from_store
        assert_adds_up(account.survivors, account.chosen, account.dropped)
    together = distinct(kept(desk))
    assert_adds_up(together.survivors, together.chosen, [drop for _, drop in together.dropped])
    assert len({drop.filter for _, drop in together.dropped}) > 5
    assert len({each.id for _, each in together.chosen}) == len(together.chosen)


def test_a_repeat_changes_no_fate_but_a_refutation_does(desk):
    desk.offer(proposal(0), proposal(0, title="Its twin"), proposal(1), {}, {})
    desk.discover()
    desk.discover()
    assert distinct(kept(desk)).survivors == kept(desk)[0].survivors
    desk.skeptic("'refuted' if '1' in p['title'] else 'survived'").discover(file=True)
    desk.discover()
    together = distinct(kept(desk))
    assert [number for number, _ in together.chosen] == [3] and not kept(desk)[-1].chosen
    assert sorted(drop.filter for _, drop in together.dropped) == ["dedup", "format", "format", "verify"]


def test_an_old_cycle_keeps_its_counts_and_is_left_out_of_the_whole(desk, monkeypatch):
    monkeypatch.setattr(accounting, "CYCLES_WITH_REASONS", 1)
    desk.offer(proposal(0), {}).discover()
    desk.discover()
    old, new = kept(desk)
    assert (old.survivors, old.chosen, old.dropped, old.researchers) == (new.survivors, None, None, None)
    assert distinct([old, new]).rounds == [2]
