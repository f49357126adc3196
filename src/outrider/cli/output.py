"""Results on standard output; progress and notices on standard error. Secrets are masked in all of them."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from outrider.base.errors import OutriderError, is_full_disk
from outrider.base.secrets import masked, masked_value
from outrider.base.text import printable

_FEW_FILES = 50  # parsed before a progress bar could be seen


class _StandardOutput(io.FileIO):
    """Whoever prints, be it click or rich, a failed write becomes an expected failure."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            raise
        except OSError as error:
            _discard_output()
            raise OutriderError(f"Standard output can't be written ({error.strerror}): send it elsewhere.") from None


class _StandardError(io.TextIOWrapper):
    """Masks what libraries print too: click's complaints about arguments, logs and tracebacks."""

    def write(self, text: str, /) -> int:
        super().write(masked(text) if isinstance(text, str) else text)  # click tells a binary stream by a TypeError
        return len(text)


def prepare_streams() -> None:
    """Python gives None for a stream that is closed. Notices then go nowhere, and printing a result fails."""
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w", errors="replace")  # noqa: SIM115
    elif isinstance(given := sys.stderr, io.TextIOWrapper):
        buffer = io.BufferedWriter(io.FileIO(given.fileno(), "w", closefd=False))
        sys.stderr = _StandardError(buffer, given.encoding, given.errors, line_buffering=True)
    if sys.stdout is None:
        sys.stdout = open(os.open(os.devnull, os.O_RDONLY), "w", closefd=False)  # noqa: SIM115
    if isinstance(given := sys.stdout, io.TextIOWrapper):
        buffer = io.BufferedWriter(_StandardOutput(given.fileno(), "w", closefd=False))
        by_lines = given.line_buffering or given.write_through
        sys.stdout = io.TextIOWrapper(buffer, "utf-8", "replace", line_buffering=by_lines)


def _discard_output() -> None:
    """Python flushes once more at exit, so that must go somewhere."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_json(record: object, *, unmasked: bool = False) -> None:
    import msgspec

    value = msgspec.to_builtins(record)
    sys.stdout.write(msgspec.json.encode(value if unmasked else masked_value(value)).decode() + "\n")


def print_lines(lines: Iterable[str], *, unmasked: bool = False) -> None:
    sys.stdout.write("".join(f"{line}\n" for line in (map(printable, lines) if unmasked else shown(lines))))


def shown(lines: Iterable[str]) -> list[str]:
    """As many lines, fit for a terminal. They are masked together, since a private key spans several."""
    escaped = [printable(line) for line in lines]
    return masked("\n".join(escaped)).split("\n") if escaped else []


def notify(message: str) -> None:
    print(printable(message), file=sys.stderr)


def narrate(message: str) -> None:
    """A night's work must not end with the terminal or pipe that was watching it."""
    with suppress(OSError):
        sys.stderr.write(f"{printable(message)}\n")


@contextmanager
def exit_on_failure() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OutriderError as error:
        notify(f"outrider: {error}")
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # the reader has all that it wants
        _discard_output()
    except OSError as error:
        if not is_full_disk(error):
            raise
        notify(f"outrider: A file can't be written ({error.strerror}): free some space, and run this again.")
        sys.exit(1)


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Gives a function that says, in a terminal, what is under way."""
    if not sys.stderr.isatty():
        yield lambda step: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as status:
        yield lambda step: status.update(Text(step))


@contextmanager
def progress_bar(title: str = "Indexing") -> Iterator[Callable[[int, int], None]]:
    """Gives the callback for indexing. The bar shows only in a terminal, and only when there is much to do."""
    with ExitStack() as stack:
        bar = None

        def advance(done: int, total: int) -> None:
            nonlocal bar
            if total < _FEW_FILES or not sys.stderr.isatty():
                return
            if bar is None:
                from rich.console import Console
                from rich.progress import MofNCompleteColumn, Progress

                columns = (*Progress.get_default_columns(), MofNCompleteColumn())
                bar = stack.enter_context(Progress(*columns, console=Console(stderr=True), transient=True))
                bar.add_task(title)
            bar.update(bar.task_ids[0], completed=done, total=total)

        yield advance
