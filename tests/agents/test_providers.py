"""What the agent CLIs declare of themselves."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from outrider.agents.providers.table import repository_files_pattern
from outrider.base.retry_after import retry_delay

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def is_for_an_agent(path):
    return bool(re.search(rf"(?:^|/)(?:{repository_files_pattern()})$", path, re.IGNORECASE))


@pytest.mark.parametrize(
    "path",
    ["AGENTS.md", "web/CLAUDE.md", "GEMINI.md", ".mcp.json", "opencode.jsonc"]
    + [f".{name}/a/b" for name in ("claude", "codex", "gemini", "opencode")],
)
def test_the_files_that_instruct_a_cli_are_known(path):
    assert is_for_an_agent(path)


@pytest.mark.parametrize("path", ["src/claude.py", "docs/my-agents.md", "codex/a.py", "src/"])
def test_other_files_instruct_no_cli(path):
    assert not is_for_an_agent(path)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("0", 0), ("1.5", 1.5), ("Tue, 01 Jan 2030 00:01:00 GMT", 60), ("Tue, 01 Jan 2030 00:01:00 -0000", 60)],
)
def test_retry_after_holds_seconds_or_a_date(header, seconds):
    assert retry_delay(header, NOW) == timedelta(seconds=seconds)


@pytest.mark.parametrize("header", ["", "soon", "-1", "1e999", "9" * 13, "²"])
def test_an_unreadable_retry_after_names_no_wait(header):
    assert retry_delay(header, NOW) is None
