"""One sighting of something that may be a trend."""

from typing import NamedTuple


class Signal(NamedTuple):
    source: str
    kind: str
    summary: str
    item: str  # what was seen; seeing it again counts for nothing
    evidence_ref: str
    excerpt: str = ""
    key: str = ""  # if it is exact; else signals with much the same words are one trend
    alias: str = ""  # another name for the item
