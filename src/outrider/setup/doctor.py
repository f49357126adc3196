"""`outrider doctor`: what works here, and the remedy for what does not. It changes nothing."""

import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

from msgspec import Struct

from outrider.agents.access import Enclosure
from outrider.agents.asking import Call, remedy
from outrider.agents.prompts import Prompts
from outrider.agents.provider import Provider
from outrider.agents.records import AgentError, Task
from outrider.agents.roster import Roster
from outrider.agents.workspace import Workspace
from outrider.base import git, process
from outrider.base.command_lines import simple_commands
from outrider.base.config import load_config
from outrider.base.config.settings import Settings
from outrider.base.confinement import canary
from outrider.base.errors import OutriderError
from outrider.base.folders import cache_folder, user_config_file
from outrider.base.repository import Repository
from outrider.base.text import decode, shorten
from outrider.ecosystems.records import Part
from outrider.ecosystems.table import ECOSYSTEMS
from outrider.index.cache import Place
from outrider.loop import awake
from outrider.loop.notices.channels import channels_for
from outrider.loop.notices.wording import trial
from outrider.setup.harnesses.installing import WITHOUT_TEXT, apply
from outrider.setup.harnesses.table import HOSTS
from outrider.tracker.choice import tracker_for
from outrider.tracker.github.issues import GitHubTracker
from outrider.workbench.detecting import commands_of_head

_OLDEST_GIT = (2, 31)
_VERSION_SECONDS = 30
_PING_SECONDS = 120
_SHELL_WORDS = (
    *("cd", "export", "source", ".", "set", "unset", "exec", "eval", "command"),
    *("if", "for", "while", "exit", ":", "{"),
)


class Check(Struct, frozen=True):
    name: str
    status: Literal["ok", "absent", "warning", "problem"]
    detail: str
    remedy: str = ""


def examine(folder: Path, ping: bool, send_a_notice: bool) -> list[Check]:
    try:
        version = decode(git.Command(Path("/"), "--version").output()).strip()
    except OutriderError:
        return [Check("git", "problem", "git was not found", "install git, and put it on PATH")]
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        return [Check("git", "problem", version, "upgrade it to 2.31 or later")]
    repository = Repository.at(folder)
    settings, config_checks = _config(repository)
    with Workspace(settings.confinement) as workspace:
        agents = list(_agents(repository, settings, workspace, ping))
    return [
        Check("git", "ok", version),
        _index(folder),
        *config_checks,
        _confinement(settings),
        _tracker(repository, settings),
        _tests(repository, settings),
        *agents,
        _installed(),
        *_notices(repository, send_a_notice),
        _awake(settings),
    ]


