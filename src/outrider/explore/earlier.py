"""What a later step takes from an earlier report."""

from outrider.agents.records import BYTES_IN_A_TOKEN
from outrider.base.text import first_bytes
from outrider.explore.markdown import plain, section

_SUMMARY_TOKENS = 500
# The last is the heading in the reports of the tool that Outrider replaces.
_SUMMARY_TITLE = "summary for follow.?up|follow.?up summary|후속 탐색용 요약"


def follow_up_summary(report: str | None) -> str:
    """At most 500 tokens; "" if the report has none."""
    summary = plain(section(report or "", _SUMMARY_TITLE) or "")
    room = _SUMMARY_TOKENS * BYTES_IN_A_TOKEN
    if len(summary.encode()) > room:
        summary = first_bytes(summary, room - 3) + "…"
    return "" if summary == "None." else summary
