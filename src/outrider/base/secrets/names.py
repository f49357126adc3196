"""Telling a secret by the name that it is given, as in `password = "…"`, `API_KEY=…` or `--token …`."""

import re
from collections.abc import Iterator

from outrider.base.patterns import lazy
from outrider.base.secrets.shapes import Span

_CUES = ("secret", "token", "pass", "pwd", "key", "credential", "auth")
_SHORTEST = 6
_LONGEST_NAME = 60
_EVERYDAY_WORDS = ("pass", "auth", "credential", "credentials")

# These patterns are for text in lower case, which is searched several times as fast as with a flag.
_NAME = (
    r"(?P<name>secret|token|credentials?|passw(?:or)?d|passphrase|pwd(?<![a-z$]pwd)"
    r"|_pass|pass(?<![a-z]pass)|auth(?<![a-z]auth)"
    r"|(?:api|access|account|private|secret|signing|encryption|master|license|app)[_.-]?key|_key)"
    r"(?P<suffix>[_-]\w{1,20}+(?<!secret)(?<!token)(?<!password)(?<!key)|\d{1,2})?"  # as in token_type, not auth_token
)
_NAME_END = r"(?:\\?[\"'])?\]?"  # as in "name": and ["name"] =
_TYPE = r"(?:: ?&?[\w.\[\]| ']{1,30}(?==))?"  # as in name: str =
_QUOTED = lazy(
    rf"{_NAME}{_NAME_END}{_TYPE}[ \t]{{0,20}}(?P<operator>:=|=>|[!=]==?|[:=, ])[ \t]{{0,20}}[bru]?(?P<quote>\\?[\"'])"
    r"(?=(?P<value>(?:(?!(?P=quote))\\?[^\n])++)(?P=quote))"
)
_BARE = lazy(
    rf"{_NAME}(?P<operator>=|:[ \t]{{1,20}}|[ \t]{{1,20}}=[ \t]{{1,20}}|>| (?=[\w+/]{{0,60}}\d))"
    r"(?P<value>(?!=)[^\s\"'`\\<>()\[\]{},;&]++)"
)
# The value stands apart from its name: in long quotes, on the next line, in a `value` of its own, or as a default.
_APART = lazy(
    rf"{_NAME}(?: ?= ?(?:\(\s{{0,40}}[\"']|\"{{3}}|'{{3}})|[\"']?\s{{1,40}}value ?[:=] ?[\"']?"
    r"|[\"'\])]{0,3} (?:\|\||\?\?|or) [\"'])(?P<value>[^\s\"'\\]++)"
)
_ATTRIBUTE_FILE_OR_TYPE = lazy(
    r"^(?:self|this)\.|\.[A-Za-z_]{1,30}(?::\d{1,9}(?:-\d{1,9})?)?[.:]?$|(?:Private|Public)Key[a-zA-Z]{0,9}$"
)
_REST_OF_WORD = lazy(r"[^\s\"'`\\]{0,200}")
_NO_VALUE = lazy(
    r"[\s,;)\]]|\+.*\+$"  # the code between two strings, as in "token=" + a + "b"
    r"|\{.*\}|\{$|<|[$#%][{(]|\$(?:[A-Z_]+|[a-z_]+)$|([x*.])\1+$|string$"  # a placeholder
    r"|\.{0,2}/[a-z]+[/.]|~/|\w+://|#[\da-fA-F]{6}$|\^?\[|\(\?"  # a path, URL, colour or pattern
)


def named_secrets(text: str) -> Iterator[Span]:
    lowered = text.replace("İ", "I").lower()  # no other letter changes its length
    if not _has_a_name_before_a_value(lowered):
        return
    for match in _QUOTED.finditer(lowered):
        if _is_quoted_secret(match, text):
            yield match.span("value")
    for match in _BARE.finditer(lowered):
        if span := _bare_secret(match, text):
            yield span
    for match in _APART.finditer(lowered):
        value = text[match.start("value") : match.end("value")]
        if _is_a_value(value) and not match["suffix"] and match["name"] != "_key" and _has_digit(value):
            yield match.span("value")


