from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.find.query import Frame, parse_query
from outrider.index.words import terms


@pytest.mark.parametrize(
    ("query", "level", "topic"),
    [
        ("PaymentService", "quick", "PaymentService"),
        ("all()", "quick", "all"),
        ("where is the retry limit?", "quick", "retry limit"),
        ("find the login handler", "quick", "login handler"),
        ("Locate session storage", "quick", "session storage"),
        ("quick search for all callers of charge", "quick", "charge"),
        ("quick: token refresh", "quick", "token refresh"),
        ("token refresh (quick)", "quick", "token refresh"),
        ("payment timeout bug", "medium", "payment timeout"),
        ("where is the bug that drops sessions", "medium", "drops sessions"),
        ("All requests time out", "medium", "all requests time"),
        ("All tests fail", "medium", "all tests fail"),
        ("audit log", "medium", "audit log"),
        ("quick sort", "medium", "quick sort"),
        ("quick search box", "medium", "quick search box"),
        ("medium image size", "medium", "medium image size"),
        ("detect the cpu architecture", "medium", "detect cpu architecture"),
        ('the "comprehensive" plan', "medium", "comprehensive plan"),
        ("Login fails\nDo a very thorough audit of all callers of it", "medium", "login fails"),
        ("do a thorough search for token refresh", "thorough", "token refresh"),
        ("thoroughly trace logins", "thorough", "trace logins"),
        ("how do auth and billing interact", "thorough", "auth billing"),
        ("retries across the codebase", "thorough", "retries"),
        ("very thorough: caching", "very-thorough", "caching"),
        ("where is the comprehensive auth?", "very-thorough", "auth"),
        ("all callers of charge", "very-thorough", "charge"),
        ("find all API endpoints", "very-thorough", "API endpoints"),
        ("audit the session handling", "very-thorough", "session handling"),
        ("find charge", "quick", "charge"),
        ("the Payment class", "quick", "Payment"),
        ("All calls to charge time out", "medium", "all calls charge time"),
        ("List all payments returns 500", "medium", "list all payments returns 500"),
        ("Audit fails on payment", "medium", "audit fails payment"),
        ("find all requests that fail", "very-thorough", "requests fail"),
        ("find all handlers that fail", "very-thorough", "handlers fail"),
        ("explain all of the payment flow", "very-thorough", "payment flow"),
        ("how does the payment architecture work", "very-thorough", "payment"),
        ("do an audit on payment", "very-thorough", "payment"),
        ("payment architecture", "very-thorough", "payment"),
    ],
)
def test_the_level_and_what_remains_to_search_for(query, level, topic):
    parsed = parse_query(query)
    assert (parsed.choice.level, parsed.title_terms) == (level, Counter(set(terms(topic))))


@pytest.mark.parametrize(
    "text",
    [
        "retries\nYOUR ASSIGNED SCOPE: src/pay/, routing\nDO NOT EXPLORE: billing",
        "YOUR ASSIGNED SCOPE:\n- `src/pay/` (the core)\n- routing\n\nDO NOT EXPLORE:\n* billing - not yours\n\nretries",
        "\ufeffretries\r\n\r\n**Your assigned scope:**\r\n\r\nsrc/pay/\r\nrouting\r\n\r\n"
        "## Do not explore\r\nbilling\r\n",
        "retries YOUR ASSIGNED SCOPE: src/pay/ and routing. DO NOT EXPLORE: billing.",
    ],
)
def test_scope_sections_as_people_write_them(text):
    parsed = parse_query(text)
    assert (parsed.title, parsed.is_report) == ("retries", False)
    assert (parsed.scope, parsed.exclusions) == (("src/pay/", "routing"), ("billing",))


@pytest.mark.parametrize(
    ("trace", "innermost"),
    [
        ('  File "/a/x.py", line 1, in f\n  File "C:\\b\\y.py", line 2, in g', Frame("C:/b/y.py", 2, "g")),
        ("    at Cart.total (/app/cart.ts:12:5)\n    at run (/app/main.ts:3:1)", Frame("/app/cart.ts", 12, "total")),
        ("\tat com.shop.Cart.total(Cart.java:12)", Frame("Cart.java", 12, "total")),
        ("main.total()\n\t/src/cart.go:12 +0x1d", Frame("/src/cart.go", 12, "")),
        ("   3: shop::total\n             at ./src/cart.rs:12:9", Frame("./src/cart.rs", 12, "")),
    ],
)
def test_frames_come_innermost_first(trace, innermost):
    assert parse_query(f"It crashes\n{trace}").frames[0] == innermost


def test_a_bare_traceback_takes_its_message_as_the_title():
    parsed = parse_query('Traceback (most recent call last):\n  File "a.py", line 1, in f\nKeyError: no such parcel')
    assert (parsed.title, parsed.frames) == ("no such parcel", (Frame("a.py", 1, "f"),))


def test_names_are_what_is_written_as_code():
    parsed = parse_query("Calling `send` or charge() on a Payment breaks pay::Ledger and MAX_RETRIES, e.g. twice")
    assert parsed.names == ("send", "charge", "Payment", "pay.Ledger", "MAX_RETRIES")


PIECES = st.sampled_from(["DO NOT EXPLORE:", "YOUR ASSIGNED SCOPE:", "\n", " ", "- ", "`", '"', "```", "quick", "all"])


@given(st.lists(PIECES | st.text(max_size=8), max_size=12).map("".join))
def test_line_endings_and_a_byte_order_mark_change_nothing(text):
    text = text.replace("\r", "")
    assert parse_query("\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n") == parse_query(text)


def test_no_break_spaces_are_spaces():
    text = "Card is declined\nValueError: no such card here\nDO NOT EXPLORE:\n- src/old"
    assert parse_query(text.replace(" ", "\xa0")) == parse_query(text)
