"""Private registries that are set outside the manifests. No server may hear of `inner`."""

import json
from pathlib import Path

import pytest

from dependency_servers import Registries
from researching import findings, inquiry_for
from support import Repo

URL = "https://bot:hunter2@corp.invalid/x"
PROJECT = {
    "requirements.txt": "inner-py==1\n",
    "web/package.json": json.dumps({"dependencies": {"@a-b/inner-js": "1.0.0", "plain-js": "1.0.0"}}),
    "Cargo.toml": '[dependencies]\ninner-rs = "=1.0.0"\nplain-rs = "=1.0.0"\n',
    "go.mod": "module app\nrequire corp.invalid/team/inner-go v1.0.0\nrequire example.org/plain-go v1.0.0\n",
    ".gitignore": ".npmrc\n.venv\n",
}
NAMES = {"inner-py", "inner-js", "plain-js", "inner-rs", "plain-rs", "inner-go", "plain-go"}
PYTHON, SCOPE, NPM = {"inner-py"}, {"inner-js"}, {"inner-js", "plain-js"}
CARGO, MODULE, GO = {"inner-rs", "plain-rs"}, {"inner-go"}, {"inner-go", "plain-go"}
PIP_CONF = f"[global]\nindex-url = {URL}\n"
REPLACED = f'[source.crates-io]\nreplace-with = "corp"\n[source.corp]\nregistry = "sparse+{URL}"\n'


@pytest.fixture
def registries():
    yield (started := Registries())
    started.close()


def heard(registries):
    return {name for name in NAMES if name in str(registries.requests)}


@pytest.fixture
def survey(repo, registries):
    """Gives the names that were withheld, and the notes."""
    repo.write(PROJECT).commit()

    def run(where=repo):
        inquiry = inquiry_for(where, internet=True, servers=registries.servers)
        findings(where, "dependency-health", inquiry=inquiry)
        assert "hunter2" not in str(inquiry.notes)
        return NAMES - heard(registries), " ".join(inquiry.notes)

    return run


