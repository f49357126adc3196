import json
import random
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import outrider
from outrider.api import explore
from outrider.explore.citations import Checker
from outrider.explore.markdown import plain, prose, section
from outrider.explore.notes import Finding

SERVICE = "src/pay/service.py"
LOOP = "for _ in range(MAX_RETRIES):"


def check(repo, path, start, end, quote, kind="fact"):
    return Checker(repo.root).check(Finding("A claim.", kind, path, start, end, quote), [Path("/seen/here")])


@pytest.mark.parametrize(
    ("path", "start", "end", "quote", "lines", "was_corrected"),
    [
        (SERVICE, 10, 10, LOOP, (10, 10), False),
        (SERVICE, 8, 15, LOOP, (8, 15), False),
        (f"./{SERVICE}:10", 10, 0, "for  _ in\trange( MAX_RETRIES ) :", (10, 10), False),
        (f"/seen/here/{SERVICE}", 10, 11, f"{LOOP} try:", (10, 11), False),
        (SERVICE, 10, 11, f"10: {LOOP}\n11:     try:", (10, 11), False),
        (SERVICE, 10, 14, f"`{LOOP} ... except TimeoutError:`", (10, 14), False),
        (SERVICE, 5, 5, "MAX_RETRIES = 3", (5, 5), False),
        (SERVICE, 2, 3, LOOP, (10, 10), True),
        (SERVICE, 10, 10, f"{LOOP}\ntry:", (10, 11), True),
        (SERVICE, 10, 9999, LOOP, (10, 10), True),
        (SERVICE, -1, 10, LOOP, (10, 10), True),
    ],
)
def test_a_true_quote_holds_and_its_lines_are_corrected(indexed_shop, path, start, end, quote, lines, was_corrected):
    checked = check(indexed_shop, path, start, end, quote)
    assert (checked.problem, checked.finding.path) == ("", SERVICE)
    assert ((checked.finding.start, checked.finding.end), checked.was_corrected) == (lines, was_corrected)


