from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from outrider.fleet.records import Member
from outrider.fleet.shares import grants, is_spent, task_share


def member(place, **more):
    return Member(key=str(place), url="", name="", typed="", place=place, **more)


def played(budget, calls, random):
    """Each repository makes its calls while they fit, and visits end in any order. Gives the members at the end."""
    members, left = {str(at): member(at) for at in range(len(calls))}, {str(at): [*e] for at, e in enumerate(calls)}
    for _ in range(10_000):
        for key, tokens in grants(budget, members.values(), 0).items():
            members[key] = replace(members[key], ceiling=members[key].spent + tokens)
        assert sum(max(each.spent, each.ceiling) for each in members.values()) <= budget
        if not (out := [each for each in members.values() if each.ceiling]):
            return list(members.values())
        one = random.choice(out)
        spent, own = one.spent, left[one.key]
        while own and spent + own[0] <= one.ceiling:
            spent += own.pop(0)
        starved = {"status": "starved", "needs": 2 * (one.ceiling - one.spent), "unusable": one.ceiling - spent}
        members[one.key] = replace(one, spent=spent, ceiling=0, **(starved if own else {"status": "ok"}))
    raise AssertionError("it never ends")


@given(st.integers(1, 3000), st.lists(st.lists(st.integers(1, 50), max_size=30), min_size=1, max_size=8), st.randoms())
def test_the_budget_holds_is_used_up_and_gives_each_its_part(budget, calls, random):
    members = played(budget, calls, random)
    for each, wanted in zip(members, map(sum, calls), strict=True):
        assert each.spent == wanted or each.spent > budget // len(calls) - 50
    assert not any(each.is_open for each in members) or budget - sum(each.spent for each in members) < 50


def test_what_one_leaves_is_split_among_the_others():
    members = [member(0, status="ok", spent=100), member(1, spent=300), member(2, spent=200), member(3, resume_at=9)]
    assert grants(1300, members, now=0) == {"1": 233, "2": 233}


def test_a_share_is_kept_for_the_task_after_a_merge():
    assert task_share(member(0, spent=100, ceiling=1000), held=[300, 0], starting=2) == 200


def test_the_part_of_one_that_is_delayed_is_kept_but_not_of_one_that_has_no_work():
    greedy = member(0, status="starved", spent=490, needs=400, unusable=10)
    assert grants(1000, [greedy, delayed := member(1, resume_at=9, is_delayed=True)], now=0) == {}
    assert not is_spent([greedy, delayed], now=0)
    assert grants(1000, [greedy, member(1, resume_at=9)], now=0) == {"0": 400}
