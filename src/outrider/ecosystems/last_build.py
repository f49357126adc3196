"""A note of which files a build was made from, for tools that don't see by themselves what is out of date."""

import shlex
from collections.abc import Iterable

from outrider.base.text import decode
from outrider.ecosystems.junit import report_bytes
from outrider.ecosystems.protocol import TestCall


def noted(call: TestCall, note: str) -> list[str]:
    """`note` is a file in a build folder. Its lines; none if there is no such file."""
    return decode(report_bytes(call.folder / note)).splitlines()


def noting(call: TestCall, note: str, lines: Iterable[str]) -> str:
    """A command that writes them. The tests may have left links there, so only a confined program may write."""
    prepared = call.scratch / note.replace("/", "-")
    prepared.write_text("".join(f"{line}\n" for line in lines), "utf-8", errors="replace")
    return f"mkdir -p {shlex.quote(note.rpartition('/')[0])} && {shlex.join(['cp', str(prepared), note])}"
