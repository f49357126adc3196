"""What all checks share: one shell command, whose output is read as one stream of plain text."""

import re

MOST_OUTPUT = 256 * 1024 * 1024  # bytes
_COLOUR = re.compile(r"(?:\x1b|#x1B)\[[0-9;]*[A-Za-z]")  # XML has no escape character, so pytest spells it out


def shell_words(command: str) -> list[str]:
    """Errors join the output, so that the lines keep their order."""
    return ["/bin/sh", "-c", f"exec 2>&1\n{command}"]


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)