def _index(folder: Path) -> Check:
    place = Place.of(git.locate(folder))
    existing = next(path for path in (cache_folder(), *cache_folder().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        return Check("index", "problem", f"{existing} can't be written", "set OUTRIDER_HOME to a folder of yours")
    if place.is_current() and place.text.is_dir():
        return Check("index", "ok", f"in {place.repository}")
    return Check("index", "absent", "not built yet", "the first query builds it, as does `outrider index`")


def _installed() -> Check:
    """Whether the agents and editors that are found have the MCP server in the user's own settings."""
    if not (found := [name for name, host in HOSTS.items() if host.is_found()]):
        return Check(
            "mcp", "absent", "no agent CLI or editor was found", "name yours: `outrider install --harness NAME`"
        )
    servers = [change for change in apply("install", found, None, dry_run=True) if change.item == "mcp"]
    if broken := next((server for server in servers if server.action == "failed"), None):
        return Check("mcp", "warning", f"{broken.path} is {broken.detail}", "mend it, and run `outrider install`")
    states = {"unchanged": "registered", "updated": "another Outrider is registered", "added": "not registered"}
    older = [server for server in servers if server.detail == WITHOUT_TEXT]
    names: dict[str, list[str]] = {}
    for server in servers:
        state = states.get(server.action, "a server of your own")
        names.setdefault("registered without --text" if server in older else state, []).append(server.harness)
    detail = "; ".join(f"{state} in {', '.join(hosts)}" for state, hosts in names.items())
    if any(server.action in ("added", "updated") for server in servers if server not in older):
        return Check("mcp", "absent", detail, "`outrider install` registers this one")
    if older:
        return Check("mcp", "warning", detail, "`outrider update` adds it, for shorter replies")
    return Check("mcp", "ok", detail)


def _notices(repository: Repository, send: bool) -> Iterator[Check]:
    channels = channels_for(repository.primary, internet=True)
    usable = [*channels.wanted, *(channel for channel in channels.usual if not channel.obstacle())]
    if not usable:
        remedy = "set desktop, command or webhook under [notify] in your config"
        yield Check("notices", "problem" if send else "absent", "no one is told when a run ends", remedy)
    for channel in usable:
        if problem := channels.problem_with(channel, trial(repository.primary)) if send else channel.obstacle():
            is_needed = channel in channels.wanted or not channels.wanted
            remedy = f"mend that, or change {channel.name} under [notify]"
            yield Check("notices", "problem" if send and is_needed else "warning", f"{channel.name}: {problem}", remedy)
        else:
            outcome = "a test was delivered" if send else "`outrider doctor --notify` sends a test"
            yield Check("notices", "ok", f"{channel.name}; {outcome}")


def _awake(settings: Settings) -> Check:
    program, remedy = awake.inhibitor()[0], "if this machine sleeps, turn that off for the night"
    if not settings.loop.keep_awake:
        return Check("awake", "absent", "turned off")
    if not shutil.which(program):
        return Check("awake", "absent", f"{program} was not found", remedy)
    if refusal := awake.refusal():
        return Check("awake", "warning", f"{program} fails: {refusal}", remedy)
    return Check("awake", "ok", f"{program} keeps the machine awake during a run")


def _config(repository: Repository) -> tuple[Settings, list[Check]]:
    try:
        config = load_config(repository)
    except OutriderError as error:
        # Which agents are wanted is then unknown, so none is started.
        return Settings(use=("none",)), [Check("config", "problem", str(error), "correct it, and run this again")]
    files = [str(path) for path in (user_config_file(), repository.own("config.toml")) if path.exists()]
    read = Check("config", "ok", ", ".join(files)) if files else None
    checks = [read or Check("config", "absent", "none; the defaults are used", "`outrider init` writes one")]
    return config.settings, checks + [Check("config", "warning", warning) for warning in config.warnings]


def _confinement(settings: Settings) -> Check:
    instead = "agents can read all your files, and whatever runs a repository's code needs --unconfined"
    if not settings.confinement.enabled:
        return Check("confinement", "warning", f"turned off; {instead}", "remove confinement.enabled from the config")
    if fault := canary.what_fails():
        return Check("confinement", "warning", f"none, so {instead}", f"{fault}: {canary.remedy()}")
    return Check("confinement", "ok", "Seatbelt" if sys.platform == "darwin" else "bubblewrap")


def _tracker(repository: Repository, settings: Settings) -> Check:
    try:
        issues = (tracker := tracker_for(repository, settings.tracker)).issues()
        if isinstance(tracker, GitHubTracker):
            return _github(tracker)
    except OutriderError as error:
        return Check("tracker", "problem", error.cause, error.remedy)
    return Check(
        "tracker", "ok", f"local; {sum(issue.state == 'open' for issue in issues)} of {len(issues)} issues open"
    )


def _github(tracker: GitHubTracker) -> Check:
    facts = tracker.client.ask("GET", "", dict)
    if not facts.get("has_issues") or facts.get("archived"):
        return Check(
            "tracker", "problem", f"{tracker.name} takes no issues", "turn them on there, or use the local one"
        )
    if not facts.get("permissions", {}).get("push", True):
        return Check("tracker", "warning", f"{tracker.name}; you can't push there", "`loop` and labels need that right")
    return Check("tracker", "ok", tracker.name)


def _tests(repository: Repository, settings: Settings) -> Check:
    """What `loop` needs beside an agent."""
    commands = commands_of_head(repository, settings.loop)
    if not commands.test:
        return Check("tests", "absent", "no command was detected", "for `loop` and `fix`, set `test` under [loop]")
    detail = f"`{commands.test}`"
    if commands.setup:
        detail += f", after `{commands.setup}`"
    if missing := next(filter(None, (_missing_for(part, repository.primary) for part in commands.projects)), ""):
        return Check(
            "tests", "warning", f"{detail}; {missing} is not installed", "install it, or set `test` under [loop]"
        )
    if not git.identity(repository.root):
        return Check("tests", "warning", f"{detail}; git has no identity", "for `loop`, set user.name and user.email")
    return Check("tests", "ok", detail)


def _missing_for(part: Part, checkout: Path) -> str:
    """What set-up needs, or else the tests do. What set-up will install can't be known without running it."""
    folder = checkout / part.folder
    search = os.pathsep.join(
        [*(str(folder / name) for name in (".venv/bin", "node_modules/.bin")), *os.get_exec_path()]
    )
    for words in simple_commands(part.setup or part.test):
        program = next((word for word in words if "=" not in word), "")
        if program in _SHELL_WORDS:
            break  # what follows may depend on it
        if program and not shutil.which(str(folder / program) if "/" in program else program, path=search):
            return "" if part.setup and "/" in program else program
    lacking = (ecosystem.missing_runner(part.setup or part.test, folder) for ecosystem in ECOSYSTEMS)
    return next(filter(None, lacking), "")


def _agents(repository: Repository, settings: Settings, workspace: Workspace, ping: bool) -> Iterator[Check]:
    roster = Roster(settings, repository.root)
    prompt = Prompts(repository, True, lambda warning: None).render("ping")
    task = Task("ping", prompt, repository.root, "none", "B", _PING_SECONDS)
    calls = {name: Call(agent, task, workspace) for name, agent in roster.in_use.items()}

    def check(name: str) -> Check:
        if roster.is_off(name):
            return Check(name, "absent", "turned off")
        if absence := roster.absence(name):
            return Check(name, "problem" if name in roster.wanted else "absent", absence.cause, absence.remedy)
        found = _describe(roster.known[name], task, workspace)
        return _pinged(calls[name], found) if ping and found.status == "ok" else found

    with ThreadPoolExecutor() as pool:
        try:
            yield from pool.map(check, dict.fromkeys([*roster.known, *roster.wanted]))
        finally:
            for call in calls.values():
                call.stop("interrupted")
    if not roster.in_use:
        cure = "install one of the CLIs, or name a server or a command in the config (`outrider init`)"
        yield Check("agents", "warning", "none is in use, so `explore` has only the index", cure)


def _describe(agent: Provider, task: Task, workspace: Workspace) -> Check:
    if not agent.version_probe:
        try:
            return Check(agent.name, "ok", agent.describe())
        except AgentError as error:
            return Check(agent.name, "problem", str(error), agent.login)
    try:
        version, problem = _run(agent, task, workspace, list(agent.version_probe))
    except AgentError as error:
        return Check(agent.name, "problem", str(error), "correct that")
    if problem or not version:
        return Check(agent.name, "problem", f"{' '.join(agent.version_probe)} failed: {problem}", agent.install)
    detail = f"{shorten(version, 80)} at {agent.executable()}"
    is_own_sandbox_off = workspace.is_confined and sys.platform == "darwin"
    if agent.sandbox_probe and not is_own_sandbox_off:
        if problem := _run(agent, task, workspace, list(agent.sandbox_probe))[1]:
            return Check(agent.name, "problem", f"{detail}; its own sandbox does not start: {problem}", canary.remedy())
        detail += "; its own sandbox starts"
    return Check(agent.name, "ok", detail)


def _run(agent: Provider, task: Task, workspace: Workspace, arguments: list[str]) -> tuple[str, str]:
    """Confined as a call is. Gives the first line that it printed, and what went wrong."""
    lines: list[bytes] = []
    enclosure = Enclosure(agent, task, workspace, arguments)
    deadline = time.monotonic() + _VERSION_SECONDS
    ended = process.run(
        enclosure.program._replace(stdin=b""),
        lines.append,
        scratch=workspace.folder,
        deadline=deadline,
        most_bytes=1 << 16,
    )
    if ended.status:
        said = shorten(ended.errors[-300:], 300) or f"it ended with status {ended.status}"
        return "", f"{said} {enclosure.likely_withheld(ended.errors)}".strip()
    return decode(lines[0]) if lines else "", ""


def _pinged(call: Call, found: Check) -> Check:
    started = time.monotonic()
    try:
        if not call.text().strip():
            raise AgentError("bad_answer", "its answer is empty")
    except AgentError as error:
        cure = "run it yourself to see more" if error.kind == "crashed" else remedy(call.agent, error)
        return Check(found.name, "problem", f"{found.detail}; ping failed ({error.kind}): {error}", cure)
    notices = "".join(f"; it {notice}" for notice in call.notices)
    return Check(found.name, "ok", f"{found.detail}; answered in {time.monotonic() - started:.1f} s{notices}")
