"""Sharing one budget: what each repository may spend in its next visit, and each task of that."""

from collections.abc import Collection

from outrider.fleet.records import Member


def grants(budget: int, members: Collection[Member], now: float) -> dict[str, int]:
    """For those that are ready. Each is owed an equal part; what others leave goes first to who has spent least."""
    if not (waiting := _ready(members, now)):
        return {}
    still_open = [each for each in members if each.is_open]
    free = budget - sum(max(each.spent, each.ceiling) for each in members)
    owed = (budget - sum(each.spent for each in members if not each.is_open)) // len(still_open)
    delayed = _delayed(members, now)
    free -= sum(max(0, owed - each.spent) for each in delayed)
    spare, given = free // len(still_open), {}
    for each in waiting:
        if (least := max(each.needs, 1)) <= free:
            given[each.key] = min(free, max(owed - each.spent, spare, least))
            free -= given[each.key]
    is_last_chance = not given and not delayed and not any(each.ceiling for each in still_open)
    if is_last_chance and free > max(0, *(each.unusable for each in waiting)):
        return {waiting[0].key: free}
    return given


def is_spent(members: Collection[Member], now: float) -> bool:
    """Given that no visit is under way, and that there are no grants."""
    return bool(_ready(members, now)) and not _delayed(members, now)


def _ready(members: Collection[Member], now: float) -> list[Member]:
    found = (each for each in members if each.is_open and not each.ceiling and each.resume_at <= now)
    return sorted(found, key=lambda each: (each.spent, each.served_at, each.place))


def _delayed(members: Collection[Member], now: float) -> list[Member]:
    """Their part is kept for them. That of one which rests for lack of work is not."""
    return [each for each in members if each.is_open and each.is_delayed and not each.ceiling and each.resume_at > now]


def task_share(member: Member, held: Collection[int], starting: int) -> int:
    """`held` has the shares of its running tasks. A merge has none, but one is kept for the task after it."""
    free = member.ceiling - member.spent - sum(held)
    return max(1, free // (starting + sum(not each for each in held)))
