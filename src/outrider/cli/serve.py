"""`outrider mcp` and `dashboard`."""

from pathlib import Path

import click

from outrider.cli.options import folder_option
from outrider.cli.output import narrate, notify, print_lines
from outrider.cli.signals import interruptible


@click.command()
@click.option("--text", "text_only", is_flag=True, help="For agents: reply in text alone, with no structured content.")
@folder_option
def mcp(folder: Path, text_only: bool) -> None:
    """Serve find, symbol, explore, discover, findings and status to a coding agent, on standard input and output.

    `outrider install` registers it with the agents that you have.
    """
    from outrider.serve.mcp.server import serve

    serve(folder, text_only)


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="On 127.0.0.1; by default 7337, or any if that is taken."
)
@click.option(
    "--export",
    "target",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write one self-contained page (- prints it), and serve nothing.",
)
@folder_option
def dashboard(port: int | None, target: Path | None, folder: Path) -> None:
    """Review the night's changes and findings in a browser, and decide on them there.

    The address that it prints holds a secret, and is another at each start.
    """
    from outrider.serve.dashboard.decisions import Decisions
    from outrider.serve.dashboard.documents import Documents
    from outrider.serve.dashboard.page import export, page
    from outrider.serve.dashboard.server import serve

    if target and port is not None:
        raise click.UsageError("--export can't go with --port: choose one.")
    documents = Documents(folder, notify)
    if target == Path("-"):
        click.echo(page(documents, is_export=True))
    elif target:
        export(documents, target)
        print_lines([f"Wrote {target}"])
    else:
        interruptible()
        serve(
            documents,
            Decisions(folder, narrate),
            port,
            lambda address: click.echo(f"The dashboard is at {address} until you press Ctrl-C."),
        )
