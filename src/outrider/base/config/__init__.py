"""The settings in force: the environment, then the repository's `config.toml`, then the user's."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import msgspec

from outrider.base.config import trust
from outrider.base.config.guarded import settings_in, split
from outrider.base.config.prompt_files import untrusted_prompts
from outrider.base.config.reading import Table, read_config
from outrider.base.config.settings import NotifySettings, Settings
from outrider.base.errors import UsageError
from outrider.base.folders import user_config_file
from outrider.base.identity import private_folder
from outrider.base.repository import Repository
from outrider.base.secrets.variables import keep_address_secret
from outrider.base.text import shorten


class Config(NamedTuple):
    settings: Settings
    warnings: list[str]
    guarded: Table  # the part of the repository's config that needs trust
    is_trusted: bool  # that part, with its scripts


def settings_for(repository: Repository, warn: Callable[[str], None], source: Repository | None = None) -> Settings:
    config = load_config(repository, source)
    for warning in config.warnings:
        warn(warning)
    return config.settings


def users_settings(warn: Callable[[str], None]) -> Settings:
    """For work that is in no one repository."""
    nowhere = Path(os.devnull)
    return settings_for(Repository(nowhere, nowhere), warn)


def load_config(repository: Repository, source: Repository | None = None) -> Config:
    """What was trusted in the `source` that it was cloned from is trusted in it too."""
    warnings = _about_brought_files(repository, source)
    path = repository.own("config.toml")
    user = read_config(user_config_file(), warnings)
    written = read_config(path, warnings)
    if written.get("notify", {}).pop("webhook", None):
        warnings.append(
            f"{path}: notify.webhook is ignored, since its address is a secret and agents can read this file: move it "
            f"to {user_config_file()}, or name a variable with notify.webhook_env."
        )
        written = {key: value for key, value in written.items() if key != "notify" or value}
    own, guarded = split(written, user)
    table = _overlaid(user, own)
    distrust = _why_untrusted(repository, guarded, source)
    is_trusted = not distrust
    if is_trusted:
        table = _overlaid(table, guarded)
    else:
        warnings.append(f"{path}: {distrust}: {', '.join(settings_in(guarded))}.")
    if names := os.environ.get("OUTRIDER_AGENTS", "").lower().replace(",", " ").split():
        table["use"] = names
    for name, agent in table.get("agents", {}).items():
        if "command" in agent and "url" in agent:
            file = path if name in guarded.get("agents", {}) and is_trusted else user_config_file()
            raise UsageError(f"{file}: agents.{name} has both a command and a url: keep one.")
    settings = msgspec.convert(table, Settings)
    for address in (settings.notify.webhook, webhook_address(settings.notify)):
        keep_address_secret(address)
    return Config(settings, warnings, guarded, is_trusted)


def webhook_address(notify: NotifySettings) -> str:
    """Is "" if there is none. A variable that is named stands in for the config's, even if it is not set."""
    return os.environ.get(notify.webhook_env, "").strip() if notify.webhook_env else notify.webhook


def _why_untrusted(repository: Repository, guarded: Table, source: Repository | None) -> str:
    if not guarded:
        return ""
    marks = trust.trusted_scripts(repository, guarded, source)
    if marks is None:
        return "ignored until you have read it and run `outrider trust`"
    if changed := trust.changed_scripts(repository, guarded, marks):
        return f"ignored until you have read the change to {_listed(changed)} and run `outrider trust` again"
    return ""


def _about_brought_files(repository: Repository, source: Repository | None) -> list[str]:
    warnings = []
    if ignored := repository.ignored_paths():
        warnings.append(
            f"Git tracks {_listed(ignored)}, which can come from anyone, so Outrider ignores that and keeps its own in "
            f"{private_folder(repository.primary)}. If it is yours, `git rm -r --cached` brings it back into use."
        )
    if prompts := untrusted_prompts(repository, source):
        names = _listed([os.path.relpath(path, repository.primary) for path in prompts])
        warnings.append(f"These prompts are ignored until you have read them and run `outrider trust`: {names}.")
    return warnings


def _listed(names: list[str]) -> str:
    return shorten(", ".join(names), 400)


def _overlaid(below: Table, above: Table, key: str = "") -> Table:
    """Key by key; but a choice of explorers, or an agent's program or server, replaces all of what is below it."""
    if key == ".explore.agents" or (
        key.startswith((".agents.", ".researchers.")) and above.keys() & {"command", "url"}
    ):
        return above
    return below | {
        name: _overlaid(below.get(name, {}), value, f"{key}.{name}") if isinstance(value, dict) else value
        for name, value in above.items()
    }
