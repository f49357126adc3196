"""The settings of a cycle that come from the environment."""

import os
import re
from typing import NamedTuple

from outrider.base.confinement import DATABASE_LOGIN
from outrider.base.errors import UsageError
from outrider.base.text import shorten
from outrider.discover.order import names_in

PREFIXES = ("OUTRIDER_", "AUTOSPEC_EXPLORE_")


class Tuning(NamedTuple):
    """Each is the variable of its name in capitals, after either prefix."""

    gap_claiming_sources: frozenset[str] | None  # None leaves it to what each researcher declares
    saturation_fraction: float
    min_confidence: float
    verify_cmd: str
    verify_verdicts: str
    autonomous: bool
    # These are checked and handed to commands with the rest. The researchers that need them read them for themselves.
    style_proof_cmd: str
    trend_min_recurrence: int

    @classmethod
    def from_environment(cls) -> "Tuning":
        is_claiming_set = any(f"{prefix}GAP_CLAIMING_SOURCES" in os.environ for prefix in PREFIXES)
        return cls(
            frozenset(names_in(setting("GAP_CLAIMING_SOURCES"))) if is_claiming_set else None,
            _fraction("SATURATION_FRACTION", 0.4),
            _fraction("MIN_CONFIDENCE", 0.3),
            setting("VERIFY_CMD"),
            setting("VERIFY_VERDICTS"),
            setting("AUTONOMOUS").lower() not in ("", "0", "false", "no", "off"),
            setting("STYLE_PROOF_CMD"),
            least_recurrence(),
        )


def setting(name: str) -> str:
    given = [os.environ[prefix + name].strip() for prefix in PREFIXES if prefix + name in os.environ]
    return next(filter(None, given), "")


def for_commands(**settings: str) -> dict[str, str]:
    """These settings and those that the user made, as variables in both spellings."""
    made = {name.upper(): setting(name.upper()) for name in Tuning._fields if setting(name.upper())}
    return {prefix + name: value for prefix in PREFIXES for name, value in (made | settings).items()}


def users_environment() -> dict[str, str]:
    """For a program that does Outrider's own work, with the user's rights."""
    return {name: value for name, value in os.environ.items() if name not in DATABASE_LOGIN}


def least_recurrence() -> int:
    typed = setting("TREND_MIN_RECURRENCE") or os.environ.get("AUTOSPEC_TREND_MIN_RECURRENCE", "").strip() or "2"
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", typed):
        raise UsageError(f"OUTRIDER_TREND_MIN_RECURRENCE must be a whole number from 1 up, not {shorten(typed, 40)!r}.")
    return int(typed)


def _fraction(name: str, default: float) -> float:
    try:
        if 0 <= (value := float(setting(name) or default)) <= 1:
            return value
    except ValueError:
        pass
    raise UsageError(f"OUTRIDER_{name} must be a number from 0 to 1, not {shorten(setting(name), 40)!r}.")
