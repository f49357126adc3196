"""Keeping the user's paths and secrets out of proposals."""

import re
from pathlib import Path
from typing import Any

from outrider.base.text import well_formed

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


class Cleaner:
    def __init__(self, root: Path) -> None:
        def whole(*folders: str) -> str:
            return rf"(?<![\w.~-])(?<![\w.~-]/)(?:{'|'.join(folders)})"

        own = [re.escape(str(each)) for each in (Path.home(), Path.home().resolve()) if each != Path("/")]
        self._inside = re.compile(whole(re.escape(str(root))) + r"(?:/|(?![\w.-])())")
        self._home = re.compile(whole(*own, r"(?:/home/|/Users/|[A-Z]:\\Users\\)[\w.-]+(?=[/\\])") + r"(?![\w-]|\.\w)")

    def text(self, text: str) -> str:
        text = _KNOWN_SECRET.sub(_masked, well_formed(text))
        text = _INTRODUCED_SECRET.sub(lambda match: match[match.lastindex or 0] + MASK, text)
        return self._home.sub("~", self._inside.sub(lambda match: "" if match[1] is None else ".", text))

    def value(self, value: Any) -> Any:
        """Every string in a JSON value."""
        if isinstance(value, dict):
            return {self.text(key): self.value(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.value(each) for each in value]
        return self.text(value) if isinstance(value, str) else value


def _masked(secret: re.Match[str]) -> str:
    return MASK + "\n" * secret[0].count("\n")  # lines keep their numbers
