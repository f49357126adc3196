"""`outrider init`: a commented config with what was detected. It sets only commands that an agent had to find."""

import json
import threading
import uuid
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from outrider.agents.providers.table import CLIS, usual_explorers
from outrider.agents.roster import Roster
from outrider.base import git
from outrider.base.config import load_config
from outrider.base.config.settings import MOST_EXPLORERS, ExploreSettings, Settings
from outrider.base.config.trust import give_trust, trusted_prompts
from outrider.base.confinement import canary
from outrider.base.errors import UsageError, unwritable
from outrider.base.files import replace_file
from outrider.base.progress import Say
from outrider.base.repository import Repository
from outrider.base.text import printable
from outrider.ecosystems.records import Commands
from outrider.index.roles import role
from outrider.loop.crew import Crew
from outrider.loop.stopping import alone
from outrider.loop.tasks.proposing import proposed_commands
from outrider.workbench.bench import Workbench
from outrider.workbench.detecting import commands_of_head
from outrider.workbench.objects import Objects

_MOST_TOKENS = 500_000
_TEXT = """\
# Outrider's settings for this repository. They come before the user's own config, and after flags and the environment.
# A setting here that runs a command, names a server or loosens a guard counts only after `outrider trust`.

# Agents found when this was written: {found}.
[agents]
# use = [{use}]  # narrows and orders them, like OUTRIDER_AGENTS

# The model for each tier: A judges and synthesizes, B explores.
# [agents.{first}.tiers]
# A = "the-strongest-model"
# B = "a-cheaper-model"

# An OpenAI-compatible server.
# [agents.local]
# url = "http://127.0.0.1:8080/v1"
# model = "its-name"
# key_env = "LOCAL_API_KEY"  # the variable that holds its key, if it needs one
# context_tokens = 8192

# Any program: the prompt on standard input, the answer on standard output.
# [agents.mine]
# command = ["my-agent", "--headless"]

[explore]
# budget_tokens = 500_000  # no limit if unset
# merge_wait_ms = 60_000  # after the first explorer is done; if unset, as long again, or a minute
# deadline_ms = {defaults.deadline_ms:_}  # for each explorer
# finding_char_limit = {defaults.finding_char_limit}
# max_active_sessions = {defaults.max_active_sessions}
# auto_archive_on_create = true
# fallback_on_error = true  # to the built-in prompt, if one in templates/ is broken

# Who explores, six at most. Without this table: one of each agent that is installed.
# [explore.agents]
{explorers}

[discover]
# max_issues_per_round = 5
# budget_tokens = 500_000  # no limit if unset
# internet = false  # fetch no page, and ask no package index or advisory database
# specialists_mode = "off"  # `outrider specialists` shows who would take part
# exclude = ["legacy/"]  # nothing is reported there

# A researcher of your own: a program that prints proposals as JSON.
# [researchers.mine]
# command = ["./tools/find-work"]

# Starts the app, so that findings about its look can be proved in a browser.
# [style]
# command = "npm run dev -- --port $PORT"
# routes = ["/"]

[tracker]
# kind = "github"  # through gh; the default is "local"

[loop]
{off}setup = {setup}  # prepares a worktree; it has the network
{off}test = {test}  # detected if unset
# max_unreviewed = 10  # stop once this many changes wait for you; no limit if unset
# push = false  # the sandbox branch, to origin

# What `--qa-gate` and `outrider qa` run.
[qa]
# required = [{test}]
# optional = ["a linter"]

# Who is told when a run ends, fails or has a question. `outrider doctor --notify` sends a test.
# [notify]
# desktop = false  # if unset, where it works
# command = 'echo "$OUTRIDER_MESSAGE" | mail -s "$OUTRIDER_TITLE" me'
# webhook_env = "TEAM_WEBHOOK"  # the variable that holds its address, which is a secret
"""


class Written(NamedTuple):
    path: str
    agents: list[str]


def write_config(folder: Path, force: bool, say: Say) -> Written:
    repository = Repository.at(folder)
    path = repository.own("config.toml")
    if path.exists() and not force:
        raise UsageError(f"{path} exists already: edit it, or give --force to replace it.")
    repository.prepare()
    try:
        if path.exists():
            path.replace(path.with_suffix(".toml.bak"))
        settings = load_config(repository).settings
        found = list(Roster(settings, repository.root).in_use)
        names = found or list(CLIS)
        explorers = usual_explorers(names)
        commands = commands_of_head(repository, settings.loop)
        if not commands.test and found:
            commands = _asked_for(repository, settings, say) or commands
        is_an_agents = (
            bool(commands.test) and not settings.loop.test and not any(part.ecosystem for part in commands.parts)
        )
        text = _TEXT.format(
            found=", ".join(found) or "none",
            use=", ".join(f'"{name}"' for name in names),
            first=names[0],
            off="" if is_an_agents else "# ",
            setup=json.dumps(commands.setup, ensure_ascii=False),
            test=json.dumps(commands.test or "make test", ensure_ascii=False),
            defaults=ExploreSettings(),
            explorers="\n".join(f'# "{name}" = {{ count = 1, tier = "B" }}' for name in explorers[:MOST_EXPLORERS]),
        )
        replace_file(path, text, 0o644)
        if is_an_agents:
            give_trust(repository, load_config(repository).guarded, trusted_prompts(repository))
            say(f"The test command, `{printable(commands.test)}`, and its set-up are saved and trusted.")
    except OSError as error:
        raise unwritable(path, error, "check its rights") from None
    return Written(str(path), found)


def _asked_for(repository: Repository, settings: Settings, say: Say) -> Commands | None:
    """Only for a repository that has tests, and where they can be tried in confinement."""
    _, git_folder, head = git.locate(repository.root)
    if not git_folder or not head or not settings.confinement.enabled:
        return None
    objects = Objects(git_folder)
    if all(role(path) != "test" for path in objects.paths(head)) or canary.what_fails():
        return None
    with closing(Workbench(repository, objects, settings, threading.Event(), say)) as bench, alone(repository):
        bench.get_ready(is_confined=True)
        commit = objects.commit_of(head)
        return proposed_commands(bench, Crew(bench, say, uuid.uuid4().hex[:12], _MOST_TOKENS), commit, "")
