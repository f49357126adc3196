"""The reports that Outrider's hooks write inside a runner: a case on each line, as JSON."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from outrider.ecosystems.junit import report_bytes
from outrider.ecosystems.records import Case

NEVER_STARTED = "What runs before this test failed."  # a hook begins the message of such a test so


def cases_in(path: Path) -> Iterator[Case]:
    for line in report_bytes(path).splitlines():
        with suppress(msgspec.DecodeError, UnicodeError):
            yield msgspec.json.decode(line, type=Case)
