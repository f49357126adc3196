"""`outrider index`."""

from pathlib import Path

import click

from outrider.cli.options import folder_option, json_option
from outrider.cli.output import print_json, print_lines, progress_bar


@click.command()
@click.option("--rebuild", is_flag=True, help="Throw the index away and build it again.")
@click.option("--stats", "show_stats", is_flag=True, help="List the languages, and the files left out with the reason.")
@folder_option
@json_option
def index(rebuild: bool, show_stats: bool, folder: Path, as_json: bool) -> None:
    """Bring the index up to date. Every query does so too."""
    from outrider.index.stats import index_stats
    from outrider.index.store import read_index

    with progress_bar() as progress:
        stats = read_index(folder, index_stats, progress, rebuild)
    if as_json:
        print_json(stats)
        return
    lines = [
        f"{stats.root}: {stats.files:,} files and {stats.commits:,} commits indexed, {len(stats.left_out):,} left out"
    ]
    if show_stats:
        lines += [f"Index: {stats.index_folder} ({stats.bytes / 1e6:.1f} MB)", "", "Files by language:"]
        lines += [f"  {language}: {count:,}" for language, count in stats.languages.items()]
        if stats.left_out:
            lines += ["", "Left out:", *(f"  {file.path}: {file.reason}" for file in stats.left_out)]
    print_lines(lines)
