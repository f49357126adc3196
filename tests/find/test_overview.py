"""The overview of a topic: the steps that it tells, in their order."""

import random

import pytest

from outrider.api import find
from outrider.find.overview.names import quoted_code
from outrider.find.overview.sentences import phrases
from outrider.find.overview.statements import read_statements
from outrider.find.overview.steps import steps_in
from outrider.index.graph.dialects import DIALECTS
from support import paths

FARES = {
    "fares/routes.py": """
        from fares.refund import refund_ticket


        @app.post("/refund")
        def post_refund(request):
            if request.user:
                amount = refund_ticket(request.ticket)
                mailer.confirm(amount)
    """,
    "fares/refund.py": '''
        from fares.ledger import book

        REFUND_DAYS = 14


        def refund_ticket(ticket, fee=3):
            """Pay back an unused ticket. The fee stays with us."""
            logger.info("refunding")
            if ticket.age > REFUND_DAYS:
                raise TooLate(ticket)
            # Each zone is paid back at the price of its day.
            prices = [zone.price for zone in ticket.zones]
            bank.connect(password="hunter2-Zk81x0qP")
            return book(sum(prices) - fee)
    ''',
    "fares/ledger.py": '''
        def book(amount):
            """Write the amount to the ledger."""
            if not amount:
                return 0
            rows.append(amount)
    ''',
}


def in_order(text, *facts):
    places = [text.index(fact) for fact in facts]
    return places == sorted(places)


def test_it_tells_who_enters_each_step_and_where_the_result_goes(indexed):
    overview = find("how is a ticket refunded", indexed(FARES).root, scope="fares/**").overview
    assert in_order(
        overview,
        'post_refund() in routes.py (entry point `@app.post("/refund")`) calls refund_ticket()',
        '"Pay back an unused ticket. The fee stays with us"',
        "`fee=3`",
        "If `ticket.age > REFUND_DAYS`, it raises `TooLate(ticket)`.",
        '"Each zone is paid back at the price of its day"',
        "calls book() in ledger.py",
        "`mailer.confirm(amount)`",
        "REFUND_DAYS = 14 (refund.py:3)",
    )
    assert "logger" not in overview


def test_a_secret_in_a_step_is_masked(indexed):
    overview = find("refund ticket bank connect", indexed(FARES).root).overview
    assert ("bank.connect(password=" in overview, "hunter2" in overview) == (True, False)


def test_a_type_that_is_created_is_explained_by_its_documentation(repo):
    source = 'class Mount:\n    """Serves the shop below a folder."""\n\n\n'
    source += "def make_shop():\n    shop = Mount(base)\n    go(shop)\n"
    assert 'Mount ("Serves the shop below a folder")' in find("make_shop", repo.write({"a.py": source}).root).overview


def test_a_secret_value_is_masked(repo):
    overview = find("BANK_PASSWORD", repo.write({"bank.py": 'BANK_PASSWORD = "hunter2-Zk81x0qP"\n'}).root).overview
    assert ("BANK_PASSWORD = " in overview, "hunter2" in overview) == (True, False)


def test_files_as_users_save_them_give_the_same_overview(indexed, repo):
    clean = indexed(FARES)
    for path in FARES:
        (repo.root / path).parent.mkdir(exist_ok=True)
        (repo.root / path).write_bytes((clean.root / path).read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert find("refund_ticket", repo.root).overview == find("refund_ticket", clean.root).overview


def steps(language, source):
    dialect = DIALECTS[language]
    found = steps_in(read_statements(source, 1, dialect)[1:], dialect.family)
    return [(phrases(step.contexts), step.statement.text.rstrip(";,")) for step in found]


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", "def f(\n  a,\n):\n  if late:\n    return no\n  pay(a,\n    1)"),
        ("python", 'def f():\n  """If so:\n  return\n  """\n  if late: return no\n  pay(a, 1)  # if x:'),
        ("javascript", "function f({\n  a,\n}) {\n  if (late) return no;\n  pay(\n    a,\n    1,\n  );\n}"),
        ("java", "int f()\n{\n  if (late)\n  {\n    return no;\n  }\n  pay(a, 1);\n}"),
        ("c", "int f() {\n\tif (late)\n\t\treturn no;\n\t/* if (x) { */\n\tpay(a, 1);\n}"),
        (
            "go",
            "func f() {\n\tif late {\n\t\treturn no\n\t}\n\tif err := pay(a, 1); err != nil {\n\t\treturn err\n\t}\n}",
        ),
        ("rust", "fn f() {\n  if late { return no; }\n  pay(a, 1)\n}"),
        ("ruby", "def f\n  return no if late\n  pay(a, 1)\nend"),
        ("lua", "function f()\n  if late then\n    return no\n  end\n  pay(a, 1)\nend"),
    ],
)
def test_a_guard_reads_the_same_in_each_language_and_layout(language, source):
    guard, (condition, call) = steps(language, source)
    assert (guard, condition, call.removeprefix("err := ")) == (("if `late`", "return no"), "", "pay(a, 1)")


