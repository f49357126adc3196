"""Telling a test that ran and failed from one that is itself at fault."""

from outrider.ecosystems.table import ECOSYSTEMS
from outrider.index.roles import role


def has_run(failure: str, may_lack_a_name: bool = False) -> bool:
    if any(ecosystem.never_started(failure) for ecosystem in ECOSYSTEMS):
        return False
    lacking = filter(None, (ecosystem.file_lacking_a_name(failure) for ecosystem in ECOSYSTEMS))
    return may_lack_a_name or not any(role(path) == "test" for path in lacking)
