"""JUnit XML, which many runners can write. A report that is missing or damaged gives no cases."""

from contextlib import suppress
from pathlib import Path

from junitparser import JUnitXml, JUnitXmlError, Skipped

from outrider.ecosystems.records import Case, Outcome

DAMAGED = (OSError, ValueError, SyntaxError, LookupError, TypeError, AttributeError, RecursionError, JUnitXmlError)

_LARGEST_REPORT = 256 * 1024 * 1024


def junit_cases(path: Path) -> list[Case]:
    with suppress(*DAMAGED):
        found = []
        for case in (case for suite in JUnitXml.fromstring(report_bytes(path)) for case in suite):
            faults = [result for result in case.result if not isinstance(result, Skipped)]
            message = "\n".join(f"{fault.message or ''}\n{fault.text or ''}".strip() for fault in faults)
            if message.startswith("collection failure"):
                found.append(Case(".".join(filter(None, [case.classname, case.name])), "broken", message))
            else:
                outcome: Outcome = "failed" if faults else "skipped" if case.result else "passed"
                found.append(Case(f"{case.classname or ''}::{case.name}", outcome, message, case.time or 0))
        return found
    return []


def is_whole_junit(path: Path) -> bool:
    with suppress(OSError):
        return report_bytes(path).rstrip().endswith(b"</testsuites>")
    return False


def report_bytes(path: Path) -> bytes:
    """The tests could write there, so it may be a link or a pipe."""
    if path.is_symlink() or not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(_LARGEST_REPORT)
