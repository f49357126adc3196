"""The protocol of a researcher: one function, and the facts that the stages of a cycle go by."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from outrider.agents.panel import Panel
from outrider.base.config.settings import Settings
from outrider.base.repository import Repository
from outrider.discover.inquiry import Inquiry
from outrider.discover.order import Reach
from outrider.discover.records import Proposal
from outrider.index.disk_files import Files
from outrider.tracker.kinds import WorkKind

Proposed = Proposal | dict[str, Any]  # a dictionary is as an outside researcher prints it; both pass the same checks


class Hearing(NamedTuple):
    """What a researcher is given to prove its proposals with."""

    proposals: list[Proposal]
    repository: Repository
    files: Files
    settings: Settings
    panel: Panel
    round: int
    is_in_a_loop: bool


@dataclass(frozen=True)
class Researcher:
    name: str
    research: Callable[[Inquiry], Iterable[Proposed]]  # it may raise `Skipped`, and add to the inquiry's notes

    # What it looks at, and with what.
    languages: Collection[str] = ()  # those whose code its rules read, as the index names them
    asks_agents: bool = False  # so it runs in the cycle's process; any other gets a process of its own
    asks_servers: bool = False  # so it finds less with --no-internet
    reads_checks: bool = False  # so a loop runs its validation sweep first
    # So only a loop seats it. It proves and stores its own findings, which come before all others.
    runs_code: bool = False

    # When it takes part.
    is_usual: Callable[[], bool] = lambda: True  # otherwise it runs only when it is named
    why_turned_off: Callable[[Reach, Settings], str] = lambda reach, settings: ""
    # With this it stands for a family that is chosen anew in each cycle. Its name is the start of its members' names.
    members: Callable[[Inquiry], list["Researcher"]] | None = None

    # What its proposals need.
    needs_gap_check: bool = False  # OUTRIDER_GAP_CLAIMING_SOURCES overrides this
    needs_consumer: bool = False
    needs_everything: bool = False  # evidence, a severity, a consumer and a gap check, whatever the settings say
    prove: Callable[[Hearing], list[Proposal]] | None = None  # gives each back, with its proof or as refuted

    # How they are ranked and filed.
    prior: float = 0.5  # its weight before it has a record
    cap: int | None = 1000
    minor_rules: Collection[str] = ()  # their findings come after all others
    adopts_issues: bool = False
    kind: WorkKind | None = None  # of all its findings; without it, the rule or else the place decides
    kinds_by_rule: Mapping[str, WorkKind] = field(default_factory=dict)
    kind_of_a_nicety: WorkKind = "refactor"  # of one that is mended in the source
    kind_in_config: WorkKind = "config"  # of a finding that is mended in a manifest or a setting


class Catalogue:
    """The researchers that are built in. A proposal is held to the facts of the one that its `source` names."""

    def __init__(self, *researchers: Researcher) -> None:
        self.named = {researcher.name: researcher for researcher in researchers if not researcher.members}
        self.families = [researcher for researcher in researchers if researcher.members]
        # A rule means the same whoever reports it.
        self.kinds_by_rule = {
            rule: kind for researcher in researchers for rule, kind in researcher.kinds_by_rule.items()
        }

    def of(self, source: str) -> Researcher:
        """An outside researcher has the default facts, and no cap."""
        for family in self.families:
            if source.startswith(family.name):
                return family
        return self.named.get(source, _OUTSIDE)

    def is_minor(self, proposal: Proposal) -> bool:
        return proposal.rule in self.of(proposal.source).minor_rules


_OUTSIDE = Researcher("", lambda inquiry: (), cap=None)
