"""Giving a sandbox up."""

from typing import NamedTuple

from outrider.discover.ledger import Ledger
from outrider.loop.hub import hub_for
from outrider.loop.records import Round, Sandbox, Work
from outrider.loop.site import Site
from outrider.loop.taken import unreviewed
from outrider.tracker.records import OUTRIDER, Setback

_REASON = "its sandbox was discarded"


class Discarded(NamedTuple):
    backup: str  # the ref; "" if the commits were gone already
    reopened: list[int]


def discard(site: Site, sandbox: Sandbox) -> Discarded:
    """The branch goes last, so that this can be run again after a crash."""
    ref, head = f"refs/heads/{sandbox.branch}", site.refs.branch(sandbox.branch)
    site.refs.require_writable(ref, sandbox.base)
    backup = f"refs/outrider/discarded/{sandbox.branch.rpartition('/')[2]}"
    if last := head or site.objects.commit_of(sandbox.head):
        site.refs.keep(backup, last)
    reopened = _abandon_issues(site, sandbox)
    if hub := hub_for(site, sandbox):
        hub.take_down(last)
    if head:
        site.refs.move(ref, sandbox.base, head, "")
    site.store.update(sandbox, state="discarded")
    return Discarded(backup if last else "", reopened)


def give_up(site: Site, sandbox: Sandbox) -> None:
    """For a branch that the operator has deleted, whether or not they merged it first."""
    tip = site.refs.branch(sandbox.base)
    if tip and site.objects.has(tip, sandbox.head):
        site.store.update(sandbox, state="promoted")
    else:
        discard(site, sandbox)


def _abandon_issues(site: Site, sandbox: Sandbox) -> list[int]:
    tracker, works = site.tracker, site.store.all(Work, sandbox)
    tracker.refresh()
    taken = {work.issue for work in works if work.state == "merged"} - {
        work.issue for work in unreviewed(site, sandbox)
    }
    commits = {work.commit for work in works if work.commit}
    filed = {number for each in site.store.all(Round, sandbox) for number in each.issues}
    reopened = []
    for issue in map(tracker.issue, sorted((filed | {work.issue for work in works}) - taken)):
        is_settled_elsewhere = issue.state == "closed" and issue.commit not in commits
        if is_settled_elsewhere or (issue.setback and issue.setback.outcome == "reverted"):
            continue
        if issue.author == OUTRIDER and issue.number in filed:
            tracker.close(issue.number, _REASON)
        elif issue.state == "closed":
            reopened.append(tracker.reopen(issue.number).number)
        if not issue.setback:
            tracker.set_back(issue.number, Setback("abandoned", _REASON, is_final=False))
    Ledger(tracker).refresh()
    return reopened
