"""Runs a built-in researcher or an entry point as a program, so that it can hang or crash alone.

It prints the JSON of an outside researcher.
"""

import os
import pickle
import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import msgspec

from outrider.discover.inquiry import Inquiry, Skipped
from outrider.discover.records import Proposal

ENTRY_POINTS = "outrider.researchers"


def answer_of(research: Callable[[Inquiry], Iterable[Proposal | dict[str, Any]]], inquiry: Inquiry) -> dict[str, Any]:
    try:
        proposals = [_as_printed(item) if isinstance(item, Proposal) else item for item in research(inquiry)]
    except Skipped as reason:
        return {"proposals": [], "skipped": str(reason)}
    return {"proposals": proposals, "notes": inquiry.notes}


def _as_printed(proposal: Proposal) -> dict[str, Any]:
    fields = msgspec.json.decode(msgspec.json.encode(proposal))
    extra = fields.pop("extra")
    return {key: value for key, value in (fields | extra).items() if value}


def _entry_point(name: str) -> object:
    prompt, internet = os.environ["OUTRIDER_PROMPT"], os.environ["OUTRIDER_NO_INTERNET"] == "0"
    answer = entry_points(group=ENTRY_POINTS)[name].load()(root=Path.cwd(), prompt=prompt, internet=internet)
    return answer if isinstance(answer, dict) else {"proposals": list(answer)}


def main() -> None:
    """With an entry point's name as its argument, or else with the cycle's function and inquiry on standard input."""
    with redirect_stdout(sys.stderr):
        answer = _entry_point(sys.argv[1]) if sys.argv[1:] else answer_of(*pickle.load(sys.stdin.buffer))
    sys.stdout.buffer.write(msgspec.json.encode(answer))


if __name__ == "__main__":
    main()
