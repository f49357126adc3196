"""How deep and how large a config may be. `tomllib` needs gigabytes for one long dotted key, so this comes first."""

import re

DEEPEST = 16
MOST_ITEMS = 10_000
LONGEST_WORD = 200

# Strings and comments come first, so that what is in them does not count. One that is never closed runs to the end.
_TOKEN = re.compile(
    r'"""(?:[^"\\]++|\\.?|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]++|\\.?)*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*+"
    r"|(?P<word>[\w-]++)"
    r"|(?P<mark>[][{}.,=\n])",
    re.DOTALL,
)


def limit_passed(toml: str) -> str:
    """The first limit that the text is over, in words; "" if there is none."""
    nesting = dots_in_key = items = 0
    for token in _TOKEN.finditer(toml):
        mark = token["mark"]
        if mark == ".":
            dots_in_key += 1
        elif mark:
            dots_in_key = 0
        if mark in ("[", "{"):
            nesting += 1
        elif mark in ("]", "}"):
            nesting = max(0, nesting - 1)
        if mark in (".", ",", "=", "[", "{"):
            items += 1
        if nesting > DEEPEST or dots_in_key >= DEEPEST:
            return f"{DEEPEST} levels of keys, tables or lists"
        if items > MOST_ITEMS:
            return f"{MOST_ITEMS:,} keys and values"
        if len(token["word"] or "") > LONGEST_WORD:
            return f"{LONGEST_WORD} characters for a bare key or a number"
    return ""
