"""What each level lists."""

import re

import pytest

from outrider.api import find
from outrider.find.records import CalledBy, UsesListed
from support import entry, paths

QUERY = "payment timeout bug"
CALLERS = [
    "src/pay/jobs/nightly.py",
    "src/pay/routes.py",
    "src/billing/invoices.py",
    "src/admin/tools.py",
    "src/cart/basket.py",
]
TOO_BROAD = "Query broader than expected for quick mode. Consider re-running with medium thoroughness."


def test_quick_lists_five_files_at_most_with_the_definition_first(indexed_shop):
    found = find("charge", indexed_shop.root)
    assert (found.level, len(found.files), found.notes) == ("quick", 5, (TOO_BROAD,))
    assert (found.files[0].path, found.files[0].ranges) == ("src/pay/service.py", ((8, 15),))


def test_quick_has_no_note_when_all_matches_fit(indexed_shop):
    found = find("where is deliver_email", indexed_shop.root)
    assert (paths(found), found.notes) == (["src/mail/sender.py"], ())


def test_medium_lists_the_core_its_imports_and_three_callers_in_order(indexed_shop):
    found = find(QUERY, indexed_shop.root)
    assert found.level == "medium"
    assert paths(found, "must") == ["src/pay/service.py"]
    assert [path for path in paths(found) if path in CALLERS] == CALLERS[:3]
    assert set(paths(found)) == {"src/pay/service.py", "src/pay/gateway.py", "src/pay/types.py", *CALLERS[:3]}
    assert entry(found, "src/pay/gateway.py").priority == "should"
    assert entry(found, "src/pay/types.py").priority == "reference"


def test_callers_that_have_the_querys_words_still_count_as_callers(indexed_shop):
    found = find("charge", indexed_shop.root, level="medium")
    assert [path for path in paths(found) if path in CALLERS] == CALLERS[:3]


def test_reasons_say_how_a_file_relates(indexed_shop):
    assert {each.path: each.reason for each in find(QUERY, indexed_shop.root).files} == {
        "src/pay/service.py": "Defines charge(): Charge a payment, and retry on timeout",
        "src/pay/gateway.py": "Defines send(), called by charge()",
        "src/pay/types.py": "Defines Payment, used by charge()",
        "src/pay/routes.py": "Calls charge() from buy()",
        "src/pay/jobs/nightly.py": "Calls charge() from sweep()",
        "src/billing/invoices.py": "Calls charge() from settle()",
    }


def test_ranges_follow_definitions_with_their_decorators(indexed_shop):
    found = find(QUERY, indexed_shop.root)
    assert entry(found, "src/pay/routes.py").ranges == ((4, 6),)
    assert entry(found, "src/pay/service.py").ranges[-1] == (8, 15)


def test_thorough_adds_every_caller_tests_and_config(indexed_shop):
    found = find(QUERY, indexed_shop.root, level="thorough")
    assert {*CALLERS, "tests/test_service.py", "config/app.yaml"} <= set(paths(found, "should"))
    assert {"src/net/wire.py", "src/billing/reminders.py", "src/auth/login.py"}.isdisjoint(paths(found))


def test_thorough_has_the_core_of_each_subsystem(indexed_shop):
    found = find("how do login and payment timeouts interact", indexed_shop.root)
    assert found.level == "thorough"
    assert {"src/auth/login.py", "src/pay/service.py"} <= set(paths(found, "must"))


def test_subjects_far_apart_in_the_graph_are_two_subsystems(indexed_shop):
    assert find("login and email delivery", indexed_shop.root).level == "thorough"
    assert find("charge and transmit", indexed_shop.root).level == "medium"


def test_very_thorough_follows_imports_both_ways(indexed_shop):
    found = find(QUERY, indexed_shop.root, level="very-thorough")
    assert {"src/net/wire.py", "src/billing/reminders.py"} <= set(paths(found))
    assert "src/auth/login.py" not in paths(found)
    assert (found.additional_files, "additional files" in found.overview) == (0, False)


def test_very_thorough_keeps_the_hundred_most_imported(repo):
    call = "from core import reconcile\n\n\ndef run():\n    reconcile()\n"
    repo.write({"core.py": "def reconcile(): pass\n", "zz_hub.py": call})
    repo.write({f"job{number:03}.py": "import zz_hub\n" * (number < 3) + call for number in range(130)})
    found = find("all callers of reconcile", repo.root)
    assert (len(found.files), found.additional_files, found.files[0].path) == (100, 32, "core.py")
    assert "zz_hub.py" in paths(found)
    assert found.overview.endswith("32 additional files exist.")
    assert len(find("reconcile", repo.root, level="thorough").files) == 132


@pytest.mark.parametrize("level", ["quick", "medium", "thorough"])
@pytest.mark.parametrize(
    ("query", "core"), [("tests for charge", "tests/test_service.py"), ("payment timeout config", "config/app.yaml")]
)
def test_a_query_about_tests_or_config_makes_them_the_core(indexed_shop, level, query, core):
    first = find(query, indexed_shop.root, level=level).files[0]
    assert (first.path, first.priority) == (core, "must")


