"""The gap check: whether what is said to be missing or present is so in the current files."""

import os
import re
from typing import Any, Literal, NamedTuple

import msgspec

from outrider.base.globs import matcher
from outrider.base.secrets import MASK
from outrider.base.text import decode, shorten
from outrider.index.disk_files import Files, Outside

WHOLE_REPOSITORY = "<repo>"


class Objection(NamedTuple):
    reason: str = ""  # "" if there is none
    is_malformed: bool = False


class GapCheck(msgspec.Struct, frozen=True):
    """What must hold of the current files while the gap is open."""

    kind: Literal["absent", "present", "no-file"]
    needle: str = ""
    haystack: str = ""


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
        return [file for file in files.paths if path == "." or file.startswith(f"{path}/")] or [path]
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
