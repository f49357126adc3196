import pytest

FILES = {
    "pay/service.py": '''
        TIMEOUT = 30

        def send(amount, timeout): ...

        def charge(
            amount,
            retries=1,
        ):
            """Take the money."""
            return send(amount, TIMEOUT)
    ''',
    "pay/routes.py": """
        from pay.service import charge

        def post_payment():
            charge(1)
            charge(2)

        print(charge)
    """,
    "tests/test_pay.py": """
        from pay.service import charge

        def test_charge():
            assert charge(1)
    """,
}


def test_text(indexed):
    done = indexed(FILES).run("symbol", "charge")
    assert done.returncode == 0
    assert done.stdout.splitlines() == [
        "## charge (function) pay/service.py:5-10",
        "def charge(amount, retries=1)",
        "Take the money.",
        "CALLERS (2):",
        "- pay/routes.py:3-5 - post_payment calls it at lines 4, 5",
        "- pay/routes.py:7-7 - top-level code uses it at line 7",
        "CALLEES (2):",
        "- pay/service.py:3-3 - send, called at line 10",
        "- pay/service.py:1-1 - TIMEOUT, used at line 10",
        "TESTS (1):",
        "- tests/test_pay.py:3-4 - test_charge calls it at line 4",
    ]


def test_json_from_another_folder(indexed):
    assert indexed(FILES).json("symbol", "service.send", "-C", "tests") == {
        "name": "service.send",
        "definitions": [
            {
                "name": "send",
                "path": "pay/service.py",
                "start": 3,
                "end": 3,
                "kind": "function",
                "signature": "def send(amount, timeout): ...",
                "doc": "",
                "other_parts": [],
                "implements": [],
                "implementations": [],
                "callers": [
                    {"name": "charge", "path": "pay/service.py", "start": 5, "end": 10}
                    | {"lines": [10], "call": True, "through": ""}
                ],
                "caller_doubts": [],
                "callees": [],
                "tests": [],
            }
        ],
        "additional_definitions": [],
        "suggestions": [],
        "left_out": [],
    }


def test_long_lists_are_cut_in_text_only(repo):
    repo.write({"app.py": "def base(): ...\n" + "".join(f"def user{n}(): base()\n" for n in range(23))})
    assert "… and 3 more; --json lists all" in repo.run("symbol", "base").stdout.splitlines()
    assert len(repo.json("symbol", "base")["definitions"][0]["callers"]) == 23


def test_an_ambiguous_name_shows_source_first_and_states_the_cap(repo):
    repo.write(dict.fromkeys(["a_tests/test_run.py", *(f"jobs/job{n:02}.py" for n in range(11))], "def run(): ...\n"))
    report = repo.json("symbol", "run")
    assert [each["path"] for each in report["definitions"]] == [f"jobs/job{n:02}.py" for n in range(10)]
    assert [each["path"] for each in report["additional_definitions"]] == ["jobs/job10.py", "a_tests/test_run.py"]
    assert repo.run("symbol", "run").stdout.startswith("12 definitions of run, the first 10 in detail.")


def test_overloads_are_one_definition(repo):
    repo.write({"a.py": "@overload\ndef f(x: int): ...\ndef f(x):\n    x += 1\n    return x\nf(1)\n"})
    (definition,) = repo.json("symbol", "f")["definitions"]
    assert (definition["start"], len(definition["callers"])) == (3, 1)
    assert definition["other_parts"] == [{"name": "f", "path": "a.py", "start": 1, "end": 2}]


@pytest.mark.parametrize("name", ["chrage", "Wrong.charge"])
def test_an_unknown_name_gets_suggestions(indexed, name):
    repo = indexed(FILES)
    done = repo.run("symbol", name)
    assert (done.returncode, done.stdout) == (1, f"No definition of {name} found.\nDid you mean: charge?\n")
    empty = {"name": name, "definitions": [], "additional_definitions": [], "suggestions": ["charge"], "left_out": []}
    assert repo.json("symbol", name) == empty


@pytest.mark.parametrize("name", ["", "  ", "x" * 501])
def test_what_cannot_be_a_name_is_bad_usage(repo, name):
    done = repo.run("symbol", name)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("name", ['"*(', "::", "a.py:", "\udcff", "計算"])
def test_odd_names_are_just_not_found(indexed, name):
    assert indexed(FILES).run("symbol", name).returncode == 1


def test_a_miss_names_a_left_out_file_that_holds_the_name(repo):
    done = repo.write({"app.py": "x = 1\n", "lib.min.js": "function zoneFare(){}"}).run("symbol", "Tram.zoneFare")
    assert (done.returncode, done.stdout.splitlines()[1]) == (
        1,
        "It occurs in lib.min.js, which is not indexed (minified).",
    )


FARES = {
    "Fares.java": "interface Fares {\n    int price(int zones);\n}\n",
    "Flat.java": "class Flat implements Fares {\n    public int price(int zones) { return 2; }\n}\n",
    "Kiosk.java": "class Kiosk {\n    int quote(Fares fares) { return fares.price(1); }\n}\n",
}


def test_implementations_both_ways_and_calls_through_an_interface(repo):
    repo.write(FARES)
    assert repo.run("symbol", "Flat.price").stdout.splitlines()[2:6] == [
        "IMPLEMENTS (1):",
        "- Fares.java:2-2 - Fares.price",
        "CALLERS (1):",
        "- Kiosk.java:2-2 - Kiosk.quote calls it through Fares.price at line 2",
    ]
    found = {each["name"]: each for each in repo.json("symbol", "price")["definitions"]}
    assert [each["name"] for each in found["Fares.price"]["implementations"]] == ["Flat.price"]
    assert {name: each["callers"][0]["through"] for name, each in found.items()} == {
        "Fares.price": "",
        "Flat.price": "Fares.price",
    }


def test_it_says_when_no_callers_may_be_wrong(repo):
    repo.write({"app.py": "@app.route('/')\ndef home(): ...\n", "page.html": "<a href=\"{{ url_for('home') }}\">\n"})
    assert repo.run("symbol", "home").stdout.splitlines()[2:6] == [
        "CALLERS: none found",
        "CALLERS MAY BE MISSING:",
        "- @app.route('/') may register it",
        "- a string, template or setting names it at page.html:1",
    ]
    assert repo.json("symbol", "home")["definitions"][0]["caller_doubts"] == [
        {"reason": "decorated", "evidence": ["@app.route('/')"]},
        {"reason": "named_in_text", "evidence": ["page.html:1"]},
    ]
