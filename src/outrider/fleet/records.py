"""What a coordinator keeps. Fields may be added, with a default; none may go or change its meaning."""

from typing import Literal

from msgspec import Struct

from outrider.discover.organisation.records import Listed
from outrider.discover.records import Filed, Proposal, Research
from outrider.loop.costs import Cost
from outrider.loop.records import Options
from outrider.loop.report import IssueReport
from outrider.loop.statuses import Status

# The same command goes on with a run that was left so.
RESUMABLE = (Status.RUNNING, Status.OPERATOR_STOP, Status.AGENTS_UNAVAILABLE)


class Orders(Struct, frozen=True, kw_only=True):
    command: Literal["discover", "loop"]
    list_file: str
    options: Options  # its budgets are the whole fleet's
    jobs: int = 0  # tasks at once on the coordinator's machine
    push: bool = False
    file: bool = False
    allow_unverified: bool = False
    organisation: tuple[Listed, ...] = ()


class FleetRun(Struct, frozen=True, kw_only=True):
    key: str
    orders: Orders
    started_at: str
    status: Status = Status.RUNNING
    detail: str = ""
    seconds: float = 0


class Member(Struct, frozen=True, kw_only=True):
    """A repository in a run. It is visited again and again, for a round each time."""

    key: str
    url: str
    name: str
    typed: str
    place: int | None  # in the list; None once it was taken off, though what it spent still counts
    status: Status = Status.WAITING  # or working, resting, starved; any other is its end
    detail: str = ""
    visits: int = 0  # that have ended
    is_tried: bool = False  # its tests can be run
    is_surveyed: bool = False
    round: str = ""  # the key of this visit's
    resume_at: float = 0
    is_delayed: bool = False  # it rests, though it has work to do
    bounces: int = 0  # tasks in a row that their worker gave back
    bounced_on: tuple[str, ...] = ()  # those workers
    served_at: str = ""  # when a task of its own was last done, also in an earlier run
    spent: int = 0
    cost: Cost = Cost()  # of the calls that are booked in its clone
    ceiling: int = 0  # for what it has spent by the end of this visit; 0 between visits
    needs: int = 0  # after a share ran out: a grant that is worth another try
    unusable: int = 0  # and what was left of that share
    rounds: int = 0
    proposals: int = 0
    shipped: int = 0

    @property
    def is_open(self) -> bool:
        return self.status in (Status.WAITING, Status.WORKING, Status.RESTING, Status.STARVED)


class Harvest(Struct, frozen=True, kw_only=True):
    """What has come of a member. It is large, so it is kept apart."""

    key: str
    listed: Listed | None = None
    scanned_ns: int = 0
    cycle: int = 0
    proposals: tuple[Proposal, ...] = ()
    undecided: int = 0  # proposals of that cycle on which no skeptic ruled
    researchers: dict[str, Research] = {}
    unexamined: dict[str, int] = {}  # as in a Discovery
    filed: tuple[Filed, ...] = ()  # on its tracker, wherever they were found
    sandbox: str | None = None
    head_sha: str | None = None
    issues: tuple[IssueReport, ...] = ()
    faults: tuple[str, ...] = ()  # of its last round
