import os
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.base.errors import UsageError
from outrider.fleet.listing import MOST_REPOSITORIES, read_list, sources_in

LINES = ["https://example.org/acme/pay.git", "git@example.org:acme/web.git", "/srv/git/old"]


def read(*lines):
    return sources_in("\n".join(lines), "repos.txt", Path("/lists"))


def test_each_kind_of_place_has_a_name_for_routing():
    found = read(*LINES, "ssh://git@example.org:2222/a/b/c", "near/by.git", "file:///srv/x%20y", "~/mine")
    assert [each.name for each in found] == ["acme/pay", "acme/web", "old", "b/c", "by", "x y", "mine"]
    assert [each.url for each in found][3:] == [
        *("ssh://git@example.org:2222/a/b/c", "/lists/near/by.git", "/srv/x y", f"{os.path.realpath(Path.home())}/mine")
    ]


def test_a_list_as_people_save_it_is_the_same_list(tmp_path):
    first = LINES[0].replace("https://example", "HTTPS://Example")
    twins = [LINES[1].upper()[:-4], f"{LINES[0][:-4]}/", f"{LINES[2]}/"]
    text = "\r\n".join(["\ufeff# ours", "", f"  {first}  # money", f"{LINES[1]}\t", LINES[2], *twins])
    (tmp_path / "repos.txt").write_text(text, newline="")
    assert read_list(tmp_path / "repos.txt") == read(*LINES)


NEIGHBOURS = ["proj", "proj #2", "proj # old", "proj#3", "proj #2 #b", "proj:2", "proj\u20282", "proj\x0c2", "proj "]


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        *((name, name) for name in NEIGHBOURS[:-1]),
        ("proj #2  # the second", "proj #2"),
        ("proj #2\t#second", "proj #2"),
        ("proj # the first #2", "proj"),
        ("proj #first", "proj"),
        ("proj #9", "proj #9"),
        ("proj #9 # it is gone", "proj #9"),
        ('"proj #gone"  # quoted', "proj #gone"),
        ("'proj '", "proj "),
        ("file://{folder}/proj #2", "proj #2"),
        ("file://{folder}/proj%20%232 # encoded", "proj #2"),
    ],
)
def test_a_path_is_never_cut_to_its_neighbours(tmp_path, line, meant):
    for name in NEIGHBOURS:
        (tmp_path / name).mkdir()
    (source,) = sources_in(line.format(folder=tmp_path), "repos.txt", tmp_path)
    assert source.url == str(tmp_path.resolve() / meant)


def test_a_hash_after_a_url():
    found = read("https://example.org/a #1 in sales", "git@example.org:proj #2", "git@example.org:web #ours")
    assert [source.url for source in found] == [
        "https://example.org/a",
        "git@example.org:proj #2",
        "git@example.org:web",
    ]


@given(st.text("a2 #:%@'\t", max_size=8).map(lambda middle: f"p{middle}x"))
def test_any_folder_that_exists_is_read_as_typed(tmp_path_factory, name):
    folder = tmp_path_factory.getbasetemp().resolve() / "any-names"
    (folder / name).mkdir(parents=True, exist_ok=True)
    assert [source.url for source in sources_in(f"{name}  # ours\r\n", "repos.txt", folder)] == [str(folder / name)]


def test_two_of_one_name_are_told_apart():
    first, second = read("/a/pay", "/b/Pay")
    assert first.name.lower() != second.name.lower() and first.key != second.key


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"# nothing\n\n", "names no repository"),
        ("a\n".encode("utf-16"), "not text in UTF-8"),
        (b"a\nhttps://me:hun/ter2@example.org/a\n", "Line 2 "),
        (b"https://me:12/ter2@example.org/a\n", "Line 1 "),
        (b"https://example.org/a?token=ter2\n", "Line 1 "),
        (b"me:hunter2@example.org:a/b\n", "Line 1 "),
        (b"https//me:hunter2@example.org/a\n", "Line 1 "),
        (b"https://me:hun@ter2/@example.org/a\n", "Line 1 "),
        (b"https://me:1/ter2/@example.org/a\n", "Line 1 "),
        (b"file:///a%00b\n", "Line 1 "),
        (b"a\n" * (MOST_REPOSITORIES + 1), "limit of 10,000"),
        (b"#" * 5_000_000, "limit of 4 MB"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_list_is_refused_with_its_cause_and_without_its_secret(tmp_path, data, cause):
    (tmp_path / "repos.txt").write_bytes(data)
    with pytest.raises(UsageError, match=cause) as refusal:
        read_list(tmp_path / "repos.txt")
    assert "ter2" not in str(refusal.value)


@given(st.text(min_size=1), st.text())
def test_any_encoded_login_is_parted_from_its_url(user, password):
    (source,) = read(f"https://{quote(user, safe='')}:{quote(password, safe='')}@example.org/acme/pay.git")
    assert (source.url, source.typed, source.key) == (LINES[0], LINES[0], read(LINES[0])[0].key)
    assert source.login == ("https://example.org", user, password)


@given(st.sampled_from(["https", "ssh", "git"]), *[st.text("a1:/@?%. []", max_size=5)] * 2)
def test_a_password_typed_in_any_way_is_never_shown(scheme, before, after):
    try:
        shown = [(e.url, e.name, e.typed, e.key) for e in read(f"{scheme}://me:{before}SECRET{after}@example.org/a")]
    except UsageError as error:
        shown = error
    assert "secret" not in str(shown).lower()


def test_with_no_internet_a_list_that_names_another_machine_is_refused(repo):
    near = ["http://127.0.0.1:1/a/b", "ssh://git@localhost/a/c", f"file://{repo.root}", str(repo.root)]
    far = ["https://127.0.0.1.example.invalid/a/b", "git@example.invalid:a/c"]
    assert all(sources_in(line, "list", repo.root)[0].is_on_this_machine for line in near)
    for line in far:
        done = repo.run("fleet", "discover", "-", "--no-internet", stdin=line.encode())
        assert (done.returncode, f"{line} is on another machine" in done.stderr) == (2, True)
