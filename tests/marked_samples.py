"""Samples for `quality-resilience` that carry their own answers, as a comment `#!rule` or `//!rule` on a line."""

import re
from textwrap import dedent

from researching import findings

_MARK = re.compile(r" +(?:#|//)!([a-z-]+)$", re.MULTILINE)


def expected(files):
    rows = ((path, dedent(source).lstrip("\n").split("\n")) for path, source in files.items())
    marks = ((path, number, _MARK.search(row)) for path, lines in rows for number, row in enumerate(lines, 1))
    return sorted((path, number, mark[1]) for path, number, mark in marks if mark)


def reported(repo, files):
    """The researcher does not see the marks."""
    repo.write({path: _MARK.sub("", each) if isinstance(each, str) else each for path, each in files.items()}).commit()
    found = findings(repo, "quality-resilience")
    assert len({each.title for each in found}) == len(found)
    for check in filter(None, (each.gap_check for each in found)):
        is_there = check["needle"].encode() in (repo.root / check["haystack"]).read_bytes()
        assert is_there == (check["kind"] == "present")
    return sorted((each.locations[0].path, each.locations[0].start, each.rule) for each in found)
