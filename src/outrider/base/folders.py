"""Where Outrider keeps a user's files."""

import os
from pathlib import Path


def _folder(kind: str, below_home: str) -> Path:
    if home := os.environ.get("OUTRIDER_HOME"):
        return Path(home).expanduser().absolute() / below_home
    import platformdirs

    return Path(getattr(platformdirs, f"user_{kind}_dir")("outrider"))


def cache_folder() -> Path:
    return _folder("cache", "cache")


def state_folder() -> Path:
    return _folder("state", "state")


def fleet_folder() -> Path:
    return state_folder() / "fleet"


def queue_folder() -> Path:
    """A fleet's queue on one machine."""
    return fleet_folder() / "queue"


def user_config_file() -> Path:
    return _folder("config", "") / "config.toml"


def schedule_secrets_file() -> Path:
    """The variables that a systemd unit may not hold itself."""
    return _folder("config", "") / "schedule.env"
