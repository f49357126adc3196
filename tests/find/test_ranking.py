"""What is found, what is not, and what comes first."""

import json
import re
from pathlib import Path

import pytest

from outrider.api import find
from outrider.find.doubt import SIGNS
from outrider.find.part_signals import PART_SIGNALS
from outrider.find.ranking import WEIGHTS_FILE
from outrider.find.signals import SIGNALS
from support import paths

NOTHING = "No files found matching query"
PASSING = {
    "comment.py": "# The refund window is short.\ndef a():\n    return 1\n",
    "declared.ts": "export function c() { let refundWindow: string; return 1; }\n",
    "logged.py": "def b():\n    logger.info('refund window has closed')\n",
    "local.py": "def c():\n    refund_window = 3\n    return 1\n",
    "unread.py": "old_refund_window = 3\n",
    "imported.py": "from refunds import refund_window\n\n\ndef d():\n    return 1\n",
    "comment.go": "package main\n\nfunc e() {\n\t// refund window\n}\n",
}


def test_the_weights_and_the_signals_are_the_same_set():
    weighted = {model: set(weights) for model, weights in json.loads(WEIGHTS_FILE.read_text()).items()}
    models = ("report", "question", "sentence", "meaning")
    assert set().union(*(weighted[model] for model in models)) == set(SIGNALS)
    assert set().union(*(weighted[f"{model} doubt"] for model in models)) == set(SIGNS)
    assert weighted["report parts"] | weighted["question parts"] == set(PART_SIGNALS)


def test_every_signal_has_its_row_in_the_ablation_tables():
    rows = re.findall(r"(?m)^\| `(\w+)` \|", (Path(__file__).parents[2] / "benchmarks/signals.md").read_text())
    assert set(rows) == {*SIGNALS, *PART_SIGNALS, *SIGNS}


@pytest.mark.parametrize("options", [{}, {"flat": True}, {"level": "quick"}])
def test_a_comment_a_log_string_or_an_unused_name_is_no_match(repo, options):
    repo.write(PASSING | {"refunds.py": "def refund_window(order):\n    return order.days\n"})
    assert paths(find("refund window", repo.root, **options)) == ["refunds.py"]


def test_they_are_named_when_nothing_else_matches(repo):
    found = find("refund window", repo.write({"comment.py": PASSING["comment.py"]}).root)
    assert found.notes[:2] == (NOTHING, "It occurs only in comments, log strings or unused names, in comment.py.")


@pytest.mark.parametrize(
    "query", ['"refund window has closed"', "refund window has closed", "logging of the refund window"]
)
def test_a_log_string_counts_when_quoted_or_asked_about(repo, query):
    assert "logged.py" in paths(find(query, repo.write(PASSING).root, flat=True))


def test_documentation_counts_where_no_code_has_the_word(repo):
    repo.write({"net.py": 'def again():\n    """Retry with exponential backoff."""\n'})
    assert paths(find("backoff", repo.root)) == ["net.py"]


def test_other_text_is_searchable(indexed_shop):
    (found,) = find("walrus", indexed_shop.root).files
    assert (found.path, found.line, found.reason) == ("README.md", 3, "Line 3: Our mascot is a walrus.")


def test_vendored_code_and_lock_files_rank_low(repo):
    code = "function parseSemver(text) { return text }\n"
    repo.write({"a/vendor/semver.js": code, "package-lock.json": '{"parse-semver": 1}', "z/versions.js": code})
    assert paths(find("parse semver", repo.root, flat=True))[0] == "z/versions.js"


def test_a_traceback_leads_to_its_function_though_the_lines_moved(indexed_shop):
    report = 'It broke\n  File "/opt/venv/site-packages/net/wire.py", line 77, in transmit\nOSError: 5'
    first = find(report, indexed_shop.root).files[0]
    assert (first.path, first.ranges, first.reason) == (
        "src/net/wire.py",
        ((1, 2),),
        "The traceback ends in transmit()",
    )


def test_an_error_message_is_found_with_its_values_filled_in(indexed_shop):
    first = find("RuntimeError: Gave up on card 4242 after too many attempts", indexed_shop.root).files[0]
    assert (first.path, first.line) == ("src/pay/service.py", 15)


