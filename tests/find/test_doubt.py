"""Saying so when a match is weak."""

import pytest

from outrider.api import find
from support import paths

MISSING = "How is a payment sent to Stripe, and where is its webhook checked?"


@pytest.mark.parametrize("options", [{}, {"flat": True}, {"level": "thorough"}, {"budget": 60}])
def test_a_weak_answer_names_the_absent_words_and_has_no_must(indexed_shop, options):
    found = find(MISSING, indexed_shop.root, **options)
    assert (found.match, found.absent_words) == ("weak", ("sent", "Stripe", "webhook"))
    assert "`Stripe`" in found.doubt
    assert (bool(paths(found)), paths(found, "must")) == (True, [])


def test_it_says_so_first_and_lists_little(indexed_shop):
    done = indexed_shop.run("find", "payment blockchain ledger")
    assert (done.returncode, done.stdout.startswith("**Weak match**: "), "MUST" in done.stdout) == (0, True, False)
    assert (done.stdout.count("\n- ") <= 5, "OVERVIEW" in done.stdout) == (True, False)
    assert indexed_shop.run("find", "payment blockchain ledger", "--flat").stderr.startswith("Weak match: ")


@pytest.mark.parametrize(
    "query",
    [
        "charge",
        "How is a payment charged?",
        "src/net/wire.py",
        "fix the login bug",
        "why does the payment time out",
        "user authentication",
        "how do payments and email interact",
        "Gave up on card 4242 after too many attempts",
        "explain the architecture",
        "charge() gives up too soon\nA payment that meets a timeout is retried only three times.",
    ],
)
def test_a_good_match_is_strong(indexed_shop, query):
    found = find(query, indexed_shop.root)
    assert (found.match, found.doubt, bool(paths(found, "must"))) == ("strong", "", True)


def test_nothing_found_is_none(indexed_shop):
    assert indexed_shop.json("find", "kubernetes")["match"] == "none"


@pytest.mark.parametrize("query", ["Stripe", "stripe", "Stripe checkout", "where is the slack sent", "Notion"])
def test_another_word_is_not_taken_for_a_slip(repo, query):
    repo.write({"text.py": "def strip(stack):\n    return stack\n\n\ndef motion():\n    return 1\n"})
    found = find(query, repo.root)
    assert (found.match, found.files) == ("none", ())


@pytest.mark.parametrize("query", ["paymnt", "Paymetn", "tranmit", "chargee"])
def test_a_slip_is_still_corrected(indexed_shop, query):
    assert "was searched for" in find(query, indexed_shop.root).notes[0]


def test_a_miss_names_the_files_left_out_that_have_the_word(repo):
    repo.write(
        {"app.py": "def main():\n    return 1\n", "lib.min.js": "function zoneFare(){}", ".env": "TRAM_KEY=x1\n"}
    )
    assert "`zoneFare` is in files that are not indexed: lib.min.js (minified)." in find("zoneFare", repo.root).notes
    assert ".env (may hold secrets)" in " ".join(find("TRAM_KEY", repo.root).notes)


@pytest.mark.parametrize("query", ["how are passwords reset", "how are values cached"])
def test_a_word_that_only_docs_or_config_have_is_no_feature(repo, query):
    repo.write({"README.md": "Keep it from passwords.\n", ".gitignore": ".pytest_cache/\n"})
    repo.write({"age.py": "def reset_age(value):\n    return value\n", "jar.py": "def jar():\n    return 1\n"})
    assert find(query, repo.root).match != "strong"


def test_an_absent_name_is_named_whole(indexed_shop):
    assert find("GraphQL payment WebSocket", indexed_shop.root).absent_words == ("GraphQL", "WebSocket")
