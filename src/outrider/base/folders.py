"""Where Outrider keeps a user's files."""

import os
from pathlib import Path


def cache_folder() -> Path:
    if home := os.environ.get("OUTRIDER_HOME"):
        return Path(home).expanduser().absolute() / "cache"
    import platformdirs

    return platformdirs.user_cache_path("outrider")
