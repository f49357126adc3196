import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.discover.organisation.records import Listed, Organisation, Reported
from outrider.discover.organisation.routing import route

LATELY, EARLIER, LONG_AGO = "2026-06-30T00:00:00Z", "2026-06-01", "2020-01-01T00:00:00+02:00"
ORGANISATION = {
    "repositories": [
        {
            "name": "acme/old",
            "archived": True,
            "pushed_at": LATELY,
            "readme": "# Old\n\nMoved to https://github.com/Acme/New.",
        },
        {"name": "acme/new", "pushed_at": EARLIER, "packages": ["Acme_Calc"], "readme": None},
        {"name": "acme/fork", "pushed_at": LATELY, "packages": ["acme-calc"], "module_paths": ["src"]},
        {
            "name": "acme/app",
            "pushed_at": LATELY,
            "module_paths": ["src"],
            "dependency_references": ["acme/new", "acme-calc>=1"],
        },
        {"name": "acme/dead", "archived": True},
        {"name": "acme/phoenix", "archived": True, "revival_requested": True},
    ],
    "findings": [
        {"repository": name, "fingerprint": mark, "title": name, "evidence": "a.py:1"}
        for name, mark in [
            ("acme/old", "f"),
            ("acme/new", "f"),
            ("acme/app", "f"),
            ("acme/dead", "g"),
            ("phoenix", "h"),
            ("other/app", "i"),
        ]
    ],
}


def test_findings_go_to_each_familys_live_target_and_none_is_lost(repo):
    found = repo.write({"all.json": json.dumps(ORGANISATION)}).json("repositories", "--input", "all.json")
    assert found["canonical_targets"] == ["acme/app", "acme/new", "acme/phoenix"]
    assert found["do_not_file_by_default"] == ["acme/dead", "acme/old"]
    routed = [(each["target_repository"], each["title"], len(each["sources"])) for each in found["routed_findings"]]
    assert routed == [("acme/new", "acme/new", 2), ("acme/app", "acme/app", 1), ("acme/phoenix", "phoenix", 1)]
    assert [each["fingerprint"] for each in found["unrouted_findings"]] == ["g", "i"]
    saved = "\ufeff\r\n" + json.dumps(ORGANISATION, indent=1).replace('"name"', '"Name"').replace("\n", "\r\n")
    assert repo.json("repositories", "--input", "-", stdin=saved.encode()) == found


@pytest.mark.parametrize(
    ("readme", "target"),
    [
        ("This project has been superseded by [the new one](https://github.com/acme/two).", "acme/two"),
        ("# one\n> **Deprecated** in favour of `two`.", "acme/two"),
        ("Development continues at git@github.com:acme/two.git", "acme/two"),
        ("Successor: acme/two", "acme/two"),
        ("Please use two instead.", "acme/two"),
        ("This is the successor to acme/two.", "acme/one"),
        ("It depends on acme/two.", None),
        ("The parser has moved to acme/two.", None),
        ("This library is not a replacement for acme/two.", None),
        ("Moved to https://github.com/stranger/two", None),
        ("This library replaces two spaces with a tab.", None),
        ("This project's docs moved to two.", None),
    ],
)
def test_a_successor_is_named_in_many_ways(readme, target):
    pushed = (LONG_AGO, LATELY) if target == "acme/one" else (LATELY, LONG_AGO)
    found = route(Organisation((Listed("acme/one", False, pushed[0], readme), Listed("acme/two", False, pushed[1]))))
    assert found.canonical_targets == ((target,) if target else ("acme/one", "acme/two"))


def test_references_count_only_among_those_pushed_lately():
    family = [
        Listed(name, False, at, module_paths=(path,))
        for name, at, path in (("a", LONG_AGO, "x.io/m"), ("b", LATELY, "x.io/m/v2"))
    ]
    assert route(Organisation((*family, Listed("user", dependency_references=("a",))))).canonical_targets == (
        "b",
        "user",
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"repositories": [\n{"name": "a"},\n]}', "line 3 column 1"),
        ('{"repositories": [{"name": "a"}, {"name": "b", "packages": "x"}]}', "`repositories[1].packages`"),
        ('{"repositories": [{"name": "a", "pushed_at": "May"}]}', "repositories[0].pushed_at must be like"),
        ('{"repositories": [{"name": "a"}, {"name": "A"}]}', "repositories[1] has the name of repositories[0]"),
        ('{"repositories": [], "findings": [{"repository": "a"}]}', "`fingerprint` - at `findings[0]`"),
        ("[]", "Expected `object`"),
    ],
)
def test_malformed_input_names_the_place(repo, text, said):
    done = repo.write({"all.json": text}).run("repositories", "--input", "all.json")
    assert (done.returncode, done.stdout) == (2, "") and "all.json" in done.stderr and said in done.stderr


NAMES = st.sampled_from("abcdef")
LISTED = st.builds(
    Listed,
    NAMES,
    st.booleans(),
    st.sampled_from([LATELY, EARLIER, LONG_AGO]),
    NAMES.map("Moved to {}".format) | st.just(""),
    packages=st.lists(st.sampled_from("xyz"), max_size=1).map(tuple),
    dependency_references=st.tuples(NAMES),
    revival_requested=st.booleans(),
)


@given(
    st.lists(LISTED, unique_by=lambda each: each.name),
    st.lists(st.builds(Reported, NAMES, st.sampled_from("12"))),
    st.randoms(),
)
def test_no_order_matters_no_finding_is_lost_and_none_goes_to_an_archive(repositories, findings, random):
    found = route(Organisation(tuple(repositories), tuple(findings)))
    assert route(Organisation(tuple(random.sample(repositories, len(repositories))), tuple(findings))) == found
    assert sum(len(each.sources) for each in found.routed_findings) + len(found.unrouted_findings) == len(findings)
    assert not {each.target_repository for each in found.routed_findings} & set(found.do_not_file_by_default)


@pytest.mark.parametrize("path", ["src/main/java", "src/components", "internal/auth", "src/index.ts", "setup.py"])
def test_a_path_that_any_project_has_makes_no_family(path):
    found = route(Organisation(tuple(Listed(name, module_paths=(path,)) for name in "ab")))
    assert found.canonical_targets == ("a", "b")


def test_archived_may_be_spelt_as_gh_does(repo):
    listed = json.dumps({"repositories": [{"name": "a", "isArchived": True}]})
    assert repo.json("repositories", "--input", "-", stdin=listed.encode())["do_not_file_by_default"] == ["a"]
