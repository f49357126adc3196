"""`outrider index`."""

from pathlib import Path

import click

from outrider.cli.options import folder_option, json_option
from outrider.cli.output import print_json, print_lines, progress_bar


@click.command()
@click.option("--rebuild", is_flag=True, help="Throw the index away and build it again.")
@click.option("--stats", "show_stats", is_flag=True, help="List the languages, and the files left out with the reason.")
@click.option(
    "--meaning",
    "model",
    is_flag=False,
    flag_value="",
    metavar="[MODEL]",
    help="Also make vectors, so that find knows what plain words mean. The first time, this fetches a model of 24 MB; "
    "MODEL is a folder that has one, or another name on the hub.",
)
@click.option("--no-meaning", is_flag=True, help="Remove this repository's vectors, and make no more.")
@folder_option
@json_option
def index(rebuild: bool, show_stats: bool, model: str | None, no_meaning: bool, folder: Path, as_json: bool) -> None:
    """Bring the index up to date. Every query does so too."""
    from msgspec.structs import replace

    from outrider.index.meaning import setup
    from outrider.index.stats import index_stats
    from outrider.index.store import read_index

    if no_meaning and model is not None:
        raise click.UsageError("Give --meaning or --no-meaning, not both.")
    with progress_bar() as progress:
        stats = read_index(folder, index_stats, progress, rebuild)
    if no_meaning:
        setup.forget(folder)
    if model is not None:
        with progress_bar("Making vectors") as progress:
            stats = replace(stats, files_with_vectors=setup.prepare(folder, model, progress))
    if as_json:
        print_json(stats)
        return
    lines = [
        f"{stats.root}: {stats.files:,} files and {stats.commits:,} commits indexed, {len(stats.left_out):,} left out"
    ]
    if stats.files_with_vectors is not None:
        lines.append(f"Source files with vectors: {stats.files_with_vectors:,}. Queries keep them up to date.")
    if show_stats:
        lines += [f"Index: {stats.index_folder} ({stats.bytes / 1e6:.1f} MB)", "", "Files by language:"]
        lines += [f"  {language}: {count:,}" for language, count in stats.languages.items()]
        if stats.left_out:
            lines += ["", "Left out:", *(f"  {file.path}: {file.reason}" for file in stats.left_out)]
    print_lines(lines)
