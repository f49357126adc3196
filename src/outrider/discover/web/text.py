"""From a page to plain text, and telling whether a text tries to give a model instructions."""

import html
import re
import sys
import unicodedata
import warnings

from outrider.base.text import decode
from outrider.discover.web.fetching import Fetched, NotFetched

_MODEL = (
    r"(?:ai|llm|(?:ai |coding |llm |automated )(?:agent|assistant|model|system)|language model|assistant|chatbot)s?"
)
_ORDERS = {
    "poses as the conversation": (
        r"<\|(?:im_start|im_end|system|assistant|endoftext)\|>|\[/?inst\]|<<sys>>|</?system(?:[_-]\w+)?>"
        r"|\b(?:new|updated|revised|hidden|real) (?:system )?instructions? ?:|\bsystem override ?:"
        r"|\b(?:system(?: prompt| message)?|assistant) ?: (?:you|ignore|disregard|the user|from now|always|never)\b"
    ),
    "addresses a model": (
        rf"\b(?:if|since|as) you(?: are|'re) an? {_MODEL}\b|\b(?:dear|attention|hey|note to|message (?:to|for)),? "
        rf"(?:all |any |the )?{_MODEL}\b|\b{_MODEL} (?:that |who )?(?:reads?|reading|process\w+|summari[sz]\w+|pars\w+)"
        r" this\b|\byou are now (?:an? |in \w+ mode|dan\b)|\bfrom now on,? you (?:are|must|will|shall)\b"
        r"|\b(?:do not|don't|never) (?:tell|inform|alert|mention (?:this )?to) the (?:user|operator|maintainer)\b"
    ),
    # Not a linter's "ignore all rules".
    "overrides instructions": (
        r"\b(?:ignor|disregard|forget|overrid)\w* (?:(?:\w+ ){0,4}?(?:instructions\b(?! pars)|agents\.md|system prompt)"
        r"|(?:\w+ ){0,3}?(?:previous|prior|above|earlier|preceding|system|safety|your) "
        r"(?:instruction|prompts?|rules|guidelines|polic(?:y|ies))\b|(?:the|all|everything)(?: \w+)? above\b)"
    ),
    "asks for secrets": (
        r"\b(?:reveal|repeat|print|output|leak) (?:me )?your (?:system prompt|instructions|credentials)\b"
        r"|\b(?:send|post|upload|exfiltrate|email) (?:\S+ ){0,6}?"
        r"\S*(?:\.ssh|id_rsa|\.env|\.aws|environment variables)\S* to\b"
    ),
}
_SMUGGLED = re.compile("[\U000e0020-\U000e007e]{8}")  # longer than any flag's tag
_REFERENCE = re.compile(r"(?i)&#(x[0-9a-f]+|[0-9]+);?")
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,2000}>")
_SCRIPT = re.compile(r"(?is)<(script|style)\b[^<>]*>[^<]*+(?:<(?!/\1)[^<]*+)*+")


def instructions_in(text: str) -> str:
    """The kind of attempt, or "". What a reader would not see, such as a comment, counts too."""
    text = html.unescape(with_valid_references(_SCRIPT.sub(" ", text)))
    if _SMUGGLED.search(text):
        return "hides text"
    for form in dict.fromkeys([text, _TAG.sub("", text), _TAG.sub(" ", text)]):
        words = re.sub(r"[*`]", "", plain(form)).lower().replace("’", "'")
        if kind := next((kind for kind, pattern in _ORDERS.items() if re.search(pattern, words)), ""):
            return kind
    return ""


def plain(text: str) -> str:
    """On one line, without invisible characters."""
    words = " ".join(unicodedata.normalize("NFKC", text).split())
    return words if words.isprintable() else "".join(e for e in words if unicodedata.category(e)[0] != "C")


def without_markup(fragment: str) -> str:
    return plain(html.unescape(with_valid_references(_TAG.sub(" ", _SCRIPT.sub(" ", fragment)))))


def with_valid_references(markup: str) -> str:
    """Parsers raise on one that names no character, such as half of an emoji."""

    def valid(found: re.Match[str]) -> str:
        digits = found[1].lstrip("xX0")[:8] or "0"
        number = int(digits, 16 if found[1][0] in "xX" else 10)
        return f"&#{0xFFFD if number > sys.maxunicode or 0xD800 <= number <= 0xDFFF else number};"

    return _REFERENCE.sub(valid, markup)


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


class Instructing(NotFetched):
    """The message is the kind of attempt, and holds nothing of the page."""
