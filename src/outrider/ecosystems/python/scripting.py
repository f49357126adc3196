"""Scripts of Outrider's that the project's own Python runs, and what they report."""

import json
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any


def script(name: str) -> str:
    """Its text as one word for the shell, since a confined program can't read Outrider's files."""
    return shlex.quote((Path(__file__).with_name("scripts") / f"{name}.py.txt").read_text("utf-8"))


def reported_in(output: str) -> Iterator[dict[str, Any]]:
    """Each record is a line of JSON whose key `outrider` has its kind. The project's code prints in between."""
    for line in output.split("\n"):
        if line.startswith('{"outrider": '):
            with suppress(ValueError):
                yield json.loads(line)
