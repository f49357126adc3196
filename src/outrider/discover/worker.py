"""Runs a built-in researcher or an entry point as a program, which prints an outside researcher's JSON."""

import os
import sys
from contextlib import redirect_stdout
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

import msgspec

from outrider.discover.inquiry import Inquiry, Skipped
from outrider.discover.researchers import ENTRY_POINTS, TRENDS, module_of


def _built_in(name: str) -> object:
    inquiry = msgspec.json.decode(sys.stdin.buffer.read(), type=Inquiry)
    module = import_module(module_of(name))
    try:
        proposals = module.research(inquiry, name) if name in TRENDS else module.research(inquiry)
        found = [msgspec.to_builtins(proposal) | {"extra": None} | proposal.extra for proposal in proposals]
    except Skipped as reason:
        return {"proposals": [], "skipped": str(reason)}
    return {"proposals": [{key: each[key] for key in each if each[key]} for each in found], "notes": inquiry.notes}


def _entry_point(name: str) -> object:
    prompt, internet = os.environ["OUTRIDER_PROMPT"], os.environ["OUTRIDER_NO_INTERNET"] == "0"
    answer = entry_points(group=ENTRY_POINTS)[name].load()(root=Path.cwd(), prompt=prompt, internet=internet)
    return answer if isinstance(answer, dict) else {"proposals": list(answer)}


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        printed = _entry_point(sys.argv[2]) if sys.argv[1] == "--entry-point" else _built_in(sys.argv[1])
    sys.stdout.buffer.write(msgspec.json.encode(printed))
