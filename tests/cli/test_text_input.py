"""Every command that takes a text or a file, given one as users save it."""

import pytest

REPORT = "Café totals are wrong\n\nSee the naïve sum.\n"


@pytest.mark.parametrize(
    "words",
    [
        "issues add Title --body-file -",
        "issues edit 1 --body-file saved.txt",
        "find -",
        "explore -",
        "discover - --no-internet",
        "fix - --no-internet",
        "loop - --no-internet",
        "constitution filter saved.txt",
        "repositories --input -",
        "fleet discover saved.txt --no-internet",
    ],
)
def test_text_in_another_encoding_is_refused_and_nothing_is_kept(repo, words):
    saved = '["Café"]'.encode("cp1252")
    done = repo.write({"saved.txt": saved}).run(*words.split(), stdin=saved)
    assert (done.returncode, "UTF-8" in done.stderr, done.stdout) == (2, True, "")
    assert not (repo.root / ".outrider").exists()


def test_an_argument_in_another_encoding_is_refused(repo):
    done = repo.run("issues", "add", "Title", "--body", REPORT.encode("cp1252"))
    assert (done.returncode, "not UTF-8 in line 1" in done.stderr) == (2, True)


def test_a_byte_order_mark_and_crlf_change_nothing(shop):
    saved = REPORT.replace("\n", "\r\n").encode("utf-8-sig")
    assert shop.json("issues", "add", "Title", "--body-file", "-", stdin=saved)["body"] == REPORT.strip()
    assert shop.json("explore", "-", stdin=saved)["goal"].strip() == REPORT.strip()
