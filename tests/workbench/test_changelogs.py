"""Two changes to one changelog."""

import random

import pytest

from looping import CLAMP, MEAN
from outrider.workbench.changelogs import is_changelog, merged_changelog

# How each format writes a title, a release, a group and an entry.
FORMATS = {
    "markdown": ("# Changelog\n\nAll notable changes.\n", "\n## {}\n", "\n### {}\n\n", "- {}\n"),
    "tight": ("# Changelog\n", "\n## [{}]\n", "### {}\n", "* {}\n  and a second line\n"),
    "loose": ("# Changelog\n", "\n## {}\n", "\n### {}\n", "\n- {}\n\n  ```sh\n  # a comment\n\n  run\n  ```\n"),
    "rst": ("=======\nHistory\n=======\n", "\n{}\n----------\n", "\n{}\n~~~~~~~\n\n", "-   {}\n    :issue:`1`\n"),
    "plain": ("News of calc\n============\n", "\n{}\n", "\n{}:\n", "  * {}\n    runs on\n"),
}
GROUPS = ("Added", "Fixed", "Removed")


def written(style, releases, newline="\n"):
    title, release, group, entry = FORMATS[style]
    text = title
    for name, entries in releases.items():
        text += release.format(name) if entries else ""
        for heading in dict.fromkeys(heading for heading, _ in entries):
            text += group.format(heading) + "".join(entry.format(words) for at, words in entries if at == heading)
    return text.replace("\n", newline).encode()


def merged(ours, base, theirs):
    found = merged_changelog(ours.encode(), base.encode(), theirs.encode())
    return found and found.decode()


@pytest.mark.parametrize("style", FORMATS)
def test_the_result_is_what_one_author_would_have_written(style):
    for seed in range(150):
        chance = random.Random(seed)
        newline = chance.choice(["\n", "\r\n"])
        entries = sorted((chance.choice(GROUPS), f"Entry {n}") for n in range(chance.randint(1, 5)))
        # Each is added by one side or both, taken out by one, or left alone. The digits are ours, base and theirs.
        fates = {entry: chance.choice(["100", "001", "101", "011", "110", "111"]) for entry in entries}
        old = {"1.0.0": [("Added", "Sums"), ("Added", "Means"), ("Fixed", "Typos")]}
        versions = [{"Unreleased": [e for e in entries if fates[e][side] == "1"]} | old for side in range(3)]
        found = merged_changelog(*(written(style, version, newline) for version in versions))
        assert found, seed
        kept = [entry for entry in entries if fates[entry] not in ("011", "110")]
        kept.sort(key=lambda entry: found.find(entry[1].encode()))
        emptied = [
            all(any(e[0] == group and fates[e] == fate for e in entries) for fate in ("011", "110")) for group in GROUPS
        ]
        if kept and not any(emptied):  # a heading that both sides keep stays, even with nothing below it
            assert found == written(style, {"Unreleased": kept} | old, newline), seed
        assert [entry for entry in entries if entry[1].encode() in found] == sorted(kept), seed


@pytest.mark.parametrize(
    ("ours", "base", "theirs", "expected"),
    [
        ("- a\n- x", "- x", "- b\n- x", "- a\n- b\n- x\n"),
        ("- x\n- a", "- x", "- x\n- b", "- x\n- a\n- b\n"),
        ("# Log\n\n- a\n", "", "# Log\n\n- b\n", "# Log\n\n- a\n- b\n"),
        ("\ufeff# Log\n- a\n", "\ufeff# Log\n", "\ufeff# Log\n- b\n", "\ufeff# Log\n- a\n- b\n"),
        ("Did a\nDid x\n", "Did x\n", "Did b\nDid x\n", "Did a\nDid b\nDid x\n"),
        ("# Log\n\nOne\ntwo.\n", "# Log\n", "# Log\n\nThree\nfour.\n", "# Log\n\nOne\ntwo.\n\nThree\nfour.\n"),
        (
            "Next\n----\n\n- a\n\n1.0\n---\n",
            "1.0\n---\n",
            "Next\n-------\n\n- b\n\n1.0\n---\n",
            "Next\n----\n\n- a\n- b\n\n1.0\n---\n",
        ),
        (  # we have made a release meanwhile
            "## 1.1\n\n- x\n\n## 1.0\n",
            "## Unreleased\n\n- x\n\n## 1.0\n",
            "## Unreleased\n\n- x\n- b\n\n## 1.0\n",
            "## Unreleased\n\n- b\n\n## 1.1\n\n- x\n\n## 1.0\n",
        ),
        ("- y\n", "- x\n", "- b\n- x\n", "- y\n- b\n"),
        ("- y\n", "- x\n", "- z\n", None),
        ("- x\n  one\n", "- x\n  old\n", "- x\n  two\n", None),
        ("- w\n", "- w\n- x\n", "- w\n- z\n", None),
        ("## 1.1\n## 1.0\n", "## Next\n## 1.0\n", "## 2.0\n## 1.0\n", None),
        ("# Changes\n## 1.0\n", "# Log\n## 1.0\n", "# Log\n## 1.0\n- b\n", None),
        ("#!/bin/sh\na\n", "#!/bin/sh\n", "#!/bin/sh\nb\n", None),
    ],
)
def test_entries_are_merged_and_two_edits_of_one_line_are_not(ours, base, theirs, expected):
    assert merged(ours, base, theirs) == expected


def test_a_changelog_is_known_by_its_name():
    named = [
        "CHANGELOG.md",
        "pkg/a/CHANGES.rst",
        "HISTORY",
        "NEWS.txt",
        "RELEASE_NOTES.md",
        "docs/release-notes/2.1.md",
    ]
    others = ["src/history.py", "changelog.json", "README.md", "newsletter.md", "news/views.py"]
    assert list(filter(is_changelog, named + others)) == named


@pytest.mark.system
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_the_gate_reject_and_promote_all_keep_each_entry_under_one_heading(calc, newline):
    def log(*entries):
        return written(
            "markdown", {"Unreleased": [("Fixed", words) for words in entries], "1.0": [("Added", "Sums")]}, newline
        )

    file, git = calc.repo.root / "CHANGELOG.md", calc.repo.git
    file.write_bytes(log())
    calc.repo.commit()
    entry = f"{log('Mean')!r} if about({MEAN!r}) else {log('Clamp')!r}"
    calc.agent(implement=f"solve(); Path('CHANGELOG.md').write_bytes({entry})")
    calc.file(MEAN, CLAMP).run("run")
    issues = calc.status()["issues"]
    assert [issue["attempts"]["implement"] for issue in issues] == [1, 1]
    first, second = (1, 2) if calc.shipped() == [MEAN, CLAMP] else (2, 1)
    words = {1: "Mean", 2: "Clamp"}
    if newline == "\n":
        calc.run("promote", "--yes", "--only", second)
        assert file.read_bytes() == log(words[second])
        calc.run("promote", "--yes")
        assert file.read_bytes() == log(words[first], words[second])
    else:
        calc.run("reject", first, "--reason", "No.")
        file.write_bytes(log("Mine"))
        git("commit", "-qam", "My own entry")
        calc.run("promote", "--yes")
        assert file.read_bytes() == log("Mine", words[second])


def test_two_entries_may_both_take_the_place_of_a_placeholder():
    ours, base, theirs = (
        b"## Next\n\n- %s\n" % entry for entry in (b"Fix mean.", b"Nothing changed yet.", b"Fix clamp.")
    )
    assert merged_changelog(ours, base, theirs) == b"## Next\n\n- Fix mean.\n- Fix clamp.\n"
