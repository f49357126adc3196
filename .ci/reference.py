"""Write docs/reference.md from the commands, the settings and the records. A test fails while it is out of date.

uv run .ci/reference.py
"""

import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import get_args, get_origin

import click
import json_keys
import msgspec

from outrider.base.config.settings import Servers, Settings
from outrider.cli.group import outrider

PAGE = Path(__file__).parents[1] / "docs/reference.md"
HEAD = """<!-- Written by .ci/reference.py: change the code, and run that. -->
# Reference

Every [command](#commands), [config key](#config) and [JSON key](#json). `-h` after a command prints its options too.

## Commands
"""
CONFIG_HEAD = """
## Config

[Config](config.md) says where the files are, and which keys need your trust.

| Key | Default | Meaning |
|---|---|---|"""


def page() -> str:
    context = click.Context(outrider, info_name="outrider")
    contents = " · ".join(f"[{name}](#outrider-{name})" for name in outrider.list_commands(context))
    lines = [HEAD, contents, *commands(context), CONFIG_HEAD, *keys(Settings, ""), *json_keys.section(row)]
    return "\n".join(lines) + "\n"


def commands(parent: click.Context) -> Iterator[str]:
    group = parent.command
    for name in group.list_commands(parent) if isinstance(group, click.Group) else ():
        command = group.get_command(parent, name)
        context = click.Context(command, parent, info_name=name)
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield f"\n### {context.command_path}\n\n`{usage}`\n\n{inspect.cleandoc(command.help).replace(chr(8), '')}"
        flagged = [each for each in command.params if isinstance(each, click.Option)]
        if options := [record for each in flagged if (record := each.get_help_record(context))]:
            yield "\n| Option | Meaning |\n|---|---|"
            yield from (row(f"`{flags}`", meaning) for flags, meaning in options)
        yield from commands(context)


def keys(table: type, prefix: str) -> Iterator[str]:
    meanings = {name: text for text, name in re.findall(r"#: (.*)\n +(\w+):", inspect.getsource(table))}
    for field in msgspec.structs.fields(table):
        if get_origin(field.type) is dict:
            yield from keys(get_args(field.type)[1], f"{prefix}{field.name}.NAME.")
        elif isinstance(field.default, msgspec.Struct):
            yield from keys(field.type, f"{prefix}{field.name}.")
        else:
            is_unset = not field.default and field.default is not False
            default = "the public one" if table is Servers else "" if is_unset else f"`{json.dumps(field.default)}`"
            key = "agents.use" if field.name == "use" else prefix + field.name
            yield row(f"`{key}`", default, meanings[field.name])


def row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
