"""Filing what surveys have found, each finding on the tracker of the repository that it is routed to."""

import time

from outrider.base.errors import OutriderError
from outrider.base.repository import Repository
from outrider.discover.filing import file_all
from outrider.discover.records import Filed, Proposal
from outrider.fleet.campaign import Campaign
from outrider.fleet.member_clone import MemberClone
from outrider.fleet.records import Harvest, Member
from outrider.fleet.routing import routing_of, to_be_filed
from outrider.fleet.store import clone_folder
from outrider.researchers.table import RESEARCHERS
from outrider.tracker.choice import tracker_for

_UNVERIFIED = "no skeptic has verified it; --allow-unverified takes it"


def file_findings(campaign: Campaign) -> None:
    orders, store = campaign.orders, campaign.store
    if orders.command == "discover" and not orders.file:
        return
    members, harvests = store.listed(), store.harvests()
    for key, proposals in to_be_filed(routing_of(members, harvests, orders), members, harvests).items():
        taken = [proposal for proposal in proposals if proposal.verdict == "survived" or orders.allow_unverified]
        filed = _refused([proposal for proposal in proposals if proposal not in taken], _UNVERIFIED)
        try:
            filed += _file(campaign, store.members[key], harvests[key], taken) if taken else []
        except OutriderError as error:
            filed += _refused(taken, str(error))
        store.add_to_harvest(key, filed=tuple(filed))


def _file(campaign: Campaign, target: Member, harvest: Harvest, proposals: list[Proposal]) -> list[Filed]:
    clone = Repository.at(clone_folder(target.key))
    settings = MemberClone(campaign, target.key).settings().tracker
    tracker = tracker_for(clone, settings, campaign.say, internet=campaign.orders.options.internet)
    return file_all(proposals, tracker, RESEARCHERS, harvest.cycle, harvest.scanned_ns or time.time_ns())


def _refused(proposals: list[Proposal], reason: str) -> list[Filed]:
    return [Filed(proposal.fingerprint, proposal.title, None, reason=reason) for proposal in proposals]
