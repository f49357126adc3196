"""Looking for a word in the files that are not indexed, so that a miss can say where else it stands."""

import re
from collections.abc import Mapping
from pathlib import Path

from outrider.base.text import as_utf8
from outrider.index.files import LeftOut, Reason, has_private_key, read_bytes

_MOST_NAMED = 10
_MOST_FILES = 2000
_MOST_BYTES = 64 * 1024 * 1024
_MOST_OF_ONE_FILE = 16 * 1024 * 1024
_SHORTEST = 3
_OPEN = (Reason.TOO_LARGE, Reason.MINIFIED, Reason.SOURCE_MAP, Reason.BROKEN_NOTEBOOK)

# A quoted value is matched whole, so that none of its lines passes for a setting. A line of Base64 may end with `=`,
# which is why a name needs a value after it.
_SETTING = re.compile(
    rb"""^[ \t]*(?:export[ \t]+)?([A-Za-z_]\w*)[ \t]*=[ \t]*"""
    rb"""(?:"(?:[^"\\]|\\.)*+"?|'[^']*+'?|`[^`]*+`?|[^\s=](?:[^\n\\]|\\\r?.)*+)""",
    re.MULTILINE | re.DOTALL,
)
_ENV_FILE = re.compile(r"(^|/)\.env([._-][^/]*)?$|\.env$", re.IGNORECASE)


def holding(root: Path, left_out: Mapping[str, str], text: str) -> dict[str, str]:
    """Those of the files that have `text` as a whole word or phrase, in any letter case, each with its reason.

    Of a `.env` file only the variables' names count, and other secret files are not read: to say that a file holds a
    guess would give its values away. Binary files are passed over.
    """
    wanted = text.strip().encode(errors="replace").lower()
    if len(wanted) < _SHORTEST:
        return {}
    # The look-behind comes last, so that the search can skip ahead to the literal.
    whole = re.compile(rb"%b(?!\w)(?<!\w%b)" % (re.escape(wanted), re.escape(wanted)))
    readable = [
        path
        for path, reason in left_out.items()
        if reason in _OPEN or (reason == Reason.SECRET and _ENV_FILE.search(path))
    ]
    readable.sort(key=lambda path: left_out[path] != Reason.SECRET)
    found, room = {}, _MOST_BYTES
    for path in readable[:_MOST_FILES]:
        try:
            data = as_utf8(read_bytes(root, path, min(room, _MOST_OF_ONE_FILE)))
        except LeftOut:
            continue
        if left_out[path] == Reason.SECRET:
            is_there = wanted in (name.lower() for name in _SETTING.findall(data))
        else:
            is_there = b"\0" not in data and bool(whole.search(data.lower())) and not has_private_key(data)
        if is_there:
            found[path] = left_out[path]
        room -= len(data)
        if room <= 0 or len(found) == _MOST_NAMED:
            break
    return found
