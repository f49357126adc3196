"""The last release is really run, from this repository's history, and killed in mid-night. Today's code takes over."""

import io
import stat
import subprocess
import tarfile
from pathlib import Path

import pytest

from looping import CALC, CLAMP, FINDINGS, MEAN, PLAIN, Workshop, finding
from outrider.loop.database import VERSION
from scripted import eventually

pytestmark = pytest.mark.system

RELEASE, RELEASE_VERSION = "9106195516c708472a316cecf4efde9a83d997cc", "0.1.0"
UNWANTED = "the readme names a function that is not there"
VIEWS = (("issues", "list", "--all"), ("ledger", "show"), ("explorations", "list"), ("trust", "--show"))
# It merges the first change, and hangs at the second for as long as the file `hold` is there.
IMPLEMENT = """
if asked() > 1 and (calls / "hold").exists():
    (calls / "hanging").touch()
    time.sleep(100)
solve()
"""


@pytest.fixture
def release(tmp_path):
    """A folder for PYTHONPATH, with that release's source and version."""
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=Path(__file__).parents[1], capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs this repository's history, back to {RELEASE[:7]}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path / "release", filter="data")
    metadata = tmp_path / f"release/src/outrider-{RELEASE_VERSION}.dist-info/METADATA"
    metadata.parent.mkdir()
    metadata.write_text(f"Metadata-Version: 2.1\nName: outrider\nVersion: {RELEASE_VERSION}\n")
    return tmp_path / "release/src"


def is_kept(old, new):
    """Today's JSON may have more keys."""
    if isinstance(old, dict):
        return all(key in new and is_kept(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_kept, old, new))
    return old == new


def leave_a_night_unfinished(shop):
    repo, calls = shop.repo, shop.sealed / "calls"
    shop.run("trust")
    repo.run("explore", "where is the mean", "--agents", "index")
    found = repo.json("discover", "--no-internet")["proposals"]
    shop.run("dismiss", next(each["fingerprint"] for each in found if each["title"] == UNWANTED))
    (calls / "hold").touch()
    night = shop.start("loop", "tidy", "--max-iterations", 1, "--no-initial-handoff", "--jobs", 1)
    try:
        eventually(lambda: (calls / "hanging").exists() or night.poll() is not None, seconds=120)
        assert night.poll() is None, (shop.sealed / "output-0").read_text()
    finally:
        night.kill()
        night.wait()
        shop.started[0][1].close()
    (calls / "hold").unlink()
    for title in ("Round the mean", "Round the clamp"):
        shop.run("issues", "add", title, "--body", "Depends on #99", "--author", "a stranger")
    shop.run("queue", "review-safety")
    shop.run("issues", "approve", 3)


def test_the_last_releases_state_opens_whole_and_its_night_is_finished(repo, agents, sealed, release, monkeypatch):
    repo.write(CALC | {"test.sh": PLAIN + ' "$@"', ".outrider/config.toml": '[loop]\ntest = "/bin/sh test.sh"'})
    repo.commit().write({".outrider/explore-constitution.md": "J6: my own rule."})
    shop = Workshop(repo, agents, sealed).agent(implement=IMPLEMENT).set(test=None)
    shop.offer(*FINDINGS, finding(UNWANTED, "README.md"))
    with monkeypatch.context() as as_released:
        as_released.setenv("PYTHONPATH", str(release))
        assert repo.run("--version").stdout.split()[-1] == RELEASE_VERSION
        leave_a_night_unfinished(shop)
        before, states = [repo.json(*view) for view in VIEWS], shop.states()
    assert (all(before), before[-1]["trusted"]) == (True, True)
    assert list((sealed / "outrider/state/loops").glob(f"*/workflows-*-{RELEASE_VERSION}.db"))
    assert VERSION != RELEASE_VERSION, "that release's checkpoints would be replayed by other code"

    for view, old in zip(VIEWS, before, strict=True):
        assert is_kept(old, repo.json(*view)), view
    listed = shop.run("issues", "list").stdout
    assert [line.split()[1] for line in listed.splitlines()[-2:]] == ["admitted", "held"], listed
    assert shop.states() == states
    assert stat.S_IMODE((repo.root / ".outrider/state.db").stat().st_mode) == 0o600
    assert shop.run("constitution", "show").stdout == "J6: my own rule.\n"

    users_state, tests_written = shop.users_state(), len(agents.calls("test"))
    shop.run("resume")  # there is no bubblewrap, so this needs that night's --unconfined
    assert [shop.states()[number] for number in (1, 2)] == ["merged", "merged"]
    assert [sum(title in subject for subject in shop.shipped()) for title in (MEAN, CLAMP)] == [1, 1]
    assert (shop.users_state(), len(agents.calls("test")), shop.worktrees()) == (users_state, tests_written, [])
    assert UNWANTED not in [each["title"] for each in repo.json("discover", "--no-internet")["proposals"]]
    shop.run("validate", "--fast")
