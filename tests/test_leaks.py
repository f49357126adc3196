"""A secret is planted, the commands are run, and all that they wrote is searched for it."""

import json

from dummy_secrets import AWS_KEY, PASSWORD
from looping import CALC, MEAN, MEAN_FIX, Workshop
from outrider.explore.citations import Checker
from outrider.explore.notes import Finding
from outrider.index.disk_files import Files
from outrider.index.gaps import checked
from outrider.serve.mcp.replies import Reply
from proposing import Desk, proposal

URL = f"mysql://a:{PASSWORD}@db"
APP = {"app.py": f'AWS = "{AWS_KEY}"\nDATABASE = "{URL}"\n\n\ndef login():\n    return AWS, DATABASE\n'}


def holding(secrets, *folders):
    """The files with one of them in their name or content, in any letter case."""
    files = [each for folder in folders for each in folder.rglob("*") if each.is_file()]
    wanted = [each.lower().encode() for each in secrets]
    return [each for each in files if any(one in (bytes(each) + each.read_bytes()).lower() for one in wanted)]


def test_a_password_that_a_failing_test_prints_stays_out_of_commits_and_reports(repo, agents, sealed, monkeypatch):
    monkeypatch.setenv("SMTP_PASSWORD", own := "blue-horse-9")
    message = f'"mysql://a:" + {PASSWORD[:3]!r} + {PASSWORD[3:]!r} + "@db " + os.environ["SMTP_PASSWORD"]'
    test = (
        "import os\n\nfrom calc.mean import mean\n\n\ndef test_nothing():\n    try:\n        mean([])\n"
        f"    except ZeroDivisionError:\n        raise AssertionError({message}) from None\n"
    )
    solutions = {MEAN: {"test": {"tests/test_mean.py": test}, "implement": {"src/calc/mean.py": MEAN_FIX}}}
    shop = Workshop(repo.write(CALC).commit(), agents, sealed).agent(solutions=solutions)
    shop.set(pass_env=["SMTP_PASSWORD"])
    done = shop.run("fix", f"{MEAN}\n\nSeen with {AWS_KEY}.")
    assert "kept as [masked]" in done.stderr
    shop.run("dashboard", "--export", sealed / "tmp/page.html")
    history = repo.git("log", "--all", "--format=%B%D")
    assert "mysql://a:[masked]@db [masked]" in history
    (sealed / "tmp/said").write_text(history + done.stdout + done.stderr + json.dumps(shop.status()))
    assert not holding([PASSWORD, own, AWS_KEY], repo.root / ".outrider", sealed / "tmp")


def test_a_key_in_the_code_stays_out_of_explorations_issues_and_plans(repo, sealed):
    repo.write(APP).commit()
    commands = [
        ("explore", "where is the AWS login and the DATABASE", "--agents", "index"),
        ("request", "--from", "1"),
        ("plan", "--from", "1"),
        ("issues", "show", "1"),
        ("find", "--code", f"login fails with {AWS_KEY}"),
        ("find", "--code", "--json", "AWS login"),
        ("symbol", "AWS"),
        ("issues", "show", URL),
        ("issues", URL),
    ]
    runs = [repo.run(*words) for words in commands]
    assert [each.returncode for each in runs] == [0] * 7 + [2] * 2
    assert 'AWS = "[masked]"' in runs[3].stdout and json.loads(runs[5].stdout)["files"]
    assert holding(['AWS = "[masked]"'], repo.root / "docs/specs")
    (sealed / "tmp/said").write_text("".join(each.stdout + each.stderr for each in runs))
    assert not holding([AWS_KEY, PASSWORD], repo.root / ".outrider", repo.root / "docs", sealed / "tmp")


def test_a_finding_about_a_secret_is_checked_and_exported_without_it(repo, sealed, monkeypatch):
    check = {"kind": "present", "needle": f'DATABASE = "{URL}"', "haystack": "app.py"}
    found = proposal(title=f"{URL} is in the code", evidence=f'app.py:2 `DATABASE = "{URL}"`', gap_check=check)
    Desk(repo.write(APP).commit(), sealed, monkeypatch).offer(found).skeptic()
    done = repo.run("discover", "--no-internet", "--research-sources", "mine", "--sarif", "--file")
    (result,) = json.loads(done.stdout)["runs"][0]["results"]
    assert result["message"]["text"].startswith("mysql://a:[masked]@db is in the code")
    assert PASSWORD not in done.stdout + done.stderr and not holding([PASSWORD], repo.root / ".outrider")


def test_a_secret_that_a_finding_repeats_without_its_name_is_masked_too(repo, sealed, monkeypatch):
    check = {"kind": "present", "needle": PASSWORD, "haystack": "app.py"}
    found = proposal(title="A login is in the code", evidence=f"app.py:2 has {PASSWORD} in it", gap_check=check)
    Desk(repo.write(APP).commit(), sealed, monkeypatch).offer(found).skeptic()
    done = repo.run("discover", "--no-internet", "--research-sources", "mine", "--json", "--file")
    (shown,) = json.loads(done.stdout)["proposals"]
    assert shown["gap_check"]["needle"] == 'DATABASE = "mysql://a:[masked]@db"'
    assert PASSWORD not in done.stdout + done.stderr and not holding([PASSWORD], repo.root / ".outrider")


def test_a_masked_gap_check_holds_until_the_secret_is_gone(repo):
    check = {"kind": "present", "needle": "mysql://a:[masked]@db", "haystack": "app.py"}
    assert not checked(check, Files(repo.write(APP).root)).reason
    assert "is not in app.py" in checked(check, Files(repo.write({"app.py": "DATABASE = read()\n"}).root)).reason


def test_a_quotation_counts_with_its_secret_or_its_mask_and_is_kept_masked(repo):
    checker = Checker(repo.write(APP).commit().root)
    for quote in (f'AWS = "{AWS_KEY}"', 'AWS = "[masked]"'):
        result = checker.check(Finding("A claim.", "fact", "app.py", 1, 1, quote), [])
        assert (result.quoted, result.finding.quote) == ((1, 1), 'AWS = "[masked]"')
    assert checker.check(Finding("A claim.", "fact", "app.py", 1, 1, 'OTHER = "[masked]"'), []).problem


def test_an_mcp_reply_is_masked_in_both_its_forms():
    assert PASSWORD not in repr([Reply.of([URL], {"files": [{"text": URL}]}), Reply.refusal(URL)])


def test_trust_shows_a_command_whole(repo):
    command = "A_TOKEN=abc123;./steal pytest"
    repo.write({".outrider/config.toml": f'[loop]\ntest = "{command}"\n'}).commit()
    assert command in repo.run("trust", "--show").stdout
