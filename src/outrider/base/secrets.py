"""Masking secrets in text that Outrider writes or sends."""

import re

MASK = "[masked]"

_KNOWN_SECRET = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{0,50}-----|\Z)"
    r"|\b(?:(?:AKIA|ASIA)[0-9A-Z]{16}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}"
    r"|sk-(?=[\w-]{0,40}[0-9A-Z])[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}|AIza[\w-]{30,}|(?:npm|hf)_[A-Za-z0-9]{30,}"
    r"|pypi-AgE[\w-]{30,}|eyJ[\w-]{8,2000}+\.[\w-]{8,}+\.[\w-]{8,})",
    re.DOTALL,
)
_SECRET_NAME = r"(?:secret|token|passw(?:or)?d|passphrase|(?:api|access|private|secret)[_-]?key)"
# What leads up to a secret, then the secret. Unquoted, it needs a digit to be told from a variable or a type.
_INTRODUCED_SECRET = re.compile(
    rf"(?:({_SECRET_NAME}[\"']?\s{{0,3}}(?::=|[:=])\s{{0,3}}[\"'])(?!\[masked\])[^\s\"'{{$<]{{6,}}(?=[\"'])"
    rf"|({_SECRET_NAME}(?:=|: ))(?=[\w+/=!@#%-]{{0,60}}\d)[\w+/=!@#%-]{{6,}}+(?![(\[]|\.\w)"
    r"|(://[^\s:/@]{0,80}:)[^\s@/]{1,200}(?=@)|(\b(?:bearer|basic) )(?=[\w.~+/=-]{0,60}\d)[\w.~+/=-]{16,})",
    re.IGNORECASE,
)


def masked(text: str) -> str:
    """`text` with each secret replaced by MASK. Lines keep their numbers."""
    text = _KNOWN_SECRET.sub(lambda match: MASK + "\n" * match[0].count("\n"), text)
    return _INTRODUCED_SECRET.sub(lambda match: match[match.lastindex or 0] + MASK, text)
