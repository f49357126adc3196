"""An exploration's progress on standard error: a live table in a terminal, and else a line for each change."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

from outrider.cli.output import notify
from outrider.explore.records import Exploration, Explorer, Synthesis

_COLOURS = {"done": "green", "in_progress": "cyan", "failed": "red", "timeout": "red", "skipped": "yellow"}


@contextmanager
def watching(unsaid: Collection[str] = ()) -> Iterator[Callable[[Exploration], None]]:
    """`unsaid` are notes that the caller shows itself."""
    latest: list[Exploration] = []
    said = set(unsaid)
    with ExitStack() as stack:

        def watch(exploration: Exploration) -> None:
            is_first = not latest
            latest[:] = [exploration]
            if is_first and sys.stderr.isatty():
                _show_table(stack, latest)
            lines = {note: note for note in exploration.notes}
            for key, part in () if sys.stderr.isatty() else _parts(exploration):
                lines[f"{key} {part.status}"] = f"{exploration.id} {key}: {', '.join(filter(None, _cells(part)))}"
            for mark in [mark for mark in lines if mark not in said]:
                said.add(mark)
                notify(lines[mark])

        yield watch


def _show_table(stack: ExitStack, latest: list[Exploration]) -> None:
    from rich.console import Console
    from rich.live import Live
    from rich.table import Table
    from rich.text import Text

    def table() -> Table:
        rows = Table.grid(padding=(0, 2))
        rows.add_row(Text(latest[0].id, "bold"), latest[0].status)
        for key, part in _parts(latest[0]):
            status, *others = _cells(part)
            role = part.role if isinstance(part, Explorer) else part.provider or ""
            rows.add_row(Text(key), Text(status, _COLOURS.get(part.status, "")), *others, Text(role, "dim"))
        return rows

    stack.enter_context(Live(console=Console(stderr=True), get_renderable=table, transient=True, redirect_stdout=False))


def _parts(exploration: Exploration) -> list[tuple[str, Explorer | Synthesis]]:
    parts: list[tuple[str, Explorer | Synthesis]] = [*exploration.explorers.items()]
    parts.append(("synthesis", exploration.claude_synthesis))
    return [(name, part) for name, part in parts if part.status != "pending"]


def _cells(part: Explorer | Synthesis) -> tuple[str, str, str]:
    """Its state, time and tokens."""
    ended = datetime.fromisoformat(part.completed_at) if part.completed_at else datetime.now(UTC)
    seconds = (ended - datetime.fromisoformat(part.started_at)).total_seconds() if part.started_at else 0
    about = "about " if part.tokens.estimated else ""
    tokens = f"{about}{part.tokens.counted:,} tokens" if part.tokens.counted else ""
    return part.status.replace("_", " "), f"{seconds:.0f} s" if seconds >= 0.5 else "", tokens
