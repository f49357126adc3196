"""The command: its output, its arguments and its failures."""

import os
import pty
import re
import shlex
import subprocess
import sys
from contextlib import suppress

import pytest

from support import OUTRIDER, Repo

QUERY = "payment timeout bug"


def test_plain_text(indexed_shop):
    done = indexed_shop.run("find", f"{QUERY}\nDO NOT EXPLORE: billing, admin, cart")
    lines = done.stdout.splitlines()
    assert done.returncode == 0
    assert lines[:3] + lines[4:] == [
        "**Thoroughness**: medium — one subsystem",
        "",
        "## OVERVIEW",
        "",
        "## FILES TO READ",
        "MUST READ:",
        "- src/pay/service.py:4-4,8-15 - Defines charge(): Charge a payment, and retry on timeout",
        "SHOULD READ:",
        "- src/pay/jobs/nightly.py:4-5 - Calls charge() from sweep()",
        "- src/pay/routes.py:4-6 - Calls charge() from buy()",
        "- src/pay/gateway.py:4-5 - Defines send(), called by charge()",
        "REFERENCE:",
        "- src/pay/types.py:1-2 - Defines Payment, used by charge()",
        "",
        "## OUT OF SCOPE",
        "- src/admin/: calls charge() → excluded because: DO NOT EXPLORE admin",
        "- src/billing/: calls charge() → excluded because: DO NOT EXPLORE billing",
        "- src/cart/: calls charge() → excluded because: DO NOT EXPLORE cart",
    ]


@pytest.mark.parametrize("flags", [[], ["--flat"]])
def test_json(indexed_shop, flags):
    found = indexed_shop.json("find", "deliver_email", *flags)
    assert isinstance(found.pop("overview"), str)
    assert found == {
        "query": "deliver_email",
        "level": "quick",
        "reason": "one entity",
        "files": [
            {
                "path": "src/mail/sender.py",
                "priority": "must",
                "ranges": [[1, 2]],
                "reason": "Defines deliver_email()",
                "score": 1,
            }
        ],
        "out_of_scope": [],
        "additional_files": 0,
        "notes": [],
        "research_file": None,
        "flow": [],
        "match": "strong",
        "doubt": "",
        "absent_words": [],
    }


def test_flat_prints_the_best_files(indexed_shop):
    lines = indexed_shop.run("find", "charge", "--flat", "-k", "2").stdout.splitlines()
    assert len(lines) == 2
    assert lines[0] == 'src/pay/service.py:8: def charge(payment: Payment, currency="EUR", note=""):'


def test_code_is_numbered_and_cannot_close_its_fence(repo):
    repo.write({"a.py": 'def fence():\n    return "```\x1b[2J"\n'})
    printed = repo.run("find", "fence", "--code").stdout
    assert printed.endswith('````\n1  def fence():\n2      return "```\\x1b[2J"\n````\n')
    assert (
        repo.json("find", "fence", "--code")["files"][0]["code"][0]["text"] == 'def fence():\n    return "```\x1b[2J"'
    )


def test_a_file_name_cannot_forge_a_line(repo):
    repo.write({"a\nSHOULD READ:\nb.py": "def refund(): pass\n"})
    assert "SHOULD READ:" not in repo.run("find", "refund").stdout.splitlines()


def test_an_ample_budget_changes_nothing(indexed_shop):
    assert indexed_shop.run("find", QUERY, "--budget", "5000").stdout == indexed_shop.run("find", QUERY).stdout


def test_standard_input_as_users_save_it(indexed_shop):
    report = "Charge times out\n\nThe payment is retried three times.\n"
    clean, saved = (
        indexed_shop.run("find", "-", stdin=each)
        for each in (report.encode(), f"\n{report}\n".replace("\n", "\r\n").encode("utf-8-sig"))
    )
    assert (saved.returncode, saved.stdout) == (0, clean.stdout)


def test_arguments_as_users_type_them(indexed_shop):
    assert indexed_shop.json("find", "payment", "timeout")["query"] == "payment timeout"
    assert indexed_shop.json("find", "--force is ignored by charge")["query"] == "--force is ignored by charge"
    assert (
        Repo(indexed_shop.root.parent).json("find", "-C", "repo/src", "--level", "QUICK", "login")["files"][0]["path"]
        == "src/auth/login.py"
    )
    for arguments in (
        ["charge", "--scope", "src/cart", "src/admin"],
        ["--scope", "src/cart", "--scope=src/admin", "charge"],
    ):
        assert sorted(each["path"] for each in indexed_shop.json("find", *arguments)["files"]) == [
            "src/admin/tools.py",
            "src/cart/basket.py",
        ]


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ([], b"", "The query is empty"),
        ([" "], b"", "The query is empty"),
        (["-"], b"\xef\xbb\xbf\r\n", "The query is empty"),
        (["-"], b"a " * 600_000, "over the limit of 1 MB"),
        (["-"], "charge".encode("utf-16"), "save it as UTF-8"),
        (["charge", "--diff"], b"", "one or the other"),
        (["charge", "--level", "deep"], b"", "'deep' is not one of"),
        (["charge", "-C", "nowhere"], b"", "'nowhere' does not exist"),
    ],
    ids=range(8),
)
def test_bad_input_is_refused_before_any_work(shop, sealed, arguments, stdin, message):
    done = shop.run("find", *arguments, stdin=stdin)
    assert (done.returncode, done.stdout, message in done.stderr) == (2, "", True)
    assert not (sealed / "outrider").exists()


