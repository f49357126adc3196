"""Reading JSON that has comments and trailing commas."""

import json
import re
from typing import Any

from outrider.base.patterns import lazy

_STRING = r'("(?:[^"\\]|\\.)*+")'
_COMMENT = lazy(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = lazy(rf"{_STRING}|,(?=\s*[}}\]])")


def parse_jsonc(text: str) -> Any:
    return json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))
