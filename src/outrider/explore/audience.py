"""Who the report is for. A missing or unreadable profile is ignored."""

import json
from contextlib import suppress
from pathlib import Path

from outrider.agents.providers.table import CLIS
from outrider.base.text import decode, shorten

_KEYS = ("role", "experience_level", "domain_knowledge", "communication_style")


def audience(configured: object) -> dict[str, str]:
    """`configured` is the user's `[profile]`."""
    profile = configured if configured and isinstance(configured, dict) else _kept_by_a_cli()
    given = {str(key).lower(): value for key, value in profile.items()} if isinstance(profile, dict) else {}
    texts = {key: ", ".join(map(str, value)) if isinstance(value, list) else value for key, value in given.items()}
    return {key: shorten(texts[key], 200) for key in _KEYS if isinstance(texts.get(key), str) and texts[key].strip()}


def _kept_by_a_cli() -> object:
    for cli in CLIS.values():
        if cli.audience_file:
            with suppress(OSError, ValueError, RecursionError):
                return json.loads(decode((Path.home() / cli.audience_file).read_bytes()))
    return None


def is_newcomer(profile: dict[str, str]) -> bool:
    said = f"{profile.get('experience_level')} {profile.get('communication_style')}".lower()
    return any(word in said for word in ("beginner", "junior", "novice", "new", "detail", "explain"))