def test_each_step_keeps_its_loops_branches_and_handlers():
    source = """function f() {
      for (const row of rows) {
        if (row.paid) {
          skip("}");
        } else {
          try {
            pay(row);
          } catch (error) {
            undo(row);
          }
        }
      }
      done();
    }"""
    assert steps("javascript", source) == [
        ("for each `row` in `rows`, if `row.paid`", 'skip("}")'),
        ("for each `row` in `rows`, unless `row.paid`", "pay(row)"),
        ("for each `row` in `rows`, unless `row.paid`, on catching `error`", "undo(row)"),
        ("", "done()"),
    ]


def test_a_branch_that_is_an_expression_sets_its_name():
    source = "fn f() {\n  let fee = if late {\n    5\n  } else if member {\n    LOW\n  } else {\n    usual()\n  };\n}"
    assert steps("rust", source) == [
        ("if `late`", "let fee = 5"),
        ("if `member` but not `late`", "let fee = LOW"),
        ("if neither `late` nor `member`", "let fee = usual()"),
    ]


def test_a_bare_return_keeps_the_condition_after_it():
    assert steps("ruby", "def f\n  return unless paid\nend") == [("unless `paid`", "return")]


def test_long_code_loses_its_innermost_brackets_first():
    assert (
        quoted_code("send(user, render(template, values, locale)) or fail()", 40) == "`send(user, render(…)) or fail()`"
    )


@pytest.mark.parametrize("language", sorted(DIALECTS))
def test_any_text_gives_steps_in_order_that_are_quoted_from_it(language):
    pieces = ["if ", "else ", "for ", "case ", "return ", "catch ", "match ", " => ", "x", "f(", "end", "\n", "\n  "]
    pieces += [*"(){}[]\"'`#;:,.=\\ \t", "//", "/*", "*/", '"""', "\n    ", "é"]
    chance = random.Random(language)
    for _ in range(60):
        source = "".join(chance.choices(pieces, k=120))
        found = list(steps_in(read_statements(source, 1, DIALECTS[language]), DIALECTS[language].family))
        lines = [step.statement.line for step in found]
        assert lines == sorted(lines)
        for step in found:
            assert len(step.statement.text) == len(step.statement.code)
            left = iter(source)
            assert all(character in left for character in "".join(step.statement.text.split()))
            assert len(quoted_code(step.statement.text, 50).strip("` ")) <= 50


WIDGETS = {
    "lib/join.js": "export function cx(...names) {\n  return names.join(' ')\n}\n",
    "lib/zones.js": "export function zoneOf(stop) {\n  return stop.zone\n}\n",
    "fare/Fare.js": "import { cx } from '../lib/join.js'\nimport { zoneOf } from '../lib/zones.js'\n\n"
    "export function showFare(stop) {\n  const look = cx('a')\n  return draw(look, zoneOf(stop))\n}\n",
} | {
    f"w{n}/view.js": f"import {{ cx }} from '../lib/join.js'\n\nexport const v{n} = () => cx('b')\n" for n in range(16)
}


@pytest.mark.parametrize("level", ["medium", "thorough"])
def test_what_is_used_everywhere_is_not_listed_unless_it_is_the_topic(indexed, level):
    root = indexed(WIDGETS).root
    assert paths(find("how is the fare shown", root, level=level)) == ["fare/Fare.js", "lib/zones.js"]
    assert "lib/join.js" in paths(find("showFare join", root, level=level))


def test_a_report_keeps_what_its_code_calls(indexed):
    assert "lib/join.js" in paths(find("showFare is wrong\n\nThe fare has no look.", indexed(WIDGETS).root), "should")
