"""Where notices go, by the config as it is now."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from outrider.base.config import load_config, users_settings, webhook_address
from outrider.base.config.settings import NotifySettings
from outrider.base.errors import OutriderError
from outrider.base.repository import Repository
from outrider.loop.notices.programs import Command, Desktop
from outrider.loop.notices.records import Channel, Notice, Undelivered


class Channels(NamedTuple):
    settings: NotifySettings
    wanted: list[Channel]
    usual: list[Channel]  # tried though no one asked for them, so their failure is no news

    def problem_with(self, channel: Channel, notice: Notice) -> str:
        """Sends it. "" if it was delivered."""
        try:
            if obstacle := channel.obstacle():
                return obstacle
            channel.send(notice, self.settings.timeout_sec)
        except Undelivered as why:
            return str(why)
        except OSError as error:
            return f"it could not be started ({error.strerror})"
        return ""


def channels_for(folder: Path | None, internet: bool) -> Channels:
    """Without a folder, only the user's config counts."""
    settings, command_folder = _settings_for(folder)
    wanted: list[Channel] = [Desktop()] if settings.desktop else []
    if settings.command:
        wanted.append(Command(settings.command, command_folder))
    if settings.webhook or settings.webhook_env:
        from outrider.loop.notices.webhook import Webhook  # httpx is slow to import

        wanted.append(Webhook(webhook_address(settings), settings.webhook_env, internet))
    return Channels(settings, wanted, [Desktop()] if settings.desktop is None else [])


def _settings_for(folder: Path | None) -> tuple[NotifySettings, Path]:
    """A broken config is itself worth a notice, so what can be read of the two is used.

    The user's own command runs at home, where a relative path can't lead to a stranger's script.
    """
    with suppress(OutriderError):
        if folder:
            config = load_config(repository := Repository.at(folder))
            is_its_own = config.is_trusted and "command" in config.guarded.get("notify", {})
            return config.settings.notify, repository.primary if is_its_own else Path.home()
    with suppress(OutriderError):
        return users_settings(lambda warning: None).notify, Path.home()
    return NotifySettings(), Path.home()
