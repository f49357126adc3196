import os
import re
import time
from pathlib import Path

import pytest

from outrider.api import find


def test_the_log_has_its_name_mode_and_sections(shop, sealed):
    done = shop.run("find", "payment timeout bug")
    (log,) = (sealed / "tmp").iterdir()
    assert re.fullmatch(r"explore-payment-timeout-\d{8}-\d{6}\.md", log.name)
    assert (done.stderr, log.stat().st_mode & 0o777) == (f"Research log: {log}\n", 0o600)
    text = log.read_text()
    assert re.findall("^## (.*)", text, re.M) == ["Search Log", "Findings", "Files Found", "Exploration Complete"]
    assert "- src/pay/routes.py:4-6 (should): Calls charge() from buy()" in text
    assert re.search(r"- Time: [\d.]+ s\n- Files: 6\n- Searches: \d+\n$", text)


@pytest.mark.parametrize("flags", [["--flat"], ["--level", "quick"]])
def test_quick_and_flat_write_none(shop, sealed, flags):
    assert shop.json("find", "payment timeout", *flags)["research_file"] is None
    assert list((sealed / "tmp").iterdir()) == []


def test_a_taken_name_gets_a_number_and_a_link_is_not_followed(shop, sealed, monkeypatch):
    monkeypatch.setattr(time, "strftime", lambda _: "20300101-000000")
    (sealed / "tmp/explore-payment-timeout-20300101-000000.md").symlink_to(sealed / "target")
    names = [find("../payment/timeout bug", shop.root, research_log=True).research_file for _ in range(2)]
    assert names == [f"{sealed}/tmp/explore-payment-timeout-20300101-000000-{number}.md" for number in (2, 3)]
    assert not (sealed / "target").exists()


def test_old_and_surplus_logs_go_and_nothing_else_does(shop, sealed):
    text = Path(shop.json("find", "payment timeout")["research_file"]).read_text()

    def planted(name, days, text=text, mode=0o600):
        path = sealed / "tmp" / name
        path.write_text(text)
        path.chmod(mode)
        os.utime(path, (time.time() - days * 86400,) * 2)
        return path

    old = planted("explore-old-20200101-000000.md", 8)
    others = [
        planted("explore-notes-20200101-000000.md", 8, "# Exploration: my own notes\n"),
        planted("explore-shared-20200101-000000.md", 8, mode=0o644),
        planted("renamed.md", 8),
        sealed / "tmp/explore-link-20200101-000000.md",
    ]
    others[-1].symlink_to("renamed.md")
    shop.run("find", "payment timeout")
    assert not old.exists()

    recent = [planted(f"explore-支払-20200101-000000-{number}.md", number / 100) for number in range(1, 61)]
    newest = Path(shop.json("find", "payment timeout")["research_file"])
    assert [path.exists() for path in recent] == [True] * 47 + [False] * 13  # with the queries' own three, 50
    assert all(path.exists() for path in (newest, *others))


def test_the_cache_folder_stands_in_for_a_broken_temporary_one(shop, sealed, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(sealed / "missing"))
    assert Path(shop.json("find", "payment timeout")["research_file"]).parent == sealed / "outrider/cache"
