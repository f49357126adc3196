"""What each tool takes. A class's docstring is the description that a model reads."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from outrider.find.records import Level

USUAL_BUDGET = 6000  # tokens in a reply: below the 10,000 at which clients start to warn, or to cut it themselves

_Level = Annotated[
    Level,
    Meta(
        description="How far to go: quick for one name, medium for a subsystem, thorough for a flow across several. "
        "If left out, the query tells.",
        extra_json_schema={"type": "string"},
    ),
]
_Budget = Annotated[int, Meta(ge=1, description="Stop asking agents at this many tokens.")]
_ReplyBudget = Annotated[int, Meta(ge=1, description=f"Trim the reply to this many tokens; by default {USUAL_BUDGET}.")]


class Arguments(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Find(Arguments, frozen=True):
    """Say which files and line ranges of this repository to read, best first, with an overview. Use it before
    searching or reading: it takes a fraction of a second, uses no model, and sees edits as soon as they are saved."""

    query: Annotated[str, Meta(description="A question, a name, an error message, or a whole bug report.")] = ""
    diff: Annotated[
        str,
        Meta(
            description="In place of a query: what a reviewer of a change should read. HEAD for uncommitted work, "
            "a base such as main, or a range such as v1..v2."
        ),
    ] = ""
    level: _Level | UnsetType = UNSET
    budget: _ReplyBudget | UnsetType = UNSET
    code: Annotated[bool, Meta(description="Give the text of the ranges too.")] = False
    scope: Annotated[list[str], Meta(description="Globs of the only paths to list.")] = []
    exclude: Annotated[list[str], Meta(description="Globs of paths never to list.")] = []


class Symbol(Arguments, frozen=True):
    """Show where a name is defined, with its signature, callers, callees and tests."""

    name: Annotated[str, Meta(description="Such as charge, Service.charge or pay/service.py:charge.")]
    budget: _ReplyBudget | UnsetType = UNSET


class Explore(Arguments, frozen=True):
    """Send several coding agents through this repository, read-only, and give their joined report, in which every
    citation has been checked. It takes minutes and spends the user's tokens: use it when asked to explore or
    investigate, and use find for a look-up."""

    goal: Annotated[str, Meta(description="What to find out.")]
    focus: Annotated[str, Meta(description="A glob to keep to, or a viewpoint such as data-flow.")] = ""
    from_id: Annotated[str, Meta(description="An earlier exploration to start from, such as EXP-007.")] = ""
    level: _Level | UnsetType = UNSET
    agents: Annotated[str, Meta(description="Who explores, as in codex:2,gemini. With index, no model does.")] = ""
    budget_tokens: _Budget | UnsetType = UNSET
    budget: _ReplyBudget | UnsetType = UNSET


class Discover(Arguments, frozen=True):
    """Find work worth doing in this repository: defects, docs that name what doesn't exist, tests that can't fail,
    dead code. Each finding has its evidence. It files and changes nothing. It may take minutes and spend tokens."""

    prompt: Annotated[str, Meta(description="What to look for; it steers the agent that reads source.")] = ""
    research_sources: Annotated[list[str], Meta(description="Only these researchers, such as spec-vs-code.")] = []
    max_findings: Annotated[int, Meta(ge=1, description="How many to give; 5 unless configured.")] | UnsetType = UNSET
    since: Annotated[str, Meta(description="Only what has changed since this commit or branch.")] = ""
    no_internet: Annotated[bool, Meta(description="Fetch no page and ask no package index.")] = False
    budget_tokens: _Budget | UnsetType = UNSET
    budget: _ReplyBudget | UnsetType = UNSET


class Findings(Arguments, frozen=True):
    """List the bugs that Outrider has reproduced in this repository, and the other findings that it keeps. With an id,
    show one whole: what was expected and why, what happened, and the test that fails. It runs nothing."""

    id: Annotated[str, Meta(description="The one to show, such as 3f9a61c2.")] = ""
    all: Annotated[bool, Meta(description="Also list those that are filed, dismissed, refuted or stale.")] = False
    budget: _ReplyBudget | UnsetType = UNSET


class Status(Arguments, frozen=True):
    """Show the overnight loop on this repository: its state, sandbox, spending, rounds and issues, with their proofs.
    It neither starts nor stops anything."""

    budget: _ReplyBudget | UnsetType = UNSET
