"""A skill's text. Its last line has a hash of the rest, by which an edit can be told from an older release."""

import hashlib
import re
from pathlib import Path

SKILLS = ("outrider-find", "outrider-explore", "outrider-loop")

_STAMP = re.compile(r"\n<!-- Written by `outrider install`\. .* \[(\w+)\] -->\n")


def rendered(name: str) -> str:
    source = (Path(__file__).parent / "skills" / f"{name}.md").read_text("utf-8")
    return f"{source}\n<!-- Written by `outrider install`. `outrider update` replaces it. [{_hash(source)}] -->\n"


def is_stamped(text: str) -> bool:
    return bool(_STAMP.search(text))


def is_edited(text: str) -> bool:
    stamp = _STAMP.search(text)
    return not stamp or stamp[1] != _hash(_STAMP.sub("", text, 1))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