@pytest.mark.parametrize("query", ["src/auth/login.py", "login.py:2", "auth.login"])
def test_a_path_or_module_is_found(indexed_shop, query):
    assert paths(find(query, indexed_shop.root))[0] == "src/auth/login.py"


def test_a_qualified_name_picks_among_namesakes(repo):
    repo.write(
        {f"{name}.py": f"class {name.title()}:\n    def close(self):\n        pass\n" for name in ("door", "tab")}
    )
    assert paths(find("Tab.close", repo.root))[0] == "tab.py"


@pytest.mark.parametrize(("query", "searched"), [("delivre_email", "deliver"), ("emaildeliver", "email deliver")])
def test_close_spellings_and_word_parts_are_tried(indexed_shop, query, searched):
    found = find(query, indexed_shop.root)
    assert paths(found) == ["src/mail/sender.py"]
    assert f'so "{searched}" was searched for' in found.notes[0]


@pytest.mark.parametrize("query", ["kubernetes", "the kubernetes error is from import", "the", "return", "?!", "*"])
def test_noise_words_are_not_a_find(shop, query):
    found = find(query, shop.root)
    assert (found.files, found.overview, found.notes[0]) == ((), "", NOTHING)
    suggested = found.notes[-1].removeprefix("Terms that do occur here: ").split(", ")
    assert all(shop.git("grep", "-il", term) for term in suggested)


@pytest.mark.parametrize(
    "noise", ['"', "*", "NEAR(", "--", "body:", "'; DROP TABLE files; --", "[a TO", "\\", "\udcff"]
)
def test_query_text_is_only_text(indexed_shop, noise):
    assert paths(find(f"deliver_email {noise}", indexed_shop.root, flat=True))[0] == "src/mail/sender.py"


RIVAL = 'class Operation:\n    """An operation in a plan; is it reversible or not."""\n    reversible = True\n'


@pytest.mark.parametrize(
    ("query", "path", "statement"),
    [
        ("Operation Drop in shop is not reversible", "a.py", 'fail("Operation %s in %s is not reversible" % x)'),
        ("KeyError: Operation 7 is not reversible", "a.py", 'fail(f"Operation {x} is "\n     "not reversible")'),
        ("where operation is not reversible", "a.py", 'fail("where operation is not reversible")'),
        ("reversible Operation: 7", "a.js", "fail(`reversible Operation: ${x}`)"),
        ("`Operation` is not reversible", "a.py", 'fail("`Operation` is not reversible")'),
    ],
)
def test_a_message_leads_to_its_string_and_not_to_the_names_in_it(repo, query, path, statement):
    body = f"def walk(x):\n    {statement}\n" if path.endswith("py") else f"function walk(x) {{\n  {statement}\n}}\n"
    found = find(query, repo.write({"reversible/operation.py": RIVAL, path: body}).root)
    assert (found.files[0].path, found.files[0].ranges[0][0], found.notes) == (path, 1, ())
    assert found.files[0].reason.startswith("Has ")


def test_a_question_is_not_taken_for_a_message_that_has_its_words(repo):
    repo.write(
        {"reversible/operation.py": RIVAL, "a.py": "def walk():\n    fail('no reversible operation was given')\n"}
    )
    assert paths(find("reversible operation", repo.root))[0] == "reversible/operation.py"


@pytest.mark.parametrize("path", ["src/conf/pay/service.py", "wire.py", "tests/test_service.py"])
def test_a_query_that_is_a_path_gives_that_file_whole(shop, path):
    shop.write({"src/conf/pay/service.py": "PORT = 1\n\nHOST = 2\n"})
    (only,) = find(path, shop.root).files
    assert only.path.endswith(path)
    assert only.ranges == ((1, (shop.root / only.path).read_text().count("\n")),)


def test_the_words_inside_a_name_are_no_match_for_that_name(repo):
    repo.write({"a.py": "def get_error_shape(): pass\n", "error_shape.py": "def error(shape):\n    shape.get()\n"})
    repo.write({"b.py": "from a import get_error_shape\n\ndef use():\n    get_error_shape()\n"})
    for level in ("quick", "very-thorough"):
        found = find("get_error_shape", repo.root, level=level)
        assert (paths(found), found.files[1].reason) == (["a.py", "b.py"], "Calls get_error_shape() from use()")


