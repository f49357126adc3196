"""`specialist:SLUG`: agents that read the source as experts in the repository's own domain."""

from dataclasses import replace
from functools import partial

from outrider.base.config.settings import Settings
from outrider.base.repository import Repository
from outrider.discover.inquiry import Inquiry
from outrider.discover.lineup import Specialist
from outrider.discover.order import Reach
from outrider.discover.researcher import Researcher
from outrider.researchers.reading import Focus, read
from outrider.researchers.specialists.suggesting import lined_up


def _members(inquiry: Inquiry) -> list[Researcher]:
    assert inquiry.panel
    chosen = lined_up(inquiry.lineup, inquiry.settings, Repository.at(inquiry.root), inquiry.panel)
    return [_member(specialist) for specialist in chosen]


def _member(specialist: Specialist) -> Researcher:
    persona = f"{specialist.persona}\n{specialist.lens}".strip()
    focus = Focus(search=specialist.lens or specialist.persona, specialist=persona)
    return replace(RESEARCHER, name=RESEARCHER.name + specialist.slug, research=partial(read, focus=focus))


def _why_turned_off(reach: Reach, settings: Settings) -> str:
    return "specialists are turned off" if reach.lineup.mode_under(settings.discover) == "off" else ""


RESEARCHER = Researcher(
    "specialist:",
    partial(read, focus=Focus()),
    prior=0.6,
    members=_members,
    why_turned_off=_why_turned_off,
    asks_agents=True,
    needs_consumer=True,
    needs_everything=True,
    kind="defect",
)
