"""However a run's command ends, the user hears of it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from outrider.cli.output import narrate

if TYPE_CHECKING:
    from outrider.loop.notices.notifier import Notifier


@contextmanager
def noticed(notifier: "Notifier") -> Iterator["Notifier"]:
    """Whoever has pressed Ctrl-C needs no notice."""
    try:
        yield notifier
    except click.Abort:
        raise
    except Exception as error:
        notifier.fail(error)
        raise
    finally:
        notifier.wait()


def noticed_run(command: str, folder: Path, internet: bool) -> AbstractContextManager["Notifier"]:
    """Of one repository."""
    from outrider.loop.notices.notifier import Notifier

    return noticed(Notifier(command, folder, internet, narrate))