@pytest.mark.parametrize("filler", [b"a", b"a.", b'"', b"<!--\n", b" ", b"at x(", b"word \n"])
def test_a_query_just_within_the_limit_is_answered(indexed_shop, filler):
    query = (b"deliver_email fails\n" + filler * 2**20)[: 2**20]
    assert indexed_shop.json("find", "-", stdin=query)["files"][0]["path"] == "src/mail/sender.py"


def test_nothing_found_exits_with_1_and_still_prints_json(indexed_shop):
    done = indexed_shop.run("find", "kubernetes")
    assert (done.returncode, done.stdout.splitlines()[2]) == (1, "No files found matching query")
    assert indexed_shop.json("find", "kubernetes")["files"] == []


@pytest.mark.parametrize(
    ("files", "seen"), [({}, "no files"), ({"README.md": "Hello", "a.png": b"\0"}, "README.md and a.png")]
)
def test_a_repository_without_source(repo, files, seen):
    done = repo.write(files).run("find", "charge")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (
        1,
        f"No source code files found in repository. Found: {seen}.",
    )


def test_a_repository_with_no_commit(repo):
    assert (
        repo.write({"a.py": "def charge(): pass\n"}).run("find", "charge", "--flat").stdout
        == "a.py:1: def charge(): pass\n"
    )


@pytest.mark.parametrize(
    "arguments", [["find", "charge"], ["find", "charge", "--json"], ["index"], ["symbol", "charge"]]
)
def test_a_closed_pipe_is_no_error(shop, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*OUTRIDER, *arguments], cwd=shop.root, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def in_terminal(repo, *arguments, **variables):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm-256color"} | variables
    process = subprocess.Popen([*OUTRIDER, *arguments], cwd=repo.root, stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    shown = b""
    with suppress(OSError), open(ours, "rb", buffering=0) as screen:
        while more := screen.read(4096):
            shown += more
    assert process.wait() == 0
    return shown.decode()


def test_a_terminal_gets_a_progress_bar_colour_and_links(shop):
    shop.write({f"more/{number}.py": f"x = {number}\n" for number in range(60)})
    shown = in_terminal(shop, "find", "deliver_email")
    assert "Indexing" in shown
    assert f"{(shop.root / 'src/mail/sender.py').as_uri()}\x1b\\\x1b[36msrc/mail/sender.py" in shown
    assert not re.search(r"\x1b\[(\d;)?3\dm", in_terminal(shop, "find", "deliver_email", NO_COLOR="1"))


def test_a_warm_query_imports_no_parser_and_no_rich(shop):
    shop.run("index")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *OUTRIDER[1:], "find", QUERY], cwd=shop.root, capture_output=True
    )
    imported = set(re.findall(r"\| +(\w+)", done.stderr.decode()))
    assert "tantivy" in imported
    assert imported.isdisjoint({"tree_sitter", "rich"})


def test_shell_completion(indexed_shop, monkeypatch):
    for name, value in {
        "_OUTRIDER_COMPLETE": "bash_complete",
        "COMP_WORDS": "outrider find x --level th",
        "COMP_CWORD": "4",
    }.items():
        monkeypatch.setenv(name, value)
    assert indexed_shop.run().stdout == "plain,thorough\n"


@pytest.mark.parametrize("words", ["charge", "charge --flat --code", "--json charge", "kubernetes", "' '"])
def test_a_plain_query_is_answered_as_the_parser_would_and_needs_no_open_input(indexed_shop, words):
    def run(ending):
        command = f"{shlex.join(OUTRIDER)} find {words} {ending}"
        done = subprocess.run(command, shell=True, cwd=indexed_shop.root, stdout=subprocess.PIPE, text=True)
        return done.returncode, re.sub(r'"research_file":"[^"]*"', "", done.stdout)

    assert run("") == run("-C .") == run("<&- 2>&-")


def test_a_query_leaves_no_process_behind(indexed_shop):
    done = subprocess.Popen([*OUTRIDER, "find", "charge"], cwd=indexed_shop.root, start_new_session=True)
    assert done.wait() == 0
    with pytest.raises(ProcessLookupError):
        os.killpg(done.pid, 0)
