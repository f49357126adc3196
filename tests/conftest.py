import os
import shutil
import signal
import tempfile

import pytest
from hypothesis import settings

from github_server import GitHub
from loopback import Site
from looping import CALC, PLAIN, Workshop
from outrider.base import confinement
from outrider.base.secrets.variables import secret_values
from scripted import ScriptedAgents
from shop import SHOP
from support import Repo

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and the processes that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

GIT = shutil.which("git")
BWRAP = shutil.which("bwrap")
MACHINES_PATH = os.environ["PATH"]


IN_CI = bool(os.environ.get("CI"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if IN_CI and report.skipped:
        report.outcome, report.longrepr = "failed", f"No test may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def sealed(tmp_path_factory, monkeypatch):
    """No test sees the user's home, variables or programs, git aside. Gives the folder that stands in for them."""
    return seal(tmp_path_factory.mktemp("sealed"), monkeypatch)


def seal(folder, monkeypatch):
    for name in ("bin", "home", "tmp"):
        (folder / name).mkdir()
    (folder / "bin/git").symlink_to(GIT)
    # Some tests add the system's folders to PATH, and even those must show no notice and keep no machine awake.
    for name in ("notify-send", "osascript", "systemd-inhibit", "caffeinate"):
        (folder / "bin" / name).write_text("#!/bin/sh\nread -r line\nexit 0\n")
        (folder / "bin" / name).chmod(0o755)
    (folder / "home/.gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, place in {"PATH": "bin", "HOME": "home", "TMPDIR": "tmp", "OUTRIDER_HOME": "outrider"}.items():
        monkeypatch.setenv(name, str(folder / place))
    monkeypatch.setenv("OUTRIDER_AGENTS", "none")
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setattr(tempfile, "tempdir", None)
    secret_values.cache_clear()
    return folder


@pytest.fixture
def repo(tmp_path):
    """An empty git repository."""
    return Repo.create(tmp_path / "repo")


@pytest.fixture
def shop(repo):
    return repo.write(SHOP).commit()


@pytest.fixture(scope="session")
def indexed_once(tmp_path_factory):
    """Gives a function from files to a repository of them and its cache folder, which are made once and sealed."""
    made = {}

    def get(files):
        key = tuple(files.items())
        if key not in made:
            with pytest.MonkeyPatch.context() as monkeypatch:
                folder = seal(tmp_path_factory.mktemp("shared"), monkeypatch)
                repo = Repo.create(folder / "repo").write(files).commit()
                assert repo.run("index").returncode == 0
            made[key] = repo, folder / "outrider/cache"
        return made[key]

    return get


@pytest.fixture
def indexed(indexed_once, sealed):
    """Gives a function from files to an indexed repository that tests share. One that changes it fails."""
    lent = []

    def lend(files):
        repo, cache = indexed_once(files)
        (sealed / "outrider").mkdir(exist_ok=True)
        (sealed / "outrider/cache").symlink_to(cache)
        lent.append((repo, stamps(repo)))
        return repo

    yield lend
    for repo, before in lent:
        assert stamps(repo) == before, "A shared repository was changed: use `shop` or `repo` for this test."


def stamps(repo):
    """Of its files and refs. Git may refresh its own index at any time."""
    paths = [path for path in repo.root.rglob("*") if path.is_file() and path != repo.root / ".git/index"]
    return {path: path.stat().st_mtime_ns for path in paths}


@pytest.fixture
def indexed_shop(indexed):
    """`shop`, for a test that only reads."""
    return indexed(SHOP)


@pytest.fixture
def agents(sealed, monkeypatch):
    """Scripted agents, in the user's config."""
    monkeypatch.delenv("OUTRIDER_AGENTS")
    return ScriptedAgents(sealed)


@pytest.fixture
def bubblewrap(sealed):
    """Puts bubblewrap on the sealed PATH; without this fixture nothing is confined."""
    if not BWRAP:
        pytest.skip("needs bubblewrap")
    (sealed / "bin/bwrap").symlink_to(BWRAP)
    if why := confinement.why_unavailable():
        pytest.skip(why)


@pytest.fixture
def programs(sealed):
    """Gives a function that puts these programs of the machine's on the sealed PATH."""

    def put(*names):
        for name in names:
            if not (found := shutil.which(name, path=MACHINES_PATH)):
                pytest.skip(f"needs {name}")
            if not (sealed / "bin" / name).exists():
                (sealed / "bin" / name).symlink_to(found)

    return put


@pytest.fixture(params=["confined", "unconfined"])
def either_way(request):
    if request.param == "confined":
        request.getfixturevalue("bubblewrap")
    return request.param


@pytest.fixture
def site():
    """A web site on loopback."""
    yield (server := Site())
    server.close()


@pytest.fixture
def on_github(sealed, monkeypatch):
    """Puts a repository on a GitHub of the test's own, and makes that its `origin`."""
    servers = []
    yield lambda repo: servers.append(GitHub(repo, sealed, monkeypatch)) or servers[-1]
    for each in servers:
        each.close()
        assert not each.faults, each.faults[0]


@pytest.fixture
def runner():
    """A module that is about how pytest is run or read puts that in its place."""
    return PLAIN


@pytest.fixture
def calc(repo, agents, sealed, runner):
    """A small project with defects, and an agent that can mend them."""
    workshop = Workshop(repo.write(CALC).commit(), agents, sealed).agent().set(test=runner)
    yield workshop
    for process, output in workshop.started:
        process.kill()
        process.wait()
        output.close()
