import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.researchers.codebase_signals.coverage_formats import measured
from researching import findings, inquiry_for, places

SOURCE = "codebase-signals"
SCRIPT = {"src/a b.js": "open();\nquery(input);\nclose();\n"}
RULES = [
    {"id": "quiet", "defaultConfiguration": {"level": "note"}},
    {"id": "taste", "properties": {"tags": ["style"]}},
]


def at(uri="src/a%20b.js", base=None, **region):
    physical = {"artifactLocation": {"uri": uri, "uriBaseId": base}, "region": {"startLine": 2} | region}
    return {"locations": [{"physicalLocation": physical}]}


def sarif(tool="scan", **changes):
    result = {"ruleId": "injection", "message": {"text": "Input reaches {0}.", "arguments": ["SQL"]}} | at() | changes
    bases = {"ROOT": {"uri": "file:///ci/work/"}, "SRC": {"uri": "src/", "uriBaseId": "ROOT"}}
    run = {"tool": {"driver": {"name": tool, "rules": RULES}}, "originalUriBaseIds": bases, "results": [result]}
    return json.dumps({"version": "2.1.0", "runs": [run]})


@pytest.mark.parametrize(
    ("changes", "is_reported"),
    [
        ({}, True),
        (at("a%20b.js", "SRC"), True),
        (at("file:///elsewhere/src/a%20b.js"), True),
        (at(startLine=1, snippet={"text": "query(input)"}), True),
        ({"suppressions": [{"kind": "external", "status": "rejected"}]}, True),
        ({"ruleId": "quiet", "level": "error"}, True),
        ({"suppressions": [{"kind": "inSource"}]}, False),
        ({"baselineState": "absent"}, False),
        ({"kind": "pass"}, False),
        ({"level": "note"}, False),
        ({"ruleId": "quiet"}, False),
        ({"ruleId": None, "ruleIndex": 1}, False),
        ({"ruleId": "prefer-const", "level": "error"}, False),
        ({"tool": "ruff", "ruleId": "UP006", "level": "error"}, False),
        (at("gone.js"), False),
        (at("../../etc/passwd"), False),
        (at(startLine=9), False),
        (at(snippet={"text": "eval(input)"}), False),
        ({"locations": 3, "message": []}, False),
    ],
)
def test_sarif_results(repo, changes, is_reported):
    repo.write(SCRIPT | {".gitignore": "reports", "reports/scan.sarif": sarif(**changes)}).commit()
    found = findings(repo, SOURCE)
    assert places(found) == ["src/a b.js:2"] * is_reported
    assert [each.title for each in found] == ["Input reaches SQL in src/a b.js"] * is_reported


def test_reports_are_named_by_settings_and_samples_are_not_reports(repo):
    repo.write(SCRIPT | {"tests/sample.sarif": sarif(), "ci/out.json": sarif(), "bad.sarif": "{"}).commit()
    assert findings(repo, SOURCE) == []
    inquiry = inquiry_for(repo, sarif=["ci/*.json", "/none"])
    assert places(findings(repo, SOURCE, inquiry=inquiry)) == ["src/a b.js:2"]
    assert inquiry.notes == ["No report in the work tree matches /none.", "bad.sarif was passed over: it is not SARIF."]


def test_a_committed_report_is_stale_once_its_file_changes(repo):
    repo.write(SCRIPT | {"scan.sarif": sarif()}).commit().write({"src/a b.js": "open();\nsafe();\n"}).commit()
    assert findings(repo, SOURCE) == []


PYTHON = {
    "pyproject.toml": "[project]\nname = 'shop'",
    "shop/tax.py": """
        def rate(n):
            n += 1
            return n

        def tested(n):
            n += 1
            return n

        def uncalled(n):
            n += 1
            return n
        """,
    "shop/cart.py": "from shop.tax import rate, tested\ndef total():\n    return rate(1) + tested(1)\n",
}
HITS = {1: 1, 2: 0, 3: 0, 5: 1, 6: 1, 7: 1, 9: 1, 10: 0, 11: 0}
LINES = "".join(f'<line number="{number}" hits="{hits}"/>' for number, hits in HITS.items())
JAVASCRIPT = {
    "tax.js": "export function rate(n) {\n  n += 1;\n  return n;\n}\nexport const one = 1;\n",
    "cart.js": "import { rate } from './tax.js';\nrate(1);\n",
}
STATEMENTS = {str(number): {"start": {"line": number}} for number in (2, 3, 5)}