def test_a_module_of_settings_is_config(shop):
    shop.write({"src/settings.py": "PAYMENT_TIMEOUT = 30\n"})
    assert "src/settings.py" not in paths(find(QUERY, shop.root))
    assert "src/settings.py" in paths(find(QUERY, shop.root, level="thorough"))
    assert paths(find("PAYMENT_TIMEOUT", shop.root, level="medium"))[0] == "src/settings.py"


def test_the_overview_tells_places_calls_entry_points_and_constants(indexed_shop):
    overview = find(QUERY, indexed_shop.root).overview
    for fact in (
        "is in src/pay/service.py",
        "calls send() in gateway.py",
        'buy() in routes.py (entry point `@app.post("/buy")`)',
        "TIMEOUT_SECONDS = 30 (service.py:4)",
        "MAX_RETRIES = 3 (service.py:5)",
    ):
        assert fact in overview


@pytest.mark.parametrize("level", ["quick", "medium", "thorough", "very-thorough"])
def test_every_list_is_well_formed(shop, level):
    name = "charge_" + "very_" * 20 + "late"
    shop.write({"src/long.py": f"from pay.service import charge\n\ndef {name}(payment):\n    charge(payment)\n"})
    found = find(QUERY, shop.root, level=level)
    assert len(set(paths(found))) == len(found.files) > 0
    assert [each.score for each in found.files] == sorted((each.score for each in found.files), reverse=True)
    assert re.fullmatch("m+s*r*", "".join(each.priority[0] for each in found.files))
    assert len(found.overview.split()) <= 400
    for each in found.files:
        edges = [0, *(line for span in each.ranges for line in span), (shop.root / each.path).read_text().count("\n")]
        assert edges == sorted(edges)
        assert 0 < len(each.reason) < 80


def test_a_topic_that_names_a_folder_lists_its_definitions(repo):
    service = 'package payment\n\nimport "shop/store"\n\nfunc Charge() {\n\tstore.Save()\n}\n'
    repo.write(
        {"go.mod": "module shop\n", "payment/service.go": service, "store/db.go": "package store\nfunc Save() {}\n"}
    )
    found = find("how does payment work", repo.root)
    assert [(each.path, each.ranges) for each in found.files] == [
        ("payment/service.go", ((5, 7),)),
        ("store/db.go", ((2, 2),)),
    ]


def test_a_route_counts_as_a_caller_of_what_it_is_handed(repo):
    repo.write({"auth.js": "export function authenticate(req) {}\n"})
    route = "router.get('/me', authenticate, (q) => {\n  q.send();\n});\n"
    repo.write({"routes.js": f"import {{ authenticate }} from './auth.js';\n\n{route}"})
    found = find("authenticate", repo.root, level="thorough")
    assert (found.files[1].ranges, found.files[1].reason) == (((3, 5),), 'Uses authenticate() in "router.get /me"')


def test_a_statement_outside_definitions_is_listed_whole(repo):
    repo.write({"a.py": "import os\n\nregister(\n    'signup',\n    1,\n)\n\nother()\n"})
    assert find("signup bug", repo.root).files[0].ranges == ((3, 6),)


def test_a_report_keeps_to_the_limit_and_order_of_callers(indexed_shop):
    found = find("charge is wrong\n\nWhen I call charge with 0 it gives 0.", indexed_shop.root)
    assert [path for path in paths(found) if path in CALLERS] == CALLERS[:3]


def test_the_word_test_alone_matches_no_test(shop):
    shop.write({"tests/test_login.py": "def test_login():\n    assert login(1)\n"})
    assert paths(find("login tests", shop.root), "must") == ["tests/test_login.py"]
    assert paths(find("currency tests", shop.root), "must") == ["tests/test_service.py"]
    assert paths(find("kubernetes tests", shop.root)) == []


@pytest.mark.parametrize("query", ["explain the architecture", "audit the codebase", "how does this project work?"])
def test_a_question_without_a_topic_gets_the_most_imported_code(shop, query):
    shop.write({"src/explained.py": "def explain_base_project(): pass\n"})
    found = find(query, shop.root)
    assert (found.files[0].path, found.files[0].reason) == (
        "src/pay/service.py",
        "Defines charge(), describe(), TIMEOUT_SECONDS and 1 more",
    )


def test_every_calling_test_is_listed_and_very_thorough_keeps_some(repo):
    call = "from core import reconcile\n\n\ndef run():\n    reconcile()\n"
    repo.write({"core.py": "def reconcile(): pass\n"} | {f"job{number}.py": call for number in range(130)})
    repo.write({f"tests/test_{number}.py": call for number in range(14)})
    for level in ("thorough", "very-thorough"):
        assert sum(path.startswith("tests/") for path in paths(find("reconcile", repo.root, level=level))) == 14


def test_a_fixture_that_only_imports_the_core_is_no_test_of_it(shop):
    shop.write({"tests/apps/demo.py": "import pay.service\n\napp = make()\n"})
    assert "tests/apps/demo.py" not in paths(find(QUERY, shop.root, level="thorough"))


def test_relations_say_for_code_what_reasons_say_for_people(indexed_shop):
    found = find("charge", indexed_shop.root, level="medium")
    assert entry(found, "src/pay/service.py").relation is None
    assert entry(found, "src/pay/routes.py").relation == UsesListed()
    assert entry(found, "src/pay/gateway.py").relation == CalledBy("charge()")
    assert entry(found, "src/pay/types.py").relation is None
