"""The HTTP method of a request, from the call or the tag that holds its address."""

import re
from collections.abc import Iterator

from outrider.find.flows.addresses import METHODS, methods_in
from outrider.find.flows.places import String
from outrider.index.graph.code import between_commas, past_brackets

_GET = frozenset({"GET"})
_UNKNOWN: frozenset[str] = frozenset()
_NEAR = 20  # lines
_REACH = 1500  # characters

_OPTION = re.compile(r"(?:method|\btype)\W{1,5}(\w+)", re.IGNORECASE)
_GETTING = re.compile(
    r"(?<!\w)(?:fetch|ofetch|useFetch|useSWR|axios|ky|got|ajax|getJSON|Request|EventSource|urlopen|redirect|navigate)"
    r"(?:<[^()]*>)?\($"
)
_OPENS_A_BLOCK = re.compile(r"(?:\)\s*|=>\s*|[\w>\]](?<!return)\s+)\{$")
_NAME = re.compile(r"[\w$]")
_ASSIGNED = re.compile(r"(\w+)(?:: \w+)? :?= *(?:[\w.]+ *\+ *)?$")
_TAG = re.compile(r"<([A-Za-z][\w.-]*)\s(?:<[%?].*?[%?]>|[=-]>|[^<>])*+>", re.DOTALL)
_FORM_OVERRIDE = re.compile(r"""(?:\b_method\b[^<>]*?value=|@method\(|method_field\(|[?&]_method=)["']?(\w+)""")


def methods_of(address: String, lines: list[str]) -> frozenset[str]:
    """The one that is written, or else the default. Empty where the code does not tell."""
    line = lines[address.line - 1]
    column = max(0, line.find(address.text.partition("{}")[0]) - 1)
    before = "\n".join([*lines[max(0, address.line - _NEAR) : address.line - 1], line[:column]])[-_REACH:]
    text = before + "\n".join([line[column:], *lines[address.line : address.line + _NEAR]])[:_REACH]
    offset = len(before)
    if variable := _ASSIGNED.search(before[-80:]):  # the request is made where the variable is next used
        use = re.compile(rf"\b{variable[1]}\b").search(text, offset + len(address.text))
        offset = use.start() if use else offset
    tag = next((tag for tag in _TAG.finditer(text) if tag.start() < offset < tag.end()), None)
    if tag:
        return _of_call(tag[0], offset - tag.start()) or _of_tag(tag, offset)
    return methods_in(f'{address.lead[-30:]}"') or _of_call(text, offset)


def _of_call(text: str, offset: int) -> frozenset[str]:
    objects = 0
    for start in _open_brackets(text, offset):
        opening, end = text[max(0, start - 60) : start + 1], past_brackets(text, start)
        objects += text[start] != "("
        # Further out, a method would be another request's.
        if not end or objects > 1 or _OPENS_A_BLOCK.search(opening) or "=>" in text[start:offset].partition(":")[0]:
            break
        inside = text[start + 1 : end - 1]
        if written := methods_in("".join(re.findall(r"\.\w+\($", opening))) or _known(_OPTION.findall(inside)):
            return written
        if opening.endswith("sendBeacon("):
            return frozenset({"POST"})
        if _GETTING.search(opening):
            has_hidden_options = any(map(_NAME.match, between_commas(inside)[1:]))
            return _UNKNOWN if has_hidden_options or re.search(r"\b(?:method|type)\b|\.\.\.", inside) else _GET
    return _UNKNOWN


def _of_tag(tag: re.Match[str], offset: int) -> frozenset[str]:
    name, text = tag[1].lower(), tag.string
    body = text[tag.start() :].partition("</form")[0] if name == "form" else ""
    if written := _known(_FORM_OVERRIDE.findall(body)) or _known(_OPTION.findall(tag[0])):
        return written
    attribute = "".join(re.findall(r"([\w-]+)=[\"'{]", text[tag.start() : offset + 1])[-1:]).lower()
    if written := _known([attribute.rpartition("-")[2]]):  # as in `hx-post`
        return written
    if re.search(r"method|submit|\.\.\.", tag[0], re.IGNORECASE):  # a script decides
        return _UNKNOWN
    return _GET if attribute in ("href", "src", "to") or (name, attribute) == ("form", "action") else _UNKNOWN


def _open_brackets(text: str, offset: int) -> Iterator[int]:
    """Those that are not yet closed at the offset, the innermost first."""
    depth = 0
    for at in range(offset - 1, -1, -1):
        depth += (text[at] in ")]}") - (text[at] in "([{")
        if depth < 0:
            depth = 0
            yield at


def _known(words: list[str]) -> frozenset[str]:
    return frozenset(map(str.upper, words)).intersection(METHODS)
