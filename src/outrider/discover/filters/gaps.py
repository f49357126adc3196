"""The gap check: whether what a proposal says is missing or present is so in the current files."""

import os
import re
from collections.abc import Collection
from typing import Any, NamedTuple

import msgspec

from outrider.base.globs import matcher
from outrider.base.secrets import MASK
from outrider.base.text import decode, shorten
from outrider.discover.files import Files, Outside
from outrider.discover.records import GapCheck, Proposal
from outrider.discover.specialists.records import SOURCE_PREFIX

WHOLE_REPOSITORY = "<repo>"


class Objection(NamedTuple):
    reason: str = ""  # "" if there is none
    is_malformed: bool = False


def gap_objection(proposal: Proposal, files: Files, claiming: Collection[str]) -> Objection:
    """Sources in `claiming` must have a check."""
    if proposal.instances:
        return next(
            (found for each in proposal.instances if (found := gap_objection(each, files, claiming)).reason),
            Objection(),
        )
    is_specialist = proposal.source.startswith(SOURCE_PREFIX)
    if is_specialist and not (proposal.evidence.strip() and proposal.named_consumer.strip()):
        return Objection("a specialist must give evidence and name a consumer")
    if proposal.gap_check is not None:
        return checked(proposal.gap_check, files)
    return Objection(f"{proposal.source} must give a gap check" if is_specialist or proposal.source in claiming else "")


def checked(written: Any, files: Files) -> Objection:
    """There is no objection while the gap is open."""
    try:
        check = msgspec.convert(written, GapCheck)
        if not check.haystack.strip() or not (check.needle.strip() or check.kind == "no-file"):
            return Objection("its check lacks a needle or a haystack", True)
        paths = haystack_paths(check.haystack.strip(), files)
    except msgspec.ValidationError as error:
        return Objection(f"its check is malformed: {shorten(str(error), 150)}", True)
    except Outside:
        return Objection("its check's haystack leaves the repository", True)
    needle, haystack = repr(shorten(check.needle, 80)), shorten(check.haystack, 100)
    if check.kind == "no-file":
        return Objection(f"{paths[0]} exists" if paths else "")
    if not (paths := [path for path in paths if files.is_file(path)]):
        return Objection(f"its check's haystack, {haystack}, matches no file", True)
    holder = next((path for path in paths if _has(path, check.needle.replace("\r\n", "\n"), files)), None)
    if check.kind == "absent":
        return Objection(f"{needle} is in {holder}" if holder else "")
    return Objection("" if holder else f"{needle} is not in {haystack}")


def haystack_paths(written: str, files: Files) -> list[str]:
    if written == WHOLE_REPOSITORY:
        return files.paths
    path = files.resolve(written)
    if os.path.isdir(files.root / path):
        return [each for each in files.paths if path == "." or each.startswith(f"{path}/")] or [path]
    if os.path.exists(files.root / path):
        return [path]
    if not re.search(r"[*?\[]", written):
        return []
    return list(filter(matcher(f"/{path}" if "/" in written else path), files.paths))


def _has(path: str, needle: str, files: Files) -> bool:
    data = files.data(path)
    # A needle was cleaned with the rest of its proposal.
    was_cleaned = MASK in needle or "~/" in needle
    return needle.encode() in data or (was_cleaned and needle in files.cleaner.text(decode(data)))
