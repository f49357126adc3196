"""What comments and documentation say, as plain sentences."""

import re
from itertools import takewhile

from outrider.base.patterns import lazy
from outrider.base.secrets import masked
from outrider.base.text import shorten
from outrider.index.facts import Definition

_LONGEST = 3000  # characters that are read
_MARKERS = lazy(r"^\s*(?:/{2,}!?|/\*+!?|\*+/?|#+:?|--+)|\*+/\s*$")
_MARKUP = lazy(r"</?(?:summary|remarks|para|p|code|b|i|em|br)\b[^<>]*>|\{@\w+ |:\w+:(?=`)")
# Tags, lists of parameters, examples, and directives to tools.
_END_OF_PROSE = lazy(
    r"[@\\:\[]\w|<\w|(?:- )?\w+:$|- (?:Parameter|Returns|Throws)"
    r"|>>>|```|\.\. |---|go:\w|[\w-]*(?:lint|ignore|noqa)[\w-]*(?::|$| [\w@-]+/)"
)
# Code, a reminder, one word, a link or a table.
_NO_PROSE = lazy(r"[;{}(,]$|^(?:TODO|FIXME|XXX)|^[!-~]*$|^[\w.]+(?: = |\()|https?://|(?:->.*){3}")
_SENTENCE_END = lazy(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\d\.)(?<=[.!?。])\s+|\n")
_DOCSTRING = lazy(r':[ \t]*\n\s*[rR]?("{3}|\'{3})(.*?)(?:\1|\Z)', re.DOTALL)


def said_in(comment: str, width: int) -> str:
    """As many of its first sentences as fit in `width` characters."""
    lines = [_MARKUP.sub("", _MARKERS.sub("", line)).strip() for line in comment[:_LONGEST].split("\n")]
    text = ""
    for line in takewhile(lambda line: not _END_OF_PROSE.match(line), lines):
        # Comments often end a sentence with the line, and no full stop.
        is_new = not line or (re.match(r"[A-Z][a-z]+ [a-z]", line) and not text.endswith(","))
        text += ("\n" if is_new else " ") + line
    sentences = [sentence.strip().rstrip(".:") for sentence in _SENTENCE_END.split(text) if re.search(r"\w", sentence)]
    said = ""
    for sentence in takewhile(lambda sentence: not _NO_PROSE.search(sentence), sentences):
        if said and len(said) + len(sentence) > width:
            break
        said += f"{'. ' if said else ''}{sentence}"
    return shorten(said.replace("``", "`"), max(width, 200))


def documentation(definition: Definition) -> str:
    """Its first sentence, without the name with which that begins in Go. A reminder documents nothing."""
    sentence = definition.doc.rstrip(".").removeprefix(f"{definition.name} ").replace("``", "`")
    return "" if sentence.startswith(("TODO", "FIXME")) else sentence


def longer_documentation(definition: Definition, lines: list[str], width: int) -> str:
    """The index keeps only the first sentence, and how a thing works is often in the next."""
    if not documentation(definition):
        return ""
    above = masked("\n".join(lines[definition.start - 1 : definition.line - 1]))
    docstring = _DOCSTRING.search(
        masked("\n".join(lines[definition.line - 1 : min(definition.end, definition.line + 40)]))
    )
    comments = "\n".join(line for line in above.split("\n") if _MARKERS.match(line) and "#[" not in line)
    said = said_in(docstring[2] if docstring else comments, width).removeprefix(f"{definition.name} ")
    return said if said.startswith(documentation(definition)[:20]) else documentation(definition)
