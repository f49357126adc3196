"""The text of a fetched page, if it may be used."""

import warnings

from outrider.base.text import decode
from outrider.researchers.internet.fetching import Fetched, NotFetched
from outrider.researchers.internet.instructions import instructions_in
from outrider.researchers.internet.text import plain


class Instructing(NotFetched):
    """The message is the kind of attempt, and holds nothing of the page."""


def text_of(page: Fetched) -> str:
    """Its main text, a paragraph on each line. Raises NotFetched if there is none, or none that may be used."""
    with warnings.catch_warnings(action="ignore"):  # of proxies, which only its own downloader would use
        import trafilatura

    if page.content_type not in ("text/html", "application/xhtml+xml", "text/plain", "text/markdown"):
        raise NotFetched("it is not a page of text")
    is_html = "html" in page.content_type
    guess = trafilatura.utils.decode_file if is_html else decode
    source = page.body.decode(page.charset, "replace") if page.charset else guess(page.body)
    text = (trafilatura.extract(source, include_comments=False, favor_recall=True) or "") if is_html else source
    if kind := instructions_in(source) or instructions_in(text):
        raise Instructing(kind)
    if not (text := "\n".join(filter(None, map(plain, text.split("\n"))))):
        raise NotFetched("it has no text")
    return text
