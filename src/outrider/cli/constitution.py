"""`outrider constitution`."""

import sys
from pathlib import Path

import click

from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.cli.options import folder_option, json_option
from outrider.cli.output import notify, print_json, print_lines


@click.group()
def constitution() -> None:
    """The rules that a proposal must meet."""


@constitution.command("show")
@folder_option
@json_option
def show_constitution(folder: Path, as_json: bool) -> None:
    """Print the one in force."""
    from outrider.base.config.prompt_files import constitutions, untrusted_prompts
    from outrider.discover.filters.constitution import constitution_file, constitution_text

    repository = Repository.at(folder)
    for path in set(constitutions(repository)).intersection(untrusted_prompts(repository)):
        notify(f"{path} is ignored until you have read it and run `outrider trust`.")
    if as_json:
        print_json({"path": str(constitution_file(repository)), "text": constitution_text(repository)})
    else:
        print_lines(constitution_text(repository).rstrip().split("\n"))


@constitution.command()
@folder_option
@json_option
def init(folder: Path, as_json: bool) -> None:
    """Write .outrider/explore-constitution.md, to be edited."""
    from outrider.discover.filters.constitution import write_constitution

    path, is_new = write_constitution(Repository.at(folder))
    if as_json:
        print_json({"path": str(path), "written": is_new})
    else:
        print_lines([f"Wrote {path}" if is_new else f"{path} exists already, and was left as it is."])


@constitution.command("filter")
@click.argument("file", type=click.Path(path_type=Path), default="-")
@folder_option
@json_option
def filter_proposals(file: Path, folder: Path, as_json: bool) -> None:
    """Apply the fixed rules to the proposals in FILE or on standard input, and print those that pass, as JSON."""
    from outrider.base.cleaning import Cleaner
    from outrider.discover.filters.constitution import fixed_objection
    from outrider.discover.tuning import Tuning
    from outrider.discover.wire import read_answer, read_json
    from outrider.researchers.table import RESEARCHERS

    if str(file) == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise UsageError("There are no proposals to filter: name a file, or pipe them in.")
    given, least = read_json(file), Tuning.from_environment().min_confidence
    items = given.get("proposals") if isinstance(given, dict) else given
    if not isinstance(items, list):
        raise UsageError('The input must be a list of proposals, or an object with such a list as "proposals".')
    cleaner, kept = Cleaner(folder.resolve()), []
    for number, item in enumerate(items, 1):
        valid, invalid = read_answer({"proposals": [item]}, "unknown", cleaner, RESEARCHERS)
        if reason := fixed_objection(valid[0], least) if valid else invalid[0].reason:
            notify(f"Dropped proposal {number}: {reason}")
        else:
            kept.append(cleaner.value(item))
    print_json(given | {"proposals": kept} if isinstance(given, dict) else kept)
