"""Which variables and settings get through, and that no login comes with them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from confining import SECRET
from outrider.base.confinement.logins import without_logins
from outrider.base.confinement.variables import inherited

WITHHELD = """SECRET_KEY API_KEY STRIPE_API_KEY PASSWORD TOKEN MYSQL_PWD DB_PASS DATABASE_URL SSH_AUTH_SOCK ANY_NAME
UV_PUBLISH_TOKEN UV_INDEX_OWN_PASSWORD CARGO_REGISTRY_TOKEN POETRY_PYPI_TOKEN_PYPI npm_config__auth YARN_NPM_AUTH_TOKEN
YARN_NPM_AUTH_IDENT GOOGLE_API_KEY CONDA_TOKEN OUTRIDER_DATABASE_URL DBUS_SESSION_BUS_ADDRESS lower"""
KEPT = "LC_ALL TZ JAVA_HOME GOFLAGS RUSTUP_HOME UV_PYTHON NODE_OPTIONS SSL_CERT_FILE https_proxy NO_PROXY CC"


def test_only_known_variables_get_through(monkeypatch):
    for name in WITHHELD.split():
        monkeypatch.setenv(name, SECRET)
    for name in KEPT.split():
        monkeypatch.setenv(name, "kept")
    found = inherited()
    assert SECRET not in found.values()
    assert {name for name, value in found.items() if value == "kept"} == set(KEPT.split())
    assert inherited(["DATABASE_URL"], own="STRIPE_.*").keys() - found.keys() == {"DATABASE_URL", "STRIPE_API_KEY"}


@pytest.mark.parametrize(
    ("name", "value", "given_as"),
    [
        ("PIP_INDEX_URL", f"https://me:{SECRET}@index.invalid/simple", "https://index.invalid/simple"),
        (
            "GOPROXY",
            f"https://{SECRET}@a.invalid,https://b.invalid/?t={SECRET}",
            "https://a.invalid,https://b.invalid/",
        ),
        ("MAVEN_OPTS", f"-Xmx1g -Dhttp.proxyPassword={SECRET}", None),
        ("MAVEN_OPTS", f"-Dapi.key={SECRET}", None),
        ("PYTEST_ADDOPTS", f"--db-password {SECRET}", None),
        ("HTTPS_PROXY", f"http://me:{SECRET}@proxy.invalid", None),
    ],
)
def test_a_toolchains_variable_loses_its_login(monkeypatch, name, value, given_as):
    monkeypatch.setenv(name, value)
    assert inherited(network=False).get(name) == given_as
    assert inherited([name], network=False)[name] == value


LOGINS = [
    "//host.invalid/:_authToken={}", "password = {}", "token = '{}'", '  npmAuthToken: "{}"', "# old: {}", "_auth={}",
    "index-url = https://me:{}@host.invalid/simple", '[url "https://{}@host.invalid/"]', "\textraHeader = Basic {}",
    "url = 'https://host.invalid/?key={}'", "  {}", "GOPROXY=https://a:{}@host.invalid,direct",
]  # fmt: skip
MIRRORS = ["[global]", "registry=https://mirror.invalid/", "@acme:registry=https://mirror.invalid/", "\tname = Test"]
MIRRORS += ["@turnkey:registry=https://mirror.invalid/", "GOPRIVATE=forge.invalid/auth0/*", "  turnkey:"]


@given(st.lists(st.sampled_from(LOGINS + MIRRORS)), st.sampled_from(["\n", "\r\n"]))
def test_settings_keep_their_mirrors_and_lose_their_logins(lines, ending):
    cleaned = without_logins("".join(line.format(SECRET) + ending for line in lines))
    assert SECRET not in cleaned
    assert [each for each in cleaned.splitlines() if each in MIRRORS] == [each for each in lines if each in MIRRORS]


def test_mavens_settings_keep_their_mirrors_and_lose_their_servers():
    mirrors = "<mirrors><mirror><url>https://mirror.invalid/</url></mirror></mirrors>"
    servers = f"<servers>\n<server><id>a</id><password>{SECRET}</password></server>\n</servers>"
    assert without_logins(f"<settings>{servers}{mirrors}</settings>") == f"<settings>{mirrors}</settings>"