def test_a_type_comes_before_an_accessor_of_its_name(repo):
    source = (
        "pub struct Semaphore {\n    n: u8,\n}\n\nimpl Permit {\n    /// The semaphore.\n    fn semaphore() {}\n}\n"
    )
    assert find("where is the semaphore", repo.write({"lib.rs": source}).root).files[0].ranges == ((1, 3),)


@pytest.mark.parametrize(("system", "first"), [("", "unix"), (" on macOS", "darwin"), (" for Windows", "win")])
def test_the_usual_port_comes_first_unless_another_is_named(repo, system, first):
    ports = {"darwin": "macOS", "unix": "POSIX", "win": "Windows"}
    repo.write({f"{port}/cpu.c": f"int cpu_info() {{\n  return {name}();\n}}\n" for port, name in ports.items()})
    assert paths(find(f"cpu info{system}", repo.root))[0] == f"{first}/cpu.c"


TWINS = {f"shop/{name}.py": "def total(order):\n    return order.rounded\n" for name in ("a", "b")}


def test_a_matching_test_points_to_the_source_that_changed_with_it(repo):
    repo.write(TWINS).commit("Start")
    test = "def test_total_of_coupon():\n    assert total(coupon).rounded\n"
    repo.write({"tests/test_it.py": test, "shop/b.py": TWINS["shop/b.py"] + "\n"}).commit("More")
    assert paths(find("The total is rounded\nIt is wrong with a coupon.", repo.root))[0] == "shop/b.py"


def test_an_examples_import_is_followed_through_a_re_export(repo):
    repo.write(TWINS | {"shop/__init__.py": "from .b import total\n"})
    assert paths(find("It is rounded\n```\nimport shop as s\ns.total(order)\n```", repo.root))[0] == "shop/b.py"


def test_a_java_package_named_samples_is_the_projects_source(repo):
    fare = "class Fare {\n    int quote() {\n        return 1;\n    }\n}\n"
    repo.write({"src/main/java/org/tram/samples/Fare.java": fare, "web/page.html": "<p>A fare quote</p>\n"})
    assert paths(find("fare quote", repo.root))[0] == "src/main/java/org/tram/samples/Fare.java"


def test_the_words_of_the_projects_issue_form_are_no_evidence(repo):
    form = "### Operating system and terminal version\n- [ ] I have read the terminal guide\n"
    repo.write({".github/ISSUE_TEMPLATE/bug.md": form, "total.py": "def total(order):\n    return order.rounded\n"})
    repo.write({"terminal.py": "def terminal_version(operating_system):\n    return operating_system.guide\n"})
    assert paths(find(f"It is off by one\n{form.replace('[ ]', '[x]')}It is rounded.", repo.root)) == ["total.py"]


def test_docs_lead_from_a_users_words_to_the_codes(repo):
    repo.write({"docs/guide.md": "Guessing passwords again and again is slowed down: see `throttle_bucket`.\n"})
    for name in ("archive", "throttle", "upload"):
        repo.write({f"{name}.py": f"def {name}_bucket(machine):\n    return machine\n"})
    asked = "What slows down somebody who keeps guessing passwords from one machine all night?"
    assert next(path for path in paths(find(asked, repo.root, flat=True)) if path.endswith(".py")) == "throttle.py"


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("订单如何退款", "undo.py"),
        ("请问用户的密码是在哪里验证的？", "check.py"),
        ("JWT令牌怎么刷新", "renew.py"),
        ("パスワードはどこでリセットされますか", "reset.py"),
        ("undoはどこですか", "undo.py"),
        ("renew是怎么实现的", "renew.py"),
        ("在庫を減らす処理はどこですか。", "stock.py"),
    ],
)
def test_chinese_and_japanese_are_split_into_words(repo, query, path):
    docs = {
        "undo": "取消订单并自动退款到原支付账户",
        "check": "验证用户输入的密码",
        "renew": "刷新过期的JWT令牌",
        "reset": "ユーザーのパスワードをリセットする",
        "stock": "注文された商品の在庫を減らす",
    }
    repo.write({f"{name}.py": f'def {name}(it):\n    """{doc}"""\n' for name, doc in docs.items()})
    found = find(query, repo.write({"shop.py": 'def pay(it):\n    show("退款")\n'}).root)
    assert (paths(found)[0], found.match) == (path, "strong")
