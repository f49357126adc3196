"""`--help`."""

import re

import click
import pytest

from outrider.cli.group import outrider

CONTEXT = click.Context(outrider)
NAMES = outrider.list_commands(CONTEXT)
GROUPS = [name for name in NAMES if isinstance(outrider.get_command(CONTEXT, name), click.Group)]


@pytest.mark.parametrize("columns", [80, 200])
def test_each_command_has_one_whole_line_under_its_job(repo, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    text = repo.run("--help").stdout
    _usage, _purpose, _options, *jobs = (section.splitlines() for section in text.split("\n\n"))
    assert [heading for heading, *_ in jobs][:3] == ["Read the code:", "Find work:", "Fix it:"]
    lines = [line for _, *own in jobs for line in own]
    assert [line.split()[0] for line in lines] == NAMES
    assert NAMES[0] == "find"
    assert [line for line in lines if not re.search(r"[^.]\.$", line)] == []
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("name", GROUPS)
def test_no_subcommands_line_is_cut_off(repo, monkeypatch, name):
    monkeypatch.setenv("COLUMNS", "80")
    listed = repo.run(name, "--help").stdout.partition("Commands:\n")[2]
    assert listed
    assert "..." not in listed