def put(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return file


IN_THE_HOME_FOLDER = [
    (".config/pip/pip.conf", PIP_CONF, PYTHON),
    (".pip/pip.conf", f"[install]\nExtra_Index_URL:\n  https://pypi.org/simple\n  {URL}\n", PYTHON),
    ("Library/Application Support/pip/pip.conf", "[global]\nfind-links = /srv/wheels", PYTHON),
    (".config/pip/pip.conf", PIP_CONF.encode("utf-16"), PYTHON),
    (".config/uv/uv.toml", f'[[index]]\nurl = "{URL}"', PYTHON),
    (".config/uv/uv.toml", f'[pip]\nextra-index-url = ["{URL}"]', PYTHON),
    (".config/uv/uv.toml", "[[index", PYTHON),
    (".config/pdm/config.toml", f'[pypi]\nverify_ssl = true\n[pypi.corp]\nurl = "{URL}"', PYTHON),
    (".config/pypoetry/config.toml", f'[repositories.corp]\nurl = "{URL}"', PYTHON),
    (".npmrc", f"registry={URL}", NPM),
    (".npmrc", "registry = ${CORP_REGISTRY}", NPM),
    (".npmrc", f"\ufeff@A-B:registry = '{URL}'\r\nfund=false\r\n", SCOPE),
    (".config/pnpm/rc", f"@a-b:registry={URL}", SCOPE),
    (".config/pnpm/config.yaml", f"registries:\n  '@a-b': {URL}", SCOPE),
    (".yarnrc", f'"@a-b:registry" "{URL}"', SCOPE),
    (".yarnrc.yml", f"npmRegistryServer: {URL}", NPM),
    (".yarnrc.yml", "npmScopes:\n  a-b:\n    npmAuthToken: hunter2", SCOPE),
    (".bunfig.toml", f'[install.scopes]\na-b = "{URL}"', SCOPE),
    (".cargo/config.toml", REPLACED, CARGO),
    (".cargo/config", '[source.crates-io]\nreplace-with = "set-elsewhere"', CARGO),
    (".cargo/config.toml", '[patch.crates-io]\ninner-rs = {path = "/srv/inner"}', {"inner-rs"}),
    (".config/go/env", "GOFLAGS=-mod=mod\r\nGOPRIVATE=b.invalid,[a-c]orp.invalid/team\r\n", MODULE),
    (".config/go/env", f"GOPROXY={URL},direct", GO),
]


@pytest.mark.parametrize(("path", "text", "withheld"), IN_THE_HOME_FOLDER, ids=[row[0] for row in IN_THE_HOME_FOLDER])
def test_a_file_in_the_home_folder(survey, path, text, withheld):
    put(Path.home() / path, text)
    found, notes = survey()
    assert (found, path in notes) == (withheld, True)


@pytest.mark.parametrize(
    ("variable", "value", "withheld"),
    [
        ("PIP_INDEX_URL", URL, PYTHON),
        ("PIP_EXTRA_INDEX_URL", f"https://pypi.org/simple {URL}", PYTHON),
        ("UV_INDEX", f"corp={URL}", PYTHON),
        ("UV_DEFAULT_INDEX", URL, PYTHON),
        ("PDM_PYPI_URL", URL, PYTHON),
        ("POETRY_REPOSITORIES_CORP_URL", URL, PYTHON),
        ("NPM_CONFIG_REGISTRY", URL, NPM),
        ("npm_config_@a_b:registry", URL, SCOPE),
        ("YARN_NPM_REGISTRY_SERVER", URL, NPM),
        ("GOPROXY", "corp.invalid|direct", GO),
        ("GOSUMDB", "off", GO),
    ],
)
def test_a_variable(survey, monkeypatch, variable, value, withheld):
    monkeypatch.setenv(variable, value)
    found, notes = survey()
    assert (found, variable in notes) == (withheld, True)


@pytest.mark.parametrize(
    ("variable", "below", "text", "withheld"),
    [
        ("PIP_CONFIG_FILE", "", PIP_CONF, PYTHON),
        ("VIRTUAL_ENV", "pip.conf", PIP_CONF, PYTHON),
        ("XDG_CONFIG_DIRS", "pip/pip.conf", PIP_CONF, PYTHON),
        ("XDG_CONFIG_HOME", "uv/uv.toml", f'index-url = "{URL}"', PYTHON),
        ("npm_config_userconfig", "", f"registry={URL}", NPM),
        ("CARGO_HOME", "config.toml", REPLACED, CARGO),
        ("GOENV", "", "GONOSUMDB=*.invalid", MODULE),
    ],
)
def test_a_file_that_a_variable_leads_to(survey, monkeypatch, sealed, variable, below, text, withheld):
    put(sealed / "moved" / below, text)
    monkeypatch.setenv(variable, str(sealed / "moved"))
    assert survey()[0] == withheld


@pytest.mark.parametrize(
    ("path", "text", "withheld"),
    [
        ("../.cargo/config.toml", REPLACED, CARGO),
        (".venv/pip.conf", PIP_CONF, PYTHON),
        ("docs/pip.conf", PIP_CONF, set()),
    ],
)
def test_a_file_that_git_does_not_track(survey, repo, path, text, withheld):
    put(repo.root / path, text)
    assert survey()[0] == withheld


@pytest.mark.parametrize("command", [("worktree", "add", "--detach"), ("clone", "-q", ".")], ids=["worktree", "clone"])
def test_an_ignored_file_counts_in_copies_of_its_checkout(survey, repo, sealed, command):
    put(repo.root / "web/.npmrc", f"@a-b:registry={URL}")
    repo.git(*command, str(sealed / "copy"))
    assert survey(Repo(sealed / "copy"))[0] == SCOPE


def test_settings_that_name_only_public_servers_withhold_nothing(survey, monkeypatch):
    files = {
        ".config/pip/pip.conf": f"[global]\n# index-url = {URL}\nindex-url = https://pypi.org/simple\nproxy = {URL}",
        ".config/uv/uv.toml": f'[[index]]\nurl = "{URL}"\nexplicit = true',
        ".npmrc": f"; registry={URL}\nregistry=https://registry.npmjs.org/\n@other:registry={URL}",
        ".cargo/config.toml": '[source.crates-io]\nreplace-with = "copied"\n[source.copied]\ndirectory = "vendor"',
        ".config/go/env": "GOPROXY=https://proxy.golang.org,direct\nGOPRIVATE=corp.invalid/other",
    }
    for path, text in files.items():
        put(Path.home() / path, text)
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", "")
    assert survey()[0] == set()


@pytest.mark.parametrize(("variable", "sent"), [("PIP_INDEX_URL", ["a 1", "b 1"]), ("POETRY_PYPI_MIRROR_URL", ["a 1"])])
def test_what_a_lock_file_shows_to_be_public_is_still_checked(survey, repo, registries, monkeypatch, variable, sent):
    monkeypatch.setenv(variable, URL)
    entry = '[[package]]\nname = "{}"\nversion = "1"\n'
    from_pypi = 'source = {registry = "https://pypi.org/simple"}'
    repo.write({"uv.lock": entry.format("a") + from_pypi, "old/poetry.lock": entry.format("b")})
    assert survey()[0] == PYTHON
    assert [query for query in registries.queried if query.endswith(" 1")] == sent


def test_a_lock_file_that_is_not_read_is_named(survey, repo):
    repo.write({"web/bun.lock": "{}"})
    assert "web/bun.lock is not read" in survey()[1]


def test_the_researchers_own_process_sees_the_home_folder_and_the_variables(repo, registries, sealed, monkeypatch):
    servers = "".join(f'{name} = "{url}"\n' for name, url in registries.servers.items())
    put(sealed / "outrider/config.toml", f"[discover.servers]\n{servers}")
    put(Path.home() / ".npmrc", f"@a-b:registry={URL}")
    monkeypatch.setenv("PIP_INDEX_URL", URL)
    found = repo.write(PROJECT).commit().json("discover", "--research-sources", "dependency-health")
    assert NAMES - heard(registries) == PYTHON | SCOPE
    assert "PIP_INDEX_URL" in str(found["researchers"]["dependency-health"]["notes"])