@pytest.mark.parametrize(
    ("path", "quote", "problem"),
    [
        (SERVICE, "for _ in range(MAX_TRIES):", "not in the file"),
        (SERVICE, "TIMEOUT_SECONDS = 3", "not in the file"),
        (SERVICE, f"except TimeoutError: ... {LOOP}", "not in the file"),
        (SERVICE, "for ... :", "not in the file"),
        (SERVICE, " ", "no quote"),
        (SERVICE, "try:", "too short"),
        (SERVICE, "payment", "too short"),
        (SERVICE, "MAX_RETRIES", "too short"),
        (SERVICE, '"""', "too short"),
        ("src/pay/gone.py", LOOP, "no such file"),
        ("src/pay", LOOP, "no such file"),
        ("a\0b", LOOP, "no such file"),
        ("x" * 5000, LOOP, "no such file"),
        ("../outside.py", LOOP, "outside the repository"),
        ("link.py", LOOP, "outside the repository"),
        (".git/HEAD", "ref: refs/heads/main", "own files"),
        (".env", LOOP, "secrets"),
        ("", LOOP, "cites no file"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_false_citation_is_no_fact(shop, path, quote, problem):
    shop.write({"../outside.py": LOOP, ".env": LOOP})
    (shop.root / "link.py").symlink_to("../outside.py")
    checked = check(shop, path, 1, 10, quote)
    assert (checked.is_fact, problem in checked.problem) == (False, True), checked.problem


def test_a_file_as_users_save_it_and_a_notebook(repo):
    cell = {"cell_type": "code", "source": ['print("a long enough line")']}
    repo.write(
        {"a.py": b"\xef\xbb\xbffirst_line = 1\r\n\x0c\r\nlast_line = 2", "b.ipynb": json.dumps({"cells": [cell]})}
    )
    cited = [("a.py", 1, "first_line = 1"), ("a.py", 3, "last_line = 2"), ("b.ipynb", 1, cell["source"][0])]
    assert [check(repo, path, line, line, quote)[1:3] for path, line, quote in cited] == [("", False)] * 3


def test_an_inference_needs_no_citation_but_may_not_have_a_false_one(indexed_shop):
    problems = [
        check(indexed_shop, *each, kind="inference").problem for each in [("", 0, 0, ""), (SERVICE, 99, 99, "")]
    ]
    assert problems == ["", "the file has no such lines"]


def test_places_in_prose_are_checked_too(indexed_shop):
    said = f"See `{SERVICE}:10`, service.py:8-15, `{SERVICE}:99`, gone.py:1 and http://example.com:80/a.py"
    checked = Checker(indexed_shop.root, [SERVICE]).check(Finding(said, "inference"))
    assert re.findall(r"(\S+) \(unverified\)", checked.finding.claim) == [f"`{SERVICE}:99`", "gone.py:1"]


@given(st.text("#`<>[]()!*_\\\n\r\x1b a1.&;-"))
def test_text_stays_text_in_markdown(text):
    line = prose(text)
    outside_code = re.sub(r"\\.|`[^`]+`", "", line)
    assert not re.search(r"[<\[\n\r\x1b`]", outside_code)
    assert not line.startswith(("#", ">", "-"))
    if not re.search("[`\x1b]", text):
        assert plain(line) == " ".join(text.split())


def test_of_200_generated_citations_no_false_one_is_a_fact_and_no_true_one_is_lost(repo, agents, sealed):
    """The repository is Outrider's own source."""
    shutil.copytree(Path(outrider.__file__).parent, repo.root / "src", ignore=shutil.ignore_patterns("__pycache__"))
    repo.commit()
    chance = random.Random(3)
    lines = [
        (path.relative_to(repo.root).as_posix(), number, line)
        for path in sorted(repo.root.rglob("*.py"))
        for text in [path.read_text()]
        for number, line in enumerate(text.split("\n"), 1)
        if len(re.findall(r"\w+", line)) > 2 and "".join(text.split()).count("".join(line.split())) == 1
    ]
    findings, expected = [], {}
    for at, (path, number, line) in enumerate(chance.sample(lines, 200)):
        kind = ("true", "spaced", "shifted", "misquoted", "missing", "outside", "elsewhere", "short")[at % 8]
        cited = {
            "claim": f"claim{at}{kind}",
            "kind": "fact",
            "path": path,
            "start": number,
            "end": number,
            "quote": line,
        }
        words = re.findall(r"\w+", line)
        (sealed / f"outside{at}.py").write_text("\n" * (number - 1) + line)
        findings.append(
            cited
            | {
                "spaced": {"quote": "\t " + "   ".join(line.split())},
                "shifted": dict.fromkeys(("start", "end"), number + chance.choice([-500, -7, -1, 1, 3, 5000])),
                "misquoted": {"quote": line.replace(words[1], "zq" + words[1][::-1], 1)},
                "missing": {"path": f"{path}x"},
                "outside": {"path": str(sealed / f"outside{at}.py")},
                "elsewhere": {"path": "src/__main__.py" if "__main__" not in path else "src/api.py"},
                "short": {"quote": words[0][:3]},
            }.get(kind, {})
        )
        if kind in ("true", "spaced", "shifted"):
            expected[cited["claim"]] = f"{path}:{number}"
    # The synthesis keeps only some, and passes on false ones too.
    agents.add("one", f"answer(*{findings!r}[:: 1 if role == 'explore' else 3])")

    report = Path(explore("how are citations checked", repo.root, level="medium").report).read_text()
    facts, _, unverified = section(report, "Findings").partition("### Unverified claims")
    assert {claim: place for place, claim in re.findall(r"^- `(.+?)` (claim\w+)", facts, re.M)} == expected
    assert set(re.findall(r"claim\d\w+", unverified)) == {each["claim"] for each in findings} - expected.keys()


@pytest.mark.parametrize(
    ("quote", "holds"),
    [
        ("allow_access(user)", False),
        ("def check_pass", False),
        ("rate = 0", False),
        ("def check_password(user): ... return disallow_access(user)", False),
        ("disallow_access(user)", True),
        ("def check_password(user): return user.pass", True),
        ("日本語の設定", True),
    ],
)
def test_a_quote_starts_and_ends_between_words(repo, quote, holds):
    text = "def check_password(user):\n    return user.password\n" + "\n" * 9
    repo.write(
        {"a.py": f"{text}def other(user):\n    return disallow_access(user)\nrate = 0.5  # この日本語の設定だ\n"}
    )
    assert check(repo, "a.py", 1, 2, quote).is_fact == holds


def test_places_as_they_are_written(repo):
    repo.write({"app/[id]/(group)/page.tsx": "x\n"})
    said = "(app/[id]/(group)/page.tsx:1) app/[id]/(group)/page.tsx:0 Makefile:77 nope.py#L3"
    claim = Checker(repo.root).check(Finding(said, "inference")).finding.claim
    assert re.findall(r"(\S+) \(unverified\)", claim) == said.split()[1:]