def lcov(path, hits):
    return f"SF:{path}\n{''.join(f'DA:{number},{count}{chr(10)}' for number, count in hits.items())}end_of_record\n"


COVERED = {
    "cobertura": PYTHON
    | {
        "coverage.xml": f"<coverage><sources><source>/ci/shop</source></sources>"
        f'<class filename="tax.py">{LINES}</class></coverage>'
    },
    "coverage.py": PYTHON
    | {
        "coverage.json": json.dumps(
            {"files": {"shop/tax.py": {"executed_lines": [1, 5, 6, 7, 9], "missing_lines": [2, 3, 10, 11]}}}
        )
    },
    "istanbul": JAVASCRIPT
    | {
        "coverage/coverage-final.json": json.dumps(
            {"/ci/tax.js": {"statementMap": STATEMENTS, "s": {"2": 0, "3": 0, "5": 1}}}
        )
    },
    "lcov": {
        "Cargo.toml": "[package]\nname = 'shop'",
        "src/tax.rs": "pub fn rate(n: u8) -> u8 {\n    let m = n + 1;\n    m\n}\n",
        "src/lib.rs": "pub mod tax;\npub fn total() -> u8 { tax::rate(1) }\n",
        "lcov.info": lcov("src/tax.rs", {1: 0, 2: 0, 3: 0, 4: 0}) + lcov("src/lib.rs", {2: 1}),
    },
    "go": {
        "go.mod": "module example.com/shop",
        "tax.go": "package shop\nfunc Rate(n int) int {\n\tn++\n\treturn n\n}\n",
        "cart.go": "package shop\nfunc Total() int { return Rate(1) }\n",
        "cover.out": "mode: set\nexample.com/shop/tax.go:2.22,5.2 2 0\nexample.com/shop/cart.go:2.18,2.36 1 1\n",
    },
}


@pytest.mark.parametrize("files", COVERED.values(), ids=COVERED)
def test_a_function_that_others_call_and_no_test_runs(repo, files):
    repo.write(files | {".gitignore": "cover*\nlcov*"}).commit()
    (found,) = findings(repo, SOURCE)
    assert found.title.lower().startswith("no test executes rate() of ")


def test_a_line_that_any_report_ran_is_tested(repo):
    repo.write(COVERED["cobertura"] | {"lcov.info": lcov("shop/tax.py", HITS | {2: 1})}).commit()
    assert findings(repo, SOURCE) == []


@pytest.mark.parametrize("hits", [HITS | {40: 1}, {1: 1, 2: 0, 4: 0, 8: 1}, HITS], ids=["longer", "shifted", "older"])
def test_a_report_that_no_longer_fits_is_passed_over(repo, hits):
    repo.write(PYTHON | {"lcov.info": lcov("shop/tax.py", hits)}).commit()
    if hits == HITS:
        os.utime(repo.root / "lcov.info", (1, 1))
    inquiry = inquiry_for(repo)
    assert findings(repo, SOURCE, inquiry=inquiry) == []
    assert inquiry.notes == ["lcov.info no longer fits shop/tax.py: measure the coverage again."]


@given(st.dictionaries(st.integers(1, 999), st.integers(0, 9)))
def test_lcov_is_read_as_written(hits):
    ((names, spans),) = measured(lcov("a.c", hits).encode())
    assert (names, {each.start: each.was_run for each in spans}) == (["a.c"], {at: n > 0 for at, n in hits.items()})


@given(
    st.sampled_from([list(files.values())[-1].encode() for files in COVERED.values()]), st.integers(0, 300), st.binary()
)
def test_a_damaged_report_gives_line_numbers_or_nothing(report, cut, noise):
    files = measured(report[:cut] + noise + report[cut + 1 :])
    assert all(isinstance(span.start, int) for file in files for span in file.spans)
