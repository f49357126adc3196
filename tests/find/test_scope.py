import pytest

from outrider.api import Excluded, UsageError, find
from support import paths

QUERY = "payment timeout"


@pytest.mark.parametrize("written", ["billing", "src/billing/", "src/billing/**", "Billing logic"])
def test_an_excluded_caller_is_named_under_out_of_scope(indexed_shop, written):
    found = find(f"{QUERY}\nDO NOT EXPLORE: {written}", indexed_shop.root)
    assert found.out_of_scope == (
        Excluded("src/billing/", f"calls charge() → excluded because: DO NOT EXPLORE {written}"),
    )
    assert "billing" not in f"{paths(found)} {found.overview}"
    assert "src/admin/tools.py" in paths(found)


def test_excluded_code_is_not_followed(indexed_shop):
    found = find(QUERY, indexed_shop.root, level="very-thorough", exclude=["gateway.py", "invoices.py"])
    assert {"src/net/wire.py", "src/billing/reminders.py"}.isdisjoint(paths(found))
    assert {each.path for each in found.out_of_scope} == {"src/pay/gateway.py", "src/billing/invoices.py"}


def test_an_irrelevant_exclusion_is_not_mentioned(indexed_shop):
    assert find(QUERY, indexed_shop.root, exclude="src/mail").out_of_scope == ()


@pytest.mark.parametrize(
    "glob", ["src/pay", "src/pay/", "./src/pay/**", "src/pay/**/*.py", "**/pay/**", "pay", "SRC/Pay"]
)
def test_scope_globs(indexed_shop, glob):
    found = find(QUERY, indexed_shop.root, level="thorough", scope=glob)
    assert sorted(paths(found)) == [
        f"src/pay/{name}.py" for name in ("gateway", "jobs/nightly", "routes", "service", "types")
    ]


def test_a_glob_may_be_relative_to_the_current_folder(indexed_shop):
    assert paths(find("charge", indexed_shop.root / "src", scope="cart/*.py")) == ["src/cart/basket.py"]


def test_an_excluded_best_match_is_named(indexed_shop):
    found = find("login\nYOUR ASSIGNED SCOPE: src/pay", indexed_shop.root)
    assert (found.files, [each.path for each in found.out_of_scope]) == ((), ["src/auth/"])


def test_a_scope_may_be_a_topic(indexed_shop):
    assert paths(find("charge\nYOUR ASSIGNED SCOPE: invoices", indexed_shop.root)) == ["src/billing/invoices.py"]


def test_a_scope_that_matches_nothing_is_an_error(indexed_shop):
    with pytest.raises(UsageError, match="--scope lib/ matches no file"):
        find(QUERY, indexed_shop.root, scope="lib/")


def test_a_scopes_topic_takes_in_the_code_that_mentions_it(indexed_shop):
    assert (
        paths(find("how does charge work\nYOUR ASSIGNED SCOPE: payment", indexed_shop.root))[0] == "src/pay/service.py"
    )


def test_a_match_outside_the_scope_is_not_suggested_again(indexed_shop):
    assert find("login", indexed_shop.root, scope="src/pay").notes[1:] == (
        "It matches only code that is out of scope.",
    )


def test_a_glob_may_have_choices(indexed_shop):
    found = find("charge", indexed_shop.root, scope="src/{cart,admin}/*.{py,ts}", level="thorough")
    assert sorted(paths(found)) == ["src/admin/tools.py", "src/cart/basket.py"]
