"""Random queries, made of all that the parser looks for. OUTRIDER_FUZZ_ROUNDS=100 searches further."""

import os
import random

from outrider.find.answer import answer_from
from outrider.find.render import text_lines
from outrider.find.request import Request
from outrider.index.store import read_index

ROUNDS = int(os.environ.get("OUTRIDER_FUZZ_ROUNDS", "3"))
PIECES = [
    *[
        "charge",
        "pay",
        "service",
        "Service.charge",
        "pay.service.charge",
        "src/pay/service.py",
        "wire.py",
        "tests",
        "config",
        "the",
        "import",
        "as",
    ],
    *[
        "from",
        "all",
        "quick",
        "thorough",
        "where",
        "find",
        "class",
        "audit",
        "architecture",
        "Error:",
        "0",
        "10",
        "99999999",
        "e.g",
    ],
    *[
        ".",
        "..",
        ":",
        "::",
        "->",
        "#",
        "/",
        "\\",
        "*",
        "(",
        ")",
        "{",
        "}",
        "[",
        ",",
        "`",
        "```",
        '"',
        "'",
        "“",
        "”",
        "<!--",
        "-->",
        "-",
        "$",
        "@",
        "_",
        "é",
        "İ",
        "ß",
        "支払",
        "�",
        "\ufeff",
        "\x1b",
        "\u2028",
        "%s",
    ],
    *(" ", " ", " ", "\n", "\n", "\r\n", "\t", "    ", 'File "', '", line ', ", in ", "\n  at ", "#L", "https://"),
    *("Traceback (most recent call last):", "DO NOT EXPLORE:", "YOUR ASSIGNED SCOPE:", "Task:", "tests for", "and"),
]


def query(chance):
    return "".join(each + " " * chance.randrange(2) for each in chance.choices(PIECES, k=chance.choice([1, 3, 8, 40])))


def test_any_query_gets_a_list_that_is_true_to_the_files(indexed_shop):
    def check(index):
        for seed in range(100 * ROUNDS):
            chance = random.Random(seed)
            if not (text := query(chance)).lstrip("\ufeff").strip():
                continue
            level = chance.choice([None, None, "quick", "very-thorough"])
            found = answer_from(index, Request(text, indexed_shop.root, level, research_log=False))
            assert found.files or found.notes, ascii(text)
            assert len({each.path for each in found.files}) == len(found.files), ascii(text)
            for each in found.files:
                assert 0 < len(each.reason) < 80 and 0 <= each.score <= 1, ascii(text)
                assert all(1 <= start <= end <= len(index.lines(each.path)) for start, end in each.ranges), ascii(text)
            assert all("\n" not in line for line in text_lines(found)), ascii(text)

    read_index(indexed_shop.root, check)
