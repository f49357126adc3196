"""Whether a text tries to give a model instructions."""

import html
import re

from outrider.researchers.internet.text import SCRIPT, TAG, plain, with_valid_references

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


def instructions_in(text: str) -> str:
    """The kind of attempt, or "". What a reader would not see, such as a comment, counts too."""
    text = html.unescape(with_valid_references(SCRIPT.sub(" ", text)))
    if _SMUGGLED.search(text):
        return "hides text"
    for form in dict.fromkeys([text, TAG.sub("", text), TAG.sub(" ", text)]):
        words = re.sub(r"[*`]", "", plain(form)).lower().replace("’", "'")
        if kind := next((kind for kind, pattern in _ORDERS.items() if re.search(pattern, words)), ""):
            return kind
    return ""
