"""What the reviewer is shown of a change."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from looping import MEAN
from outrider.proof.lock_summary import NoSummary, summary
from outrider.proof.showing import shown
from outrider.workbench.objects import Objects

HASH, OTHER_HASH = "ab" * 32, "cd" * 32
TARBALL = "https://HOST/left/-/left-VERSION.tgz"
NPM_ENTRY = {"version": "VERSION", "resolved": TARBALL, "integrity": HASH}
PACKAGE = '[[package]]\nname = "left"\nversion = "VERSION"\n'
LOCKS = {
    "package-lock.json": json.dumps({"packages": {"": {"name": "app"}, "node_modules/left": NPM_ENTRY}}),
    "npm-shrinkwrap.json": json.dumps({"lockfileVersion": 1, "dependencies": {"left": NPM_ENTRY}}),
    "yarn.lock": f'# v1\n\nleft@^1:\n  version "VERSION"\n  resolved "{TARBALL}"\n  integrity {HASH}\n',
    "pnpm-lock.yaml": f"packages:\n\n  left@VERSION:\n    resolution: {{integrity: {HASH}, tarball: {TARBALL}}}\n",
    "uv.lock": f'{PACKAGE}wheels = [{{ url = "https://HOST/left-VERSION-py3.whl", hash = "sha256:{HASH}" }}]\n',
    "poetry.lock": f'{PACKAGE}files = [{{file = "left.zip", hash = "{HASH}"}}]\n[package.source]\nurl = "HOST"\n',
    "rust/Cargo.lock": f'{PACKAGE}source = "registry+https://HOST/"\nchecksum = "{HASH}"\n',
    "Pipfile.lock": json.dumps({"default": {"left": {"version": "VERSION", "index": "HOST", "hashes": [HASH]}}}),
    "composer.lock": json.dumps({"packages": [{"name": "left", **NPM_ENTRY}]}),
    "Gemfile.lock": f"GEM\n  remote: HOST\n  specs:\n    left (VERSION)\n\nCHECKSUMS\n  left (VERSION) sha256={HASH}\n",
    "go.sum": f"left VERSION {HASH}\n",
}


def lock(path, version="1.0.0", host="registry.example"):
    return LOCKS[path].replace("VERSION", version).replace("HOST", host).encode()


@pytest.mark.parametrize("path", LOCKS)
def test_a_lock_files_change_is_told_by_package(path):
    old = lock(path)
    assert "left 1.0.0 is added" in summary(path, b"", old)
    assert "left 1.0.0 is removed" in summary(path, old, b"")
    upgraded = b"\xef\xbb\xbf" + lock(path, "2.0.0").replace(HASH.encode(), OTHER_HASH.encode()).replace(b"\n", b"\r\n")
    assert summary(path, old, upgraded) == ["left goes from 1.0.0 to 2.0.0"]
    rehashed = summary(path, old, old.replace(HASH.encode(), OTHER_HASH.encode()))
    assert rehashed[0] == "left 1.0.0 keeps its version, but a hash changes or goes"


@pytest.mark.parametrize("version", ["1.0.0", "2.0.0"])
@pytest.mark.parametrize("path", [path for path in LOCKS if "HOST" in LOCKS[path]])
def test_a_new_source_is_always_named(path, version):
    assert "elsewhere.invalid" in "\n".join(summary(path, lock(path), lock(path, version, "elsewhere.invalid")))


@given(
    st.sampled_from(list(LOCKS)), st.integers(0, 200), st.integers(0, 9), st.sampled_from(["", "\n", '"', "[]", " "])
)
def test_a_damaged_lock_file_is_summed_up_or_said_to_be_unreadable(path, at, lost, added):
    old = lock(path)
    with suppress(NoSummary):
        assert summary(path, old, old[:at] + added.encode() + old[at + lost :])


def change(repo, files):
    repo.write({".gitattributes": "* -diff\n", "package-lock.json": lock("package-lock.json")}).commit()
    repo.write(files).commit()
    return shown(Objects(repo.root / ".git"), "HEAD^", "HEAD")


@pytest.mark.parametrize(
    ("path", "text", "remark"),
    [
        ("flake.lock", "url: elsewhere.invalid", "of an unknown format"),
        ("package-lock.json", '{"packages": elsewhere.invalid', "that can't be read"),
        ("package-lock.json", '{"a": "elsewhere.invalid", "a": 1}', "that can't be read"),
    ],
)
def test_a_lock_file_that_is_not_understood_is_said_to_be_so_and_shown_as_it_is(repo, path, text, remark):
    files, diff = change(repo, {path: text})
    assert f"a lock file {remark}" in files and f"+{text}" in diff


def test_no_attribute_name_or_byte_hides_a_file(repo):
    files, diff = change(repo, {"run": b"\0\necho hidden\n", "a\nb.py": "seen = 1\n", "bun.lockb": bytes(range(256))})
    assert "+echo hidden" in diff and "+seen = 1" in diff
    assert files.split("\n") == [
        "a\\nb.py (added)",
        "bun.lockb (added; a binary lock file that can't be read or shown, from 0 to 256 bytes)",
        "run (added)",
    ]


def test_the_reviewer_gets_every_name_and_a_lock_files_new_source_or_is_not_asked(calc):
    calc.repo.write({"package-lock.json": lock("package-lock.json")}).commit()
    script = """
        solve()
        swap('package-lock.json', 'registry.example', 'elsewhere.invalid')
        for n in range(30):
            write(f'NOTE{n}.md', 'long\\n' * 1000 if asked() == 1 else 'short')
    """
    assert "shown all of a change or none" in calc.agent(implement=script).run("fix", MEAN).stderr
    (review,) = calc.agents.calls("review")
    assert all(f"NOTE{n}.md (added)" in review["prompt"] for n in range(30))
    assert "left 1.0.0 keeps its version" in review["prompt"] and "elsewhere.invalid" in review["prompt"]
