"""A test command that is one call of one program. Only such a one is sure to stay the same with more options."""

import re
import shlex
from contextlib import suppress

_MORE_THAN_WORDS = re.compile(r"[;&|<>()`$#*?~\n]")


def words_of_lone_call(command: str) -> list[str]:
    """It is empty for any other command."""
    with suppress(ValueError):
        return [] if _MORE_THAN_WORDS.search(command) else shlex.split(command)
    return []
