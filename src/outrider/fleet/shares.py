"""Sharing one budget: what each repository may spend in its next visit, and each task of that."""

from collections.abc import Collection

from outrider.fleet.records import Member


def grants(budget: int, members: Collection[Member], now: float) -> dict[str, int]:
    """For those that are ready. Each is owed an equal part; what others leave goes first to who has spent least."""
    if not (waiting := _ready(members, now)):
        return {}
    still_open = [member for member in members if member.is_open]
    free = budget - sum(max(member.spent, member.ceiling) for member in members)
    owed = (budget - sum(member.spent for member in members if not member.is_open)) // len(still_open)
    delayed = _delayed(members, now)
    free -= sum(max(0, owed - member.spent) for member in delayed)
    spare, given = free // len(still_open), {}
    for member in waiting:
        if (least := max(member.needs, 1)) <= free:
            given[member.key] = min(free, max(owed - member.spent, spare, least))
            free -= given[member.key]
    is_last_chance = not given and not delayed and not any(member.ceiling for member in still_open)
    if is_last_chance and free > max(0, *(member.unusable for member in waiting)):
        return {waiting[0].key: free}
    return given


def is_spent(members: Collection[Member], now: float) -> bool:
    """Given that no visit is under way, and that there are no grants."""
    return bool(_ready(members, now)) and not _delayed(members, now)


def _ready(members: Collection[Member], now: float) -> list[Member]:
    found = (member for member in members if member.is_open and not member.ceiling and member.resume_at <= now)
    return sorted(found, key=lambda member: (member.spent, member.served_at, member.place))


def _delayed(members: Collection[Member], now: float) -> list[Member]:
    """Their part is kept for them. That of one which rests for lack of work is not."""
    return [
        member
        for member in members
        if member.is_open and member.is_delayed and not member.ceiling and member.resume_at > now
    ]


def task_share(member: Member, held: Collection[int], starting: int) -> int:
    """`held` has the shares of its running tasks. A merge has none, but one is kept for the task after it."""
    free = member.ceiling - member.spent - sum(held)
    return max(1, free // (starting + sum(not share for share in held)))