def _has_a_name_before_a_value(lowered: str) -> bool:
    """A rough test, which spares most of `find`'s runs from compiling the patterns."""
    lines = [line for line in lowered.split("\n") if any(sign in line for sign in ("=", ": ", '"', "'", "</", "--"))]
    with_signs = "\n".join(lines)
    return any(cue in with_signs for cue in _CUES)


def _is_quoted_secret(match: re.Match[str], text: str) -> bool:
    name, value = match["name"], text[match.start("value") : match.end("value")]
    if not _is_a_value(value) or match["value"] == name:
        return False
    if match["operator"] == " " and not _is_a_flag(match):
        return False
    if name == "_key":
        return _is_long_and_random(value)
    if match["operator"] == "," or match["suffix"]:  # a list of names, or a fact about a secret such as token_type
        return _is_random(value)
    if name in _EVERYDAY_WORDS or (name == "token" and match["operator"].endswith(("==", "!="))):  # as in a parser
        return _has_digit(value) and " " not in value
    if name == "token" and _is_a_short_word(value):
        return False
    if " " in value:
        is_sentence = value.rstrip().endswith((":", ".", "?"))
        return "pass" in name and not is_sentence
    return True


def _bare_secret(match: re.Match[str], text: str) -> Span | None:
    """With no quotes, a value may as well be a variable, a type or a word of a sentence."""
    start, end = match.span("value")
    operator = match["operator"]
    is_in_capitals = text[match.start("name") : match.end("name")].isupper()
    is_a_variable = is_in_capitals and operator == "=" and not match["suffix"]
    if text.startswith(("(", "["), end) and not (is_a_variable and _has_digit(text[start:end])):  # a call or an index
        return None
    if is_a_variable:  # its value ends only at a space
        end += len(_REST_OF_WORD.findall(text[end : end + 200])[0])
    value = text[start:end]
    if not _is_a_value(value) or (match["name"] == "token" and not is_a_variable and _is_a_short_word(value)):
        return None
    if (operator == " " and not _is_a_flag(match)) or (operator == ">" and not text.startswith("</", end)):
        return None
    if not is_a_variable and _ATTRIBUTE_FILE_OR_TYPE.search(value):
        return None
    if match["name"] == "_key" or (match["name"] in _EVERYDAY_WORDS and operator.startswith(":")):
        return (start, end) if _is_long_and_random(value) else None
    if match["suffix"]:
        return (start, end) if _is_random(value) else None
    is_a_setting = is_a_variable or operator == ">" or (operator == "=" and _follows(r"(?:[?&;]|--)[\w-]*$", match))
    is_in_yaml = is_in_capitals and operator.startswith(":") and _follows(r"\w_?$", match) and "pass" in match["name"]
    is_a_passphrase = "pass" in match["name"] and operator.startswith(":") and value.count("-") >= 2
    is_unlike_a_word = is_a_passphrase or _has_digit(value) or (len(value) >= 24 and value.isalpha())
    return (start, end) if is_a_setting or is_in_yaml or is_unlike_a_word else None


def _is_a_flag(match: re.Match[str]) -> bool:
    return _follows(r"--[\w-]*$", match)


def _follows(pattern: str, match: re.Match[str]) -> bool:
    return bool(re.search(pattern, match.string[max(0, match.start() - _LONGEST_NAME) : match.start()]))


def _is_a_value(value: str) -> bool:
    return len(value) >= _SHORTEST and not _NO_VALUE.match(value)


def _is_a_short_word(value: str) -> bool:
    """No issuer makes such a token, while parsers and their bug reports are full of them."""
    return len(value) < 16 and value.islower() and value.replace("_", "").isalpha()


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def _is_random(value: str) -> bool:
    is_one_word = " " not in value and ":" not in value
    return is_one_word and len(value) >= 10 and _has_digit(value) and any(map(str.isalpha, value))


def _is_long_and_random(value: str) -> bool:
    return len(value) >= 20 and _is_random(value)
