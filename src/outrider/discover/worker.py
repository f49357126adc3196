"""Runs one built-in researcher: the inquiry on standard input, and an outside researcher's JSON on standard output."""

import sys
from importlib import import_module

import msgspec

from outrider.discover.inquiry import Inquiry, Skipped


def _answer(name: str) -> object:
    inquiry = msgspec.json.decode(sys.stdin.buffer.read(), type=Inquiry)
    researcher = import_module(f"outrider.discover.researchers.{name.replace('-', '_')}")
    try:
        return {"source": name, "proposals": list(researcher.research(inquiry)), "notes": inquiry.notes}
    except Skipped as reason:
        return {"source": name, "proposals": [], "skipped": str(reason)}


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(_answer(sys.argv[1])))
