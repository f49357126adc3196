"""Retries of a step that must not happen twice."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from outrider.discover.records import Proposal
from outrider.index.gaps import GapCheck
from outrider.index.syntax import Tree, field, quoted, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.nodes import Call
from outrider.researchers.rules import Rule

RETRIED = Rule(
    "non-idempotent-retry", "silent-wrong", 0.7, "users who would be charged or recorded twice",
    "An attempt can succeed and still look failed, as when the reply times out. The retry then does it a second time.",
    "Send a key that is made once, outside the retries, with every write that may be repeated.",
    "medium",
)  # fmt: skip

_HINT = re.compile(r"post\b|Post|POST|[cC]harge|INSERT|insert into|[tT]ransfer|[rR]efund|[pP]ayment|[oO]rder|mail")
_RETRYING = re.compile(r"\b(retry|retries|retrying|attempts?|tries|backoff)\b")
_COUNTING = re.compile(r"for \w+ in (range\(|\d+\.\.)|while \(?[Tt]rue|loop\b|for ?\{|for \(?(let )?\w+ :?= [01];")
_MONEY = re.compile(
    r"(create |make |send |submit |place )?(charge|refund|payout|debit)s?( card| customer| create)?"
    r"|(create|make|send|submit|place) (payment|order|transfer|invoice)|transfer (funds|money)|send e?mail"
)
_EFFECT = re.compile(
    r"\b(charges?|payments?|pay|orders?|transfers?|refunds?|invoices?|payouts?|purchases?|bookings?|debit|withdraw\w*|"
    r"deposits?|tickets?|e?mails?|sms|comments?|create (user|account|issue|record))\b"
)
_DEDUPLICATED = re.compile(
    r"idempoten|dedup|request id|nonce|client (token|order id)|on conflict|or (ignore|replace)|insert ignore|"
    r"on duplicate|not exists|upsert|rollback|transaction|atomic|integrity|unique|locked|busy|already"
)
_ONLY_READS = re.compile(r"\b(search|query|graphql|list|fetch|get|lookup|status|completions?|embeddings?)\b")


def unsafe(tree: Tree) -> Iterator[Proposal]:
    if not nodes.has(tree, _HINT):
        return
    reported = set()
    for call in nodes.calls(tree):
        scope = nodes.scope_of(tree, call.node) if _HINT.search(text(call.node)[:400]) else None
        if scope is None or scope in reported or not _has_effect(call, scope):
            continue
        retry = _retry_around(call.node, scope)
        if retry and not _is_deduplicated(tree, retry, scope) and not nodes.is_test_code(call.node):
            reported.add(scope)
            yield RETRIED.finding(
                f"{nodes.label(tree, scope)} retries {call.name}() with no idempotency key",
                [nodes.head(tree, retry, 12), nodes.head(tree, call.node, 1)],
                f"{quoted(call.node)} runs again after a failure, and nothing marks it as the same operation.",
                "Make an idempotency key before the first attempt and send it with each, or retry only when the "
                "request can't have arrived.",
                None if "idempoten" in text(tree.root) else GapCheck("absent", "idempoten", tree.path),
            )


def _has_effect(call: Call, scope: Node) -> bool:
    arguments, name = text(field(call.node, "arguments")), nodes.words(call.name)
    if re.match(r"exec|query|run", name) and re.search(r"(?i)\binsert into\b", arguments):
        return True
    if name in ("post", "post form") or (re.search("fetch|request", name) and re.search("POST|MethodPost", arguments)):
        function = nodes.words(nodes.name_of(scope))
        target = nodes.words(text(call.arguments[0])) if call.arguments else ""
        is_write = not _ONLY_READS.search(f"{function} {target}")
        return is_write and bool(_EFFECT.search(f"{function} {nodes.words(arguments)}"))
    owner = nodes.words(text(call.receiver)[-30:])
    is_api = name in ("create", "new") and re.search(r"\b(charge|payment intent|refund|transfer|payout)s?$", owner)
    return bool(is_api or _MONEY.fullmatch(name))


def _retry_around(call: Node, scope: Node) -> Node | None:
    """The loop, wrapper or decorated function that repeats the call when it fails."""
    for node in nodes.between(call, scope):
        if node.type in nodes.LOOPS and (body := field(node, "body")):
            source = text(node)
            header = source[: len(source) - len(text(body))]
            only_counts = _COUNTING.match(source) and _is_same_call(header, call)
            is_retry = only_counts or _RETRYING.search(nodes.words(header))
            stops = re.search(r"\b(return|break)\b", source)
            fails = re.search(r"\b(except|catch|err|Err|Ok|is_ok|ok|status\w*)\b", source)
            return node if is_retry and stops and fails and not _takes_new_work(node, call) else None
        if node.type in nodes.CALLS and _RETRYING.search(nodes.words(Call.at(node).dotted[-40:])):
            return node
    return scope if _RETRYING.search(nodes.words(re.sub(r"\(.*", "", nodes.marks(scope)))) else None


def _is_same_call(header: str, call: Node) -> bool:
    counter = re.match(r"for \(?(?:let )?(\w+)", header)
    return not (counter and nodes.mentions(text(call), counter[1]))


def _takes_new_work(loop: Node, call: Node) -> bool:
    """A worker's loop gets another job before each call."""
    before = (loop.text or b"")[: call.start_byte - loop.start_byte]
    return bool(re.search(rb"\.(get|pop\w*|recv|next|shift)\(|\bnext\(|<-|\binput\(", before))


def _is_deduplicated(tree: Tree, retry: Node, scope: Node) -> bool:
    code = text(scope)
    for comment in filter(None, [nodes.docstring(scope), *tree.find(*nodes.COMMENTS, within=scope)]):
        if re.search(r"(?i)\b(no|not|non|without)\b", text(comment)):
            code = code.replace(text(comment), "")
    # A request that was refused or never connected has had no effect.
    handlers = [text(field(node, "value")) for node in tree.find("except_clause", within=retry)]
    is_unsent = handlers and all(
        re.fullmatch(r"[\w.]*(RateLimit|Refused|Connect(?!ion))\w*( as \w+)?", handler) for handler in handlers
    )
    return bool(is_unsent or "429" in code or _DEDUPLICATED.search(nodes.words(code)))
