"""A secret that is known as one only by the code around it, which a finding may repeat without that code."""

from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from outrider.base.secrets import MASK, masked, secrets_in
from outrider.base.text import decode
from outrider.discover.records import Proposal
from outrider.index.disk_files import Files, Outside
from outrider.index.gaps import GapCheck, haystack_paths

_PROSE_FIELDS = ("title", "evidence", "why", "next_step", "named_consumer", "guard")


def without_cited_secrets(proposal: Proposal, files: Files) -> Proposal:
    secrets: set[str] = set()
    for place in proposal.locations:
        if MASK in place.code:
            secrets |= secrets_in("\n".join(files.lines(place.path)[place.start - 1 : place.end]))
    texts: dict[str, Any] = {name: getattr(proposal, name) for name in _PROSE_FIELDS}
    for secret in sorted(secrets, key=len, reverse=True):
        texts = {name: text.replace(secret, MASK) for name, text in texts.items()}
    with suppress(msgspec.ValidationError):  # the gap filter names a malformed check
        check = msgspec.convert(proposal.gap_check, GapCheck)
        if (safe := with_a_safe_needle(check, files)) != check:
            texts["gap_check"] = msgspec.to_builtins(safe)
    return replace(proposal, **texts)


def with_a_safe_needle(check: GapCheck, files: Files) -> GapCheck:
    """A needle that is part of a secret gives way to its whole line, masked."""
    if check.kind != "present" or not check.needle.strip():
        return check
    with suppress(Outside):
        for path in filter(files.is_file, haystack_paths(check.haystack.strip(), files)):
            if check.needle.encode() in (data := files.data(path)):
                text = decode(data)
                if check.needle in (safe_text := masked(text)):
                    return check
                line_number = text.partition(check.needle)[0].count("\n")
                return replace(check, needle=safe_text.split("\n")[line_number].strip())
    return check
