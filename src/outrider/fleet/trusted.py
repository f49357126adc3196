"""Whose settings count on a worker: the coordinator's, or its own."""

import os
from contextlib import suppress
from typing import TypeVar

from msgspec.structs import replace

from outrider.base.config.settings import AgentSettings, NotifySettings, ResearcherSettings, Settings, TrackerSettings
from outrider.base.errors import OutriderError
from outrider.loop.tasks.jobs import AnyJob, Research
from outrider.tracker.base import Tracker

P = TypeVar("P", AgentSettings, ResearcherSettings)
_MOST_VOUCHED_FOR = 100  # issues; on GitHub, each of their authors costs a request


def anchored(program: P) -> P:
    """A script in the operator's own folder gets its full path, or a repository's file of that name would run."""
    words = list(program.command)
    for at, word in enumerate(words[:2]):
        is_agent = not at and isinstance(program, AgentSettings)  # which is never a repository's
        if (at or "/" in word) and (is_agent or os.path.isfile(word)):
            words[at] = os.path.abspath(os.path.expanduser(word))
    return replace(program, command=tuple(words))


def settings_to_send(settings: Settings, tracker: Tracker, job: AnyJob) -> Settings:
    """A worker has its own agents, and no way to the tracker. A webhook's address must not reach the database."""
    trusted = set(settings.tracker.collaborators)
    if isinstance(job, Research):
        newest = [issue for issue in tracker.issues() if issue.state == "open"][-_MOST_VOUCHED_FOR:]
        with suppress(OutriderError):  # the rest count as strangers
            trusted.update(filter(tracker.trusts, sorted({issue.author for issue in newest})))
    local = TrackerSettings(collaborators=tuple(sorted(trusted)))
    return replace(settings, use=None, agents={}, profile=None, tracker=local, notify=NotifySettings())


def settings_on_a_worker(sent: Settings, own: Settings) -> Settings:
    """Both operators have trusted all of these. What reaches the worker's secrets is for its own to say."""
    setup = own.loop.setup if sent.loop.setup is None else sent.loop.setup
    allowed = {key: getattr(own.loop, key) for key in ("readable", "writable", "pass_env")}
    return replace(
        sent,
        use=own.use,
        agents=own.agents,
        confinement=own.confinement,
        researchers=sent.researchers | own.researchers,
        discover=replace(
            sent.discover,
            research_sources=sent.discover.research_sources or own.discover.research_sources,
            internet=sent.discover.internet and own.discover.internet,
        ),
        discovery=replace(sent.discovery, userspace=own.discovery.userspace),
        loop=replace(sent.loop, setup=setup, test=sent.loop.test or own.loop.test, **allowed),
    )
