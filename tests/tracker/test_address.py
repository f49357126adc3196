"""Which host gets the user's token."""

import shutil

import pytest

from outrider.base.errors import UsageError
from outrider.tracker.github.address import address_of

SSH = shutil.which("ssh")
ALIASES = """
Host github-work github.com-work
    HostName github.com
Host through-443
    HostName ssh.github.com
Host office
    HostName Code.Example.org
Host code.example.org
    HostName bastion.example.org
Host lab
    HostName gitlab.example.org
"""


@pytest.fixture(autouse=True)
def logged_in(sealed):
    (folder := sealed / "home/.config/gh").mkdir(parents=True)
    (folder / "hosts.yml").write_text("code.example.org:\n    user: me\n")


@pytest.fixture
def aliases(sealed):
    if not SSH:
        pytest.skip("needs ssh")
    (sealed / "ssh_config").write_text(ALIASES)
    (sealed / "bin/ssh").write_text(f'#!/bin/sh\nexec {SSH} -F {sealed}/ssh_config "$@"\n')  # ssh ignores HOME
    (sealed / "bin/ssh").chmod(0o755)


def address(repo, url, configured=None):
    repo.git("config", "--", "remote.origin.url", url)
    return "/".join(address_of(repo.root, configured))


def test_the_repository_is_that_of_origin(repo):
    repo.git("config", "url.https://github.com/.insteadOf", "hub:")
    expected = {
        "git@github.com:acme/calc.git": "github.com/acme/calc",
        "https://me:secret@GitHub.com/acme/calc.js/": "github.com/acme/calc.js",
        "ssh://git@ssh.github.com:443/acme/calc": "github.com/acme/calc",
        "git@code.example.org:1team/calc": "code.example.org/1team/calc",
        "hub:acme/calc": "github.com/acme/calc",
    }
    assert {url: address(repo, url) for url in expected} == expected


def test_an_ssh_alias_stands_for_its_host(repo, aliases):
    expected = {
        "git@github-work:acme/x": "github.com/acme/x",
        "github.com-work:acme/x.git": "github.com/acme/x",
        "ssh://through-443/acme/x": "github.com/acme/x",
        "office:acme/x": "code.example.org/acme/x",
        "git@code.example.org:acme/x": "code.example.org/acme/x",
    }
    assert {url: address(repo, url) for url in expected} == expected


@pytest.mark.parametrize(
    "url",
    [
        "git@github-home:acme/x",
        "git@lab:acme/x",
        "https://github-work/acme/x",
        "https://gitlab.example.org/acme/x",
        "https://github.com.example.org/acme/x",
        "https://github.com@example.org/acme/x",
        "-oProxyCommand=x:acme/x",
        "/srv/git/calc.git",
        "../acme/calc",
    ],
)
def test_no_host_is_guessed(repo, aliases, url):
    with pytest.raises(UsageError, match=r"set tracker\.repository"):
        address(repo, url)


def test_a_host_that_the_user_names_is_taken(repo, monkeypatch):
    assert address(repo, "git@github-home:acme/x", "ghe.example.org/acme/y") == "ghe.example.org/acme/y"
    monkeypatch.setenv("GH_HOST", "GHE.example.org")
    assert address(repo, "https://ghe.example.org/acme/x") == "ghe.example.org/acme/x"


def test_gh_is_not_run_for_an_unknown_alias(repo, sealed):
    (sealed / "bin/gh").write_text(f"#!/bin/sh\n: > {sealed}/asked\n")
    (sealed / "bin/gh").chmod(0o755)
    (sealed / "outrider").mkdir()
    (sealed / "outrider/config.toml").write_text('[tracker]\nkind = "github"\n')
    repo.git("remote", "add", "origin", "git@github-work:acme/x")
    done = repo.run("issues", "list")
    assert (done.returncode, (sealed / "asked").exists()) == (2, False)
    assert "is at github-work" in done.stderr and "HOST/acme/x" in done.stderr
