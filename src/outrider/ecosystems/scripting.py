"""Scripts of Outrider's that the project's own interpreter runs, and what they report."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

_RECORD = re.compile(r'(?m)^\{"outrider":.*')


def script(name: str) -> str:
    """Its text as one word for the shell, since a confined program can't read Outrider's files."""
    return shlex.quote((Path(__file__).with_name("scripts") / f"{name}.txt").read_text("utf-8"))


def reported_in(output: str) -> Iterator[dict[str, Any]]:
    """Each record is a line of JSON whose key `outrider` has its kind. The project's code prints in between."""
    for line in _RECORD.findall(output):
        with suppress(ValueError):
            yield json.loads(line)
