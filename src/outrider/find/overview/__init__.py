"""The overview: one paragraph on how the topic works, in which every statement is a fact from the code."""

from outrider.base.secrets import masked
from outrider.find.core import Search
from outrider.find.overview.paragraph import Paragraph
from outrider.find.overview.values import settings_read_in
from outrider.find.surroundings import Surroundings

__all__ = ["settings_read_in", "write_overview"]


def write_overview(search: Search, grown: Surroundings, subject: str = "The closest code") -> str:
    """`subject` names the core in the first sentence."""
    if grown.is_a_map:
        from outrider.find.architecture import map_of
        from outrider.find.architecture.paragraph import describe

        return describe(search.index, map_of(search.index, grown.scope), grown.additional)
    return masked(Paragraph(search, grown).write(subject))  # a value is known as a secret by the name before it
