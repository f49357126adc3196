"""Builds calls from the query's matches, and finds the strings that they only log or print."""

import re
from bisect import bisect_left
from functools import lru_cache

from tree_sitter import Node

from outrider.base.patterns import lazy
from outrider.index.facts import Call
from outrider.index.languages.grammar import Matches
from outrider.index.languages.preambles import Span
from outrider.index.languages.wording import without_type_arguments

_RECEIVER_BYTES = 200
_PLAIN_RECEIVER = lazy(r"(?:::?|\\|@@?)?(?!\d)[\w$#]+(?:(?:\.|::|->|\\)[\w$#]+)*")
_RECEIVER_NOISE = lazy(r"\s+(?=[.?&:-])|(?<=[.:>])\s+|[?!&]+(?=\.|->|$)|(?:::)?<[\w\s,:.&'*<>]*>(?=::|\.|$)")
_LAST_SEPARATOR = lazy(rb"(.*)(?:::|[.\\]) ?(?:template )?(.+)")
_SUPER = lazy(r"super(?:\(.*\))?", re.S)

# Each is matched against `receiver.name`.
_PRINTING = lazy(
    r"\.(?:log|debug|trace|info|warn|pprint|perror|printk|echo|dbg|NSLog|syslog|error_log)"
    r"|(?:|fmt|std|std\.debug|IO)\.(?i:[ev]?f?print(?:f|ln)?|f?puts)"
    r"|.*\b(?i:(?:std)?(?:out|err)|console(?:\.error)?|debug|trace)\.(?i:print(?:f|ln)?|puts|write(?:line)?)"
)
_LOGGING = lazy(
    r"(?:(?:.*[\W_])?(?i:[sgk]?log|logger|logging|logrus|tracing|console|timber)|.*Log(?:ger)?)\."
    r"(?i:(?:log_?)?(?:log|trace|debug|info|information|notice|warn|warning|err|error|exception|critical|fatal|severe"
    r"|fine|print|[dviwe])(?:f|ln|w|context)?)"
)
_LOG_STRING_DEPTH = 4


def read_calls(matches: Matches, comment_starts: list[int], source: bytes) -> tuple[tuple[Call, ...], list[Span]]:
    """The calls in source order, and the strings in those that log or print."""
    calls: dict[int, Call] = {}
    not_calls = {node.start_byte for node in matches.nodes("not_call")}
    log_strings: list[Span] = []
    for pattern in sorted(matches.patterns("call"), key=lambda pattern: pattern.rank):
        default_receiver = (pattern.settings.get("receiver") or "").encode()
        qualified = "qualified" in pattern.settings
        always_logs = "logs" in pattern.settings
        for captures in pattern.matches:
            node = captures["call"][0]
            start, end = node.byte_range
            if start in calls or start in not_calls or start == end:
                continue
            receiver_text = default_receiver
            if "receiver" in captures:
                first, last = captures["receiver"][0].byte_range
                receiver_text = source[first:last] if last - first <= _RECEIVER_BYTES else b"?"
            name, receiver, logs = (
                _qualified_callee(source[start:end]) if qualified else _callee(source[start:end], receiver_text)
            )

            if "arguments" in captures:
                arguments = captures["arguments"]
                count = _count_arguments(arguments[0], comment_starts)
            elif "tokens" in captures:
                arguments = captures["tokens"]
                count = _count_between_commas(arguments[0])
            else:
                arguments = captures.get("argument", [])
                count = len(arguments)
            calls[start] = Call(name, receiver, node.start_point[0] + 1, count)
            if logs or always_logs:
                log_strings += _strings_in(arguments)
    return tuple([calls[start] for start in sorted(calls)]), log_strings


def _qualified_callee(path: bytes) -> tuple[str, str, bool]:
    plain = without_type_arguments(path[-_RECEIVER_BYTES:].decode(errors="replace")).encode()
    parts = _LAST_SEPARATOR.fullmatch(plain)
    return _callee(parts[2], parts[1]) if parts else _callee(plain, b"")


@lru_cache(maxsize=1 << 14)
def _callee(name_text: bytes, receiver_text: bytes) -> tuple[str, str, bool]:
    """The name, the receiver, and whether the call logs or prints."""
    name = name_text.decode(errors="replace")
    receiver = receiver_text.decode(errors="replace")
    if receiver and not _PLAIN_RECEIVER.fullmatch(receiver):
        receiver = "super" if _SUPER.fullmatch(receiver) else _RECEIVER_NOISE.sub("", receiver)
        if not _PLAIN_RECEIVER.fullmatch(receiver):
            receiver = "?"
    callee = f"{receiver}.{name}"
    return name, receiver, bool(_PRINTING.fullmatch(callee) or _LOGGING.fullmatch(callee))


def _count_arguments(arguments: Node, comment_starts: list[int]) -> int:
    count = arguments.named_child_count
    if count and comment_starts:
        start, end = arguments.byte_range
        following = bisect_left(comment_starts, start)
        if following < len(comment_starts) and comment_starts[following] < end:
            return sum(not child.is_extra for child in arguments.named_children)
    return count


def _count_between_commas(node: Node) -> int:
    tokens = [child.type for child in node.children[1:-1] if not child.is_extra and child.type != "("]
    return tokens[:-1].count(",") + 1 if tokens else 0


def _strings_in(nodes: list[Node]) -> list[Span]:
    """The search is shallow: it reaches the parts of a formatted message, but not the body of a callback."""
    strings = []
    for _ in range(_LOG_STRING_DEPTH + 1):
        strings += [node.byte_range for node in nodes if "string" in node.type]
        nodes = [child for node in nodes if "string" not in node.type for child in node.named_children]
    return strings
